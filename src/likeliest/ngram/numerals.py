"""Reads and writes the decimal numbers of ARPA files inside kernels. There, -99 stands for log 0."""

import numpy as np

from likeliest._arrays import Array
from likeliest._jit import borrowing, inline

NUMBER_BYTES = 64
"""No number is written longer, its separator included."""

_POWERS = np.array([float(10**exponent) for exponent in range(64)])
_LOG_ZERO = -99.0
_BEYOND = 999.0  # No float holds ten to this power.
_MINUS, _PLUS, _POINT, _ZERO, _E, _I, _N, _F = b"-+.0einf"
_LOWER = 32


@borrowing
@inline
def _digits(text: bytes, place: int, value: float) -> tuple[float, int]:
    while _ZERO <= text[place] <= _ZERO + 9:
        value, place = value * 10 + (text[place] - _ZERO), place + 1
    return value, place


@borrowing
@inline
def _sign(text: bytes, place: int) -> tuple[int, int]:
    return -1 if text[place] == _MINUS else 1, place + (text[place] == _MINUS or text[place] == _PLUS)


@borrowing
@inline
def read_log(text: bytes, place: int) -> tuple[float, int]:
    """The number that starts here (NaN if none does), and the place after it."""
    sign, start = _sign(text, place)
    value, place = _digits(text, start, 0.0)
    count, exponent = place - start, 0.0
    if text[place] == _POINT:
        value, end = _digits(text, place + 1, value)
        count, exponent, place = count + end - place - 1, place + 1.0 - end, end
    if count == 0:
        infinite = (
            text[start] | _LOWER == _I and text[start + 1] | _LOWER == _N and text[start + 2] | _LOWER == _F
        )
        return (-np.inf if infinite and sign < 0 else np.nan), start + 3 * infinite
    if text[place] | _LOWER == _E:
        direction, start = _sign(text, place + 1)
        shift, place = _digits(text, start, 0.0)
        value, exponent = value if place > start else np.nan, exponent + direction * shift
    value = sign * (value / _POWERS[int(-exponent)] if -64 < exponent <= 0 else value * 10.0**exponent)
    if value == _LOG_ZERO or value <= -_BEYOND:
        return -np.inf, place
    return value + 0.0 if value < _BEYOND else np.nan, place


@borrowing
@inline
def put_digits(number: int, decimals: int, text: Array, place: int) -> int:
    """Write `number / 10^decimals`, which is not negative, and give the place after it."""
    count = decimals + 1
    while number >= _POWERS[count]:
        count += 1
    end, rest = place + count + (decimals > 0), np.uint64(number)
    text[max(end - decimals - 1, place)] = _POINT
    for i in range(count):
        text[end - 1 - i - (0 < decimals <= i)] = _ZERO + rest % np.uint64(10)
        rest //= np.uint64(10)
    return end


@borrowing
@inline
def put_log(value: float, most_digits: int, text: Array, place: int) -> int:
    """Write a float32 with seven digits, or with up to `most_digits` if it takes more to read it back."""
    size = np.float64(-_LOG_ZERO if value <= -_BEYOND else min(abs(value), _BEYOND - 1))
    text[place] = _MINUS
    decimals = 4 + (size < 100) + (size < 10) + (size < 1)
    while 0 < size * _POWERS[decimals] < 1e6:
        decimals += 1
    # Without branches, which could not be predicted.
    for _ in range(most_digits - 7):
        decimals += np.float32(np.rint(size * _POWERS[decimals]) / _POWERS[decimals]) != size
    number = np.uint64(np.rint(size * _POWERS[decimals]))
    while decimals and number % np.uint64(10) == 0:
        number, decimals = number // np.uint64(10), decimals - 1
    return put_digits(np.int64(number), decimals, text, place + (value < 0))  # type: ignore[arg-type]
