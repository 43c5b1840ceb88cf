"""The plain look-up: names and numbers of a summary that its source lacks."""

import re
import unicodedata

from cpmi_fairseq.text.sentences import split_sentences
from cpmi_fairseq.text.words import FUNCTION_WORDS, without_accents

WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_][^\W_]*")


def names(summary: str) -> list[str]:
    """Capitalised words and numbers, but for a function word that opens a sentence."""
    return [
        word
        for sentence in split_sentences(unicodedata.normalize("NFC", summary))
        for place, word in enumerate(WORD.findall(sentence))
        if is_name(word) and not (place == 0 and word.lower() in FUNCTION_WORDS)
    ]


def unsupported_names(document: str, summary: str) -> list[str]:
    """Whole words are compared, without case, accents or thousands separators."""
    known = source_keys(document)
    return [name for name in names(summary) if word_key(name) not in known]


def is_name(word: str) -> bool:
    return word[0].isupper() or word[0].isdigit()


def source_keys(document: str) -> set[str]:
    words = set(WORD.findall(unicodedata.normalize("NFC", document)))
    return set(map(word_key, words)) - {""}


def word_key(word: str) -> str:
    return without_accents(word.casefold()).replace(",", "")
