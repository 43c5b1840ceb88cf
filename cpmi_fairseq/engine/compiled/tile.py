"""The inner loop of every matrix product: a tile of sums that stays in the vector registers."""

from collections.abc import Iterator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from cpmi_fairseq.engine.compiled.instructions import widened
from cpmi_fairseq.engine.compiled.processor import HAS_AVX512, HAS_VNNI, LANES, PANEL, ROWS, VECTORS
from cpmi_fairseq.engine.compiled.rounding import SPAN_HEADER, SPAN_WORDS

CACHE_LINE = 64

_I8, _I16, _I32, _I64 = map(ir.IntType, (8, 16, 32, 64))
_FLOATS, _WORDS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(_I32, LANES)
_BYTE_SUMS = _WORDS if HAS_VNNI else ir.VectorType(_I16, 2 * LANES)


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

    If `left` and `panel` point to int32, they hold what `rounding.py` makes, and the product is
    added to `out`. Meanwhile `depth` cache lines are fetched from `ahead`.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        for count in range(1, ROWS + 1):
            with builder.if_then(builder.icmp_signed("==", values[0], _I64(count))):
                tile = _Tile(builder, count, *values[1:])
                if panel.dtype == types.int32:
                    tile.add_bytes()
                else:
                    tile.multiply_floats(panel.dtype)

    size = types.int64
    return types.void(size, left, size, panel, size, out, size, ahead), emit


class _Tile:
    """Emits the instructions for one count of rows."""

    def __init__(self, builder: Any, rows: int, *values: Any) -> None:
        self._builder, self._rows = builder, range(rows)
        self._left, self._left_stride, self._panel, self._depth = values[:4]
        self._out, self._out_stride, self._ahead = values[4:]

    def multiply_floats(self, element: Any) -> None:
        builder, sums = self._builder, self._sums([_FLOATS(None) for _ in self._rows])
        with cgutils.for_range(builder, self._depth) as step:
            weights = [widened(builder, each, element) for each in self._weights(step.index)]
            for row, own in enumerate(sums):
                value = self._spread(row, step.index)
                for weight, total in zip(weights, own, strict=True):
                    builder.store(_fused(builder, value, weight, builder.load(total)), total)
        self._store(sums)

    def add_bytes(self) -> None:
        builder, steps = self._builder, _I64(SPAN_WORDS) if SPAN_WORDS else self._depth
        totals = [
            [cgutils.alloca_once_value(builder, builder.load(each, align=4)) for each in places]
            for places in map(self._results, self._rows)
        ]
        with cgutils.for_range(builder, builder.udiv(self._depth, steps)) as span:
            first = builder.mul(span.index, steps)
            header = builder.add(first, builder.mul(span.index, _I64(SPAN_HEADER)))
            starts = [self._spread(row, builder.add(header, _I64(1))) for row in self._rows]
            sums = self._sums([builder.bitcast(each, _BYTE_SUMS) for each in starts])
            words = builder.add(header, _I64(SPAN_HEADER))
            with cgutils.for_range(builder, steps) as step:
                weights = self._weights(builder.add(first, step.index))
                for row, own in enumerate(sums):
                    value = self._spread(row, builder.add(words, step.index))
                    for weight, total in zip(weights, own, strict=True):
                        more = _add_byte_products(builder, builder.load(total), weight, value)
                        builder.store(more, total)
            for row, own in enumerate(sums):
                scale = builder.bitcast(self._spread(row, header), _FLOATS)
                for part, total in zip(own, totals[row], strict=True):
                    value = _as_floats(builder, builder.load(part))
                    builder.store(_fused(builder, value, scale, builder.load(total)), total)
        self._store(totals)

    def _store(self, sums: list[list[Any]]) -> None:
        for row, own in enumerate(sums):
            for total, place in zip(own, self._results(row), strict=True):
                self._builder.store(self._builder.load(total), place, align=4)

    def _sums(self, starts: list[Any]) -> list[list[Any]]:
        return [
            [cgutils.alloca_once_value(self._builder, start) for _ in range(VECTORS)]
            for start in starts
        ]

    def _weights(self, step: Any) -> list[Any]:
        builder, ahead = self._builder, self._builder.bitcast(self._ahead, _I8.as_pointer())
        line = self._place(ahead, step, _I64(CACHE_LINE), _I64(0))
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), line, _I32(0), _I32(2), _I32(1))
        places = self._vectors(self._panel, step, _I64(PANEL))
        return [builder.load(each, align=2) for each in places]

    def _spread(self, row: int, column: Any) -> Any:
        """An element of `left` in every lane."""
        builder = self._builder
        value = builder.load(self._place(self._left, _I64(row), self._left_stride, column))
        one = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, _I32(0))
        return builder.shuffle_vector(one, one, _WORDS(None))

    def _results(self, row: int) -> Iterator[Any]:
        return self._vectors(self._out, _I64(row), self._out_stride)

    def _vectors(self, start: Any, line: Any, stride: Any) -> Iterator[Any]:
        kind = ir.VectorType(start.type.pointee, LANES).as_pointer()
        for column in range(0, PANEL, LANES):
            yield self._builder.bitcast(self._place(start, line, stride, _I64(column)), kind)

    def _place(self, start: Any, line: Any, stride: Any, column: Any) -> Any:
        builder = self._builder
        return builder.gep(start, [builder.add(builder.mul(line, stride), column)])


def _fused(builder: Any, left: Any, right: Any, total: Any) -> Any:
    return _call(builder, f"llvm.fma.v{LANES}f32", _FLOATS, left, right, total)


def _add_byte_products(builder: Any, total: Any, unsigned: Any, signed: Any) -> Any:
    if HAS_VNNI:
        return _call(builder, "llvm.x86.avx512.vpdpbusd.512", _WORDS, total, unsigned, signed)
    name = "llvm.x86.avx512.pmaddubs.w.512" if HAS_AVX512 else "llvm.x86.avx2.pmadd.ub.sw"
    operands = (builder.bitcast(each, ir.VectorType(_I8, 4 * LANES)) for each in (unsigned, signed))
    return builder.add(total, _call(builder, name, _BYTE_SUMS, *operands))


def _as_floats(builder: Any, total: Any) -> Any:
    if not HAS_VNNI:
        name = "llvm.x86.avx512.pmaddw.d.512" if HAS_AVX512 else "llvm.x86.avx2.pmadd.wd"
        total = _call(builder, name, _WORDS, total, _BYTE_SUMS([1] * 2 * LANES))
    return builder.sitofp(total, _FLOATS)


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)
