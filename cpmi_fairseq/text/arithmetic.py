"""Sums on the figures of a claim's evidence, each with a sentence that states it."""

import itertools
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from cpmi_fairseq.text.measures import Measure
from cpmi_fairseq.text.operands import Operand, in_time

_MOST_TERMS = 6


class Sum(NamedTuple):
    """`value` is in base units of `kind`. A share is a ratio, so 25% is 0.25."""

    operation: str
    operands: tuple[Operand, ...]
    kind: str
    value: Decimal


def sums(operation: str, operands: Sequence[Operand], figure: Measure) -> Iterator[Sum]:
    """Yields each result of `operation` that is in a unit which `figure` could be in."""
    if operation == "total":
        yield from _totals([each for each in operands if each.measure.kind == figure.kind])
        return
    for one, other in itertools.permutations(operands, 2):
        a, b = one.measure, other.measure
        found = None
        if operation == "product" and a.kind == figure.kind:
            found = _product(a, b, figure)
        elif operation == "quotient" and a.kind == figure.kind and not a.per and b.number > 1:
            is_unit = b.kind == "time" or (figure.per and b.units[0] == figure.per)
            if not figure.per or b.units[0] == figure.per:
                found = (
                    a.value / (b.number if is_unit else b.value) if is_unit or not b.kind else None
                )
        elif operation in ("product", "quotient") or not _are_alike(a, b) or a.value <= b.value:
            continue
        elif operation == "difference":
            kind = {"clock": "time"}.get(a.kind, a.kind)
            is_points = a.kind == "%" and figure.kind in ("points", "")
            if (kind == figure.kind or is_points) and _have_one_rate(a, figure):
                found = a.value - b.value
        elif a.kind == "clock":
            continue
        elif operation == "change":
            order = in_time(one, other)
            for base in order[:1] if order else (one, other):
                pair = (base, other if base is one else one)
                yield Sum(operation, pair, "ratio", (a.value - b.value) / base.measure.value)
        elif operation == "multiple" and figure.value > 1:
            found = a.value / b.value
        else:
            found = b.value / a.value
        if found is not None:
            yield Sum(operation, (one, other), figure.kind, found)


def _have_one_rate(a: Measure, b: Measure) -> bool:
    return not a.per or not b.per or a.per == b.per


def _are_alike(a: Measure, b: Measure) -> bool:
    return a.kind == b.kind and a.kind not in ("ratio", "times") and _have_one_rate(a, b)


def _product(rate: Measure, count: Measure, figure: Measure) -> Decimal | None:
    if count.kind == "%":
        return rate.value * count.value / 100 if rate.kind != "%" else None
    if figure.per and count.per != figure.per:
        return None
    if rate.per and rate.per.kind == count.kind:
        times = count.value / rate.per.size
        # A month is no exact number of days or weeks.
        return rate.value * times if times > 1 and times == round(times, 2) else None
    is_count = not count.kind or (count.kind == "time" and not rate.per and rate.kind != "time")
    return rate.value * count.number if is_count and count.value == count.value // 1 > 1 else None


def _totals(alike: Sequence[Operand]) -> Iterator[Sum]:
    """Yields the sums of any two figures, and of runs within a column, a row or the prose."""
    groups = list(itertools.combinations(alike, 2))
    lists = [
        [each for each in alike if each.column == name]
        for name in dict.fromkeys(each.column for each in alike)
    ]
    lists += [list(row) for _, row in itertools.groupby(alike, lambda each: each.passage)]
    for each in lists:
        for size in range(3, _MOST_TERMS + 1):
            groups += [tuple(each[at : at + size]) for at in range(len(each) - size + 1)]
    for group in groups:
        if len({each.measure.per for each in group} - {None}) < 2:
            total = sum((each.measure.value for each in group), Decimal(0))
            yield Sum("total", group, group[0].measure.kind, total)


def written(value: Decimal, like: Measure | None = None, unit: str = "") -> str:
    """Returns `value` in the unit of `like`, with "about" before it if it had to be rounded."""
    sign = ""
    if like:
        sign, unit, size = like.notation
        value /= size
    places = max(1 if unit == "%" else 2, 1 - value.adjusted())
    digits = f"{value:,.{places}f}"
    hedge = "" if Decimal(digits.replace(",", "")) == value else "about "
    digits = digits.removesuffix(".00") if sign and not unit else digits.rstrip("0").rstrip(".")
    return f"{hedge}{sign}{digits}{unit}"


def in_words(found: Sum, figure: Measure, direction: int, is_exact: bool) -> tuple[str, str]:
    """Returns the sum as a sentence for a model, and as one for a person.

    `is_exact` says that the claim's `figure` is the result, so that its wording can be used.
    """
    a, b = (each.measure for each in found.operands[:2])
    names = [each.measure.name for each in found.operands]
    listed = f"{', '.join(names[:-1])} and {names[-1]}"
    if found.operation in ("share", "multiple"):
        part, whole = names[:2] if found.value > 1 else names[1::-1]
        said = (
            written(found.value, unit=" times")
            if found.value > 1
            else written(100 * found.value, unit="%")
        )
        if (
            is_exact
            and re.fullmatch(r"twice|half|(?!\w+ in )[a-z]+[ -][a-z]+", figure.text.lower())
            and figure.kind != "%"
        ):
            said = figure.text.lower()
        working = f"{part} is {said}{' of' * (found.value < 1)} {whole}"
        return f"{working}.", f"The source gives {listed}, and {working}."
    if found.operation in ("difference", "change"):
        order = found.operands if found.operation == "change" else in_time(*found.operands)
        gap = abs(a.value - b.value)
        size = written(gap, figure if found.operation == "difference" else a)
        if order and a.kind != "clock" and in_time(*found.operands):
            old, new = (each.measure for each in order)
            change = f"a {'rise' if new.value > old.value else 'fall'} of {size}"
            share = written(100 * gap / old.value, unit="%")
            share = figure.text.lower() if is_exact and figure.kind == "ratio" else share
            shown = f"{change}, or {share}" if found.operation == "change" else change
            working = f"the change from {old.name} to {new.name} is {change}, or {share}."
            return working, f"The source gives {old.name} and {new.name}, {shown}."
        if found.operation == "change":
            a, b, size = b, a, written(100 * found.value, unit="%")
        elif direction < 0:
            a, b = b, a
        words = ("before", "after") if a.kind == "clock" else ("less than", "more than")
        working = f"{a.name} is {size} {words[a.value > b.value]} {b.name}."
        return working, f"The source gives {listed}, a difference of {size}."
    result = written(found.value, figure)
    if found.operation == "total":
        return (
            f"{listed} together make a total of {result}.",
            f"The source gives {listed}, a total of {result}.",
        )
    if found.operation == "quotient":
        working = f"{a.name} divided by {b.name} is {result}{figure.rate.lower() or ' each'}"
    elif b.kind == "%":
        working = f"{b.name} of {a.name} is {result}"
    else:
        working = f"{a.name}{a.rate} for {b.name} comes to a total of {result}"
    return f"{working}.", f"The source gives {listed}, and {working}."
