"""Emissions of symbols."""

from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from likeliest._arrays import Array, Floats, Integers, offsets_from
from likeliest.hmm.emissions.family import LEAST_FITTED, Family, Floor
from likeliest.hmm.steps import Steps
from likeliest.hmm.table import Table

if TYPE_CHECKING:
    from likeliest.hmm.evidence import Evidence, Lookup


class Categorical(Family):
    """A table of states by symbols. The two numbers after the symbols' are `unseen` and `missing`."""

    name = "categorical"

    def __init__(self, table: Table) -> None:
        self.table = table
        self.unseen, self.missing = table.shape[1], table.shape[1] + 1

    @cached_property
    def _lookup(self) -> "Lookup":
        from likeliest.hmm.evidence import Lookup

        return Lookup(self.table)

    def _evidence(self, steps: Steps) -> "Evidence":
        from likeliest.hmm.evidence import Symbols

        return Symbols(self._lookup, steps)

    def _log_scores_at(self, rows: Array, states: Integers) -> Floats:
        seen = rows < self.unseen
        with np.errstate(divide="ignore"):
            return np.log(np.where(seen, self.table.at(states, rows * seen), rows == self.missing))

    def _sample(self, states: Integers, random: np.random.Generator) -> Array:
        symbols, draws = np.empty(len(states), np.int64), random.random(len(states))
        order = np.argsort(states.astype(np.min_scalar_type(self.table.shape[0])), kind="stable")
        edges = offsets_from(np.bincount(states))
        for state in np.flatnonzero(np.diff(edges)).tolist():
            steps, totals = order[edges[state] : edges[state + 1]], self.table.row(state).cumsum()
            symbols[steps] = (totals / totals[-1]).searchsorted(draws[steps], side="right")
        return symbols

    def _expected(self, states: Floats) -> tuple[Floats | None, Floats | None]:
        return states @ self._dense, None

    @cached_property
    def _dense(self) -> Floats:
        return self.table.dense()

    def _statistics(self, rows: Array, posteriors: Floats) -> tuple[Floats, ...]:
        """The expected count of each entry of the table, which must list all that may be positive."""
        from likeliest.hmm.emissions.kernels import count_symbols

        return (count_symbols(self._lookup.scores, rows, posteriors),)

    def _updated(self, statistics: tuple[Floats, ...], floor: Floor, frozen: Collection[str]) -> Self:
        counts = statistics[0].reshape(-1)[self._lookup.places]
        totals = np.bincount(self.table.rows, counts)[self.table.rows]
        shares = np.divide(counts, totals, out=self.table.values.copy(), where=totals > 0)
        return type(self)(self.table.with_values(np.maximum(shares, LEAST_FITTED)))

    def _reordered(self, order: Integers) -> Self:
        return type(self)(Table.of_dense(self._dense[order]))

    def _free_parameters(self, frozen: Collection[str]) -> int:
        return len(self.table.values) - self.table.shape[0]
