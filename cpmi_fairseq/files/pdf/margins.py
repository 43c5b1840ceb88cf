"""What is printed in a page's margins: page numbers, running titles and footnotes."""

import math
import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from cpmi_fairseq.files.pdf.geometry import PrintedLine, text_of
from cpmi_fairseq.files.pdf.lines import NOTE_MARK

# Shares of a page's height, from its top or bottom edge.
_MARGIN = 0.2
_NARROW_MARGIN = 0.1
_BROWSER_MARGIN = 0.04

_BARE_NUMBER = re.compile(r"[-–— ]*(\d{1,4})( ?(/|of) ?\d+)?[-–— ]*")
_NAMED_NUMBER = re.compile(r"(^|[-–—|·•,] )(page \d+( ?(/|of) ?\d+)?)$", re.IGNORECASE)
_ROMAN_NUMBER = re.compile(r"[ivx]{1,5}")


def without_furniture(pages: list[list[PrintedLine]], body_size: float) -> list[PrintedLine]:
    """The lines without page numbers, with each running title once, and with asides marked."""
    pages = [_without_browsers_margins(page) for page in pages]
    edges = {id(line): line for page in pages for line in _edge_lines(page, body_size)}
    offsets = Counter(
        offset for line in edges.values() for offset in {_offset(line, at) for at in (0, -1)}
    )
    titles = {key: _without_number(line, offsets) for key, line in edges.items()}
    places: dict[tuple[int, int], list[PrintedLine]] = defaultdict(list)
    for line in filter(None, titles.values()):
        places[_place(line)].append(line)
    running = {place: _running_texts(lines, len(pages)) for place, lines in places.items()}
    patterns = Counter((_place(line), _pattern(line)) for line in titles.values() if line)
    variants = Counter(
        (place, pattern)
        for place, own in places.items()
        for pattern in {line.text: _pattern(line) for line in own}.values()
    )
    latest: dict[tuple[int, int], str] = {}

    lines, seen = [], set()
    for page in pages:
        parts: tuple[list[PrintedLine], ...] = ([], [], [])
        head, body, foot = parts
        for line in page:
            title = titles.get(id(line), line)
            if title is None:
                continue
            place, is_numbered = _place(title), title is not line
            if id(line) not in edges or not (
                is_numbered or line.is_aside or patterns[place, _pattern(title)] > 1
            ):
                body.append(line)
                continue
            # A chapter's title repeats beside the page's number until the next chapter.
            is_title = is_numbered and variants[place, _pattern(title)] == 1
            repeats = title.text in running[place] or (is_title and latest.get(place) == title.text)
            latest[place] = title.text
            if not (repeats and title.text in seen):
                (head if _from_top(line) < 0.5 else foot).append(replace(title, is_aside=True))
            seen.add(title.text)
        lines += head + _with_footnotes_aside(body, body_size) + foot
    return lines


def _from_top(line: PrintedLine) -> float:
    return (line.baseline - 0.3 * line.size - line.paper.top) / line.paper.height


def _from_edge(line: PrintedLine) -> float:
    return min(_from_top(line), 1 - _from_top(line))


def _without_browsers_margins(page: list[PrintedLine]) -> list[PrintedLine]:
    """The page without the time, title, address and number that a browser prints at its edges."""
    outer = [line for line in page if _from_edge(line) < _BROWSER_MARGIN and line.size <= 10]
    text = " ".join(line.text for line in outer)
    if re.search(r"\d:\d\d", text) and re.search(r"(?<!\S)\d+(/| of )\d+(?!\S)", text):
        return [line for line in page if _from_edge(line) >= _BROWSER_MARGIN]
    return page


def _edge_lines(page: list[PrintedLine], body_size: float) -> Iterator[PrintedLine]:
    """The stamps, and the lines that stand near the top or the bottom, apart from the text."""
    heights = sorted({round(line.baseline) for line in page if not line.is_aside})
    for line in page:
        if line.cells or not (line.is_aside or _from_edge(line) < _MARGIN):
            continue
        above, below = (bisect(heights, line.baseline + side * line.size / 2) for side in (-1, 1))
        upper, lower = heights[max(0, above - 2) : above], heights[below : below + 2]
        is_high = _from_top(line) < 0.5
        further_out, inner = (above, lower) if is_high else (len(heights) - below, upper)
        gap = min((abs(height - line.baseline) for height in inner), default=math.inf)
        steps = [b - a for a, b in pairwise([*upper, line.baseline, *lower])]
        is_row = len(line.phrases) > 1 and sum(abs(step - gap) < 2 for step in steps) > 1
        if is_row and not line.is_aside:
            continue
        is_small = _from_edge(line) < _NARROW_MARGIN and line.size < 0.95 * body_size
        is_apart = not further_out and gap > 2.2 * min(line.size, body_size)
        if line.is_aside or is_apart or (is_small and further_out < 3 and len(line.phrases) < 4):
            yield line


def _offset(line: PrintedLine, at: int) -> int | None:
    """By how much the number at one end of the line is ahead of the page's place in the file."""
    number = _BARE_NUMBER.fullmatch(text_of(line.phrases[at]))
    return int(number[1]) - line.page - 1 if number else None


def _without_number(line: PrintedLine, offsets: Counter[int | None]) -> PrintedLine | None:
    """The line without its page number, or None if it holds nothing else.

    A number is the page's if it follows the word "page", or if it keeps step with the pages.
    """
    if _NAMED_NUMBER.match(line.text):
        return None
    for at in (-1, 0):
        offset, text = _offset(line, at), text_of(line.phrases[at])
        is_alone = len(line.phrases) == 1
        keeps_step = offset is not None and offsets[offset] > 1 and (is_alone or offset < 0)
        named = _NAMED_NUMBER.search(text)
        if offset == 0 or keeps_step or named or (is_alone and _ROMAN_NUMBER.fullmatch(text)):
            phrases = list(line.phrases)
            phrases[at] = phrases[at][: len(text[: named.start()].split()) if named else 0]
            return replace(line, phrases=list(filter(None, phrases))) if any(phrases) else None
    return line


def _place(line: PrintedLine) -> tuple[int, int]:
    return line.words[0].angle, round(_from_top(line) * 200)


def _pattern(line: PrintedLine) -> str:
    return re.sub(r"\d[\d.,]*", "0", line.text)


def _running_texts(lines: list[PrintedLine], pages: int) -> set[str]:
    """The running titles among the lines that stand at one height in the margin.

    A title is the only text at that height, on most pages or on most left or right ones.
    """
    texts: set[str] = set()
    sides = [[line for line in lines if line.page % 2 == side] for side in (0, 1)]
    for group, fewest in (
        (lines, max(2, pages / 2)),
        *((side, max(3, pages / 4)) for side in sides),
    ):
        filled = len({line.page for line in group})
        counts = Counter(line.text for line in group)
        texts |= {text for text, count in counts.items() if count >= max(filled, fewest)}
    return texts


def _with_footnotes_aside(page: list[PrintedLine], body_size: float) -> list[PrintedLine]:
    """The page with its footnotes as asides: small type, low on the page, from a note's mark on."""
    lines, in_note = [], False
    for line in page:
        starts = _from_top(line) > 0.5 and bool(NOTE_MARK.match(line.text))
        in_note = (in_note or starts) and line.size < 0.93 * body_size and not line.cells
        lines.append(replace(line, is_aside=True) if in_note else line)
    return lines
