"""Sweeps four runs of sequences side by side, so that each weight is fetched once for all four.

With many states a step is as slow as the reading of the transitions, which outgrow the fastest cache. Terms
are added in the order of a lone sweep, so the results are the same to the last bit.
"""

import numpy as np

from likeliest._arrays import Floats, Integers, aligned_zeros
from likeliest._jit import borrowing, inline, kernel
from likeliest._lanes import fill, store, sum_product
from likeliest.hmm.layout import Chain
from likeliest.hmm.steps import Steps
from likeliest.hmm.sweep import Pass, advance
from likeliest.hmm.windows import windows

TRACKS = 4
_LEAST_BLOCKS = 12


def tracks_for(sweep: Pass, offsets: Integers) -> Integers | None:
    """The sequence at which each track starts, then the end; or None where one at a time is as fast."""
    blocks = len(sweep.chain.tiles)
    if blocks < _LEAST_BLOCKS or len(offsets) <= TRACKS or sweep.scores.filled < blocks:
        return None
    tracks = offsets.searchsorted(np.linspace(offsets[0], offsets[-1], TRACKS + 1))
    is_even = 2 * np.diff(offsets[tracks]).max() < offsets[-1] - offsets[0]
    return tracks if is_even else None


def sweep_abreast(sweep: Pass, steps: Steps, tracks: Integers, cost: float, totals: Floats) -> None:
    states, edges = len(sweep.chain.start), steps.offsets[tracks]
    values, arriving = aligned_zeros(TRACKS, 3 * states), aligned_zeros(TRACKS, states)
    sequences, scales = tracks.copy(), np.zeros(TRACKS, np.int64)
    for window in windows(0, np.diff(edges).max(), TRACKS * cost):
        _advance_tracks(sweep, steps, edges, window, sequences, values, scales, arriving, totals)


@borrowing
@kernel
def _advance_tracks(
    sweep: Pass,
    steps: Steps,
    edges: Integers,
    window: tuple[int, int],
    sequences: Integers,
    values: Floats,
    scales: Integers,
    arriving: Floats,
    totals: Floats,
) -> None:
    """Track k is at flat step `edges[k] + i`, in `sequences[k]`, for each i of the window."""
    for i in range(window[0], window[1]):
        _arrive(sweep.chain, values, edges, i, arriving)
        for k in range(TRACKS):
            t, states = edges[k] + i, arriving.shape[1]
            for state in range(states):
                values[k, (t & 1) * states + state] = 0  # An unseen symbol writes nothing.
            if t < edges[k + 1]:
                while steps.offsets[sequences[k] + 1] <= t:
                    sequences[k] += 1
                n = sequences[k]
                one = Steps(steps.rows, steps.offsets[n : n + 2])
                scales[k] = advance(sweep, one, (t, t + 1), values[k], scales[k], totals[n:], arriving[k])


@borrowing
@inline
def _arrive(chain: Chain, values: Floats, edges: Integers, i: int, arriving: Floats) -> None:
    width, blocks = chain.width, len(chain.tiles)
    old0, old1 = (0 + (~(edges[0] + i) & 1)) * blocks, (3 + (~(edges[1] + i) & 1)) * blocks
    old2, old3 = (6 + (~(edges[2] + i) & 1)) * blocks, (9 + (~(edges[3] + i) & 1)) * blocks
    for block in range(blocks):
        sum0 = sum1 = sum2 = sum3 = fill(0.0, width)
        for source in range(blocks):
            tile = block * blocks + source
            sum0 = sum0 + sum_product(values, old0 + source, chain.tiles, tile, width)
            sum1 = sum1 + sum_product(values, old1 + source, chain.tiles, tile, width)
            sum2 = sum2 + sum_product(values, old2 + source, chain.tiles, tile, width)
            sum3 = sum3 + sum_product(values, old3 + source, chain.tiles, tile, width)
        store(arriving, block, sum0)
        store(arriving, blocks + block, sum1)
        store(arriving, 2 * blocks + block, sum2)
        store(arriving, 3 * blocks + block, sum3)
