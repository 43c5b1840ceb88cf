"""Laying a matrix out in the panels that `multiply_tile` reads."""

from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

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
from cpmi_fairseq.engine.compiled.processor import PANEL, rounded_up

# Columns that are transposed together: a cache line of each row.
_BLOCK = 16


def packed(matrix: Tensor, dtype: torch.dtype) -> tuple[Tensor, bool]:
    """A [rows, depth] as [panels, depth, PANEL], and whether `dtype` held it exactly."""
    matrix = (matrix if matrix.dtype in ELEMENTS else matrix.float()).contiguous()
    rows, depth = matrix.shape
    panels = matrix.new_empty(rounded_up(rows) // PANEL, depth, PANEL, dtype=dtype)
    panels[-1] = 0
    changed = matrix.new_zeros(len(panels), dtype=torch.long)
    pack = _packer(matrix.dtype, dtype)
    pack(matrix.data_ptr(), rows, depth, panels.data_ptr(), changed.data_ptr())
    return panels, not changed.any()


@helper
def transpose(source: Any, stride: int, rows: int, depth: int, panel: Any) -> int:
    """Write up to PANEL rows as a panel's columns. Returns how many values rounding changed."""
    changed = 0
    for first in range(0, depth, _BLOCK):
        for row in range(rows):
            for column in range(first, min(first + _BLOCK, depth)):
                value, place = read(source, row * stride + column), column * PANEL + row
                write(panel, place, value)
                changed += read(panel, place) != value
    return changed


@cache
def _packer(given: torch.dtype, dtype: torch.dtype) -> Kernel:
    stored, element = ELEMENTS[given], ELEMENTS[dtype]

    def pack(call: Any) -> None:
        matrix_at, rows, depth, panels_at, changed_at = arguments(call, 5)
        matrix, panels = pointer(matrix_at, stored), pointer(panels_at, element)
        changed = pointer(changed_at, np.int64)
        while True:
            first = take_work(call) * PANEL
            if first >= rows:
                return
            source, panel = at(matrix, first * depth), at(panels, first * depth)
            count = min(PANEL, rows - first)
            changed[first // PANEL] = transpose(source, depth, count, depth, panel)

    return Kernel(pack, (given, dtype))
