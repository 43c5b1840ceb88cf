"""Dates and times of day in English text, with their places."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {name[:3]: number for number, name in enumerate(_MONTH_NAMES.split(), start=1)}
_MONTH = rf"(?P<month>{_MONTH_NAMES.replace(' ', '|')}|(?:{'|'.join(_MONTHS)}|sept)\b\.??)\b"
_DAY = r"(?P<day>[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th)?\b(?![.,:]\d|\s?%)"
_YEAR = r"(?P<year>[12]\d{3})\b"
_HALF = r"\s?(?P<half>[ap])(?:\.m\.?|m\b)"
# Where two start at one place, the first listed wins.
_PATTERNS = [
    re.compile(rf"(?<![\w$£€])(?<!\d[.,]){pattern}", re.IGNORECASE)
    for pattern in (
        rf"{_YEAR}[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)(?!\d)",
        rf"(?P<either>\d\d?)[-/.](?P<other>\d\d?)[-/.]{_YEAR}",
        rf"{_DAY}\s(?:of\s)?{_MONTH}(?:\.?\s?,?\s{_YEAR})?",
        rf"{_MONTH}\.?\s(?:the\s)?{_DAY}(?:\s?,?\s{_YEAR})?",
        rf"{_MONTH}\.?,?\s(?:of\s)?{_YEAR}",
        rf"(?P<hour>1[0-2]|0?[1-9])(?:[:.](?P<minute>[0-5]\d))?{_HALF}",
        r"(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::[0-5]\d)?\b",
    )
]
_ISO_DAY = re.compile(r"(?<![\w/-])((?:19|20)\d\d)-(0[1-9]|1[0-2])-([0-3]\d)(?![\w/-])")


class Moment(NamedTuple):
    """A date or a time of day. What the text leaves out is None."""

    year: int | None = None
    month: int | None = None
    day: int | None = None
    hour: int | None = None
    minute: int | None = None

    @property
    def numbers(self) -> list[int]:
        """The parts that a text may also give as plain numbers."""
        hours = [] if self.hour is None else [self.hour, self.hour % 12 or 12]
        return [*filter(None, (self.year, self.day, self.minute)), *hours]

    @property
    def month_name(self) -> str:
        return _MONTH_NAMES.split()[self.month - 1] if self.month else ""

    def implies(self, other: "Moment") -> bool:
        return all(theirs in (None, ours) for ours, theirs in zip(self, other, strict=True))


def find_dates(text: str) -> Iterator[tuple[int, int, tuple[Moment, ...]]]:
    """The start, the end and the possible readings of each date or time, in order."""
    matches = [match for pattern in _PATTERNS for match in pattern.finditer(text)]
    is_cased, end = text != text.lower(), 0
    for match in sorted(matches, key=re.Match.start):
        parts = match.groupdict()
        is_verb = is_cased and parts.get("month") in ("may", "march")
        if match.start() >= end and not is_verb and (readings := _readings(parts)):
            end = match.end()
            yield match.start(), end, readings


def _readings(parts: dict[str, str]) -> tuple[Moment, ...]:
    number = {name: int(text) for name, text in parts.items() if text and text.isdecimal()}
    if "hour" in number:
        hour, half = number["hour"], (parts.get("half") or "").lower()
        hours = [hour % 12 + 12 * (half == "p")] if half else [hour]
        if not half and 0 < hour < 12:
            hours.append(hour + 12)
        return tuple(Moment(hour=each, minute=number.get("minute", 0)) for each in hours)
    pairs: list[tuple[int, int | None]]
    if "either" in number:
        pairs = [(number["either"], number["other"]), (number["other"], number["either"])]
    else:
        pairs = [
            (number.get("month") or _MONTHS.get(parts["month"][:3].lower(), 0), number.get("day"))
        ]
    return tuple(
        Moment(number.get("year"), month, day)
        for month, day in dict.fromkeys(pairs)
        if 1 <= month <= 12 and (day is None or 1 <= day <= 31)
    )


def with_months_named(text: str) -> str:
    """Writes `2024-05-09` as `9 may 2024`, since a small model cannot read a month's number."""
    names = _MONTH_NAMES.split()
    return _ISO_DAY.sub(lambda day: f"{int(day[3])} {names[int(day[2]) - 1]} {day[1]}", text)
