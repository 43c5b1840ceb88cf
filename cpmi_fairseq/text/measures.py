"""Numbers of English text with their units and rates, and fractions and multiples in words."""

import re
from decimal import Decimal
from typing import NamedTuple

from cpmi_fairseq.text.dates import Moment
from cpmi_fairseq.text.quantities import YEAR, Quantity, find_quantities
from cpmi_fairseq.text.units import COUNT, SECOND, Unit, name_of, unit_at

_PARTS = {"half": 2, "third": 3, "quarter": 4, "fifth": 5, "sixth": 6, "eighth": 8, "tenth": 10}
_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "seven": 7, "nine": 9}
_COUNTS |= {"six": 6, "eight": 8, "ten": 10}
_TIMES = {"twice": 2, "doubl": 2, "tripl": 3, "trebl": 3, "quadrupl": 4, "halv": 0.5}
_IN_WORDS = re.compile(
    rf"""(?i)\b(?:(?P<article>half\ an?|an?)\ (?=(?:hour|day|week|fortnight|month|year|decade)\b)
    |(?P<count>{"|".join(_COUNTS)})(?:[ -](?P<part>{"|".join(_PARTS)})s?
        |\ in\ (?P<whole>{"|".join(list(_COUNTS)[2:])}))\b
    |(?<!the\ )(?<!first[ -])(?<!second[ -])half\b(?!-|\ an?\b)
    |(?P<times>twice(?=\ (?:as\ (?:much|many|\w+\ as)|the|that|what|an?|per|daily|weekly)\b)
        |(?:doubl|tripl|trebl|quadrupl|halv)(?:e[ds]?|ing))\b(?!-)|(?P<once>once)\b)""",
    re.VERBOSE,
)
_DIGITS = re.compile(r"\d[\d,]*(?:\.(\d+))?|\.(\d+)")
_ORDINAL = re.compile(r"(?i)(?:st|nd(?<!thousand)|rd|th)$")
_PER = re.compile(r"(?i)(?: of(?: [a-z]+){1,2}?)??(?: ?/ ?| (?:per|an?|each|every) )")
_ADVERB = re.compile(r"(?i) (?:(hour|week|month|year)ly|(daily)|annually)\b")
_HALF = re.compile(r"(?i)[ -]and[ -]a[ -]half\b")
_EXTRA = re.compile(r"(?i) (?:more|extra|fewer|additional|further|consecutive)\b")
_TIMES_AFTER = re.compile(r"(?i)(?: times|[ -]?fold)\b")
_RANGE = re.compile(r"(?i) ?(?:-|–|to|and|or) ?")
_GOES_TO = re.compile(r"(?i),? (?:(?:down |up )?(?:to|from)|against|compared with) ")
_NO_NOUN = re.compile(r"(?i)[.,;]|$| (?:in|last|a|on|at|by|and|this|before|after|because)\b")
# After these words a number is a name.
_LABEL = re.compile(
    r"(?i)\b(?:version|line|week|day|no\.|case|issue|item|section|clause|paragraph|page|room|bed"
    r"|level|phase|stage|step|route|unit|invoice|table|figure|chapter|grade|type) $"
)
_SCALE_NAMES = {Decimal(10**6): " million", Decimal(10**9): " billion"}
# Anything longer is an identifier, and would not fit the 28 digits of a Decimal in a sum.
_LEAST, _MOST = Decimal("1e-6"), Decimal("1e15")
RATIO, TIMES, CLOCK = (Unit(kind, Decimal(1)) for kind in ("ratio", "times", "clock"))


class Measure(NamedTuple):
    """`text` is `[start:end]` of the text, without its rate. `units` holds each way to read it."""

    text: str
    start: int
    end: int
    number: Decimal
    units: tuple[Unit, ...]
    per: Unit | None = None
    rate: str = ""

    @property
    def kind(self) -> str:
        return self.units[0].kind

    @property
    def value(self) -> Decimal:
        return self.number * self.units[0].size

    @property
    def amounts(self) -> set[tuple[str, Decimal]]:
        return {(unit.kind, self.number * unit.size) for unit in self.units}

    @property
    def notation(self) -> tuple[str, str, Decimal]:
        """What to write before and after a number in this measure's unit, and that unit's size."""
        kind, size = self.units[0]
        if kind in ("$", "£", "€", "¥", "") and size >= 1:
            scale = _SCALE_NAMES.get(size, "")
            return kind, scale, size if scale else Decimal(1)
        name = name_of(self.units[0], self.text.lower())
        return ("", name, size) if name else ("", name_of(Unit(kind, Decimal(1)), ""), Decimal(1))

    @property
    def name(self) -> str:
        """The measure in lower case, with its unit even where the text leaves that out."""
        before, after, _ = self.notation
        is_hyphened = self.kind not in ("", "ratio") and re.search(r"-[a-z]+$", self.text)
        is_bare = _DIGITS.fullmatch(self.text.lstrip("$£€¥")) or self.text.isalpha() or is_hyphened
        has_name = not is_bare or not (before or after) or self.kind == "clock"
        return self.text.lower() if has_name else f"{before}{self.number:,}{after}"


def find_measures(text: str) -> list[Measure]:
    """Returns every measure in the text's order. Dates, years and ordinals measure nothing."""
    found = [_in_words(text, match) for match in _IN_WORDS.finditer(text)]
    found += [_measure(text, quantity) for quantity in find_quantities(text)]
    kept: list[Measure] = []
    for each in sorted(filter(None, found), key=lambda each: (each.start, -each.end)):
        last = kept[-1] if kept else None
        if last and each.start < last.end + len(last.rate):
            continue
        gap = text[last.end : each.start] if last else ""
        if last and last.kind == each.kind == "time" and gap in (" ", " and "):
            if each.value < last.units[0].size and each.units[0].size < 86400:
                whole, number = text[last.start : each.end], last.value / each.units[0].size
                kept[-1] = each._replace(text=whole, start=last.start, number=number + each.number)
                continue
        # One end of a range or a change often stands for both: "from 30 to 18 micrometres".
        elif last and last.units == (COUNT,) and each.kind != "clock" and _RANGE.fullmatch(gap):
            kept[-1] = last._replace(units=each.units, per=each.per)
        elif last and each.units == (COUNT,) and _GOES_TO.fullmatch(gap[len(last.rate) :]):
            is_bare = _NO_NOUN.match(text, each.end) and last.kind not in ("ratio", "clock")
            each = each._replace(units=last.units, per=last.per, rate="") if is_bare else each
        kept.append(each)
    return kept


def _in_words(text: str, match: re.Match[str]) -> Measure | None:
    if match["article"]:
        number = Decimal("0.5" if len(match["article"]) > 2 else 1)
        return _completed(text, match.start(), match.end() - 1, number, (COUNT,))
    if match["times"] or match["once"]:
        times = next((n for stem, n in _TIMES.items() if match[0].lower().startswith(stem)), 1)
        found = _rated(text, Measure(match[0], *match.span(), Decimal(times), (TIMES,)))
        return found if found.per or match["times"] else None
    whole = _COUNTS.get((match["whole"] or "").lower()) or _PARTS[(match["part"] or "half").lower()]
    count = Decimal(_COUNTS[(match["count"] or "a").lower()])
    if text.startswith(" of an hour", match.end()):
        return _completed(text, match.start(), match.end() + len(" of an"), count / whole, (COUNT,))
    return Measure(match[0], *match.span(), count / whole, (RATIO,))


def _measure(text: str, quantity: Quantity) -> Measure | None:
    first, start = quantity.values[0], quantity.start
    if isinstance(first, Moment):
        if first.hour is None or first.day is not None:
            return None
        seconds = Decimal(3600 * first.hour + 60 * (first.minute or 0))
        return Measure(quantity.text, start, quantity.end, seconds, (CLOCK,))
    is_code = text[start - 1 : start].isalpha() and quantity.text[0].isdigit()
    if (
        is_code
        or not _LEAST < first < _MOST
        or (not quantity.unit and _ORDINAL.search(quantity.text))
    ):
        return None
    digits = _DIGITS.search(quantity.text)
    number = Decimal(digits[0].replace(",", "")) if digits else first
    units = [Unit(quantity.unit, first / number)]
    if digits and quantity.text[digits.end() :].strip().lower() in ("m", "pound", "pounds"):
        also = unit_at(text, start + digits.end())[0] if quantity.text[0].isdigit() else ()
        units = [*also, *units] if quantity.text.endswith(" m") else [*units, *also]
    elif digits and len(quantity.values) == 2 and first == number:
        # The scale of a range is written once: "$5 to $10 million".
        scaled = quantity.values[1]
        units.insert(
            0, Unit(quantity.unit, (first if isinstance(scaled, Moment) else scaled) / number)
        )
    found = _completed(text, start, quantity.end, number, tuple(units))
    is_name = YEAR.fullmatch(found.text) or _LABEL.search(text, max(start - 12, 0), start)
    return None if is_name and found.units == (COUNT,) else found


def _completed(
    text: str, start: int, end: int, number: Decimal, units: tuple[Unit, ...]
) -> Measure:
    if half := _HALF.match(text, end):
        number, end = number + Decimal("0.5"), half.end()
    if units == (COUNT,) and (times := _TIMES_AFTER.match(text, end)):
        units, end = (TIMES,), times.end()
    elif not units[0].kind:
        extra = _EXTRA.match(text, end)
        named, after = unit_at(text, extra.end() if extra else end)
        if named:
            units, end = tuple(Unit(kind, size * units[0].size) for kind, size in named), after
            if half := _HALF.match(text, end):
                number, end = number + Decimal("0.5"), half.end()
    return _rated(text, Measure(text[start:end], start, end, number, units))


def _rated(text: str, measure: Measure) -> Measure:
    per: tuple[Unit, ...] = ()
    end = measure.end
    if re.match(r"/s\b", text[end : end + 3]):
        per, end = (SECOND,), end + 2
    elif measure.text.lower().endswith("bps"):
        per = (SECOND,)
    elif adverb := _ADVERB.match(text, end):
        per, end = unit_at(adverb[1] or ("day" if adverb[2] else "year"), 0)[0], adverb.end()
    elif link := _PER.match(text, end):
        per, end = unit_at(text, link.end())
    # In "£5m a year earlier", the year is no rate.
    if not per or text.startswith((" ago", " earlier", " before", " later", " after"), end):
        return measure
    return measure._replace(per=per[0], rate=text[measure.end : end])
