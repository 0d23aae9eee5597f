"""Sums over state sequences by the scaled forward recurrence (Rabiner 1989), in either direction.

The backward recurrence is the forward one on the reversed sequence and the transposed chain. Values are
rescaled by powers of two, which is exact, and only when one nears the bottom of its range. If states drift
so far apart that no scale holds them all, the sequence gets NaN, and the caller redoes it in log space.
"""

import math
from typing import NamedTuple

import numpy as np

from likeliest._arrays import Floats, aligned_zeros
from likeliest._jit import inline, kernel
from likeliest._lanes import any_lane, fill, load, store, sum_lanes, sum_product
from likeliest.hmm.layout import NO_TABLE, Chain, Scores, slots
from likeliest.hmm.observations import Steps
from likeliest.hmm.windows import over_sequences, step_cost, windows

# Every value but zero stays between these powers of two, so a product of two values is a normal float.
_TOP, _BOTTOM = 400, -500

# What a sweep does with its table. SMOOTH runs backward, over a table that KEEP has filled.
SUM, KEEP, FILTER, SMOOTH = range(4)


class Sweeps(NamedTuple):
    """A chain of probabilities in both directions, and scores of at most 1.

    No value of at least `floor` can fall below the bottom of the range in one step.
    """

    forward: Chain
    backward: Chain
    scores: Scores
    floor: float
    cost: float


def sweeps_of(forward: Chain, backward: Chain, scores: Scores) -> Sweeps:
    def least(*arrays: Floats) -> float:
        return min(float(array.min(where=array > 0, initial=1)) for array in arrays)

    drop = math.log2(least(forward.start, forward.tiles, forward.end)) + math.log2(least(scores.values))
    return Sweeps(forward, backward, scores, 2.0 ** min(_BOTTOM - drop, 1000), step_cost(forward, scores))


def sum_paths(sweeps: Sweeps, steps: Steps, mode: int) -> tuple[Floats, Floats]:
    """Each sequence's log likelihood (0 if it is empty), and a table of steps by padded states.

    The table holds P(state | past) for FILTER and P(state | everything) for SMOOTH. It is empty for SUM.
    """
    states, totals = len(sweeps.forward.start), np.zeros(len(steps.offsets) - 1)
    table = NO_TABLE if mode == SUM else aligned_zeros(len(steps.rows) * states).reshape(-1, states)
    passes = (
        [(sweeps.forward, KEEP), (sweeps.backward, SMOOTH)] if mode == SMOOTH else [(sweeps.forward, mode)]
    )
    if sweeps.floor > 2.0**_TOP:
        return np.where(np.diff(steps.offsets), np.nan, 0), table

    def work(part: Steps, span: slice) -> None:
        values, scale = aligned_zeros(2 * states), 0
        for chain, task in passes:
            for window in windows(part.offsets, sweeps.cost):
                scale = _sweep(
                    chain, sweeps.scores, part, window, values, scale, sweeps.floor, task, table, totals[span]
                )

    over_sequences(work, steps, sweeps.cost)
    return totals, table


@kernel
def _sweep(
    chain: Chain,
    scores: Scores,
    steps: Steps,
    window: tuple[int, int],
    values: Floats,
    scale: int,
    floor: float,
    mode: int,
    table: Floats,
    totals: Floats,
) -> int:
    """Advance through a window of steps. `values` holds the last two, times 2 to the returned `scale`."""
    width, blocks = chain.width, len(chain.tiles)
    zero, floors = fill(0.0, width), fill(floor, width)
    for n in range(len(steps.offsets) - 1):
        first, last = steps.offsets[n], steps.offsets[n + 1]
        begin, end = max(first, window[0]), min(last, window[1])
        if begin >= end or math.isnan(totals[n]):
            continue
        if begin == first:
            scale = _TOP
        origin, direction = (first + last - 1, -1) if mode == SMOOTH else (0, 1)
        before, before_end = slots(scores, steps.rows[origin + direction * max(begin - 1, first)])
        for t in range(begin, end):
            step = origin + direction * t
            now, now_end = slots(scores, steps.rows[np.uintp(step)])
            new, old = (t & 1) * blocks - now, (~t & 1) * blocks - before
            total, low = zero, zero > zero
            for slot in range(now, now_end):
                block = scores.blocks[np.uintp(slot)]
                arriving = load(chain.start, block, width) * fill(2.0**_TOP, width) if t == first else zero
                if t > first:
                    for source in range(before, before_end):
                        tile = block * blocks + scores.blocks[np.uintp(source)]
                        arriving = arriving + sum_product(values, old + source, chain.tiles, tile, width)
                value = arriving * load(scores.values, slot, width)
                store(values, new + slot, value)
                low = low | ((value > zero) & (floors > value))
                if mode != SUM:
                    cell = arriving * load(table, step * blocks + block, width) if mode == SMOOTH else value
                    store(table, step * blocks + block, cell)
                    total = total + cell
            if mode >= FILTER:
                share = fill(1 / sum_lanes(total), width)
                for slot in range(now, now_end):
                    place = step * blocks + scores.blocks[np.uintp(slot)]
                    store(table, place, load(table, place, width) * share)
            before, before_end = now, now_end
            if any_lane(low):
                shift = _rescale(values, (new + now) * len(width), (new + now_end) * len(width), floor)
                if shift < 0:
                    totals[n] = np.nan
                    break
                scale += shift
        if end == last and mode != SMOOTH and not math.isnan(totals[n]):
            total = zero
            for slot in range(before, before_end):
                value = load(values, ((last - 1) & 1) * blocks + slot - before, width)
                total = total + value * load(chain.end, scores.blocks[slot], width)
            fraction, exponent = math.frexp(sum_lanes(total))
            totals[n] = math.log(fraction) + (exponent - scale) * math.log(2)
    return scale


@inline
def _rescale(values: Floats, first: int, last: int, floor: float) -> int:
    """Lift the greatest value to the top. Returns the power of two, or -1 if one is still under the floor."""
    greatest = 0.0
    for i in range(first, last):
        greatest = max(greatest, values[i])
    shift = max(_TOP - math.frexp(greatest)[1], 0)
    factor = math.ldexp(1.0, shift)
    for i in range(first, last):
        values[i] *= factor
        if 0 < values[i] < floor:
            return -1
    return shift
