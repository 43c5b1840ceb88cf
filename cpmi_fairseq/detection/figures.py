"""A claim's figures, checked against its evidence by arithmetic and with no model."""

import bisect
import itertools
import re
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from cpmi_fairseq.text.arithmetic import written
from cpmi_fairseq.text.derivations import Derivation, derive, rounds_to
from cpmi_fairseq.text.measures import Measure, find_measures
from cpmi_fairseq.text.operands import Operand, operands_of, stems
from cpmi_fairseq.text.units import COUNT

_MOST_FIGURES, _MOST_WORKINGS = 8, 2
_WORDED = ("ratio", "times", "clock")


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
    if not figures:
        return Figures(tuple(words))
    starts = [0, *itertools.accumulate(len(words[index]) + 1 for index in places)]
    # Lower case must not move the offsets, as it would after a dotted capital I.
    lowered = claim.replace("İ", "i").lower()
    topic = stems(claim)
    operands = operands_of(passages, topic)
    spelt, workings, reasons = list(words), [], {}
    marked: dict[bool, set[int]] = {True: set(), False: set()}
    for figure in reversed(figures):
        first = bisect.bisect_right(starts, figure.start) - 1
        last = bisect.bisect_left(starts, figure.end)
        own = places[first:last]
        found = derive(lowered, figure, operands) or _converted(lowered, figure, operands)
        if found and found.is_wrong and _is_stated_change(figure, source_text):
            found = None
        if not (found and found.fits) and (
            reason := _wrong_unit(figure, operands, topic, source_text)
        ):
            found = Derivation("", reason, False, True)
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
                for index, word in itertools.zip_longest(own, new, fillvalue=""):
                    spelt[index] = word
    shown = tuple(dict.fromkeys(filter(None, reversed(workings))))[:_MOST_WORKINGS]
    reason = reasons.get(False) or reasons.get(True, "")
    return Figures(tuple(spelt), shown, frozenset(marked[True]), frozenset(marked[False]), reason)


def _spelling(figure: Measure, operands: Sequence[Operand]) -> str:
    """Returns how the evidence writes the same quantity, unless it also writes it as the claim does."""
    same = [
        each.measure
        for each in operands
        if (each.measure.kind, each.measure.value) == (figure.kind, figure.value)
        and (len(each.measure.units) == 1 or each.measure.number == figure.number)
    ]
    # "One" and "a day" often count nothing.
    texts = [
        each.name for each in same if not re.match(r"one$|an? |.* (?:more|extra|fewer) ", each.text)
    ]
    is_plain = figure.units == (COUNT,) and figure.text.isalpha()
    is_phrase = re.match(
        r"(?i)an? \w+$|.*(?: (?:more|extra|fewer|additional|further) |-)", figure.text
    )
    if figure.kind in _WORDED or is_plain or is_phrase or figure.name in texts or not texts:
        return ""
    return "" if figure.text.lower() in (each.text for each in same) else texts[0]


def _converted(claim: str, figure: Measure, operands: Sequence[Operand]) -> Derivation | None:
    """Finds a figure that rounds to the claim's in another unit, as 10 km does to 6.2 miles."""
    if figure.units[0].family in ("", "%", "money", *_WORDED) or any(
        figure.amounts & each.measure.amounts for each in operands
    ):
        return None
    for each in operands:
        known = each.measure
        is_alike = known.kind == figure.kind and known.per == figure.per and len(known.units) == 1
        if is_alike and known.units != figure.units and each.topic & stems(claim):
            if rounds_to(known.value, figure, claim[: figure.start]):
                result = written(known.value, figure)
                reason = f"The source gives {known.name}, which is {result}."
                return Derivation(f"{known.name} is {result}.", reason, True)
    return None


def _wrong_unit(
    figure: Measure, operands: Sequence[Operand], topic: frozenset[str], source_text: str
) -> str:
    """Returns the reason, if the source gives the figure's number only with another unit."""
    topic -= stems(figure.text + figure.rate)
    for each in operands:
        rival = each.measure
        if rival.number != figure.number or len(each.topic & topic) < min(2, len(topic)):
            continue
        if not (rival.kind.startswith("data") or _clash(figure, rival)):
            continue
        known = _measures(source_text)
        # The evidence is in lower case, which hides the difference between Mb and MB.
        cased = (
            one
            for one in known.get(rival.number, ())
            if one.text.lower() == rival.text and one.per == rival.per
        )
        rival = next(cased, rival)
        others = [one.measure for one in operands if one is not each]
        others += [one for amount in figure.amounts for one in known.get(amount, ())]
        if _clash(figure, rival) and not any(_agree(figure, one) for one in others):
            return f'The source says "{rival.text}{rival.rate}"; the summary says "{figure.text}{figure.rate}".'
    return ""


def _agree(figure: Measure, other: Measure) -> bool:
    return bool(figure.amounts & other.amounts) and not _clash(figure, other)


def _clash(figure: Measure, rival: Measure) -> bool:
    """Tests whether two measures with one number are of one thing, in different units."""
    if figure.amounts & rival.amounts:
        one, other = figure.per, rival.per
        return bool(one and other and one != other and one.kind == other.kind)
    for one, other in itertools.product(figure.units, rival.units):
        # A scale is often left out, so "$5" may be the source's "$5 million".
        is_scale = one.family in ("", "money") and one.kind == other.kind
        if one.family == other.family and not (is_scale and 1 in (one.size, other.size)):
            return (
                figure.number != 1
                or (not re.match(r"(?i)an? ", figure.text)
                and not re.match(r"an? ", rival.text))
            )
    return False


def _is_stated_change(figure: Measure, source_text: str) -> bool:
    """Tests whether the source gives the figure other than as one end of a change."""
    known = _measures(source_text)
    same = {one for amount in figure.amounts for one in known.get(amount, ())}
    leads = (source_text[max(one.start - 3, 0) : one.start] for one in same)
    return len(same) > 1 or "by " in leads


@lru_cache(maxsize=4)
def _measures(source_text: str) -> dict[Decimal | tuple[str, Decimal], list[Measure]]:
    """Indexes the source's measures by their numbers and by their amounts."""
    known: dict[Decimal | tuple[str, Decimal], list[Measure]] = {}
    for each in find_measures(source_text):
        for key in (each.number, *each.amounts):
            known.setdefault(key, []).append(each)
    return known
