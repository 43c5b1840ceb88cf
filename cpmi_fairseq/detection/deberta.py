"""DeBERTa-v3's encoder for one sequence at a time.

Hugging Face's own projects the relative positions again on every call, and gathers from them
with an index as large as the attention matrix. Here they are projected once and read by strides.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.detection.smoothing import SmoothedLinear
from cpmi_fairseq.engine.kernels import fastest_linear, has_compiled_kernels
from cpmi_fairseq.engine.linear import DTYPES, Linear, without_int8

# From a weight, a bias and the name of an activation.
LinearMaker = Callable[[Tensor, Tensor, str | None], Linear]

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


class Memory(NamedTuple):
    """All that a few rows of a sequence need to attend to the whole of it again, in one layer."""

    keys: Tensor  # [heads, time, head width]
    values: Tensor  # [heads, time, head width]
    from_keys: Tensor  # [heads, rows, time]: the part of the scores that no query affects


class Layer:
    def __init__(self, layer: Any, relative: Tensor, linear: LinearMaker) -> None:
        attention, output = layer.attention.self, layer.attention.output
        query, key, value = attention.query_proj, attention.key_proj, attention.value_proj
        self._heads = attention.num_attention_heads
        # Three kinds of score are summed: content, content to position, position to content.
        scale = (3 * attention.attention_head_size) ** -0.5
        self._tables = torch.stack(
            [self._split(query(relative) * scale), self._split(key(relative))]
        )
        self.query = linear(query.weight * scale, query.bias * scale, None)
        self._keys_and_values = linear(
            torch.cat([key.weight, value.weight]), torch.cat([key.bias, value.bias]), None
        )
        self.merge = linear(output.dense.weight, output.dense.bias, None)
        widen, narrow = layer.intermediate.dense, layer.output.dense
        self.widen = linear(widen.weight, widen.bias, "gelu")
        self.narrow = linear(narrow.weight, narrow.bias, None)
        self.norms = output.LayerNorm, layer.output.LayerNorm

    def project(self, x: Tensor) -> Tensor:
        """[time, keys and values, width]."""
        return self._keys_and_values(x).unflatten(1, (2, -1))

    def __call__(self, x: Tensor, projected: Tensor, buckets: Tensor) -> Tensor:
        x = self.norms[0](x + self.merge(self._attend(self.query(x), projected, buckets)))
        return self.norms[1](x + self.narrow(self.widen(x)))

    def memory(self, projected: Tensor, buckets: Tensor) -> Memory:
        """`buckets` is [rows, time]."""
        keys, values = self._split(projected)
        table, index = self._reached(0, buckets)
        return Memory(keys, values, (table @ keys.mT).gather(1, index))

    def attend_again(self, queries: Tensor, memory: Memory, buckets: Tensor) -> Tensor:
        """[rows, width], from queries of that shape. `buckets` is [rows, time]."""
        queries, (keys, values, from_keys) = self._split(queries), map(Tensor.float, memory)
        table, index = self._reached(1, buckets)
        scores = (from_keys + (queries @ table.mT).gather(2, index)).baddbmm(queries, keys.mT)
        return (scores.softmax(-1) @ values).transpose(0, 1).flatten(1)

    def _reached(self, table: int, buckets: Tensor) -> tuple[Tensor, Tensor]:
        """The rows of a table that the buckets span, and each head's index into them."""
        first, last = int(buckets.min()), int(buckets.max())
        return self._tables[table, :, first : last + 1], (buckets - first).expand(
            self._heads, -1, -1
        )

    def _attend(self, queries: Tensor, projected: Tensor, buckets: Tensor) -> Tensor:
        if queries.is_cpu and has_compiled_kernels():
            from cpmi_fairseq.engine.compiled.relative_attention import attend

            return attend(queries, projected, self._tables, buckets)
        queries, (keys, values) = self._split(queries), self._split(projected).contiguous()
        to_position = _by_pair(queries @ self._tables[1].index_select(1, buckets.flip(0)).mT)
        from_position = _by_pair(keys @ self._tables[0].index_select(1, buckets).mT).mT
        scores = (to_position + from_position).baddbmm_(queries, keys.mT)
        return (scores.softmax(-1) @ values).transpose(0, 1).flatten(1)

    def _split(self, x: Tensor) -> Tensor:
        """[time, ..., width] to [..., heads, time, head width]."""
        return x.unflatten(-1, (self._heads, -1)).movedim(0, -2)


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
        self.layers = [Layer(layer, relative, self._linear) for layer in encoder.layer]
        if sample is not None and precision == "int8":
            self.last_states(sample)

    def last_states(self, tokens: Tensor) -> Tensor:
        """[time, width], in fp32, from [time]."""
        x, buckets = self._embeddings(tokens[None])[0], self._by_distance(tokens)
        for layer in self.layers:
            x = layer(x, layer.project(x), buckets)
        return x

    def layer_inputs(self, tokens: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        """Each layer's input, with its keys and values. The last layer does not run."""
        x, buckets = self._embeddings(tokens[None])[0], self._by_distance(tokens)
        for layer in self.layers:
            yield x, (projected := layer.project(x))
            if layer is not self.layers[-1]:
                x = layer(x, projected, buckets)

    def buckets_of(self, tokens: Tensor, rows: Tensor) -> Tensor:
        """[rows, time]: the bucket of the distance from each of `rows` to each token."""
        places = torch.arange(len(tokens), device=tokens.device)
        return self._by_distance(tokens)[rows[:, None] - places + len(tokens) - 1]

    def _by_distance(self, tokens: Tensor) -> Tensor:
        distances = torch.arange(1 - len(tokens), len(tokens), device=tokens.device)
        buckets: Tensor = make_log_bucket_position(distances, self._buckets, self._max_distance)
        return (buckets.long() + self._buckets).clamp(0, 2 * self._buckets - 1)

    def _linear(self, weight: Tensor, bias: Tensor, activation: str | None) -> Linear:
        if self.precision == "int8":
            return SmoothedLinear(weight, bias, activation)
        linear = fastest_linear(weight, bias, self.precision, activation)
        dtype = DTYPES[self.precision]
        return lambda x: linear(x.to(dtype)).float()


def _by_pair(scores: Tensor) -> Tensor:
    """[heads, time, 2 * time - 1] to [heads, time, time]; (i, j) is at offset j - i of row i."""
    heads, time, offsets = scores.shape
    return scores.contiguous().as_strided(
        (heads, time, time), (time * offsets, offsets - 1, 1), time - 1
    )
