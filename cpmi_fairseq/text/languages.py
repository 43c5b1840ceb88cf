"""Telling when a text is plainly not in English. A text that gives too few signs is not foreign."""

from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TYPE_CHECKING

import regex

from cpmi_fairseq.core.recent import recent

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

# Code, addresses, identifiers and JSON's keys are in no language.
_NO_LANGUAGE = regex.compile(
    r"""`[^`\n]{1,200}`
    |"\w{1,60}"\ ?:
    |(?<!\S)[!-~]{0,200}?(?:[_=@\\/<>{}]|[a-z]\.[a-z]|\w\()[!-~]*""",
    regex.VERBOSE,
)
_WORD = regex.compile(r"(?<![\p{L}\p{M}\d])\p{Latin}[\p{Latin}\p{M}'’]*+(?!\d)")
# A lone Greek letter is a symbol.
_OTHER_SCRIPT = regex.compile(r"(?V1)[[\p{L}\p{M}]--\p{Latin}--\p{Common}]{2,}")
# One of these says as much as several Latin letters do.
_DENSE = regex.compile(r"[\p{Han}\p{Hangul}\p{Hiragana}\p{Katakana}]")
_DENSE_WORTH = 3
_ONLY_ENGLISH = (
    "the and with that this from have were been would which their they she his you are not but "
    "it its to of for"
)
_ENGLISH_WORDS = frozenset(_ONLY_ENGLISH.split())
# Prose with this share of those words is English, and the model is not asked.
_ENGLISH_SHARE = 0.2
# The model's labels for text in no language, and for a pidgin that terse English resembles.
_NOT_FOREIGN = ("en", "zxx", "pcm")
# These join the parts of a name.
_PARTICLES = frozenset(
    ("de", "del", "della", "der", "di", "du", "da", "dos", "la", "van", "von", "y")
)
_FEWEST_WORDS, _MOST_WORDS_OF_A_NAME = 3, 4
_LEAST_ODDS, _LEAST_ODDS_WITHOUT_NAMES = 100, 4
_PIECE, _MOST_PIECES = 300, 60
_REMEMBERED_TEXTS = 128


def is_foreign(text: str) -> bool:
    """Whether a sentence or a short passage is in another language than English."""
    text = _NO_LANGUAGE.sub(" ", text)
    words = _WORD.findall(text)
    other = "".join(_OTHER_SCRIPT.findall(text))
    if len(other) + (_DENSE_WORTH - 1) * len(_DENSE.findall(other)) > sum(map(len, words)):
        return True
    if text.isupper() and len(words) > _MOST_WORDS_OF_A_NAME:
        words = [word.lower() for word in words]
    # Names look foreign in any language, so the words in lower case must look so too.
    common = [word for word in words if word.islower() and word not in _PARTICLES]
    if len(words) < _FEWEST_WORDS or not common:
        return False
    if sum(word.lower() in _ENGLISH_WORDS for word in words) >= _ENGLISH_SHARE * len(words):
        return False
    return _odds(words) >= _LEAST_ODDS and _odds(common) >= _LEAST_ODDS_WITHOUT_NAMES


@recent(_REMEMBERED_TEXTS)
def is_mostly_foreign(text: str) -> bool:
    """Whether most of a document is foreign, by pieces that are spread evenly over it."""
    starts = range(0, len(text), max(_PIECE, len(text) // _MOST_PIECES))
    pieces = [text[start : start + _PIECE] for start in starts]
    sizes = [sum(map(str.isalpha, piece)) for piece in pieces]
    foreign = sum(size for piece, size in zip(pieces, sizes, strict=True) if is_foreign(piece))
    return 2 * foreign > sum(sizes)


def _odds(words: list[str]) -> float:
    """How much likelier the likeliest other language is than English."""
    # A word that is said again, as in "omg omg omg", is no further sign.
    chances = dict(identifier().result().rank(" ".join(dict.fromkeys(words))))
    english = max(chances.pop(label, 0.0) for label in _NOT_FOREIGN)
    return max(chances.values()) / max(english, 1e-12)


@cache
def identifier() -> "Future[LanguageIdentifier]":
    """The model, which is unpacked on another thread from the first call on."""
    return ThreadPoolExecutor(1).submit(_load_identifier)


def _load_identifier() -> "LanguageIdentifier":
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
