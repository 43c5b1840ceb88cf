"""Writing the paragraphs and tables that a reader found as GitHub-flavoured Markdown."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from markdown_it import MarkdownIt

from cpmi_fairseq.files.typography import tidy

# markdown-it drops what is nested more deeply.
_DEEPEST_LIST = 9
_MARKDOWN_NUMBER = re.compile(r"[0-9]{1,9}[.)]")
INLINE_MARK = re.compile(r"[\\`*_\[<~]|&(?=#?\w+;)")
# Each branch ends where a backslash stops the line from opening a block.
_BLOCK_MARK = re.compile(
    r"^(?:[0-9]{1,9}(?=[.)](?: |$))"
    r"|(?=(?:#{1,6}|[-+*])(?: |$)|>|```|~~~|<[A-Za-z/!?]|\[(?:\\.|[^\[\]\\])*\]:"
    r"|=+$|[*_ ]{3,}$|(?=[^\n]*-)[-|: ]+$))",
    re.MULTILINE | re.DOTALL,
)
_INLINE_PARSER = MarkdownIt("commonmark").enable("strikethrough")


@dataclass(frozen=True)
class Paragraph:
    """A paragraph, a heading of level `heading`, or a list's item, whose `label` is not None.

    A bullet's label is empty. `depth` is 0 outside lists, and is greater in an inner list than in
    the list around it.
    """

    text: str
    heading: int = 0
    label: str | None = None
    depth: int = 0

    @property
    def labelled_text(self) -> str:
        return f"{self.label} {self.text}" if self.label else self.text


@dataclass(frozen=True)
class PipeTable:
    """Rows of equal length, of which the first is the header."""

    rows: list[list[str]]
    depth: int = 0


Content = Paragraph | PipeTable


def paragraphs(
    text: str, heading: int = 0, label: str | None = None, depth: int = 0
) -> list[Content]:
    """The paragraphs of a text in which a blank line ends one. The first gets the label."""
    parts = filter(None, re.split(r"\n{2,}", tidy(text)))
    return [
        Paragraph(part, heading, None if index else label, depth)
        for index, part in enumerate(parts)
    ]


def markdown_of(blocks: Iterable[Content]) -> str:
    written: list[str] = []
    open_items: list[tuple[int, str]] = []  # The depth of each, and the indent of its content.
    after_item = False
    for block in blocks:
        if isinstance(block, Paragraph) and block.heading:
            written += ["\n\n", heading_marker(block.heading), escaped_heading(block.labelled_text)]
            open_items, after_item = [], False
            continue
        label = block.label if isinstance(block, Paragraph) else None
        were_open = len(open_items)
        open_items = [each for each in open_items if each[0] < block.depth + (label is None)]
        if label is not None:
            del open_items[_DEEPEST_LIST - 1 :]
        indent = open_items[-1][1] if open_items else ""
        marker, text = _marker_and_text(block)
        # An inner list that starts at another number than 1 needs a blank line before it.
        needs_blank = len(open_items) == were_open and marker not in ("- ", "1. ")
        is_tight = after_item and label is not None and not needs_blank
        inner = indent + " " * len(marker)
        written += ["\n" if is_tight else "\n\n", indent, marker, text.replace("\n", f"\n{inner}")]
        if after_item := label is not None:
            open_items.append((block.depth, inner))
    return "".join(written).strip()


def _marker_and_text(block: Content) -> tuple[str, str]:
    if isinstance(block, PipeTable):
        return "", "\n".join(table_rows(block.rows))
    if block.label and _MARKDOWN_NUMBER.fullmatch(block.label):
        return f"{block.label} ", escaped_paragraph(block.text)
    return "" if block.label is None else "- ", escaped_paragraph(block.labelled_text)


def table_rows(rows: Sequence[Sequence[str]]) -> list[str]:
    """The Markdown of each row. The first row is the header, and has the rule under it."""
    cells = ([_escaped_inline(cell).replace("|", r"\|") for cell in row] for row in rows)
    header, *body = ("|" + "".join(f" {cell} |" if cell else " |" for cell in row) for row in cells)
    return [f"{header}\n|{' --- |' * len(rows[0])}", *body]


def heading_marker(level: int) -> str:
    return "#" * min(level, 6) + " "


def escaped_heading(text: str) -> str:
    """A heading's text on one line. Markdown would drop a `#` that stands alone at its end."""
    return re.sub(r"(?<![^ ])(?=#+$)", r"\\", _escaped_inline(text.replace("\n", " ")))


def escaped_paragraph(text: str) -> str:
    """A paragraph's text, with backslashes only if Markdown would otherwise change it."""
    light = _BLOCK_MARK.sub(r"\g<0>\\", text)
    if not INLINE_MARK.search(text) or _reads_as(light, text):
        return light
    return _BLOCK_MARK.sub(r"\g<0>\\", INLINE_MARK.sub(r"\\\g<0>", text))


def _escaped_inline(text: str) -> str:
    if not INLINE_MARK.search(text) or _reads_as(text, text):
        return text
    return INLINE_MARK.sub(r"\\\g<0>", text)


def _reads_as(markdown: str, text: str) -> bool:
    """Whether a parser finds no marks in `markdown`, and shows it as `text`."""
    tokens = _INLINE_PARSER.parseInline(markdown)[0].children or []
    if any(token.type not in ("text", "softbreak") for token in tokens):
        return False
    return "".join(each.content if each.type == "text" else "\n" for each in tokens) == text
