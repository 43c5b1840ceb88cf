"""Whose kernels a tuned stepper computes with: the compiled ones where they run, else torch's."""

from functools import cache
from typing import Any

import torch
from torch import Tensor

from cpmi_fairseq.engine.attention import Attention, TorchAttention
from cpmi_fairseq.engine.linear import (
    DTYPES,
    Linear,
    attention_dtype,
    cpu_has,
    make_linear,
    make_rotated_linear,
)


@cache
def has_compiled_kernels() -> bool:
    """They need Numba, AVX2, and a torch whose threads are OpenMP's."""
    try:
        from cpmi_fairseq.engine.compiled import launching, processor
    except ImportError:  # Numba is absent, or does not take this NumPy.
        return False
    return processor.IS_SUPPORTED and launching.parallel_region() is not None


def has_matrix_unit() -> bool:
    """oneDNN multiplies bytes on Intel's AMX, and the compiled kernels do not."""
    return torch.cpu._is_amx_tile_supported() and cpu_has("bf16")


def fastest_linear(
    weight: Tensor,
    bias: Tensor | None,
    precision: str,
    activation: str | None = None,
    outliers: Tensor | None = None,
) -> Linear:
    """As `make_linear`. In int8, outlier channels that are not listed are spread over others."""
    is_ours = precision == "fp32" or (precision == "int8" and not has_matrix_unit())
    if is_ours and weight.is_cpu and has_compiled_kernels():
        from cpmi_fairseq.engine.compiled.products import FloatLinear, Int8Linear

        weight, bias = weight.detach(), None if bias is None else bias.detach()
        if precision == "fp32":
            return FloatLinear(weight, bias, activation)
        return Int8Linear(weight, bias, activation, outliers)
    if outliers is None:
        return make_rotated_linear(weight, bias, precision, activation)
    return make_linear(weight, bias, precision, activation, outliers)


def rms_norm(module: Any) -> Linear:
    """A float32 copy of a transformers RMS norm."""
    weight, eps = module.weight.detach().to(torch.float32, copy=True), module.variance_epsilon
    if weight.is_cpu and has_compiled_kernels():
        from cpmi_fairseq.engine.compiled.norms import RmsNorm

        return RmsNorm(weight, eps)
    return lambda x: torch.nn.functional.rms_norm(x, weight.shape, weight, eps)


def fastest_attention(precision: str, device: torch.device, pads_sources: bool) -> Attention:
    if device.type == "cpu" and not pads_sources and has_compiled_kernels():
        from cpmi_fairseq.engine.compiled.attention import CompiledAttention

        # Attention is bound by memory, so int8 halves what it reads.
        return CompiledAttention(torch.bfloat16 if precision == "int8" else DTYPES[precision])
    return TorchAttention(attention_dtype(precision), device, pads_sources)
