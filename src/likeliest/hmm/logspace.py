"""The forward recurrence over log weights and arcs, in either direction.

It is slower than `sweep` on dense transitions, but no state is ever too small to hold, and sparse
transitions cost only what their arcs cost.
"""

from typing import Any, NamedTuple

import numpy as np

from likeliest._arrays import Array, Floats, aligned_zeros
from likeliest._jit import inline, kernel
from likeliest._lanes import any_lane, fill, gather, load, max_lanes, store, sum_lanes, where
from likeliest._lanes_math import exp, log
from likeliest.hmm.layout import Arcs, Chain, Scores, block_count, block_in, slots
from likeliest.hmm.steps import Steps
from likeliest.hmm.sweep import FILTER, KEEP, SMOOTH
from likeliest.hmm.windows import over_sequences, windows

# One more mode than `sweep` has: run backward, and keep what arrives at each state, before its score.
ARRIVALS = SMOOTH + 1

# A term this far under the greatest cannot change a sum. States that are far apart are what brings a sequence
# here, so passing over such terms saves most of the exponentials.
_NEGLIGIBLE = -50.0


class LogPass(NamedTuple):
    """Like `sweep.Pass`. KEEP fills the table with logs, and `counts` is shaped as the arcs' weights are."""

    chain: Chain
    arcs: Arcs
    scores: Scores
    mode: int
    table: Floats
    counts: Floats


def log_sweep(sweep: LogPass, steps: Steps, wanted: Array, totals: Floats, cost: float) -> None:
    """Do the `wanted` sequences. A forward pass gives each its log likelihood in `totals`."""

    def work(part: Steps, span: slice) -> None:
        values = aligned_zeros(3 * len(sweep.chain.start))
        for window in windows(part.offsets[0], part.offsets[-1], cost):
            _advance(sweep, part, wanted[span], window, values, totals[span])

    if len(sweep.counts):  # All add to the same counts.
        work(steps, slice(None))
    else:
        over_sequences(work, steps, cost)


@kernel
def _advance(
    sweep: LogPass, steps: Steps, wanted: Array, window: tuple[int, int], values: Floats, totals: Floats
) -> None:
    """`values` holds the last two steps, in thirds by parity, and then what arrived at the last."""
    chain, arcs, scores, mode, table, counts = sweep
    width, blocks = chain.width, block_count(chain)
    for n in range(len(steps.offsets) - 1):
        first, last = steps.offsets[n], steps.offsets[n + 1]
        origin, direction = (first + last - 1, -1) if mode >= SMOOTH else (0, 1)
        for t in range(max(first, window[0]), min(last, window[1]) if wanted[n] else 0):
            step, new, old = origin + direction * t, (t & 1) * blocks, (~t & 1) * len(chain.start)
            now, count = slots(scores, steps.rows[step], width)
            for block in range(blocks if count < blocks else 0):
                store(values, new + block, fill(-np.inf, width))
            for slot in range(now, now + count):
                block = block_in(scores, slot, width)
                arriving = (
                    load(chain.start, block, width)
                    if t == first
                    else _arrival(arcs, values, old, block, width)
                )
                value = arriving + load(scores.values, slot, width)
                store(values, new + block, value)
                store(values, 2 * blocks + block, arriving)
                if mode in (KEEP, FILTER, ARRIVALS):
                    store(table, step * blocks + block, arriving if mode == ARRIVALS else value)
            if mode in (FILTER, SMOOTH):
                _normalise(sweep, values, step, now, count, old if len(counts) and t > first else -1)
            if t == last - 1 and mode < SMOOTH:
                totals[n] = _ending(chain, values, new)


@inline
def _add(peak: Any, total: Any, term: Any, width: tuple[int, ...]) -> Any:
    """A sum is kept as the log of its greatest term, and its size in units of that term."""
    rises, one = term > peak, fill(1.0, width)
    gap = where(rises, peak - term, term - peak)
    ratio = exp(gap) if any_lane(gap > fill(_NEGLIGIBLE, width)) else fill(0.0, width)
    return where(rises, term, peak), where(rises, total * ratio + one, total + ratio)


@inline
def _term(arcs: Arcs, values: Floats, old: int, row: int, width: tuple[int, ...]) -> Any:
    return gather(values, old, arcs.sources, row, width)[0] + load(arcs.weights, row, width)


@inline
def _arrival(arcs: Arcs, values: Floats, old: int, block: int, width: tuple[int, ...]) -> Any:
    peak, total = _term(arcs, values, old, arcs.starts[block], width), fill(1.0, width)
    for row in range(arcs.starts[block] + 1, arcs.starts[block + 1]):
        peak, total = _add(peak, total, _term(arcs, values, old, row, width), width)
    return peak + log(total) if any_lane(total > fill(1.0, width)) else peak


@inline
def _across(peak: Any, total: Any, width: tuple[int, ...]) -> float:
    """The log of the sum over lanes."""
    greatest = max_lanes(peak)
    return float(greatest + np.log(sum_lanes(total * exp(peak - fill(greatest, width)))))


@inline
def _ending(chain: Chain, values: Floats, new: int) -> float:
    width = chain.width
    peak, total = fill(-np.inf, width), fill(1.0, width)
    for block in range(block_count(chain)):
        peak, total = _add(
            peak, total, load(values, new + block, width) + load(chain.end, block, width), width
        )
    return _across(peak, total, width)


@inline
def _normalise(sweep: LogPass, values: Floats, step: int, now: int, count: int, old: int) -> None:
    """Turn a step's logs in the table into probabilities. Unless `old` is -1, count the arcs out of it."""
    chain, arcs, scores, mode, table, counts = sweep
    width, blocks = chain.width, block_count(chain)
    peak, total, nothing = fill(-np.inf, width), fill(1.0, width), fill(0.0, width)
    for slot in range(now, now + count):
        block = block_in(scores, slot, width)
        after = load(values, 2 * blocks + block, width) if mode == SMOOTH else nothing
        peak, total = _add(peak, total, load(table, step * blocks + block, width) + after, width)
    whole = fill(_across(peak, total, width), width)
    for slot in range(now, now + count):
        block = block_in(scores, slot, width)
        after = load(values, 2 * blocks + block, width) if mode == SMOOTH else nothing
        before = load(table, step * blocks + block, width)
        store(table, step * blocks + block, exp(before + after - whole))
        for row in range(arcs.starts[block], arcs.starts[block + 1] if old >= 0 else 0):
            share = exp(before + _term(arcs, values, old, row, width) - whole)
            store(counts, row, load(counts, row, width) + share)
