"""Penalties on names, numbers and other content words that the source lacks.

Names and numbers are matched as whole words, as `cpmi evaluate` counts them. A token is penalised
if it makes one that no source word begins with, or ends one that is only such a beginning.
"""

import bisect
import re
import sys
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from cpmi_fairseq.core.recent import recent
from cpmi_fairseq.rule.token_words import SEPARATORS, TokenWords, joined, root, split_unfinished
from cpmi_fairseq.text import names
from cpmi_fairseq.text.names import BARE_WORD, is_name, word_key
from cpmi_fairseq.text.words import FUNCTION_WORDS

# Enough to hold the word in progress and the punctuation before it, even a byte at a time.
_TAIL_TOKENS = 40
_LIST_NUMBER = re.compile(r"\d\d?\.?")


class _Source:
    """Which tokens would make a word that one document lacks."""

    def __init__(self, text: str, tokens: TokenWords) -> None:
        self._tokens = tokens
        self._keys = names.source_keys(text) | names.quantity_keys(text)
        self._sorted_keys = sorted(self._keys)
        spelt = list(tokens.spelling(self._keys))
        self._new_names = tokens.starts_name & ~tokens.is_i
        self._new_names[spelt] = False
        related = (
            t for key in self._keys | FUNCTION_WORDS for t in tokens.by_root.get(root(key), ())
        )
        self.new_words = tokens.starts_word.clone()
        self.new_words[[*spelt, *tokens.spelling(FUNCTION_WORDS), *related]] = False

    def starting_new_names(self, text: str) -> Tensor:
        """The tokens that would start a new name, if they started a word after `text`."""
        new = self._new_names
        if names.opens_sentence(text, len(text)):
            new = new & ~self._tokens.opens_sentence
        if names.opens_line(text, len(text)):
            new = new & ~self._tokens.numbers_a_list
        return new

    def new_names(self, text: str, tail: str, joins: Tensor) -> Tensor:
        """The tokens to penalise after `text`, whose last word `tail` the `joins` continue."""
        tokens, starting = self._tokens, self.starting_new_names(text)
        if not is_name(tail):
            return starting & ~joins
        key, start = word_key(tail), len(text) - len(tail)
        is_first = names.opens_sentence(text, start)
        openers = [each for each in names.OPENERS if is_first and each.startswith(key)]
        possible = [*self._keys_from(key), *([] if tail[1:].isupper() else openers)]
        rests = [each[len(key) :] for each in possible if each != key]
        is_free = tail == "I" or (is_first and names.is_opener(tail))
        may_number_a_list = bool(_LIST_NUMBER.fullmatch(tail)) and names.opens_line(text, start)
        is_free |= may_number_a_list and tail.endswith(".")
        # A word that no source word begins with has been paid for, and may end.
        is_unpaid = bool(rests or openers) or may_number_a_list
        cut_short = is_unpaid and not is_free and key.rstrip(".") not in self._keys
        penalised = ~tokens.begins_letter if cut_short else starting | joins
        continuing = torch.tensor(list(tokens.spelling(rests)), dtype=torch.long)
        penalised[continuing[joins[continuing]]] = False
        if tail[0].isdigit() and tail[-1].isdigit():
            for rest in rests:
                penalised[tokens.separators["." if rest[0] == "." else ","]] = False
        if may_number_a_list and not is_free:
            penalised &= ~tokens.ends_list_number
            if len(tail) == 1:
                penalised &= ~(joins & tokens.is_digit)
        return penalised

    def finishing_new_names(self, tail: str, first_bytes: str) -> Tensor:
        """The tokens to penalise in the middle of a letter, which goes on from the word `tail`."""
        tokens = self._tokens
        penalised = torch.ones_like(tokens.joins_word)
        spared = [
            t for t in tokens.continuing if self._is_known(tail, first_bytes + tokens.surfaces[t])
        ]
        penalised[spared] = False
        return penalised

    def _is_known(self, tail: str, addition: str) -> bool:
        text, _ = split_unfinished(joined([tail, addition]))
        text = unicodedata.normalize("NFC", text)
        word = BARE_WORD.match(text)
        if word is None or not is_name(word[0]):
            return True
        key = word_key(word[0])
        return bool(self._keys_from(key)) if word.end() == len(text) else key in self._keys

    def _keys_from(self, beginning: str) -> list[str]:
        keys, past_all = self._sorted_keys, beginning + chr(sys.maxunicode)
        return keys[bisect.bisect_left(keys, beginning) : bisect.bisect_left(keys, past_all)]


# Second tries, and the parts of a long document, come back to the same text.
_source_of = recent(64)(_Source)


@dataclass(frozen=True)
class Penalties:
    tokens: TokenWords
    name: float
    word: float

    def start(self, documents: Sequence[str], beam: int) -> "PenalizedBatch":
        sources = [_source_of(text, self.tokens) for text in documents]
        return PenalizedBatch(self, [source for source in sources for _ in range(beam)])

    def teacher_force(self, document: str, prefix: Tensor) -> Tensor:
        """[length, vocabulary], after each token of `prefix`."""
        tokens = prefix.tolist()
        prefixes = [tokens[: end + 1] for end in range(len(tokens))]
        sources = [_source_of(document, self.tokens)] * len(tokens)
        return self.after(sources, prefixes, prefix.device)

    def after(
        self,
        sources: Sequence[_Source],
        prefixes: Sequence[list[int]],
        device: torch.device | None = None,
    ) -> Tensor:
        """Only the masks of penalised tokens travel to `device`, where they become nats."""
        if not prefixes:
            return torch.empty(0, len(self.tokens.surfaces), device=device)
        new_names, new_words = zip(*map(self._masks, sources, prefixes), strict=True)
        penalty = torch.stack(new_names).to(device).float().mul_(self.name)
        return (
            penalty.add_(torch.stack(new_words).to(device), alpha=self.word)
            if self.word
            else penalty
        )

    def _masks(self, source: _Source, prefix: list[int]) -> tuple[Tensor, Tensor]:
        """The tokens that would make a new name after `prefix`, and those for another new word."""
        tokens = self.tokens
        text = joined(tokens.surfaces[token] for token in prefix[-_TAIL_TOKENS:])
        text, first_bytes = split_unfinished(text)
        text = unicodedata.normalize("NFC", text)
        tail = _unfinished_word(text)
        if first_bytes:
            return source.finishing_new_names(tail, first_bytes), torch.zeros_like(source.new_words)
        if not tail:
            return source.starting_new_names(text), source.new_words
        joins = tokens.joins_number if tail[0].isdigit() else tokens.joins_word
        return source.new_names(text, tail, joins), source.new_words & ~joins


@dataclass
class PenalizedBatch:
    penalties: Penalties
    sources: list[_Source]

    def step(self, tokens: Tensor) -> Tensor:
        """Nats to take off each next token: [rows, vocabulary]."""
        prefixes = tokens[:, -_TAIL_TOKENS:].tolist()
        return self.penalties.after(self.sources, prefixes, tokens.device)

    def reorder(self, order: Tensor) -> None:
        self.sources = [self.sources[row] for row in order.tolist()]


def _unfinished_word(text: str) -> str:
    """The last word, if the next token may continue it. A number may go on after `.` or `,`."""
    words = list(BARE_WORD.finditer(text))
    if not words:
        return ""
    word, rest = words[-1][0], text[words[-1].end() :]
    return word + rest if not rest or (word[0].isdigit() and rest in SEPARATORS) else ""
