"""Numbers, amounts, percentages, dates and times of English text, found and compared by value."""

import bisect
import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from cpmi_fairseq.text.dates import Moment, find_dates
from cpmi_fairseq.text.words import NUMBER_WORDS, SUPERSCRIPTS

_ORDINAL_WORDS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
_TENS_WORDS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SMALL = {word: value for value, word in enumerate(NUMBER_WORDS[:20])}
_ORDINALS = {word: value for value, word in enumerate(_ORDINAL_WORDS.split(), start=1)}
_TENS = {word: 10 * value for value, word in enumerate(_TENS_WORDS.split(), start=2)}
_WORD_VALUES = _SMALL | _ORDINALS | _TENS | {"a": 1}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6}
_SCALES |= {"billion": 10**9, "trillion": 10**12}
_SHORT_SCALES = {"k": 10**3, "m": 10**6, "mn": 10**6, "b": 10**9, "bn": 10**9, "tn": 10**12}
_UNITS = {"%": "%", "percent": "%", "per cent": "%", "pct": "%"}
_UNITS |= dict.fromkeys(("$", "usd", "dollar", "dollars"), "$")
_UNITS |= dict.fromkeys(("£", "gbp", "pound", "pounds"), "£")
_UNITS |= dict.fromkeys(("€", "eur", "euro", "euros"), "€")
_UNITS |= dict.fromkeys(("¥", "jpy", "yen"), "¥")

_SCALE = "|".join(_SCALES)
_ONES = "|".join([*list(_SMALL)[1:10], *list(_ORDINALS)[:9]])
_BELOW_100 = rf"(?:(?:{'|'.join(_TENS)})(?:[ -](?:{_ONES})\b)?|{'|'.join(_SMALL | _ORDINALS)})\b"
_SCALED = rf"(?:{_BELOW_100}|a)(?:[ -](?:{_SCALE})\b){{1,3}}"
_NUMBER = re.compile(
    rf"""(?P<minus>(?<![^\s(])[-\N{{MINUS SIGN}}](?=[$£€¥\d]))?
    (?:(?P<currency>[$£€¥]|\b(?:usd|gbp|eur|jpy))\s?)?
    (?:
        (?P<digits>\d{{1,3}}(?:,\d{{3}}){{1,9}}(?!\d)(?:\.\d{{1,20}})?|\d{{1,30}}(?:\.\d{{1,20}})?
            |(?<![\w.])\.\d{{1,20}})
        (?:st\b|nd\b|rd\b|th\b
            |(?P<scales>(?:[\s-]?(?:{_SCALE})\b){{1,3}})
            |\s?(?P<short>{"|".join(_SHORT_SCALES)})\b)?
        |\b(?P<words>
            {_SCALED}(?:\s{_SCALED}){{0,4}}(?:\s(?:and\s)?{_BELOW_100}(?:\s(?:{_SCALE})\b)?)?
            |{_BELOW_100})
    )
    (?:\s?(?P<unit>%|(?:{"|".join(unit for unit in _UNITS if len(unit) > 1)})\b))?
    """.replace("per cent", r"per\scent"),
    re.IGNORECASE | re.VERBOSE,
)
# An exponent or a footnote's mark is no number, and must not hide the end of the one before it.
_RAISED = re.compile(rf"\^-?\d+|[{SUPERSCRIPTS}]+")
# What may stand between the two ends of a range, as in "5 to 10 million".
_RANGE = re.compile(r"\s?(?:-|\N{EN DASH}|to|and|or)\s?")
YEAR = re.compile(r"(?:19|20)\d\d")


@dataclass(frozen=True)
class Quantity:
    """`text` is `[start:end]` of the text that it was found in.

    `values` holds each way to read it: `5m` is five million or five metres, and `9/5/2024` is in
    May or September. `unit` is `%`, a currency's sign, or empty. A value within half of `step`
    rounds to this one: for `1.5 million`, it is 100,000.
    """

    text: str
    start: int
    end: int
    values: tuple[Decimal | Moment, ...]
    unit: str = ""
    step: Decimal = Decimal(0)

    @property
    def is_spelled(self) -> bool:
        """Whether it has no digit. `one` and `second` often count nothing."""
        return not any(map(str.isdigit, self.text))


def find_quantities(text: str) -> list[Quantity]:
    """Every quantity, in the text's order. No two overlap."""
    text = _RAISED.sub(lambda raised: "^" * len(raised[0]), text)
    found: list[Quantity] = []
    place = 0
    for start, end, moments in find_dates(text):
        found += _numbers(text, place, start)
        found.append(Quantity(text[start:end], start, end, moments))
        place = end
    return [*found, *_numbers(text, place, len(text))]


class KnownQuantities:
    """A source's quantities: `quantity in known` says whether the source gives that value."""

    def __init__(self, source: str) -> None:
        self._moments: set[Moment] = set()
        numbers = set()
        for quantity in find_quantities(source):
            for value in quantity.values:
                if isinstance(value, Moment):
                    self._moments.add(value)
                    numbers |= {(Decimal(part), "") for part in value.numbers}
                else:
                    numbers.add((value, quantity.unit))
        self._numbers = sorted(numbers)

    def __contains__(self, quantity: Quantity) -> bool:
        return any(
            self._has_moment(value)
            if isinstance(value, Moment)
            else self._has_number(value, quantity.unit, quantity.step)
            for value in quantity.values
        )

    def _has_number(self, value: Decimal, unit: str, step: Decimal = Decimal(0)) -> bool:
        low = bisect.bisect_left(self._numbers, value - step / 2, key=lambda pair: pair[0])
        high = bisect.bisect_right(self._numbers, value + step / 2, key=lambda pair: pair[0])
        return any(not unit or known in ("", unit) for _, known in self._numbers[low:high])

    def _has_moment(self, moment: Moment) -> bool:
        # A source often gives the year once, and only days and months after that.
        has_year = moment.year is not None and self._has_number(Decimal(moment.year), "")
        return any(
            known.implies(moment._replace(year=None) if has_year and not known.year else moment)
            for known in self._moments
        )


def _numbers(text: str, start: int, end: int) -> Iterator[Quantity]:
    matches = list(_NUMBER.finditer(text, start, end))
    for match, following in zip(matches, [*matches[1:], None], strict=False):
        mark = match["currency"] or match["unit"] or ""
        unit = _UNITS.get(" ".join(mark.lower().split()), "")
        if match["words"]:
            yield Quantity(match[0], *match.span(), (Decimal(_spelled(match["words"])),), unit)
            continue
        number, scale = Decimal(match["digits"].replace(",", "")), _scale(match)
        values = [number * scale]
        if match["short"] and not match["currency"]:
            values.append(number)
        # The year in "from £6m in 2022 to £7m" starts no range.
        is_bare = scale == 1 and not YEAR.fullmatch(match[0])
        if is_bare and following and _RANGE.fullmatch(text, match.end(), following.start()):
            values.append(number * _scale(following))
        if match["minus"]:
            values = [-value for value in values] + values  # A loss of 5 is also written -5.
        decimals = len(match["digits"].partition(".")[2])
        step = Decimal(scale).scaleb(-decimals) if scale >= 10**3 else Decimal(0)
        if match["short"] and not match["currency"]:
            step = Decimal(0)
        yield Quantity(match[0], *match.span(), tuple(dict.fromkeys(values)), unit, step)


def _scale(match: re.Match[str]) -> int:
    scale = _SHORT_SCALES.get((match["short"] or "").lower(), 1)
    for word in re.findall(r"[a-z]+", (match["scales"] or "").lower()):
        scale *= _SCALES.get(word, 1)
    return scale


def _spelled(words: str) -> int:
    total = group = 0
    for word in re.findall(r"[a-z]+", words.lower()):
        if word not in _SCALES:
            group += _WORD_VALUES.get(word, 0)
        elif _SCALES[word] < 10**3:
            group *= _SCALES[word]
        else:
            total, group = total + group * _SCALES[word], 0
    return total + group
