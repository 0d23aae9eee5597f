"""The scaled forward recurrence (Rabiner 1989), in either direction.

The backward recurrence is the forward one on the reversed sequence and the transposed chain. Values are
rescaled by powers of two, which is exact, and only when one nears the bottom of its range. If states drift
so far apart that no scale holds them all, the sequence gets NaN, and the caller redoes it in log space.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from likeliest._arrays import Floats
from likeliest._jit import inline, kernel
from likeliest._lanes import add_outer, any_lane, fill, load, store, sum_lanes, sum_product
from likeliest.hmm.layout import Chain, Scores, block_count, block_in, slots
from likeliest.hmm.steps import Steps

# Every value but zero stays between these powers of two, so a product of two values is a normal float.
TOP, BOTTOM = 400, -500

# What a sweep does with its table. SMOOTH runs backward, over a table that KEEP has filled.
SUM, KEEP, FILTER, SMOOTH = range(4)


class Pass(NamedTuple):
    """One sweep. Scores are at most 1, and no value of at least `floor` can leave the range in one step.

    `table` is flat steps by padded states. If `counts` is not empty, it is shaped as the chain's tiles, and
    SMOOTH adds to it the expected uses of each transition, divided by its probability.
    """

    chain: Chain
    scores: Scores
    floor: float
    mode: int
    table: Floats
    counts: Floats


@kernel
def advance(
    sweep: Pass,
    steps: Steps,
    window: tuple[int, int],
    values: Floats,
    scale: int,
    totals: Floats,
    known: Floats | None,
) -> int:
    """Go through a window of flat steps, and give each sequence that ends there its log likelihood.

    `values` holds the last two steps, by parity, and then what arrived at the last, all times 2 to the
    `scale`, which is returned. For a window of one step, what arrives may be `known` already.
    """
    chain, scores, floor, mode, table, _ = sweep
    width, blocks = chain.width, block_count(chain)
    zero, floors = fill(0.0, width), fill(floor, width)
    for n in range(len(steps.offsets) - 1):
        first, last = steps.offsets[n], steps.offsets[n + 1]
        begin, end = max(first, window[0]), min(last, window[1])
        if begin >= end or math.isnan(totals[n]):
            continue
        scale = TOP if begin == first else scale
        origin, direction = (first + last - 1, -1) if mode == SMOOTH else (0, 1)
        before, count = slots(scores, steps.rows[origin + direction * max(begin - 1, first)], width)
        for t in range(begin, end):
            step, new, old = origin + direction * t, (t & 1) * blocks, (~t & 1) * blocks
            now, now_count = slots(scores, steps.rows[np.uintp(step)], width)
            total, low = zero, zero > zero
            for j in range(now_count):
                block = block_in(scores, now + j, width)
                if t == first:
                    arriving = load(chain.start, block, width) * fill(2.0**TOP, width)
                elif known is None:
                    arriving = fill(-0.0, width)  # Adding to minus zero costs nothing.
                    for i in range(count):
                        tile = block * blocks + block_in(scores, before + i, width)
                        arriving = arriving + sum_product(values, old + i, chain.tiles, tile, width)
                else:
                    arriving = load(known, block, width)
                value = arriving * load(scores.values, now + j, width)
                store(values, new + j, value)
                low = low | ((value > zero) & (floors > value))
                if mode == SMOOTH:
                    store(values, 2 * blocks + j, arriving)
                    total = total + arriving * load(table, step * blocks + block, width)
                elif mode != SUM:
                    store(table, step * blocks + block, value)
                    total = total + value
            if mode >= FILTER:
                previous = (old, before, count if t > first and len(sweep.counts) else 0)
                _normalise(sweep, values, step, now, now_count, sum_lanes(total), previous)
            before, count = now, now_count
            if any_lane(low):
                shift = _rescale(values, new * len(width), (new + count) * len(width), floor)
                if shift < 0:
                    totals[n] = np.nan
                    break
                scale += shift
        if end == last and mode != SMOOTH and not math.isnan(totals[n]):
            fraction, exponent = math.frexp(_ending(sweep, values, ((last - 1) & 1) * blocks, before, count))
            totals[n] = math.log(fraction) + (exponent - scale) * math.log(2)
    return scale


@inline
def _normalise(
    sweep: Pass, values: Floats, step: int, now: int, count: int, total: float, previous: tuple[int, int, int]
) -> None:
    """Turn a step of the table into probabilities, and count the transitions to the `previous` slots."""
    width, blocks, (old, before, before_count) = sweep.chain.width, block_count(sweep.chain), previous
    for j in range(count):
        block = block_in(sweep.scores, now + j, width)
        share = load(sweep.table, step * blocks + block, width) * fill(1 / total, width)
        for i in range(before_count):
            add_outer(
                values,
                old + i,
                sweep.counts,
                block * blocks + block_in(sweep.scores, before + i, width),
                share,
                width,
            )
        if sweep.mode == SMOOTH:
            share = share * load(values, 2 * blocks + j, width)
        store(sweep.table, step * blocks + block, share)


@inline
def _ending(sweep: Pass, values: Floats, half: int, now: int, count: int) -> Any:
    width = sweep.chain.width
    total = fill(0.0, width)
    for j in range(count):
        end = load(sweep.chain.end, block_in(sweep.scores, now + j, width), width)
        total = total + load(values, half + j, width) * end
    return sum_lanes(total)


@inline
def _rescale(values: Floats, first: int, last: int, floor: float) -> int:
    """Lift the greatest value to the top. Returns the power of two, or -1 if one is still under the floor."""
    greatest = 0.0
    for i in range(first, last):
        greatest = max(greatest, values[i])
    shift = max(TOP - math.frexp(greatest)[1], 0)
    factor = math.ldexp(1.0, shift)
    for i in range(first, last):
        values[i] *= factor
        if 0 < values[i] < floor:
            return -1
    return shift
