"""Writing a PDF's blocks as Markdown, and finding where each page starts in it."""

import functools
import re
from bisect import bisect
from collections.abc import Iterator
from itertools import pairwise

from markdown_it import MarkdownIt

from cpmi_fairseq.files.pdf.lines import LETTER, NUMBER
from cpmi_fairseq.files.pdf.paragraphs import SENTENCE_END, Block, Joiner

_INLINE_MARK = re.compile(r"[\\*_`~\[<]|&(?=#?\w+;)")
_BLOCK_MARK = re.compile(
    r"""^( \d{1,9} (?=[.)](\s|$))  # An item's number is escaped after its digits.
         | (?= (\#{1,6}|[-+*])(\s|$) | > | [-=*_|: ]+$ | ``` | ~~~
             | \[[^]]*\]: | <[a-zA-Z/!?] ))""",
    re.VERBOSE,
)
_LONGEST_HEADING = 200


def in_reading_order(body: list[Block], asides: list[Block]) -> list[Block]:
    """An aside that interrupts a block goes before it, so as to stay on its page, or else after."""
    starts = [block.lines[0].order for block in body]

    def place(aside: Block) -> float:
        first = aside.lines[0]
        at = bisect(starts, first.order) - 1
        around = body[at].lines if at >= 0 else [first]
        interrupts = around[-1].order > first.order and around[0].page == first.page
        return around[0].order - 0.5 if interrupts else first.order

    placed = [*zip(starts, body, strict=True), *((place(aside), aside) for aside in asides)]
    return [block for _, block in sorted(placed, key=lambda each: each[0])]


def as_markdown(blocks: list[Block], body_size: float, pages: int) -> tuple[str, tuple[int, ...]]:
    texts: list[str] = []
    starts: list[int] = []
    length = 0
    for page, before, text in _pieces(blocks, body_size):
        before = before if texts else ""
        starts += [length + len(before) if texts else 0] * (page + 1 - len(starts))
        texts += [before, text]
        length += len(before) + len(text)
    return "".join(texts), (*starts, *[length] * (pages - len(starts)))


def _pieces(blocks: list[Block], body_size: float) -> Iterator[tuple[int, str, str]]:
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
            yield from _table(block)
            continue
        texts = [line.text for line in block.lines]
        while items and (style or not 0.6 < (first.left - items[-1][0]) / first.size < 8):
            items.pop()
        prefix = " " * (items[-1][1] if items else 0)
        if style:
            kind, prefix = "heading", "#" * min(ranked.index(style) + 1, 6) + " "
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
        is_attached = block.is_attached and not style and not _INLINE_MARK.search("".join(texts))
        is_tight = is_attached or (kind == "item" and not is_late_sublist)
        before = "\n" if kind == last_kind and is_tight else "\n\n"
        texts = _escaped([*(join(*pair) for pair in pairwise(texts)), texts[-1]])
        if style:
            texts[-1] = re.sub(r"(?<= )(?=#+$)", r"\\", texts[-1])
        else:
            texts[0] = _BLOCK_MARK.sub(r"\1\\", texts[0])
        for line, text in zip(block.lines, texts, strict=True):
            yield line.page, before, prefix + text
            before = prefix = ""
        last_kind = kind


def _heading_style(block: Block, body_size: float) -> tuple[int, bool] | None:
    """The size and weight of a block that is a heading."""
    first, text = block.lines[0], " ".join(line.text for line in block.lines[:5])
    if first.cells or len(text) > _LONGEST_HEADING or not re.search(r"[^\W\d]{2}", text):
        return None
    if (first.words[0].angle and first.is_aside) or text.endswith((".", ",", ";")):
        return None
    is_bold = all(line.is_bold for line in block.lines)
    is_plain = not SENTENCE_END.search(text.rstrip("?")) and first.size > 0.95 * body_size
    is_bulleted = block.marker and not NUMBER.fullmatch(block.marker)
    is_heading = first.size > 1.15 * body_size or (is_bold and is_plain)
    return (round(first.size), is_bold) if is_heading and not is_bulleted else None


def _table(block: Block) -> Iterator[tuple[int, str, str]]:
    for at, row in enumerate(block.lines):
        cells = (_escaped([cell])[0].replace("|", r"\|") for cell in row.cells)
        yield row.page, "\n" if at else "\n\n", f"| {' | '.join(cells)} |"
        if not at:
            yield row.page, "\n", "|" + " --- |" * len(row.cells)


def _escaped(texts: list[str]) -> list[str]:
    """The lines of one paragraph, with backslashes only if the parser would find marks in them."""
    whole = "".join(texts)
    if _INLINE_MARK.search(whole):
        tokens = _parser().parseInline(whole)[0].children or []
        if [(each.type, each.content) for each in tokens] != [("text", whole)] or whole[-1] == "\\":
            texts = [_INLINE_MARK.sub(r"\\\g<0>", text) for text in texts]
    return texts


@functools.cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark").enable("strikethrough")
