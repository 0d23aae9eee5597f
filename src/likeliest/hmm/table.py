"""A sparse table of probabilities or counts that remembers each as an exact fraction."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from likeliest._arrays import Floats, Integers, frozen

OTHERS = -1


@dataclass(frozen=True, eq=False)
class Table:
    """Entries sorted by row and column. Column `OTHERS` stands for each column that its row does not list.

    A value is numerator over denominator. A number that was given as a float is its own numerator, and its
    exact value is the shortest decimal that names it: 0.1 is 1/10.
    """

    shape: tuple[int, int]
    rows: Integers
    columns: Integers
    numerators: Floats
    denominators: Floats

    @staticmethod
    def of(
        shape: tuple[int, int],
        rows: ArrayLike,
        columns: ArrayLike,
        numerators: ArrayLike,
        denominators: ArrayLike = 1,
    ) -> "Table":
        """From entries in any order."""
        rows, columns = np.asarray(rows, np.int64), np.asarray(columns, np.int64)
        order = np.argsort(rows * (shape[1] + 1) + columns, kind="stable")
        values = (
            np.broadcast_to(np.asarray(part, float), order.shape) for part in (numerators, denominators)
        )
        return Table(shape, *(frozen(part[order]) for part in (rows, columns, *values)))

    @staticmethod
    def of_dense(values: Floats) -> "Table":
        rows, columns = values.nonzero()
        return Table.of((values.shape[0], values.shape[1]), rows, columns, values[rows, columns])

    def with_values(self, values: Floats) -> "Table":
        return Table(self.shape, self.rows, self.columns, frozen(values), np.broadcast_to(1.0, values.shape))

    def spelt_out(self) -> "Table":
        """The same values, with an entry for each that is not zero, and for no other."""
        if self.others.any():
            return Table.of_dense(self.dense())
        kept = self.values > 0
        return Table(
            self.shape,
            self.rows[kept],
            self.columns[kept],
            self.numerators[kept],
            self.denominators[kept],
        )

    @cached_property
    def values(self) -> Floats:
        return frozen(self.numerators / self.denominators)

    @cached_property
    def listed(self) -> Integers:
        """The entries that name a column."""
        return np.flatnonzero(self.columns != OTHERS)

    @cached_property
    def others(self) -> Floats:
        """Each row's value in the columns that it does not list."""
        chosen = self.columns == OTHERS
        return np.bincount(self.rows[chosen], self.values[chosen], self.shape[0]).astype(float)

    @cached_property
    def keys(self) -> Integers:
        """A number for each entry, rising, and then one that exceeds them all."""
        return np.append(self._key(self.rows, self.columns), np.iinfo(np.int64).max)

    def _key(self, rows: Integers | int, columns: Integers | int) -> Integers:
        return np.asarray(np.multiply(rows, self.shape[1] + 1, dtype=np.int64) + columns)

    def _span(self, row: int) -> slice:
        return slice(*self.rows.searchsorted([row, row + 1]))

    def dense(self) -> Floats:
        table = np.repeat(self.others[:, None], self.shape[1], axis=1)
        table[self.rows[self.listed], self.columns[self.listed]] = self.values[self.listed]
        return frozen(table)

    def row(self, row: int) -> Floats:
        span = self._span(row)
        values = np.full(self.shape[1] + 1, self.others[row])  # `OTHERS` lands in the spare last place.
        values[self.columns[span]] = self.values[span]
        return values[:-1]

    def sums(self) -> Floats:
        rows = self.rows[self.listed]
        unlisted = self.shape[1] - np.bincount(rows, minlength=self.shape[0])
        return np.bincount(rows, self.values[self.listed], self.shape[0]) + unlisted * self.others

    def mixture(self, weights: Floats) -> Floats:
        """The sum of the rows, each times its weight."""
        return sum(
            (weights[row] * self.row(row) for row in np.flatnonzero(weights).tolist()),
            np.zeros(self.shape[1]),
        )

    def at(self, rows: Integers, columns: Integers) -> Floats:
        """The value at each (row, column)."""
        if self.shape[0] * self.shape[1] <= len(rows):
            return self.dense()[rows, columns]
        wanted = self._key(rows, columns)
        places = self.keys.searchsorted(wanted)
        values, found = self.others[rows], self.keys[places] == wanted
        values[found] = self.values[places[found]]
        return values

    def exactly_at(self, row: int, column: int) -> Fraction:
        for key in (self._key(row, column), self._key(row, OTHERS)):
            if self.keys[place := self.keys.searchsorted(key)] == key:
                return exact(self.numerators[place].item(), self.denominators[place].item())
        return Fraction(0)

    def entries(self, row: int) -> Iterator[tuple[int, float, float]]:
        """The column, numerator and denominator of each entry in a row."""
        span = self._span(row)
        return zip(
            *(part[span].tolist() for part in (self.columns, self.numerators, self.denominators)), strict=True
        )


def exact(numerator: float, denominator: float) -> Fraction:
    if numerator.is_integer() and denominator.is_integer():
        return Fraction(int(numerator), int(denominator))
    return Fraction(repr(numerator)) / Fraction(repr(denominator))
