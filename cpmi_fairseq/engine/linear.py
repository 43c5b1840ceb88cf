"""Linear layers on torch's kernels. On a CPU their weights are packed once, for oneDNN."""

import math
import os
from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from cpmi_fairseq.core.errors import CpmiError

Linear = Callable[[Tensor], Tensor]

DTYPES = {
    "fp32": torch.float32,
    "int8": torch.float32,
    "bf16": torch.bfloat16,
    "fp16": torch.float16,
}
# fairseq's activation names, as oneDNN fuses them and as torch applies them.
_FUSED = {None: ("none", ""), "relu": ("relu", ""), "gelu": ("gelu", "none")}
_FUSED |= {"gelu_accurate": ("gelu", "tanh"), "silu": ("swish", "")}
_ACTIVATIONS: dict[str | None, Linear] = {
    None: lambda x: x,
    "relu": torch.relu_,
    "gelu": torch.ops.aten.gelu_,
    "gelu_accurate": lambda x: torch.ops.aten.gelu_(x, approximate="tanh"),
    "silu": torch.ops.aten.silu_,
}
_TYPICAL_ROWS = 128
_KERNELS_KEPT = 64
_ROTATED_CHANNELS = 64
_INT8_MAX, _UINT8_ZERO = 127, 128


def supports_activation(name: str) -> bool:
    return name in _ACTIVATIONS


def cpu_has(precision: str) -> bool:
    """Whether this processor has instructions for the precision."""
    if not torch.backends.mkldnn.is_available():
        return precision == "fp32"
    if precision == "bf16":
        # The first asks the processor, and the second heeds ONEDNN_MAX_CPU_ISA.
        return (
            torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
        )
    if precision == "fp16":
        return bool(torch.ops.mkldnn._is_mkldnn_fp16_supported())
    return True


def without_int8(precision: str) -> str:
    """The next fastest precision, for layers that int8 would spoil."""
    if precision != "int8":
        return precision
    return "bf16" if cpu_has("bf16") else "fp32"


def attention_dtype(precision: str) -> torch.dtype:
    """Attention is bound by memory, so int8 halves its inputs where the CPU has bfloat16."""
    return DTYPES[without_int8(precision)]


def make_linear(
    weight: Tensor,
    bias: Tensor | None,
    precision: str,
    activation: str | None = None,
    outliers: Tensor | None = None,
) -> Linear:
    """A function from [rows, in] to [rows, out], both of DTYPES[precision].

    It keeps no reference to `weight` on a CPU, so the original can be freed. In int8, the input
    channels that `outliers` lists stay in fp32, so that they do not set the scale of the rest.
    """
    _bound_kernel_caches()
    dtype = DTYPES[precision]
    weight = weight.detach()
    bias = None if bias is None else bias.detach().to(dtype, copy=True)
    on_onednn = weight.is_cpu and cpu_has(precision) and torch.backends.mkldnn.is_available()
    if precision == "int8":
        if not on_onednn:
            raise CpmiError("int8 needs a CPU and a torch built with oneDNN; on a GPU use fp16")
        linear = _int8_linear(weight.float(), bias, outliers)
        return lambda x: _ACTIVATIONS[activation](linear(x))
    if not on_onednn:
        plain = weight.to(dtype)
        return lambda x: _ACTIVATIONS[activation](functional.linear(x, plain, bias))
    packed = torch.ops.mkldnn._reorder_linear_weight(weight.to(dtype), _TYPICAL_ROWS)
    fused, algorithm = _FUSED[activation]
    return lambda x: torch.ops.mkldnn._linear_pointwise(x, packed, bias, fused, [], algorithm)


def make_rotated_linear(
    weight: Tensor, bias: Tensor | None, precision: str, activation: str | None = None
) -> Linear:
    """`make_linear` for models whose outlier channels are not known beforehand.

    In int8, the input and the weights are both turned by a Hadamard matrix, a block of channels at
    a time. That leaves the product as it is, and spreads an outlier over its block.
    """
    if precision != "int8" or not weight.is_cpu:
        return make_linear(weight, bias, precision, activation)
    size = math.gcd(weight.size(1), _ROTATED_CHANNELS)
    turn = torch.ones(1, 1, dtype=torch.float32)
    while len(turn) < size:
        turn = torch.kron(turn, turn.new_tensor([[1, 1], [1, -1]]) * 0.5**0.5)

    def turned(x: Tensor) -> Tensor:
        return (x.reshape(-1, size) @ turn).view(x.shape)

    linear = make_linear(turned(weight.detach().float()), bias, precision, activation)
    return lambda x: linear(turned(x))


def _bound_kernel_caches() -> None:
    """oneDNN and torch each keep a kernel for 1,024 shapes, and every document brings new ones."""
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, str(_KERNELS_KEPT))


def _integer_product(x: Tensor, packed: Tensor, scales: Tensor, zeros: Tensor) -> Tensor:
    product: Tensor = torch.ops.onednn.qlinear_pointwise(
        x, 1.0, _UINT8_ZERO, packed, scales, zeros, None, 1.0, 0, torch.float32, "none", [], ""
    )
    return product


@cache
def _largest_safe_weight() -> int:
    """Without VNNI, x86 sums pairs of products in 16 bits, which full-range weights overflow."""
    size = 64
    weight = torch.full((size, size), _INT8_MAX, dtype=torch.int8)
    product = _integer_product(
        torch.full((size, size), _UINT8_ZERO + _INT8_MAX, dtype=torch.uint8),
        torch.ops.onednn.qlinear_prepack(weight, None),
        torch.ones(size, dtype=torch.float32),
        torch.zeros(size, dtype=torch.long),
    )
    return _INT8_MAX if bool((product == size * _INT8_MAX**2).all()) else _INT8_MAX // 2


def _row_scales(x: Tensor, largest: int) -> Tensor:
    peaks = torch.maximum(x.amax(dim=1, keepdim=True), x.amin(dim=1, keepdim=True).neg_())
    return peaks.clamp_(min=1e-12).div_(largest)


def _int8_linear(weight: Tensor, bias: Tensor | None, outliers: Tensor | None) -> Linear:
    if outliers is None:
        return _Int8Linear(weight, bias)
    rounded = _Int8Linear(weight.index_fill(1, outliers, 0), bias)
    exact = weight[:, outliers].T.contiguous()
    return lambda x: rounded(x.index_fill(1, outliers, 0)).addmm_(x[:, outliers], exact)


class _Int8Linear:
    """One scale for each output channel and each input row, so rows never affect each other."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        scales = _row_scales(weight, _largest_safe_weight())
        integers = (weight / scales).round_().to(torch.int8)
        self._packed = torch.ops.onednn.qlinear_prepack(integers, None)
        self._scales = scales.flatten()
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        self._bias = bias
        # The half makes the cast's truncation round to nearest.
        self._offset = torch.tensor(_UINT8_ZERO + 0.5, dtype=torch.float32)

    def __call__(self, x: Tensor) -> Tensor:
        scales = _row_scales(x, _INT8_MAX)
        integers = torch.addcmul(self._offset, x, scales.reciprocal()).to(torch.uint8)
        y = _integer_product(integers, self._packed, self._scales, self._zeros)
        if self._bias is None:
            return y.mul_(scales)
        return torch.addcmul(self._bias, y, scales, out=y)
