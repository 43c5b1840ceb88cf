"""The rule for a break between two English sentences. `segments` applies it to a text."""

import itertools
import re
from collections.abc import Iterator

from cpmi_fairseq.text.citations import CITATION
from cpmi_fairseq.text.markup import STRUCK
from cpmi_fairseq.text.words import SUPERSCRIPTS

_OPENERS = "\"'`([“‘*_"
_CLOSERS = "\"'\\)]”’*_"
# These lead into the next word, whatever its case.
_TITLES = re.compile(
    r"mrs?|ms|dr|prof|rev|hon|st|mt|gen|col|lt|sgt|capt|cpl|maj|det|insp|supt|gov|sen|rep"
    r"|vs?|cf|e\.g|i\.e|approx|[^\W\d]"
)
# These may also be the last word of a sentence.
_ABBREVIATIONS = re.compile(
    r"inc|ltd|corp|co|bros|dept|jr|sr|etc|al|ave|jan|feb|aug|sept?|oct|nov|dec"
    r"|(?:[a-z]{1,2}\.)+[a-z]"
)
_BEFORE_NUMBERS = re.compile(r"nos?|fig|vol|pp|mar|apr|jun|jul")
_SENTENCE_STARTERS = re.compile(
    r"The|An?|He|She|It|They|We|I|His|Her|Their|This|That|There|But|However|In|Mrs?\.?|Ms\.?"
)


def sentence_spans(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The start and end of each sentence of one block, which is `text[start:end]`."""
    block = text[start:end]
    cased, first = block != block.lower(), None
    # Struck words are dropped by their marks, so no sentence ends between those.
    whole = STRUCK.sub(lambda struck: "X" * len(struck[0]), _with_notes(block))
    for word, following in itertools.pairwise([*re.finditer(r"\S+", whole), None]):
        assert word
        first = word.start() if first is None else first
        if following is None or _is_boundary(word[0], following[0], cased):
            yield start + first, start + word.end()
            first = None


def _with_notes(block: str) -> str:
    """Citations become raised marks on the word before, so that each stays with its sentence."""
    parts, done = [], 0
    for citation in CITATION.finditer(block):
        kept = block[done : citation.start()].rstrip()
        kept = "" if done and kept in (",", ";") else kept
        parts += [kept, SUPERSCRIPTS[0] * (citation.end() - done - len(kept))]
        done = citation.end()
    return "".join([*parts, block[done:]])


def _is_boundary(word: str, following: str, cased: bool) -> bool:
    bare = word.lstrip(_OPENERS).rstrip(_CLOSERS + SUPERSCRIPTS)
    following = following.lstrip(_OPENERS)
    if not bare.endswith((".", "!", "?")) or not any(map(str.isalnum, following)):
        return False
    if bare.endswith("...") or (word[-1] in _CLOSERS and not bare.endswith(".")):
        return following[0].isupper()
    if not bare.endswith("."):
        return not (cased and following[0].islower())
    if word[-1] in "*_" and cased and following[0].islower():
        return False
    stem = bare[:-1].lower()
    if _TITLES.fullmatch(stem):
        return False
    if _ABBREVIATIONS.fullmatch(stem):
        return bool(_SENTENCE_STARTERS.fullmatch(following.rstrip(",")))
    return not (_BEFORE_NUMBERS.fullmatch(stem) and following[0].isdigit())
