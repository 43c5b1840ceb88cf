"""The criterion and the optimizer for CPUs, against fairseq's own."""

import copy
from types import SimpleNamespace

import pytest
import torch
from fairseq.criterions.label_smoothed_cross_entropy import LabelSmoothedCrossEntropyCriterion
from fairseq.optim.adam import FairseqAdam, FairseqAdamConfig

from cpmi_fairseq.tasks import cpu_training
from tests.fairseq_tools import dictionary_of, random_model, random_sources

DICTIONARY = dictionary_of(30)


def loss_and_gradient(criterion_class):
    model = random_model("bart_base", DICTIONARY, spread=0.05).requires_grad_(True)
    source, target = (torch.stack(random_sources(DICTIONARY, [6] * 3, seed)) for seed in (0, 1))
    inputs = {"src_tokens": source, "src_lengths": None, "prev_output_tokens": target.roll(1, 1)}
    criterion = criterion_class(SimpleNamespace(target_dictionary=DICTIONARY), False, 0.1)
    loss, _, _ = criterion(model, {"net_input": inputs, "target": target, "ntokens": 21})
    loss.backward()
    return loss.item(), model.decoder.layers[0].fc1.weight.grad.flatten()


@pytest.mark.parametrize("bf16", [False, True])
def test_autocast_changes_only_the_rounding(monkeypatch, bf16):
    monkeypatch.setattr(cpu_training, "cpu_has_bf16", lambda: bf16)
    loss, gradient = loss_and_gradient(cpu_training.AutocastCrossEntropy)
    stock_loss, stock_gradient = loss_and_gradient(LabelSmoothedCrossEntropyCriterion)
    assert gradient.dtype == torch.float32
    assert torch.equal(gradient, stock_gradient) != bf16
    assert loss == pytest.approx(stock_loss, rel=0.01)
    assert torch.cosine_similarity(gradient, stock_gradient, dim=0) > 0.99


def train(optimizer_class, weight, steps, state=None):
    config = FairseqAdamConfig(adam_betas="(0.9, 0.98)", weight_decay=0.1, lr=[0.01], tpu=False)
    weight = torch.nn.Parameter(weight.detach().clone())
    optimizer = optimizer_class(config, [weight])
    if state:
        optimizer.load_state_dict(copy.deepcopy(state))
    for step in steps:
        optimizer.set_lr(0.01 * (1 + step))
        weight.grad = torch.randn(weight.shape, generator=torch.Generator().manual_seed(step))
        optimizer.step()
    return weight, optimizer.state_dict()


def test_fused_adam_takes_fairseqs_steps_and_resumes():
    start = torch.linspace(-2, 2, 50)
    expected, _ = train(FairseqAdam, start, range(8))
    half, state = train(cpu_training.FusedAdam, start, range(4))
    resumed, _ = train(cpu_training.FusedAdam, half, range(4, 8), state)
    torch.testing.assert_close(resumed, expected, rtol=0, atol=1e-5)
