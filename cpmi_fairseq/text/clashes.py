"""Figures that a source gives with the same number, but only with another unit."""

import re
from collections.abc import Sequence

from cpmi_fairseq.core.recent import recent
from cpmi_fairseq.text.measures import Measure, find_measures
from cpmi_fairseq.text.operands import Operand, stems
from cpmi_fairseq.text.units import COUNT

# Numbers up to this one turn up anywhere, so their passages must share more words with the claim.
_COMMON = 12


@recent(4)
def measures_of(source_text: str) -> dict[str, list[Measure]]:
    """Returns the source's measures by kind. Call it only once a figure is suspect."""
    known: dict[str, list[Measure]] = {}
    for each in find_measures(source_text):
        for kind in {unit.kind for unit in each.units}:
            known.setdefault(kind, []).append(each)
    return known


def clashing(
    figure: Measure, operands: Sequence[Operand], topic: frozenset[str], source_text: str
) -> Measure | None:
    """Returns the source's measure that shows `figure` to have the wrong unit, if there is one."""
    topic -= stems(figure.text + figure.rate)
    for each in operands:
        rival, needed = each.measure, 2 if figure.number <= _COMMON else 1
        if rival.number != figure.number or len(each.topic & topic) < min(needed, len(topic)):
            continue
        if rival.kind == figure.kind == "data":
            # The evidence is in lower case, which hides the difference between Mb and MB.
            cased = measures_of(source_text).get("data", ())
            same = (o for o in cased if (o.text.lower(), o.per) == (rival.text, rival.per))
            rival = next(same, rival)
        if _clash(figure, rival):
            others = [one.measure for one in operands if one.measure.text != each.measure.text]
            return None if _is_given(figure, others, source_text) else rival
    return None


def _clash(figure: Measure, rival: Measure) -> bool:
    """Tests whether two measures with one number are of one thing, in different units."""
    if figure.amounts & rival.amounts:
        one, other = figure.per, rival.per
        return bool(one and other and one != other and one.kind == other.kind)
    # "A day" often measures nothing, and a rate may be restated: "1 g a litre", "1 mg a ml".
    is_idle = any(re.match(r"(?i)an? |one\b", each.text) for each in (figure, rival))
    if (is_idle and figure.kind == "time") or (figure.per and rival.per not in (None, figure.per)):
        return False
    theirs = rival.units[0]
    # A scale is often left out, so "$5" may be the source's "$5 million".
    is_scale = theirs.family in ("", "money") and theirs.kind == figure.kind
    if is_scale and 1 in (theirs.size, figure.units[0].size):
        return False
    return any(unit.family == theirs.family for unit in figure.units)


def _is_given(figure: Measure, others: Sequence[Measure], source_text: str) -> bool:
    """Tests whether the source may give the figure after all, in any unit and roughly."""
    known = measures_of(source_text)
    for kind, value in figure.amounts:
        for each in (*others, *known.get(kind, ())):
            amounts = (each.number * unit.size for unit in each.units if unit.kind == kind)
            is_near = any(abs(amount - value) <= value / 14 for amount in amounts)
            if is_near and not (each.number == figure.number and _clash(figure, each)):
                return True
    # A bare number may take its unit from elsewhere, as a cell does from its header.
    bare = (each for each in known.get("", ()) if each.units == (COUNT,))
    unit = re.sub(r"[\d.,]", " ", figure.text).split()[-1:] or [""]
    return any(each.number == figure.number for each in bare) and unit[0] in source_text
