"""Paragraphs, list items and tables from the lines of printed pages.

A PDF records where each line is, and not why it ends there. A line was wrapped if the next word
would not have fitted on it; any other break is the author's.
"""

import re
import statistics
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from cpmi_fairseq.files.pdf.geometry import PrintedLine
from cpmi_fairseq.files.pdf.joining import UNSPACED
from cpmi_fairseq.files.pdf.lines import BULLET, FIGURE, LETTER, NOTE_MARK, NUMBER
from cpmi_fairseq.files.typography import CHECK_BOXES
from cpmi_fairseq.text.cohesion import is_finished

_SPEAKER = re.compile(r"\S+( [A-Z0-9]\S*){0,2}: ")
_CONTENTS_ENTRY = re.compile(r"(\. ?){4} ?\d+$")
_SCRIPT = re.compile(r"[¹²³⁰-₎]|[_^]\(|\d(st|nd|rd|th)")
_NEIGHBOURS = 12
# In print, a colon ends a sentence, an ellipsis need not, and * and _ are not Markdown's marks.
_AS_PRINTED = str.maketrans(":…*_", ".   ")


@dataclass
class PrintedBlock:
    """The rows of a table, or the lines of a paragraph or of a list's item, which has a `marker`.

    A block `is_attached` if only a line break parts it from the block before.
    """

    lines: list[PrintedLine]
    marker: str = ""
    is_attached: bool = False


def blocks_of(lines: Sequence[PrintedLine]) -> list[PrintedBlock]:
    if not lines:
        return []
    breaks, blocks = _LineBreaks(lines), [PrintedBlock([lines[0]], _marker(lines[0]))]
    for at, (line, following) in enumerate(pairwise(lines)):
        block, marker = blocks[-1], _marker(following)
        if line.cells or following.cells:
            found = "" if _continues_table(block, following) else "\n\n"
        elif marker and breaks.starts_item(at, block):
            found = "\n\n"
        else:
            found = breaks.break_after(at, block)
        if found:
            # Where no paragraph is set off by space, a mere new line is how each begins.
            blocks.append(
                PrintedBlock([following], marker, found == "\n" and breaks.has_spaced_paragraphs)
            )
        elif (
            not following.cells
            or line.page == following.page
            or following.cells != block.lines[0].cells
        ):
            block.lines.append(following)
    return blocks


def in_reading_order(body: list[PrintedBlock], asides: list[PrintedBlock]) -> list[PrintedBlock]:
    """The body with the asides among its blocks.

    An aside that interrupts a block on the block's first page goes before the block, so that it
    stays on its page. Any other aside follows the block in which it was drawn.
    """
    starts = [block.lines[0].order for block in body]

    def place(aside: PrintedBlock) -> float:
        first = aside.lines[0]
        at = bisect(starts, first.order) - 1
        around = body[at].lines if at >= 0 else [first]
        interrupts = around[-1].order > first.order and around[0].page == first.page
        return around[0].order - 0.5 if interrupts else first.order

    placed = [*zip(starts, body, strict=True), *((place(aside), aside) for aside in asides)]
    return [block for _, block in sorted(placed, key=lambda each: each[0])]


def ends_sentence(text: str) -> bool:
    return is_finished(text.translate(_AS_PRINTED))


def _marker(line: PrintedLine) -> str:
    """The line's first word if it may be a list's bullet or number, and otherwise nothing."""
    first, _, rest = line.text.partition(" ")
    if line.cells or line.text == "•":
        return ""
    if first.startswith("•"):
        return "•"
    if not rest or NUMBER.fullmatch(rest.partition(" ")[0]):  # As in the date 3. 4. 2011.
        return ""
    is_marker = any(each.fullmatch(first) for each in (BULLET, NUMBER, LETTER))
    is_set_off = first in ("o", "*", "∗") and len(line.phrases[0]) == 1 < len(line.phrases)
    return first if is_marker or is_set_off or first in ("-", "–") else ""


def _continues_table(block: PrintedBlock, row: PrintedLine) -> bool:
    """Whether the row belongs to the block's table, which may go on over a page's end."""
    header, last = block.lines[0], block.lines[-1]
    if len(row.cells) != len(header.cells) or not row.starts_table:
        return len(row.cells) == len(header.cells)
    has_figures = any(map(FIGURE.fullmatch, row.cells))
    is_data = not row.is_bold and (header.is_bold or has_figures)
    return row.page == last.page + 1 and (row.cells == header.cells or is_data)


class _LineBreaks:
    """Judges the break after each line by the document's usual spacing and margins."""

    def __init__(self, lines: Sequence[PrintedLine]) -> None:
        self._lines = lines
        self._left_margin = min(line.left - line.paper.left for line in lines)
        pairs = list(pairwise(lines))
        self._surely_wrapped = [_is_surely_wrapped(*pair) for pair in pairs]
        steps = [_step(*pair) for pair in pairs]
        inner = [step for step, sure in zip(steps, self._surely_wrapped, strict=True) if sure]
        known = [step for step in inner if step] or [min(filter(None, [*steps, 1.5]))]
        self._widest_step = 1.2 * statistics.median(known)
        self.has_spaced_paragraphs = any(
            step > self._widest_step and _same_size(*pair) and ends_sentence(pair[0].text)
            for step, pair in zip(steps, pairs, strict=True)
        )

    def starts_item(self, at: int, block: PrintedBlock) -> bool:
        """Whether the next line starts with a marker, and not a wrapped sentence's number."""
        line, following = self._lines[at : at + 2]
        if BULLET.match(following.text) or ends_sentence(line.text) or line.text[-1] == ";":
            return True
        is_outdented = following.left < block.lines[0].left + line.size
        return bool(block.marker and is_outdented) or not self._is_full(at)

    def break_after(self, at: int, block: PrintedBlock) -> str:
        """Nothing if the line was wrapped; else one line feed, or two before a new paragraph."""
        line, following = self._lines[at : at + 2]
        step = _step(line, following)
        # A superscript or a subscript may push its line away from the next.
        slack = 0.4 if _SCRIPT.search(line.text + following.text) and self._is_full(at) else 0
        if step > self._widest_step + slack or line.words[0].angle != following.words[0].angle:
            return "\n\n"
        if line.is_aside and (not step or NOTE_MARK.match(following.text)):
            return "\n\n"
        if self._surely_wrapped[at]:
            return ""
        if not _same_size(line, following) or (
            line.is_bold != following.is_bold and all(each.is_bold for each in block.lines[-3:])
        ):
            return "\n\n"
        is_turn = ends_sentence(line.text) and _SPEAKER.match(following.text)
        if is_turn or _CONTENTS_ENTRY.search(line.text[-20:]) or following.text[0] in CHECK_BOXES:
            return "\n" if step else "\n\n"
        shift = (following.left - line.left) / line.size if step else 0
        if not self._is_full(at):
            return "\n" if step and shift < 0.5 and len(block.lines) == 1 else "\n\n"
        if shift < -8:  # The line was set to the right, as a date is.
            return "\n"
        # After a paragraph's first line, an indent is a hanging one.
        is_set_off = (shift < -0.5 if block.marker else shift > 0.5) and len(block.lines) > 1
        return "\n\n" if is_set_off and ends_sentence(line.text) else ""

    def _is_full(self, at: int) -> bool:
        """Whether the next line's first word would not have fitted on this line."""
        line, following = self._lines[at : at + 2]
        nearby = range(max(0, at - _NEIGHBOURS), min(at + _NEIGHBOURS, len(self._lines) - 1))
        in_column = [
            self._lines[each].right
            for each in nearby
            if self._surely_wrapped[each]
            and abs(self._lines[each].left - line.left) < 4 * line.size
        ]
        margin = max(in_column, default=line.paper.right - self._left_margin)
        first = following.words[0]
        # OCR gives a whole line as one word.
        width = (first.right - first.left) * len(first.text.split(" ")[0]) / len(first.text)
        word = 2 * line.size if UNSPACED.match(following.text) else width
        return line.right + 0.55 * line.size + word > margin


def _step(line: PrintedLine, following: PrintedLine) -> float:
    """The distance down to the next line, in sizes of type; 0 if that starts a page or a column."""
    drop = following.baseline - line.baseline if line.page == following.page else 0
    step = drop / max(line.size, following.size, 1)
    return step if step > 0.5 else 0


def _same_size(line: PrintedLine, following: PrintedLine) -> bool:
    return abs(line.size - following.size) < 0.08 * line.size


def _is_surely_wrapped(line: PrintedLine, following: PrintedLine) -> bool:
    """Whether a long line stops in the middle of a sentence."""
    return (
        line.right - line.left > 0.25 * line.paper.width
        and line.size <= 1.3 * following.size
        and following.text[0].islower()
        and not (line.cells or following.cells or ends_sentence(line.text))
        and not _marker(following)
    )
