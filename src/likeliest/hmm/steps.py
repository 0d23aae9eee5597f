"""The flat batch that inference works on."""

from typing import Any, NamedTuple

import numpy as np

from likeliest._arrays import Array, Integers, frozen


class Steps(NamedTuple):
    """Sequence n is `rows[offsets[n]:offsets[n + 1]]`.

    A row is the number of a symbol or, where emissions are not symbols, a vector of floats. Kernels see
    only numbers, each of which names a row of scores.
    """

    rows: Array
    offsets: Integers

    def sequence(self, index: int) -> Array:
        return self.rows[self.offsets[index] : self.offsets[index + 1]]

    def part(self, first: int, last: int) -> "Steps":
        """Some sequences, as a batch of their own."""
        offsets = self.offsets[first : last + 1]
        return Steps(self.rows[offsets[0] : offsets[-1]], offsets - offsets[0])

    def edges(self) -> tuple[Integers, Integers]:
        """The first and the last step of each sequence that has any."""
        filled = self.offsets[1:] > self.offsets[:-1]
        return self.offsets[:-1][filled], self.offsets[1:][filled] - 1


def steps_of(rows: Array, offsets: Integers | None = None) -> Steps:
    """A batch in the one form that kernels are compiled for. With no offsets it is a single sequence."""
    offsets = np.array([0, len(rows)], np.int64) if offsets is None else offsets
    return Steps(frozen(rows, np.int64 if rows.ndim == 1 else np.float64), offsets)


class Observed(NamedTuple):
    """A batch, and its observations as they were given, end to end."""

    steps: Steps
    given: Any
