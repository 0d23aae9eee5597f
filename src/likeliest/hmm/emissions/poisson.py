"""Emissions of counts."""

from collections.abc import Callable, Collection
from functools import cached_property
from typing import Any, Self

import numpy as np

from likeliest import limits
from likeliest._arrays import Array, Floats, Integers
from likeliest.errors import InputError
from likeliest.hmm.emissions.family import LEAST_FITTED, Floor, Numeric, mixture_moments, per_state


class Poisson(Numeric):
    """Independent Poisson counts. `rates` is states by features, or one rate for each state."""

    name = "poisson"
    _valid_values = "counts: whole numbers from 0 to 10^15"

    def __init__(self, rates: Any) -> None:
        self._rates = per_state(rates, "rates")
        for rate in self._rates[(self._rates < 0) | (self._rates > limits.POISSON_RATE)][:1]:
            raise InputError(f"a rate is {rate:g}", "give rates from 0 to 10^16")

    @property
    def rates(self) -> Floats:
        """The mean counts, states by features."""
        return self._rates

    means = variances = rates

    @property
    def shape(self) -> tuple[int, int]:
        return self._rates.shape[0], self._rates.shape[1]

    def arrays(self) -> dict[str, Any]:
        return {"rates": self._rates}

    def _is_valid(self, rows: Floats) -> Array:
        valid: Array = np.isnan(rows) | ((rows >= 0) & (rows <= 1e15) & (rows == np.floor(rows)))
        return valid

    @cached_property
    def _scorer(self) -> Callable[[Floats], Floats]:
        from likeliest.hmm.emissions.kernels import count_scorer

        return count_scorer(self._rates)

    def _log_table(self, rows: Floats) -> Floats:
        return self._scorer(rows)

    def _sample(self, states: Integers, random: np.random.Generator) -> Array:
        return random.poisson(self._rates[states])

    def _expected(self, states: Floats) -> tuple[Floats | None, Floats | None]:
        return mixture_moments(states, self._rates, self._rates)

    def _statistics(self, rows: Array, posteriors: Floats) -> tuple[Floats, ...]:
        from likeliest.hmm.emissions.kernels import separate_moments

        return separate_moments(rows, np.zeros(self.shape), posteriors)[:2]

    def _updated(self, statistics: tuple[Floats, ...], floor: Floor, frozen: Collection[str]) -> Self:
        weights, sums = statistics
        rates = np.divide(sums, weights, out=self._rates.copy(), where=weights > 0)
        return type(self)(np.where(self._rates > 0, np.maximum(rates, LEAST_FITTED), 0))

    def _free_parameters(self, frozen: Collection[str]) -> int:
        return int(np.count_nonzero(self._rates))
