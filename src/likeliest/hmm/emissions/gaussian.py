"""Emissions of real vectors."""

from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any, Self

import numpy as np

from likeliest._arrays import Array, Floats, Integers, frozen
from likeliest.errors import InputError
from likeliest.hmm.emissions.family import Floor, Numeric, mixture_moments, per_state


class Gaussian(Numeric):
    """Normal distributions with `variances` (independent features) or with full `covariances`.

    `means` and `variances` are states by features, or one number for each state. A missing feature is
    summed out, so the others still count.
    """

    name = "gaussian"

    def __init__(self, means: Any, variances: Any = None, *, covariances: Any = None) -> None:
        if (variances is None) == (covariances is None):
            raise InputError("a Gaussian needs either variances or covariances", "give one of them")
        self._means, self.is_full = per_state(means, "means"), variances is None
        self._spreads = (
            per_state(covariances, "covariances", 3) if self.is_full else per_state(variances, "variances")
        )
        if self._spreads.shape != self._means.shape + self._means.shape[1:] * self.is_full:
            cause = f"the means have shape {self._means.shape}, and the (co)variances {self._spreads.shape}"
            raise InputError(cause, "give both for the same states and features")
        if (least := self.variances.min()) < 1e-300:
            raise InputError(f"a variance is {least:g}", "give positive variances")
        if self.is_full:
            self._check_covariances()

    def _check_covariances(self) -> None:
        deviations = np.sqrt(self.variances)
        correlations = self._spreads / deviations[:, None] / deviations[:, :, None]
        lopsided = abs(correlations - correlations.mT).max(axis=(1, 2)) > 1e-6
        for state in np.flatnonzero(lopsided | (np.linalg.eigvalsh(correlations)[:, 0] < 1e-14))[:1]:
            cause = f"the covariance matrix of state {state} is not symmetric and positive definite"
            raise InputError(cause, "check it, or give variances alone")

    @property
    def means(self) -> Floats:
        return self._means

    @property
    def variances(self) -> Floats:
        return self._spreads.diagonal(axis1=1, axis2=2) if self.is_full else self._spreads

    @property
    def covariances(self) -> Floats:
        return self._spreads if self.is_full else frozen(self._spreads[:, :, None] * np.eye(self.shape[1]))

    @property
    def shape(self) -> tuple[int, int]:
        return self._means.shape[0], self._means.shape[1]

    def arrays(self) -> dict[str, Any]:
        return {"means": self._means, "covariances" if self.is_full else "variances": self._spreads}

    @cached_property
    def _whiteners(self) -> Floats:
        return np.linalg.inv(np.linalg.cholesky(self._spreads))

    def _marginal(self, seen: Array) -> "Gaussian":
        return (
            self
            if seen.all()
            else Gaussian(self._means[:, seen], covariances=self._spreads[:, seen][:, :, seen])
        )

    def log_table(self, rows: Floats) -> Floats:
        from likeliest.hmm.emissions.kernels import score_correlated, score_independent

        if not self.is_full:
            return score_independent(rows, self._means, self._spreads)
        table = score_correlated(rows, self._means, self._whiteners)
        for seen, steps in _gaps(rows):
            table[steps, : self.shape[0]] = (
                self._marginal(seen).log_table(frozen(rows[steps][:, seen]))[:, : self.shape[0]]
                if seen.any()
                else 0
            )
            table[steps, self.shape[0] :] = -np.inf
        return table

    def sample(self, states: Integers, random: np.random.Generator) -> Array:
        noise = random.standard_normal((len(states), self.shape[1]))
        if not self.is_full:
            return self._means[states] + noise * np.sqrt(self._spreads)[states]
        factors, values = np.linalg.cholesky(self._spreads), self._means[states]
        for feature in range(self.shape[1]):
            values += factors[states, :, feature] * noise[:, feature, None]
        return values

    def expected(self, states: Floats) -> tuple[Floats | None, Floats | None]:
        return mixture_moments(states, self._means, self.variances)

    def statistics(self, rows: Array, posteriors: Floats) -> tuple[Floats, ...]:
        """Weights, and first and second moments about the present means, where they do not cancel."""
        from likeliest.hmm.emissions.kernels import joint_moments, separate_moments

        if not self.is_full:
            return separate_moments(rows, self._means, posteriors)
        weights, firsts, seconds = joint_moments(rows, self._means, posteriors)
        for seen, steps in _gaps(rows):
            if not seen.any():
                continue
            # Each missing feature is replaced by its regression on the others, with the variance left over.
            weight, first, second = joint_moments(
                frozen(rows[steps][:, seen]), self._means[:, seen], posteriors[steps]
            )
            known = self._spreads[:, seen]
            regression = np.linalg.solve(known[:, :, seen], known).mT
            weights += weight
            firsts += (regression @ first[:, :, None])[:, :, 0]
            seconds += regression @ second @ regression.mT + weight[:, :, None] * (
                self._spreads - regression @ known
            )
        return weights, firsts, seconds

    def updated(self, statistics: tuple[Floats, ...], floor: Floor, frozen: Collection[str]) -> Self:
        weights, firsts, seconds = statistics
        seen = weights > 0
        weights = np.where(seen, weights, 1)
        shifts = firsts / weights * ("means" not in frozen)
        spreads: Floats
        if self.is_full:
            spreads = seconds / weights[:, :, None] - shifts[:, None] * shifts[:, :, None]
            spreads = _floored(np.where(seen[:, :, None], spreads, self._spreads), floor)
        else:
            spreads = np.where(seen, seconds / weights - shifts**2, self._spreads)
            spreads = np.maximum(spreads, floor.share * floor.scales**2)
        spreads = self._spreads if "variances" in frozen else spreads
        try:
            return type(self)(
                self._means + shifts, **{"covariances" if self.is_full else "variances": spreads}
            )
        except InputError as error:
            raise InputError(
                f"a state has collapsed: {error.cause}", "raise the variance floor, or use fewer states"
            ) from None

    def free_parameters(self, frozen: Collection[str]) -> int:
        states, features = self.shape
        spreads = features * (features + 1) // 2 if self.is_full else features
        return states * (features * ("means" not in frozen) + spreads * ("variances" not in frozen))

    def least_shares(self, scales: Floats) -> Floats:
        """Each state's least variance in any direction, as a share of the data's."""
        if self.is_full:
            return np.linalg.eigvalsh(self._spreads / np.outer(scales, scales))[:, 0]
        shares: Floats = (self._spreads / scales**2).min(axis=1)
        return shares

    def collapsed(self, floor: Floor) -> list[int]:
        states: list[int] = np.flatnonzero(self.least_shares(floor.scales) < 1.01 * floor.share).tolist()
        return states


def _floored(covariances: Floats, floor: Floor) -> Floats:
    """The likeliest matrices that respect the floor: their small eigenvalues are raised to it."""
    units = np.outer(floor.scales, floor.scales)
    values, vectors = np.linalg.eigh(covariances / units)
    raised = covariances + (vectors * np.maximum(floor.share - values, 0)[:, None]) @ vectors.mT * units
    symmetric: Floats = (raised + raised.mT) / 2
    return symmetric


def _gaps(rows: Floats) -> Iterator[tuple[Array, Integers]]:
    """For each pattern of missing features: which are seen, and at which steps."""
    missing = np.isnan(rows)
    if missing.any():
        steps = np.flatnonzero(missing.any(axis=1))
        packed = np.packbits(missing[steps], axis=1)
        order = np.lexsort(packed.T)
        changes = np.flatnonzero(np.diff(packed[order], axis=0).any(axis=1)) + 1
        for group in np.split(steps[order], changes):
            yield ~missing[group[0]], group
