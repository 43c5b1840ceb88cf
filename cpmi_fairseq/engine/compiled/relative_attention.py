"""DeBERTa's attention over one sequence, whose scores add two terms of relative position."""

from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cpmi_fairseq.engine.compiled import rows as row_math
from cpmi_fairseq.engine.compiled.instructions import arguments, at, pointer, take_work
from cpmi_fairseq.engine.compiled.launching import Kernel, helper
from cpmi_fairseq.engine.compiled.processor import PANEL, ROWS
from cpmi_fairseq.engine.compiled.tile import multiply_tile


def attend(queries: Tensor, memory: Tensor, tables: Tensor, buckets: Tensor) -> Tensor:
    """[time, width], from scaled queries of that shape and [time, keys and values, width].

    `tables` is [position queries and keys, heads, buckets, head width]. `buckets` gives the
    table's row for each distance from 1 - time to time - 1.
    """
    (time, width), (_, heads, rows, head_width) = queries.shape, tables.shape
    fits = memory.shape == (time, 2, width) and buckets.shape == (2 * time - 1,)
    if not (fits and width == heads * head_width and 0 <= buckets.min() <= buckets.max() < rows):
        raise ValueError(f"{queries.shape}, {memory.shape} and {tables.shape} do not fit")
    floats = (each.float().contiguous() for each in (queries, memory, tables))
    tensors = *floats, buckets.long().contiguous(), torch.empty(time, width, dtype=torch.float32)
    _attender()(time, heads, head_width, rows, *(each.data_ptr() for each in tensors))
    return tensors[-1]


@helper
def _pack_rows(source: Any, stride: int, order: Any, count: int, width: int, panels: Any) -> None:
    """Write the rows that `order` names as the panels' columns."""
    for column in range(count):
        row = at(source, order[column] * stride)
        place = at(panels, column // PANEL * PANEL * width + column % PANEL)
        for i in range(width):
            place[i * PANEL] = row[i]


@helper
def _products(left: Any, sizes: tuple[int, ...], panels: Any, start: int, out: Any) -> None:
    """Multiply a tile of rows by `count` of the panels' columns, from `start`, in their places."""
    rows, stride, width, count, room = sizes
    for first in range(start // PANEL * PANEL, start + count, PANEL):
        panel = at(panels, first * width)
        multiply_tile(rows, left, stride, panel, width, at(out, first), room, panel)


@cache
def _attender() -> Kernel:
    def attend_heads(call: Any) -> None:
        given = arguments(call, 9)
        time, heads, width, table_rows = given[:4]
        queries_at, memory_at, tables_at, buckets_at, out_at = given[4:]
        stride, distances = heads * width, 2 * time - 1
        room, wide = (distances // PANEL + 1) * PANEL, (width // PANEL + 1) * PANEL
        forward = pointer(buckets_at, np.int64)
        backward, in_order = np.empty(distances, np.int64), np.arange(time)
        for i in range(distances):
            backward[i] = forward[distances - 1 - i]
        packed = np.zeros(3 * room * width + time * wide, np.float32)
        from_keys, mixed = np.empty(time * time, np.float32), np.empty(ROWS * wide, np.float32)
        band, scores = np.empty(ROWS * room, np.float32), np.empty(ROWS * room, np.float32)
        totals = np.empty(ROWS, np.float32)
        while True:
            head = take_work(call)
            if head >= heads:
                return
            # Inside the loop, since Numba frees an array after its last use, whatever points to it.
            by_key, by_query = at(packed, 0), at(packed, room * width)
            key_panels, value_panels = at(packed, 2 * room * width), at(packed, 3 * room * width)
            queries = at(pointer(queries_at, np.float32), head * width)
            keys = at(pointer(memory_at, np.float32), head * width)
            table = at(pointer(tables_at, np.float32), head * table_rows * width)
            _pack_rows(table, width, forward, distances, width, by_key)
            table = at(table, heads * table_rows * width)
            _pack_rows(table, width, at(backward, 0), distances, width, by_query)
            _pack_rows(keys, 2 * stride, at(in_order, 0), time, width, key_panels)
            for token in range(time):
                for first in range(0, width, PANEL):
                    value = at(keys, (2 * token + 1) * stride + first)
                    place = at(value_panels, first * time + token * PANEL)
                    for i in range(min(PANEL, width - first)):
                        place[i] = value[i]

            # A tile of rows needs only the band of distances that its own rows reach.
            for top in range(0, time, ROWS):
                rows = min(ROWS, time - top)
                sizes = rows, 2 * stride, width, time + rows - 1, room
                _products(at(keys, 2 * top * stride), sizes, by_key, time - top - rows, at(band, 0))
                for row in range(rows):
                    own, column = at(band, row * room + time - 1 - top - row), at(from_keys, top)
                    for i in range(time):
                        column[i * time + row] = own[i]

            for top in range(0, time, ROWS):
                rows, left = min(ROWS, time - top), at(queries, top * stride)
                sizes = rows, stride, width, time + rows - 1, room
                _products(left, sizes, by_query, time - top - rows, at(band, 0))
                _products(left, (rows, stride, width, time, room), key_panels, 0, at(scores, 0))
                for row in range(rows):
                    own, other = at(scores, row * room), at(from_keys, (top + row) * time)
                    relative = at(band, row * room + time - 1 - top - row)
                    for i in range(time):
                        own[i] += relative[i] + other[i]
                    totals[row] = row_math.exponentiate(own, time, row_math.largest(own, time))
                _products(
                    at(scores, 0), (rows, room, time, width, wide), value_panels, 0, at(mixed, 0)
                )
                for row in range(rows):
                    out = at(pointer(out_at, np.float32), (top + row) * stride + head * width)
                    mix, inverse = at(mixed, row * wide), np.float32(1) / totals[row]
                    for i in range(width):
                        out[i] = mix[i] * inverse

    return Kernel(attend_heads)
