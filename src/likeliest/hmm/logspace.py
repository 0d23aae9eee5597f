"""The forward recurrence over log weights: slower than `sweep`, but no state is ever too small to hold."""

import math
from typing import NamedTuple

import numpy as np

from likeliest._arrays import Floats, Integers, frozen
from likeliest._jit import inline, kernel
from likeliest.hmm.layout import NO_TABLE, Scores, log
from likeliest.hmm.windows import windows

# A sum of terms scaled to at most 1 is exact to rounding above this, whatever terms underflowed.
_TRUSTED = 1e-280
_NEGLIGIBLE = math.log(1e-300)


class Direction(NamedTuple):
    """A chain as one direction meets it: logs of the first and last weights, and transitions as both."""

    first: Floats
    transitions: Floats
    log_transitions: Floats
    last: Floats


def direction_of(first: Floats, transitions: Floats, last: Floats) -> Direction:
    return Direction(log(first), frozen(transitions), log(transitions), log(last))


def log_sweep(
    direction: Direction, scores: Scores, rows: Integers, table: Floats = NO_TABLE, scored: bool = True
) -> float:
    """The log weight of all paths. `table` gets that of the prefixes, with or without their last score."""
    states = len(direction.first)
    arriving, values, sums = direction.first.copy(), np.zeros(states), np.zeros(states)
    rows, live = frozen(rows), np.zeros(states, np.int64)
    for first, last in windows(np.array([0, len(rows)]), 20 * states + states**2 / 4):
        _log_sweep(
            direction, scores, rows[first:last], arriving, values, sums, live, table[first:last], scored
        )
    return float(np.logaddexp.reduce(values + direction.last))


@kernel
def _log_sweep(
    direction: Direction,
    scores: Scores,
    rows: Integers,
    arriving: Floats,
    values: Floats,
    sums: Floats,
    live: Integers,
    table: Floats,
    scored: bool,
) -> None:
    states = len(values)
    for t in range(len(rows)):
        count, peak = _add_scores(scores, rows[t], arriving, values, live)
        for j in range(states):
            sums[j] = 0
            if len(table):
                table[t, j] = values[j] if scored else arriving[j]
        for i in live[:count]:
            if values[i] - peak > _NEGLIGIBLE:
                weight = math.exp(values[i] - peak)
                for j in range(states):
                    sums[j] += weight * direction.transitions[i, j]
        for j in range(states):
            trusted = sums[j] > _TRUSTED
            arriving[j] = peak + math.log(sums[j]) if trusted else _log_sum(direction, values, live, count, j)


@inline
def _add_scores(
    scores: Scores, row: int, arriving: Floats, values: Floats, live: Integers
) -> tuple[int, float]:
    """Set `values`, and list the states that are possible. Returns their count and their greatest value."""
    for state in range(len(values)):
        values[state] = -np.inf
    width, count, peak = scores.values.shape[1], 0, -np.inf
    for slot in range(scores.starts[row], scores.starts[row + 1]):
        for lane in range(width):
            state = scores.blocks[slot] * width + lane
            if scores.values[slot, lane] > -np.inf and arriving[state] > -np.inf:
                values[state] = arriving[state] + scores.values[slot, lane]
                live[count], count, peak = state, count + 1, max(peak, values[state])
    return count, peak


@inline
def _log_sum(direction: Direction, values: Floats, live: Integers, count: int, j: int) -> float:
    """The weight that arrives at state j, scaled by its own greatest term."""
    peak, total = -np.inf, 0.0
    for n in range(count):
        term = values[live[n]] + direction.log_transitions[live[n], j]
        if term > peak:
            peak, total = term, 1 + total * math.exp(peak - term) if total else 1.0
        elif term > peak + _NEGLIGIBLE:
            total += math.exp(term - peak)
    return peak + math.log(total) if total > 1 else peak
