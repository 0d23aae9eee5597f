"""The numbers of an explanation: a `Fraction` is exact, and a `Decimal` is rounded but cannot underflow."""

import math
from collections.abc import Mapping
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction
from functools import reduce
from typing import Any, TypeAlias

from likeliest.trees import Tree

Number: TypeAlias = Fraction | Decimal

ZERO, ONE = Fraction(0), Fraction(1)

_CONTEXT = Context(prec=12, Emin=MIN_EMIN, Emax=MAX_EMAX)
_SHORT_BITS = 1000


def log_of(number: Number) -> float:
    """The natural log, however small the number is."""
    if not number:
        return -math.inf
    if isinstance(number, Fraction):
        return math.log(number.numerator) - math.log(number.denominator)
    return math.log(_CONTEXT.scaleb(number, -number.adjusted())) + number.adjusted() * math.log(10)


def from_log(log: float) -> Number:
    """The number with this natural log.

    >>> from_log(-1000 * math.log(10) + math.log(2))
    Decimal('2E-1000')
    """
    if log < MIN_EMIN:
        return ZERO
    exponent, rest = divmod(log / math.log(10), 1)
    return Decimal(f"{10**rest:.11g}e{exponent:.0f}")


def rounded(number: Number) -> Decimal:
    if isinstance(number, Decimal):
        return number
    if number.denominator.bit_length() > _SHORT_BITS:  # Converting all the digits takes quadratic time.
        return rounded(from_log(log_of(number)))
    return _CONTEXT.divide(number.numerator, number.denominator)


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
    if isinstance(value, str | Tree):
        return str(value)
    if isinstance(value, Decimal):
        return f"{value:e}"
    if isinstance(value, Fraction):
        top, bottom = map(Decimal, value.as_integer_ratio())  # `str` refuses a long integer.
        return f"{top}" if bottom == 1 else f"{top}/{bottom}"
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return as_record(value)
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
