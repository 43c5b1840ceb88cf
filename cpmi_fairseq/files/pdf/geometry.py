"""Boxes, words and lines on a page. Lengths are in points, and y grows downwards."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, points: list[tuple[float, float]]) -> "Box":
        xs, ys = zip(*points, strict=True)
        return cls(min(xs), min(ys), max(xs), max(ys))

    @classmethod
    def from_pdf(cls, left: float, bottom: float, right: float, top: float) -> "Box":
        return cls(min(left, right), -max(top, bottom), max(left, right), -min(top, bottom))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom

    def shared_area(self, other: "Box") -> float:
        width = min(self.right, other.right) - max(self.left, other.left)
        return max(0, width) * max(0, min(self.bottom, other.bottom) - max(self.top, other.top))

    def turned(self, angle: float) -> "Box":
        if not angle:
            return self
        xs, ys = (self.left, self.right), (self.top, self.bottom)
        return Box.around([turned(x, y, angle) for x in xs for y in ys])


def turned(x: float, y: float, angle: float) -> tuple[float, float]:
    """Where a point lies once text that climbs at `angle` degrees has been set level."""
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    return x * cos - y * sin, x * sin + y * cos


@dataclass(slots=True)
class PrintedWord:
    """A word, or a part of one, placed as if the page were turned to set it level.

    `after_space` is false if the file has no space before the word, but at most a gap.
    `is_entry` is true of a box to tick, and of the value of a form's field.
    """

    text: str
    left: float
    right: float
    baseline: float
    size: float
    is_bold: bool = False
    after_space: bool = False
    angle: int = 0
    is_entry: bool = False

    @property
    def box(self) -> Box:
        top, bottom = self.baseline - 0.8 * self.size, self.baseline + 0.2 * self.size
        return Box(self.left, top, self.right, bottom)

    def is_level_with(self, other: "PrintedWord") -> bool:
        """Whether the two words overlap in height, as even a superscript does with its line."""
        top = max(self.baseline - 0.8 * self.size, other.baseline - 0.8 * other.size)
        bottom = min(self.baseline + 0.2 * self.size, other.baseline + 0.2 * other.size)
        return bottom - top >= 0.3 * min(self.size, other.size)

    def gap_to(self, other: "PrintedWord") -> float:
        return max(other.left - self.right, self.left - other.right)

    def placed_beside(self, text: str, box: Box) -> "PrintedWord":
        """A word for something that is drawn on this word's line, such as a bullet."""
        placed = replace(self, text=text, left=box.left, right=box.right)
        return replace(placed, after_space=True, is_entry=text != "•")


Phrase = list[PrintedWord]


def text_of(words: Phrase) -> str:
    return " ".join(word.text for word in words)


@dataclass(frozen=True)
class PrintedLine:
    """A line of print, as the phrases between its wide gaps. A row of a table also has `cells`.

    An aside, such as a footnote or a stamp, is no part of the text that flows around it.
    """

    phrases: list[Phrase]
    page: int
    paper: Box
    is_aside: bool = False
    cells: tuple[str, ...] = ()
    starts_table: bool = False
    order: int = 0

    @cached_property
    def words(self) -> list[PrintedWord]:
        return list(chain.from_iterable(self.phrases))

    @cached_property
    def text(self) -> str:
        return text_of(self.words)

    @cached_property
    def left(self) -> float:
        return min(word.left for word in self.words)

    @cached_property
    def right(self) -> float:
        return max(word.right for word in self.words)

    @cached_property
    def size(self) -> float:
        return usual_size(self.words)

    @cached_property
    def baseline(self) -> float:
        return max(self.words, key=lambda word: len(word.text)).baseline

    @cached_property
    def is_bold(self) -> bool:
        return sum(len(word.text) + 1 for word in self.words if word.is_bold) > 0.8 * len(self.text)


def usual_size(words: list[PrintedWord]) -> float:
    """The size of type that most of these words' characters have."""
    sizes: Counter[float] = Counter()
    for word in words:
        sizes[word.size] += len(word.text)
    return sizes.most_common(1)[0][0] if sizes else 10
