"""What decoding needs to know about a model's tokens, in the model's own ids."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property

# GPT-2 has the first as one token and splits the second in four. Other vocabularies do not.
_GPT2_PROBES = {"rawdownloadcloneembedreportprint": 1, "Unbelievably": 4}


class Vocabulary(ABC):
    # The number of logits that the model gives.
    size: int
    # The tokens that end a summary. The search ends on the first.
    stops: tuple[int, ...]
    # The token for text that cannot be spelt, if there is one.
    unknown: int | None
    # Tokens that are never chosen, since they stand for no text.
    banned: list[int]
    # The start marker, if it is among the banned tokens.
    bos: int | None = None

    @abstractmethod
    def encode(self, text: str) -> list[int]:
        """The tokens of `text`, without markers. `</s>` or the like in it stays text."""

    @abstractmethod
    def decode(self, tokens: list[int]) -> str:
        """The text of `tokens`, without markers."""

    @abstractmethod
    def spell(self, token: int) -> str:
        """The token as its tokenizer writes it, such as `Ġword`, `▁word` or `wor@@`."""

    @abstractmethod
    def token_bytes(self) -> list[bytes]:
        """Each token's UTF-8, with its spaces. A marker is a space."""

    def text(self, tokens: Iterable[int]) -> str:
        """`decode`, without the characters of which the model wrote only some bytes."""
        return self.decode(list(tokens)).replace("\N{REPLACEMENT CHARACTER}", "").strip()

    def without_reasoning(self, tokens: list[int], document: str) -> list[int] | None:
        """The tokens of the answer alone if a model marked some of `tokens` as reasoning."""
        return None

    @cached_property
    def surfaces(self) -> list[str]:
        """Each token's text. A byte that is only part of a character is a lone surrogate."""
        return [each.decode("utf-8", "surrogateescape") for each in self.token_bytes()]

    @cached_property
    def token_of(self) -> dict[str, int]:
        """The inverse of `spell`."""
        return {self.spell(token): token for token in range(self.size)}

    @cached_property
    def is_gpt2(self) -> bool:
        """Whether text is split as GPT-2 splits it, so that GPT-2 can be the prior."""
        return all(len(self.encode(text)) == count for text, count in _GPT2_PROBES.items())
