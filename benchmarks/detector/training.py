"""Training the adapters on cached readings."""

import random
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
import transformers
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from benchmarks.detector.examples import Example
from cpmi_fairseq.detection.adapters import Adapters, Logits
from cpmi_fairseq.detection.deberta import Checkpoint, Layer
from cpmi_fairseq.detection.reading import Prompt, Reading, UpperModel
from cpmi_fairseq.detection.signals import Columns
from cpmi_fairseq.engine.kernels import fastest_linear
from cpmi_fairseq.engine.linear import Linear

BATCH, LEARNING_RATE, WARM_UP = 16, 1e-3, 0.06
WORD_LOSS, CONTRADICTION_LOSS = 2.5, 0.3
# The twins are half of the data, and their kinds of error are few.
GENRE_WEIGHTS = {"pairs": 0.6, "working": 1.5, "truths": 1.2}
# People disagree about many sentences, and no label is taken as certain.
SMOOTHING = 0.02


class Seen(NamedTuple):
    """An example with what was seen of it, but for its reading, which stays on disk."""

    example: Example
    signals: Columns
    passage_signals: Columns


class Trainer:
    def __init__(self, model: Checkpoint, upper: UpperModel, read: Callable[[Prompt], Reading]):
        depths = range(model.config["num_hidden_layers"])[-len(upper.layers) :]
        layers = [Layer(model, depth, model.positions(), _differentiable) for depth in depths]
        self._model, self._read = upper._replace(layers=layers), read
        torch.manual_seed(0)
        self.adapters = Adapters(model.config["hidden_size"], len(layers))

    def epochs(self, examples: Sequence[Seen], count: int, rate: float) -> Iterator[float]:
        """Trains, and yields each epoch's mean loss."""
        optimizer = torch.optim.AdamW(self.adapters.parameters(), rate, fused=True)
        steps = count * -(-len(examples) // BATCH)
        schedule = transformers.get_linear_schedule_with_warmup(optimizer, WARM_UP * steps, steps)
        for epoch in range(count):
            self.adapters.train()
            losses = []
            for batch in _batches(random.Random(epoch).sample(examples, len(examples))):
                pairs = zip(batch, self._forward(batch), strict=True)
                loss = sum(_loss(each.example, logits) for each, logits in pairs) / BATCH
                optimizer.zero_grad()
                loss.backward()
                torch.nn.utils.clip_grad_norm_(self.adapters.parameters(), 1.0)
                optimizer.step()
                schedule.step()
                losses.append(loss.item())
            yield float(np.mean(losses))

    @torch.no_grad()
    def logits(self, examples: Sequence[Seen]) -> list[Logits]:
        self.adapters.eval()
        return [logits for batch in _batches(examples) for logits in self._forward(batch)]

    def _forward(self, batch: Sequence[Seen]) -> list[Logits]:
        readings = [self._read(each.example.setting.prompt) for each in batch]
        return self.adapters(self._model, readings, [each.signals for each in batch])


def _loss(example: Example, logits: Logits) -> Tensor:
    sentence = example.sentence
    loss = cross_entropy(logits.risk, torch.tensor(abs(example.is_faulty - SMOOTHING)))
    if sentence.summary.marks_words:
        labels = torch.tensor(sentence.word_labels, dtype=torch.float32)[example.setting.spoken]
        loss = loss + WORD_LOSS * cross_entropy(logits.words, labels)
    if known := [each.contradicted for each in sentence.faults if each.contradicted is not None]:
        label = torch.tensor(float(any(known)))
        loss = loss + CONTRADICTION_LOSS * cross_entropy(logits.contradiction, label)
    return GENRE_WEIGHTS.get(example.genre, 1.0) * loss


def _batches(examples: Sequence[Seen]) -> Iterator[Sequence[Seen]]:
    return (examples[start : start + BATCH] for start in range(0, len(examples), BATCH))


class _Frozen(torch.autograd.Function):
    """A linear layer whose weights stay as they are, so that both directions can run in int8."""

    @staticmethod
    def forward(context, onward: Linear, back: Linear, x: Tensor) -> Tensor:
        context.back = back
        return onward(x)

    @staticmethod
    def backward(context, gradient: Tensor) -> tuple[None, None, Tensor]:
        return None, None, context.back(gradient)


def _differentiable(weight: Tensor, bias: Tensor, activation: str | None) -> Linear:
    back = fastest_linear(weight.T.contiguous(), None, "int8")
    linear = partial(_Frozen.apply, fastest_linear(weight, bias, "int8"), back)
    return (lambda x: torch.nn.functional.gelu(linear(x))) if activation else linear
