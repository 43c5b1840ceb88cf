"""DeBERTa-v3's classifier for one sequence at a time, from its configuration and its tensors.

Hugging Face's own takes seconds to import, and projects the relative positions again on every call.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from cpmi_fairseq.engine.kernels import fastest_linear, has_compiled_kernels
from cpmi_fairseq.engine.linear import DTYPES, Linear

# From a weight, a bias and the name of an activation.
LinearMaker = Callable[[Tensor, Tensor, str | None], Linear]

_V3_SETTINGS = {
    "model_type": "deberta-v2",
    "relative_attention": True,
    "share_att_key": True,
    "hidden_act": "gelu",
    "pooler_hidden_act": "gelu",
    "norm_rel_ebd": "layer_norm",
    "position_biased_input": False,
    "type_vocab_size": 0,
}


def is_deberta_v3(config: Mapping[str, Any]) -> bool:
    return (
        all(config.get(key) == value for key, value in _V3_SETTINGS.items())
        and all(kind in (config.get("pos_att_type") or ()) for kind in ("c2p", "p2c"))
        and config.get("position_buckets", 0) > 0
        and config.get("embedding_size", config["hidden_size"]) == config["hidden_size"]
        and not config.get("conv_kernel_size")
    )


class Checkpoint(NamedTuple):
    """`tensors` have the names that transformers gives them. They may be mapped from a file."""

    config: Mapping[str, Any]
    tensors: Mapping[str, Tensor]
    device: torch.device

    def pair(self, name: str) -> tuple[Tensor, Tensor]:
        """A part's weight as it is stored, and a copy of its bias in fp32."""
        weight, bias = (self.tensors[f"{name}.{kind}"] for kind in ("weight", "bias"))
        return weight.to(self.device), bias.to(self.device, torch.float32, copy=True)

    def norm(self, name: str) -> Linear:
        weight, bias = self.pair(f"{name}.LayerNorm")
        weight, eps = weight.to(torch.float32, copy=True), self.config["layer_norm_eps"]
        return lambda x: functional.layer_norm(x, weight.shape, weight, bias, eps)

    def positions(self) -> Tensor:
        """[buckets, width]."""
        stored = self.tensors["deberta.encoder.rel_embeddings.weight"]
        return self.norm("deberta.encoder")(stored.to(self.device, torch.float32))


class Memory(NamedTuple):
    """All that a few rows of a sequence need to attend to the whole of it again, in one layer."""

    keys: Tensor  # [heads, time, head width]
    values: Tensor  # [heads, time, head width]
    from_keys: Tensor  # [heads, rows, time]: the part of the scores that no query affects


class Layer:
    def __init__(
        self, checkpoint: Checkpoint, depth: int, positions: Tensor, linear: LinearMaker
    ) -> None:
        name = f"deberta.encoder.layer.{depth}"
        self._heads = checkpoint.config["num_attention_heads"]
        query, key, value = (
            checkpoint.pair(f"{name}.attention.self.{part}_proj")
            for part in ("query", "key", "value")
        )
        # Three kinds of score are summed: content, content to position, position to content.
        self._scale = (3 * len(query[0]) // self._heads) ** -0.5
        self._query = linear(*query, None)
        weight, bias = map(torch.cat, zip(key, value, strict=True))
        self._keys_and_values = linear(weight, bias, None)
        self.merge = linear(*checkpoint.pair(f"{name}.attention.output.dense"), None)
        self.widen = linear(*checkpoint.pair(f"{name}.intermediate.dense"), "gelu")
        self.narrow = linear(*checkpoint.pair(f"{name}.output.dense"), None)
        self.norms = [checkpoint.norm(f"{name}.{part}") for part in ("attention.output", "output")]
        tables = self.query(positions), self.project(positions)[:, 0]
        self._tables = torch.stack([*map(self._split, tables)])
        self._attend: Callable[[Tensor, Tensor, Tensor], Tensor] = self._attend_with_torch
        if positions.is_cpu and has_compiled_kernels():
            from cpmi_fairseq.engine.compiled.relative_attention import RelativeAttention

            self._attend = RelativeAttention(self._tables)

    def query(self, x: Tensor) -> Tensor:
        return self._query(x) * self._scale

    def project(self, x: Tensor) -> Tensor:
        """[time, keys and values, width]."""
        return self._keys_and_values(x).unflatten(1, (2, -1))

    def __call__(self, x: Tensor, projected: Tensor, buckets: Tensor) -> Tensor:
        x = self.norms[0](self.merge(self._attend(self.query(x), projected, buckets)).add_(x))
        return self.norms[1](self.narrow(self.widen(x)).add_(x))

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

    def _attend_with_torch(self, queries: Tensor, projected: Tensor, buckets: Tensor) -> Tensor:
        return self.attend_again(queries, self.memory(projected, buckets), buckets)

    def _split(self, x: Tensor) -> Tensor:
        """[time, ..., width] to [..., heads, time, head width]."""
        return x.unflatten(-1, (self._heads, -1)).movedim(0, -2)


class Deberta:
    """In int8, its few very large channels need the rotation that `fastest_linear` gives them."""

    def __init__(self, checkpoint: Checkpoint, precision: str) -> None:
        config, self._device, self._precision = checkpoint.config, checkpoint.device, precision
        self._embeddings = checkpoint.tensors["deberta.embeddings.word_embeddings.weight"]
        self._first_norm = checkpoint.norm("deberta.embeddings")
        self._middle, farthest = config["position_buckets"], config["max_relative_positions"]
        self._farthest = farthest if farthest > 0 else config["max_position_embeddings"]
        depths, positions = range(config["num_hidden_layers"]), checkpoint.positions()
        self.layers = [Layer(checkpoint, depth, positions, self._linear) for depth in depths]
        self._pool, self._classify = (
            partial(functional.linear, weight=weight.float(), bias=bias)
            for weight, bias in map(checkpoint.pair, ("pooler.dense", "classifier"))
        )

    def layer_inputs(self, tokens: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        """Each layer's input, [time, width], with its keys and values. The last does not run."""
        rows = self._embeddings[tokens.to(self._embeddings.device)]
        x = self._first_norm(rows.to(self._device, torch.float32))
        buckets = self.buckets(len(tokens))
        for layer in self.layers:
            yield x, (projected := layer.project(x))
            if layer is not self.layers[-1]:
                x = layer(x, projected, buckets)

    def last_states(self, tokens: Tensor) -> Tensor:
        *_, last = self.layer_inputs(tokens)
        return self.layers[-1](*last, self.buckets(len(tokens)))

    def logits(self, first_states: Tensor) -> Tensor:
        """From the last states of sequences' first tokens."""
        return self._classify(functional.gelu(self._pool(first_states)))

    def buckets(self, time: int) -> Tensor:
        """[time, time]: the bucket of the distance between two tokens. Far ones share a bucket."""
        distances, near = torch.arange(1 - time, time, device=self._device), self._middle // 2
        sizes = distances.abs().float()
        far = (sizes / near).log() / math.log((self._farthest - 1) / near) * (near - 1)
        sizes = torch.where(sizes <= near, sizes, far.ceil() + near).long()
        by_distance = (sizes * distances.sign() + self._middle).clamp(0, 2 * self._middle - 1)
        return by_distance.unfold(0, time, 1).flip(1).contiguous()

    def _linear(self, weight: Tensor, bias: Tensor, activation: str | None) -> Linear:
        linear = fastest_linear(weight, bias, self._precision, activation)
        dtype = DTYPES[self._precision]
        return lambda x: linear(x.to(dtype)).float()
