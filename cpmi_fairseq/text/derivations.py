"""Which sum a claim's words ask for, and whether the evidence's figures give its result."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from cpmi_fairseq.text.arithmetic import Sum, in_words, sums
from cpmi_fairseq.text.measures import Measure
from cpmi_fairseq.text.operands import Operand, in_time, stems

_RISE = r"gr[eo]w|r[io]s(?:e|ing)|rais|increas|up\b|gain|climb|jump|doubl|tripl|trebl|quadrupl"
_FALL = r"f[ae]ll|drop|decreas|declin|reduc|cut|down\b|shr[aiu]nk|slip|lower(?:ed|ing)|halv|los[st]"
_MORE = "more|higher|larger|greater|bigger|longer|heavier|older|wider|dearer|above|over|extra"
_LESS = "less|fewer|lower|smaller|shorter|lighter|younger|narrower|cheaper|below|under|short"
_MOVES = re.compile(rf"\b(?:({_RISE})|{_FALL})")
_COMPARES = re.compile(
    rf"(?: (?!of |and |in |for )[a-z]+){{0,2}}? (?:({_MORE})|{_LESS})\b(?! the (?:year|past|last))"
)
_GAP_BEFORE = re.compile(
    r"\b(?:by|up|down|(?:rise|fall|increase|decrease|drop|cut|reduction|margin|gap|shortfall) of"
    r"|gain(?:ed|s)|lost|add(?:ed|s)|sav(?:ed|es)|rose|fell|grew|dropped|increased)(?: an?)? $"
)
_GAP_AFTER = re.compile(
    r"(?: [a-z]+){0,2}? (?:behind|ahead|apart|clear|off|faster|slower|closer|earlier|later|additional"
    r"|rise|increase|raise|fall|drop|cut|reduction|decrease|decline|growth|discount)\b"
)
_REMAINS = re.compile(r"\b(?:left|leav(?:e|es|ing)|remain\w*|still|net|not|rest|unspent|after)\b")
_TOTALS = re.compile(
    r"\b(?:total\w*|(?:al)?together|combined|in all|between the\w*|adds? up|c[oa]mes? to|across"
    r"|amount(?:s|ed) to|overall|both|including|counting)\b"
)
_COSTS = re.compile(r"\b(?:cost|pa[iy]|owe|earn|rais|share|worth|bill|contribut|receiv|spen[dt])")
_EACH = re.compile(r"\b(?:each|apiece|average|per|a head)\b")
_HEDGE = re.compile(
    r"\b(?:(?P<near>about|around|roughly|approximately|some|close to)|(?P<under>nearly|almost"
    r"|(?:just )?under|less than|fewer than)|(?:just )?over|more than) $"
)
_SIDES = re.compile(
    r"\b(?:than|as (?:in|at|with|for|the)|short of|above|below|under|over|that of)\b"
)


class Derivation(NamedTuple):
    """A sum that `fits` the claim's figure, or else the right sum for what the claim is about."""

    working: str
    reason: str
    fits: bool
    is_wrong: bool = False


def rounds_to(value: Decimal, figure: Measure, before: str) -> bool:
    """Tests whether a writer could give `figure` for `value`, after the words `before`."""
    stated = _stated(figure)
    if hedge := _HEDGE.search(before):
        low, high = (
            (0.93, 1.07) if hedge["near"] else (0.88, 0.9999) if hedge["under"] else (1.0001, 1.15)
        )
        return low <= value / stated <= high
    if figure.kind in ("ratio", "times"):
        return abs(value - stated) <= stated / 50
    step = stated / figure.number * Decimal(1).scaleb(int(figure.number.as_tuple().exponent))
    return abs(value - stated) <= min(step / 2, stated / 25)


def _stated(figure: Measure) -> Decimal:
    return figure.value / 100 if figure.kind == "%" else figure.value


def derive(claim: str, figure: Measure, operands: Sequence[Operand]) -> Derivation | None:
    """Works out `figure` of the lower-case `claim`. It returns None if no sum bears on it."""
    before, after = claim[: figure.start], claim[figure.end + len(figure.rate) :]
    lead, topic = _HEDGE.sub("", before), stems(f"{before} {after}")
    compares = _COMPARES.match(after) or _COMPARES.search(figure.text.lower())
    is_gap = bool(compares or _GAP_BEFORE.search(lead) or _GAP_AFTER.match(after))
    own = figure.text.lower() if figure.kind == "times" else ""
    moves = (
        _MOVES.search(own)
        or _MOVES.search(" ".join(after.split()[:2]))
        or [None, *_MOVES.finditer(before)][-1]
    )
    cue = compares or moves
    direction = (1 if cue[1] else -1) if cue and (is_gap or _MOVES.search(own)) else 0
    is_given = any(figure.amounts & each.measure.amounts for each in operands)
    if figure.kind == "clock" or (figure.kind == "times" and figure.per):
        return None
    if figure.kind == "times":
        operations = ["multiple"]
    elif figure.kind in ("%", "ratio"):
        operations = ["change"] if is_gap else [] if is_given else ["share"]
        operations += ["total"] * (
            figure.kind == "%" and bool(_TOTALS.search(claim)) and not is_given
        )
    elif is_gap:
        operations = ["difference"]
    else:
        cues = (
            ("total", _TOTALS),
            ("product", _TOTALS),
            ("product", _COSTS),
            ("quotient", _EACH),
            ("difference", _REMAINS),
        )
        operations = [] if is_given else [name for name, cue in cues if cue.search(claim)]
    timed = [each for each in operands if each.measure.kind == "clock"]
    if figure.kind == "time" and not operations and not is_given and timed:
        operations, operands = ["difference"], timed
    named = _named(operands, topic)
    found = [
        each
        for name in dict.fromkeys(operations)
        for each in sums(name, named, figure)
        if _bears(each, topic)
    ]
    if not found:
        return None

    def nearness(each: Sum) -> tuple[int, int, int]:
        near = frozenset().union(*(operand.near for operand in each.operands))
        wide = frozenset().union(*(operand.topic for operand in each.operands))
        spread = max(o.passage for o in each.operands) - min(o.passage for o in each.operands)
        return len(wide & topic), len(near & topic), -spread

    def result(each: Sum) -> Decimal:
        return each.value / 100 if figure.kind == "%" and each.operation == "total" else each.value

    fitting = [each for each in found if rounds_to(result(each), figure, before)]
    if fitting:
        best = max(fitting, key=nearness)
        fits = not direction or _direction(best, before, after, bool(compares)) != -direction
        is_exact = abs(result(best) - _stated(figure)) < _stated(figure) / 10**9
        return Derivation(*in_words(best, figure, direction, is_exact), fits)
    changes = [each for each in found if moves and direction and _is_one_change(each)]
    totals = [each for each in found if each.operation == "total" and _is_one_list(each, named)]
    if len(changes or totals) != 1 or (is_given and not _is_an_end(figure, changes, operands)):
        return None
    best = (changes or totals)[0]
    is_wrong = bool(changes) and not compares and lead.endswith(" by ") and lead == before
    is_wrong = (
        is_wrong
        and best.operands[0].measure.kind != "%"
        and nearness(best)[0] >= len(topic) / 2 - 1
    )
    return Derivation(*in_words(best, figure, direction, False), False, is_wrong)


def _named(operands: Sequence[Operand], topic: frozenset[str]) -> list[Operand]:
    """Drops the cells of a table's other rows, where the claim names some."""
    rows = {each.row for each in operands if each.row}
    shared = frozenset.intersection(*rows) if len(rows) > 1 else frozenset()
    named = {row for row in rows if (row - shared) & topic}
    return [
        each
        for each in operands
        if not named or not each.row or each.row in named or "total" in each.row
    ]


def _bears(found: Sum, topic: frozenset[str]) -> bool:
    """Tests whether the operands belong together, and are about what the claim is about."""
    cells = [each for each in found.operands if each.row]
    if len({each.row for each in cells}) > 1 and len({each.column for each in cells}) > 1:
        return False
    bearing = [each.passage for each in found.operands if each.topic & topic]
    return all(any(abs(each.passage - at) <= 1 for at in bearing) for each in found.operands)


def _direction(found: Sum, before: str, after: str, compares: bool) -> int:
    """Returns 1 if the claim's subject has the larger or the later has, -1 if not, 0 if unknown."""
    one, other = found.operands
    sides = _SIDES.split(after, maxsplit=1)
    if compares and sides[1:]:
        subject, rival = stems(before), stems(sides[1])
        lean = [len(each.near & subject) - len(each.near & rival) for each in (one, other)]
        if lean[0] * lean[1] < 0:
            return 1 if (lean[0] > 0) == (one.measure.value > other.measure.value) else -1
    if not compares and (order := in_time(one, other)):
        return 1 if order[1].measure.value > order[0].measure.value else -1
    if found.operation == "change":
        return 1 if other.measure.value > one.measure.value else -1
    return 0


def _is_one_change(found: Sum) -> bool:
    one, other = found.operands[:2]
    if found.operation not in ("difference", "change", "multiple") or not in_time(one, other):
        return False
    is_stated = one.passage == other.passage and {one.role, other.role} == {"from", "to"}
    is_dated = None not in (one.year, other.year) and one.year != other.year
    return (is_stated or is_dated) and (one.noun == other.noun or not one.noun or not other.noun)


def _is_one_list(found: Sum, operands: Sequence[Operand]) -> bool:
    return found.operands == tuple(each for each in operands if each.measure.kind == found.kind)


def _is_an_end(figure: Measure, changes: Sequence[Sum], operands: Sequence[Operand]) -> bool:
    """Tests whether the evidence gives the figure only as the start or the end of the change."""
    same = [each for each in operands if figure.amounts & each.measure.amounts]
    return bool(changes) and all(each in changes[0].operands for each in same)
