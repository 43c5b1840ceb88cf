"""Every attention that a tuned stepper needs, in torch. `compiled/attention.py` is its twin."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import torch
from torch import Tensor

from cpmi_fairseq.engine.cpu_attention import attend_causally, attend_to_itself
from cpmi_fairseq.engine.prefix_cache import PositionBias, PrefixCache
from cpmi_fairseq.engine.source_memory import PaddedSources, UnpaddedSources
from cpmi_fairseq.engine.stepper import Attend


@dataclass(frozen=True)
class Shape:
    """Of a stack's attention. Several query heads may share each of the `key_heads`."""

    layers: int
    heads: int
    key_heads: int
    head_width: int
    position_bias: PositionBias | None = None

    def bytes_a_token(self, dtype: torch.dtype) -> int:
        return 2 * self.layers * self.key_heads * self.head_width * dtype.itemsize


class Attention(Protocol):
    """`lengths` are those of sequences that lie end to end."""

    @property
    def dtype(self) -> torch.dtype:
        """What keys and values are kept as."""

    def within(self, shape: Shape, lengths: list[int]) -> Attend:
        """For an encoder, in which a token sees all of its own sequence."""

    def over_prompts(self, shape: Shape, lengths: list[int]) -> tuple[Attend, list[Any]]:
        """Causal attention, which fills in the second result for a prefix cache to `preload`."""

    def kept(self, shape: Shape, lengths: list[int], layers: Iterable[Tensor]) -> list[Any]:
        """Each source's part of each layer's [tokens, keys + values], for `source_memory`."""

    def source_memory(self, shape: Shape, sources: list[Any]) -> Any:
        """An object like `UnpaddedSources`."""

    def prefix_cache(self, shape: Shape, documents: int, beam: int) -> Any:
        """An object like `PrefixCache`."""


@dataclass(frozen=True)
class TorchAttention:
    dtype: torch.dtype
    device: torch.device
    pads_sources: bool

    def within(self, shape: Shape, lengths: list[int]) -> Attend:
        places = [torch.arange(length, device=self.device) for length in lengths]
        bias_of = shape.position_bias
        biases = [bias_of(p - p[:, None]).to(self.dtype) if bias_of else None for p in places]

        def attend(_: int, projected: Tensor) -> Tensor:
            parts = projected.to(self.dtype).view(len(projected), 3, shape.heads, -1).split(lengths)
            by_head = (part.permute(1, 2, 0, 3) for part in parts)
            attended = [
                attend_to_itself(q, k, v, bias).transpose(0, 1)
                for (q, k, v), bias in zip(by_head, biases, strict=True)
            ]
            return torch.cat(attended).view(len(projected), -1)

        return attend

    def over_prompts(self, shape: Shape, lengths: list[int]) -> tuple[Attend, list[Tensor]]:
        sizes = ((shape.layers, 2, shape.key_heads, n, shape.head_width) for n in lengths)
        kept = [torch.empty(size, dtype=self.dtype, device=self.device) for size in sizes]

        def attend(layer: int, projected: Tensor) -> Tensor:
            by_head = projected.to(self.dtype).view(len(projected), -1, shape.head_width)
            attended = []
            for part, cache in zip(by_head.split(lengths), kept, strict=True):
                if len(part):
                    queries, rest = part.transpose(0, 1).tensor_split([shape.heads])
                    cache[layer] = rest.unflatten(0, (2, -1))
                    attended.append(attend_causally(queries, *cache[layer]).transpose(0, 1))
            return torch.cat(attended).flatten(1)

        return attend, kept

    def kept(self, shape: Shape, lengths: list[int], layers: Iterable[Tensor]) -> list[Any]:
        def copy(tensor: Tensor) -> Tensor:
            return tensor.new_empty(tensor.shape, dtype=self.dtype).copy_(tensor)

        by_layer = []
        for both in layers:
            parts = both.view(len(both), 2, shape.heads, -1).permute(1, 2, 0, 3).split(lengths, 2)
            by_layer.append([(copy(keys.mT), copy(values)) for keys, values in parts])
        return list(map(list, zip(*by_layer, strict=True)))

    def source_memory(self, shape: Shape, sources: Sequence[Any]) -> Any:
        return (PaddedSources if self.pads_sources else UnpaddedSources)(list(sources))

    def prefix_cache(self, shape: Shape, documents: int, beam: int) -> PrefixCache:
        like = torch.empty(0, dtype=self.dtype, device=self.device)
        sizes = shape.layers, shape.key_heads, shape.key_heads * shape.head_width
        return PrefixCache(documents, beam, *sizes, like, shape.position_bias)
