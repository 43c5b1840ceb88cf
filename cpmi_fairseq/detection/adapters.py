"""The trained part of the detector: small adapters in the upper layers, and the outputs on top.

Only the claim's own tokens go through the adapted layers, where they attend to the sequence as the
unchanged model read it. So training needs a tenth of the tokens, and never runs the lower layers.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from cpmi_fairseq.detection.deberta import Layer
from cpmi_fairseq.detection.reading import Reading, UpperModel
from cpmi_fairseq.detection.signals import Columns

SIGNALS = (
    *("content", "name", "number", "missing_word", "missing_stem", "missing_name"),
    *("missing_number", "copied_pair", "mentions", "repeated", "derived", "unread", "rarity"),
    *("spliced", "static_similarity", "lower_similarity", "middle_similarity", "upper_similarity"),
    *("paraphrase_gap", "name_gap", "rare_and_missing"),
)
_ATTENTION_RANK, _FEED_FORWARD_RANK, _HIDDEN = 16, 48, 96
# The outputs also read this adapted layer, since the last ones keep little but the ruling.
_MIDDLE = 1
# States are as large as their norms make them, and these scales bring all inputs to one pace.
_ADAPTER_SCALE, _STATE_SCALE, _SIGNAL_SCALE = 0.5, 0.15, 3.0


class Logits(NamedTuple):
    """Log-odds that the claim is unsupported, that it is then contradicted, and of each word."""

    risk: Tensor
    contradiction: Tensor
    words: Tensor


class Adapters(nn.Module):
    def __init__(self, width: int, layers: int) -> None:
        super().__init__()
        self.from_signals = _silent(len(SIGNALS), width)
        self.layers = nn.ModuleList(_LayerAdapter(width) for _ in range(layers))
        self.dropout = nn.Dropout(0.1)
        self.hidden = nn.Linear(2 * width + len(SIGNALS), _HIDDEN)
        self.word = nn.Linear(_HIDDEN + len(SIGNALS), 1)
        self.claim = _silent(4 * width + _HIDDEN + len(SIGNALS), 2)
        # Over the model's own three logits and the worst words' one. It starts as the model's own.
        self.mix = nn.Parameter(torch.tensor([[-0.4, 0.2, 0.2, 0.3], [0.0, -0.3, 0.3, 0.0]]))
        self.bias = nn.Parameter(torch.zeros(2))

    def forward(
        self, model: UpperModel, readings: Sequence[Reading], signals: Sequence[Columns]
    ) -> list[Logits]:
        tables = [np.column_stack([each[name] for name in SIGNALS]) for each in signals]
        looked_up = [torch.from_numpy(each).to(self.bias) for each in tables]
        rows = [len(each.states) for each in readings]
        x = torch.cat(
            [
                reading.states + (reading.pooling > 0).T.to(own) @ self.from_signals(own)
                for reading, own in zip(readings, looked_up, strict=True)
            ]
        )
        outputs = []
        for depth, (layer, adapter) in enumerate(zip(model.layers, self.layers, strict=True)):
            outputs.append(x := adapter(layer, depth, x, readings))
        middle = outputs[min(_MIDDLE, len(outputs) - 1)]
        states = _STATE_SCALE * self.dropout(torch.cat([middle, x], dim=1))
        rulings = model.head(torch.stack([each[0] for each in x.split(rows)]))
        parts = zip(states.split(rows), readings, looked_up, rulings, strict=True)
        return [self._logits(*each) for each in parts]

    def _logits(self, states: Tensor, reading: Reading, signals: Tensor, ruling: Tensor) -> Logits:
        by_word, signals = reading.pooling @ states, _SIGNAL_SCALE * signals
        hidden = nn.functional.gelu(self.hidden(torch.cat([by_word, signals], dim=1)))
        seen = torch.cat([hidden, signals], dim=1)
        words = self.word(seen)[:, 0] - 3
        summed_up = torch.cat([states[0], by_word.mean(0), words.softmax(0) @ seen])
        mixed = self.mix @ torch.cat([ruling, words.logsumexp(0)[None]])
        risk, contradiction = self.claim(summed_up) + mixed + self.bias
        return Logits(risk, contradiction, words)


class _LayerAdapter(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.merge = (_Bottleneck(width, _ATTENTION_RANK) for _ in range(2))
        self.feed_forward = _Bottleneck(width, _FEED_FORWARD_RANK)

    def forward(self, layer: Layer, depth: int, x: Tensor, readings: Sequence[Reading]) -> Tensor:
        # The layer's own queries are scaled down by about this much.
        queries = (layer.query(x) + 0.1 * self.query(x)).split([len(r.states) for r in readings])
        attended = torch.cat(
            [
                layer.attend_again(own, reading.memories[depth], reading.buckets)
                for own, reading in zip(queries, readings, strict=True)
            ]
        )
        x = layer.norms[0](x + layer.merge(attended) + self.merge(attended))
        return layer.norms[1](x + layer.narrow(layer.widen(x)) + self.feed_forward(x))


class _Bottleneck(nn.Module):
    def __init__(self, width: int, rank: int) -> None:
        super().__init__()
        self.down, self.up = nn.Linear(width, rank), _silent(rank, width)

    def forward(self, x: Tensor) -> Tensor:
        return _ADAPTER_SCALE * self.up(nn.functional.gelu(self.down(x)))


def _silent(inputs: int, outputs: int) -> nn.Linear:
    """A layer that adds nothing until it is trained."""
    layer = nn.Linear(inputs, outputs, bias=False)
    nn.init.zeros_(layer.weight)
    return layer
