"""Which way a sentence says that something moved, and which way its figures go."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cpmi_fairseq.text.cues import cue_of, speaks_of_a_move
from cpmi_fairseq.text.measures import Measure, find_measures
from cpmi_fairseq.text.operands import Operand, in_time, stems

_UP = r"r[io]se[sn]?|gr[eo]w[sn]?|(?:increas|rais|ris)(?:e[ds]?|ing)|(?:climb|jump)(?:ed|s)?|up"
_DOWN = (
    r"f[ae]ll(?:en|s|ing)?|drop(?:ped|s|ping)?|(?:decreas|declin|reduc)(?:e[ds]?|ing)|cuts?"
    r"|lowered|shr[aiu]nks?|slipped|down"
)
# Only these may come between, since "the rise slowed from 5% to 3%" tells of no rise.
_BETWEEN = r"(?: \w+ly| in \w+| (?:the|its|his|her|their) \w+)?"
_MOVE = re.compile(rf"\b(?P<word>(?P<up>{_UP})|{_DOWN}){_BETWEEN} (?P<link>from|to) $")
_LINK = re.compile(r"(?: [a-z]+)?(?: (?:in|last|this) \w+)?,? (?:(up|down) )?(from|to) ")
# The higher a place, the lower its number. And a greater loss is a fall.
_INVERTED = re.compile(r"\b(?:rank|place|position|chart|seed|league|list|loss|deficit|minus|below)")
# In "weight fell from 6 months to 12 months", the figures say when.
_NO_AMOUNTS = ("clock", "time", "ratio", "times")


class Change(NamedTuple):
    old: Measure
    new: Measure

    def __str__(self) -> str:
        way = "rise" if self.new.value > self.old.value else "fall"
        return f"the change from {self.old.name} to {self.new.name} is a {way}"


def told_backwards(text: str) -> Iterator[tuple[range, Change]]:
    """Finds the likes of "rose from 37 to 33" in lower-case text, with the place of "rose"."""
    if _INVERTED.search(text):
        return
    for one, other in itertools.pairwise(find_measures(text)):
        link = _LINK.fullmatch(text, one.end + len(one.rate), other.start)
        # "From 10 to 15 million pounds" names its currency once.
        kind = one.kind or (other.kind if text[one.end : other.start] == " to " else "")
        if not link or (kind, one.per) != (other.kind, other.per) or kind in _NO_AMOUNTS:
            continue
        move = _MOVE.search(text, max(one.start - 60, 0), one.start)
        if move and _may_be_a_range(move["word"], kind):
            continue
        if move and move["link"] != link[2]:
            word, is_up = move.span("word"), bool(move["up"])
        elif link[1] and link[2] == "from" and not cue_of(text, one).is_gap:
            word, is_up = link.span(1), link[1] == "up"
        else:
            continue
        change = Change(one, other) if link[2] == "to" else Change(other, one)
        # "$900 to $1.2 million" can be read in two ways, and each must go the other way.
        readings = itertools.product(change.old.amounts, change.new.amounts)
        if all(new < old if is_up else new > old for (_, old), (_, new) in readings):
            yield range(*word), change


def changes_in_rows(claim: str, operands: Sequence[Operand]) -> Iterator[Change]:
    """For a lower-case claim of a move: that of each row that it names, if the row has just one."""
    topic = stems(claim) if speaks_of_a_move(claim) else frozenset()
    for _, row in itertools.groupby(operands, lambda each: each.passage):
        cells = [each for each in row if each.row & topic]
        cells = [each for each in cells if each.column & topic] or cells
        pairs = [
            order
            for one, other in itertools.combinations(cells, 2)
            if _measure_one_thing(one, other) and (order := in_time(one, other))
        ]
        if len(pairs) == 1 and pairs[0][0].measure.value != pairs[0][1].measure.value:
            yield Change(*(each.measure for each in pairs[0]))


def _may_be_a_range(word: str, kind: str) -> bool:
    """Tests for the likes of "down from 2 to 4", in hours, and "cuts from 5% to 10%"."""
    return not kind if word in ("up", "down") else kind == "%" and word.endswith("s")


def _measure_one_thing(one: Operand, other: Operand) -> bool:
    """Tests whether two cells' headers differ in nothing but their time."""
    differing = (each for each in one.column ^ other.column if each.isalpha())
    return one.measure.kind == other.measure.kind and (one.era != other.era or not any(differing))
