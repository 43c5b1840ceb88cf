"""Splitting a document that is too long for a model into parts that it can read."""

import bisect
import itertools
import math
import re
from collections.abc import Callable, Iterator

from cpmi_fairseq.text.segments import Segment, segments

# A part may end this much early for the sake of a better break.
_LEAST_SHARE = 0.7
# For each sentence, since text can be split into other tokens when it is joined.
_SLACK_TOKENS = 1


def split(text: str, count: Callable[[str], int], room: int) -> list[str]:
    """Parts of about equal size, each of at most `room` tokens as `count` counts them.

    A part ends before a heading if one is near, else with a paragraph, a turn or a sentence. Only
    a sentence that is itself too long is split, between words.
    """
    units = [unit for each in segments(text) for unit in _fitting(each, count, room)]
    # With the line breaks, indentation and list marker before it.
    starts = [0, *(unit.end for unit in units)]
    sizes = (count(text[start : unit.end]) for start, unit in zip(starts, units, strict=False))
    ends = list(itertools.accumulate(size + _SLACK_TOKENS for size in sizes))
    parts, first = [], 0
    while first < len(units):
        used = ends[first - 1] if first else 0
        left = ends[-1] - used
        even = left / math.ceil(left / room)
        last = max(first + 1, bisect.bisect_right(ends, used + room))
        if last < len(units):
            earliest = min(last, 1 + bisect.bisect_left(ends, used + _LEAST_SHARE * even))
            *_, last = max(
                (_strength(text, units[n - 1], units[n]), -abs(ends[n - 1] - used - even), n)
                for n in range(max(earliest, first + 1), last + 1)
            )
        parts.append(text[units[first].start : units[last - 1].end])
        first = last
    return parts


def _strength(text: str, before: Segment, after: Segment) -> int:
    """How good a place the gap between two sentences is for a break."""
    gap = text[before.end : after.start]
    if not before.is_claim:
        return -1
    is_heading = "#" in gap or not after.is_claim
    return min(gap.count("\n"), 2) + 2 * (is_heading and "\n" in gap)


def _fitting(sentence: Segment, count: Callable[[str], int], room: int) -> Iterator[Segment]:
    if count(sentence.text) < room or len(sentence.text) < 2:
        yield sentence
        return
    middle = len(sentence.text) // 2
    space = re.compile(r"\s+").search(sentence.text, middle)
    end, start = space.span() if space else (middle, middle)
    for a, b in ((0, end), (start, len(sentence.text))):
        half = Segment(sentence.text[a:b], sentence.start + a, sentence.start + b)
        yield from _fitting(half, count, room)
