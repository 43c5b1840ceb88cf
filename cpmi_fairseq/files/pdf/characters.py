"""The runs of characters that PDFium finds on a page, each with its place, size and direction."""

import ctypes
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from cpmi_fairseq.files.pdf.geometry import Box, PrintedWord, turned

UNREADABLE = "\ufffd"

NARROWEST_SPACE = 0.13  # Of the size of type.

_LONGEST_STAMP = 100
_RUN = re.compile(r"[^ \t\r\n\xa0\u2000-\u200b\u2028\u2029\u202f\u3000]+")
_NOT_A_CHARACTER = re.compile("[\0-\x1f\x7f-\x9f\ud800-\uf8ff\ufffe\uffff]")
_BOLD_FONT = re.compile(rb"bold|black|heavy|demi|-medi\b|(cm|sf|ec)(ss)?bx", re.IGNORECASE)
# PDFium puts U+0002 in place of a hyphen that ends a line.
_RESPELT = str.maketrans(
    {"\x02": "-", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "☑": "☒", "\ufeff": ""}
)
_WINGDINGS = str.maketrans("\uf0fe\uf0fd\uf078\uf0a8\uf06f\uf071\uf0fc\uf0fb", "☒☒☒☐☐☐✓✗")
# TeX prints an accent first, and then the letter under it.
_ACCENTS = dict(
    zip(
        "`´ˆ˜¯˘˙¨˚˝ˇ¸",
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        strict=True,
    )
)


def runs_on(page: Any) -> list[PrintedWord]:
    """Runs in the order of drawing. A run ends at a space, and where the baseline moves."""
    runs, rotation = _runs_as_shown(page), page.get_rotation()
    main = directions(runs, rotation)[0]
    if main != rotation and main % 90 == 0:  # PDFium misorders lines that are not shown level.
        page.set_rotation(main)
        runs = _runs_as_shown(page)
        page.set_rotation(rotation)
    return runs


def directions(runs: list[PrintedWord], rotation: int) -> list[int]:
    """The angles of the runs, the main one first. A stamp does not outweigh a few level words."""
    lengths: Counter[int] = Counter()
    for run in runs:
        lengths[run.angle] += len(run.text)
    if rotation in lengths or not runs:
        lengths[rotation] += _LONGEST_STAMP
    return [angle for angle, _ in lengths.most_common()]


def _runs_as_shown(page: Any) -> list[PrintedWord]:
    paper = Box.from_pdf(*page.get_bbox())
    with closing(page.get_textpage()) as text_page:
        runs = _Characters(text_page).runs()
        return [run for run in runs if run.text and paper.shared_area(run.box.turned(-run.angle))]


class _Characters:
    def __init__(self, text_page: Any) -> None:
        from pypdfium2 import raw

        self._raw, self._page = raw, text_page.raw
        self._x, self._y = ctypes.c_double(), ctypes.c_double()
        self._matrix, self._rect = raw.FS_MATRIX(), raw.FS_RECTF()
        self._font = ctypes.create_string_buffer(256)
        # One by one, since only then are places in the text those of the characters' boxes.
        codes = (raw.FPDFText_GetUnicode(self._page, at) for at in range(text_page.count_chars()))
        self._text = "".join(map(chr, codes))

    def runs(self) -> Iterator[PrintedWord]:
        for match in _RUN.finditer(self._text):
            start, end = match.span()
            while start < end:
                run, start = self._run(start, end)
                yield run

    def _run(self, start: int, limit: int) -> tuple[PrintedWord, int]:
        raw, page, matrix = self._raw, self._page, self._matrix
        raw.FPDFText_GetMatrix(page, start, matrix)
        raw.FPDFText_GetFontInfo(page, start, self._font, len(self._font), None)
        font_size = raw.FPDFText_GetFontSize(page, start)
        slope = math.degrees(math.atan2(matrix.b, matrix.a)) + 180 * (font_size < 0)
        quarter = 90 * round(slope / 90)
        angle = (quarter if abs(slope - quarter) < 8 else round(slope)) % 360
        first = self._box(start, angle)
        size = abs(font_size) * math.hypot(matrix.c, matrix.d)
        if size < first.height / 4:  # A bitmap font may declare any size.
            size = first.height
        size = max(round(size, 1), 0.1)

        text, end, place = self._text[start], start + 1, self._origin(start, angle)
        baseline = place[1]
        while end < limit:
            before, place, character = place, self._origin(end, angle), self._text[end]
            if text[-1] in _ACCENTS and character.isalpha() and place[0] - before[0] < 0.25 * size:
                letter = character.replace("ı", "i") + _ACCENTS[text[-1]]
                text, baseline = text[:-1] + unicodedata.normalize("NFC", letter), place[1]
            elif character.isupper() and self._follows_lost_space(end, angle, size):
                break
            elif character in _ACCENTS or (
                abs(place[1] - before[1]) < 0.07 * size and abs(place[0] - before[0]) < 1.6 * size
            ):
                text += character
            else:
                break
            end += 1

        last, font = self._box(end - 1, angle), self._font.value
        has_space = self._text[start - 1 : start].isspace()
        run = PrintedWord(
            text=_spelt(text.translate(_WINGDINGS) if b"Wingdings" in font else text),
            left=min(first.left, last.left),
            right=max(first.right, last.right),
            baseline=baseline,
            size=size,
            is_bold=bool(_BOLD_FONT.search(font)),
            after_space=has_space and not raw.FPDFText_IsGenerated(page, start - 1),
            angle=angle,
        )
        return run, end

    def _follows_lost_space(self, at: int, angle: int, size: float) -> bool:
        """Whether PDFium missed a space that kerning has narrowed, as in "EPA Administrator"."""
        if not self._text[at + 1 : at + 2].islower():
            return False
        return self._box(at, angle).left - self._box(at - 1, angle).right > NARROWEST_SPACE * size

    def _origin(self, at: int, angle: int) -> tuple[float, float]:
        self._raw.FPDFText_GetCharOrigin(self._page, at, self._x, self._y)
        x, y = self._x.value, -self._y.value
        return turned(x, y, angle) if angle else (x, y)

    def _box(self, at: int, angle: int) -> Box:
        rect = self._rect
        self._raw.FPDFText_GetLooseCharBox(self._page, at, rect)
        return Box(rect.left, -rect.top, rect.right, -rect.bottom).turned(angle)


def _spelt(text: str) -> str:
    # PDFium gives a character beyond U+FFFF as two surrogates.
    paired = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return _NOT_A_CHARACTER.sub(UNREADABLE, paired.translate(_RESPELT))
