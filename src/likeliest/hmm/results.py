"""What an HMM's methods return."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar, overload

from likeliest._arrays import Array, Floats, Integers

Result = TypeVar("Result")


class Decoding(NamedTuple):
    """A state sequence, and the natural log of its joint probability with the observations.

    `states` is a list of names, or an array if the observations were one and the states are 0..n-1.
    """

    states: Any
    log_probability: float


class Outcome(NamedTuple):
    """States and observations that a model could produce, and the natural log of their joint probability."""

    states: list[Any]
    observations: Any
    log_probability: float


class Forecast(NamedTuple):
    """What a model expects next, with a row for each step ahead.

    `states` holds the probability of each state.
    `observations` holds the probability of each symbol or, for numbers, each feature's mean, and then
    `variances` holds its variance. What a model's emissions cannot give is None.
    """

    states: Floats
    observations: Floats | None
    variances: Floats | None


class Batch(Sequence[Result]):
    """One result for each input, in order.

    Each is made when it is asked for, from arrays that all share.
    Those of input n are `flat[offsets[n]:offsets[n + 1]]`: state numbers, or rows of probabilities.
    """

    def __init__(self, result: Callable[[int, int, int], Result], flat: Array, offsets: Integers) -> None:
        self._result, self.flat, self.offsets = result, flat, offsets

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @overload
    def __getitem__(self, index: int) -> Result: ...
    @overload
    def __getitem__(self, index: slice) -> list[Result]: ...
    def __getitem__(self, index: int | slice) -> Result | list[Result]:
        if isinstance(index, slice):
            return [self[n] for n in range(len(self))[index]]
        n = range(len(self))[index]
        return self._result(n, self.offsets.item(n), self.offsets.item(n + 1))

    def __iter__(self) -> Iterator[Result]:
        edges = self.offsets.tolist()
        return map(self._result, range(len(self)), edges, edges[1:])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Batch | list) and list(self) == list(other)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    def __repr__(self) -> str:
        shown = [*map(repr, self[:3]), *([f"... {len(self) - 3:,} more"] if len(self) > 3 else [])]
        return f"[{', '.join(shown)}]"
