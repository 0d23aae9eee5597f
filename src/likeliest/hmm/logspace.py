"""The forward recurrence over log weights and arcs, in either direction.

It is slower than `sweep` on dense transitions, but no state is ever too small to hold, and sparse
transitions cost only what their arcs cost.
"""

from typing import Any, NamedTuple

import numpy as np

from likeliest._arrays import Array, Floats, aligned_zeros
from likeliest._jit import borrowing, inline, kernel
from likeliest._lanes import any_lane, fill, gather, load, max_lanes, permute, store, sum_lanes, where
from likeliest._lanes_math import exp, log
from likeliest.hmm.layout import Arcs, Chain, Scores, block_count, block_in, slots
from likeliest.hmm.steps import Steps
from likeliest.hmm.sweep import FILTER, KEEP, SMOOTH, SUM
from likeliest.hmm.windows import over_sequences, windows

# One more mode than `sweep` has: run backward, and keep what arrives at each state, before its score.
ARRIVALS = SMOOTH + 1

# A weight is a pair: the log of its greatest term, the peak, and its size in units of that term. Peaks then
# follow Viterbi's recurrence and sizes a linear one, so no step waits for an exponential or a logarithm.
_GREATEST_SIZE = 2.0**40

# A peak this far under another cannot change a sum. States that are far apart are what brings a sequence
# here, so passing over such terms saves most of the exponentials.
_NEGLIGIBLE = -75.0

_Width = tuple[int, ...]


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
        values = aligned_zeros(5 * len(sweep.chain.start))
        values += 1
        for window in windows(part.offsets[0], part.offsets[-1], cost):
            _advance(sweep, part, wanted[span], window, values, totals[span])

    if len(sweep.counts):  # All add to the same counts.
        work(steps, slice(None))
    else:
        over_sequences(work, steps, cost)


@borrowing
@kernel
def _advance(
    sweep: LogPass, steps: Steps, wanted: Array, window: tuple[int, int], values: Floats, totals: Floats
) -> None:
    """`values` holds the peaks and the sizes of the last two steps, by parity, then room for one more."""
    chain, arcs, scores, mode, table, counts = sweep
    width, blocks = chain.width, block_count(chain)
    for n in range(len(steps.offsets) - 1):
        first, last = steps.offsets[n], steps.offsets[n + 1]
        origin, direction = (first + last - 1, -1) if mode >= SMOOTH else (0, 1)
        for t in range(max(first, window[0]), min(last, window[1]) if wanted[n] else 0):
            step, new, old = origin + direction * t, (t & 1) * 2 * blocks, (~t & 1) * 2 * blocks
            now, count = slots(scores, steps.rows[np.uintp(step)], width)
            for block in range(blocks if count < blocks else 0):
                store(values, new + block, fill(-np.inf, width))
            for slot in range(now, now + count):
                block = block_in(scores, slot, width)
                if t == first:
                    arriving, size = load(chain.start, block, width), fill(1.0, width)
                else:
                    arriving, size = arrival(arcs, values, old, blocks, block, width)
                if any_lane(size > fill(_GREATEST_SIZE, width)):
                    arriving, size = arriving + log(size), fill(1.0, width)
                peak = arriving + load(scores.values, slot, width)
                store(values, new + block, peak)
                store(values, new + blocks + block, size)
                if mode in (KEEP, ARRIVALS):
                    store(
                        table, step * blocks + block, log_of(peak if mode == KEEP else arriving, size, width)
                    )
                elif mode != SUM:
                    before = load(table, step * blocks + block, width) + arriving if mode == SMOOTH else peak
                    store(values, 4 * blocks + block, before)
            if mode in (FILTER, SMOOTH):
                _normalise(sweep, values, step, now, count, new, old if len(counts) and t > first else -1)
            if t == last - 1 and mode < SMOOTH:
                totals[n] = _ending(chain, values, new)


@inline
def log_of(peak: Any, size: Any, width: _Width) -> Any:
    return peak + log(size) if any_lane(size > fill(1.0, width)) else peak


@inline
def _add(left: Any, right: Any, width: _Width) -> Any:
    rises = right[0] > left[0]
    gap = where(rises, left[0] - right[0], right[0] - left[0])
    peak, size = where(rises, right[0], left[0]), where(rises, right[1], left[1])
    if any_lane(gap > fill(_NEGLIGIBLE, width)):
        size = size + where(rises, left[1], right[1]) * exp(gap)
    return peak, size


@borrowing
@inline
def _term(arcs: Arcs, values: Floats, old: int, blocks: int, row: int, width: _Width) -> Any:
    """What comes along a row of arcs, from the step whose peaks start at block `old`."""
    if blocks == 1:
        peaks = permute(load(values, old, width), arcs.sources, row)
        sizes = permute(load(values, old + 1, width), arcs.sources, row)
    else:
        peaks = gather(values, old * len(width), arcs.sources, row, width)[0]
        sizes = gather(values, (old + blocks) * len(width), arcs.sources, row, width)[0]
    return peaks + load(arcs.weights, row, width), sizes


@borrowing
@inline
def arrival(arcs: Arcs, values: Floats, old: int, blocks: int, block: int, width: _Width) -> Any:
    first = arcs.starts[np.uintp(block)]
    total = _term(arcs, values, old, blocks, first, width)
    for row in range(first + 1, arcs.starts[np.uintp(block + 1)]):
        total = _add(total, _term(arcs, values, old, blocks, row, width), width)
    return total


@borrowing
@inline
def _ending(chain: Chain, values: Floats, new: int) -> float:
    width, blocks = chain.width, block_count(chain)
    total = fill(-np.inf, width), fill(1.0, width)
    for block in range(blocks):
        peak = load(values, new + block, width) + load(chain.end, block, width)
        total = _add(total, (peak, load(values, new + blocks + block, width)), width)
    greatest = max_lanes(total[0])
    return float(greatest + np.log(sum_lanes(total[1] * exp(total[0] - fill(greatest, width)))))


@borrowing
@inline
def _normalise(sweep: LogPass, values: Floats, step: int, now: int, count: int, new: int, old: int) -> None:
    """Put a step's probabilities in the table. Unless `old` is -1, count the arcs out of the step."""
    chain, arcs, scores, _, table, counts = sweep
    width, blocks = chain.width, block_count(chain)
    top, total = fill(-np.inf, width), fill(0.0, width)
    for slot in range(now, now + count):
        peak = load(values, 4 * blocks + block_in(scores, slot, width), width)
        top = where(peak > top, peak, top)
    top = fill(max_lanes(top), width)
    for slot in range(now, now + count):
        block = block_in(scores, slot, width)
        share = exp(load(values, 4 * blocks + block, width) - top) * load(values, new + blocks + block, width)
        store(values, 4 * blocks + block, share)
        total = total + share
    scale = fill(1 / max(sum_lanes(total), 1), width)  # The sum is under 1 only if there is no path.
    for slot in range(now, now + count):
        block = block_in(scores, slot, width)
        for row in range(arcs.starts[block], arcs.starts[block + 1]) if old >= 0 else range(0):
            peak, size = _term(arcs, values, old, blocks, row, width)
            share = exp(load(table, step * blocks + block, width) + peak - top) * size * scale
            store(counts, row, load(counts, row, width) + share)
        store(table, step * blocks + block, load(values, 4 * blocks + block, width) * scale)
