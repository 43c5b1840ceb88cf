"""What makes one setting better than another. Each is judged against plain beam search."""

import math
from dataclasses import dataclass
from typing import Protocol

from cpmi_fairseq.metrics.metric import Measure
from cpmi_fairseq.metrics.rouge import ROUGE_L
from cpmi_fairseq.tuning.trial import INITIAL_SCORE, Trial

# Below any share, and so below the merit of every setting within the allowed loss.
_OUT_OF_BOUNDS = -2.0


class Goal(Protocol):
    @property
    def measure(self) -> Measure:
        """The measure that this objective trades against ROUGE-L."""

    @property
    def description(self) -> str: ...

    def merit(self, trial: Trial, baseline: Trial) -> float:
        """How good a trial is, beside beam search. Higher is better."""

    def rouge_floor(self, baseline: Trial) -> float | None:
        """The ROUGE-L below which a setting cannot win, if there is one."""


@dataclass(frozen=True)
class MostFaithful:
    measure: Measure
    max_rouge_loss: float

    @property
    def description(self) -> str:
        return (
            f"{'lowest' if self.measure.lower_is_better else 'highest'} “{self.measure.label}” "
            f"within {self.max_rouge_loss:g} ROUGE-L of beam search"
        )

    def merit(self, trial: Trial, baseline: Trial) -> float:
        shortfall = self.rouge_floor(baseline) - trial.mean(ROUGE_L)
        share = trial.mean(self.measure)
        if shortfall > 0 or math.isnan(share):
            # Graded, so that the sampler can find its way back.
            return _OUT_OF_BOUNDS - max(shortfall, 0)
        return -share if self.measure.lower_is_better else share

    def rouge_floor(self, baseline: Trial) -> float:
        return baseline.mean(ROUGE_L) - self.max_rouge_loss


@dataclass(frozen=True)
class Paper:
    """The paper's weighted sum. Each term is divided by its size under beam search, where the
    two therefore contribute exactly `rouge_weight` to 1."""

    rouge_weight: float
    measure: Measure = INITIAL_SCORE

    @property
    def description(self) -> str:
        return (
            "ROUGE-L and the negated score of initial hallucinated tokens, each relative to "
            f"beam search, weighted {self.rouge_weight:g}:1"
        )

    def merit(self, trial: Trial, baseline: Trial) -> float:
        rouge, score = (
            trial.mean(measure) / (abs(baseline.mean(measure)) or 1)
            for measure in (ROUGE_L, INITIAL_SCORE)
        )
        return self.rouge_weight * rouge - score

    def rouge_floor(self, baseline: Trial) -> None:
        return None
