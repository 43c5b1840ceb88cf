"""One setting, and what was measured under it."""

from dataclasses import dataclass
from pathlib import Path

from cpmi_fairseq.core.settings import Settings
from cpmi_fairseq.metrics.metric import Measure, Tally
from cpmi_fairseq.metrics.statistics import estimate

INITIAL_SCORE = Measure("initial_score", "Score of initial tokens", lower_is_better=True)


@dataclass(frozen=True, eq=False)
class Trial:
    settings: Settings
    results: Path
    tallies: dict[Measure, list[Tally]]

    def mean(self, measure: Measure) -> float:
        return estimate(self.tallies[measure]).mean
