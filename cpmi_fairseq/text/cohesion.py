"""Tests for a sentence that repeats another, breaks off, or needs the one before it."""

import re
from collections.abc import Iterable, Sequence

from cpmi_fairseq.text.names import unsupported_names
from cpmi_fairseq.text.words import content_stems

_FINISHED = re.compile(r"[.!?…。！？][\"')\]”’*_]*\Z")
_LEANS_BACK = re.compile(
    r"""\W*(?:
        (?:but|and|however|also|so|yet|meanwhile|instead|then|later|another|other|both|that|such)\b
        |(?:[\w-]+,\ )?(?:he|she|it|they|his|her|its|their|this|these|those)\b
        |the\ (?:pair|latter|former|same|move|\d+-year-old(?=,|\ (?:was|has|had|is|will|\w+ed)\b))
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_BREAKS_OFF = re.compile(
    r"(?:\b(?:Mrs?|Ms|Dr|Prof)\.|[,;:]|\b(?:an?|the|of|by|with|from|and|or|but|that|to|is|was))[*_]*\Z"
    r"|\A\d\d?[.)]\Z"
)
_NEGATION = re.compile(r"(?i)\b(?:not?|never|nothing|without)\b|n['’]t\b")
# A sentence still repeats another if no more than one of its words in this many is new.
_WORDS_FOR_ONE_NEW = 8


def is_finished(sentence: str) -> bool:
    return bool(_FINISHED.search(sentence))


def leans_back(sentence: str) -> bool:
    """Whether it opens with a word that needs the sentence before, such as `He` or `But`."""
    return bool(_LEANS_BACK.match(sentence))


def breaks_off(sentence: str) -> bool:
    """Whether it ends where no sentence can, as after `the`, `Dr.` or a colon."""
    return bool(_BREAKS_OFF.search(sentence))


def is_negated(sentence: str) -> bool:
    return bool(_NEGATION.search(sentence))


def repeats(sentence: str, others: Iterable[str]) -> bool:
    """Whether it says nothing that one of `others` does not. A name, number or `not` is news."""
    words = content_stems(sentence) or {sentence}
    return any(
        len(words - (content_stems(other) or {other})) <= len(words) // _WORDS_FOR_ONE_NEW
        and is_negated(sentence) <= is_negated(other)
        and not unsupported_names(other, sentence)
        for other in others
    )


def overlaps(sentence: str, others: Sequence[str]) -> bool:
    """Whether it repeats one of `others`, or holds all of one."""
    return repeats(sentence, others) or any(repeats(other, [sentence]) for other in others)
