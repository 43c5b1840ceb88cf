"""What each token of a vocabulary does to the words of a text."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

import torch
from torch import Tensor

from cpmi_fairseq.text.names import BARE_WORD, OPENERS, is_name, word_key

SEPARATORS = (".", ",")

# First bytes of characters that are never part of a word: ° and £, quotes and dashes, emoji.
_SYMBOL_LEADS = (b"\xc2", b"\xe2", b"\xf0")
_FIRST_RAW, _LAST_RAW, _LAST_CONTINUING = "\udc80", "\udcff", "\udcbf"
_SUFFIX, _ROOT_LENGTH = re.compile(r"(?<=\w{3})(?:ing|ed|es|s|e|ly)$"), 6


def root(key: str) -> str:
    """The first letters of a word's stem, which a token that only begins the word has too."""
    return key if key[0].isdigit() else _SUFFIX.sub("", key)[:_ROOT_LENGTH]


def joined(surfaces: Iterable[str]) -> str:
    """The text of several tokens, in which the bytes of one character have found each other."""
    return _bytes("".join(surfaces)).decode("utf-8", "surrogateescape")


def split_unfinished(text: str) -> tuple[str, str]:
    """`text`, and the first bytes of a letter at its end. Those of a symbol count as a space."""
    end = len(text)
    while end and _FIRST_RAW <= text[end - 1] <= _LAST_RAW:
        end -= 1
    if _bytes(text[end:]).startswith(_SYMBOL_LEADS):
        return text[:end] + " ", ""
    return text[:end], text[end:]


class TokenWords:
    """Only a token's first word counts. Masks are [vocabulary]."""

    def __init__(self, surfaces: Sequence[str]) -> None:
        self.surfaces = surfaces
        # Tokens by their word's key: those that may be continued, and those that end it.
        self.open: dict[str, list[int]] = defaultdict(list)
        self.closed: dict[str, list[int]] = defaultdict(list)
        self.by_root: dict[str, list[int]] = defaultdict(list)
        texts, raw = zip(*map(split_unfinished, surfaces), strict=True)
        words = [match[0] if match else "" for match in map(BARE_WORD.search, texts)]
        for token, (text, word) in enumerate(zip(texts, words, strict=True)):
            if word:
                key, rest = word_key(word), text.partition(word)[2]
                goes_on = not rest or (word[0].isdigit() and rest in SEPARATORS)
                (self.open if goes_on else self.closed)[key].append(token)
                self.by_root[root(key or word)].append(token)
        self._longest = max(map(len, self.open), default=0)
        self.starts_name = _mask(words, lambda word: word and is_name(word))
        self.starts_word = _mask(words, bool) & ~self.starts_name
        self.opens_sentence = torch.zeros(len(words), dtype=torch.bool)
        self.opens_sentence[[t for t in self.spelling(OPENERS) if not words[t][1:].isupper()]] = (
            True
        )
        self.is_i = _mask(words, lambda word: word == "I")
        self.numbers_a_list = _mask(words, lambda word: word.isdigit() and len(word) <= 2)
        self.is_digit = _mask(words, lambda word: word.isdigit() and len(word) == 1)
        self.joins_word = _mask(texts, lambda text: text[:1].isalnum())
        self.joins_number = _mask(texts, lambda text: text[:1].isdigit())
        self.ends_list_number = _mask(texts, lambda text: text.startswith((".", ")")))
        # Tokens that start in the middle of a character.
        self.continuing = [
            token
            for token, each in enumerate(surfaces)
            if _FIRST_RAW <= each[:1] <= _LAST_CONTINUING
        ]
        # Tokens that only begin a letter, and so do not yet show what word they make.
        self.begins_letter = torch.tensor(
            [bool(r) and not t for t, r in zip(texts, raw, strict=True)]
        )
        self.separators = {
            mark: [token for token, each in enumerate(surfaces) if each == mark]
            for mark in SEPARATORS
        }

    def spelling(self, keys: Iterable[str]) -> Iterator[int]:
        """The tokens that spell all of one of `keys`, or its beginning."""
        for key in keys:
            yield from self.closed.get(key, ())
            for end in range(1, min(len(key), self._longest) + 1):
                yield from self.open.get(key[:end], ())


def _mask(texts: Sequence[str], holds: Callable[[str], object]) -> Tensor:
    return torch.tensor([bool(holds(text)) for text in texts])


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
