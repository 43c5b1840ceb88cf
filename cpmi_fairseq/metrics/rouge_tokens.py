"""ROUGE's tokens for texts that rouge-score cannot read: it keeps only a to z and 0 to 9."""

import unicodedata
from collections.abc import Callable

import regex

# In these scripts no space marks a word, so each character with its marks is a token.
_UNSPACED = r"[\p{Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_WORD_CHARACTER = r"[\p{L}\p{M}\p{N}]"
_TOKEN = regex.compile(
    rf"[{_WORD_CHARACTER}&&{_UNSPACED}]\p{{M}}*|[{_WORD_CHARACTER}--{_UNSPACED}]+", regex.V1
)
_BEYOND_LATIN_1 = regex.compile(r"[\p{L}--\x00-\xff]", regex.V1)
_NAME = regex.compile(r"[\p{Lu}&&\p{Latin}]\p{Ll}", regex.V1)
# English may quote a foreign word, and must still get the figures that everyone else reports.
_LEAST_FOREIGN_SHARE = 0.1


def needs_unicode_tokens(reference: str) -> bool:
    """Whether a tenth of its words, names such as Dvořák apart, have a letter beyond Latin-1."""
    words = _words(reference)
    foreign = sum(bool(_BEYOND_LATIN_1.search(word)) and not _NAME.match(word) for word in words)
    nothing_else = bool(words) and not regex.search("[A-Za-z0-9]", reference)
    return nothing_else or foreign >= max(1, _LEAST_FOREIGN_SHARE * len(words))


def unicode_tokens(text: str, stock_tokens: Callable[[str], list[str]]) -> list[str]:
    """Case-folded words. Those in ASCII go through `stock_tokens`, which stems them."""
    words = (word.casefold() for word in _words(text))
    return [token for word in words for token in (stock_tokens(word) if word.isascii() else [word])]


def _words(text: str) -> list[str]:
    return _TOKEN.findall(unicodedata.normalize("NFKC", text))
