"""The best state sequence (Viterbi 1967), over log weights.

Of states that tie, the first wins, at the last step and then at each step before it.
"""

from typing import Any, NamedTuple

import numpy as np

from likeliest._arrays import Floats, Integers, aligned_zeros
from likeliest._jit import inline, kernel
from likeliest._lanes import any_lane, fill, gather, load, max_sum, store, where
from likeliest.hmm.layout import NO_TABLE, Arcs, Chain, Scores, block_count, block_in, slots, typed
from likeliest.hmm.steps import Steps
from likeliest.hmm.windows import over_sequences, windows


class Paths(NamedTuple):
    """The state of every flat step, and for each sequence its weight and how many steps some path survives.

    A sequence with no path has weight minus infinity and meaningless states. An empty one has weight 0.
    """

    states: Integers
    weights: Floats
    survived: Integers


def best_paths(
    chain: Chain, arcs: Arcs | None, scores: Scores, steps: Steps, cost: float, table: Floats = NO_TABLE
) -> Paths:
    """With `arcs` in place of the chain's tiles, every row of scores must have every block.

    `table`, if given, is steps by padded states, and receives the weight of each best prefix.
    """
    count, states = len(steps.offsets) - 1, len(chain.start)
    paths = Paths(np.empty(len(steps.rows), np.int64), np.zeros(count), np.zeros(count, np.int64))

    def work(part: Steps, span: slice) -> None:
        offsets = part.offsets
        longest = offsets[1] - offsets[0] if len(offsets) == 2 else np.diff(offsets).max(initial=0)
        # Only the pages that are written take memory, so sparse scores use little of this.
        pointers = np.empty(longest * states, np.uint8 if states <= 2**8 else np.min_scalar_type(states - 1))
        found = Paths(paths.states, paths.weights[span], paths.survived[span])
        values, used = aligned_zeros(2 * states), 0
        viterbi = typed(_viterbi, chain.width, arcs is None, pointers.itemsize)
        for window in windows(offsets.item(0), offsets.item(-1), cost):
            used = viterbi(chain, arcs, scores, part, window, values, pointers, used, table, found)

    over_sequences(work, steps, cost)
    return paths


@kernel
def _viterbi(
    chain: Chain,
    arcs: Arcs | None,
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
    width, blocks = chain.width, block_count(chain)
    impossible = fill(-np.inf, width)
    for n in range(len(steps.offsets) - 1):
        first, last = steps.offsets[n], steps.offsets[n + 1]
        begin, end = max(first, window[0]), min(last, window[1])
        if begin >= end or paths.weights[n] == -np.inf:
            continue
        used = 0 if begin == first else used
        before, count = slots(scores, steps.rows[max(begin - 1, first)], width)
        for t in range(begin, end):
            now, now_count = slots(scores, steps.rows[np.uintp(t)], width)
            alive = impossible > impossible
            for j in range(now_count):
                block = block_in(scores, now + j, width)
                if t == first:
                    best, origin = load(chain.start, block, width), fill(0, width)
                elif arcs is not None:
                    best, origin = _best_arc(arcs, values, (~t & 1) * len(chain.start), block, width)
                else:
                    best, origin = _best_arrival(
                        chain, scores, values, (~t & 1) * blocks, before, count, block
                    )
                best = best + load(scores.values, now + j, width)
                store(values, (t & 1) * blocks + j, best)
                store(pointers, used + j, origin)
                if len(table):
                    store(table, t * blocks + block, best)
                alive = alive | (best > impossible)
            before, count, used = now, now_count, used + now_count
            if not any_lane(alive):
                paths.weights[n], paths.survived[n] = -np.inf, t - first
                break
        if end == last and paths.weights[n] > -np.inf:
            paths.weights[n], place = _best_ending(chain, scores, values, (last - 1) & 1, before, count)
            paths.survived[n] = last - first
            _trace_back(scores, steps, n, pointers, used, place, paths.states, width)
    return used


@inline
def _best_arrival(
    chain: Chain, scores: Scores, values: Floats, old: int, before: int, count: int, block: int
) -> Any:
    """For each state of a block, the best weight from the previous step's `count` slots, and its place."""
    width, tiles = chain.width, block * block_count(chain)
    best, origin = max_sum(values, old, chain.tiles, tiles + block_in(scores, before, width), width)
    for i in range(1, count):
        weight, lane = max_sum(
            values, old + i, chain.tiles, tiles + block_in(scores, before + i, width), width
        )
        wins = weight > best
        best, origin = where(wins, weight, best), where(wins, lane + fill(i * len(width), width), origin)
    return best, origin


@inline
def _best_arc(arcs: Arcs, values: Floats, old: int, block: int, width: tuple[int, ...]) -> Any:
    best, origin = fill(-np.inf, width), fill(0, width)
    for row in range(arcs.starts[block], arcs.starts[block + 1]):
        before, sources = gather(values, old, arcs.sources, row, width)
        weight = before + load(arcs.weights, row, width)
        best, origin = where(weight > best, weight, best), where(weight > best, sources, origin)
    return best, origin


@inline
def _state_at(scores: Scores, now: int, place: int, width: tuple[int, ...]) -> int:
    return block_in(scores, now + place // len(width), width) * len(width) + place % len(width)


@inline
def _best_ending(
    chain: Chain, scores: Scores, values: Floats, half: int, now: int, count: int
) -> tuple[float, int]:
    best, best_place = -np.inf, 0
    for place in range(count * len(chain.width)):
        weight = values[half * len(chain.end) + place] + chain.end[_state_at(scores, now, place, chain.width)]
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
    width: tuple[int, ...],
) -> None:
    for t in range(steps.offsets[n + 1] - 1, steps.offsets[n] - 1, -1):
        now, count = slots(scores, steps.rows[np.uintp(t)], width)
        used -= count
        states[np.uintp(t)] = _state_at(scores, now, place, width)
        place = pointers[np.uintp(used * len(width) + place)]
