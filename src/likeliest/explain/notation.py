"""How numbers and formulas are written."""

from collections.abc import Iterable, Sequence
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction
from typing import Any, NamedTuple

from likeliest.exact.numbers import LONGEST_FRACTION, Number, rounded
from likeliest.explain.drawing.lettering import Answer, name_of

MOST_WORDS = 40

_EXACT, _ROUNDED = (Context(prec=digits, Emin=MIN_EMIN, Emax=MAX_EMAX) for digits in (6, 4))


class Notation(NamedTuple):
    """
    >>> Notation().equation([Fraction(4, 5), Fraction(1, 3)], Fraction(4, 15))
    '4/5 × 1/3 = 4/15'
    >>> Notation(decimals=True, times="x").equation([Fraction(4, 5), Fraction(1, 3)], Fraction(4, 15))
    '0.8 x 0.3333 ≈ 0.2667'
    """

    decimals: bool = False
    times: str = "×"

    def number(self, value: Number) -> str:
        return self._spelt(value)[0]

    def answer(self, value: Number) -> Answer:
        return Answer(self.number(value))

    def equals(self, value: Number) -> str:
        text, exact = self._spelt(value)
        return f"{'=' if exact else '≈'} {text}"

    def product(self, factors: Iterable[Number]) -> str:
        return f" {self.times} ".join(map(self.number, factors))

    def equation(self, factors: Sequence[Number], value: Number) -> str:
        return f"{self.product(factors)} {self.equals(value)}" if len(factors) > 1 else self.number(value)

    def with_decimal(self, value: Number) -> Answer:
        """A fraction, and beside it how much that is."""
        text = self.number(value)
        return Answer(f"{text} {self._replace(decimals=True).equals(value)}" if "/" in text else text)

    def _spelt(self, value: Number) -> tuple[str, bool]:
        """The text, and whether it is the whole value."""
        short = isinstance(value, Fraction) and max(value.as_integer_ratio()) < 10**LONGEST_FRACTION
        if not value or (short and not self.decimals):
            return str(value or 0), True
        close = _EXACT.normalize(near := rounded(value))
        if close == near and (isinstance(value, Decimal) or Fraction(close) == value):
            return _decimal(close), isinstance(value, Fraction)
        return _decimal(_ROUNDED.plus(near)), False


def _decimal(value: Decimal) -> str:
    return f"{value:f}" if -5 <= value.adjusted() < 6 else f"{value:e}"


def words_of(words: Sequence[Any], most: int = MOST_WORDS) -> str:
    """The start of a sequence, and how long it is if that is not all."""
    text = " ".join(map(name_of, words[:most]))
    return text + (f" … ({len(words):,} in all)" if len(words) > most else "")


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
