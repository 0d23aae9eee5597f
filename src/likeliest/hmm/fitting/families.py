"""Sets an emission family up for some data: its floor, and its estimate from known states."""

import warnings
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from likeliest import limits
from likeliest._arrays import Array, Floats, Integers, frozen
from likeliest.errors import InputError, LikeliestWarning, quoted
from likeliest.hmm.emissions import Family, Floor, Gaussian, Numeric, Poisson
from likeliest.hmm.frames import as_numbers
from likeliest.hmm.layout import padded
from likeliest.hmm.observations import NumberCoder

VARIANCE_FLOOR = 1e-9

_QUARTILES_APART = 1.349  # In a standard normal distribution.
_CELLS_AT_ONCE = 2**22


def as_features(values: Any) -> Floats:
    array = as_numbers(values)
    rows = array[:, None] if array.ndim == 1 else array
    if rows.ndim != 2 or not 1 <= rows.shape[1] <= limits.HMM_FEATURES:
        cure = f"give each sequence as steps by features, of which there may be {limits.HMM_FEATURES:,}"
        raise InputError(f"the observations have shape {array.shape}", cure)
    if np.isinf(rows).any():
        raise InputError(
            f"observation {np.argwhere(np.isinf(rows))[0, 0]} is infinite", "give NaN if it is missing"
        )
    for feature in np.flatnonzero(np.isnan(rows).all(axis=0))[:1]:
        raise InputError(f"every value of feature {feature} is missing", "leave it out")
    return frozen(rows)


@np.errstate(over="ignore", invalid="ignore")
def scales_of(rows: Floats) -> Floats:
    """Each feature's spread, in its own units, which outliers do not inflate. It is never zero."""
    scales = np.ones(rows.shape[1])
    for feature, column in enumerate(rows.T):
        values = column[~np.isnan(column)]
        if len(values):
            low, high = np.percentile(values[:: 1 + len(values) // 20_000], [25, 75])
            spreads = [(high - low) / _QUARTILES_APART, values.std()] if np.ptp(values) else []
            scales[feature] = min(filter(None, spreads), default=abs(values[0]) or 1)
    if not ((scales > 1e-100) & (scales < 1e100)).all():
        raise InputError("the observations vary by less than 1e-100 or more than 1e100", "change their units")
    return scales


def flat_family(name: str, covariance: str, rows: Floats, states: int, scales: Floats) -> Numeric:
    """A family whose states are all alike, and roughly fit the data."""
    means, variances = np.tile(np.nanmean(rows, axis=0), (states, 1)), np.tile(scales**2, (states, 1))
    if name == Poisson.name:
        return Poisson(np.maximum(means, 0.5))
    alike = Gaussian(means, variances)
    return Gaussian(means, covariances=alike.covariances) if covariance == "full" else alike


def estimated(
    family: Family, rows: Array, labels: Integers, states: int, floor: Floor, blur: float = 0
) -> Family:
    """One M-step from known states. With `blur`, every step counts that much for every state as well."""
    size = max(_CELLS_AT_ONCE // states, 1)

    def statistics(first: int) -> tuple[Floats, ...]:
        known = labels[first : first + size, None] == np.arange(states)
        return family._statistics(rows[first : first + size], padded(known + blur, 0))

    sums = reduce(
        lambda left, right: tuple(map(np.add, left, right)), map(statistics, range(0, len(rows), size))
    )
    return family._updated(sums, floor, ())


def from_labels(name: str, covariance: str, rows: Floats, labels: Integers, states: Sequence[Any]) -> Numeric:
    """The likeliest emissions, when every step's state is known."""
    rows = frozen(rows)
    floor = Floor(VARIANCE_FLOOR, scales_of(rows))
    family: Any = flat_family(name, covariance, rows, len(states), floor.scales)
    NumberCoder(family).rows(rows)
    # The second pass takes moments about the true means. Gaps in correlated features need EM proper.
    for _ in range(200 if covariance == "full" and np.isnan(rows).any() else 2):
        family = estimated(family, rows, labels, len(states), floor)
    warn_of_collapse(family, floor, states)
    return family  # type: ignore[no-any-return]


def warn_of_collapse(family: Family, floor: Floor, states: Sequence[Any]) -> None:
    if collapsed := family._collapsed(floor):
        names = ", ".join(quoted(states[state]) for state in collapsed[:10])
        cause = (
            f"in state {names} the observations do not vary in some direction, so the variance is its floor"
        )
        cure = "use fewer states, or leave out a constant or repeated feature"
        warnings.warn(f"{cause} and the likelihood says little; {cure}", LikeliestWarning, stacklevel=5)
