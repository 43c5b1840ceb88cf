"""DeBERTa's attention over one sequence, whose scores add two terms of relative position."""

from functools import cache
from typing import Any

import numpy as np
from torch import Tensor
from torch.nn import functional

from cpmi_fairseq.engine.compiled import rows as row_math
from cpmi_fairseq.engine.compiled.instructions import arguments, at, pointer, take_work
from cpmi_fairseq.engine.compiled.launching import Kernel, helper
from cpmi_fairseq.engine.compiled.packing import transpose
from cpmi_fairseq.engine.compiled.processor import PANEL, ROWS, rounded_up
from cpmi_fairseq.engine.compiled.tile import multiply_tile


class RelativeAttention:
    """`tables` is [position queries and keys, heads, buckets, head width]."""

    def __init__(self, tables: Tensor) -> None:
        _, self._heads, self._buckets, self._width = tables.shape
        padded = functional.pad(tables.float(), (0, 0, 0, -self._buckets % PANEL))
        self._panels = padded.unflatten(2, (-1, PANEL)).mT.contiguous()

    def __call__(self, queries: Tensor, memory: Tensor, buckets: Tensor) -> Tensor:
        """[time, width], from scaled queries of that shape and [time, keys and values, width].

        `buckets` is [time, time]: the tables' row for each query and key. It must not rise along
        a row, nor fall down a column.
        """
        time, width = queries.shape
        fits = memory.shape == (time, 2, width) and buckets.shape == (time, time)
        least, most = map(int, buckets.aminmax())
        if not (fits and width == self._heads * self._width and 0 <= least <= most < self._buckets):
            raise ValueError(f"{queries.shape}, {memory.shape} and {buckets.shape} do not fit")
        floats = (each.float().contiguous() for each in (queries, memory, self._panels))
        tensors = *floats, buckets.long().contiguous(), self._panels.new_empty(time, width)
        sizes = time, self._heads, self._width, rounded_up(self._buckets)
        _attender()(*sizes, *(each.data_ptr() for each in tensors))
        return tensors[-1]


@helper
def _products(left: Any, sizes: tuple[int, ...], panels: Any, span: Any, out: Any) -> None:
    """Multiply a tile of rows by the panels' columns from `span[0]` to `span[1]`, in place."""
    rows, stride, width, room = sizes
    for first in range(span[0] // PANEL * PANEL, span[1] + 1, PANEL):
        panel = at(panels, first * width)
        multiply_tile(rows, left, stride, panel, width, at(out, first), room, panel)


@cache
def _attender() -> Kernel:
    def attend_heads(call: Any) -> None:
        given = arguments(call, 9)
        time, heads, width, table_rows = given[:4]
        queries_at, memory_at, tables_at, buckets_at, out_at = given[4:]
        stride, buckets, last = heads * width, pointer(buckets_at, np.int64), time - 1
        room, wide = (time // PANEL + 1) * PANEL, (width // PANEL + 1) * PANEL
        # Rows of an odd number of cache lines do not evict each other.
        line = table_rows + 16
        packed = np.zeros(room * width + time * wide, np.float32)
        from_keys, mixed = np.empty(time * line, np.float32), np.empty(ROWS * wide, np.float32)
        from_queries, scores = np.empty(ROWS * line, np.float32), np.empty(ROWS * room, np.float32)
        totals = np.empty(ROWS, np.float32)
        while True:
            head = take_work(call)
            if head >= heads:
                return
            # Inside the loop, since Numba frees an array after its last use, whatever points to it.
            key_panels, value_panels = at(packed, 0), at(packed, room * width)
            queries = at(pointer(queries_at, np.float32), head * width)
            keys = at(pointer(memory_at, np.float32), head * width)
            by_key = at(pointer(tables_at, np.float32), head * table_rows * width)
            by_query = at(by_key, heads * table_rows * width)
            for first in range(0, time, PANEL):
                own, count = at(keys, 2 * first * stride), min(PANEL, time - first)
                transpose(own, 2 * stride, count, width, at(key_panels, first * width))
            for token in range(time):
                for first in range(0, width, PANEL):
                    value = at(keys, (2 * token + 1) * stride + first)
                    place = at(value_panels, first * time + token * PANEL)
                    for i in range(min(PANEL, width - first)):
                        place[i] = value[i]

            # A tile of rows needs only the buckets that its own rows reach.
            for top in range(0, time, ROWS):
                rows, left = min(ROWS, time - top), at(keys, 2 * top * stride)
                reach = buckets[top + rows - 1], buckets[last * time + top]
                out = at(from_keys, top * line)
                _products(left, (rows, 2 * stride, width, line), by_key, reach, out)

            for top in range(0, time, ROWS):
                rows, left = min(ROWS, time - top), at(queries, top * stride)
                reach = buckets[top * time + last], buckets[(top + rows - 1) * time]
                _products(left, (rows, stride, width, line), by_query, reach, at(from_queries, 0))
                _products(left, (rows, stride, width, room), key_panels, (0, last), at(scores, 0))
                for row in range(rows):
                    own, bucket = at(scores, row * room), at(buckets, (top + row) * time)
                    relative, other = at(from_queries, row * line), at(from_keys, 0)
                    for i in range(time):
                        own[i] += relative[bucket[i]] + other[i * line + bucket[i]]
                    totals[row] = row_math.exponentiate(own, time, row_math.largest(own, time))
                sizes = rows, room, time, wide
                _products(at(scores, 0), sizes, value_panels, (0, width - 1), at(mixed, 0))
                for row in range(rows):
                    out = at(pointer(out_at, np.float32), (top + row) * stride + head * width)
                    mix, inverse = at(mixed, row * wide), np.float32(1) / totals[row]
                    for i in range(width):
                        out[i] = mix[i] * inverse

    return Kernel(attend_heads)
