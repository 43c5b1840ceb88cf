"""`engine/attention.py` on the compiled kernels. No document is padded to another's length."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from cpmi_fairseq.engine.attention import Shape
from cpmi_fairseq.engine.compiled.attention_kernels import attender, sequence_packer
from cpmi_fairseq.engine.compiled.processor import ROWS, rounded_up
from cpmi_fairseq.engine.prefix_cache import SLOTS_PER_GROWTH
from cpmi_fairseq.engine.prefix_tree import Growth, Nodes, PrefixTree, surviving_documents
from cpmi_fairseq.engine.stepper import Attend

_QUERIES_A_TASK = 20 * ROWS


class PackedSequence:
    """The keys and values of a source or a prompt."""

    def __init__(self, shape: Shape, layers: int, length: int, dtype: torch.dtype) -> None:
        size = rounded_up(length) * rounded_up(shape.head_width)
        self.tensor = torch.zeros(layers, shape.key_heads, 2, size, dtype=dtype, device="cpu")
        self.length, self.nbytes = length, self.tensor.nbytes
        self._sizes = length, shape.key_heads, shape.head_width

    def fill(self, layer: int, projected: Tensor) -> None:
        """From [tokens, anything + keys + values]."""
        length, key_heads, width = self._sizes
        both = projected.float().contiguous()[:, -2 * key_heads * width :]
        if both.shape != (length, 2 * key_heads * width) or not 0 <= layer < len(self.tensor):
            raise ValueError(f"{projected.shape} does not fit layer {layer} of {self._sizes}")
        pack = sequence_packer(self.tensor.dtype)
        pack(both.data_ptr(), both.stride(0), *self._sizes, layer, self.tensor.data_ptr())


class _Pass:
    """Attention for `counts[d]` queries of each document d, to call for each layer."""

    def __init__(
        self,
        shape: Shape,
        counts: Sequence[int],
        sequences: Sequence[PackedSequence],
        *,
        is_causal: bool = False,
        is_biased: bool = False,
        growth: Growth | None = None,
        buffers: Sequence[Tensor] = (),
    ) -> None:
        tasks, firsts = [], itertools.accumulate(counts, initial=0)
        for document, (first, count, each) in enumerate(
            zip(firsts, counts, sequences, strict=False)
        ):
            tree = (buffers[document].data_ptr(), buffers[document].size(2)) if growth else (0, 0)
            # A node may attend to others that this pass adds, so one thread takes them all.
            step = max(count, 1) if growth else _QUERIES_A_TASK
            tasks += [
                (first + n, n, min(step, count - n), each.tensor.data_ptr(), each.length, *tree)
                for n in range(0, count, step)
            ]
        table, longest = np.array(tasks, dtype=np.int64), max(each.length for each in sequences)
        path_length, biases = growth.paths.size(1) if growth else 0, torch.empty(0)
        reach = max(longest, path_length) if is_biased and shape.position_bias else 0
        if reach and shape.position_bias:
            biases = (
                shape.position_bias(torch.arange(-reach, reach + 1, device="cpu"))
                .float()
                .contiguous()
            )
        paths = (0, 0, 0, 0)
        if growth:
            nodes = growth.path_of_node.data_ptr(), growth.nodes.position.data_ptr()
            paths = growth.paths.data_ptr(), path_length, *nodes
        self._arguments = (
            *(shape.heads, shape.key_heads, shape.head_width),
            *(table.ctypes.data, len(table), longest, is_causal, biases.data_ptr(), reach),
            *paths,
        )
        self._addressed = table, biases, growth, list(sequences), list(buffers)
        self._out_size = sum(counts), shape.heads * shape.head_width
        self._least_width = (shape.heads + 2 * shape.key_heads * bool(growth)) * shape.head_width
        self._layers = len(sequences[0].tensor)
        self._kernel = attender(sequences[0].tensor.dtype)

    def __call__(self, layer: int, projected: Tensor) -> Tensor:
        projected = projected.float().contiguous()
        rows, width = projected.shape
        if rows != self._out_size[0] or width < self._least_width or not 0 <= layer < self._layers:
            raise ValueError(f"{projected.shape} does not fit layer {layer} of this pass")
        out = projected.new_empty(self._out_size)
        self._kernel(projected.data_ptr(), width, out.data_ptr(), layer, *self._arguments)
        return out


class _Sources:
    def __init__(self, shape: Shape, sources: list[PackedSequence]) -> None:
        self._shape, self._sources = shape, sources
        self._pass: _Pass | None = None

    def attend(self, nodes: Nodes, layer: int, queries: Tensor) -> Tensor:
        if layer == 0 or self._pass is None:
            self._pass = _Pass(self._shape, nodes.per_document, self._sources)
        return self._pass(layer, queries)

    def keep(self, documents: Sequence[int]) -> None:
        self._sources, self._pass = [self._sources[document] for document in documents], None


class _PrefixCache:
    attend: Attend

    def __init__(self, shape: Shape, documents: int, beam: int, dtype: torch.dtype) -> None:
        self._shape, self._beam = shape, beam
        self._tree = PrefixTree(documents, beam)
        self._prompts = [PackedSequence(shape, shape.layers, 0, dtype)] * documents
        empty = torch.empty(
            shape.layers, shape.key_heads, 0, 2, shape.head_width, dtype=dtype, device="cpu"
        )
        self._buffers = [empty] * documents

    def preload(self, prompts: Sequence[PackedSequence]) -> None:
        self._prompts = list(prompts)

    def extend(self, tokens: Tensor, rows: Tensor | None) -> tuple[Nodes, Tensor]:
        growth = self._tree.extend(tokens, rows)
        vars(self).pop("attend", None)  # It would keep the outgrown buffers alive.
        for document, slots in enumerate(growth.slots_needed):
            old = self._buffers[document]
            if slots > old.size(2):
                new = old.new_empty(*old.shape[:2], slots + SLOTS_PER_GROWTH, *old.shape[3:])
                new[:, :, : old.size(2)] = old
                self._buffers[document] = new
        counts = growth.nodes.per_document
        self.attend = _Pass(
            self._shape, counts, self._prompts, is_biased=True, growth=growth, buffers=self._buffers
        )
        return growth.nodes, growth.last_node

    def reorder(self, order: Tensor) -> None:
        if len(order) < len(self._buffers) * self._beam:
            kept = surviving_documents(order, self._beam)
            self._tree.keep(kept)
            self._prompts = [self._prompts[document] for document in kept]
            self._buffers = [self._buffers[document] for document in kept]


@dataclass(frozen=True)
class CompiledAttention:
    dtype: torch.dtype

    def within(self, shape: Shape, lengths: list[int]) -> Attend:
        # No key outlives its layer, so one float32 buffer serves every layer in turn.
        sequences = [PackedSequence(shape, 1, length, torch.float32) for length in lengths]
        attend = _filling(sequences, _Pass(shape, lengths, sequences, is_biased=True))
        return lambda _, projected: attend(0, projected)

    def over_prompts(self, shape: Shape, lengths: list[int]) -> tuple[Attend, list[PackedSequence]]:
        prompts = self.kept(shape, lengths, ())
        return _filling(prompts, _Pass(shape, lengths, prompts, is_causal=True)), prompts

    def kept(
        self, shape: Shape, lengths: list[int], layers: Iterable[Tensor]
    ) -> list[PackedSequence]:
        sequences = [PackedSequence(shape, shape.layers, length, self.dtype) for length in lengths]
        for layer, projected in enumerate(layers):
            _fill(sequences, layer, projected)
        return sequences

    def source_memory(self, shape: Shape, sources: list[PackedSequence]) -> _Sources:
        return _Sources(shape, sources)

    def prefix_cache(self, shape: Shape, documents: int, beam: int) -> _PrefixCache:
        return _PrefixCache(shape, documents, beam, self.dtype)


def _fill(sequences: list[PackedSequence], layer: int, projected: Tensor) -> None:
    parts = projected.split([each.length for each in sequences])
    for sequence, part in zip(sequences, parts, strict=True):
        sequence.fill(layer, part)


def _filling(sequences: list[PackedSequence], attend: Attend) -> Attend:
    def fill_and_attend(layer: int, projected: Tensor) -> Tensor:
        _fill(sequences, layer, projected)
        return attend(layer, projected)

    return fill_and_attend
