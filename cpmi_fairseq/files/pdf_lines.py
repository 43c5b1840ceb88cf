"""The lines of a PDF's page, from the places of its words.

PDFium's own line ends will not do: it runs closely set lines together, and splits words at kerning.
"""

import re
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

# PDFium puts this in place of a hyphen that ends a line.
_FINAL_HYPHEN = "\x02"
_WORD = re.compile(r"\S+")
_NOT_A_CHARACTER = re.compile("[\0-\x08\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_NARROWEST_SPACE = 0.08  # Of a line's height.


@dataclass(frozen=True)
class Line:
    """Lengths are in points, from the page's left and bottom; `from_edge` is a share of a page."""

    text: str
    page: int
    page_width: float
    from_edge: float
    left: float
    right: float
    bottom: float
    height: float
    first_word_width: float


class _Word(NamedTuple):
    text: str
    left: float
    bottom: float
    right: float
    height: float


def lines_of(page: Any, text_page: Any, number: int) -> Iterator[Line]:
    rows: list[list[_Word]] = []
    for word in _words_of(text_page):
        if not rows or not _on_one_line(rows[-1][-1], word):
            rows.append([])
        rows[-1].append(word)
    page_left, page_bottom, page_right, page_top = page.get_bbox()
    for words in rows:
        spaced = (" " * _are_apart(before, word) + word.text for before, word in pairwise(words))
        bottom = statistics.median(word.bottom for word in words)
        height = statistics.median(word.height for word in words)
        from_edge = min(page_top - bottom - height, bottom - page_bottom)
        if text := _cleaned(words[0].text + "".join(spaced)):
            yield Line(
                text=text,
                page=number,
                page_width=page_right - page_left,
                from_edge=from_edge / (page_top - page_bottom),
                left=min(word.left for word in words) - page_left,
                right=max(word.right for word in words) - page_left,
                bottom=bottom,
                height=height,
                first_word_width=words[0].right - words[0].left,
            )


def _words_of(text_page: Any) -> Iterator[_Word]:
    from pypdfium2.raw import FPDFText_GetUnicode

    # One by one, since only then are places in the text those of the characters' boxes.
    codes = (FPDFText_GetUnicode(text_page, at) for at in range(text_page.count_chars()))
    text = "".join(map(chr, codes))

    def character(at: int) -> _Word:
        left, bottom, right, top = text_page.get_charbox(at, loose=True)
        return _Word(text[at], left, bottom, right, top - bottom)

    def word(start: int, end: int) -> _Word:
        first, last = character(start), character(end - 1)
        left, right = min(first.left, last.left), max(first.right, last.right)
        return _Word(text[start:end], left, first.bottom, right, first.height)

    for match in _WORD.finditer(text):
        start, end = match.span()
        cuts = []
        if not _on_one_line(character(start), character(end - 1)):
            inner = range(start + 1, end)
            cuts = [at for at in inner if not _on_one_line(character(at - 1), character(at))]
        yield from (word(*span) for span in pairwise([start, *cuts, end]))


def _on_one_line(word: _Word, following: _Word) -> bool:
    """Whether the two overlap in height, as even a superscript does with its line."""
    tops = (each.bottom + each.height for each in (word, following))
    overlap = min(tops) - max(word.bottom, following.bottom)
    return overlap >= 0.4 * min(word.height, following.height)


def _are_apart(word: _Word, following: _Word) -> bool:
    touches = abs(following.left - word.right) < _NARROWEST_SPACE * word.height
    kerned = word.left < following.left < word.right < following.right
    return not (touches or kerned)


def _cleaned(text: str) -> str:
    # PDFium gives a character beyond U+FFFF as two surrogates.
    paired = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    spelt = paired.replace(_FINAL_HYPHEN, "-").translate(_LIGATURES)
    return " ".join(_NOT_A_CHARACTER.sub("", spelt).split())
