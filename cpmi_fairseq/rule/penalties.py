"""Penalties on names, numbers and other content words that the source lacks.

Names and numbers are matched as whole words, as `cpmi evaluate` counts them. A token is penalised
if it makes one that no source word begins with, or ends one that is only such a beginning.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from cpmi_fairseq.text.names import WORD, is_name, source_keys, word_key
from cpmi_fairseq.text.words import FUNCTION_WORDS, stem

# Enough to hold the word in progress.
_TAIL_TOKENS = 12
_SEPARATORS = (".", ",")


class TokenWords:
    """What each token of a vocabulary does to words. Only its first word counts."""

    def __init__(self, surfaces: Sequence[str]) -> None:
        self.surfaces = surfaces
        # Tokens by their word's key: those that may be continued, and those that end it.
        self.open: dict[str, list[int]] = defaultdict(list)
        self.closed: dict[str, list[int]] = defaultdict(list)
        self.by_stem: dict[str, list[int]] = defaultdict(list)
        words = [WORD.search(surface) for surface in surfaces]
        for token, word in enumerate(words):
            if word:
                key, rest = word_key(word[0]), word.string[word.end() :]
                goes_on = not rest or (word[0][0].isdigit() and rest in _SEPARATORS)
                (self.open if goes_on else self.closed)[key].append(token)
                self.by_stem[stem(key or word[0])].append(token)
        self.starts_name = torch.tensor([bool(w and is_name(w[0])) for w in words])
        self.starts_word = torch.tensor([bool(w) for w in words]) & ~self.starts_name
        self.joins_word = torch.tensor([surface[:1].isalnum() for surface in surfaces])
        self.joins_number = torch.tensor([surface[:1].isdigit() for surface in surfaces])
        self.separators: dict[str, list[int]] = {mark: [] for mark in _SEPARATORS}
        for token, surface in enumerate(surfaces):
            self.separators.get(surface, []).append(token)

    def spelling(self, keys: Iterable[str]) -> Iterator[int]:
        """The tokens that spell all of one of `keys`, or its beginning."""
        for key in keys:
            yield from self.closed.get(key, ())
            for end in range(1, len(key) + 1):
                yield from self.open.get(key[:end], ())


class _Source:
    def __init__(self, text: str, tokens: TokenWords) -> None:
        self._tokens = tokens
        self._keys = source_keys(text) | FUNCTION_WORDS
        spelt = list(tokens.spelling(self._keys))
        self._new_names = tokens.starts_name.clone()
        self._new_names[spelt] = False
        related = (token for key in self._keys for token in tokens.by_stem.get(stem(key), ()))
        self.new_words = tokens.starts_word.clone()
        self.new_words[[*spelt, *related]] = False

    def new_names(self, tail: str, joins: Tensor | None) -> Tensor:
        """Which tokens to penalise after the unfinished word `tail`, which `joins` continue."""
        if joins is None:
            return self._new_names
        if not is_name(tail):
            return self._new_names & ~joins
        key = word_key(tail)
        rests = [each[len(key) :] for each in self._keys if each.startswith(key) and each != key]
        # A word that no source word begins with has been paid for, and may end.
        cut_short = bool(rests) and key.rstrip(".") not in self._keys
        penalised = torch.ones_like(joins) if cut_short else self._new_names | joins
        continuing = torch.tensor(list(self._tokens.spelling(rests)), dtype=torch.long)
        penalised[continuing[joins[continuing]]] = False
        if tail[0].isdigit() and tail[-1].isdigit():
            for rest in rests:
                penalised[self._tokens.separators["." if rest[0] == "." else ","]] = False
        return penalised


@dataclass(frozen=True)
class Penalties:
    tokens: TokenWords
    name: float
    word: float

    def start(self, documents: Sequence[str], beam: int) -> "PenalizedBatch":
        sources = [_Source(text, self.tokens) for text in documents]
        return PenalizedBatch(self, [source for source in sources for _ in range(beam)])

    def teacher_force(self, document: str, prefix: Tensor) -> Tensor:
        """[length, vocabulary], after each token of `prefix`."""
        tokens = prefix.tolist()
        prefixes = [tokens[: end + 1] for end in range(len(tokens))]
        sources = [_Source(document, self.tokens)] * len(tokens)
        return self.after(sources, prefixes).to(prefix.device)

    def after(self, sources: Sequence[_Source], prefixes: Sequence[list[int]]) -> Tensor:
        penalty = torch.empty(len(prefixes), len(self.tokens.surfaces))
        for row, source, prefix in zip(penalty, sources, prefixes, strict=True):
            tail = _unfinished("".join(self.tokens.surfaces[t] for t in prefix[-_TAIL_TOKENS:]))
            joins = None
            if tail:
                joins = self.tokens.joins_number if tail[0].isdigit() else self.tokens.joins_word
            torch.mul(source.new_names(tail, joins), self.name, out=row)
            if self.word:
                starting = source.new_words if joins is None else source.new_words & ~joins
                row.add_(starting, alpha=self.word)
        return penalty


@dataclass
class PenalizedBatch:
    penalties: Penalties
    sources: list[_Source]

    def step(self, tokens: Tensor) -> Tensor:
        """Nats to take off each next token: [rows, vocabulary]."""
        prefixes = tokens[:, -_TAIL_TOKENS:].tolist()
        return self.penalties.after(self.sources, prefixes).to(tokens.device)

    def reorder(self, order: Tensor) -> None:
        self.sources = [self.sources[row] for row in order.tolist()]


def _unfinished(text: str) -> str:
    """The last word, if the next token may continue it. A number may go on after `.` or `,`."""
    words = list(WORD.finditer(text))
    if not words:
        return ""
    word, rest = words[-1][0], text[words[-1].end() :]
    return word + rest if not rest or (word[0].isdigit() and rest in _SEPARATORS) else ""
