"""Which settings to try next.

The sampler is seeded and lives in memory. A resumed run replays it against the stored results,
so it makes exactly the choices of a run that was never stopped.
"""

import itertools
import random
from collections.abc import Callable, Mapping
from typing import Any

import optuna

from cpmi_fairseq.tuning.space import Choice, Dimension, Space, rounded

# Spread over the whole space, before TPE closes in on the best of them.
_COARSE_TRIALS = 8

Point = Mapping[str, Any]


def grid(space: Space) -> list[Point] | None:
    """Every point of a space that has no range."""
    lists = [dimension.values for dimension in space.values() if isinstance(dimension, Choice)]
    if len(lists) < len(space):
        return None
    return [dict(zip(space, values, strict=True)) for values in itertools.product(*lists)]


def maximize(merit: Callable[[Point], float], space: Space, *, trials: int, seed: int) -> None:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=_COARSE_TRIALS)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    for point in _latin_hypercube(space, seed):
        study.enqueue_trial(point)
    for _ in range(trials):
        trial = study.ask()
        study.tell(trial, merit({name: _suggest(trial, name, space[name]) for name in space}))


def _latin_hypercube(space: Space, seed: int) -> list[dict[str, Any]]:
    """Points spread evenly along each dimension, which a few random draws are not."""
    generator = random.Random(seed)
    shares = [(step + 0.5) / _COARSE_TRIALS for step in range(_COARSE_TRIALS)]
    columns = [
        [dimension.at(share) for share in generator.sample(shares, len(shares))]
        for dimension in space.values()
    ]
    return [dict(zip(space, values, strict=True)) for values in zip(*columns, strict=True)]


def _suggest(trial: optuna.Trial, name: str, dimension: Dimension) -> Any:
    if isinstance(dimension, Choice):
        return trial.suggest_categorical(name, dimension.values)
    low, high, log = dimension.low, dimension.high, dimension.logarithmic
    if dimension.whole:
        return trial.suggest_int(name, int(low), int(high), log=log)
    return min(max(rounded(trial.suggest_float(name, low, high, log=log)), low), high)
