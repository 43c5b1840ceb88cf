"""The tuned stepper against the plain one, which is fairseq's own decoding."""

import math
import os
import random
import sys

import pytest
import torch
from fairseq.search import BeamSearch
from fairseq.sequence_generator import SequenceGenerator
from hypothesis import given, settings
from hypothesis import strategies as st

from cpmi_fairseq.checkpoints.card import ModelCard
from cpmi_fairseq.decoding.beam_step import ShortlistBeamSearch
from cpmi_fairseq.decoding.generator import CpmiGenerator
from cpmi_fairseq.decoding.models import Models
from cpmi_fairseq.engine.batching import batches
from cpmi_fairseq.engine.choose import make_stepper
from cpmi_fairseq.engine.linear import DTYPES, cpu_has, make_linear
from cpmi_fairseq.engine.plain import PlainStepper
from cpmi_fairseq.engine.tuned import TunedStepper
from cpmi_fairseq.rule.objective import Objective
from cpmi_fairseq.rule.priors import LanguageModelPrior
from tests.fairseq_tools import (
    best_for,
    dictionary_of,
    random_lm,
    random_model,
    random_sources,
    run_installed,
)

DICTIONARY = dictionary_of(20)
SHAPES = st.fixed_dictionaries(
    {
        "arch": st.sampled_from(["transformer", "bart_base"]),
        "seed": st.integers(0, 1000),
        "encoder_normalize_before": st.booleans(),
        "decoder_normalize_before": st.booleans(),
        "encoder_learned_pos": st.booleans(),
        "decoder_learned_pos": st.booleans(),
        "layernorm_embedding": st.booleans(),
        "no_scale_embedding": st.booleans(),
        "share_all_embeddings": st.booleans(),
        "activation_fn": st.sampled_from(["relu", "gelu", "gelu_accurate"]),
        "decoder_attention_heads": st.sampled_from([1, 4]),
        "decoder_layers": st.integers(1, 3),
    }
)
LENGTHS = st.lists(st.integers(1, 40), min_size=1, max_size=6)


def models_of(summarizer, lm, target_bos=False):
    prior = LanguageModelPrior(lm, skips_bos=target_bos)
    return Models([summarizer], DICTIONARY, ModelCard(target_bos=target_bos), prior)


@settings(max_examples=40)
@given(SHAPES, LENGTHS, st.integers(1, 5), st.floats(0, 3), st.booleans(), st.booleans())
def test_tuned_batch_equals_plain_alone(shape, lengths, beam, tau, padded, target_bos):
    summarizer = random_model(dictionary=DICTIONARY, **shape)
    lm = random_lm(DICTIONARY, decoder_learned_pos=shape["decoder_learned_pos"])
    fast = make_stepper(summarizer)
    assert isinstance(fast, TunedStepper)
    fast.pads_sources = padded
    tuned = models_of(fast, TunedStepper(lm), target_bos)
    plain = models_of(PlainStepper(summarizer), PlainStepper(lm), target_bos)
    sources = random_sources(DICTIONARY, lengths, shape["seed"])

    def decode(models, batch):
        generator = CpmiGenerator(models, Objective(0.3, tau), beam_size=beam, max_len_b=12)
        return best_for(generator, batch)

    for source, got in zip(sources, decode(tuned, sources), strict=True):
        expected = decode(plain, [source])[0]
        assert got["tokens"].tolist() == expected["tokens"].tolist()
        for name, values in expected["trace"].items():
            assert got["trace"][name] == pytest.approx(values, abs=1e-4)


@settings(max_examples=25)
@given(st.builds(random.Random, st.integers(0, 1000)), st.booleans(), st.booleans())
def test_any_run_of_reorders_drops_and_skipped_rows(pick, is_lm, padded):
    model = random_lm(DICTIONARY) if is_lm else random_model("transformer", DICTIONARY)
    beam, sources = 3, random_sources(DICTIONARY, [4, 19, 1, 8, 11])
    stepper = TunedStepper(model)
    stepper.pads_sources = padded
    tuned, plain = stepper.start(sources, beam), PlainStepper(model).start(sources, beam)
    tokens = torch.full((len(sources) * beam, 1), 2)
    with torch.no_grad():
        for _ in range(45):
            rows = torch.tensor([row for row in range(len(tokens)) if pick.random() < 0.2])
            if len(rows):
                got = tuned.step(tokens, rows).log_softmax(dim=1)
                assert (got - plain.step(tokens, rows)).abs().max() < 1e-4
            kept = [d for d in range(len(tokens) // beam) if pick.random() < 0.96] or [0]
            order = torch.tensor(
                [d * beam + pick.randrange(beam) for d in kept for _ in range(beam)]
            )
            tuned.reorder(order)
            plain.reorder(order)
            added = torch.tensor([[pick.choice([4, 5, 6])] for _ in order])
            tokens = torch.cat([tokens[order], added], dim=1)


def test_the_lm_runs_only_behind_an_open_gate():
    class Unusable(TunedStepper):
        def start(self, sources, beam):
            decoding = super().start(sources, beam)
            decoding.step = lambda *_: pytest.fail("the LM was stepped")
            return decoding

    models = models_of(
        TunedStepper(random_model("transformer", DICTIONARY)), Unusable(random_lm(DICTIONARY))
    )
    for objective in (Objective(0, 0), Objective(1, 50)):
        best = best_for(CpmiGenerator(models, objective, max_len_b=5), [torch.tensor([5, 2])])[0]
        assert not best["trace"]["gated"].any()


@pytest.mark.parametrize(
    ("arch", "changes"),
    [
        (
            "lstm",
            {"encoder_hidden_size": 16, "decoder_hidden_size": 16, "decoder_out_embed_dim": 16},
        ),
        ("transformer", {"activation_fn": "tanh"}),
        ("transformer", {"decoder_output_dim": 8}),
    ],
)
def test_other_architectures_fall_back_and_match_stock(arch, changes):
    model = random_model(arch, DICTIONARY, **changes)
    stepper = make_stepper(model)
    assert isinstance(stepper, PlainStepper)
    sources = random_sources(DICTIONARY, [3, 12, 7])
    options = {"beam_size": 3, "max_len_b": 8}
    ours = CpmiGenerator(Models([stepper], DICTIONARY, ModelCard()), Objective(0, 0), **options)
    for source, got in zip(sources, best_for(ours, sources), strict=True):
        sample = {
            "net_input": {"src_tokens": source[None], "src_lengths": torch.tensor([len(source)])}
        }
        expected = SequenceGenerator([model], DICTIONARY, **options).generate(None, sample)[0][0]
        assert got["tokens"].tolist() == expected["tokens"].tolist()
        assert float(got["score"]) == pytest.approx(float(expected["score"]), abs=1e-4)


@settings(max_examples=20)
@given(st.integers(0, 1000), st.integers(1, 4), st.integers(2048, 2400), st.sampled_from([0, 3]))
def test_the_shortlist_keeps_fairseqs_candidates(seed, beam, size, step):
    torch.manual_seed(seed)
    scores, so_far = torch.randn(3, beam, size), torch.randn(3, beam, 3)
    scores[0, :, -5:] += 4  # Winners side by side, after the last whole block.
    scores[1, :, 10:] = -math.inf
    expected = BeamSearch(DICTIONARY).step(step, scores, so_far)
    got = ShortlistBeamSearch(DICTIONARY).step(step, scores, so_far)
    assert all(map(torch.equal, got, expected))


@pytest.mark.parametrize("precision", ["int8", "bf16", "fp16"])
def test_low_precision_stays_close(precision):
    if not cpu_has(precision):
        pytest.skip(f"this processor has no {precision}")
    source, prefix = random_sources(DICTIONARY, [30, 12])
    for model in (random_model("bart_base", DICTIONARY), random_lm(DICTIONARY)):
        exact = TunedStepper(model).teacher_force(source, prefix).log_softmax(dim=1)
        rounded = TunedStepper(model, precision).teacher_force(source, prefix).log_softmax(dim=1)
        assert 0 < (rounded - exact).abs().mean() < 0.06


def test_int8_rows_do_not_affect_each_other():
    torch.manual_seed(0)
    linear, x = make_linear(torch.randn(48, 64), torch.randn(48), "int8"), torch.randn(5, 64)
    x[0] *= 1000
    assert torch.equal(linear(x)[1:], linear(x[1:]))
    assert linear(x).dtype == DTYPES["int8"]


def test_int8_outliers_do_not_blur_the_other_channels():
    torch.manual_seed(0)
    weight, bias, x = torch.randn(48, 64), torch.randn(48), torch.randn(5, 64)
    outliers = torch.tensor([3, 40])
    x[:, outliers] *= 100
    exact = torch.nn.functional.linear(x, weight, bias).relu()
    plain, split = (
        (make_linear(weight, bias, "int8", "relu", each)(x) - exact).abs().mean()
        for each in (None, outliers)
    )
    assert split < plain / 5


def test_int8_does_not_overflow_without_vnni():
    program = (
        "import torch; from cpmi_fairseq.engine.linear import make_linear;"
        "print(float(make_linear(torch.ones(32, 256), None, 'int8')(torch.ones(8, 256))[0, 0]))"
    )
    done = run_installed(
        sys.executable, "-c", program, env={**os.environ, "ONEDNN_MAX_CPU_ISA": "AVX2"}
    )
    assert float(done.stdout) == pytest.approx(256, rel=1e-4)


@given(st.lists(st.integers(1, 12)), st.integers(1, 20), st.integers(1, 5), st.booleans())
def test_batches_keep_order_and_limits(costs, budget, most, padded):
    grouped = list(batches(costs, lambda cost: cost, budget, most, padded))
    assert [cost for batch in grouped for cost in batch] == costs
    for batch in grouped:
        spent = len(batch) * max(batch) if padded else sum(batch)
        assert len(batch) == 1 or (spent <= budget and len(batch) <= most)
