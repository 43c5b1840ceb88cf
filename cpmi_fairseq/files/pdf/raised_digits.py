"""Finding the superscripts that OCR reads as further digits of a number, as in 482 for 48².

OCR tells where each character is along its line, but not how high it stands. The ink there does.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from cpmi_fairseq.files.pdf.geometry import Box
from cpmi_fairseq.files.typography import raised
from cpmi_fairseq.text.words import SUPERSCRIPTS

_NUMBER = re.compile(f"[0-9](?:[.,{SUPERSCRIPTS}]?[0-9])+")


class _LineInk:
    """A line's picture, set level. A blot is the box around a piece of ink that hangs together."""

    def __init__(self, corners: np.ndarray, shades: np.ndarray) -> None:
        import cv2

        width, height = (round(np.hypot(*(corners[at] - corners[0]))) for at in (1, 3))
        level = np.array([[0, 0], [width, 0], [0, height]], np.float32)
        self._to_level = cv2.getAffineTransform(corners[[0, 1, 3]].astype(np.float32), level)
        line = cv2.warpAffine(
            shades, self._to_level, (width, height), borderMode=cv2.BORDER_REPLICATE
        )
        self._ink = cv2.threshold(line, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
        found = cv2.connectedComponentsWithStats(self._ink)[2][1:].tolist()
        self.pieces = sum(area > 2 for *_, area in found)
        # Specks and full stops are too low to be digits, and rules are too wide.
        self._blots = [
            Box(x, y, x + w, y + h) for x, y, w, h, _ in found if h > height / 5 and w < 2 * height
        ]

    def blot_at(self, corners: Sequence[Sequence[float]]) -> Box:
        """The blot that covers most of a character's width."""
        left, right = (self._to_level[0] @ [x, y, 1] for x, y in corners[:2])
        return max(
            self._blots,
            key=lambda blot: min(blot.right, right) - max(blot.left, left),
            default=Box(0, 0, 0, 0),
        )

    def is_raised(self, blot: Box, host: Box) -> bool:
        """Whether `blot` is a superscript to `host`.

        An old-style figure stands less high, an apostrophe is too small, and the top half of a
        faint digit has the other half under it.
        """
        rise, slack = host.bottom - blot.bottom, 0.1 * host.height
        is_high = rise > 0.35 * host.height and blot.top < host.top + slack
        is_smaller = 0.45 * host.height < blot.height < host.height
        left, right = round(blot.left + blot.width / 4), round(blot.right - blot.width / 4)
        under = self._ink[round(blot.bottom) : round(host.bottom), left:right]
        return is_high and is_smaller and under.sum() <= slack


def with_raised_digits(
    text: str, corners: np.ndarray, characters: Sequence[Any], shades: np.ndarray
) -> str:
    """The text of the line within `corners` of the picture `shades`, with its superscripts.

    `characters` are RapidOCR's: the text, confidence and corners of each one but the spaces.
    """
    places = [at for at, character in enumerate(text) if not character.isspace()]
    if not _NUMBER.search(text) or [text[at] for at in places] != [each[0] for each in characters]:
        return text
    corners_of = {at: each[2] for at, each in zip(places, characters, strict=True)}
    ink, written = _LineInk(corners, shades), list(text)
    if ink.pieces > 1.5 * len(characters):  # Faint print breaks up, and any piece may stand high.
        return text
    for number in _NUMBER.finditer(text):
        digits = [at for at in range(*number.span()) if text[at].isdecimal()]
        blots = [ink.blot_at(corners_of[at]) for at in digits]
        for at in digits[_count_on_the_line(blots, ink) :]:
            written[at] = raised(text[at])
    return "".join(written)


def _count_on_the_line(blots: list[Box], ink: _LineInk) -> int:
    """How many of a number's digits come before its superscript, which runs to the number's end."""
    for count in range(1, len(blots)):
        host, rest = blots[count - 1], blots[count:]
        # Two digits with one blot, or a wide gap, show that a blot is not its digit's.
        are_neighbours = all(
            before.centre[0] < blot.left < before.right + host.height
            for before, blot in pairwise([host, *rest])
        )
        if are_neighbours and all(ink.is_raised(blot, host) for blot in rest):
            return count
    return len(blots)
