"""The n best state sequences, as detours from better ones (Lawler 1972).

A path that leaves its parent at step t shares the parent's states after t, and takes the best prefix before
it. Its own children leave it before t, so each path is reached exactly once.
"""

import heapq
from collections.abc import Callable, Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from likeliest._arrays import Floats, Integers

Entering = Callable[[Integers], Floats]


class _Family(NamedTuple):
    """A path, and its best children in order: the weight of each, and its step times states plus state."""

    path: Integers
    weights: list[float]
    places: list[int]


def ranked_paths(
    prefixes: Floats, entering: Entering, best: Integers, weight: float, wanted: int
) -> Iterator[tuple[Integers, float]]:
    """Up to `wanted` paths and their log weights, from the Viterbi table `prefixes` and its `best` path.

    `entering` is `Markov.entering`.
    """
    waiting: list[tuple[float, int, _Family, int]] = []
    arrival = count()

    def offer(family: _Family, rank: int) -> None:
        if rank < len(family.weights):
            heapq.heappush(waiting, (-family.weights[rank], next(arrival), family, rank))

    path, step = best, len(best)
    for remaining in range(wanted - 1, -1, -1):
        yield path, weight
        if remaining:
            offer(_children(prefixes[:step], entering, path, weight, remaining), 0)
        if not waiting:
            return
        _, _, family, rank = heapq.heappop(waiting)
        offer(family, rank + 1)
        step, state = divmod(family.places[rank], prefixes.shape[1])
        path, weight = _detour(prefixes, entering, family.path, step, state), family.weights[rank]


def _children(prefixes: Floats, entering: Entering, path: Integers, weight: float, most: int) -> _Family:
    steps, taken = np.arange(len(prefixes)), path[: len(prefixes)]
    weights = entering(np.append(path[1:], -1)[: len(prefixes)])
    weights += prefixes
    weights -= weights[steps, taken][:, None]
    weights[steps, taken] = -np.inf
    flat = weights.reshape(-1)
    # The best `most` of the steps' own best detours bound all that can matter.
    leaders = np.sort(weights.max(axis=1))[-most:]
    least = leaders[0] if len(leaders) == most else -np.inf
    places = np.flatnonzero(flat >= max(least, np.finfo(float).min))
    places = places[np.argsort(-flat[places], kind="stable")[:most]]
    return _Family(path, (weight + flat[places]).tolist(), places.tolist())


def _detour(prefixes: Floats, entering: Entering, parent: Integers, step: int, state: int) -> Integers:
    path = parent.copy()
    while step >= 0 and path[step] != state:  # Once it meets the parent, their best prefixes are the same.
        path[step] = state
        step -= 1
        state = int((prefixes[step] + entering(path[step + 1 : step + 2])[0]).argmax())
    return path
