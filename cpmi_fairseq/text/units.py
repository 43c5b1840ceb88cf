"""Units of measurement, each as a multiple of the base unit of its kind."""

import re
from decimal import Decimal
from typing import NamedTuple

# Each entry is a size and its spellings. A month is a twelfth of an average year.
_TABLE = {
    "length": "1e-9 nm nanometre, 1e-6 µm μm micrometre micron, .001 mm millimetre, .01 cm "
    "centimetre, 1 m metre, 1000 km kilometre, .0254 inch inches, .3048 ft foot feet, .9144 yard, "
    "1609.344 mile, 1852 nautical-mile",
    "mass": "1e-9 ng nanogram, 1e-6 mcg µg μg microgram, .001 mg milligram, 1 g gram, 1000 kg kilo "
    "kilogram, 1e6 tonne ton, 28.349523125 oz ounce, 453.59237 lb pound",
    "volume": "1e-6 µl μl microlitre, .001 ml millilitre, .1 dl, 1 l litre, 3.785411784 gallon",
    "area": "1 square-metre, .09290304 square-feet square-foot, 4046.8564224 acre, 1e4 ha hectare, "
    "1e6 square-kilometre square-km, 2589988.110336 square-mile",
    "time": "1e-6 microsecond, .001 millisecond ms, 1 second sec, 60 minute min, 3600 hour h hr, "
    "86400 day night working-day business-day, 604800 week wk working-week, 1209600 fortnight, "
    "2629800 month, 31557600 year yr annum, 315576000 decade",
    "speed": "1 km/h kph kmh, 1.609344 mph, 1.852 knot",
    "power": "1 watt, 1e3 kw kilowatt, 1e6 mw megawatt, 1e9 gw gigawatt",
    "energy": "1 kwh kilowatt-hour, 1e3 mwh megawatt-hour, 1e6 gwh gigawatt-hour, 1e9 twh",
    "frequency": "1 hz hertz, 1e3 khz, 1e6 mhz, 1e9 ghz",
    "data": "8e3 kb kilobyte, 8e6 mb megabyte, 8e9 gb gigabyte, 8e12 tb terabyte, 1e3 kbit "
    "kbps kilobit, 1e6 mbit mbps megabit, 1e9 gbit gbps gigabit",
    "": "1e5 lakh, 1e7 crore",
    "points": "1 percentage-point pp, .01 basis-point",
    "°C": "1 °c celsius degrees-celsius",
    "°F": "1 °f fahrenheit degrees-fahrenheit",
    "$": ".01 cent",
    "€": ".01 cent",
    "£": ".01 p pence",
}
# Kinds that measure the same thing, though no fixed number converts them.
_FAMILIES = dict.fromkeys("$£€¥", "money") | dict.fromkeys(("°C", "°F"), "temperature")


class Unit(NamedTuple):
    """`size` counts base units, and includes any scale: "£m" is a million of the kind "£"."""

    kind: str
    size: Decimal

    @property
    def family(self) -> str:
        return _FAMILIES.get(self.kind, self.kind)


COUNT, PERCENT, SECOND = Unit("", Decimal(1)), Unit("%", Decimal(1)), Unit("time", Decimal(1))
_UNITS: dict[str, tuple[Unit, ...]] = {}
for _kind, _entries in _TABLE.items():
    for _size, *_names in map(str.split, _entries.split(",")):
        for _name in _names:
            _UNITS[_name] = (*_UNITS.get(_name, ()), Unit(_kind, Decimal(_size)))
_NAME = re.compile(r"\s?-?(°\s?[cf]\b|km/h\b|[^\W\d_]+)(?:[ -]([^\W\d_]+))?", re.IGNORECASE)


def unit_at(text: str, place: int) -> tuple[tuple[Unit, ...], int]:
    """Returns each way to read the unit that starts at `place`, if any, and where it ends."""
    found = _NAME.match(text, place)
    for last in (2, 1) if found else ():
        if not found or not found[last]:
            continue
        written, end = text[found.start(1) : found.end(last)], found.end(last)
        name = written.lower().replace("° ", "°").replace(" ", "-")
        name = name.replace("meter", "metre").replace("liter", "litre")
        units = _UNITS.get(name) or (len(name) > 2 and _UNITS.get(name.removesuffix("s")))
        if units and units[0].kind == "data" and name[1:] in ("b", "bps"):
            return _bits_or_bytes(units[0], written, text.startswith("/s", end)), end
        if units:
            return units, end
    return (), place


def name_of(unit: Unit, text: str) -> str:
    """Returns what to write after a number of this unit: as in `text`, if it is there."""
    names = [name for name, units in _UNITS.items() if unit in units]
    if unit == PERCENT or not names:
        return "%" * (unit == PERCENT)
    words = re.findall(r"[^\W\d_]+", text)
    own = (word for word in words if word in names or word.removesuffix("s") in names)
    name = next(own, names[0]).replace("-", " ")
    is_noun = unit.kind and len(name) > 3 and not re.search(r"(?:s|/h|feet|hertz|pence)$", name)
    is_noun = is_noun or name == "day"
    return f" {name}{'es' if name == 'inch' else 's' if is_noun else ''}"


def _bits_or_bytes(unit: Unit, written: str, is_rate: bool) -> tuple[Unit, ...]:
    """Only case tells bits from bytes, and writers take care over it only in a speed."""
    if written.lower().endswith("ps"):
        return (Unit(unit.kind, unit.size * (8 if written[1:] == "Bps" else 1)),)
    bits = Unit(unit.kind, unit.size / 8)
    if written[1] == "B":
        return (unit,)
    return (bits,) if is_rate and written[0].isupper() else (unit, bits)
