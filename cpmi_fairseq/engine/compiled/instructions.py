"""The few operations that plain Python cannot express, as LLVM instructions for Numba."""

from typing import Any

import numpy as np
import torch
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

# Numba has no 16-bit floats, so a pointer's integer type says which kind it points to.
ELEMENTS = {torch.float32: np.float32, torch.float16: np.int16, torch.bfloat16: np.uint16}
TURNED_CHANNELS = 64

_I16, _I32, _I64 = map(ir.IntType, (16, 32, 64))
_FLOAT = ir.FloatType()


@intrinsic
def pointer(typing: Any, address: Any, element: Any) -> Any:
    kind = types.CPointer(element.instance_type)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(kind))

    return kind(types.int64, element), emit


@intrinsic
def at(typing: Any, start: Any, offset: Any) -> Any:
    """A pointer `offset` elements into an array, or after another pointer."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        is_array = isinstance(start, types.Array)
        first = (
            context.make_array(start)(context, builder, values[0]).data if is_array else values[0]
        )
        return builder.gep(first, [values[1]])

    return types.CPointer(start.dtype)(start, types.int64), emit


@intrinsic(prefer_literal=True)
def arguments(typing: Any, call: Any, count: Any) -> Any:
    """The `count` arguments that a Kernel was called with."""
    kind = types.UniTuple(types.int64, count.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        places = (builder.gep(values[0], [_I64(1 + n)]) for n in range(len(kind)))
        return context.make_tuple(builder, kind, [builder.load(place) for place in places])

    return kind(call, count), emit


@intrinsic
def take_work(typing: Any, call: Any) -> Any:
    """The next number that no thread of this call has had."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.atomic_rmw("add", values[0], _I64(1), "monotonic")

    return types.int64(call), emit


@intrinsic
def read(typing: Any, start: Any, index: Any) -> Any:
    """An element of any of ELEMENTS, as a float32."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return widened(builder, builder.load(builder.gep(values[0], [values[1]])), start.dtype)

    return types.float32(start, types.int64), emit


@intrinsic
def write(typing: Any, start: Any, index: Any, value: Any) -> Any:
    """Round a float32 to the pointer's kind, and store it."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        stored = values[2]
        if start.dtype == types.int16:
            stored = builder.bitcast(builder.fptrunc(stored, ir.HalfType()), _I16)
        elif start.dtype == types.uint16:
            nearest = builder.add(builder.bitcast(stored, _I32), _I32(1 << 15))
            stored = builder.trunc(builder.lshr(nearest, _I32(16)), _I16)
        builder.store(stored, builder.gep(values[0], [values[1]]))

    return types.void(start, types.int64, types.float32), emit


@intrinsic
def turn(typing: Any, block: Any) -> Any:
    """Multiply TURNED_CHANNELS floats by the orthonormal Hadamard matrix, in place."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        size = TURNED_CHANNELS
        kind = ir.VectorType(_FLOAT, size)
        place = builder.bitcast(values[0], kind.as_pointer())
        x = builder.fmul(builder.load(place, align=4), kind([size**-0.5] * size))
        for bit in (1 << power for power in range(size.bit_length() - 1)):
            partners = ir.VectorType(_I32, size)([lane ^ bit for lane in range(size)])
            signs = kind([-1.0 if lane & bit else 1.0 for lane in range(size)])
            x = builder.fadd(builder.shuffle_vector(x, x, partners), builder.fmul(x, signs))
        builder.store(x, place, align=4)

    return types.void(block), emit


def widened(builder: Any, value: Any, element: Any) -> Any:
    """A 16-bit float, or a vector of them, as float32. Other kinds stay as they are."""

    def like(scalar: Any) -> Any:
        is_vector = isinstance(value.type, ir.VectorType)
        return ir.VectorType(scalar, value.type.count) if is_vector else scalar

    if element == types.int16:
        return builder.fpext(builder.bitcast(value, like(ir.HalfType())), like(_FLOAT))
    if element == types.uint16:
        return builder.bitcast(
            builder.shl(builder.zext(value, like(_I32)), like(_I32)(16)), like(_FLOAT)
        )
    return value
