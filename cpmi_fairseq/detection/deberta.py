"""DeBERTa-v3's encoder for one sequence at a time.

Hugging Face's own projects the relative positions again on every call, and gathers from them
with an index as large as the attention matrix. Here they are projected once and read by strides.
"""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.detection.smoothing import SmoothedLinear
from cpmi_fairseq.engine.linear import DTYPES, Linear, attention_dtype, make_linear, without_int8

_V3_SETTINGS = {
    "model_type": "deberta-v2",
    "relative_attention": True,
    "share_att_key": True,
    "hidden_act": "gelu",
}


def is_deberta_v3(model: Any) -> bool:
    config = model.config
    return (
        all(getattr(config, key, None) == value for key, value in _V3_SETTINGS.items())
        and set(config.pos_att_type) == {"c2p", "p2c"}
        and not config.type_vocab_size
        and not model.deberta.encoder.conv
    )


class Deberta:
    """Plain int8 spoils this model, so int8 needs `sample`, the tokens of a typical input, from
    which each layer learns its outliers. Without one, it runs in the next fastest precision.
    """

    def __init__(self, model: Any, precision: str, sample: Tensor | None = None) -> None:
        if not is_deberta_v3(model):
            raise CpmiError(f"{model.name_or_path}: not a DeBERTa-v3 model")
        self.precision = without_int8(precision) if sample is None else precision
        encoder = model.deberta.encoder
        relative = encoder.get_rel_embedding()
        self._embeddings = model.deberta.embeddings
        self._buckets = encoder.position_buckets
        self._max_distance = encoder.max_relative_positions
        self._layers = [_Layer(layer, relative, self.precision) for layer in encoder.layer]
        if sample is not None and precision == "int8":
            self.hidden_states(sample)

    def hidden_states(self, tokens: Tensor) -> Tensor:
        """[layers + 1, time, width], in fp32, from [time]."""
        return torch.stack(list(self.layer_states(tokens)))

    def layer_states(self, tokens: Tensor, kept: Tensor | None = None) -> Iterator[Tensor]:
        """The embeddings, then each layer's output. The last holds only the rows in `kept`."""
        distances = torch.arange(1 - len(tokens), len(tokens), device=tokens.device)
        buckets = make_log_bucket_position(distances, self._buckets, self._max_distance)
        positions = (buckets.long() + self._buckets).clamp(0, 2 * self._buckets - 1)
        yield (x := self._embeddings(tokens[None])[0])
        for layer in self._layers:
            yield (x := layer(x, positions, kept if layer is self._layers[-1] else None))


class _Layer:
    def __init__(self, layer: Any, relative: Tensor, precision: str) -> None:
        attention, output = layer.attention.self, layer.attention.output
        projections = attention.query_proj, attention.key_proj, attention.value_proj
        self._dtype, self._attention_dtype = DTYPES[precision], attention_dtype(precision)
        self._heads = attention.num_attention_heads
        # Three kinds of score are summed: content, content to position, position to content.
        self._scale = (3 * attention.attention_head_size) ** -0.5
        self._position_queries, self._position_keys = (
            self._split(project(relative) * self._scale).to(self._attention_dtype).contiguous()
            for project in projections[:2]
        )

        def linear(weight: Tensor, bias: Tensor, activation: str | None = None) -> Linear:
            if precision == "int8":
                return SmoothedLinear(weight, bias, activation)
            return make_linear(weight, bias, precision, activation)

        self._qkv = linear(
            torch.cat([project.weight for project in projections]),
            torch.cat([project.bias for project in projections]),
        )
        self._merge = linear(output.dense.weight, output.dense.bias)
        widen, narrow = layer.intermediate.dense, layer.output.dense
        self._widen = linear(widen.weight, widen.bias, "gelu")
        self._narrow = linear(narrow.weight, narrow.bias)
        self._norms = output.LayerNorm, layer.output.LayerNorm

    def __call__(self, x: Tensor, positions: Tensor, kept: Tensor | None) -> Tensor:
        projected = self._qkv(x.to(self._dtype)).to(self._attention_dtype)
        queries, keys, values = self._split(projected.unflatten(1, (3, -1))).contiguous()
        to_position = _by_pair(queries @ self._position_keys.index_select(1, positions.flip(0)).mT)
        from_position = _by_pair(keys @ self._position_queries.index_select(1, positions).mT).mT
        scores = (to_position + from_position).baddbmm_(queries, keys.mT, alpha=self._scale)
        if kept is not None:
            x, scores = x[kept], scores[:, kept]
        attended = (scores.softmax(-1) @ values).transpose(0, 1).flatten(1)
        x = self._norms[0](x + self._merge(attended.to(self._dtype)))
        return self._norms[1](x + self._narrow(self._widen(x.to(self._dtype))))

    def _split(self, x: Tensor) -> Tensor:
        """[time, ..., width] to [..., heads, time, head width]."""
        return x.unflatten(-1, (self._heads, -1)).movedim(0, -2)


def _by_pair(scores: Tensor) -> Tensor:
    """[heads, time, 2 * time - 1] to [heads, time, time]; (i, j) is at offset j - i of row i."""
    heads, time, offsets = scores.shape
    return scores.contiguous().as_strided(
        (heads, time, time), (time * offsets, offsets - 1, 1), time - 1
    )
