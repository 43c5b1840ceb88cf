"""Linear layers with their rounding, bias and activation in the same pass as the product.

Each row of the result is summed in one order, so it never depends on the other rows.
"""

from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cpmi_fairseq.engine.compiled import rows as row_math
from cpmi_fairseq.engine.compiled.instructions import ELEMENTS, arguments, at, pointer, take_work
from cpmi_fairseq.engine.compiled.launching import Kernel, helper
from cpmi_fairseq.engine.compiled.packing import packed
from cpmi_fairseq.engine.compiled.processor import PANEL, ROWS, rounded_up
from cpmi_fairseq.engine.compiled.rounding import rounded_inputs, rounded_weights
from cpmi_fairseq.engine.compiled.tile import CACHE_LINE, multiply_tile

# A thread takes a block of the result of at most this size, which stays in its cache.
_BLOCK_ROWS, _BLOCK_COLUMNS = 30 * ROWS, 256
# How many cache lines ahead a tile fetches its own panel.
_NEAR = 16


class _Linear:
    def __init__(self, weight: Tensor, bias: Tensor | None, activation: str | None) -> None:
        self._outputs, self._inputs = weight.shape
        self._bias = weight.new_zeros(self._outputs, dtype=torch.float32)
        if bias is not None:
            self._bias.copy_(bias)
        self._activation = row_math.ACTIVATIONS.index(activation)

    def _checked(self, x: Tensor) -> Tensor:
        if x.dtype != torch.float32 or x.dim() != 2 or x.size(1) != self._inputs or not x.is_cpu:
            raise ValueError(f"expected float32 [rows, {self._inputs}], not {x.dtype} {x.shape}")
        return x.contiguous()

    def _product(self, kernel: Kernel, left: Tensor, panels: Tensor, *more: int) -> Tensor:
        rows = left.size(0)
        out = left.new_empty((rows, self._outputs), dtype=torch.float32)
        share = rounded_up(-(-self._outputs // (2 * torch.get_num_threads())))
        sizes = rows, panels.size(1), self._outputs, min(share, _BLOCK_COLUMNS)
        tensors = left.data_ptr(), panels.data_ptr(), self._bias.data_ptr(), out.data_ptr()
        kernel(*sizes, *tensors, self._activation, *more)
        return out


class FloatLinear(_Linear):
    """Float32 arithmetic. Weights that were trained in 16 bits are kept in 16, which is exact."""

    def __init__(self, weight: Tensor, bias: Tensor | None, activation: str | None) -> None:
        super().__init__(weight, bias, activation)
        for dtype in (torch.float16, torch.bfloat16, torch.float32):
            # A few rows spare the packing of kinds that cannot hold the weights.
            if dtype == torch.float32 or (weight[:4].to(dtype) == weight[:4]).all():
                self._panels, is_exact = packed(weight, dtype)
                if is_exact:
                    break
        self._kernel = _float_product(self._panels.dtype)

    def __call__(self, x: Tensor) -> Tensor:
        return self._product(self._kernel, self._checked(x), self._panels)


class Int8Linear(_Linear):
    """Bytes, as `rounding.py` makes them. The input channels that `outliers` lists stay floats."""

    def __init__(
        self, weight: Tensor, bias: Tensor | None, activation: str | None, outliers: Tensor | None
    ) -> None:
        super().__init__(weight, bias, activation)
        self._outliers = (weight.new_empty(0) if outliers is None else outliers).long().contiguous()
        self._panels, self._scales = rounded_weights(weight, self._outliers)
        self._exact, _ = packed(weight[:, self._outliers] / self._scales[:, None], torch.float32)
        self._kernel = _int8_product()

    def __call__(self, x: Tensor) -> Tensor:
        words = rounded_inputs(self._checked(x), self._outliers)
        sizes, columns = (words.size(1), len(self._outliers)), (self._scales, self._exact)
        return self._product(
            self._kernel, words, self._panels, *sizes, *(each.data_ptr() for each in columns)
        )


@helper
def _next_block(call: Any, rows: int, outputs: int, columns: int) -> tuple[int, int, int, int]:
    """Its first row, rows, first column and columns. It has no rows if no block is left."""
    down, across = divmod(take_work(call), -(-outputs // columns))
    top, left = down * _BLOCK_ROWS, across * columns
    return top, min(_BLOCK_ROWS, rows - top), left, min(columns, outputs - left)


@helper
def _multiply(
    left: Any, stride: int, panels: Any, sizes: tuple[int, int, int], sums: Any, per_line: int
) -> None:
    """Fill a block of `sums`. A cache line holds `per_line` of the panels' elements."""
    rows, depth, columns = sizes
    size = depth * PANEL
    for column in range(0, columns, PANEL):
        panel = at(panels, column * depth)
        for row in range(0, rows, ROWS):
            # The tiles of one panel fetch the next between them.
            fetched = row // ROWS * depth * per_line
            ahead = at(
                panel, size + fetched if fetched < size and rows > ROWS else _NEAR * per_line
            )
            tile, count = at(sums, row * _BLOCK_COLUMNS + column), min(ROWS, rows - row)
            own = at(left, row * stride)
            multiply_tile(count, own, stride, panel, depth, tile, _BLOCK_COLUMNS, ahead)


@cache
def _float_product(dtype: torch.dtype) -> Kernel:
    element, per_line = ELEMENTS[dtype], CACHE_LINE // dtype.itemsize

    def multiply(call: Any) -> None:
        given = arguments(call, 9)
        all_rows, depth, outputs, block_columns = given[:4]
        left_at, panels_at, bias_at, out_at, activation = given[4:]
        sums = np.empty(min(all_rows, _BLOCK_ROWS) * _BLOCK_COLUMNS, np.float32)
        while True:
            top, rows, first, columns = _next_block(call, all_rows, outputs, block_columns)
            if rows <= 0:
                return
            left = at(pointer(left_at, np.float32), top * depth)
            panels = at(pointer(panels_at, element), first * depth)
            _multiply(left, depth, panels, (rows, depth, columns), at(sums, 0), per_line)
            bias = at(pointer(bias_at, np.float32), first)
            for row in range(rows):
                own = at(sums, row * _BLOCK_COLUMNS)
                out = at(pointer(out_at, np.float32), (top + row) * outputs + first)
                for i in range(columns):
                    out[i] = own[i] + bias[i]
                row_math.activate(out, columns, activation)

    return Kernel(multiply, dtype)


@cache
def _int8_product() -> Kernel:
    per_line = CACHE_LINE // 4

    def multiply(call: Any) -> None:
        given = arguments(call, 13)
        all_rows, depth, outputs, block_columns = given[:4]
        left_at, panels_at, bias_at, out_at, activation = given[4:9]
        stride, outliers, scales_at, exact_at = given[9:]
        sums = np.empty(min(all_rows, _BLOCK_ROWS) * _BLOCK_COLUMNS, np.float32)
        while True:
            top, rows, first, columns = _next_block(call, all_rows, outputs, block_columns)
            if rows <= 0:
                return
            floats = at(pointer(left_at, np.float32), top * stride)
            exact = at(pointer(exact_at, np.float32), first * outliers)
            _multiply(floats, stride, exact, (rows, outliers, columns), at(sums, 0), per_line)
            left = at(pointer(left_at, np.int32), top * stride + outliers)
            panels = at(pointer(panels_at, np.int32), first * depth)
            _multiply(left, stride, panels, (rows, depth, columns), at(sums, 0), per_line)
            bias = at(pointer(bias_at, np.float32), first)
            scales = at(pointer(scales_at, np.float32), first)
            for row in range(rows):
                own = at(sums, row * _BLOCK_COLUMNS)
                out = at(pointer(out_at, np.float32), (top + row) * outputs + first)
                for i in range(columns):
                    out[i] = own[i] * scales[i] + bias[i]
                row_math.activate(out, columns, activation)

    return Kernel(multiply)
