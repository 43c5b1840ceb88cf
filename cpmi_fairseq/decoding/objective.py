"""The rule: score(y) = log p(y) − λ · 1[H(p) ≥ τ] · log q(y)."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

# On a CPU, this many logits at a time keep the passes over them in its cache.
_CPU_LOGITS_PER_PASS = 1 << 18


@dataclass(frozen=True)
class Step:
    """The rule applied to some rows. `lm_logprobs` covers only the gated ones."""

    logprobs: Tensor  # [rows, vocabulary]
    entropy: Tensor  # [rows]
    gated: Tensor  # [rows]
    lm_logprobs: Tensor  # [gated rows, vocabulary]
    weight: float

    def scores(self, out: Tensor | None = None) -> Tensor:
        """[rows, vocabulary], never sharing memory with `logprobs`."""
        scores = self.logprobs.clone() if out is None else out.copy_(self.logprobs)
        return scores.index_add_(
            0, self.gated.nonzero()[:, 0], self.lm_logprobs, alpha=-self.weight
        )

    def of_tokens(self, rows: Tensor, tokens: Tensor) -> Tensor:
        """[len(rows), 4]: logprob, entropy, gate and score of tokens[i] in row rows[i]."""
        logprob, gated = self.logprobs[rows, tokens], self.gated[rows]
        among_gated = (self.gated.cumsum(dim=0) - 1)[rows]
        score = logprob.clone()
        score[gated] -= self.weight * self.lm_logprobs[among_gated[gated], tokens[gated]]
        return torch.stack([logprob, self.entropy[rows], gated.float(), score], dim=1)


@dataclass(frozen=True)
class Objective:
    lambda_: float
    tau: float
    temperature: float = 1.0

    @property
    def uses_prior(self) -> bool:
        return self.lambda_ > 0 and self.tau < math.inf

    def __call__(self, logits: Sequence[Tensor], prior: Callable[[Tensor], Tensor]) -> Step:
        """Apply the rule to each ensemble member's logits, which it overwrites.

        `prior(rows)` gives log q, and is asked only about gated rows. With λ = 0 no gate opens.
        """
        logprobs, entropy = _distribution(logits, self.temperature)
        gated = entropy >= (self.tau if self.uses_prior else math.inf)
        rows = gated.nonzero()[:, 0]
        lm_logprobs = prior(rows) if len(rows) else logprobs[:0]
        return Step(logprobs, entropy, gated, lm_logprobs, self.lambda_)


def _distribution(members: Sequence[Tensor], temperature: float) -> tuple[Tensor, Tensor]:
    """log p and its entropy; for an ensemble, p is the mean of the members' distributions."""
    if temperature != 1:
        members = [logits.div_(temperature) for logits in members]
    logits = members[0]
    if len(members) > 1:
        logits = torch.stack([member.log_softmax(dim=1) for member in members]).logsumexp(dim=0)
    rows = max(1, _CPU_LOGITS_PER_PASS // logits.size(1)) if logits.is_cpu else len(logits)
    entropy = []
    for part in logits.split(rows):
        torch.log_softmax(part, dim=1, out=part)
        # nansum counts 0 · −∞ as 0.
        entropy.append(part.exp().mul_(part).nansum(dim=1))
    return logits, torch.cat(entropy).neg_().clamp_(min=0)
