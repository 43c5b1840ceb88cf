"""Attention in one pass: over a packed sequence, over a path in a tree of prefixes, or both.

A packed sequence is [layer, key head, keys and values, tokens * head width], with both sizes
rounded up to whole panels. A tree's buffer is [layer, key head, slot, keys and values, head width].
"""

from functools import cache
from typing import Any

import numpy as np
import torch

from cpmi_fairseq.engine.compiled import rows as row_math
from cpmi_fairseq.engine.compiled.instructions import (
    ELEMENTS,
    arguments,
    at,
    pointer,
    read,
    take_work,
    write,
)
from cpmi_fairseq.engine.compiled.launching import Kernel, helper
from cpmi_fairseq.engine.compiled.packing import transpose
from cpmi_fairseq.engine.compiled.processor import PANEL, ROWS
from cpmi_fairseq.engine.compiled.tile import multiply_tile

# A task is a run of one document's queries: the first one's row and position, their count, the
# address and length of the packed sequence, and the address and slots of the tree's buffer.
TASK_FIELDS = 7


@helper
def _whole_panels(size: int) -> int:
    return (size + PANEL - 1) // PANEL * PANEL


@cache
def sequence_packer(dtype: torch.dtype) -> Kernel:
    element = ELEMENTS[dtype]

    def pack(call: Any) -> None:
        keys_at, stride, length, key_heads, width, layer, packed_at = arguments(call, 7)
        tokens = _whole_panels(length)
        size = tokens * _whole_panels(width)
        while True:
            head = take_work(call)
            if head >= key_heads:
                return
            keys = at(pointer(keys_at, np.float32), head * width)
            packed = at(pointer(packed_at, element), (layer * key_heads + head) * 2 * size)
            for first in range(0, length, PANEL):
                count = min(PANEL, length - first)
                transpose(at(keys, first * stride), stride, count, width, at(packed, first * width))
            for first in range(0, width, PANEL):
                for token in range(length):
                    value = at(keys, token * stride + key_heads * width + first)
                    place = at(packed, size + first * tokens + token * PANEL)
                    for i in range(min(PANEL, width - first)):
                        write(place, i, value[i])

    return Kernel(pack, dtype)


@helper
def _score_path(query: Any, width: int, buffer: Any, path: Any, count: int, scores: Any) -> None:
    for step in range(count):
        key, total = at(buffer, path[step] * 2 * width), np.float32(0)
        for i in range(width):
            total += query[i] * read(key, i)
        scores[step] = total


@helper
def _mix_path(weights: Any, width: int, buffer: Any, path: Any, count: int, out: Any) -> None:
    for step in range(count):
        value, weight = at(buffer, (path[step] * 2 + 1) * width), weights[step]
        for i in range(width):
            out[i] += weight * read(value, i)


@helper
def _add(row: Any, other: Any, size: int) -> None:
    for i in range(size):
        row[i] += other[i]


@cache
def attender(dtype: torch.dtype) -> Kernel:
    element = ELEMENTS[dtype]

    def attend(call: Any) -> None:
        given = arguments(call, 17)
        projected_at, stride, out_at, layer, heads, key_heads, width = given[:7]
        tasks_at, task_count, longest, is_causal, biases_at, reach = given[7:13]
        paths_at, path_length, path_of_node_at, positions_at = given[13:]
        projected, out = pointer(projected_at, np.float32), pointer(out_at, np.float32)
        tasks, biases = pointer(tasks_at, np.int64), pointer(biases_at, np.float32)
        paths, path_of_node = pointer(paths_at, np.int64), pointer(path_of_node_at, np.int64)
        positions = pointer(positions_at, np.int64)
        sharing, wide, room = heads // key_heads, _whole_panels(width), _whole_panels(longest)
        scale = np.float32(1 / np.sqrt(width))
        queries, mixed = np.empty(ROWS * width, np.float32), np.empty(ROWS * wide, np.float32)
        scores, totals = np.empty(ROWS * room, np.float32), np.empty(ROWS, np.float32)
        path_scores = np.empty(ROWS * path_length, np.float32)
        while True:
            number, key_head = divmod(take_work(call), key_heads)
            if number >= task_count:
                return
            task = at(tasks, number * TASK_FIELDS)
            first_node, first_position, nodes = task[0], task[1], task[2]
            sequence_at, length, buffer_at, slots = task[3], task[4], task[5], task[6]
            tokens, own = _whole_panels(length), layer * key_heads + key_head
            keys = at(pointer(sequence_at, element), own * 2 * tokens * wide)
            values = at(keys, tokens * wide)
            buffer = at(pointer(buffer_at, element), own * slots * 2 * width)

            # New nodes join the tree first, since each attends to itself.
            for node in range(first_node, first_node + (nodes if path_length else 0)):
                slot = paths[path_of_node[node] * path_length + positions[node]]
                for half in range(2):
                    new = at(
                        projected, node * stride + (heads + half * key_heads + key_head) * width
                    )
                    stored = at(buffer, (2 * slot + half) * width)
                    for i in range(width):
                        write(stored, i, new[i])

            # Query heads that share a key head become further queries of it.
            for top in range(0, nodes * sharing, ROWS):
                rows = min(ROWS, nodes * sharing - top)
                seen = first_position + (top + rows - 1) // sharing + 1 if is_causal else length
                for row in range(rows):
                    rank, shared = divmod(top + row, sharing)
                    place = (first_node + rank) * stride + (key_head * sharing + shared) * width
                    query, scaled = at(projected, place), at(queries, row * width)
                    for i in range(width):
                        scaled[i] = query[i] * scale
                for first in range(0, seen, PANEL):
                    panel, tile = at(keys, first * width), at(scores, first)
                    ahead = at(values, first * wide)
                    multiply_tile(rows, at(queries, 0), width, panel, width, tile, room, ahead)

                # One softmax over the sequence and the path, which is divided out at the end.
                for row in range(rows):
                    rank, shared = divmod(top + row, sharing)
                    node, position = first_node + rank, first_position + rank
                    on_sequence, on_path = (
                        at(scores, row * room),
                        at(path_scores, row * path_length),
                    )
                    visible = position + 1 if is_causal else length
                    steps = positions[node] + 1 if path_length else 0
                    if steps:
                        path = at(paths, path_of_node[node] * path_length)
                        _score_path(at(queries, row * width), width, buffer, path, steps, on_path)
                    if reach:
                        bias = at(biases, (key_head * sharing + shared) * (2 * reach + 1) + reach)
                        _add(on_sequence, at(bias, -position), visible)
                        _add(on_path, at(bias, 1 - steps), steps)
                    peak = max(
                        row_math.largest(on_sequence, visible), row_math.largest(on_path, steps)
                    )
                    totals[row] = row_math.exponentiate(on_sequence, visible, peak)
                    totals[row] += row_math.exponentiate(on_path, steps, peak)
                    for hidden in range(visible, seen):
                        on_sequence[hidden] = 0

                for first in range(0, wide, PANEL):
                    panel, tile = at(values, first * tokens), at(mixed, first)
                    multiply_tile(rows, at(scores, 0), room, panel, seen, tile, wide, panel)
                for row in range(rows):
                    rank, shared = divmod(top + row, sharing)
                    node, mix = first_node + rank, at(mixed, row * wide)
                    if path_length:
                        path = at(paths, path_of_node[node] * path_length)
                        weights = at(path_scores, row * path_length)
                        _mix_path(weights, width, buffer, path, positions[node] + 1, mix)
                    result = at(out, (node * heads + key_head * sharing + shared) * width)
                    inverse = np.float32(1) / totals[row]
                    for i in range(width):
                        result[i] = mix[i] * inverse

    return Kernel(attend, dtype)
