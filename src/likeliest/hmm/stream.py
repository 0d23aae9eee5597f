"""Filtering one observation at a time, and forecasts from where that stands."""

import math
from typing import Any

import numpy as np

from likeliest import limits
from likeliest._arrays import Floats, Integers, aligned_zeros, frozen
from likeliest._jit import borrowing, inline, kernel
from likeliest._lanes import fill, load, max_lanes, store, sum_lanes, sum_product, where
from likeliest._lanes_math import exp
from likeliest.errors import NoPathError, checked_count, quoted
from likeliest.hmm.inference import Inference
from likeliest.hmm.layout import (
    Arcs,
    Chain,
    Scores,
    block_count,
    block_in,
    dense_scores,
    log,
    padded,
    slots,
    typed,
)
from likeliest.hmm.logspace import arrival, log_of
from likeliest.hmm.observations import Reader
from likeliest.hmm.results import Forecast
from likeliest.hmm.windows import windows

_LIFT = 2.0**101  # Takes the chance of any state of a chain that mixes above 1.


class Stream:
    """Follows one sequence as it arrives, in constant memory. It never sees the future, nor the end.

    `steps` counts the observations so far, and `log_likelihood` is the log of their probability.
    """

    def __init__(self, inference: Inference, reader: Reader) -> None:
        self._markov, self._family, self._reader = inference.markov, inference.family, reader
        self._arriving = log(padded(self._markov.start, 0))
        self._values = aligned_zeros(2 * self._markov.lanes)
        # Where every state leads to every state, none can fall far behind, and logs are not needed.
        self._chain, self._arcs = (
            (self._markov.forward, None) if self._markov.mixes else self._markov.log_arcs[:2]
        )
        self.steps, self.log_likelihood = 0, 0.0

    def update(self, observation: Any) -> Floats:
        """P(state | everything so far). After an error the stream is as it was, and can go on."""
        probabilities: Floats = self.extend([self._reader.step(observation)])[0]
        return probabilities

    def extend(self, observations: Any) -> Floats:
        """Like `update`, for several observations."""
        observed, arriving = self._reader.one(observations), self._arriving.copy()
        scores, steps = self._family._evidence(observed.steps).logs()
        table, total = self._filtered(scores, steps.rows, arriving)
        if (reached := len(table)) < len(steps.rows):
            place = f"position {self.steps + reached} can emit {quoted(observed.given[reached])}"
            raise NoPathError(f"no state that can be reached at {place}", self.steps + reached)
        self._arriving = arriving
        self.steps, self.log_likelihood = self.steps + reached, self.log_likelihood + total
        return table

    def forecast(self, steps: int = 1) -> Forecast:
        """The states and observations of the next steps, given that the sequence goes on that long."""
        most = max(limits.FORECAST_CELLS // (self._markov.lanes + self._reader.width), 1)
        rows = frozen(np.zeros(checked_count(steps, "steps", 1, most), np.int64))
        nothing = dense_scores(padded(np.zeros((1, self._markov.states)), -np.inf))
        states, _ = self._filtered(nothing, rows, self._arriving.copy())
        if len(states) < steps:
            position = self.steps + len(states)
            raise NoPathError(f"the sequence cannot go on to position {position}", position)
        return Forecast(states, *self._family._expected(states))

    def _filtered(self, scores: Scores, rows: Integers, arriving: Floats) -> tuple[Floats, float]:
        """The probabilities at the steps that some path reaches, and their log likelihood."""
        markov, follow = self._markov, typed(_follow, self._chain.width, self._arcs is None)
        table, total, reached = np.empty((len(rows), markov.lanes)), 0.0, 0
        for window in windows(0, len(rows), markov.arc_cost):
            reached, gain = follow(
                self._chain, self._arcs, scores, rows, window, arriving, self._values, table
            )
            total += gain
            if reached < window[1]:
                break
        return table[:reached, : markov.states], total


@borrowing
@kernel
def _follow(
    chain: Chain,
    arcs: Arcs | None,
    scores: Scores,
    rows: Integers,
    window: tuple[int, int],
    arriving: Floats,
    values: Floats,
    table: Floats,
) -> tuple[int, float]:
    """`arriving` is log P(state | the past), before and after. `values` is room for peaks and sizes."""
    width, blocks, total = chain.width, block_count(chain), 0.0
    for t in range(window[0], window[1]):
        top, mass = fill(-np.inf, width), fill(0.0, width)
        for block in range(blocks):
            store(values, block, top)
            store(values, blocks + block, fill(1.0, width))
        now, count = slots(scores, rows[t], width)
        for slot in range(now, now + count):
            block = block_in(scores, slot, width)
            peak = load(arriving, block, width) + load(scores.values, slot, width)
            store(values, block, peak)
            top = where(peak > top, peak, top)
        greatest = max_lanes(top)
        if greatest == -np.inf:
            return t, total
        for block in range(blocks):
            mass = mass + exp(load(values, block, width) - fill(greatest, width))
        whole = greatest + np.log(sum_lanes(mass))
        for block in range(blocks):
            share = exp(load(values, block, width) - fill(greatest, width)) * fill(1 / sum_lanes(mass), width)
            store(table, t * blocks + block, share)
        for block in range(blocks):
            if arcs is None:
                peak, size = _mixed(chain, table, t, block)
            else:
                peak, size = arrival(arcs, values, 0, blocks, block, width)
                peak = peak - fill(whole, width)
            store(arriving, block, log_of(peak, size, width))
        total += whole
    return window[1], total


@borrowing
@inline
def _mixed(chain: Chain, table: Floats, step: int, block: int) -> Any:
    """What arrives at a block from a step's probabilities, as a peak and a size."""
    width, blocks = chain.width, block_count(chain)
    chance = fill(0.0, width)
    for source in range(blocks):
        chance = chance + sum_product(
            table, step * blocks + source, chain.tiles, block * blocks + source, width
        )
    is_state = chance > fill(0.0, width)
    peak = where(is_state, fill(-math.log(_LIFT), width), fill(-np.inf, width))
    return peak, where(is_state, chance * fill(_LIFT, width), fill(1.0, width))
