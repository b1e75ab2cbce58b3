"""Single-precision logarithm and exponential, good to 1e-4, in a form that LLVM vectorises."""

from typing import Any

import numpy as np

from upwind.controller.kernels import inlined

# Every constant in a single-precision loop needs this, or the whole loop turns double.
f32: Any = np.float32
i32: Any = np.int32

_SQRT_HALF_BITS = 0x3F3504F3


@inlined
def log32(x: Any) -> Any:
    """Natural logarithm of a positive number: the exponent's bits, plus the atanh series."""
    exponent = i32(i32(f32(x).view(np.int32) - i32(_SQRT_HALF_BITS)) >> i32(23))
    mantissa = i32(f32(x).view(np.int32) - i32(exponent << i32(23))).view(np.float32)
    ratio = (mantissa - f32(1)) / (mantissa + f32(1))
    square = ratio * ratio
    return f32(exponent) * f32(0.69314718) + ratio * (f32(2) + square * (f32(2 / 3) + square * f32(0.4)))


@inlined
def exp32(x: Any) -> Any:
    """Exponential, with the argument held to +-40 so that no product of two is ever denormal or infinite."""
    bounded = min(max(f32(x), f32(-40)), f32(40))
    exponent = np.floor(bounded * f32(1.44269504) + f32(0.5))
    rest = bounded - exponent * f32(0.69314718)
    series = f32(1) + rest * (f32(1) + rest * (f32(0.5) + rest * (f32(1 / 6) + rest * f32(1 / 24))))
    return series * i32(i32(i32(exponent) + i32(127)) << i32(23)).view(np.float32)
