"""At its two limits the rule is something that stock fairseq already does."""

import pytest
import torch
from fairseq.search import Sampling

from tests.fairseq_tools import PLUGIN, hypotheses, run_here

SEARCHES = {
    "beam": "--beam 4 --nbest 4",
    "plain stepper": "--beam 4",
    "greedy": "--beam 1",
    "prefix": "--prefix-size 3",
    "length penalty": "--lenpen 2.5 --min-len 7",
    "blocking": "--no-repeat-ngram-size 2 --min-len 12",
    "temperature": "--temperature 0.7",
    "diverse": "--beam 4 --nbest 4 --diverse-beam-groups 2",
    "siblings": "--beam 3 --nbest 3 --diversity-rate 0.3",
    "sampling": "--sampling --sampling-topk 5 --beam 2 --nbest 2",
    "ensemble": "--beam 3",
}


@pytest.fixture(autouse=True)
def same_draws(monkeypatch):
    """Stock fairseq spends random numbers on weights that it then overwrites."""
    sample = Sampling.step

    def seeded(self, step, *args, **options):
        torch.manual_seed(step)
        return sample(self, step, *args, **options)

    monkeypatch.setattr(Sampling, "step", seeded)


def generate(trained, *args, ensemble=False):
    path = f"{trained.model}:{trained.other}" if ensemble else trained.model
    common = ("--path", path, "--cpu", "--num-workers", 0, "--max-len-b", 16)
    return hypotheses(run_here("generate", trained.data, *common, *args))


def assert_same(ours, stock):
    assert ours.keys() == stock.keys() and len(ours) == 8
    for key, ranked in stock.items():
        assert [each.tokens for each in ours[key]] == [each.tokens for each in ranked]
        for got, expected in zip(ours[key], ranked, strict=True):
            assert got.score == pytest.approx(expected.score, abs=1e-4)
            assert got.steps == pytest.approx(expected.steps, abs=2e-4)


@pytest.mark.parametrize("search", SEARCHES)
def test_lambda_zero_is_beam_search_and_tau_zero_is_stock_fusion(trained, search):
    flags = SEARCHES[search].split()
    ours = [*PLUGIN, *flags, "--lm-path", trained.lm]
    ours += ["--cpmi-plain-stepper"] if search == "plain stepper" else []

    def run(*args):
        return generate(trained, *args, ensemble=search == "ensemble")

    alone, fused = run(*flags), run(*flags, "--lm-path", trained.lm, "--lm-weight", -0.2)
    assert alone[0][0].score != pytest.approx(fused[0][0].score, abs=1e-2)
    assert_same(run(*ours, "--cpmi-lambda", 0), alone)
    assert_same(run(*ours, "--cpmi-lambda", 0.2, "--cpmi-tau", 0), fused)


def test_a_gate_that_never_opens_is_beam_search(trained):
    shut = ("--lm-path", trained.lm, "--cpmi-lambda", 2, "--cpmi-tau", "inf")
    assert_same(generate(trained, *PLUGIN, *shut), generate(trained))


def test_the_authors_spelling(trained):
    plugin = (*PLUGIN, "--lm-path", trained.lm)
    ours = generate(trained, *plugin, "--cpmi-lambda", 0.3, "--cpmi-tau", 1.5)
    assert_same(generate(trained, *plugin, "--lm-weight", -0.3, "--ent-threshold", 1.5), ours)
    stock = generate(trained, "--lm-path", trained.lm, "--lm-weight", -0.3)
    assert_same(generate(trained, *plugin, "--lm-weight", -0.3), stock)


def test_scoring_references_without_a_bonus_is_stock_scoring(trained):
    ours = generate(trained, *PLUGIN, "--score-reference")
    assert_same(ours, generate(trained, "--score-reference"))


def test_top_p_sampling_sees_probabilities(trained):
    rule = ("--lm-path", trained.lm, "--cpmi-lambda", 0.9, "--cpmi-tau", 0)
    flags = ("--sampling", "--sampling-topp", 0.8, "--beam", 2, "--nbest", 2)
    sampled = generate(trained, *PLUGIN, *rule, *flags)
    assert all(step <= 0 for ranked in sampled.values() for each in ranked for step in each.steps)
    assert any(first.tokens != second.tokens for first, second in sampled.values())
