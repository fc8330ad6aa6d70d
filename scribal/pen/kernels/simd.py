"""A float32 vector type for Numba, as wide as this processor's registers, and a matrix product on it.

LLVM's own vectoriser will not hold a tile of sums in registers, and BLAS calls cost more than
products this small. Matrices are 2-D arrays whose rows are contiguous. No index is checked.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import extending, njit, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

intrinsic: Any = extending.intrinsic  # its type hints keep the typing context, which callers do not pass

_FEATURES = binding.get_host_cpu_features()
LANES = 16 if _FEATURES.get("avx512f") else 8 if _FEATURES.get("avx") else 4
# A tile of ROWS x 2 vectors must fit the registers: AVX has 16 of them, AVX-512 and Neon 32.
ROWS = 4 if LANES == 8 else 8

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_FUSABLE = ["contract"]

vector = type("Vector", (types.Type,), {})(f"float32x{LANES}")
register_model(type(vector))(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _address(context: Any, builder: Any, kind: Any, matrix: Any, row: Any, column: Any) -> Any:
    array = context.make_array(kind)(context, builder, matrix)
    return cgutils.get_item_pointer(context, builder, kind, array, [row, column])


def _broadcast(builder: Any, scalar: Any) -> Any:
    first = builder.insert_element(_FLOATS(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _as_vector(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    return value if kind == vector else _broadcast(builder, context.cast(builder, value, kind, types.float32))


def _load(builder: Any, address: Any) -> Any:
    return builder.load(builder.bitcast(address, _FLOATS.as_pointer()), align=4)


def _store(builder: Any, address: Any, value: Any) -> None:
    builder.store(value, builder.bitcast(address, _FLOATS.as_pointer()), align=4)


@intrinsic
def load(_typing: Any, matrix: Any, row: Any, column: Any) -> Any:
    """`matrix[row, column : column + LANES]`."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return _load(builder, _address(context, builder, matrix, *arguments))

    return vector(matrix, types.intp, types.intp), emit


@intrinsic
def store(_typing: Any, matrix: Any, row: Any, column: Any, value: Any) -> Any:
    """`matrix[row, column : column + LANES] = value`."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        _store(builder, _address(context, builder, matrix, *arguments[:3]), arguments[3])

    return types.void(matrix, types.intp, types.intp, vector), emit


def _define(operation: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def apply(_typing: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            operands = [_as_vector(context, builder, *pair) for pair in zip(signature.args, arguments, strict=True)]
            return getattr(builder, instruction)(*operands, flags=_FUSABLE)

        return vector(left, right), emit

    @overload(operation)
    def select(left, right):  # type: ignore[no-untyped-def]  # Numba compares annotations with the lambda's
        return (lambda left, right: apply(left, right)) if vector in (left, right) else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


@intrinsic
def if_greater(_typing: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """`then if left > right else otherwise`, lane by lane; scalars are broadcast."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        a, b, yes, no = (_as_vector(context, builder, *pair) for pair in zip(signature.args, arguments, strict=True))
        return builder.select(builder.fcmp_ordered(">", a, b), yes, no)

    return vector(left, right, then, otherwise), emit


@intrinsic
def _low_bits_as_exponent(_typing: Any, value: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.bitcast(builder.shl(builder.bitcast(arguments[0], _INTEGERS), _INTEGERS([23] * LANES)), _FLOATS)

    return vector(vector), emit


@njit(inline="always")
def sigmoid(x: Any) -> Any:
    """The logistic function, to float32 precision. NaN stays NaN."""
    x = if_greater(x, 40.0, 40.0, if_greater(-40.0, x, -40.0, x))
    # exp(-x) = 2^n exp(r). Adding 1.5 * 2^23 rounds to n and leaves n + 127 in the lowest bits.
    rounder = 1.5 * 2**23 + 127
    shifted = x * -1.4426950409 + rounder
    r = (rounder - shifted) * 0.6931471806 - x
    series = 1.0 + r * (1.0 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720))))))
    return 1.0 / (1.0 + series * _low_bits_as_exponent(shifted))


def _tile_product(width: int) -> Any:
    """`multiply_add` for the ROWS x `width` vectors whose corner is (row, column), summed in registers."""

    @intrinsic
    def product(_typing: Any, out: Any, start: Any, left: Any, right: Any, row: Any, column: Any, depth: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            *_, top, edge, steps = arguments
            rows = [builder.add(top, top.type(i)) for i in range(ROWS)]
            columns = [builder.add(edge, edge.type(j * LANES)) for j in range(width)]

            def at(operand: int, i: Any, j: Any) -> Any:
                return _address(context, builder, signature.args[operand], arguments[operand], i, j)

            sums = [[cgutils.alloca_once_value(builder, _load(builder, at(1, i, j))) for j in columns] for i in rows]
            with cgutils.for_range(builder, steps) as loop:
                factors = [_load(builder, at(3, loop.index, j)) for j in columns]
                for i, row_sums in zip(rows, sums, strict=True):
                    scale = _broadcast(builder, builder.load(at(2, i, loop.index)))
                    for factor, total in zip(factors, row_sums, strict=True):
                        term = builder.fmul(scale, factor, flags=_FUSABLE)
                        builder.store(builder.fadd(builder.load(total), term, flags=_FUSABLE), total)
            for i, row_sums in zip(rows, sums, strict=True):
                for j, total in zip(columns, row_sums, strict=True):
                    _store(builder, at(0, i, j), builder.load(total))

        return types.void(out, start, left, right, types.intp, types.intp, types.intp), emit

    return product


_wide_tile, _narrow_tile = _tile_product(2), _tile_product(1)


@njit
def multiply_add(out: np.ndarray, start: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    """`out = start + left @ right`. `out` has a multiple of ROWS rows and of LANES columns; `left` any strides."""
    rows, columns = out.shape
    depth = right.shape[0]
    for column in range(0, columns, 2 * LANES):
        for row in range(0, rows, ROWS):
            if column + LANES < columns:
                _wide_tile(out, start, left, right, row, column, depth)
            else:
                _narrow_tile(out, start, left, right, row, column, depth)
