"""The step interface: all that the search and the scorer know of a model."""

from collections.abc import Callable, Sequence
from typing import Protocol

import torch
from torch import Tensor

# (layer number, projected tokens) -> attended values [tokens, width]
Attend = Callable[[int, Tensor], Tensor]


class Decoding(Protocol):
    """One batch in progress. Its rows are hypotheses, `beam` adjacent ones for each document."""

    def step(self, tokens: Tensor, rows: Tensor | None = None) -> Tensor:
        """Float32 next-token logits [rows, vocabulary], which the caller may overwrite.

        `tokens` is [all rows, length] and longer at every call, perhaps by more than one.
        `rows` picks the rows wanted, by default all.
        """

    def reorder(self, order: Tensor) -> None:
        """Row i continues the former row order[i]. Documents left out are finished."""


class Stepper(Protocol):
    """A model. A source is its encoder's input, or a causal summarizer's prompt.

    A language model takes only the number of documents from `sources`. The first token of every
    row is the search's start token, which a model may replace with its own.
    """

    device: torch.device
    max_source_tokens: int
    max_target_tokens: int

    def start(self, sources: Sequence[Tensor], beam: int) -> Decoding:
        """Begin on unpadded sources."""

    def teacher_force(self, source: Tensor, prefix: Tensor) -> Tensor:
        """Float32 logits [length, vocabulary] after each token of `prefix`."""

    def bytes_needed(self, source_tokens: int, beam: int, max_len: int) -> int:
        """Roughly what decoding one such document keeps in memory."""
