"""Joining wrapped lines into one text: with a space or without, keeping a hyphen or not."""

import re
from collections.abc import Sequence
from itertools import pairwise

import regex

# These scripts have no spaces between their words.
UNSPACED = regex.compile(r"[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Thai}\uff01-\uff65]")
_BROKEN_FIGURE = re.compile(r"\S*\d(,(\d\d\n\d|\d\n\d\d|\n\d{3})|\n,\d{3})([.,]\d+)*")


class Joiner:
    """Gives a wrapped line the ending that it needs before the next line is appended.

    Whether a hyphen at the line's end stays depends on how all of `texts` spell the word.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        self._words = {word.lower() for text in texts for word in re.findall(r"\w+(?:-\w+)*", text)}
        # Most programs break only at a word's own hyphen. One that adds hyphens gives itself away
        # by splitting a word that stands whole elsewhere.
        broken = (_halves(*pair) for pair in pairwise(texts))
        self._adds_hyphens = any("".join(pair) in self._words for pair in broken if pair)

    def __call__(self, text: str, following: str) -> str:
        pair = _halves(text, following)
        is_added = pair and self._adds_hyphens and "-".join(pair) not in self._words
        if is_added or text.endswith("\xad"):
            return text[:-1]
        unspaced = UNSPACED.match(text[-1:]) and UNSPACED.match(following)
        at_dash = re.search(r"\S[-–—]$", text[-2:]) or re.match(r"—\S", following)
        return text if unspaced or at_dash else f"{text} "


def join_wrapped(texts: list[str]) -> str:
    """The lines of one cell, as one text."""
    if len(texts) < 2:
        return "".join(texts)
    join = Joiner(texts)
    # A narrow cell may break a figure, such as 1,200, anywhere.
    return (
        "".join(
            text if _BROKEN_FIGURE.fullmatch(f"{text}\n{following}") else join(text, following)
            for text, following in pairwise(texts)
        )
        + texts[-1]
    )


def _halves(text: str, following: str) -> tuple[str, str] | None:
    """The two parts of a word that has a hyphen at the end of the line `text`."""
    if not text.endswith("-"):
        return None
    head, tail = re.search(r"\b([^\W\d]+)-$", text[-60:]), re.match(r"[^\W\d]+", following)
    return (head[1].lower(), tail[0]) if head and tail and tail[0].islower() else None
