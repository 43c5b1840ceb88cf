"""The words around a claim's figure that say which sum gives it, and how roughly."""

import re
from decimal import Decimal
from typing import NamedTuple

from cpmi_fairseq.text.measures import Measure

_RISE = r"gr[eo]w|r[io]s(?:e|ing)|rais|increas|up\b|gain|climb|jump|doubl|tripl|trebl|quadrupl"
_FALL = r"f[ae]ll|drop|decreas|declin|reduc|cut|down\b|shr[aiu]nk|slip|lower(?:ed|ing)|halv|los[st]"
_MORE = "more|higher|larger|greater|bigger|longer|heavier|older|wider|dearer|above|over|extra"
_LESS = "less|fewer|lower|smaller|shorter|lighter|younger|narrower|cheaper|below|under|short"
_NOUNS = r"(?: (?!(?:of|and|or|in|for|with|the|is|are|was|were|being)\b)[a-z]+){0,2}?"
_MOVES = re.compile(rf"\b(?:({_RISE})|{_FALL})")
_COMPARES = re.compile(rf"{_NOUNS} (?:({_MORE})|{_LESS})\b(?! (?:\d|the (?:year|past|last|next)))")
_GAP_BEFORE = re.compile(
    r"\b(?:by|(?<!made )(?<!make )(?<!makes )up|down"
    r"|(?:rise|fall|increase|decrease|drop|cut|reduction|margin|gap|shortfall) of"
    r"|gain(?:ed|s)|lost|add(?:ed|s)|sav(?:ed|es)|rose|fell|grew|dropped|increased)(?: an?)? $"
)
_GAP_AFTER = re.compile(
    rf"{_NOUNS} (?:behind|ahead|apart|clear|off|faster|slower|closer|earlier|later|rise|increase"
    r"|raise|fall|drop|cut|reduction|decrease|decline|growth|discount)\b"
)
_TOTAL = r"total\w*|(?:al)?together|combined|in all|between the\w*|adds? up|across|overall"
_OUTCOME = r"c[oa]mes? to|amount(?:s|ed) to|both|including|counting"
_CUES = (
    ("total", f"{_TOTAL}|{_OUTCOME}"),
    ("product", rf"{_TOTAL}|{_OUTCOME}|(?:cost|pa[iy]|owe|earn|rais|share|worth|bill|spen[dt])\w*"),
    ("quotient", "each|apiece|average|per|a head"),
    ("difference", r"left|leav(?:e|es|ing)|remain\w*|still|net|not|rest|unspent|after"),
)
# "One" is often a pronoun, and "at four" a time of day.
_IDLE = re.compile(r"\b(?:one|at [a-z]+)$")
_HEDGE = re.compile(
    r"\b(?:(about|around|roughly|approximately|some|close to)"
    r"|(nearly|almost|(?:just )?under|less than|fewer than)|((?:just )?over|more than)) $"
)
# For each of the hedges' groups, the least and the most that the result is of the figure.
_HEDGED = {1: ("0.93", "1.07"), 2: ("0.88", "0.9999"), 3: ("1.0001", "1.15")}


class Cue(NamedTuple):
    """`direction` is 1 for a rise or "more", -1 for a fall or "less", and otherwise 0.

    `compares` tells "10 more than" from "grew by 10". `before` and `after` are the claim's rest.
    """

    operations: tuple[str, ...]
    is_gap: bool
    compares: bool
    direction: int
    before: str
    after: str

    @property
    def is_total(self) -> bool:
        near = " ".join([*self.before.split()[-4:], *self.after.split()[:4]])
        return bool(re.search(rf"\b(?:{_TOTAL})\b", near)) and not _HEDGE.search(self.before)


def cue_of(claim: str, figure: Measure) -> Cue:
    """Reads what the lower-case `claim` says of its `figure`."""
    before, after = claim[: figure.start][-200:], claim[figure.end + len(figure.rate) :][:200]
    own = claim[figure.start : figure.end]
    compares = _COMPARES.match(after) or _COMPARES.search(own)
    is_gap = bool(compares or _GAP_BEFORE.search(_HEDGE.sub("", before)) or _GAP_AFTER.match(after))
    moves = _MOVES.search(" ".join([own, *after.split()[:2]]))
    moves = compares or moves or [None, *_MOVES.finditer(before)][-1]
    direction = (1 if moves[1] else -1) if moves and (is_gap or _MOVES.match(own)) else 0
    asked = tuple(name for name, cue in _CUES if re.search(rf"\b(?:{cue})\b", before + after))
    if figure.kind == "times":
        asked = () if figure.per else ("multiple",)
    elif figure.kind in ("%", "ratio"):
        asked = ("change",) if is_gap else ("share", *{"total"}.intersection(asked))
    elif figure.kind == "clock" or (own.isalpha() and not is_gap and _IDLE.search(before + own)):
        asked = ()
    elif is_gap:
        asked = ("difference",)
    return Cue(asked, is_gap, bool(compares), direction, before, after)


def speaks_of_a_move(claim: str) -> bool:
    return bool(_MOVES.search(claim))


def bounds(figure: Measure, before: str) -> tuple[Decimal, Decimal]:
    """Returns the least and the most for which a writer could give `figure` after `before`."""
    if hedge := _HEDGE.search(before[-20:]):
        low, high = _HEDGED[hedge.lastindex or 1]
        return figure.value * Decimal(low), figure.value * Decimal(high)
    step = figure.units[0].size.scaleb(int(figure.number.as_tuple().exponent))
    is_worded = figure.kind in ("ratio", "times")
    slack = figure.value / 50 if is_worded else min(step / 2, figure.value / 25)
    return figure.value - slack, figure.value + slack
