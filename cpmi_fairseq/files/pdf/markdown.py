"""Writing a PDF's blocks as Markdown, and finding where each page starts in it."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

from cpmi_fairseq.files import markdown_writer as writer
from cpmi_fairseq.files.pdf.joining import Joiner
from cpmi_fairseq.files.pdf.lines import LETTER, NUMBER
from cpmi_fairseq.files.pdf.paragraphs import PrintedBlock, ends_sentence

_LONGEST_HEADING = 200


def as_markdown(
    blocks: list[PrintedBlock], body_size: float, pages: int
) -> tuple[str, tuple[int, ...]]:
    """The Markdown of the blocks, and the offset at which each page starts in it."""
    texts: list[str] = []
    starts: list[int] = []
    length = 0
    for page, before, text in _pieces(blocks, body_size):
        before = before if texts else ""
        starts += [length + len(before) if texts else 0] * (page + 1 - len(starts))
        texts += [before, text]
        length += len(before) + len(text)
    return "".join(texts), (*starts, *[length] * (pages - len(starts)))


def _pieces(blocks: list[PrintedBlock], body_size: float) -> Iterator[tuple[int, str, str]]:
    """Each line's page, the line ends that come before it, and its Markdown."""
    join = Joiner([line.text for block in blocks for line in block.lines])
    styles = [_heading_style(block, body_size) for block in blocks]
    for at, (block, following) in enumerate(pairwise(blocks)):
        if following.is_attached and styles[at] == styles[at + 1] and block.lines[0].is_bold:
            styles[at] = styles[at + 1] = None
    ranked = sorted(set(filter(None, styles)), reverse=True)
    items: list[tuple[float, int]] = []  # Each open item's left edge, and the indent of its text.
    last_kind = ""
    for block, style in zip(blocks, styles, strict=True):
        first = block.lines[0]
        if first.cells:
            items, last_kind = [], "table"
            rows = writer.table_rows([line.cells for line in block.lines])
            for line, row in zip(block.lines, rows, strict=True):
                yield line.page, "\n\n" if line is first else "\n", row
            continue
        texts = [line.text for line in block.lines]
        while items and (style or not 0.6 < (first.left - items[-1][0]) / first.size < 8):
            items.pop()
        prefix = " " * (items[-1][1] if items else 0)
        if style:
            kind, prefix = "heading", writer.heading_marker(ranked.index(style) + 1)
        elif block.marker:
            kind = "item"
            prefix += f"{block.marker} " if NUMBER.fullmatch(block.marker) else "- "
            if not LETTER.fullmatch(block.marker):
                texts[0] = texts[0].removeprefix(block.marker).lstrip()
            items.append((first.left, len(prefix)))
        else:
            kind = f"{'aside' if first.is_aside else 'paragraph'} at {len(prefix)}"
        # Markdown lets only a list that starts at 1 follow its parent item's text at once.
        is_late_sublist = (
            prefix[:1] == " " and block.marker[:1].isdigit() and block.marker[:-1] != "1"
        )
        # Marks in two lines of one paragraph could pair up.
        has_marks = writer.INLINE_MARK.search("".join(texts))
        is_attached = block.is_attached and not style and not has_marks
        is_tight = is_attached or (kind == "item" and not is_late_sublist)
        before = "\n" if kind == last_kind and is_tight else "\n\n"
        texts = [*(join(*pair) for pair in pairwise(texts)), texts[-1]]
        for line, text in zip(block.lines, _escaped_lines(texts, bool(style)), strict=True):
            yield line.page, before, prefix + text
            before = prefix = ""
        last_kind = kind


def _heading_style(block: PrintedBlock, body_size: float) -> tuple[int, bool] | None:
    """The block's size of type and whether it is bold, or None if the block is no heading."""
    first, text = block.lines[0], " ".join(line.text for line in block.lines[:5])
    if first.cells or len(text) > _LONGEST_HEADING or not re.search(r"[^\W\d]{2}", text):
        return None
    if (first.words[0].angle and first.is_aside) or text.endswith((".", ",", ";")):
        return None
    is_bold = all(line.is_bold for line in block.lines)
    is_plain = not ends_sentence(text.rstrip("?")) and first.size > 0.95 * body_size
    is_bulleted = block.marker and not NUMBER.fullmatch(block.marker)
    is_heading = first.size > 1.15 * body_size or (is_bold and is_plain)
    return (round(first.size), is_bold) if is_heading and not is_bulleted else None


def _escaped_lines(texts: list[str], is_heading: bool) -> list[str]:
    """The lines of a block, escaped as one text and then cut apart again."""
    whole = "".join(texts)
    # Another block may follow on the very next line, so the line end is part of what is escaped.
    markdown = (
        writer.escaped_heading(whole) if is_heading else writer.escaped_paragraph(f"{whole}\n")[:-1]
    )
    # Escaping adds only backslashes, so each line keeps its count of other characters.
    ends = [0, *(at + 1 for at, character in enumerate(markdown) if character != "\\")]
    counts = accumulate(len(text.replace("\\", "")) for text in texts[:-1])
    cuts = [0, *(ends[count] for count in counts), len(markdown)]
    return [markdown[start:end] for start, end in pairwise(cuts)]
