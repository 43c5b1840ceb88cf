"""Rounding inputs and weights to the bytes that `multiply_tile` reads, four to a word.

Both are first turned by a Hadamard matrix. That keeps their product, and spreads a large value over
its block. Inputs are signed, and weights are raised by `_LARGEST_WEIGHT` to be unsigned.

Without VNNI, sums are kept in 16 bits over a span of 64 channels, which halves the multiplications.
One sum takes the first two bytes of each word, and another the last two. Neither can overflow: the
Euclidean lengths of such halves are held to limits whose product fits.
"""

from functools import cache
from typing import Any

import numpy as np
import torch
from numpy import float32, int32
from torch import Tensor

from cpmi_fairseq.engine.compiled.instructions import (
    ELEMENTS,
    TURNED_CHANNELS,
    arguments,
    at,
    pointer,
    read,
    take_work,
    turn,
)
from cpmi_fairseq.engine.compiled.launching import FEW_ROWS, Kernel, helper
from cpmi_fairseq.engine.compiled.processor import HAS_VNNI, PANEL, rounded_up
from cpmi_fairseq.engine.compiled.rows import largest_magnitude

# The words of an input that share a scale. With VNNI, the whole row's do.
SPAN_WORDS = 0 if HAS_VNNI else TURNED_CHANNELS // 4
# Before a span's words stand its scale, and the sum to start from, which undoes the raising.
SPAN_HEADER = 2

# Without VNNI, a pair of products must also fit 16 bits: 2 * 80 * (2 * 102).
_LARGEST_INPUT, _LARGEST_WEIGHT = (127, 127) if HAS_VNNI else (80, 102)
# 165 * 198 fits, and rounding lengthens a half by less than 3.
_LONGEST_INPUT, _LONGEST_WEIGHT = 162, 195
_ROWS_A_TASK = 8


def rounded_inputs(x: Tensor, outliers: Tensor) -> Tensor:
    """Each row of a contiguous float32 matrix as words: its `outliers`, then its spans."""
    (rows, inputs), count = x.shape, outliers.size(0)
    words = rounded_up(inputs, TURNED_CHANNELS) // 4
    size = count + words + SPAN_HEADER * (words // (SPAN_WORDS or words))
    out = x.new_empty((rows, size), dtype=torch.int32)
    tensors = x.data_ptr(), outliers.data_ptr(), out.data_ptr()
    _input_rounder()(rows, inputs, 4 * words, count, size, *tensors, alone=rows <= FEW_ROWS)
    return out


def rounded_weights(weight: Tensor, outliers: Tensor) -> tuple[Tensor, Tensor]:
    """[panels, words, PANEL] without the `outliers`, and each row's scale."""
    weight = (weight if weight.dtype in ELEMENTS else weight.float()).contiguous()
    (rows, inputs), count = weight.shape, outliers.size(0)
    width, scales = rounded_up(inputs, TURNED_CHANNELS), weight.new_empty(rows, dtype=torch.float32)
    panels = weight.new_empty((rounded_up(rows) // PANEL, width // 4, PANEL), dtype=torch.int32)
    panels[-1] = 0
    tensors = weight.data_ptr(), outliers.data_ptr(), panels.data_ptr(), scales.data_ptr()
    _weight_rounder(weight.dtype)(rows, inputs, width, count, *tensors)
    return panels, scales


@helper
def _turned(row: Any, inputs: int, channels: Any, outliers: int, out: Any) -> None:
    width = len(out)
    for i in range(inputs):
        out[i] = read(row, i)
    for i in range(inputs, width):
        out[i] = 0
    for i in range(outliers):
        out[channels[i]] = 0
    for i in range(0, width, TURNED_CHANNELS):
        turn(at(out, i))


@helper
def _scale(x: Any, size: int, largest: int, longest: int) -> Any:
    peak, level = max(largest_magnitude(x, size), float32(1e-12)), float32(largest)
    if HAS_VNNI:
        return peak / level
    most = float32(1e-24)
    for start in range(0, size, TURNED_CHANNELS):
        block, first, last = at(x, start), float32(0), float32(0)
        for i in range(TURNED_CHANNELS):
            first += float32(0) if i & 2 else block[i] * block[i]
            last += block[i] * block[i] if i & 2 else float32(0)
        most = max(most, first, last)
    return peak / min(level, np.floor(float32(longest) * peak / np.sqrt(most)))


@cache
def _input_rounder() -> Kernel:
    def round_inputs(call: Any) -> None:
        rows, inputs, width, outliers, size, x_at, channels_at, out_at = arguments(call, 8)
        channels, turned = pointer(channels_at, np.int64), np.empty(width, float32)
        span = 4 * SPAN_WORDS if SPAN_WORDS else width
        scales = np.empty(width // span, float32)
        while True:
            top = take_work(call) * _ROWS_A_TASK
            if top >= rows:
                return
            for row in range(top, min(top + _ROWS_A_TASK, rows)):
                x, place = at(pointer(x_at, float32), row * inputs), out_at + 4 * row * size
                for i in range(outliers):
                    pointer(place, float32)[i] = x[channels[i]]
                place += 4 * outliers
                _turned(x, inputs, channels, outliers, turned)
                # In a loop of their own, so that one's divisions overlap the next one's.
                for n in range(len(scales)):
                    scales[n] = _scale(at(turned, n * span), span, _LARGEST_INPUT, _LONGEST_INPUT)
                for n, scale in enumerate(scales):
                    own, integers = at(turned, n * span), pointer(place + 4 * SPAN_HEADER, np.int8)
                    inverse, first, last = float32(1) / scale, float32(0), float32(0)
                    for i in range(span):
                        level = np.rint(own[i] * inverse)
                        integers[i] = int32(level)
                        first += float32(0) if i & 2 else level
                        last += level if i & 2 else float32(0)
                    pointer(place, float32)[0] = scale
                    if HAS_VNNI:
                        pointer(place, int32)[1] = -_LARGEST_WEIGHT * int32(first + last)
                    else:
                        pointer(place, np.int16)[2] = -_LARGEST_WEIGHT * int32(first)
                        pointer(place, np.int16)[3] = -_LARGEST_WEIGHT * int32(last)
                    place += 4 * SPAN_HEADER + span

    return Kernel(round_inputs)


@cache
def _weight_rounder(dtype: torch.dtype) -> Kernel:
    element = ELEMENTS[dtype]

    def round_weights(call: Any) -> None:
        given = arguments(call, 8)
        rows, inputs, width, outliers, weight_at, channels_at, panels_at, scales_at = given
        channels, scales = pointer(channels_at, np.int64), pointer(scales_at, float32)
        turned, integers = np.empty(width, float32), np.empty(width, np.uint8)
        words = integers.view(int32)
        while True:
            top = take_work(call) * PANEL
            if top >= rows:
                return
            for row in range(top, min(top + PANEL, rows)):
                own = at(pointer(weight_at, element), row * inputs)
                _turned(own, inputs, channels, outliers, turned)
                scales[row] = _scale(at(turned, 0), width, _LARGEST_WEIGHT, _LONGEST_WEIGHT)
                inverse = float32(1) / scales[row]
                for i in range(width):
                    integers[i] = int32(np.rint(turned[i] * inverse)) + _LARGEST_WEIGHT
                column = at(pointer(panels_at, int32), top * len(words) + row - top)
                for i in range(len(words)):
                    column[i * PANEL] = words[i]

    return Kernel(round_weights, dtype)
