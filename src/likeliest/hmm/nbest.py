"""The n best state sequences, as detours from better ones (Lawler 1972).

A path that leaves its parent at step t shares the parent's states after t, and takes the best prefix before
it. Its own children leave it before t, so each path is reached exactly once.
"""

import heapq
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from likeliest._arrays import Floats, Integers
from likeliest._jit import borrowing, inline, kernel, same_types
from likeliest.hmm.markov import Entering

# What a detour loses of its parent's log weight, its step, and its state there. Children come in this order.
_Detour = tuple[float, int, int]

_BEFORE_ALL: _Detour = (-np.inf, 0, 0)


class _Trellis(NamedTuple):
    """`prefixes` is the Viterbi table. No detour at step t into `targets[t]` loses less than `least[t]`."""

    prefixes: Floats
    entering: Entering
    targets: Integers
    least: Floats


def ranked_paths(
    prefixes: Floats, entering: Entering, best: Integers, weight: float
) -> Iterator[tuple[Integers, float]]:
    """Every path and its log weight, from the `best` down. Each takes time in proportion to its length."""
    trellis = _Trellis(prefixes, entering, np.full(len(best), -1, np.int64), np.empty(len(best)))
    waiting: list[tuple[float, int, _Detour, Integers, float, int]] = []
    arrival = count()

    def offer(parent: Integers, weight: float, steps: int, after: _Detour) -> None:
        if (detour := _next_detour(trellis, parent, steps, after))[0] < np.inf:
            heapq.heappush(waiting, (detour[0] - weight, next(arrival), detour, parent, weight, steps))

    yield best, weight
    offer(best, weight, len(best), _BEFORE_ALL)
    while waiting:
        cost, _, detour, parent, weight, steps = heapq.heappop(waiting)
        _take(trellis, path := parent.copy(), detour)
        yield path, -cost
        offer(parent, weight, steps, detour)
        offer(path, -cost, detour[1], _BEFORE_ALL)


@same_types
@borrowing
@kernel
def _next_detour(trellis: _Trellis, path: Integers, steps: int, after: _Detour) -> _Detour:
    """The path's next child among those that leave it in its first `steps`. If none, the loss is infinite."""
    prefixes, (starts, sources, weights), targets, least = trellis
    best = (np.inf, 0, 0)
    for t in range(steps):
        target = path[t + 1] if t + 1 < len(path) else len(starts) - 2
        if targets[t] == target and least[t] >= best[0]:
            continue
        top, targets[t], least[t] = _best_source(trellis, t, target)[0], target, np.inf
        for arc in range(starts[target], starts[target + 1]):
            detour = (top - (prefixes[t, sources[arc]] + weights[arc]), t, sources[arc])
            if sources[arc] != path[t]:
                least[t] = min(least[t], detour[0])
                best = detour if after < detour < best else best
    return best


@same_types
@borrowing
@kernel
def _take(trellis: _Trellis, path: Integers, detour: _Detour) -> None:
    _, step, state = detour
    while step >= 0 and path[step] != state:  # Once it meets the parent, their best prefixes are the same.
        path[step], step = state, step - 1
        state = _best_source(trellis, max(step, 0), state)[1]


@borrowing
@inline
def _best_source(trellis: _Trellis, step: int, target: int) -> tuple[float, int]:
    starts, sources, weights = trellis.entering
    best, source = -np.inf, 0
    for arc in range(starts[target], starts[target + 1]):
        weight = trellis.prefixes[step, sources[arc]] + weights[arc]
        if weight > best:
            best, source = weight, sources[arc]
    return best, source
