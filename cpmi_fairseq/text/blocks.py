"""The blocks of a text in Markdown or plain prose, each with its offsets and what it hangs from."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from cpmi_fairseq.text.cohesion import is_finished
from cpmi_fairseq.text.markdown_lines import Line, markdown_lines
from cpmi_fairseq.text.words import FUNCTION_WORDS

SPEAKER = re.compile(
    r"\s*[*_]{0,3}(?P<name>[^\s:.!?,]{1,30}(?:\.? [^\s:.!?,]{1,30}){0,3}?)[*_]{0,3} ?:[*_]{0,3}\s"
)
# What may follow a list's marker: a box to tick, or a label of the document's own.
_LABEL = re.compile(r"(?:\[[ xX]\]|\*{0,2}\(?(?:\d\d?|[a-z]|[ivx]{2,4}(?=\)))[.)]\*{0,2})\s+(?=\S)")
_BOLD_LINE = re.compile(r"(\*\*|__)[^*_]+\1:?")
_CAPTION = re.compile(r"(?i)[*_]*(?:table|exhibit|schedule)\b")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_LEAST_WRAPPED_WIDTH = 30
# A line in bold is a heading below all of Markdown's.
_BOLD_LEVEL = 7

Kind = Literal[
    "heading", "paragraph", "item", "turn", "header", "row", "code", "rule", "record", "value"
]


class Cell(NamedTuple):
    """`text` is what the whole text holds from `start` on. Columns count from 0."""

    text: str
    start: int
    column: int = 0


@dataclass(frozen=True, eq=False)
class Block:
    """`text` is `[start:end]` of the whole, without the markers before it.

    `parent` is what the block hangs from: a row's header, a table's caption, an item's outer item
    or lead-in, or else the nearest heading. `label` is an item's number, such as `2.` or `(a)`, or
    a JSON value's keys. `cells` are a table row's, the empty ones included. `level` is a heading's.
    """

    kind: Kind
    text: str
    start: int
    end: int
    parent: "Block | None" = field(default=None, repr=False)
    label: str = ""
    speaker: str = ""
    cells: tuple[Cell, ...] = ()
    level: int = 0

    @property
    def parents(self) -> list["Block"]:
        """All that the block hangs from, the outermost first."""
        return [*self.parent.parents, self.parent] if self.parent else []

    @property
    def heading(self) -> "Block | None":
        """The heading that the block stands under, or the block itself if it is one."""
        return self if self.kind == "heading" else self.parent and self.parent.heading


def blocks(text: str, offset: int = 0) -> list[Block]:
    """Every block, in order. No sentence runs from one into the next.

    `offset` is where `text` starts in a longer text, from whose start the blocks then count.
    """
    outline = _Outline(text, offset)
    numbered = enumerate(markdown_lines(text))
    for is_blank, group in itertools.groupby(numbered, lambda pair: pair[1].role == "blank"):
        if not is_blank:
            for number, first, end in _unwrapped(text, list(group)):
                outline.add(number, first, end)
    return outline.blocks


def is_in_bold(line: str) -> bool:
    return bool(_BOLD_LINE.fullmatch(line))


class _Outline:
    """Makes blocks of lines, and keeps track of what the next one may hang from."""

    def __init__(self, text: str, offset: int) -> None:
        self._text, self._offset = text, offset
        self.blocks: list[Block] = []
        self._heading: Block | None = None
        self._header: Block | None = None
        self._lead_in: Block | None = None
        self._items: dict[int | None, Block] = {}

    def add(self, number: int, line: Line, end: int) -> None:
        text, start, label = self._text, line.start, ""
        if line.role == "heading" or (line.item == number and line.role == "text"):
            inner = _LABEL.match(text, start, end)
            start = inner.end() if inner else start
            label = " ".join(re.findall(r"\[[ xX]\]|\(?\w+[.)]", text[line.margin : start]))
        if start == end:
            return
        kind = self._kind(number, line, text[start:end])
        level = line.level or _BOLD_LEVEL * (kind == "heading")
        is_in_table = kind in ("header", "row")
        turn = None if is_in_table else SPEAKER.match(text, start, end + 1)
        is_turn = turn and turn.end() < end and kind == "paragraph" and not _CAPTION.match(turn[0])
        block = Block(
            "turn" if is_turn else kind,
            text[start:end],
            self._offset + start,
            self._offset + end,
            self._parent(number, line, kind, level),
            label,
            turn["name"] if turn else "",
            tuple(_cells(text[start:end], self._offset + start)) if is_in_table else (),
            level,
        )
        self._remember(number, line, block)

    def _kind(self, number: int, line: Line, content: str) -> Kind:
        if line.role != "text" and line.role != "blank":
            return line.role
        if line.item == number:
            return "item"
        if content.startswith("|"):
            return "row"
        return "heading" if is_in_bold(content) else "paragraph"

    def _parent(self, number: int, line: Line, kind: Kind, level: int) -> Block | None:
        if kind == "heading":
            above = self._heading
            while above and above.level >= level:
                above = above.parent
            return above
        if line.role == "row":
            return self._header
        if item := self._items.get(line.outer_item if line.item == number else line.item):
            return item
        return (kind in ("item", "header") and self._lead_in) or self._heading

    def _remember(self, number: int, line: Line, block: Block) -> None:
        self.blocks.append(block)
        if block.kind == "heading":
            self._heading = block
        elif block.kind == "header":
            self._header = block
        if line.item == number:
            self._items[number] = block
        if block.kind == "header" or (line.item is None and block.kind != "rule"):
            self._lead_in = block if _leads_in(block) else None


def _leads_in(block: Block) -> bool:
    """Whether a list or a table that came next would complete this block, or have it as caption."""
    if block.kind == "turn":
        return block.text.rstrip("*_").endswith(":")
    return block.kind == "paragraph" and bool(
        _CAPTION.match(block.text) or not is_finished(block.text)
    )


def _cells(row: str, start: int) -> Iterator[Cell]:
    """A row's first and last bars are optional."""
    parts = _CELL_BORDER.split(row)
    first = 0 if parts[0] else 1
    for place, part in enumerate(parts if parts[-1] else parts[:-1]):
        if place >= first:
            yield Cell(part.strip(), start + len(part) - len(part.lstrip()), place - first)
        start += len(part) + 1


def _unwrapped(text: str, lines: Sequence[tuple[int, Line]]) -> Iterator[tuple[int, Line, int]]:
    """The first line of each block, with its number, and the block's end. No line is blank."""
    width = max(line.end - line.margin for _, line in lines)
    last = lines[-1][1]
    is_prose = width >= _LEAST_WRAPPED_WIDTH and is_finished(text[last.start : last.end])
    opening = lines[0]
    for (number_before, before), (number, line) in itertools.pairwise(lines):
        is_in_list = opening[1].item is not None
        is_new = _is_set_apart(text, before, number_before == opening[0], line)
        is_new |= line.item == number and (is_in_list or not _is_wrapped_number(text, before, line))
        if is_new or not _runs_on(text, before, line, width if is_prose else None):
            yield *opening, before.end
            opening = number, line
    yield *opening, last.end


def _is_set_apart(text: str, before: Line, is_first: bool, line: Line) -> bool:
    """Whether the layout alone keeps two lines out of one block."""
    above = text[before.start : before.end]
    return (
        before.role != line.role
        or line.role not in ("text", "code")
        or "|" in (above[:1], text[line.start : line.start + 1])
        or any(mark in text[before.end : line.start] for mark in ">\u2029")
        or (is_first and is_in_bold(above))
    )


def _is_wrapped_number(text: str, before: Line, line: Line) -> bool:
    """Whether what looks like an item's number ends the sentence above, as in "aged / 45. He"."""
    number = text[line.margin : line.start].strip()
    return (
        number[:-1].isdecimal()
        and number[:-1] != "1"
        and before.end - before.margin >= _LEAST_WRAPPED_WIDTH
        and text[before.end - 1].islower()
    )


def _runs_on(text: str, before: Line, line: Line, width: int | None) -> bool:
    """Whether the break between two lines only wraps a sentence. Prose is wrapped at `width`."""
    above, below = text[before.margin : before.end], text[line.margin : line.end + 1]
    opening = below.split()[0]
    if above.rstrip("*_").endswith(":") or not any(map(str.isalnum, above)):
        return False
    is_full = width is not None and len(above) + 1 + len(opening) > width
    if SPEAKER.match(below):
        return is_full and not SPEAKER.match(above) and not is_finished(above)
    if opening[0].islower() or above.endswith(",") or above.split()[-1] in FUNCTION_WORDS:
        return True
    return is_full
