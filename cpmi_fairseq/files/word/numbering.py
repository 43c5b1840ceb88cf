"""The labels that Word computes for numbered paragraphs and notes. A file stores none of them."""

import re
from collections.abc import Callable
from xml.etree.ElementTree import Element

from cpmi_fairseq.files.typography import EMPTY_BOX, TICKED_BOX, roman, tidy
from cpmi_fairseq.files.word.package import Properties, WordPackage, is_on, value
from cpmi_fairseq.files.word.symbols import in_font

# Word's usual step from one level to the next, in twentieths of a point.
_INDENT = 720


def _letters(number: int) -> str:
    """After z come aa, bb and so on, up to Word's limit of thirty letters."""
    rounds, letter = divmod(number - 1, 26)
    return chr(ord("a") + letter) * (rounds % 30 + 1)


def _ordinal(number: int) -> str:
    endings = {} if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}
    return f"{number}{endings.get(number % 10, 'th')}"


_FORMATS: dict[str, Callable[[int], str]] = {
    "decimal": str,
    "decimalZero": "{:02}".format,
    "lowerLetter": _letters,
    "upperLetter": lambda number: _letters(number).upper(),
    "lowerRoman": roman,
    "upperRoman": lambda number: roman(number).upper(),
    "ordinal": _ordinal,
    "chicago": lambda number: "*†‡§"[(number - 1) % 4] * ((number - 1) // 4 % 30 + 1),
    "bullet": lambda _: "",
    "none": lambda _: "",
}


class Numbering:
    """Counts paragraphs in order. `unknown_formats` are those that were written as 1, 2, 3."""

    def __init__(self, package: WordPackage) -> None:
        part = package.part("numbering")
        self._package = package
        self._lists = {each.get("numId"): each for each in part.findall("num")}
        self._kinds = {each.get("abstractNumId"): each for each in part.findall("abstractNum")}
        # Lists of one kind share their counts, unless a list says that it starts again.
        self._counts: dict[Element, dict[int, int]] = {}
        self._begun: set[tuple[str, int]] = set()
        self.unknown_formats: set[str] = set()

    def spelt(self, number: int, form: str) -> str:
        if form not in _FORMATS:
            self.unknown_formats.add(form)
        return _FORMATS.get(form, str)(number)

    def next_label(self, properties: Properties, style: str) -> tuple[str | None, int]:
        """The label and the depth of the next paragraph, which are None and 0 outside a list."""
        list_id = value(properties.get("numId"))
        if (kind := self._kind_of(list_id)) is None:
            return None, 0
        overrides = self._lists[list_id].findall("lvlOverride")
        levels = {_level(each): each for each in kind.findall("lvl")}
        levels |= {_level(each): own for each in overrides for own in each.findall("lvl")}
        of_style = (at for at, each in levels.items() if value(each.find("pStyle"), "?") == style)
        level = int(value(properties.get("ilvl")) or next(of_style, 0))
        if level not in levels:
            return None, 0
        counts = self._counts.setdefault(kind, {})
        _count(counts, levels, level)
        for each in overrides:
            start = value(each.find("startOverride"))
            if start and _level(each) == level and (list_id, level) not in self._begun:
                counts[level] = int(start)
        self._begun.add((list_id, level))
        return self._label(counts, levels, level), _indent(levels[level]) + level + 1

    def _kind_of(self, list_id: str, follow_link: bool = True) -> Element | None:
        if list_id not in self._lists:
            return None
        kind = self._kinds.get(value(self._lists[list_id].find("abstractNumId")))
        if kind is not None and follow_link and (style := value(kind.find("numStyleLink"))):
            linked = self._package.properties("pPr", style).get("numId")
            return self._kind_of(value(linked), follow_link=False)
        return kind

    def _label(self, counts: dict[int, int], levels: dict[int, Element], level: int) -> str | None:
        pattern = value(levels[level].find("lvlText"))
        if value(levels[level].find("numFmt")) == "bullet":
            bullet = in_font(pattern, levels[level].find("rPr/rFonts"))
            return bullet if bullet in (TICKED_BOX, EMPTY_BOX) else ""

        def number(place: re.Match[str]) -> str:
            at = int(place[1]) - 1
            if at not in counts:
                return ""
            form = value(levels[at].find("numFmt"), "decimal") if at in levels else "decimal"
            if is_on(levels[level].find("isLgl")) and form != "decimalZero":
                form = "decimal"
            return self.spelt(counts[at], form)

        return tidy(re.sub(r"%([1-9])", number, pattern)) or None


def _count(counts: dict[int, int], levels: dict[int, Element], level: int) -> None:
    for at, each in levels.items():
        start = int(value(each.find("start"), "0"))
        if at < level:
            counts.setdefault(at, start)
        elif at == level:
            counts[at] = counts.get(at, start - 1) + 1
        elif level < int(value(each.find("lvlRestart"), str(at))):
            counts.pop(at, None)


def _level(element: Element) -> int:
    return int(element.get("ilvl", "0"))


def _indent(level: Element) -> int:
    """An inner list is often a list of its own, which only its indent shows to be inside."""
    given = (each.get("left") or each.get("start", "") for each in level.findall("pPr/ind"))
    return next((int(each) for each in given if each.isdecimal()), _INDENT * (_level(level) + 1))
