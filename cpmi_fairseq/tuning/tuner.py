"""The search from start to end: beam search, a few fixed points, then the space."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from cpmi_fairseq.core.presets import PRESETS
from cpmi_fairseq.core.settings import PRIOR, Settings
from cpmi_fairseq.tuning.goals import Goal
from cpmi_fairseq.tuning.search import Point, grid, maximize
from cpmi_fairseq.tuning.space import DEFAULT_TRIALS, Space
from cpmi_fairseq.tuning.trial import Trial


@dataclass(frozen=True)
class Tuning:
    """A finished search and its trials, of which the first is plain beam search."""

    objective: Goal
    space: Space
    seed: int
    trials: Sequence[Trial]

    @property
    def baseline(self) -> Trial:
        return self.trials[0]

    @cached_property
    def best(self) -> Trial:
        """The trial of highest merit. A tie goes to the earlier one, and so to beam search."""
        return max(self.trials, key=self.merit)

    def merit(self, trial: Trial) -> float:
        return self.objective.merit(trial, self.baseline)


def beam_search(settings: Settings) -> Settings:
    return settings.updated({**PRESETS["beam"], "prior": settings.prior})


def tune(
    run_trial: Callable[[Settings], Trial],
    objective: Goal,
    start: Settings,
    space: Space,
    *,
    first: Sequence[Point] = (),
    trials: int | None = None,
    seed: int,
) -> Tuning:
    """Try `first`, then the space, as changes to `start`. Beam search is not one of `trials`.

    A space without ranges is tried in full, unless `trials` is too small for that.
    """
    baseline = run_trial(beam_search(start))
    tried = {baseline.settings: baseline}

    def merit(point: Point) -> float:
        settings = start.updated(point)
        if not settings.uses_prior:
            # Every such prior is the same search.
            settings = settings.updated(baseline.settings.to_json(PRIOR))
        if settings not in tried:
            tried[settings] = run_trial(settings)
        return objective.merit(tried[settings], baseline)

    everything = grid(space)
    if everything is not None and (trials is None or len(everything) <= trials):
        for point in everything:
            merit(point)
    else:
        trials = trials or DEFAULT_TRIALS
        for point in first[:trials]:
            merit(point)
        maximize(merit, space, trials=trials - len(first), seed=seed)
    return Tuning(objective, space, seed, list(tried.values()))
