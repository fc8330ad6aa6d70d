"""Matrix products on the vectors of `simd`, in float32 or on pairs of bfloat16.

LLVM's own vectoriser will not hold a tile of sums in registers, and BLAS calls cost more than products this small.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils

from scribal.methods.posm.kernels.simd import (
    FEATURES,
    FLOATS,
    FUSABLE,
    INTEGERS,
    LANES,
    emit_address,
    emit_broadcast,
    emit_load,
    emit_store,
    intrinsic,
    load,
    store,
    vector,
)

# A tile of ROWS x 2 vectors must fit the registers: AVX has 16 of them, AVX-512 and Neon 32.
ROWS = 4 if LANES == 8 else 8
# AMD's processors multiply a pair of bfloat16 values in the time of one float32. Intel's are untried.
FAST_PAIRS = {"avx512f", "avx512bf16", "sse4a"} <= FEATURES


@intrinsic
def _paired(_typing: Any, first: Any, second: Any) -> Any:
    """Both values as bfloat16, in the bits of one float32."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        low, high = (builder.add(builder.bitcast(a, INTEGERS), INTEGERS([1 << 15] * LANES)) for a in arguments)
        low, high = builder.lshr(low, INTEGERS([16] * LANES)), builder.and_(high, INTEGERS([-1 << 16] * LANES))
        return builder.bitcast(builder.or_(low, high), FLOATS)

    return vector(vector, vector), emit


@njit
def paired_columns(room: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """A left operand of `multiply_add` at half its depth: each LANES columns pair with the next, or with zeros."""
    for row in range(len(matrix)):
        for column in range(0, matrix.shape[1], 2 * LANES):
            first = load(matrix, row, column)
            second = load(matrix, row, column + LANES) if column + LANES < matrix.shape[1] else first * 0.0
            store(room, row, column // 2, _paired(first, second))
    return room


@njit
def paired_rows(room: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """The same for a right operand."""
    depth = -(-len(matrix) // (2 * LANES)) * LANES
    for pair in range(depth):
        row = pair + pair // LANES * LANES
        for column in range(0, matrix.shape[1], LANES):
            first = load(matrix, row, column)
            second = load(matrix, row + LANES, column) if row + LANES < len(matrix) else first * 0.0
            store(room, pair, column, _paired(first, second))
    return room[:depth]


def _add_product(builder: Any, total: Any, left: Any, right: Any, pairs: bool) -> Any:
    if not (pairs and FAST_PAIRS):
        return builder.fadd(total, builder.fmul(left, right, flags=FUSABLE), flags=FUSABLE)
    # llvmlite has no bfloat type. LLVM still takes the pairs as integers, as its earlier versions did.
    signature = ir.FunctionType(FLOATS, [FLOATS, INTEGERS, INTEGERS])
    dot = cgutils.get_or_insert_function(builder.module, signature, "llvm.x86.avx512bf16.dpbf16ps.512")
    return builder.call(dot, [total, builder.bitcast(left, INTEGERS), builder.bitcast(right, INTEGERS)])


def _tile_product(width: int, pairs: bool) -> Any:
    """`multiply_add` for the ROWS x `width` vectors whose corner is (row, column), summed in registers."""

    @intrinsic
    def product(_typing: Any, out: Any, start: Any, left: Any, right: Any, row: Any, column: Any, depth: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            *_, top, edge, steps = arguments
            rows = [builder.add(top, top.type(i)) for i in range(ROWS)]
            columns = [builder.add(edge, edge.type(j * LANES)) for j in range(width)]

            def at(operand: int, i: Any, j: Any) -> Any:
                return emit_address(context, builder, signature.args[operand], arguments[operand], i, j)

            sums = [
                [cgutils.alloca_once_value(builder, emit_load(builder, at(1, i, j))) for j in columns] for i in rows
            ]
            with cgutils.for_range(builder, steps) as loop:
                factors = [emit_load(builder, at(3, loop.index, j)) for j in columns]
                for i, row_sums in zip(rows, sums, strict=True):
                    scale = emit_broadcast(builder, builder.load(at(2, i, loop.index)))
                    for factor, total in zip(factors, row_sums, strict=True):
                        builder.store(_add_product(builder, builder.load(total), scale, factor, pairs), total)
            for i, row_sums in zip(rows, sums, strict=True):
                for j, total in zip(columns, row_sums, strict=True):
                    emit_store(builder, at(0, i, j), builder.load(total))

        return types.void(out, start, left, right, types.intp, types.intp, types.intp), emit

    return product


def _product(pairs: bool) -> Any:
    wide_tile, narrow_tile = _tile_product(2, pairs), _tile_product(1, pairs)

    @njit
    def product(out: np.ndarray, start: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
        """`out = start + left @ right`. `out` has a multiple of ROWS rows and of LANES columns; `left` any strides."""
        rows, columns = out.shape
        for column in range(0, columns, 2 * LANES):
            for row in range(0, rows, ROWS):
                if column + LANES < columns:
                    wide_tile(out, start, left, right, row, column, len(right))
                else:
                    narrow_tile(out, start, left, right, row, column, len(right))

    return product


multiply_add, multiply_add_pairs = _product(False), _product(True)
