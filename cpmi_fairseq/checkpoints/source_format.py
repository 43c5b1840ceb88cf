"""How a document reaches a model: cut to fit, then wrapped in a prompt and markers."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from cpmi_fairseq.checkpoints.legibility import legibility_warnings
from cpmi_fairseq.checkpoints.vocabulary import Vocabulary
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.settings import DOCUMENT

# Two documents that share no token, so what their encodings share is the wrapping.
_PROBES = ("a", "1")


@dataclass(frozen=True)
class ModelInput:
    """`tokens` are what the model reads. `length` counts the whole document's, and no others."""

    tokens: list[int]
    text: str
    length: int
    truncated: bool = False
    warnings: Sequence[str] = ()


@dataclass(frozen=True)
class SourceFormat:
    """`tokenize` turns a prompt into the model's whole input, markers and chat template included.

    `as_text` spells out the control tokens that it found inside a document. `limit` counts all
    tokens.
    """

    vocabulary: Vocabulary
    tokenize: Callable[[str, str], list[int]]
    limit: int
    prompt: str = DOCUMENT
    as_text: Callable[[Sequence[int]], list[int]] = list
    # Whether the summary goes on from the prompt's last word, as after "TL;DR:".
    is_completed: bool = False
    # What ends the input of a thinking model, so that it answers without reasoning first.
    empty_thought: str = ""
    # Whether the prompt is a user's turn, which may hold instructions.
    is_chat: bool = False

    def with_prompt(self, prompt: str, limit: int) -> "SourceFormat":
        changed = dataclasses.replace(self, prompt=prompt, limit=min(limit, self.limit))
        if changed.room < 1:
            raise CpmiError(
                f"the prompt takes {changed.limit - changed.room:,} tokens, which leaves the "
                f"document none of the {changed.limit:,} that the model reads"
            )
        return changed

    @property
    def room(self) -> int:
        """The most tokens of a document that fit."""
        return self.limit - sum(map(len, self._wrapping))

    @property
    def summary_lead(self) -> str:
        """What a model writes before a summary's first word."""
        return " " if self.is_completed and not self.prompt[-1].isspace() else ""

    def wrap(self, text: str) -> ModelInput:
        # Tokenized whole, as the model's users do it, since tokens can span the document's ends.
        whole = self.tokenize(self.prompt, text)
        head, tail = self._wrapping
        start = _shared(whole, head)
        end = len(whole) - _shared(whole[start:][::-1], tail[::-1])
        document = self.as_text(whole[start:end])
        tokens = [*whole[:start], *document, *whole[end:]]
        truncated = len(tokens) > self.limit
        if truncated:
            tokens = [*tokens[: self.limit - len(tail)], *tail]
        warnings = legibility_warnings(text, document, self.vocabulary)
        return ModelInput(tokens, text, len(document), truncated, warnings)

    def around(self, tokens: Sequence[int]) -> list[int]:
        """The input for a document of these few tokens, or of none."""
        head, tail = self._wrapping
        return [*head, *tokens, *tail] if tokens else self.tokenize(self.prompt, "")

    def document_in(self, tokens: Sequence[int]) -> list[int]:
        """The document's part of a model's input."""
        head, tail = self._wrapping
        return list(tokens[len(head) : len(tokens) - len(tail)])

    @cached_property
    def _wrapping(self) -> tuple[list[int], list[int]]:
        one, other = (self.tokenize(self.prompt, probe) for probe in _PROBES)
        if one == other:  # A vocabulary of whole words may know neither.
            other = self.tokenize(self.prompt, "")
        return one[: _shared(one, other)], one[len(one) - _shared(one[::-1], other[::-1]) :]


def filled(prompt: str, document: str) -> str:
    """Other braces, in either text, stay as they are."""
    before, _, after = prompt.partition(DOCUMENT)
    return before + document + after


def _shared(one: list[int], other: list[int]) -> int:
    """The length of the beginning that the two have in common."""
    differences = (place for place, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))
