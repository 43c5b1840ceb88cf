"""The choice, among all sums on the evidence, of the one that a claim's figure is about."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cpmi_fairseq.text.arithmetic import Sum, sums
from cpmi_fairseq.text.cues import Cue, bounds, cue_of
from cpmi_fairseq.text.measures import Measure
from cpmi_fairseq.text.operands import Operand, in_time, stems
from cpmi_fairseq.text.words import terms
from cpmi_fairseq.text.workings import in_words

_THAN = re.compile(r"\b(?:than|short of|above|below|under|over)\b")
_RATE = re.compile(r"\b(?:each|every|per (?!cent)|average|annual\w*|real|adjust\w+|excluding)\b")
_THE_PAST = re.compile(r"\b(?:last|previous|earlier|ago|before)\b")


class Derivation(NamedTuple):
    """A sum that `fits` the claim's figure, or else the right sum for what the claim is about."""

    working: str
    reason: str
    fits: bool
    is_wrong: bool = False


def derive(claim: str, figure: Measure, operands: Sequence[Operand]) -> Derivation | None:
    """Works out `figure` of the lower-case `claim`. It returns None if no sum bears on it."""
    cue = cue_of(claim, figure)
    topic = stems(f"{cue.before} {cue.after}")
    given = [each for each in operands if figure.amounts & each.measure.amounts]
    if given and (not cue.is_gap or any(each.is_gap for each in given)):
        return None
    operations = cue.operations
    if figure.kind == "time" and not operations:
        operations, operands = ("difference",), [o for o in operands if o.measure.kind == "clock"]
    named = _in_named_rows(operands, topic)
    said = topic | set(terms(f"{cue.before} {cue.after}"))
    every = [each for name in operations for each in sums(name, named, figure)]
    low, high = bounds(figure, cue.before)

    def bearing(candidates: Iterable[Sum]) -> list[Sum]:
        close = (each for each in candidates if not given or each.is_tight or _is_one_change(each))
        return [each for each in close if _bears(each, said, named)]

    def nearness(each: Sum) -> tuple[int, bool, int]:
        near = topic & frozenset().union(*(operand.near for operand in each.operands))
        wide = topic & frozenset().union(*(operand.topic for operand in each.operands))
        return len(wide), each.is_tight, len(near)

    # Among many sums one will round to any figure, so far-flung operands must give it exactly.
    fitting = bearing(each for each in every if low <= each.value <= high)
    fitting = [each for each in fitting if each.is_tight or each.equals(figure) or len(every) < 5]
    if fitting:
        best = max(fitting, key=nearness)
        enough = nearness(best)[0] + best.is_tight
        rivals = (each for each in every if each.operation == best.operation and each.is_tight)
        if not bearing(each for each in rivals if nearness(each)[0] > enough):
            fits = not cue.direction or _direction(best, cue) != -cue.direction
            return Derivation(*in_words(best, figure, cue), fits=fits)
    changes = bearing(filter(_is_one_change, every)) if cue.direction else []
    whole = (each for each in every if _is_whole_list(each, named) or _is_whole_term(each))
    totals = bearing(whole) if cue.is_total else []
    if fitting or len(changes or totals) != 1:
        return None
    best = (changes or totals)[0]
    if any(each not in best.operands for each in given) or nearness(best)[0] < len(topic) / 3:
        return None
    # Only a plain statement is ruled on, and only if no sum at all comes near to it.
    is_wrong = (
        _is_plain_change(best, figure, cue)
        and nearness(best)[0] >= (len(topic) - 1) / 2
        and all(abs(each.value - figure.value) > figure.value / 10 for each in every)
    )
    return Derivation(*in_words(best, figure, cue), fits=False, is_wrong=is_wrong)


def _is_plain_change(found: Sum, figure: Measure, cue: Cue) -> bool:
    """Tests for "grew by 50", where no rate, dropped scale or sum in points can be meant."""
    if not cue.before.endswith(" by ") or cue.compares or _RATE.search(cue.before + cue.after):
        return False
    ends = {(each.measure.units, each.measure.per) for each in found.operands}
    is_alike = figure.kind == "%" or ends <= {(figure.units, per) for per in (figure.per, None)}
    is_rate = figure.per and all(per is None for _, per in ends)
    return is_alike and not is_rate and found.operands[0].measure.kind != "%"


def _in_named_rows(operands: Sequence[Operand], topic: frozenset[str]) -> list[Operand]:
    """Drops the cells of a table's other rows, where the claim names some."""
    rows = {each.row for each in operands if each.row}
    others = {row for row in rows if not row & topic and "total" not in row}
    return [each for each in operands if others == rows or each.row not in others]


def _bears(found: Sum, said: frozenset[str], operands: Sequence[Operand]) -> bool:
    """Tests whether the operands belong together, and are about what the claim is about."""
    cells = [each for each in found.operands if each.row]
    rows, columns = {each.row for each in cells}, {each.column for each in cells}
    if len(rows) > 1 and len(columns) > 1:
        return False
    if len(rows) > 1 and len(cells) == len(found.operands):
        is_named = any(each.column & said for each in operands if each.row in rows)
        if is_named and not cells[0].column & said:
            return False
        if found.operation == "total" and not all(row & said for row in rows):
            return _is_whole_list(found, operands)
    last = found.operands[-1]
    is_count = found.operation in ("product", "quotient") and not last.measure.kind
    if is_count and not (found.is_tight or {last.noun, str(last.measure.number)} & said):
        return False
    bearing = [each.passage for each in found.operands if each.topic & said]
    return all(any(abs(each.passage - at) <= 1 for at in bearing) for each in found.operands)


def _direction(found: Sum, cue: Cue) -> int:
    """Returns 1 if the evidence has a rise, or the subject ahead; -1 if the reverse; else 0."""
    one, other = found.operands
    sides = _THAN.split(cue.after, maxsplit=1)
    if cue.compares and sides[1:]:
        subject, rival = stems(cue.before), stems(sides[1])
        lean = [len(each.near & subject) - len(each.near & rival) for each in (one, other)]
        if lean[0] * lean[1] < 0:
            return 1 if (lean[0] > 0) == (one.measure.value > other.measure.value) else -1
    order = in_time(one, other) if not cue.compares or _THE_PAST.search(cue.after) else None
    if order := order or ((one, other) if found.operation == "change" else None):
        return 1 if order[1].measure.value > order[0].measure.value else -1
    return 0


def _is_one_change(found: Sum) -> bool:
    """Tests whether the operands are one thing at two times, by "from" and "to" or by years."""
    one, other = found.operands[:2]
    is_stated = one.passage == other.passage and {one.role, other.role} == {"from", "to"}
    is_dated = None not in (one.year, other.year) and one.year != other.year
    is_dated = is_dated and one.row == other.row and abs(one.passage - other.passage) < 2
    return (is_stated or is_dated) and len({one.noun, other.noun} - {""}) < 2


def _is_whole_term(found: Sum) -> bool:
    """Tests for a rate and the length of time that it runs, as with a rent and its months."""
    return found.operation == "product" and found.operands[1].measure.kind == "time"


def _is_whole_list(found: Sum, operands: Sequence[Operand]) -> bool:
    """Tests whether a total takes in all of a column, or all the like figures of the prose."""
    if found.operation != "total" or not found.is_tight:
        return False
    kind, column = found.operands[0].measure.kind, found.operands[0].column
    alike = (each for each in operands if each.column == column and each.measure.kind == kind)
    return found.operands == tuple(each for each in alike if "total" not in each.row)
