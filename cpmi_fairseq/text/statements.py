"""A table's row or a JSON value, written out as a sentence that a model of prose can read."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from cpmi_fairseq.core.recent import recent
from cpmi_fairseq.text.blocks import Block, Cell
from cpmi_fairseq.text.json_records import value_in_words
from cpmi_fairseq.text.markup import plain_line

# A name is repeated for every row, so a very long one is cut.
_MOST_NAME_CHARACTERS = 120
_SCALE = r"(?:(?:thousand|million|billion|trillion)s?|['’]?000s?|mn|bn|m|k)"
_CURRENCY = r"(?:(?:US|A|C)?[$£€¥]|USD|GBP|EUR|JPY|CHF)"
_AMOUNT = re.compile(
    rf"(?i)(?:in )?(?:(?P<currency>{_CURRENCY})(?:,? ?(?:in )?(?P<scale>{_SCALE}))?"
    rf"|(?P<count>(?:thousand|million|billion)s?|['’]?000s?)(?: of (?P<of>\w+))?)"
)
# Only a known unit moves onto a number, since "(UK)" or "(net)" is part of a name.
_MEASURE = re.compile(
    r"(?:in )?(?P<unit>%|°[CF]|(?:[kMGTmcnµμ]?(?:g|m|[lL]|t|Wh?|V|Hz|bps|Pa|J|mol|cal)|[kMGT][Bb]"
    r"|m?s|mcg|ha|h|hrs?|mins?|ft|mi|mph|lbs?|oz|ppm|mmHg|p|pence|(?:second|minute|hour|day|week"
    r"|month|year|mile|metre|meter|tonne|ton|litre|liter|acre|unit|cent)s)[²³]?(?:/\w+)?)"
)
_UNIT_AT_END = re.compile(
    rf"(?P<name>.*?) ?(?:[(\[](?P<inside>[^()\[\]]{{1,30}})[)\]]"
    rf"|,? ?(?<!\w)(?P<bare>(?:in )?(?:%|{_CURRENCY}(?: ?{_SCALE})?)))"
)
_NUMBER = re.compile(r"(?P<sign>[-+\N{MINUS SIGN}(]?)(?P<digits>\d[\d,]*(?:\.\d+)?)(?P<rest>\)?)")


class _Name(NamedTuple):
    """What a column or a row is called: `whole`, or `bare` once its unit is on the number."""

    whole: str
    bare: str
    before: str = ""
    after: str = ""

    @property
    def has_unit(self) -> bool:
        return bool(self.before or self.after)


def statement(block: Block, cells: Sequence[Cell] | None = None) -> str:
    """The block as plain text on one line. `cells` says to write only these parts of it.

    A row becomes "For Division Dairy, Revenue is £72m, Profit is £4m", and a JSON value becomes
    "hours Monday is 9-5".
    """
    cells = block.cells if cells is None else cells
    if block.kind == "value":
        value = " ".join(value_in_words(cells[0].text).split())
        is_sentence = block.text == block.cells[0].text
        return f"{block.label}{':' if is_sentence else ' is'} {value}" if block.label else value
    if block.kind == "row" and block.parent and block.parent.kind == "header":
        return _row(block, cells, _column_names(block.parent))
    if block.kind in ("header", "row"):
        return ", ".join(filter(None, (plain_line(cell.text) for cell in cells)))
    return " ".join(block.text.split()) if block.kind == "code" else plain_line(block.text)


def _row(row: Block, cells: Sequence[Cell], columns: Sequence[_Name]) -> str:
    first = row.cells[0].text if row.cells else ""
    # A first cell that is too long to repeat names nothing, and is read like the others.
    is_name = len(first) <= _MOST_NAME_CHARACTERS
    corner, own = columns[0], _name(plain_line(first) if is_name else "")
    # Accounts put the unit of the whole table alone in its corner.
    shared = own if own.has_unit else _Name("", "") if corner.bare else corner
    facts, units = [], set()
    for cell in cells:
        value = plain_line(cell.text)
        if not value or (cell.column == 0 and is_name):
            continue
        column = columns[cell.column] if cell.column < len(columns) else _Name("", "")
        unit, name = column if column.has_unit else shared, column.whole
        if unit.has_unit and (measured := _with_unit(value, unit)):
            value, name = measured, column.bare
            units.add(unit)
        facts.append(f"{name} is {value}" if name else value)
    subject = own.bare if own in units else own.whole
    if subject and corner.bare:
        measured = _with_unit(subject, corner) if corner.has_unit else ""
        subject = f"{corner.bare} {measured}" if measured else f"{corner.whole} {subject}"
    return ", ".join([f"For {subject}", *facts] if subject and facts else facts or [subject])


def _with_unit(value: str, unit: _Name) -> str:
    """Empty unless `value` is a bare number."""
    number = _NUMBER.fullmatch(value)
    if not number:
        return ""
    return f"{number['sign']}{unit.before}{number['digits']}{unit.after}{number['rest']}"


@recent(8)
def _column_names(header: Block) -> list[_Name]:
    return [_name(plain_line(cell.text)[:_MOST_NAME_CHARACTERS]) for cell in header.cells]


def _name(text: str) -> _Name:
    found = _UNIT_AT_END.fullmatch(text)
    unit = (found["inside"] or found["bare"]) if found else ""
    if found and (amount := _AMOUNT.fullmatch(unit)):
        scale = (amount["scale"] or amount["count"] or "").removesuffix("s")
        scale = "thousand" if scale.endswith("000") else scale
        after = f"{' ' * (len(scale) > 2)}{scale} {amount['of'] or ''}".rstrip()
        currency = amount["currency"] or ""
        return _Name(text, found["name"], currency + " " * currency.isalpha(), after)
    if found and (measure := _MEASURE.fullmatch(unit)):
        return _Name(text, found["name"], "", " " * (measure["unit"] != "%") + measure["unit"])
    return _Name(text, text)
