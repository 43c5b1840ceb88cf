"""The figures of a claim's evidence, each with the words that say what it measures, and when."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from cpmi_fairseq.core.recent import recent
from cpmi_fairseq.text.cues import cue_of
from cpmi_fairseq.text.measures import Measure, find_measures
from cpmi_fairseq.text.units import COUNT
from cpmi_fairseq.text.words import FUNCTION_WORDS, content_stems, stem

# Pairs of operands are searched, so this cap is what keeps the work linear.
_MOST_OPERANDS = 30
_BREAK = re.compile(r"[,;] | (?:and|but|while|against|than) ")
_ROW = re.compile(r"(?:^|[.:] )for ([^,]{1,120}), (?=[^,]{1,120} is )")
_NOUN = re.compile(r" ([a-z]+)")
_YEAR = re.compile(r"(?:\b(?:19|20)|\bfy ?|\b[qh](?=[1-4]\b))(\d\d?)\b")
_EARLIER = re.compile(r"\b(?:last|previous|prior|earlier|ago|before|old|original|opening)")
_LATER = re.compile(r"\b(?:next|new|proposed|closing|revised)\b")
_FROM = re.compile(r"\bfrom (?:[a-z]+ )?$")
_TO = re.compile(r"\bto (?:[a-z]+ )?$")


class Operand(NamedTuple):
    """`near` holds the stems of the figure's clause or cell, and `topic` those of its passage.

    `row` and `column` are empty outside a table. `role` is "from" or "to" in a stated change.
    `era` is -1 after words like "last", and 1 after "next". `is_gap` marks a stated difference.
    """

    measure: Measure
    passage: int
    is_gap: bool
    noun: str
    near: frozenset[str]
    topic: frozenset[str]
    row: frozenset[str]
    column: frozenset[str]
    year: int | None
    era: int
    role: str


def stems(text: str) -> frozenset[str]:
    """Returns the stems of the content words, without figures, which say nothing of the topic."""
    return frozenset(each for each in content_stems(text) if not each[0].isdigit())


def operands_of(passages: Sequence[str], claim: frozenset[str]) -> list[Operand]:
    """Returns the figures in order. If there are too many, those nearest to the claim are kept."""
    found = [
        each._replace(passage=index) for index, text in enumerate(passages) for each in _read(text)
    ]
    # The first column's header is in every row's name, and tells no row from another.
    rows = {each.row for each in found if each.row}
    shared = frozenset.intersection(*rows) if len(rows) > 1 else frozenset()
    found = [each._replace(row=each.row - shared or each.row) for each in found]
    best = sorted(found, key=lambda each: -len(each.topic & claim))[:_MOST_OPERANDS]
    return sorted(best, key=lambda each: (each.passage, each.measure.start))


def in_time(one: Operand, other: Operand) -> tuple[Operand, Operand] | None:
    """Returns the earlier figure and then the later, or None if the evidence does not say."""
    if one.passage == other.passage and (one.role == "from") != (other.role == "from"):
        is_first = one.role == "from"
    elif one.year is not None and other.year is not None and one.year != other.year:
        is_first = one.year < other.year
    elif one.era != other.era and (one.passage == other.passage or one.column & other.column):
        is_first = one.era < other.era
    else:
        return None
    return (one, other) if is_first else (other, one)


@recent(256)
def _read(text: str) -> list[Operand]:
    row, topic, found = _ROW.search(text), stems(text), []
    name = frozenset(content_stems(row[1]) if row else ())
    for measure in find_measures(text)[:_MOST_OPERANDS]:
        if row and row.start() <= measure.start < row.end():
            continue
        before = _BREAK.split(text[max(measure.start - 100, 0) : measure.start])[-1]
        clause = f"{before} {_BREAK.split(text[measure.end : measure.end + 100])[0]}"
        is_cell = bool(row) and before.endswith(" is ")
        column = frozenset(content_stems(before) if is_cell else ())
        dated = f"{clause} {row[1]}" if row else clause
        years = _YEAR.findall(dated)
        year = int(years[0]) if len(years) == 1 else None
        era = bool(_LATER.search(dated)) - bool(_EARLIER.search(dated))
        role = "from" if _FROM.search(before) else "to" if _TO.search(before) else ""
        if measure.text == "one" and measure.units == (COUNT,) and not role:
            continue
        # A header's unit stays in the column's name unless it is a usual one: "milk (lakh)".
        unit = re.search(r"\((.+)\) is $", before) if measure.units == (COUNT,) else None
        if unit and (scaled := find_measures(f"{measure.text} {unit[1]}")):
            measure = measure._replace(units=scaled[0].units)
        word = _NOUN.match(text, measure.end)
        noun = stem(word[1]) if word and word[1] not in FUNCTION_WORDS else ""
        words = (noun, stems(clause) | name, topic, name if is_cell else frozenset(), column)
        found.append(Operand(measure, 0, cue_of(text, measure).is_gap, *words, year, era, role))
    return found
