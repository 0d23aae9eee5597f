"""What observations say about states: the scores that an emission family hands to inference."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from likeliest._arrays import Floats, Integers, aligned_zeros, frozen, offsets_from
from likeliest._jit import kernel
from likeliest._lanes import any_lane, fill, load, max_lanes, store, where
from likeliest._lanes_math import exp
from likeliest.hmm.layout import (
    WIDEST,
    Scores,
    blocks_of,
    dense_scores,
    least_positive,
    log,
    padded,
    shape_for,
)
from likeliest.hmm.markov import Markov
from likeliest.hmm.steps import Steps, steps_of
from likeliest.hmm.table import Table

# Where every state leads to every state, raising a score to this share of the step's best changes no sum
# by more than 2**-100 of itself. Elsewhere a sequence with such a score is left to log space.
_LEAST_SCORE = 2.0**-300


class Scaled(NamedTuple):
    """Scores of at most 1, of which none but zero is under `least`.

    `shifts`, if any, restores each sequence's log likelihood, and is NaN where the scores will not do. The
    start and end weights are then in the scores already.
    """

    scores: Scores
    steps: Steps
    least: float
    shifts: Floats | None = None


class Evidence(Protocol):
    @property
    def filled(self) -> float:
        """How many blocks of states have a score at a usual step."""

    @property
    def offsets(self) -> Integers: ...

    def scaled(self, markov: Markov, ending: bool) -> Scaled: ...

    def logs(self, full: bool = False) -> tuple[Scores, Steps]:
        """If `full`, every row has a slot for every block."""

    def table(self) -> Floats:
        """A new table of log scores, steps by padded states."""


class Lookup:
    """Scores by symbol. After the symbols' rows come one of zeros, for unseen symbols, and one of ones."""

    def __init__(self, emissions: Table) -> None:
        self._emissions = emissions
        self.scores, self.places = _symbol_scores(emissions, full=False)
        self.least = least_positive(emissions.values)

    @cached_property
    def logs(self) -> Scores:
        return self.scores._replace(values=log(self.scores.values))

    @cached_property
    def full_logs(self) -> Scores:
        scores, _ = _symbol_scores(self._emissions, full=True)
        return scores._replace(values=log(scores.values))


class Symbols(NamedTuple):
    """The evidence of symbols, which are looked up."""

    lookup: Lookup
    steps: Steps

    @property
    def filled(self) -> float:
        return self.lookup.scores.filled

    @property
    def offsets(self) -> Integers:
        return self.steps.offsets

    def scaled(self, markov: Markov, ending: bool) -> Scaled:
        return Scaled(self.lookup.scores, self.steps, self.lookup.least)

    def logs(self, full: bool = False) -> tuple[Scores, Steps]:
        return self.lookup.full_logs if full else self.lookup.logs, self.steps

    def table(self) -> Floats:
        scores, rows = self.lookup.logs, self.steps.rows
        table = aligned_zeros(len(rows), scores.starts[-1] - scores.starts[-2], scores.values.shape[1])
        table -= np.inf
        counts = scores.starts[rows + 1] - scores.starts[rows]
        used = np.arange(counts.sum()) + np.repeat(scores.starts[rows] - offsets_from(counts)[:-1], counts)
        table[np.repeat(np.arange(len(rows)), counts), scores.blocks[used]] = scores.values[used]
        return table.reshape(len(rows), table.shape[1] * table.shape[2])


def _symbol_scores(emissions: Table, full: bool) -> tuple[Scores, Integers]:
    """Also the flat place among the values of each entry that the table lists."""
    (states, symbols), listed = emissions.shape, emissions.listed
    blocks, width = shape_for(states)
    rows, (block, lane) = emissions.columns[listed], np.divmod(emissions.rows[listed], width)
    used = np.full((symbols + 2, blocks), full or width < WIDEST)
    used[:-2, np.flatnonzero(emissions.others) // width] = used[rows, block] = used[-1] = True
    starts, slot_blocks = offsets_from(used.sum(axis=1)), used.nonzero()[1]
    values, others = (
        aligned_zeros(len(slot_blocks), width),
        padded(emissions.others, 0).reshape(blocks, width),
    )
    others.take(slot_blocks[: starts[-3]], axis=0, out=values[: starts[-3]], mode="clip")
    values[starts[-2] :] = padded(np.ones(states), 0).reshape(blocks, width)
    places = (used.cumsum(dtype=np.int32)[rows * blocks + block].astype(np.int64) - 1) * width + lane
    values.reshape(-1)[places] = emissions.values[listed]
    filled = float(starts[-3] / symbols)
    return Scores(frozen(starts), frozen(slot_blocks, np.int32), frozen(values), filled), places


class Tabled(NamedTuple):
    """Evidence that is computed for each step: `compute` gives a new table of log scores."""

    compute: Callable[[], Floats]
    offsets: Integers
    filled: float

    def table(self) -> Floats:
        return self.compute()

    def logs(self, full: bool = False) -> tuple[Scores, Steps]:
        return dense_scores(self.table()), steps_of(np.arange(self.offsets[-1]), self.offsets)

    def scaled(self, markov: Markov, ending: bool) -> Scaled:
        table, shifts, chain = self.table(), np.zeros(len(self.offsets) - 1), markov.forward
        last = log(chain.end if ending else np.ones_like(chain.end))
        _exponentiate(table, self.offsets, log(chain.start), last, markov.mixes, shifts, chain.width)
        return Scaled(
            dense_scores(table), steps_of(np.arange(len(table)), self.offsets), _LEAST_SCORE, shifts
        )


def tabled(compute: Callable[[], Floats], offsets: Integers, states: int) -> Tabled:
    return Tabled(compute, offsets, float(shape_for(states)[0]))


@kernel
def _exponentiate(
    table: Floats,
    offsets: Integers,
    start: Floats,
    end: Floats,
    may_raise: bool,
    shifts: Floats,
    width: tuple[int, ...],
) -> None:
    """Turn logs into shares of each step's best, once the logs of `start` and `end` are added."""
    blocks = blocks_of(table.shape[1], width)
    impossible, least = fill(-np.inf, width), fill(_LEAST_SCORE, width)
    for n in range(len(offsets) - 1):
        first, last, shift, raised = offsets[n], offsets[n + 1], 0.0, least > least
        for b in range(blocks if last > first else 0):
            store(table, first * blocks + b, load(table, first * blocks + b, width) + load(start, b, width))
            store(
                table,
                (last - 1) * blocks + b,
                load(table, (last - 1) * blocks + b, width) + load(end, b, width),
            )
        for t in range(first, last):
            peaks = load(table, t * blocks, width)
            for b in range(1, blocks):
                logs = load(table, t * blocks + b, width)
                peaks = where(logs > peaks, logs, peaks)
            peak = max_lanes(peaks)
            shift += peak
            for b in range(blocks):
                logs = load(table, t * blocks + b, width)
                shares = exp(logs - fill(peak, width))
                low = (least > shares) & (logs > impossible)
                store(table, t * blocks + b, where(low, least, shares))
                raised = raised | low
        shifts[n] = shift if may_raise or not any_lane(raised) else math.nan
