import math
import statistics

import numpy as np
import pytest

from cpmi_fairseq.metrics.metric import Tally
from cpmi_fairseq.metrics.statistics import estimate, paired_bootstrap


def tallies(values):
    return [Tally(value) for value in values]


def test_plain_values_get_the_textbook_standard_error():
    values = [0.1, 0.5, 0.2, 0.9, 0.4]
    found = estimate(tallies(values))
    assert found.mean == pytest.approx(statistics.mean(values))
    assert found.error == pytest.approx(statistics.stdev(values) / math.sqrt(5))


def test_error_of_a_pooled_share_is_its_spread_over_fresh_samples():
    generator = np.random.default_rng(0)

    def sample():
        # The words of one summary share their fate, so counting words as independent would fail.
        words = generator.integers(1, 60, size=150)
        flagged = generator.binomial(words, generator.beta(0.5, 0.5, size=150))
        return estimate(list(map(Tally, flagged, words)))

    samples = [sample() for _ in range(600)]
    spread = statistics.stdev(found.mean for found in samples)
    assert statistics.mean(found.error for found in samples) == pytest.approx(spread, rel=0.1)


def test_too_little_data_gives_no_figure():
    assert estimate([Tally(1, 4)]).mean == 0.25
    assert math.isnan(estimate([Tally(1, 4), Tally(0, 0)]).error)
    assert math.isnan(estimate([Tally(0, 0)] * 3).mean)
    assert math.isnan(paired_bootstrap([Tally(0)], [Tally(1)]).p_value)
    assert math.isnan(paired_bootstrap([Tally(0, 0)] * 3, tallies([1, 0, 1])).p_value)


def test_bootstrap_agrees_with_the_paired_z_test():
    generator = np.random.default_rng(1)
    baseline = generator.normal(size=400)
    gain = generator.normal(size=400) * 0.1
    gain += 0.009 - gain.mean()
    error = statistics.stdev(gain) / 20

    found = paired_bootstrap(tallies(baseline), tallies(baseline + gain))

    assert found.difference == pytest.approx(0.009)
    assert found.p_value == pytest.approx(2 * statistics.NormalDist().cdf(-0.009 / error), abs=0.01)
    assert found.low == pytest.approx(0.009 - 1.96 * error, abs=0.1 * error)
    assert found.high == pytest.approx(0.009 + 1.96 * error, abs=0.1 * error)


def test_equal_systems_are_called_different_one_time_in_twenty():
    generator = np.random.default_rng(2)
    p_values = [
        paired_bootstrap(*map(tallies, generator.random((2, 80))), resamples=300, seed=seed).p_value
        for seed in range(400)
    ]
    assert 0.025 < np.mean(np.array(p_values) < 0.05) < 0.085


def test_a_system_never_differs_from_itself():
    system = tallies([0.3, 0.1, 0.7])
    found = paired_bootstrap(system, system)
    assert (found.difference, found.low, found.high, found.p_value) == (0, 0, 0, 1)


def test_the_seed_decides_the_resamples_and_the_order_of_systems_only_the_sign():
    first, second = map(tallies, np.random.default_rng(3).random((2, 30)))
    found = paired_bootstrap(first, second, seed=7)
    assert found == paired_bootstrap(first, second, seed=7)
    assert found != paired_bootstrap(first, second, seed=8)
    swapped = paired_bootstrap(second, first, seed=7)
    assert (swapped.p_value, swapped.low) == pytest.approx((found.p_value, -found.high))
