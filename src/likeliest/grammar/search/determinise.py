"""Gives each sentence of a word graph a single path, by the weighted subset construction (Mohri, 1997).

Where the exact graph would be too large, subsets with like weights are merged and keep the larger of each
weight. A path then weighs at least as much as its sentence, which is all that a bound needs.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

from likeliest import limits
from likeliest.grammar.budget import Budget, Exhausted
from likeliest.grammar.graph import Arc, WordGraph, log_sum

_ROUNDING = 1e-13
_FEW_NODES = 40


class Determinised(NamedTuple):
    graph: WordGraph
    is_exact: bool


def determinise(graph: WordGraph, budget: Budget) -> Determinised:
    """The chart's cost is cubic in the nodes, so precision is given up before the graph grows."""
    few = max(_FEW_NODES, graph.size + 1)
    for step, most in ((_ROUNDING, few), (0.5, 2 * few), (math.inf, limits.PARSED_NODES)):
        if found := _subsets(graph, step, most, budget):
            return found
    raise Exhausted("the lattice has too many nodes once each sentence has one path")


def best_paths_only(graph: WordGraph, budget: Budget) -> WordGraph:
    """With only the best path of each sentence, unless that takes too many nodes."""
    found = _subsets(graph, _ROUNDING, limits.PARSED_NODES, budget, max)
    return found.graph if found else graph


def _subsets(
    graph: WordGraph, step: float, most: int, budget: Budget, add: Callable[[float, float], float] = log_sum
) -> Determinised | None:
    """Subsets are taken in order of their first node, so each is complete before it is extended."""
    leaving, is_exact = graph.leaving(), True
    remaining = graph.remaining([arc.weight for arc in graph.arcs], add)
    start, final = ((0,), ()), ((graph.size,), (0,))
    weights: dict[Any, list[float]] = {start: [0.0]}
    waiting, numbers, arcs = [start], dict[Any, int](), []
    while waiting:
        budget.check()
        numbers[key := heapq.heappop(waiting)] = len(numbers)
        onward: dict[Any, dict[int, float]] = defaultdict(dict)
        for node, before in zip(key[0], weights[key], strict=True):
            for _, target, word, weight in map(graph.arcs.__getitem__, leaving[node]):
                targets = onward[word, target == graph.size]
                targets[target] = add(targets.get(target, -math.inf), before + weight)
        for (word, _), targets in onward.items():
            nodes = tuple(sorted(targets))
            level = reduce(add, [targets[node] + remaining[node] - remaining[nodes[0]] for node in nodes])
            shares = [targets[node] - level for node in nodes]
            new: Any = nodes, tuple(round(share / step) for share in shares)
            if new not in weights:
                heapq.heappush(waiting, new)
            old = weights.get(new, shares)
            is_exact &= all(abs(a - b) <= _ROUNDING for a, b in zip(old, shares, strict=True))
            weights[new] = list(map(max, old, shares))
            arcs.append((key, new, word, level))
        if len(weights) > most or len(arcs) > limits.PARSED_ARCS:
            return None
    renamed = [Arc(numbers[source], numbers[target], word, weight) for source, target, word, weight in arcs]
    return Determinised(WordGraph(renamed, numbers[final], range(len(numbers))), is_exact)
