"""Sentences of English text, cased or lowercased, with nothing to download."""

import re
from collections.abc import Iterator

_PARAGRAPH_BREAK = re.compile(r"\n\s*\n|\u2029")
_OPENERS = "\"'`([“‘"
_CLOSERS = "\"'\\)]”’"
# These lead into the next word, whatever its case.
_TITLES = re.compile(
    r"mrs?|ms|dr|prof|rev|hon|st|mt|gen|col|lt|sgt|capt|cpl|maj|det|insp|supt|gov|sen|rep"
    r"|vs?|cf|e\.g|i\.e|approx|[^\W\d]"
)
# These may also be the last word of a sentence.
_ABBREVIATIONS = re.compile(
    r"inc|ltd|corp|co|bros|dept|jr|sr|etc|ave|jan|feb|aug|sept?|oct|nov|dec|(?:[a-z]{1,2}\.)+[a-z]"
)
_BEFORE_NUMBERS = re.compile(r"nos?|fig|vol|pp|mar|apr|jun|jul")
_SENTENCE_STARTERS = re.compile(
    r"The|An?|He|She|It|They|We|I|His|Her|Their|This|That|There|But|However|In|Mrs?\.?|Ms\.?"
)


def split_sentences(text: str) -> list[str]:
    """Only whitespace is cut, so the sentences' words, in order, are `text.split()`."""
    cased = any(character.isupper() for character in text)
    return [
        " ".join(words)
        for paragraph in _PARAGRAPH_BREAK.split(text)
        for words in _sentences_of(paragraph.split(), cased)
    ]


def _sentences_of(words: list[str], cased: bool) -> Iterator[list[str]]:
    start = 0
    for end in range(1, len(words) + 1):
        if end == len(words) or _is_boundary(words[end - 1], words[end], cased):
            yield words[start:end]
            start = end


def _is_boundary(word: str, following: str, cased: bool) -> bool:
    bare = word.lstrip(_OPENERS).rstrip(_CLOSERS)
    following = following.lstrip(_OPENERS)
    if not bare.endswith((".", "!", "?")) or not any(map(str.isalnum, following)):
        return False
    if bare.endswith("...") or (word[-1] in _CLOSERS and not bare.endswith(".")):
        return following[0].isupper()
    if not bare.endswith("."):
        return not (cased and following[0].islower())
    stem = bare[:-1].lower()
    if _TITLES.fullmatch(stem):
        return False
    if _ABBREVIATIONS.fullmatch(stem):
        return bool(_SENTENCE_STARTERS.fullmatch(following.rstrip(",")))
    return not (_BEFORE_NUMBERS.fullmatch(stem) and following[0].isdigit())
