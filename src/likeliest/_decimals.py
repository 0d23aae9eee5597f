"""Reads and writes many decimal numbers at once, with the results of `float`, `repr` and `%g`.

A product with a power of ten is taken to 106 bits, as the sum of two floats (Dekker 1971).
"""

import math
from typing import Any

import numpy as np

from likeliest._arrays import Array, Floats, Integers, frozen
from likeliest._jit import borrowing, inline, kernel

_NUL, _NEWLINE, _PLUS, _MINUS, _POINT, _ZERO, _NINE, _E, _CAPITAL_E = b"\0\n+-.09eE"
_NAN, _INFINITY = tuple(b"nan"), tuple(b"inf")
_MOST_POWER, _MOST_POWER_READ = 345, 280  # A number that is read must stay clear of the subnormal ones.
_LONGEST = len("-1.2345678901234567e-308,")
_SHORTEST_EXACT = 0
NO_DECIMALS: Any = np.int64(0)  # Numba would compile a helper once more for a plain 0.


def _power_of_ten(power: int) -> tuple[float, float, int]:
    """Two floats whose sum it is, once multiplied by 2 to the third number."""
    shift = 110 - int(power * math.log2(10))
    bits = (10 ** max(power, 0) << max(shift, 0)) // (10 ** max(-power, 0) << max(-shift, 0))
    return float(bits), float(bits - int(float(bits))), -shift


_POWERS = frozen([_power_of_ten(power) for power in range(-_MOST_POWER, _MOST_POWER + 1)])
_TENS = frozen(10 ** np.arange(19, dtype=np.int64))


def read_decimals(data: Array, starts: Integers, mark: str) -> Floats:
    """The cells from `starts`, each to a NUL: NaN if empty, and infinity if not plainly a number."""
    values = np.empty(len(starts))
    _read(frozen(data), frozen(starts, np.int64), ord(mark) if mark else -1, values)
    return values


def decimal_rows(table: Floats, separator: str, digits: int = _SHORTEST_EXACT) -> str:
    """A line for each row, with that many significant digits, or else as few as name each float."""
    text = np.empty(table.size * _LONGEST, np.uint8)
    return str(text[: _write(frozen(table, float), ord(separator), digits, text)].data, "ascii")


@inline
def _halves(value: float) -> tuple[float, float]:
    spread = value * (2.0**27 + 1)
    high = spread - (spread - value)
    return high, value - high


@inline
def _times_ten_to(high: float, low: float, power: int) -> tuple[float, float, int]:
    """The product of `high + low` and the power, in the form of `_power_of_ten`."""
    row = power + _MOST_POWER
    factor, product = _POWERS[row, 0], high * _POWERS[row, 0]
    (a, b), (c, d) = _halves(high), _halves(factor)
    error = a * c - product + a * d + b * c + b * d
    return product, error + (high * _POWERS[row, 1] + low * factor), int(_POWERS[row, 2])


@borrowing
@kernel
def _read(cells: Array, starts: Integers, mark: int, values: Floats) -> None:
    for n in range(len(values)):
        value, end = read_number(cells, starts[n], mark)
        values[n] = math.inf if cells[end] != _NUL else value if end > starts[n] else math.nan


@borrowing
@inline
def read_number(cells: Array, at: int, mark: int) -> tuple[float, int]:
    """The number that starts here, or infinity if it is not a plain one, and where it stops.

    Digits that do not fit the whole number are kept as a fraction beside it.
    """
    sign, at = _sign(cells, at)
    whole, fraction, weight, power, digits, marked = 0, 0.0, 0.1, 0, 0, False
    while True:
        digit = cells[np.uintp(at)] - _ZERO
        if 0 <= digit <= 9 and whole < 10**17:
            whole, power, digits = 10 * whole + digit, power - marked, digits + 1
        elif 0 <= digit <= 9:
            fraction, weight, power = fraction + weight * digit, weight / 10, power + 1 - marked
        elif digit == mark - _ZERO and not marked:
            marked = True
        else:
            break
        at += 1
    if cells[at] == _E or cells[at] == _CAPITAL_E:
        (direction, first), exponent = _sign(cells, at + 1), 0
        at = first
        while _ZERO <= cells[at] <= _NINE and at < first + 3:
            exponent, at = 10 * exponent + (cells[at] - _ZERO), at + 1
        power, digits = power + direction * exponent, digits * (at > first)
    if not digits or abs(power) > _MOST_POWER_READ:
        return math.inf, at
    if whole <= 2**53 and -len(_TENS) < power <= 0:  # Both are exact, so the quotient is rounded once.
        return sign * (whole / _TENS[-power]), at
    high, low, shift = _times_ten_to(float(whole), whole - int(float(whole)) + fraction, power)
    doubt = high * 2.0**-96
    is_sure = high + (low - doubt) == high + (low + doubt)
    return sign * math.ldexp(high + low, shift) if is_sure else math.inf, at


@borrowing
@inline
def _sign(cells: Array, at: int) -> tuple[int, int]:
    return -1 if cells[at] == _MINUS else 1, at + (cells[at] == _MINUS or cells[at] == _PLUS)


@borrowing
@kernel
def _write(table: Floats, separator: int, digits: int, text: Array) -> int:
    at = 0
    for i in range(table.shape[0]):
        for j in range(table.shape[1]):
            at = put_number(table[i, j], digits, text, at)
            text[at], at = separator if j + 1 < table.shape[1] else _NEWLINE, at + 1
    return at


@borrowing
@inline
def put_number(value: float, digits: int, text: Array, at: int) -> int:
    """Write as `decimal_rows` does, and give the place after it."""
    text[at] = _MINUS
    at += math.copysign(1, value) < 0 and not math.isnan(value)
    if math.isfinite(value):
        whole, length, exponent = _rounded(abs(value), digits) if value else (0, 1, 0)
        return _spell(whole, length, exponent, digits, text, at)
    text[at], text[at + 1], text[at + 2] = _NAN if math.isnan(value) else _INFINITY
    return at + 3


@inline
def _rounded(value: float, digits: int) -> tuple[int, int, int]:
    """The significant digits as a whole number, how many they are, and the power of ten of the first."""
    fraction, twos = math.frexp(value)
    power = 16 - math.floor((twos - 1) * math.log10(2))
    high, low, shift = _times_ten_to(fraction, 0.0, power)
    scale = math.ldexp(1.0, shift + twos)
    exact, rest = int(high * scale) + math.floor(low * scale), low * scale - math.floor(low * scale)
    size = 17 + (exact >= 10**17) - (exact < 10**16)
    reach = high * scale / fraction * 2.0**-54 * (0.499 if fraction == 0.5 else 0.999999)
    for length in range(digits or 15, min(digits or 17, size) + 1):
        unit = _TENS[size - length]
        whole = exact // unit
        excess = 2 * (exact - whole * unit) - unit + 2 * rest
        whole += excess > 0 or (excess == 0 and whole % 2 == 1)
        if abs(whole * unit - exact - rest) < reach:
            break
    if whole == _TENS[length]:
        return 1, 1, size - power
    while whole % 10 == 0:
        whole, length = whole // 10, length - 1
    return whole, length, size - power - 1


@borrowing
@inline
def _spell(whole: int, length: int, exponent: int, digits: int, text: Array, at: int) -> int:
    is_plain = -4 <= exponent < (digits or 16)
    leading = exponent + 1 if is_plain else 1
    decimals = max(length - leading, 1 if is_plain and not digits else 0)
    whole *= _TENS[decimals - (length - leading)]
    at = put_digits(whole, decimals, text, at)
    if is_plain:
        return at
    text[at], text[at + 1], text[at + 2] = _E, _MINUS if exponent < 0 else _PLUS, _ZERO
    return put_digits(abs(exponent), NO_DECIMALS, text, at + 2 + (abs(exponent) < 10))


@borrowing
@inline
def put_digits(number: int, decimals: int, text: Array, at: int) -> int:
    """Write `number / 10^decimals`, which is not negative, and give the place after it."""
    count = decimals + 1
    while count < len(_TENS) and number >= _TENS[count]:
        count += 1
    end, rest = at + count + (decimals > 0), np.uint64(number)
    text[end - decimals - 1] = _POINT
    for i in range(count):
        text[np.uintp(end - 1 - i - (0 < decimals <= i))] = _ZERO + rest % np.uint64(10)
        rest //= np.uint64(10)
    return end
