"""A claim's figures, checked against its evidence by arithmetic and with no model."""

import bisect
import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

from cpmi_fairseq.text.clashes import clashing, measures_of
from cpmi_fairseq.text.cues import bounds, cue_of, speaks_of_a_move
from cpmi_fairseq.text.derivations import Derivation, derive
from cpmi_fairseq.text.directions import changes_in_rows, told_backwards
from cpmi_fairseq.text.measures import Measure, find_measures
from cpmi_fairseq.text.operands import Operand, operands_of, stems
from cpmi_fairseq.text.units import COUNT
from cpmi_fairseq.text.workings import written

_MOST_FIGURES, _MOST_WORKINGS = 8, 2
_WORDED = ("ratio", "times", "clock")
# These say more than an amount, or often count nothing, so they are not swapped for their equals.
_NOT_PLAIN = re.compile(
    r"(?i)^one$|^an? \w+$|night|working|business|more|extra|fewer|additional|further|consecutive"
)


class Figures(NamedTuple):
    """`words` is the claim with its quantities spelt as the evidence spells them.

    `workings` are true sentences to add to a model's premise. `derived` and `wrong` hold the
    indices of the words whose figures were worked out and fit, or are certainly wrong.
    """

    words: tuple[str, ...]
    workings: tuple[str, ...] = ()
    derived: frozenset[int] = frozenset()
    wrong: frozenset[int] = frozenset()
    reason: str = ""


def work_out(words: Sequence[str], passages: Sequence[str], source_text: str) -> Figures:
    """Checks the figures in a claim's `words` against its lower-case evidence, `passages`.

    `source_text` is read only to make sure that a figure is wrong.
    """
    places = [index for index, word in enumerate(words) if word]
    claim = " ".join(words[index] for index in places)
    figures = find_measures(claim)[:_MOST_FIGURES]
    # Lower case must not move the offsets, as it would after a dotted capital I.
    lowered = claim.replace("İ", "i").lower()
    if not figures and not speaks_of_a_move(lowered):
        return Figures(tuple(words))
    starts = [0, *itertools.accumulate(len(words[index]) + 1 for index in places)]
    topic = stems(claim)
    operands = operands_of(passages, topic)
    spelt, workings, reasons = list(words), [], {}
    marked: dict[bool, set[int]] = {True: set(), False: set()}
    for figure in reversed(figures):
        first = bisect.bisect_right(starts, figure.start) - 1
        last = bisect.bisect_left(starts, figure.end)
        own = places[first:last]
        found = derive(lowered, figure, operands) or _converted(lowered, figure, operands)
        if found and found.is_wrong and _may_be_stated(figure, source_text):
            found = found._replace(is_wrong=False)
        if not (found and found.fits) and (rival := clashing(figure, operands, topic, source_text)):
            theirs, ours = (each.text + each.rate for each in (rival, figure))
            reason = f'The source says "{theirs}"; the summary says "{ours}".'
            found = Derivation("", reason, fits=False, is_wrong=True)
            own = places[first : bisect.bisect_left(starts, figure.end + len(figure.rate))]
        if found:
            workings.append(found.working)
        if found and (found.fits or found.is_wrong):
            marked[found.fits].update(own)
            reasons[found.fits] = found.reason
        elif spelling := _spelling(figure, operands):
            head, tail = claim[starts[first] : figure.start], claim[figure.end : starts[last] - 1]
            if not re.search(r"[\w-]", head + tail):
                new = f"{head}{spelling}{tail}".split(" ", len(own) - 1)
                for index, word in zip(
                    own, itertools.chain(new, itertools.repeat("")), strict=False
                ):
                    spelt[index] = word
    for place, change in told_backwards(lowered):
        # The source may have a scale on which less is more.
        if not any(any(told_backwards(passage)) for passage in passages):
            marked[False].add(places[bisect.bisect_right(starts, place.start) - 1])
            word = claim[place.start : place.stop]
            reasons[False] = f'The summary says "{word}", but {change}.'
    workings = [each for each in reversed(workings) if each]
    workings = workings or [f"{change}." for change in changes_in_rows(lowered, operands)]
    shown = tuple(dict.fromkeys(workings))[:_MOST_WORKINGS]
    reason = reasons.get(False) or reasons.get(True, "")
    return Figures(tuple(spelt), shown, frozenset(marked[True]), frozenset(marked[False]), reason)


def _spelling(figure: Measure, operands: Sequence[Operand]) -> str:
    """Returns how the evidence writes the same quantity, if only in other ways than the claim."""
    same = [each.measure for each in operands if each.measure.value == figure.value]
    same = [each for each in same if each.kind == figure.kind]
    is_word = figure.units == (COUNT,) and figure.text.isalpha()
    if figure.kind in _WORDED or is_word or _NOT_PLAIN.search(figure.text) or "-" in figure.text:
        return ""
    if any(figure.text.lower() in (each.text, each.name) for each in same):
        return ""
    for each in same:
        # In lower case "mb" may be bits or bytes, so it stands only for an equal number.
        is_clear = each.kind != "data" or not each.units[1:]
        is_safe = each.name == each.text if each.number == figure.number else is_clear
        if is_safe and not _NOT_PLAIN.search(each.text):
            return each.name
    return ""


def _converted(claim: str, figure: Measure, operands: Sequence[Operand]) -> Derivation | None:
    """Finds a figure that rounds to the claim's in another unit, as 10 km does to 6.2 miles."""
    is_given = any(figure.amounts & each.measure.amounts for each in operands)
    if is_given or figure.units[0].family in ("", "%", "money", "times", "clock"):
        return None
    is_ratio, topic = figure.kind == "ratio", stems(claim) - stems(figure.text)
    low, high = bounds(figure, claim[: figure.start])
    for each in operands:
        known = each.measure
        value = known.value / 100 if is_ratio else known.value
        is_alike = known.kind == ("%" if is_ratio else figure.kind) and known.per == figure.per
        is_other = known.units != figure.units and not known.units[1:] and each.topic & topic
        is_named = not each.row or (each.row & topic and each.column & topic)
        if is_alike and is_other and is_named and low <= value <= high:
            side = "" if value == figure.value else ("under ", "over ")[value > figure.value]
            result = side + figure.name if is_ratio else written(value, figure)
            reason = f"The source gives {known.name}, which is {result}."
            return Derivation(f"{known.name} is {result}.", reason, fits=True)
    return None


def _may_be_stated(figure: Measure, source_text: str) -> bool:
    """Tests whether the source gives the figure other than as one end of a change."""
    known = measures_of(source_text).get(figure.kind, ())
    same = [each for each in known if each.amounts & figure.amounts]
    if len(same) != 1:
        return bool(same)
    around = source_text[max(same[0].start - 40, 0) : same[0].end + 40].lower()
    start = min(same[0].start, 40)
    moved = same[0]._replace(start=start, end=start + len(same[0].text))
    return figure.kind == "%" or cue_of(around, moved).is_gap
