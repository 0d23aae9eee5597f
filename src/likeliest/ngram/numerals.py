"""Reads and writes the decimal numbers of ARPA files inside kernels. There, -99 stands for log 0."""

import numpy as np

from likeliest._arrays import Array
from likeliest._decimals import put_digits
from likeliest._jit import borrowing, inline
from likeliest.ngram.intrinsics import WIDTH, at, digit_bits, leading_bytes, lowest_bit

NUMBER_BYTES = 64
"""No number is written longer, its separator included."""

_POWERS = np.array([float(10**exponent) for exponent in range(64)])
_LOG_ZERO = -99.0
BEYOND = 999.0  # No float holds ten to this power.
_MINUS, _PLUS, _POINT, _ZERO, _E, _I, _N, _F = b"-+.0einf"
_LOWER = 32


@borrowing
@inline
def _digits(text: bytes, place: int, value: float) -> tuple[float, int]:
    while _ZERO <= at(text, place) <= _ZERO + 9:
        value, place = value * 10 + (at(text, place) - _ZERO), place + 1
    return value, place


@borrowing
@inline
def _eight_digits(characters: np.uint64) -> int:
    """The number that eight bytes spell, by adding up neighbours in pairs, fours and eights. NUL is 0."""
    ones = characters & np.uint64(0x0F0F0F0F0F0F0F0F)
    twos = (ones * np.uint64(10 << 8 | 1)) >> np.uint64(8) & np.uint64(0x00FF00FF00FF00FF)
    fours = (twos * np.uint64(100 << 16 | 1)) >> np.uint64(16) & np.uint64(0x0000FFFF0000FFFF)
    return np.int64((fours * np.uint64(10000 << 32 | 1)) >> np.uint64(32))  # type: ignore[return-value]


@borrowing
@inline
def _fraction(text: bytes, place: int) -> tuple[float, int]:
    """The value of the digits after a point, `WIDTH` at a time, and the place after them."""
    value, scale = 0.0, 1.0
    while True:
        count = lowest_bit(~digit_bits(text, place))
        first, second = leading_bytes(text, place, count)
        scale *= 1e-16
        value, place = value + (_eight_digits(first) * 10**8 + _eight_digits(second)) * scale, place + count
        if count < WIDTH:
            return value, place


@borrowing
@inline
def _sign(text: bytes, place: int) -> tuple[int, int]:
    return -1 if at(text, place) == _MINUS else 1, place + (
        at(text, place) == _MINUS or at(text, place) == _PLUS
    )


@borrowing
@inline
def read_log(text: bytes, place: int) -> tuple[float, int]:
    """The number that starts here (NaN if none does), and the place after it."""
    sign, start = _sign(text, place)
    value, place = _digits(text, start, 0.0)
    count = place - start
    if at(text, place) == _POINT:
        fraction, place = _fraction(text, place + 1)
        value, count = value + fraction, place - start - 1
    if count == 0:
        infinite = (
            at(text, start) | _LOWER == _I
            and at(text, start + 1) | _LOWER == _N
            and at(text, start + 2) | _LOWER == _F
        )
        return (-np.inf if infinite and sign < 0 else np.nan), start + 3 * infinite
    if at(text, place) | _LOWER == _E:
        direction, start = _sign(text, place + 1)
        shift, place = _digits(text, start, 0.0)
        value = value * 10.0 ** (direction * shift) if place > start else np.nan
    value *= sign
    if value == _LOG_ZERO or value <= -BEYOND:
        return -np.inf, place
    return value + 0.0 if value < BEYOND else np.nan, place


@borrowing
@inline
def put_log(value: float, most_digits: int, text: Array, place: int) -> int:
    """Write a float32 with seven digits, or with up to `most_digits` if it takes more to read it back."""
    size = np.float64(-_LOG_ZERO if value <= -BEYOND else min(abs(value), BEYOND - 1))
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
