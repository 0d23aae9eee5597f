"""The exponential and the logarithm of lanes, good to a unit or two in the last place.

The C library's take one number at a time, and so cost about ten times as much.
"""

import math
from typing import Any

from llvmlite import ir

from likeliest._jit import intrinsic

_LOG_2_HIGH, _LOG_2_LOW = (
    0.693145751953125,
    1.4286068203094173e-06,
)  # The first times a small integer is exact.
_ROUNDER = 1.5 * 2**52  # Adding this leaves the nearest integer in the low bits.
_SQRT_HALF_BITS = 0x3FE6A09E667F3BCD


class _Arithmetic:
    """Writes instructions on vectors of one size, in which a Python number fills every lane."""

    def __init__(self, builder: Any, count: int) -> None:
        self.builder = builder
        self.floats, self.integers = (
            ir.VectorType(ir.DoubleType(), count),
            ir.VectorType(ir.IntType(64), count),
        )

    def __call__(self, instruction: str, *operands: Any) -> Any:
        flags = {"flags": ["contract"]} if instruction in ("fadd", "fmul") else {}
        return getattr(self.builder, instruction)(*map(self._vector, operands), **flags)

    def _vector(self, operand: Any) -> Any:
        kind = {float: self.floats, int: self.integers}.get(type(operand))
        return kind([operand] * kind.count) if kind else operand

    def polynomial(self, x: Any, coefficients: list[float]) -> Any:
        """Lowest power first. Pairs are joined as a tree (Estrin's scheme), so that they overlap."""
        terms: list[Any] = coefficients
        while len(terms) > 1:
            pairs = zip(terms[::2], terms[1::2], strict=False)
            terms = [self("fadd", low, self("fmul", high, x)) for low, high in pairs] + terms[
                len(terms) & ~1 :
            ]
            x = self("fmul", x, x)
        return terms[0]


@intrinsic
def exp(_: Any, lanes: Any) -> Any:
    """For arguments up to 709. It is zero below -708, and for NaN, which minus infinity less itself is."""

    def build(_: Any, builder: Any, __: Any, values: Any) -> Any:
        do = _Arithmetic(builder, lanes.count)
        is_normal = do("fcmp_ordered", ">", values[0], -708.0)
        x = do("select", is_normal, values[0], 0.0)
        rounded = do("fadd", do("fmul", x, 1 / math.log(2)), _ROUNDER)
        power = do("fsub", rounded, _ROUNDER)
        rest = do("fadd", do("fadd", x, do("fmul", power, -_LOG_2_HIGH)), do("fmul", power, -_LOG_2_LOW))
        series = do.polynomial(rest, [1 / math.factorial(n) for n in range(14)])
        scale = do("bitcast", do("shl", do("add", do("bitcast", rounded, do.integers), 1023), 52), do.floats)
        return do("select", is_normal, do("fmul", series, scale), 0.0)

    return lanes(lanes), build


@intrinsic
def log(_: Any, lanes: Any) -> Any:
    """For finite arguments of at least 1."""

    def build(_: Any, builder: Any, __: Any, values: Any) -> Any:
        do = _Arithmetic(builder, lanes.count)
        bits = do("bitcast", values[0], do.integers)
        power = do("lshr", do("sub", bits, _SQRT_HALF_BITS), 52)
        near_one = do("bitcast", do("sub", bits, do("shl", power, 52)), do.floats)
        ratio = do("fdiv", do("fsub", near_one, 1.0), do("fadd", near_one, 1.0))
        series = do.polynomial(do("fmul", ratio, ratio), [2 / n for n in range(1, 23, 2)])
        return do("fadd", do("fmul", do("sitofp", power, do.floats), math.log(2)), do("fmul", ratio, series))

    return lanes(lanes), build
