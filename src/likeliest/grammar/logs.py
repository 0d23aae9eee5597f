"""Sums of numbers that are kept as logs, so that no score underflows however far it falls behind."""

import numpy as np

from likeliest._arrays import Floats
from likeliest._jit import borrowing, inline

_STEPS_A_NAT, _NATS = 32, 40


def _softplus_series() -> Floats:
    """The Taylor coefficients of log(1 + exp(-d)), about the middle of each step of d."""
    middle = (np.arange(_STEPS_A_NAT * _NATS) + 0.5) / _STEPS_A_NAT
    s = 1 / (1 + np.exp(middle))
    v = s * (1 - s)
    terms = [-s, v / 2, -v * (1 - 2 * s) / 6, v * (1 - 6 * v) / 24, -v * (1 - 2 * s) * (1 - 12 * v) / 120]
    return np.column_stack([np.log1p(np.exp(-middle)), *terms])


_SERIES = _softplus_series()


@borrowing
@inline
def log_add(a: float, b: float) -> float:
    """log(exp(a) + exp(b)) to within 1e-14, several times faster than the library's functions."""
    larger, gap = max(a, b), abs(a - b)
    if not gap < _NATS:
        return larger
    step = np.uint32(gap * _STEPS_A_NAT)
    x, c = gap - (step + 0.5) / _STEPS_A_NAT, _SERIES[step]
    return larger + (c[0] + x * (c[1] + x * (c[2] + x * (c[3] + x * (c[4] + x * c[5])))))  # type: ignore[no-any-return]


@borrowing
@inline
def plus(a: float, b: float, summing: bool) -> float:
    return log_add(a, b) if summing else max(a, b)
