"""Rounding rows to bytes, each with a scale of its own."""

from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cpmi_fairseq.engine.compiled.instructions import (
    TURNED_CHANNELS,
    arguments,
    at,
    pointer,
    take_work,
    turn,
)
from cpmi_fairseq.engine.compiled.launching import FEW_ROWS, Kernel
from cpmi_fairseq.engine.compiled.processor import rounded_up
from cpmi_fairseq.engine.compiled.rows import largest_magnitude

# A row's notes are its scale and the sum of its integers, and then its outliers.
NOTES = 2


def rounded(x: Tensor, outliers: Tensor, largest: int, zero: int) -> tuple[Tensor, Tensor]:
    """The bytes and the notes of each row of a contiguous float32 matrix.

    The channels that `outliers` lists are set aside, and the rest are turned by a Hadamard matrix.
    A byte is within `largest` of `zero`.
    """
    (rows, inputs), count = x.shape, outliers.size(0)
    width = rounded_up(inputs, TURNED_CHANNELS)
    integers, notes = (
        x.new_empty((rows, width), dtype=torch.int8),
        x.new_empty((rows, NOTES + count)),
    )
    tensors = x.data_ptr(), integers.data_ptr(), notes.data_ptr(), outliers.data_ptr()
    _rounder()(rows, inputs, width, count, largest, zero, *tensors, alone=rows <= FEW_ROWS)
    return integers, notes


@cache
def _rounder() -> Kernel:
    def round_rows(call: Any) -> None:
        given = arguments(call, 10)
        rows, inputs, width, outliers, largest, zero = given[:6]
        x_at, integers_at, notes_at, channels_at = given[6:]
        channels, turned = pointer(channels_at, np.int64), np.empty(width, np.float32)
        while True:
            row = take_work(call)
            if row >= rows:
                return
            x = at(pointer(x_at, np.float32), row * inputs)
            integers = at(pointer(integers_at, np.uint8), row * width)
            notes = at(pointer(notes_at, np.float32), row * (NOTES + outliers))
            own = at(turned, 0)
            for i in range(inputs):
                own[i] = x[i]
            for i in range(inputs, width):
                own[i] = 0
            for i in range(outliers):
                notes[NOTES + i], own[channels[i]] = x[channels[i]], 0
            for i in range(0, width, TURNED_CHANNELS):
                turn(at(own, i))
            scale = max(largest_magnitude(own, width), np.float32(1e-12)) / np.float32(largest)
            inverse, total = np.float32(1) / scale, np.float32(0)
            for i in range(width):
                level = np.rint(own[i] * inverse)
                integers[i] = np.int32(level) + zero
                total += level
            notes[0], notes[1] = scale, total

    return Kernel(round_rows)
