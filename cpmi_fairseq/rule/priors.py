"""A prior gives log q for a prefix, without the source."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor

from cpmi_fairseq.engine.stepper import Decoding, Stepper
from cpmi_fairseq.rule.objective import mean_distribution

# From a source to the little of it that a prior may see.
Hint = Callable[[Tensor], Tensor]

_JUST_BELOW_ZERO = -1e-30


class Prior(Protocol):
    @property
    def steppers(self) -> Sequence[Stepper]: ...

    @property
    def prompt_tokens(self) -> int:
        """Positions that it needs beyond the summary's."""

    def start(self, sources: Sequence[Tensor], beam: int) -> Decoding:
        """A decoding whose steps give log q."""

    def teacher_force(self, source: Tensor, prefix: Tensor) -> Tensor:
        """Rows of log q that end with the one after the last token of `prefix`."""


@dataclass(frozen=True)
class LanguageModelPrior:
    """`absent` tokens stay out of the softmax and get log q = 0, which is no bonus.

    With `skips_bos`, the summarizer's forced token is not seen. `prompt` gives `prompt_tokens`
    tokens to put before the summary.
    """

    stepper: Stepper
    absent: Sequence[int] = ()
    skips_bos: bool = False
    prompt: Hint = lambda source: source[:0]
    prompt_tokens: int = 0

    @property
    def steppers(self) -> Sequence[Stepper]:
        return [self.stepper]

    def start(self, sources: Sequence[Tensor], beam: int) -> Decoding:
        prompts = torch.stack([self.prompt(source) for source in sources])
        decoding = self.stepper.start(sources, beam)
        return _LanguageModelDecoding(self, decoding, prompts.repeat_interleave(beam, dim=0))

    def teacher_force(self, source: Tensor, prefix: Tensor) -> Tensor:
        context = self.context(prefix, self.prompt(source))
        return self.normalize(self.stepper.teacher_force(source, context))

    def context(self, tokens: Tensor, prompts: Tensor) -> Tensor:
        return torch.cat([tokens[..., :1], prompts, tokens[..., 1 + self.skips_bos :]], dim=-1)

    def normalize(self, logits: Tensor) -> Tensor:
        absent = torch.tensor(self.absent, dtype=torch.long, device=logits.device)
        return _log_softmax(logits.index_fill_(1, absent, -math.inf)).index_fill_(1, absent, 0.0)


@dataclass
class _LanguageModelDecoding:
    prior: LanguageModelPrior
    decoding: Decoding
    prompts: Tensor

    def step(self, tokens: Tensor, rows: Tensor | None = None) -> Tensor:
        context = self.prior.context(tokens, self.prompts)
        return self.prior.normalize(self.decoding.step(context, rows))

    def reorder(self, order: Tensor) -> None:
        self.prompts = self.prompts[order]
        self.decoding.reorder(order)


@dataclass(frozen=True)
class SourcelessPrior:
    """The summarizer itself, reading `stand_in(source)`: its markers, and perhaps keywords."""

    steppers: Sequence[Stepper]
    stand_in: Hint
    prompt_tokens: int = 0

    def start(self, sources: Sequence[Tensor], beam: int) -> Decoding:
        stand_ins = [self.stand_in(source) for source in sources]
        return _SourcelessDecoding([each.start(stand_ins, beam) for each in self.steppers])

    def teacher_force(self, source: Tensor, prefix: Tensor) -> Tensor:
        members = [each.teacher_force(self.stand_in(source), prefix) for each in self.steppers]
        return _log_softmax(mean_distribution(members))


@dataclass
class _SourcelessDecoding:
    members: Sequence[Decoding]

    def step(self, tokens: Tensor, rows: Tensor | None = None) -> Tensor:
        return _log_softmax(mean_distribution([each.step(tokens, rows) for each in self.members]))

    def reorder(self, order: Tensor) -> None:
        for member in self.members:
            member.reorder(order)


def _log_softmax(logits: Tensor) -> Tensor:
    """Never exactly 0, which is kept for absent tokens."""
    return torch.log_softmax(logits, dim=1, out=logits).clamp_(max=_JUST_BELOW_ZERO)
