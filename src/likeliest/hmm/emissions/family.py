"""What an emission family provides. Modules that import Numba are imported when they are first needed."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from likeliest._arrays import Array, Floats, Integers, frozen
from likeliest.errors import InputError
from likeliest.hmm.steps import Steps

if TYPE_CHECKING:
    from likeliest.hmm.evidence import Evidence

# Fitting keeps a probability or a rate that may be positive at least this large. That is too little to move
# any sum, and enough for the scaled sweeps.
LEAST_FITTED = 1e-25

_CELLS_AT_ONCE = 2**22


class Floor(NamedTuple):
    """In no direction may a variance fall below `share` of the data's, which is `scales` squared."""

    share: float
    scales: Floats


class Family(ABC):
    """Immutable. The methods with an underscore are for inference and fitting, and not for users.

    `rows` are those of `Steps`; `posteriors` are steps by padded states.
    """

    name: ClassVar[str]

    @abstractmethod
    def _evidence(self, steps: Steps) -> "Evidence": ...

    @abstractmethod
    def _log_scores_at(self, rows: Array, states: Integers) -> Floats:
        """log P(observation | state) at each step, for one state a step."""

    def _sample(self, states: Integers, random: np.random.Generator) -> Array:
        raise self._cannot("produce observations")

    def _expected(self, states: Floats) -> tuple[Floats | None, Floats | None]:
        """The `observations` and `variances` of a forecast, from rows of state probabilities."""
        return None, None

    def _statistics(self, rows: Array, posteriors: Floats) -> tuple[Floats, ...]:
        """What the M-step needs. The statistics of two batches add up."""
        raise self._cannot("be fitted")

    def _updated(self, statistics: tuple[Floats, ...], floor: Floor, frozen: Collection[str]) -> Self:
        """The M-step. A state that saw nothing keeps its parameters."""
        return self

    def _reordered(self, order: Integers) -> Self:
        return self

    def _free_parameters(self, frozen: Collection[str]) -> int:
        return 0

    def _collapsed(self, floor: Floor) -> list[int]:
        """The states that only the floor keeps from having infinite likelihood."""
        return []

    def _cannot(self, what: str) -> InputError:
        return InputError(f"emissions that are given as log likelihoods cannot {what}")


class Numeric(Family):
    """A family over vectors of floats, in which NaN is a missing value."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]:
        """The numbers of states and of features."""

    @abstractmethod
    def arrays(self) -> dict[str, Any]:
        """The arguments that build this again."""

    @abstractmethod
    def _log_table(self, rows: Floats) -> Floats:
        """Log scores, steps by padded states."""

    def _is_valid(self, rows: Floats) -> Array:
        valid: Array = ~np.isinf(rows)
        return valid

    _valid_values = "finite numbers"

    def _evidence(self, steps: Steps) -> "Evidence":
        from likeliest.hmm.evidence import tabled

        return tabled(lambda: self._log_table(steps.rows), steps.offsets, self.shape[0])

    def _log_scores_at(self, rows: Array, states: Integers) -> Floats:
        scores, size = np.empty(len(rows)), max(_CELLS_AT_ONCE // self.shape[0], 1)
        for span in (slice(first, first + size) for first in range(0, len(rows), size)):
            scores[span] = np.take_along_axis(self._log_table(rows[span]), states[span, None], axis=1)[:, 0]
        return scores

    def _reordered(self, order: Integers) -> Self:
        return type(self)(**{name: array[order] for name, array in self.arrays().items()})

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_scorer"}

    def __repr__(self) -> str:
        arguments = (
            f"{name}={np.array2string(array, precision=6, separator=', ')}"
            for name, array in self.arrays().items()
        )
        return f"{type(self).__name__}({', '.join(arguments)})"


def per_state(values: Any, what: str, dimensions: int = 2) -> Floats:
    """A finite, read-only copy with a row for each state. A bare number for each is one feature."""
    try:
        array = np.array(values, float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            f"the {what} are not an array of numbers", "give each state a row of the same size"
        ) from None
    if array.ndim == 1:
        array = array.reshape(-1, *[1] * (dimensions - 1))
    if array.ndim != dimensions or not array.size:
        wanted = "states by features" + " by features" * (dimensions - 2)
        raise InputError(f"the {what} have shape {array.shape}", f"give {wanted}")
    if not np.isfinite(array).all():
        raise InputError(f"the {what} hold {array[~np.isfinite(array)][0]}", "give finite numbers")
    return frozen(array)


def mixture_moments(states: Floats, means: Floats, variances: Floats) -> tuple[Floats, Floats]:
    """The mean and the variance of each feature, for each row of state probabilities."""
    centre = means.mean(axis=0)  # Squares are taken about it, so that they do not cancel.
    shifts = states @ (means - centre)
    return centre + shifts, states @ variances + np.maximum(states @ (means - centre) ** 2 - shifts**2, 0)


class LogLikelihoods(Numeric):
    """Emissions that the caller computes: each observation is a row of log P(observation | state).

    Minus infinity rules a state out. A row of zeros says nothing, as a missing observation does.
    """

    name = "log-likelihoods"
    _valid_values = "log likelihoods, which are finite or minus infinity"

    def __init__(self, states: int = 0) -> None:
        self._states = states

    @property
    def shape(self) -> tuple[int, int]:
        return self._states, self._states

    def arrays(self) -> dict[str, Any]:
        return {}

    def _is_valid(self, rows: Floats) -> Array:
        return rows < np.inf

    def _log_table(self, rows: Floats) -> Floats:
        from likeliest.hmm.layout import padded

        return padded(rows, -np.inf)

    def _statistics(self, rows: Array, posteriors: Floats) -> tuple[Floats, ...]:
        return ()
