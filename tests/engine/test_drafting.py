"""Drafts from the source change the number of passes, and nothing else."""

import pytest
import torch

from cpmi_fairseq import Summarizer
from cpmi_fairseq.decoding import fused
from cpmi_fairseq.engine.drafting import Drafter, start_drafting
from cpmi_fairseq.engine.plain import PlainStepper
from cpmi_fairseq.engine.tree_decoding import TreeDecoding
from cpmi_fairseq.engine.tuned import TunedStepper
from tests.conftest import ROOT
from tests.fairseq_tools import dictionary_of, random_model


@pytest.fixture
def passes(monkeypatch):
    counted, last_steps = [], TreeDecoding.last_steps
    monkeypatch.setattr(
        TreeDecoding, "last_steps", lambda *args: counted.append(1) or last_steps(*args)
    )
    return counted


def test_the_longest_match_is_continued():
    drafter = Drafter([1, 2, 3, 4, 5, 9, 2, 3, 6, 7, 99, 8], vocabulary_size=10)
    assert drafter([0, 9, 2, 3]) == [6, 7, 8]
    assert drafter([0, 3]) == [4, 5]
    assert drafter([0]) == []


@torch.no_grad()
def test_logits_are_the_plain_steppers_through_hits_misses_and_the_last_position(passes):
    model = random_model("bart_base", dictionary_of(20), max_target_positions=24)
    source = torch.tensor([*range(4, 20), 2])
    summary = torch.tensor([[2, *range(5, 13), 4, 4, 17, *range(6, 18)]])
    drafting = start_drafting(TunedStepper(model), [source], beam=1)
    plain = PlainStepper(model).start([source], beam=1)
    for end in range(1, summary.size(1) + 1):
        got = drafting.step(summary[:, :end]).log_softmax(dim=1)
        assert (got - plain.step(summary[:, :end])).abs().max() < 1e-4
    assert len(passes) <= summary.size(1) / 2


@pytest.mark.parametrize("precision", ["fp32", "int8"])
@pytest.mark.parametrize("name", ["google-t5/t5-small", "HuggingFaceTB/SmolLM2-135M-Instruct"])
def test_a_real_model_writes_the_same_in_fewer_passes(
    hub_model, name, precision, passes, monkeypatch
):
    article = (ROOT / "examples" / "article.txt").read_text(encoding="utf-8")[:500]
    summarizer = Summarizer.load(hub_model(name), precision=precision, beam=1, max_len=30, tau=2.0)
    (drafted,) = summarizer.summarize([article])
    monkeypatch.setattr(fused, "start_drafting", lambda stepper, *rest: stepper.start(*rest))
    (stepped,) = summarizer.summarize([article])
    assert drafted.tokens == stepped.tokens
    assert drafted.score == pytest.approx(stepped.score, abs=1e-4)
    assert 0 < len(passes) < len(drafted.tokens)
