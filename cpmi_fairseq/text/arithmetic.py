"""Differences, totals, shares, multiples, products and quotients of the evidence's figures."""

import itertools
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from cpmi_fairseq.text.measures import Measure
from cpmi_fairseq.text.operands import Operand, in_time

_MOST_TERMS = 8


class Sum(NamedTuple):
    """`value` is in the base units of the claim's figure. A change has its base first."""

    operation: str
    operands: tuple[Operand, ...]
    value: Decimal

    @property
    def is_tight(self) -> bool:
        """Whether the operands share a passage or a column, or count the same thing."""
        passages, columns, nouns = zip(
            *((o.passage, o.column, o.noun) for o in self.operands), strict=True
        )
        return len(set(passages)) == 1 or any(all(x) and len(set(x)) == 1 for x in (columns, nouns))

    def equals(self, figure: Measure) -> bool:
        return abs(self.value - figure.value) < figure.value / 10**9


def sums(operation: str, operands: Sequence[Operand], figure: Measure) -> Iterator[Sum]:
    """Yields each result of `operation` that is of the kind that `figure` is."""
    if operation == "total":
        yield from _totals([each for each in operands if each.measure.kind == figure.kind])
        return
    whole = 100 if figure.kind == "%" else 1
    for one, other in itertools.permutations(operands, 2):
        a, b, value = one.measure, other.measure, None
        if operation in ("product", "quotient"):
            scale = _product if operation == "product" else _quotient
            value = scale(a, b, figure) if a.kind == figure.kind else None
        elif a.kind != b.kind or a.kind in ("ratio", "times") or not _have_one_rate(a, b):
            continue
        elif operation == "difference":
            kinds = {"clock": ("time",), "%": ("points", "")}.get(a.kind, (a.kind,))
            is_alike = figure.kind in kinds and _have_one_rate(a, b, figure)
            value = a.value - b.value if is_alike else None
        elif a.kind == "clock":
            continue
        elif operation == "change":
            value = whole * abs(a.value - b.value) / a.value
            value = None if in_time(one, other) == (other, one) else value
        elif a.value != b.value and (a.value > b.value) == (figure.value > whole):
            value = None if a.kind == figure.kind == "%" else whole * a.value / b.value
        if value is not None and value > 0:
            yield Sum(operation, (one, other), value)


def _have_one_rate(*measures: Measure) -> bool:
    return len({each.per for each in measures} - {None}) < 2


def _is_whole(value: Decimal) -> bool:
    return value == value.to_integral_value()


def _product(rate: Measure, count: Measure, figure: Measure) -> Decimal | None:
    if count.kind == "%":
        return rate.value * count.value / 100 if _have_one_rate(rate, figure) else None
    if rate.per and rate.per.kind == count.kind and count.per == figure.per:
        times = count.value / rate.per.size
        # A month is no exact number of days or weeks.
        return rate.value * times if times > 1 and _is_whole(times * 100) else None
    is_count = count.kind in ("", "times") and count.value > 1 and _is_whole(count.value)
    is_alike = figure.per in (None, count.per or rate.per)
    return rate.value * count.value if is_count and is_alike else None


def _quotient(whole: Measure, parts: Measure, figure: Measure) -> Decimal | None:
    if whole.per or parts.number <= 1:
        return None
    if parts.units[0] == figure.per:
        return whole.value / parts.number
    return None if figure.per or parts.kind else whole.value / parts.value


def _totals(alike: Sequence[Operand]) -> Iterator[Sum]:
    """Yields the sums of any two figures, and of runs within a column, a row or the prose."""
    groups: list[tuple[Operand, ...]] = list(itertools.combinations(alike, 2))
    columns = dict.fromkeys(each.column for each in alike)
    lists = [tuple(each for each in alike if each.column == name) for name in columns]
    lists += [tuple(row) for _, row in itertools.groupby(alike, lambda each: each.passage)]
    for each, size in itertools.product(lists, range(3, _MOST_TERMS + 1)):
        groups += [each[at : at + size] for at in range(len(each) - size + 1)]
    for group in dict.fromkeys(groups):
        if _have_one_rate(*(each.measure for each in group)):
            yield Sum("total", group, sum((each.measure.value for each in group), Decimal(0)))
