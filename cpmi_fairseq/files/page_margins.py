"""Leaving out what is printed in a page's margins: running titles, dates and page numbers."""

import re
import statistics
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from cpmi_fairseq.files.pdf_lines import Line

# Shares of a page's height, from its top or bottom edge.
_NUMBER_MARGIN = 0.2
_MARGIN = 0.1
_BROWSER_MARGIN = 0.035

_PAGE_NUMBER = re.compile(r"[-–— ]*(page )?\d{1,4}( ?(/|of) ?\d+)?[-–— ]*", re.IGNORECASE)


def without_margins(lines: Sequence[Line]) -> list[Line]:
    pages = {page: list(each) for page, each in groupby(lines, lambda line: line.page)}
    in_margins = {(_pattern(line), line.page) for line in lines if line.from_edge < _MARGIN}
    pages_with = Counter(pattern for pattern, _ in in_margins)
    usual_height = statistics.median(line.height for line in lines) if lines else 0

    def is_margin(line: Line) -> bool:
        if line.from_edge < _BROWSER_MARGIN and line.height < 0.9 * usual_height:
            return True
        if line.from_edge < _NUMBER_MARGIN and _PAGE_NUMBER.fullmatch(line.text):
            return _stands_apart(line, pages[line.page])
        repeats = pages_with[_pattern(line)] if line.from_edge < _MARGIN else 0
        on_most_pages = repeats >= max(3, len(pages) / 2) and line.height < usual_height
        return on_most_pages or (repeats > 1 and _stands_apart(line, pages[line.page]))

    return [line for line in lines if not is_margin(line)]


def _pattern(line: Line) -> tuple[str, int]:
    """What a running title keeps from page to page: its words and its height on the page."""
    return re.sub(r"\d+", "0", line.text), round(line.bottom / 4)


def _stands_apart(line: Line, page: Sequence[Line]) -> bool:
    """Whether it is the page's top or bottom line, and over two lines from the rest."""
    offsets = [other.bottom - line.bottom for other in page]
    offsets = [offset for offset in offsets if abs(offset) > line.height / 2]
    one_sided = len({offset > 0 for offset in offsets}) < 2
    return one_sided and all(abs(offset) > 2 * line.height for offset in offsets)
