"""The plain look-up: names and numbers of a summary that its source lacks."""

import re
import unicodedata

from cpmi_fairseq.data.sentences import split_sentences
from cpmi_fairseq.metrics.detection.text import FUNCTION_WORDS, without_accents

_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_][^\W_]*")


def names(summary: str) -> list[str]:
    """Capitalised words and numbers, but for a function word that opens a sentence."""
    return [
        word
        for sentence in split_sentences(unicodedata.normalize("NFC", summary))
        for place, word in enumerate(_WORD.findall(sentence))
        if (word[0].isupper() or word[0].isdigit())
        and not (place == 0 and word.lower() in FUNCTION_WORDS)
    ]


def unsupported_names(document: str, summary: str) -> list[str]:
    """Whole words are compared, without case, accents or thousands separators."""
    known = {_key(word) for word in _WORD.findall(unicodedata.normalize("NFC", document))}
    return [name for name in names(summary) if _key(name) not in known]


def _key(word: str) -> str:
    return without_accents(word.casefold()).replace(",", "")
