"""The rule, score(y) = log p(y) − λ · 1[H(p) ≥ τ] · log q(y), and its options."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from cpmi_fairseq.core.settings import Settings

# On a CPU, this many logits at a time keep the passes over them in its cache.
_CPU_LOGITS_PER_PASS = 1 << 18
# Finite, so that the search can go on where a length limit or blocking bars every other token.
IMPLAUSIBLE = 50.0


@dataclass(frozen=True)
class Step:
    """The rule applied to some rows: score = logprobs + bonus − penalty."""

    logprobs: Tensor  # [rows, vocabulary]
    entropy: Tensor  # [rows]
    gated: Tensor  # [rows]
    bonus: Tensor  # [gated rows, vocabulary]
    penalty: Tensor | None  # [rows, vocabulary]

    def scores(self, out: Tensor | None = None) -> Tensor:
        """[rows, vocabulary], never sharing memory with `logprobs`."""
        scores = self.logprobs.clone() if out is None else out.copy_(self.logprobs)
        scores.index_add_(0, self.gated.nonzero()[:, 0], self.bonus)
        return scores if self.penalty is None else scores.sub_(self.penalty)

    def of_tokens(self, rows: Tensor, tokens: Tensor) -> Tensor:
        """[len(rows), 4]: logprob, entropy, gate and score of tokens[i] in row rows[i]."""
        logprob, gated = self.logprobs[rows, tokens], self.gated[rows]
        among_gated = (self.gated.cumsum(dim=0) - 1)[rows]
        score = logprob.clone()
        score[gated] += self.bonus[among_gated[gated], tokens[gated]]
        if self.penalty is not None:
            score -= self.penalty[rows, tokens]
        return torch.stack([logprob, self.entropy[rows], gated.float(), score], dim=1)


@dataclass(frozen=True)
class Objective:
    lambda_: float
    tau: float
    temperature: float = 1.0
    renormalize: bool = False
    adaptive: bool = False
    plausibility: float = 0.0

    @classmethod
    def of(cls, settings: Settings, temperature: float = 1.0) -> "Objective":
        options = settings.renormalize, settings.adaptive, settings.plausibility
        return cls(settings.lambda_, settings.tau, temperature, *options)

    @property
    def uses_prior(self) -> bool:
        return (self.lambda_ > 0 or self.adaptive) and self.tau < math.inf

    def __call__(
        self,
        logits: Sequence[Tensor],
        prior: Callable[[Tensor], Tensor],
        penalty: Tensor | None = None,
    ) -> Step:
        """Apply the rule to each ensemble member's logits. It overwrites them, and log q.

        `prior(rows)` gives log q, and is asked only about gated rows. With λ = 0 no gate opens.
        """
        logprobs, entropy = _distribution(logits, self.temperature)
        gated = entropy >= (self.tau if self.uses_prior else math.inf)
        rows = gated.nonzero()[:, 0]
        if not len(rows):
            return Step(logprobs, entropy, gated, logprobs[:0], penalty)
        bonus = prior(rows)
        if not (self.renormalize or self.adaptive or self.plausibility):
            return Step(logprobs, entropy, gated, bonus.mul_(-self.lambda_), penalty)
        size = _rows_per_pass(logprobs)
        for some, log_q in zip(rows.split(size), bonus.split(size), strict=True):
            own_penalty = 0.0 if penalty is None else penalty[some]
            log_q.copy_(self._bonus(logprobs[some], log_q, own_penalty))
        return Step(logprobs, entropy, gated, bonus, penalty)

    def _bonus(self, log_p: Tensor, log_q: Tensor, penalty: Tensor | float) -> Tensor:
        weight: Tensor | float = self.lambda_
        if self.adaptive:
            weight = _jensen_shannon(log_p, log_q).clamp_(min=self.lambda_)
        bonus = ((log_p - log_q) if self.renormalize else -log_q).mul_(weight)
        if self.plausibility:
            # After the penalty, or a confident invention would leave nothing else to choose.
            kept = log_p - penalty
            floor = kept.amax(dim=1, keepdim=True) + math.log(self.plausibility)
            bonus.add_(kept < floor, alpha=-IMPLAUSIBLE)
        if self.renormalize:
            bonus -= (log_p + bonus).logsumexp(dim=1, keepdim=True)
        return bonus


def mean_distribution(members: Sequence[Tensor]) -> Tensor:
    """Logits of the mean of the members' distributions."""
    if len(members) == 1:
        return members[0]
    return torch.stack([member.log_softmax(dim=1) for member in members]).logsumexp(dim=0)


def _distribution(members: Sequence[Tensor], temperature: float) -> tuple[Tensor, Tensor]:
    """log p and its entropy."""
    if temperature != 1:
        members = [logits.div_(temperature) for logits in members]
    logits = mean_distribution(members)
    entropy = []
    for part in logits.split(_rows_per_pass(logits)):
        torch.log_softmax(part, dim=1, out=part)
        # nansum counts 0 · −∞ as 0.
        entropy.append(part.exp().mul_(part).nansum(dim=1))
    return logits, torch.cat(entropy).neg_().clamp_(min=0)


def _jensen_shannon(log_p: Tensor, log_q: Tensor) -> Tensor:
    """[rows, 1], in nats. A log q of exactly 0 marks a token that the prior lacks."""
    p, q = log_p.exp(), log_q.exp().masked_fill_(log_q == 0, 0)
    log_mean = (p + q).div_(2).clamp_(min=1e-38).log_()
    return (p * (log_p - log_mean) + q * (log_q - log_mean)).nansum(dim=1, keepdim=True) / 2


def _rows_per_pass(logits: Tensor) -> int:
    return max(1, _CPU_LOGITS_PER_PASS // logits.size(1)) if logits.is_cpu else len(logits)
