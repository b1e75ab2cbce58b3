"""Sixteen single-precision numbers as one value inside kernels, with + - * and /.

The belief is a list of short blocks, and LLVM's own vectoriser cannot keep a sum in a register from one
block to the next. LLVM splits these values to suit whatever vector unit the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from upwind.controller.kernels import inlined

WIDTH = 16
_FLOATS, _INTEGERS = ir.VectorType(ir.FloatType(), WIDTH), ir.VectorType(ir.IntType(32), WIDTH)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_LANES = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def aligned_zeros(*shape: int) -> Any:
    """An array that starts on a cache line, so that no block of it straddles two."""
    size = int(np.prod(shape))
    spare = np.zeros(size + WIDTH, np.float32)
    first = -spare.ctypes.data // spare.itemsize % WIDTH
    return spare[first : first + size].reshape(shape)


def _define(operation: Any, instruction: str) -> None:
    type_callable(operation)(lambda _: lambda a, b: _LANES if a == b == _LANES else None)
    lower_builtin(operation, _LANES, _LANES)(
        lambda _, builder, __, values: getattr(builder, instruction)(*values, flags=["contract"])
    )


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), _instruction)
_define(operator.iadd, "fadd")


def _primitive(function: Callable[..., Any]) -> Callable[..., Any]:
    return intrinsic(function)  # type: ignore[no-any-return]


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), _FLOATS.as_pointer())


@_primitive
def load(_: Any, array: Any, index: Any) -> Any:
    """From a contiguous array of any shape, by its flat index. Bounds are not checked."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4, typ=_FLOATS)

    return _LANES(array, types.intp), emit


@_primitive
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=4)

    return types.void(array, types.intp, lanes), emit


@_primitive
def splat(_: Any, number: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        first = builder.insert_element(_FLOATS(None), values[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _INTEGERS(None))

    return _LANES(types.float32), emit


@_primitive
def total(_: Any, lanes: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _FLOATS])
        add = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{WIDTH}f32")
        summed = builder.call(add, [ir.FloatType()(-0.0), values[0]], fastmath=["reassoc"])
        return builder.fpext(summed, ir.DoubleType())

    return types.float64(lanes), emit


@_primitive
def where_above(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *values[:2]), *values[2:])

    return _LANES(a, b, then, otherwise), emit


@_primitive
def any_above(_: Any, a: Any, b: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">", *values), ir.IntType(WIDTH))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(a, b), emit


@_primitive
def _split(_: Any, lanes: Any) -> Any:
    """A power of two, and a mantissa between the roots of 1/2 and 2."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits, shift = builder.bitcast(values[0], _INTEGERS), _INTEGERS([23] * WIDTH)
        exponent = builder.ashr(builder.sub(bits, _INTEGERS([0x3F3504F3] * WIDTH)), shift)
        mantissa = builder.bitcast(builder.sub(bits, builder.shl(exponent, shift)), _FLOATS)
        parts = builder.sitofp(exponent, _FLOATS), mantissa
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(_LANES, 2)(lanes), emit


@inlined
def log(lanes: Any) -> Any:
    """Natural logarithm to single precision, by the atanh series. That of zero is finite."""
    exponent, mantissa = _split(lanes)
    ratio = (mantissa - splat(1.0)) / (mantissa + splat(1.0))
    square = ratio * ratio
    series = splat(2.0) + square * (splat(2 / 3) + square * (splat(2 / 5) + square * splat(0.2924)))
    return exponent * splat(0.6931471805599453) + ratio * series
