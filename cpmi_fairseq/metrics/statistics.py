"""Means with standard errors, and the paired bootstrap. The unit of sampling is the document."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cpmi_fairseq.metrics.metric import Tally

DEFAULT_RESAMPLES = 10_000
DEFAULT_SEED = 1

_DRAWS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Estimate:
    """A mean and its standard error. Either is NaN where there is too little data."""

    mean: float
    error: float


@dataclass(frozen=True)
class Comparison:
    """A system minus the baseline, with a 95% interval and a two-sided p-value."""

    difference: float
    low: float
    high: float
    p_value: float


def estimate(tallies: Sequence[Tally]) -> Estimate:
    """The pooled ratio and its delta-method error: s / √n when every tally is out of 1."""
    amount, out_of = np.array(tallies, dtype=float).reshape(-1, 2).T
    if not out_of.any():
        return Estimate(math.nan, math.nan)
    mean = float(amount.sum() / out_of.sum())
    if np.count_nonzero(out_of) < 2:
        return Estimate(mean, math.nan)
    spread = np.std(amount - mean * out_of, ddof=1)
    return Estimate(mean, float(spread / out_of.mean() / math.sqrt(len(tallies))))


def paired_bootstrap(
    baseline: Sequence[Tally],
    system: Sequence[Tally],
    *,
    resamples: int = DEFAULT_RESAMPLES,
    seed: int = DEFAULT_SEED,
) -> Comparison:
    """Compare two systems on the same resampled documents, which `seed` decides."""
    difference = estimate(system).mean - estimate(baseline).mean
    totals = _resampled_totals(np.hstack([baseline, system]).astype(float), resamples, seed)
    totals = totals[(totals[:, 1] > 0) & (totals[:, 3] > 0)]
    if len(baseline) < 2 or not len(totals):
        return Comparison(difference, math.nan, math.nan, math.nan)
    differences = totals[:, 2] / totals[:, 3] - totals[:, 0] / totals[:, 1]
    low, high = np.percentile(differences, [2.5, 97.5])
    # Centred on the observed difference, the resamples stand for "no difference". Counts
    # tie exactly, and rounding must not break those ties.
    as_extreme = np.abs(differences - difference) >= abs(difference) - 1e-12
    p_value = (as_extreme.sum() + 1) / (len(differences) + 1)
    return Comparison(difference, float(low), float(high), float(p_value))


def _resampled_totals(columns: np.ndarray, resamples: int, seed: int) -> np.ndarray:
    """The column totals of each bootstrap resample: [documents, k] -> [resamples, k]."""
    generator = np.random.default_rng(seed)
    count = len(columns)
    step = max(1, _DRAWS_AT_ONCE // count)
    blocks = []
    for start in range(0, resamples, step):
        drawn = generator.integers(count, size=(min(step, resamples - start), count))
        blocks.append(np.stack([column[drawn].sum(axis=1) for column in columns.T], axis=1))
    return np.concatenate(blocks)
