"""The numbers of an explanation: a `Fraction` is exact, and a `Decimal` is rounded but cannot underflow."""

import math
from collections.abc import Mapping
from contextvars import ContextVar
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction
from functools import cache, lru_cache, reduce
from typing import Any, TypeAlias

from likeliest.trees import Tree

Number: TypeAlias = Fraction | Decimal

ZERO, ONE = Fraction(0), Fraction(1)

LONGEST_FRACTION = 12  # Digits above or below the line. Nobody reads more, so a longer one is shown rounded.
IN_DECIMALS = ContextVar("IN_DECIMALS", default=False)
"""Whether `as_json` rounds fractions."""

_CONTEXT, _WIDE = (Context(prec=digits, Emin=MIN_EMIN, Emax=MAX_EMAX) for digits in (12, 30))
_LOG_TEN = math.log(10)
_SHORT_BITS, _LEADING_BITS = 1000, 128


def log_of(number: Number) -> float:
    """The natural log, however small the number is."""
    if not number:
        return -math.inf
    if isinstance(number, Fraction):
        return math.log(number.numerator) - math.log(number.denominator)
    return math.log(_CONTEXT.scaleb(number, -number.adjusted())) + number.adjusted() * _LOG_TEN


def from_log(log: float) -> Number:
    """The number with this natural log.

    >>> from_log(-1000 * math.log(10) + math.log(2))
    Decimal('2E-1000')
    """
    return Decimal(spelt_log(log)) or ZERO


def spelt_log(log: float) -> str:
    if log < MIN_EMIN:
        return "0"
    exponent, rest = divmod(log / _LOG_TEN, 1)
    return f"{10**rest:.11g}e{exponent:+.0f}"


def rounded(number: Number) -> Decimal:
    return number if isinstance(number, Decimal) else _rounded_ratio(*number.as_integer_ratio())


def _rounded_ratio(top: int, bottom: int) -> Decimal:
    """From the leading bits, since converting all the digits takes quadratic time."""
    if (top | bottom).bit_length() <= _SHORT_BITS:
        return _CONTEXT.divide(top, bottom)
    up, down = (max(part.bit_length() - _LEADING_BITS, 0) for part in (top, bottom))
    return _CONTEXT.multiply(_WIDE.divide(top >> up, bottom >> down), _WIDE.power(2, up - down))


def readable(top: int, bottom: int) -> Number:
    """A ratio of at most 1, rounded if it is long even in its lowest terms, which take long to find.

    >>> readable(7**999, 3 * 7**999), readable(7**999 + 1, 3 * 7**999)
    (Fraction(1, 3), Decimal('0.333333333333'))
    """
    if bottom.bit_length() <= _SHORT_BITS or not top:
        return Fraction(top, bottom)
    spare = bottom.bit_length() - _LEADING_BITS
    near = Fraction(top >> spare, bottom >> spare).limit_denominator(10**LONGEST_FRACTION)
    return near if top * near.denominator == bottom * near.numerator else _rounded_ratio(top, bottom)


def product(*factors: Number) -> Number:
    if not all(factors):
        return ZERO
    if all(isinstance(factor, Fraction) for factor in factors):
        return math.prod(factors, start=ONE)
    return reduce(_CONTEXT.multiply, map(rounded, factors))


def quotient(top: Number, bottom: Number) -> Number:
    if isinstance(top, Fraction) and isinstance(bottom, Fraction):
        return top / bottom
    return _CONTEXT.divide(rounded(top), rounded(bottom))


def total_of(terms: list[Any]) -> Number:
    if all(isinstance(term, Fraction) for term in terms):
        return sum(terms, ZERO)
    return reduce(_CONTEXT.add, map(rounded, terms))


def as_record(values: Mapping[Any, Any]) -> dict[str, Any]:
    return {str(key): as_json(value) for key, value in values.items()}


def as_json(value: Any) -> Any:
    """Named tuples become objects, and numbers become strings: "4/25" if exact, and else "1.6e-1"."""
    if isinstance(value, Decimal):
        return f"{value:e}"
    if isinstance(value, str | Tree):
        return str(value)
    if isinstance(value, list | tuple):
        return as_record(value._asdict()) if hasattr(value, "_asdict") else list(map(as_json, value))
    if isinstance(value, dict):
        return as_record(value)
    if type(value) is Fraction:
        top, bottom = value.as_integer_ratio()
        if bottom == 1:
            return _digits(top)
        return f"{rounded(value):e}" if IN_DECIMALS.get() else f"{_digits(top)}/{_digits(bottom)}"
    return None if isinstance(value, float) and not math.isfinite(value) else value


@lru_cache(64)  # The cells of a column often share their denominator.
def _digits(number: int) -> str:
    """By halves, since `str` refuses a long integer."""
    if number.bit_length() <= 2 * _SHORT_BITS:
        return str(number)
    places = 1 << ((number.bit_length() // 5).bit_length() - 1)
    high, low = divmod(number >> places, _power_of_five(places))
    return _digits.__wrapped__(high) + _digits.__wrapped__(
        low << places | number & ((1 << places) - 1)
    ).zfill(places)


@cache
def _power_of_five(exponent: int) -> int:
    return int(5**exponent)
