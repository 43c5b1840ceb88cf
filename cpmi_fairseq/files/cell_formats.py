"""A workbook cell's value as its number format shows it: 8%, $1,200.00, 00042 or Mar-24.

Fractions, exponents, conditions and formats that depend on the reader's locale give the plain
value, with dates as 2024-05-09.
"""

import datetime
import re
from decimal import ROUND_HALF_UP, Decimal

_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
# openpyxl's spellings of Excel's short dates, which each computer shows in its own way.
_LOCAL_DATES = ("mm-dd-yy", "m/d/yy h:mm")
_LITERAL = r'"[^"]*"|\\.|[_*].|\[[^\]]*\]'
_NUMBER_TOKEN = re.compile(rf"{_LITERAL}|general|[0#?][0#?,.]*|\.[0#?]+|.", re.IGNORECASE)
_DATE_TOKEN = re.compile(rf"{_LITERAL}|am/pm|y+|m+|d+|h+|s+|.", re.IGNORECASE)
_SECTION = re.compile(rf"(?:{_LITERAL}|[^;])+")


def plain(value: object) -> str:
    if isinstance(value, float):
        return f"{Decimal(f'{value:.15g}'):f}"  # Excel keeps 15 digits.
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return "" if value is None else str(value)


def as_shown(value: object, number_format: str) -> str:
    sections = _SECTION.findall(number_format)
    if not sections or re.search(r"\[[<>=]", number_format) or isinstance(value, bool):
        return plain(value)
    if isinstance(value, int | float):
        return _number(Decimal(plain(value)), sections) or plain(value)
    if isinstance(value, datetime.time):
        return _date(datetime.datetime.combine(datetime.date.min, value), sections[0]) or str(value)
    if isinstance(value, datetime.datetime) and number_format not in _LOCAL_DATES:
        return _date(value, sections[0]) or plain(value)
    return plain(value)


def _number(value: Decimal, sections: list[str]) -> str | None:
    """The sections are for positive numbers, negative ones and zero."""
    which = 1 if value < 0 and len(sections) > 1 else 2 if value == 0 and len(sections) > 2 else 0
    tokens = _NUMBER_TOKEN.findall(sections[which])
    size = abs(value) * 100 ** tokens.count("%")
    places = [i for i, token in enumerate(tokens) if re.match(r"\.?[0#?]", token)]
    if {"e", "E", "/", "@"} & set(tokens) or not size.is_finite():
        return None
    shown = [plain(float(size)) if each.lower() == "general" else _text(each) for each in tokens]
    if len(places) == 1:
        shown[places[0]] = _digits(size, tokens[places[0]])
    elif places:  # Groups of digits, as in 000-0000, are filled from the right.
        if set("".join(tokens[place] for place in places)) - set("0#"):
            return None
        digits = _digits(size, "".join(tokens[place] for place in places))
        for place in reversed(places):
            width = len(digits) if place == places[0] else len(tokens[place])
            digits, shown[place] = digits[:-width], digits[-width:]
    text = "".join(shown).strip()
    return f"-{text}" if value < 0 and which == 0 and re.search("[1-9]", text) else text


def _digits(size: Decimal, pattern: str) -> str:
    thousands = len(pattern) - len(pattern.rstrip(","))
    whole, _, decimals = pattern.rstrip(",").partition(".")
    units = size.scaleb(len(decimals) - 3 * thousands).to_integral_value(ROUND_HALF_UP)
    before, after = divmod(int(units), 10 ** len(decimals))
    head = f"{before:,}" if "," in whole and before else str(before or "")
    tail = str(after).zfill(len(decimals)).rstrip("0").ljust(decimals.count("0"), "0")
    return head.zfill(whole.count("0")) + (f".{tail}" if tail else "")


def _date(moment: datetime.datetime, section: str) -> str | None:
    tokens = _DATE_TOKEN.findall(section)
    codes = [token.lower() for token in tokens if token[0].isalpha()]
    if re.match(r"\[\$-(F[48]00|x-sys)", section, re.IGNORECASE):  # The reader's own long form.
        return None
    month, day = _MONTHS.split()[moment.month - 1], _DAYS.split()[moment.weekday()]
    hour = (moment.hour % 12 or 12) if "am/pm" in codes else moment.hour
    numbers = {
        "m": moment.month,
        "d": moment.day,
        "h": hour,
        "n": moment.minute,
        "s": moment.second,
    }
    fields = {
        **{code * n: str(value).zfill(n) for code, value in numbers.items() for n in (1, 2)},
        **{"yy": f"{moment.year % 100:02}", "yyyy": str(moment.year)},
        **{"mmm": month[:3], "mmmm": month, "ddd": day[:3], "dddd": day},
        "am/pm": "AM" if moment.hour < 12 else "PM",
    }
    if "0" in tokens or not fields.keys() >= set(codes):
        return None
    # An m is the minute where it follows the hour or leads the second.
    values = (
        fields["n" * len(code) if code in "mm" and (last[0] == "h" or next_[0] == "s") else code]
        for last, code, next_ in zip([" ", *codes], codes, [*codes[1:], " "], strict=False)
    )
    return "".join(next(values) if each[0].isalpha() else _text(each) for each in tokens).strip()


def _text(token: str) -> str:
    """What a part of a format prints by itself. Padding and colours print nothing."""
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if token[0] in "_*[":
        return ""
    return token[1:] if token[0] == "\\" else token.strip('"')
