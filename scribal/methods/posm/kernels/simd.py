"""A float32 vector type for Numba, as wide as this processor's registers.

Matrices are 2-D arrays whose rows are contiguous. No index is checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, njit, types
from numba.core import cgutils, codegen, config
from numba.extending import models, overload, register_model

intrinsic: Any = extending.intrinsic  # its type hints keep the typing context, which callers do not pass


def _target_features() -> set[str]:
    """What Numba compiles for: this processor's instruction sets, unless NUMBA_CPU_NAME or the like says otherwise."""
    flags = config.CPU_FEATURES  # type: ignore[attr-defined]
    if flags is None:
        flags = codegen.get_host_cpu_features()
    return {flag[1:] for flag in flags.split(",") if flag.startswith("+")}


FEATURES = _target_features()
LANES = 16 if "avx512f" in FEATURES else 8 if "avx" in FEATURES else 4
FLOATS = ir.VectorType(ir.FloatType(), LANES)
INTEGERS = ir.VectorType(ir.IntType(32), LANES)
FUSABLE = ["contract"]

vector = type("Vector", (types.Type,), {})(f"float32x{LANES}")
register_model(type(vector))(lambda manager, kind: models.PrimitiveModel(manager, kind, FLOATS))


def emit_address(context: Any, builder: Any, kind: Any, matrix: Any, row: Any, column: Any) -> Any:
    array = context.make_array(kind)(context, builder, matrix)
    return cgutils.get_item_pointer(context, builder, kind, array, [row, column])


def emit_broadcast(builder: Any, scalar: Any) -> Any:
    first = builder.insert_element(FLOATS(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, INTEGERS(None))


def _as_vector(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    return value if kind == vector else emit_broadcast(builder, context.cast(builder, value, kind, types.float32))


def emit_load(builder: Any, address: Any) -> Any:
    return builder.load(builder.bitcast(address, FLOATS.as_pointer()), align=4)


def emit_store(builder: Any, address: Any, value: Any) -> None:
    builder.store(value, builder.bitcast(address, FLOATS.as_pointer()), align=4)


@intrinsic
def load(_typing: Any, matrix: Any, row: Any, column: Any) -> Any:
    """`matrix[row, column : column + LANES]`."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return emit_load(builder, emit_address(context, builder, matrix, *arguments))

    return vector(matrix, types.intp, types.intp), emit


@intrinsic
def store(_typing: Any, matrix: Any, row: Any, column: Any, value: Any) -> Any:
    """`matrix[row, column : column + LANES] = value`."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        emit_store(builder, emit_address(context, builder, matrix, *arguments[:3]), arguments[3])

    return types.void(matrix, types.intp, types.intp, vector), emit


@intrinsic
def _prefetch_line(_typing: Any, matrix: Any, row: Any, column: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        address, word = emit_address(context, builder, matrix, *arguments), ir.IntType(32)
        signature = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        reading, into_second_level, data = word(0), word(2), word(1)
        function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
        builder.call(function, [address, reading, into_second_level, data])

    return types.void(matrix, types.intp, types.intp), emit


@njit(inline="always")
def prefetch(matrix: Any, row: int, column: int, count: int) -> None:
    """Start bringing `matrix[row, column : column + count]` into the cache. It may lie outside the matrix."""
    for offset in range(0, count, 16):
        _prefetch_line(matrix, row, column + offset)


def _define(operation: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def apply(_typing: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            operands = [_as_vector(context, builder, *pair) for pair in zip(signature.args, arguments, strict=True)]
            return getattr(builder, instruction)(*operands, flags=FUSABLE)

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
        return builder.bitcast(builder.shl(builder.bitcast(arguments[0], INTEGERS), INTEGERS([23] * LANES)), FLOATS)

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


@njit(inline="always")
def tanh(x: Any) -> Any:
    return 2.0 * sigmoid(2.0 * x) - 1.0
