"""Tests for a sentence that repeats another, breaks off, or needs the one before it."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cpmi_fairseq.text.citations import without_citations
from cpmi_fairseq.text.names import unsupported_names
from cpmi_fairseq.text.words import SUPERSCRIPTS, content_stems

_FINISHED = re.compile(rf"[.!?…。！？][\"')\]”’*_{SUPERSCRIPTS}]*\Z")
_PRONOUN = re.compile(
    r"(?i)\W*(?P<before>(?:\w+\W+){0,3}?)(?P<word>he|she|it|they|his|her|its|their|this|these)\b"
)
_ONE_ADVERB = re.compile(r"(?:[\w-]+, )?")
_LINK = re.compile(
    r"""\W*(?:
        (?:but|and|however|also|so|yet|meanwhile|instead|then|later|another|other|both|that|those
            |such)\b
        |the\ (?:pair|latter|former|same|move|\d+-year-old(?=,|\ (?:was|has|had|is|will|\w+ed)\b))
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_OPENER = (
    r"(?:(?:but|and|so|yet|then|also|now|later|when|while|if|as|because|although|though|after"
    r"|before|since|once|in|on|at|by|for|with|under|despite|during"
    r"|(?:last|next|this|that|in|on|by)\ \w+)\ "
    r"|(?:[\w'’-]+\ ){0,4}[\w'’-]+,\ ){0,2}"
)
_STAND_IN = re.compile(
    rf"""\W*{_OPENER}(?:
        (?:he|she|they|his|her|its|their|both|each|neither)\b
        |it\b(?!\ (?:is|was)\ (?:\w+\ )?(?:agreed|decided|noted|resolved|unclear|important)
            \ (?:that|to|whether|if)\b)
        |(?:this|these|that|those|such)\b
            (?!\ (?:year|quarter|month|week|weekend|morning|evening|season|summer|winter|who)\b)
        |the\ (?:company|firm|group|business|organi[sz]ation|bank|charity|club|team|agency|ship
            |vessel|drug|product|device|man|woman|boy|girl|pair|couple|latter|former|move|deal
            |decision|proposal|plan|scheme|project|incident|\d+-year-old)\b(?!\ (?:of|to|that)\b)
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_PERSON = re.compile(r"(?i)\b(?:he|she|him|his|her)\b")
_OPENING_NAME = re.compile(r"\A(?:Mrs?|Ms|Dr)\b|\A(?!The\b|An?\b|In\b|On\b)[A-Z]\w+ [A-Z]\w")
_BREAKS_OFF = re.compile(
    r"(?:\b(?:Mrs?|Ms|Dr|Prof)\.|[,;:]|\b(?:an?|the|of|by|with|from|and|or|but|that|to|is|was))[*_]*\Z"
    r"|\A\d\d?[.)]\Z"
)
_NEGATION = re.compile(r"(?i)\b(?:not?|never|nothing|without)\b|n['’]t\b")
# A sentence still repeats another if no more than one of its words in this many is new.
_WORDS_FOR_ONE_NEW = 8


class Pronoun(NamedTuple):
    """`is_first` says that nothing stands before the pronoun but a word such as "Later,"."""

    word: str
    is_first: bool


def is_finished(sentence: str) -> bool:
    return bool(_FINISHED.search(without_citations(sentence).rstrip(" ")))


def early_pronoun(sentence: str) -> Pronoun | None:
    """The first pronoun among the sentence's first four words, in lower case."""
    found = _PRONOUN.match(sentence)
    if not found:
        return None
    return Pronoun(found["word"].lower(), bool(_ONE_ADVERB.fullmatch(found["before"])))


def leans_back(sentence: str) -> bool:
    """Whether it opens with a word that needs the sentence before, such as `He` or `But`."""
    pronoun = early_pronoun(sentence)
    return links_back(sentence) or bool(pronoun and pronoun.is_first)


def links_back(sentence: str) -> bool:
    """Whether it opens with a link to the sentence before, such as `But` or `Instead`."""
    return bool(_LINK.match(sentence))


def points_back(sentence: str) -> bool:
    """Whether an earlier sentence names whom it is about, as with `It`, `This` or `The firm`."""
    if _STAND_IN.match(sentence):
        return True
    return bool(_PERSON.search(sentence)) and not _OPENING_NAME.match(sentence)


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
