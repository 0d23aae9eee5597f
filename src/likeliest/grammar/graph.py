"""What the chart parses: a sentence or a lattice, as a graph in which every arc has a word."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from likeliest import limits
from likeliest.errors import NoPathError
from likeliest.grammar.budget import UNLIMITED, Budget, Exhausted
from likeliest.lattice.results import content_of

if TYPE_CHECKING:
    from likeliest.lattice import Lattice


class Arc(NamedTuple):
    source: int
    target: int
    word: str
    weight: float


class WordGraph(NamedTuple):
    """Paths lead from node 0 to node `size`, and `source < target`. Arcs are sorted by source, and weights
    are logs. `nodes` has each node's number in the lattice that it came from."""

    arcs: list[Arc]
    size: int
    nodes: Sequence[int]

    @classmethod
    def of_sentence(cls, words: Sequence[str]) -> "WordGraph":
        return cls(
            [Arc(i, i + 1, word, 0.0) for i, word in enumerate(words)], len(words), range(len(words) + 1)
        )

    @classmethod
    def of_arcs(cls, arcs: Sequence[Arc], final: int) -> "WordGraph":
        """Without the arcs that lie on no path, and with the nodes that are left numbered from 0."""
        kept = [arcs[i] for i in on_paths(arcs, range(len(arcs)), final)]
        nodes = sorted({0, final, *(arc.source for arc in kept)})
        number = {node: i for i, node in enumerate(nodes)}
        return cls([Arc(number[arc[0]], number[arc[1]], *arc[2:]) for arc in kept], len(nodes) - 1, nodes)

    def leaving(self) -> list[list[int]]:
        """The numbers of the arcs from each node."""
        arcs: list[list[int]] = [[] for _ in range(self.size + 1)]
        for number, arc in enumerate(self.arcs):
            arcs[arc.source].append(number)
        return arcs

    def remaining(self, scores: Sequence[float], add: Callable[[float, float], float]) -> list[float]:
        """From each node to the end, the total score of the best path or, with `log_sum`, of all."""
        ahead = [-math.inf] * self.size + [0.0]
        for arc, score in zip(reversed(self.arcs), reversed(scores), strict=True):
            ahead[arc.source] = add(ahead[arc.source], score + ahead[arc.target])
        return ahead


def log_sum(a: float, b: float) -> float:
    if a < b:
        a, b = b, a
    return a if b == -math.inf else a + math.log1p(math.exp(b - a))


def on_paths(arcs: Sequence[Arc], chosen: Sequence[int], final: int) -> list[int]:
    """Those of the chosen arcs, which are in order of source, that lie on a path of chosen arcs."""
    reached, ending = {0}, {final}
    reached.update(arcs[i].target for i in chosen if arcs[i].source in reached)
    ending.update(arcs[i].source for i in reversed(chosen) if arcs[i].target in ending)
    return [i for i in chosen if arcs[i].source in reached and arcs[i].target in ending]


def without_empty_arcs(lattice: "Lattice", summing: bool, budget: Budget = UNLIMITED) -> WordGraph:
    """Each word's arc takes in the empty arcs after it, and the first word those before it too.

    Routes that then look alike become one arc, which has their sum or the best of them.
    """
    content = content_of(lattice)
    graph, add = content.graph, log_sum if summing else max
    check_size(len(graph.label), limits.PARSED_ARCS, "arcs")
    final, columns = graph.node_count - 1, (graph.source, graph.target, graph.label, content.log_weights)
    order = np.argsort(graph.source, kind="stable")
    rows = list(zip(*(column[order].tolist() for column in columns), strict=True))
    onward = _closures(rows, add, final, budget)
    merged: dict[tuple[int, int, int], float] = {}
    for source, target, label, weight in (row for row in rows if row[2] >= 0):
        budget.check()
        check_size(len(merged), limits.PARSED_ARCS, "arcs once the empty ones are gone")
        starts = {source: 0.0} if source not in onward[0] else {source: 0.0, 0: onward[0][source]}
        for start, before in starts.items():
            for end, after in onward[target].items():
                merged[start, end, label] = add(
                    merged.get((start, end, label), -math.inf), before + weight + after
                )
    arcs = [
        Arc(start, end, content.words[label], weight)
        for (start, end, label), weight in sorted(merged.items())
    ]
    if not arcs:
        raise NoPathError("the lattice has no words, and a grammar has no empty rules", 0)
    return WordGraph.of_arcs(arcs, final)


def check_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise Exhausted(
            f"the lattice has more than the limit for parsing of {limit:,} {what}", "prune it first"
        )


def _closures(
    rows: list[tuple[int, int, int, float]], add: Callable[[float, float], float], final: int, budget: Budget
) -> dict[int, dict[int, float]]:
    """From each node, the weight of the empty routes to the end and to each node that a word leaves."""
    onward: dict[int, dict[int, float]] = defaultdict(dict, {final: {final: 0.0}})
    for source, target, label, weight in reversed(rows):
        if label >= 0:
            onward[source][source] = 0.0
            continue
        budget.check()
        for node, rest in onward[target].items():
            onward[source][node] = add(onward[source].get(node, -math.inf), weight + rest)
    return onward
