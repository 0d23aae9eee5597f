"""The best state sequence (Viterbi 1967), over log weights.

Of states that tie, the first wins, at the last step and then at each step before it.
"""

from typing import NamedTuple

import numpy as np

from likeliest._arrays import Floats, Integers, aligned_zeros
from likeliest._jit import inline, kernel
from likeliest._lanes import any_lane, fill, load, max_sum, store, where
from likeliest.hmm.layout import NO_TABLE, Chain, Scores, slots
from likeliest.hmm.observations import Steps
from likeliest.hmm.windows import over_sequences, step_cost, windows


class Paths(NamedTuple):
    """The state of every flat step, and for each sequence its weight and how many steps some path survives.

    A sequence with no path has weight minus infinity and meaningless states. An empty one has weight 0.
    """

    states: Integers
    weights: Floats
    survived: Integers


def best_paths(chain: Chain, scores: Scores, steps: Steps, table: Floats = NO_TABLE) -> Paths:
    """`table`, if given, is steps by padded states, and receives the weight of each best prefix."""
    count, states, cost = len(steps.offsets) - 1, len(chain.start), step_cost(chain, scores)
    paths = Paths(np.empty(len(steps.rows), np.int64), np.zeros(count), np.zeros(count, np.int64))

    def work(part: Steps, span: slice) -> None:
        offsets = part.offsets
        longest = offsets[1] - offsets[0] if len(offsets) == 2 else np.diff(offsets).max(initial=0)
        # Only the pages that are written take memory, so sparse scores use little of this.
        pointers = np.empty(longest * states, np.uint8 if states <= 256 else np.uint16)
        found, values, used = (
            Paths(paths.states, paths.weights[span], paths.survived[span]),
            aligned_zeros(2 * states),
            0,
        )
        for window in windows(offsets, cost):
            used = _viterbi(chain, scores, part, window, values, pointers, used, table, found)

    over_sequences(work, steps, cost)
    return paths


@kernel
def _viterbi(
    chain: Chain,
    scores: Scores,
    steps: Steps,
    window: tuple[int, int],
    values: Floats,
    pointers: Integers,
    used: int,
    table: Floats,
    paths: Paths,
) -> int:
    """Advance through a window of steps, and return how many blocks of `pointers` are then `used`.

    `values` holds the weights of the last two steps. A pointer is a place among the previous step's values.
    """
    width, blocks = chain.width, len(chain.tiles)
    impossible = fill(-np.inf, width)
    for n in range(len(steps.offsets) - 1):
        first, last = steps.offsets[n], steps.offsets[n + 1]
        begin, end = max(first, window[0]), min(last, window[1])
        if begin >= end or paths.weights[n] == -np.inf:
            continue
        if begin == first:
            used = 0
        before, before_end = slots(scores, steps.rows[max(begin - 1, first)])
        for t in range(begin, end):
            now, now_end = slots(scores, steps.rows[np.uintp(t)])
            new, old = (t & 1) * blocks - now, (~t & 1) * blocks - before
            alive = impossible > impossible
            for slot in range(now, now_end):
                block = scores.blocks[np.uintp(slot)]
                best, origin = load(chain.start, block, width), fill(0, width)
                if t > first:
                    tile = block * blocks
                    best, origin = max_sum(
                        values, old + before, chain.tiles, tile + scores.blocks[np.uintp(before)], width
                    )
                    for source in range(before + 1, before_end):
                        weight, lane = max_sum(
                            values, old + source, chain.tiles, tile + scores.blocks[np.uintp(source)], width
                        )
                        wins = weight > best
                        best = where(wins, weight, best)
                        origin = where(wins, lane + fill((source - before) * len(width), width), origin)
                best = best + load(scores.values, slot, width)
                store(values, new + slot, best)
                store(pointers, used, origin)
                if len(table):
                    store(table, t * blocks + block, best)
                used, alive = used + 1, alive | (best > impossible)
            before, before_end = now, now_end
            if not any_lane(alive):
                paths.weights[n], paths.survived[n] = -np.inf, t - first
                break
        if end == last and paths.weights[n] > -np.inf:
            paths.weights[n], place = _best_ending(
                chain, scores, steps.rows[last - 1], values, (last - 1) & 1
            )
            paths.survived[n] = last - first
            _trace_back(scores, steps, n, pointers, used, place, paths.states, len(width))
    return used


@inline
def _best_ending(chain: Chain, scores: Scores, row: int, values: Floats, half: int) -> tuple[float, int]:
    width = len(chain.width)
    now, now_end = slots(scores, row)
    best, best_place = -np.inf, 0
    for place in range((now_end - now) * width):
        state = scores.blocks[now + place // width] * width + place % width
        weight = values[half * len(chain.end) + place] + chain.end[state]
        if weight > best:
            best, best_place = weight, place
    return best, best_place


@inline
def _trace_back(
    scores: Scores,
    steps: Steps,
    n: int,
    pointers: Integers,
    used: int,
    place: int,
    states: Integers,
    width: int,
) -> None:
    for t in range(steps.offsets[n + 1] - 1, steps.offsets[n] - 1, -1):
        now, now_end = slots(scores, steps.rows[np.uintp(t)])
        used -= now_end - now
        states[np.uintp(t)] = scores.blocks[np.uintp(now + place // width)] * width + place % width
        place = pointers[np.uintp(used * width + place)]
