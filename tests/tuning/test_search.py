"""The search, on a made-up summarizer whose best setting is known."""

import math
import statistics
from pathlib import Path

import pytest

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.settings import Settings
from cpmi_fairseq.files.outputs import claim
from cpmi_fairseq.metrics.metric import Measure, Tally
from cpmi_fairseq.metrics.rouge import ROUGE_L
from cpmi_fairseq.tuning import plots
from cpmi_fairseq.tuning.goals import MostFaithful, Paper
from cpmi_fairseq.tuning.space import Choice, Range, parse_dimension, tau_around
from cpmi_fairseq.tuning.trial import INITIAL_SCORE, Trial
from cpmi_fairseq.tuning.tuner import tune

FAITHFUL = Measure("faithful", "Faithful")
UNFAITHFUL = Measure("unfaithful", "Unfaithful", lower_is_better=True)
SPACE = {"lambda": Range(0.01, 0.5), "tau": Range(1.0, 5.0)}


def run_trial(settings):
    """Within 0.01 of ROUGE-L, the best is λ = 0.2, τ = 3, which is 0.1 more faithful."""
    gain = settings.lambda_ / 2 * math.exp(-((settings.tau - 3) ** 2) / 4)
    means = {
        ROUGE_L: 0.3 - settings.lambda_**2 / 4,
        FAITHFUL: 0.5 + gain,
        UNFAITHFUL: 0.5 - gain,
        INITIAL_SCORE: -4 - 8 * gain,
    }
    tallies = {key: [Tally(mean - 0.01), Tally(mean + 0.01)] for key, mean in means.items()}
    return Trial(settings, Path(), tallies)


def search(objective, space=SPACE, seed=1, **options):
    return tune(run_trial, objective, Settings(), space, seed=seed, **options)


def points(tuning):
    return [(trial.settings.lambda_, trial.settings.tau) for trial in tuning.trials]


@pytest.mark.parametrize("measure", [FAITHFUL, UNFAITHFUL])
def test_it_comes_near_the_most_faithful_setting_within_the_loss(measure):
    winners = [search(MostFaithful(measure, 0.01), seed=seed).best for seed in range(7)]
    assert all(best.mean(ROUGE_L) >= 0.29 for best in winners)
    # As many random draws typically reach 0.57.
    assert 0.58 < statistics.median(best.mean(FAITHFUL) for best in winners) <= 0.6


def test_the_papers_objective_weighs_three_to_one():
    # At τ = 3 it is 3 · (1 − λ² / 1.2) + (1 + λ), which peaks at λ = 0.2.
    space = {"lambda": Choice((0.1, 0.15, 0.2, 0.25)), "tau": Choice((0.0, 3.0))}
    tuning = search(Paper(rouge_weight=3), space)
    assert len(tuning.trials) == 1 + 8
    assert (tuning.best.settings.lambda_, tuning.best.settings.tau) == (0.2, 3)
    assert [tuning.merit(tuning.baseline), tuning.merit(tuning.best)] == pytest.approx([4, 4.1])


def test_beam_search_wins_when_nothing_is_better():
    tuning = search(MostFaithful(FAITHFUL, 0), trials=5)
    assert tuning.best.settings == Settings(lambda_=0)


def test_a_longer_search_extends_a_shorter_one_with_the_same_seed():
    objective, first = MostFaithful(FAITHFUL, 0.01), [{"tau": 0.0}]
    short = points(search(objective, first=first, trials=12))
    assert short[:2] == [(0, Settings.tau), (Settings.lambda_, 0)]
    assert short == points(search(objective, first=first, trials=16))[:13]
    assert short != points(search(objective, first=first, trials=12, seed=2))


def test_beam_search_in_disguise_is_not_run_again():
    space = {"lambda": Choice((0.0, 0.1)), "tau": Choice((2.0, math.inf))}
    assert points(search(Paper(3), space)) == [(0, Settings.tau), (0.1, 2)]


def test_any_setting_can_be_tuned():
    space = dict(map(parse_dimension, ["beam=2:4", "length-penalty=0.5,2"]))
    tried = [trial.settings for trial in search(Paper(3), space, trials=20).trials[1:]]
    assert {settings.beam for settings in tried} == {2, 3, 4}
    assert {settings.length_penalty for settings in tried} == {0.5, 2}


def test_tau_is_drawn_within_a_standard_deviation_of_the_mean():
    assert tau_around([2, 4, 4, 4, 5, 5, 7, 9]) == Range(3, 7)
    assert tau_around([0, 0, 0, 0, 5]) == Range(0, 3)
    assert tau_around([2.5]) == Choice((2.5,))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("alpha=1", "NAME one of lambda, tau"),
        ("lambda", "'' is not a value of lambda"),
        ("lambda=-1:1", "lambda must be finite and at least 0"),
        ("lambda=nan", "lambda must be finite"),
        ("tau=3:1", "the lower first"),
        ("tau=0:inf", "two finite numbers"),
        ("beam=1.5:3", "'1.5' is not a value of beam"),
    ],
)
def test_a_bad_dimension_is_named(text, cause):
    with pytest.raises(CpmiError, match=cause):
        parse_dimension(text)


def test_the_curve_holds_exactly_the_unbeaten_trials():
    tuning = search(MostFaithful(UNFAITHFUL, 0.01))
    figures = {trial: (trial.mean(ROUGE_L), trial.mean(FAITHFUL)) for trial in tuning.trials}
    assert set(plots.frontier(tuning)) == {
        trial
        for trial, ours in figures.items()
        if not any(o != ours and o[0] >= ours[0] and o[1] >= ours[1] for o in figures.values())
    }


def test_the_heat_map_shows_each_trial_at_its_lambda_and_tau():
    tuning = search(MostFaithful(FAITHFUL, 0.01), trials=8)
    mesh = plots.heat_map(tuning).axes[0].collections[0]
    corners = mesh.get_coordinates()
    for trial in tuning.trials[1:]:
        column = corners[0, :, 0].searchsorted(trial.settings.lambda_) - 1
        row = corners[:, 0, 1].searchsorted(trial.settings.tau) - 1
        assert mesh.get_array()[row, column] == pytest.approx(trial.mean(FAITHFUL) - 0.5)


@pytest.mark.parametrize("lambdas", [(0.0,), (0.1,)])
def test_plots_survive_a_space_of_one_point(tmp_path, lambdas):
    tuning = search(Paper(3), {"lambda": Choice(lambdas), "tau": Choice((0.0,))})
    for draw in (plots.heat_map, plots.trade_off):
        plots.save(draw(tuning), claim(tmp_path / "plot.png", "tune"))
        assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
