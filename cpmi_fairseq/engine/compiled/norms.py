"""RMS normalization in one pass, where torch makes five."""

from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cpmi_fairseq.engine.compiled.instructions import arguments, at, pointer, take_work
from cpmi_fairseq.engine.compiled.launching import FEW_ROWS, Kernel


class RmsNorm:
    def __init__(self, weight: Tensor, eps: float) -> None:
        self._width = len(weight)
        self._numbers = torch.nn.functional.pad(weight.float(), (0, 1), value=eps)
        self._kernel = _normalizer()

    def __call__(self, x: Tensor) -> Tensor:
        x = x.float().contiguous()
        if x.size(-1) != self._width:
            raise ValueError(f"expected [..., {self._width}], not {x.shape}")
        out, rows = torch.empty_like(x), x.numel() // self._width
        tensors = x.data_ptr(), out.data_ptr(), self._numbers.data_ptr()
        self._kernel(rows, self._width, *tensors, alone=rows <= FEW_ROWS)
        return out


@cache
def _normalizer() -> Kernel:
    def normalize(call: Any) -> None:
        rows, width, x_at, out_at, numbers_at = arguments(call, 5)
        weight = pointer(numbers_at, np.float32)
        while True:
            row = take_work(call)
            if row >= rows:
                return
            x = at(pointer(x_at, np.float32), row * width)
            out = at(pointer(out_at, np.float32), row * width)
            squares, eps = np.float32(0), weight[width]
            for i in range(width):
                squares += x[i] * x[i]
            scale = np.float32(1 / np.sqrt(squares / width + eps))
            for i in range(width):
                out[i] = x[i] * scale * weight[i]

    return Kernel(normalize)
