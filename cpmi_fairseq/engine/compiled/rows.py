"""Arithmetic on one row of floats, written so that the compiler turns it into vector code."""

from typing import Any

import numpy as np
from numpy import float32

from cpmi_fairseq.engine.compiled.launching import helper

ACTIVATIONS = (None, "relu", "gelu", "gelu_accurate", "silu")
_RELU, _GELU, _GELU_TANH, _SILU = range(1, len(ACTIVATIONS))
_ONE = float32(1)
# Taylor's series of exp, and Abramowitz and Stegun's 7.1.26 for erf. Both are good to 2e-7.
_EXP = tuple(map(float32, (1 / 720, 1 / 120, 1 / 24, 1 / 6, 1 / 2, 1, 1)))
_ERF = tuple(map(float32, (1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592, 0)))


@helper
def _polynomial(factors: tuple[Any, ...], x: Any) -> Any:
    total = factors[0]
    for index in range(1, len(factors)):
        total = total * x + factors[index]
    return total


@helper
def exp(x: Any) -> Any:
    # The lower bound keeps products of the result clear of subnormal numbers, which are slow.
    x = min(max(x, float32(-60)), float32(60))
    power = np.floor(x * float32(1.44269504) + float32(0.5))
    scale = np.int32((np.int32(power) + 127) << 23).view(float32)
    return _polynomial(_EXP, x - power * float32(0.69314718)) * scale


@helper
def _gelu(x: Any) -> Any:
    z = abs(x) * float32(0.70710678)
    tail = _polynomial(_ERF, _ONE / (_ONE + float32(0.3275911) * z)) * exp(-z * z)
    return max(x, float32(0)) - float32(0.5) * abs(x) * tail


@helper
def activate(row: Any, size: int, activation: int) -> None:
    """`activation` is a place in ACTIVATIONS."""
    if activation == _RELU:
        for i in range(size):
            row[i] = max(row[i], float32(0))
    elif activation == _GELU:
        for i in range(size):
            row[i] = _gelu(row[i])
    elif activation == _GELU_TANH:
        for i in range(size):
            x = row[i]
            row[i] = x / (_ONE + exp(float32(-1.59576912) * (x + float32(0.044715) * x * x * x)))
    elif activation == _SILU:
        for i in range(size):
            row[i] /= _ONE + exp(-row[i])


@helper
def largest(row: Any, size: int) -> Any:
    peak = float32(-3e38)
    for i in range(size):
        peak = row[i] if row[i] > peak else peak
    return peak


@helper
def largest_magnitude(row: Any, size: int) -> Any:
    # Magnitudes are in the order of their bits, and the compiler vectorizes a maximum of integers.
    peak = np.int32(0)
    for i in range(size):
        peak = max(peak, np.int32(float32(row[i]).view(np.int32) & np.int32(0x7FFFFFFF)))
    return np.int32(peak).view(float32)


@helper
def exponentiate(row: Any, size: int, shift: Any) -> Any:
    """Replace each x by exp(x - shift), and return their sum."""
    total = float32(0)
    for i in range(size):
        value = exp(row[i] - shift)
        row[i] = value
        total += value
    return total
