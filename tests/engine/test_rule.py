"""The generator and the scorer against the rule, worked out from whole forward passes."""

import itertools
import math

import pytest
import torch

from cpmi_fairseq.checkpoints.card import ModelCard
from cpmi_fairseq.decoding.generator import CpmiGenerator
from cpmi_fairseq.decoding.models import Models
from cpmi_fairseq.decoding.scorer import CpmiScorer
from cpmi_fairseq.engine.choose import make_stepper
from cpmi_fairseq.rule.objective import Objective
from cpmi_fairseq.rule.priors import LanguageModelPrior
from tests.fairseq_tools import (
    best_for,
    dictionary_of,
    random_lm,
    random_model,
    random_sources,
    uncached_logprobs,
)

EOS = 2


def models_of(summarizers, lm, dictionary, tuned=True):
    steppers = [make_stepper(model, tuned=tuned) for model in summarizers]
    prior = LanguageModelPrior(make_stepper(lm, tuned=tuned))
    return Models(steppers, dictionary, ModelCard(), prior)


def by_the_rule(summarizers, lm, source, tokens, objective):
    """Scores [steps, vocabulary], log p, entropies and gates along `tokens`."""
    prefix = torch.tensor([EOS, *tokens[:-1]])
    members = [uncached_logprobs(m, source, prefix, objective.temperature) for m in summarizers]
    p = torch.stack(members).exp().mean(dim=0)
    entropy = torch.special.entr(p).sum(dim=1)
    gate = entropy >= objective.tau
    log_q = uncached_logprobs(lm, source, prefix)
    return p.log() - objective.lambda_ * gate[:, None] * log_q, p.log(), entropy, gate


@pytest.mark.parametrize("tuned", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_an_exhaustive_beam_finds_the_brute_force_optimum(seed, tuned):
    # fairseq caps the beam at the dictionary's size, so fillers, never chosen, make the room.
    dictionary = dictionary_of(3)
    dictionary.pad_to_multiple_(128)
    summarizer, lm = random_model("transformer", dictionary, seed), random_lm(dictionary, seed)
    source = random_sources(dictionary_of(3), [5], seed)[0]
    summaries = [
        (*words, EOS) for size in (1, 2, 3) for words in itertools.product((4, 5, 6), repeat=size)
    ]

    def walk(objective):
        steps = {each: by_the_rule([summarizer], lm, source, each, objective) for each in summaries}
        means = {each: float(steps[each][0][range(len(each)), each].mean()) for each in summaries}
        return steps, means

    entropies = torch.cat([step[2] for step in walk(Objective(0, 0))[0].values()]).unique()
    objective = Objective(0.7, float(entropies[len(entropies) // 2]) + 1e-3)
    steps, means = walk(objective)
    assert {bool(gate) for step in steps.values() for gate in step[3]} == {True, False}

    models = models_of([summarizer], lm, dictionary, tuned)
    models = Models(models.summarizers, dictionary, ModelCard(tokenizer="gpt2"), models.prior)
    generator = CpmiGenerator(models, objective, text_only=True, beam_size=100, max_len_b=3)
    found = generator.generate(None, {"net_input": {"src_tokens": source[None]}})[0]
    assert tuple(found[0]["tokens"].tolist()) == max(means, key=means.get)
    assert {tuple(h["tokens"].tolist()): float(h["score"]) for h in found} == pytest.approx(
        means, abs=1e-4
    )


@pytest.mark.parametrize(("members", "temperature"), [(1, 1.0), (1, 0.6), (2, 1.4)])
def test_traces_and_rescoring_follow_the_rule(members, temperature):
    dictionary = dictionary_of(30)
    summarizers = [random_model("bart_base", dictionary, seed) for seed in range(members)]
    lm = random_lm(dictionary)
    models = models_of(summarizers, lm, dictionary)
    sources = random_sources(dictionary, [9, 2, 30, 14, 1, 22, 6, 17])
    probe = CpmiGenerator(models, Objective(0, 0, temperature), beam_size=3, max_len_b=12)
    tau = torch.cat([h["trace"]["entropy"] for h in best_for(probe, sources)]).mean()
    objective = Objective(0.4, float(tau), temperature)

    gates = set()
    for beam in (4, 2):  # Scoring and another beam size leave nothing behind.
        generator = CpmiGenerator(models, objective, beam_size=beam, max_len_b=12, min_len=4)
        for source, best in zip(sources, best_for(generator, sources), strict=True):
            tokens = best["tokens"].tolist()
            scores, log_p, entropy, gate = by_the_rule(summarizers, lm, source, tokens, objective)
            chosen = range(len(tokens)), tokens
            rescored = CpmiScorer(models, objective).score(source, best["tokens"])["trace"]
            for trace in (best["trace"], rescored):
                assert trace["score"] == pytest.approx(scores[chosen], abs=1e-4)
                assert trace["logprob"] == pytest.approx(log_p[chosen], abs=1e-4)
                assert trace["entropy"] == pytest.approx(entropy, abs=1e-4)
                assert trace["gated"].bool().tolist() == gate.tolist()
            normalized = scores.log_softmax(dim=1)[chosen]
            assert rescored["normalized_score"] == pytest.approx(normalized, abs=1e-4)
            best_first = scores.argsort(dim=1, descending=True).tolist()
            ranks = [row.index(token) + 1 for row, token in zip(best_first, tokens, strict=True)]
            assert rescored["rank"].tolist() == ranks
            gates.update(gate.tolist())
    assert gates == {True, False}


def test_the_gate_opens_at_exactly_tau():
    logits = torch.tensor([[0.0, 0.0, -math.inf]])
    entropy = float(Objective(0, 0)([logits.clone()], None).entropy)
    assert entropy == pytest.approx(math.log(2))
    assert Objective(1, entropy)([logits], lambda rows: torch.zeros(1, 3)).gated.tolist() == [True]


def test_a_huge_bonus_never_yields_padding_or_fillers():
    dictionary = dictionary_of(9)
    dictionary.pad_to_multiple_(32)
    models = models_of([random_model("transformer", dictionary)], random_lm(dictionary), dictionary)
    options = {"beam_size": 5, "max_len_b": 5, "no_repeat_ngram_size": 3}
    generator = CpmiGenerator(models, Objective(5, 0), **options)
    for best in best_for(generator, random_sources(dictionary_of(9), [3, 8, 20])):
        symbols = [dictionary[token] for token in best["tokens"]]
        assert math.isfinite(best["score"]) and len(symbols) <= 6
        assert not [symbol for symbol in symbols if symbol.startswith(("madeup", "<pad>"))]


@pytest.mark.parametrize("size", [1, 2, 3])
def test_blocking_stops_a_model_that_loops(size):
    dictionary = dictionary_of(40)
    models = models_of([random_model("bart_base", dictionary)], random_lm(dictionary), dictionary)

    def repeats(blocked):
        options = {"min_len": 30, "max_len_b": 30, "no_repeat_ngram_size": blocked, "beam_size": 2}
        best = best_for(CpmiGenerator(models, Objective(0.1, 1), **options), [torch.tensor([5, 2])])
        ngrams = [tuple(ngram) for ngram in best[0]["tokens"].unfold(0, size, 1).tolist()]
        return len(ngrams) - len(set(ngrams))

    assert repeats(0) > 0
    assert repeats(size) == 0
