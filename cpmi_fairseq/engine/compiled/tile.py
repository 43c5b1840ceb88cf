"""The inner loop of every matrix product: a tile of sums that stays in the vector registers."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from cpmi_fairseq.engine.compiled.instructions import widened
from cpmi_fairseq.engine.compiled.processor import HAS_AVX512, HAS_VNNI, LANES, PANEL, ROWS, VECTORS

CACHE_LINE = 64

_I8, _I16, _I32, _I64 = map(ir.IntType, (8, 16, 32, 64))


@intrinsic
def multiply_tile(
    typing: Any,
    rows: Any,
    left: Any,
    left_stride: Any,
    panel: Any,
    depth: Any,
    out: Any,
    out_stride: Any,
    ahead: Any,
) -> Any:
    """out[rows, PANEL] = left[rows, depth] @ panel[depth, PANEL], for up to ROWS rows.

    If the pointers are to int32, each element holds four bytes: unsigned on the left, and signed
    in the panel. Meanwhile `depth` cache lines are fetched from `ahead`.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        for count in range(1, ROWS + 1):
            with builder.if_then(builder.icmp_signed("==", values[0], _I64(count))):
                _emit_tile(builder, count, panel.dtype, *values[1:])

    size = types.int64
    return types.void(size, left, size, panel, size, out, size, ahead), emit


def _emit_tile(builder: Any, rows: int, element: Any, *values: Any) -> None:
    left, left_stride, panel, depth, out, out_stride, ahead = values
    is_bytes = element == types.int32
    kind = ir.VectorType(_I32 if is_bytes else ir.FloatType(), LANES)
    sums = [
        [cgutils.alloca_once_value(builder, kind(None)) for _ in range(VECTORS)]
        for _ in range(rows)
    ]

    def place(start: Any, line: Any, stride: Any, column: Any) -> Any:
        return builder.gep(start, [builder.add(builder.mul(line, stride), column)])

    def vector(start: Any) -> Any:
        return builder.bitcast(start, ir.VectorType(start.type.pointee, LANES).as_pointer())

    with cgutils.for_range(builder, depth) as loop:
        line = place(
            builder.bitcast(ahead, _I8.as_pointer()), loop.index, _I64(CACHE_LINE), _I64(0)
        )
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), line, _I32(0), _I32(2), _I32(1))
        places = (place(panel, loop.index, _I64(PANEL), _I64(n * LANES)) for n in range(VECTORS))
        weights = [widened(builder, builder.load(vector(p), align=2), element) for p in places]
        for row, own in enumerate(sums):
            value = builder.load(place(left, _I64(row), left_stride, loop.index))
            one = builder.insert_element(kind(None), value, _I32(0))
            spread = builder.shuffle_vector(one, one, ir.VectorType(_I32, LANES)(None))
            for weight, total in zip(weights, own, strict=True):
                add = _add_byte_products if is_bytes else _add_products
                builder.store(add(builder, builder.load(total), spread, weight), total)
    for row, own in enumerate(sums):
        for n, total in enumerate(own):
            target = vector(place(out, _I64(row), out_stride, _I64(n * LANES)))
            builder.store(builder.load(total), target, align=4)


def _add_products(builder: Any, total: Any, left: Any, right: Any) -> Any:
    return _call(builder, f"llvm.fma.v{LANES}f32", total.type, left, right, total)


def _add_byte_products(builder: Any, total: Any, unsigned: Any, signed: Any) -> Any:
    if HAS_VNNI:
        return _call(builder, "llvm.x86.avx512.vpdpbusd.512", total.type, total, unsigned, signed)
    to_pairs, to_fours = "llvm.x86.avx2.pmadd.ub.sw", "llvm.x86.avx2.pmadd.wd"
    if HAS_AVX512:
        to_pairs, to_fours = "llvm.x86.avx512.pmaddubs.w.512", "llvm.x86.avx512.pmaddw.d.512"
    shorts = ir.VectorType(_I16, 2 * LANES)
    operands = (builder.bitcast(each, ir.VectorType(_I8, 4 * LANES)) for each in (unsigned, signed))
    pairs = _call(builder, to_pairs, shorts, *operands)
    return builder.add(total, _call(builder, to_fours, total.type, pairs, shorts([1] * 2 * LANES)))


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)
