"""Emissions of real vectors."""

from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from likeliest._arrays import Array, Floats, Integers, frozen
from likeliest.errors import InputError
from likeliest.hmm.emissions.family import Floor, Numeric, mixture_moments, per_state


class _Gaps(NamedTuple):
    """Steps with missing features. By pattern and state: the precision and log peak of what is left."""

    steps: Integers
    patterns: Integers
    deviations: Floats
    precisions: Floats
    peaks: Floats

    def whitened(self) -> Floats:
        return np.asarray(np.einsum("tkde,tke->tkd", self.precisions[self.patterns], self.deviations))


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
        """The means, states by features."""
        return self._means

    @property
    def variances(self) -> Floats:
        """The variances, states by features."""
        return self._spreads.diagonal(axis1=1, axis2=2) if self.is_full else self._spreads

    @property
    def covariances(self) -> Floats:
        """The covariance matrix of each state."""
        return self._spreads if self.is_full else frozen(self._spreads[:, :, None] * np.eye(self.shape[1]))

    @property
    def shape(self) -> tuple[int, int]:
        return self._means.shape[0], self._means.shape[1]

    def arrays(self) -> dict[str, Any]:
        return {"means": self._means, "covariances" if self.is_full else "variances": self._spreads}

    @cached_property
    def _scorer(self) -> Callable[[Floats], Floats]:
        from likeliest.hmm.emissions.kernels import correlated_scorer, independent_scorer

        return (correlated_scorer if self.is_full else independent_scorer)(self._means, self._spreads)

    def _gaps(self, rows: Floats) -> Iterator[_Gaps]:
        """The steps that lack some features, a bounded number at a time."""
        missing, features = np.isnan(rows), self.shape[1]
        gapped = np.flatnonzero(missing.any(axis=1) if missing.any() else False)
        size = max(2**20 // self._spreads.size, 1)
        for first in range(0, len(gapped), size):
            steps = gapped[first : first + size]
            keys = np.packbits(missing[steps], axis=1)
            _, examples, patterns = np.unique(
                keys.view(f"V{keys.shape[1]}")[:, 0], return_index=True, return_inverse=True
            )
            seen = ~missing[steps[examples]][:, None]
            both = seen[..., None] & seen[:, :, None]
            # With the identity in place of the missing rows and columns, the others invert as if alone.
            marginals = np.where(both, self._spreads, np.eye(features))
            peaks = -(np.linalg.slogdet(marginals)[1] + seen.sum(axis=2) * np.log(2 * np.pi)) / 2
            deviations = np.nan_to_num(rows[steps, None] - self._means)
            yield _Gaps(steps, patterns, deviations, np.linalg.inv(marginals) * both, peaks)

    def _log_table(self, rows: Floats) -> Floats:
        table = self._scorer(rows)
        for gaps in self._gaps(rows) if self.is_full else ():
            distances = np.einsum("tkd,tkd->tk", gaps.deviations, gaps.whitened())
            table[gaps.steps] = -np.inf
            table[gaps.steps, : self.shape[0]] = gaps.peaks[gaps.patterns] - distances / 2
        return table

    def _sample(self, states: Integers, random: np.random.Generator) -> Array:
        noise = random.standard_normal((len(states), self.shape[1]))
        if not self.is_full:
            return self._means[states] + noise * np.sqrt(self._spreads)[states]
        factors, values = np.linalg.cholesky(self._spreads), self._means[states]
        for feature in range(self.shape[1]):
            values += factors[states, :, feature] * noise[:, feature, None]
        return values

    def _expected(self, states: Floats) -> tuple[Floats | None, Floats | None]:
        return mixture_moments(states, self._means, self.variances)

    def _statistics(self, rows: Array, posteriors: Floats) -> tuple[Floats, ...]:
        """Weights, and first and second moments about the present means, where they do not cancel."""
        from likeliest.hmm.emissions.kernels import joint_moments, separate_moments

        if not self.is_full:
            return separate_moments(rows, self._means, posteriors)
        weights, firsts, seconds = joint_moments(rows, self._means, posteriors)
        for gaps in self._gaps(rows):
            # Each missing feature is replaced by its regression on the others, with the variance left over.
            shares = posteriors[gaps.steps, : self.shape[0]] * ~np.isnan(rows[gaps.steps]).all(
                axis=1, keepdims=True
            )
            filled = np.einsum("kde,tke->tkd", self._spreads, gaps.whitened())
            explained = np.einsum("tk,tkde->kde", shares, gaps.precisions[gaps.patterns])
            weights += shares.sum(axis=0)[:, None]
            firsts += np.einsum("tk,tkd->kd", shares, filled)
            seconds += np.einsum("tkd,tke->kde", filled * shares[:, :, None], filled)
            seconds += (
                shares.sum(axis=0)[:, None, None] * self._spreads - self._spreads @ explained @ self._spreads
            )
        return weights, firsts, seconds

    def _updated(self, statistics: tuple[Floats, ...], floor: Floor, frozen: Collection[str]) -> Self:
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

    def _free_parameters(self, frozen: Collection[str]) -> int:
        states, features = self.shape
        spreads = features * (features + 1) // 2 if self.is_full else features
        return states * (features * ("means" not in frozen) + spreads * ("variances" not in frozen))

    def _least_shares(self, scales: Floats) -> Floats:
        """Each state's least variance in any direction, as a share of the data's."""
        if self.is_full:
            return np.linalg.eigvalsh(self._spreads / np.outer(scales, scales))[:, 0]
        shares: Floats = (self._spreads / scales**2).min(axis=1)
        return shares

    def _collapsed(self, floor: Floor) -> list[int]:
        states: list[int] = np.flatnonzero(self._least_shares(floor.scales) < 1.01 * floor.share).tolist()
        return states


def _floored(covariances: Floats, floor: Floor) -> Floats:
    """The likeliest matrices that respect the floor: their small eigenvalues are raised to it."""
    units = np.outer(floor.scales, floor.scales)
    values, vectors = np.linalg.eigh(covariances / units)
    raised = covariances + (vectors * np.maximum(floor.share - values, 0)[:, None]) @ vectors.mT * units
    symmetric: Floats = (raised + raised.mT) / 2
    return symmetric
