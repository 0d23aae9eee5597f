"""A weighted hypergraph: the common form of a trellis, a lattice and a parse chart."""

import heapq
import math
from collections.abc import Hashable, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import cache, cached_property
from itertools import count, groupby
from operator import itemgetter
from typing import Any, NamedTuple

from likeliest.errors import InputError
from likeliest.exact.components import components_of, solve

# A list that shares its tail with others: None, or (first item, rest).
_Linked = tuple[Any, Any] | None


class Edge(NamedTuple):
    """`head` can be made from `tails`, at `weight` times theirs. An edge with no tails is a leaf."""

    head: Hashable
    tails: tuple[Hashable, ...]
    weight: Any  # A fraction, or an integer.
    label: Any = None


class Derivation(NamedTuple):
    """A tree of edges in preorder: each is followed by the derivations of its tails, left to right."""

    weight: Fraction
    edges: list[Edge]


class Hypergraph:
    """Nodes are any hashable values. Weights are not negative; a node with no derivation has weight 0.

    Cycles are solved if they are linear, as those of unary rules are, and refused otherwise.

    >>> half = Fraction(1, 2)
    >>> graph = Hypergraph([Edge("S", (), half), Edge("S", ("A",), half), Edge("A", ("S",), 1)], "S")
    >>> print(graph.total, graph.best["S"])
    1 1/2
    """

    def __init__(self, edges: Iterable[Edge], goal: Hashable, whole: bool = False) -> None:
        """With `whole`, the weights are integers and there is no cycle, and the values are integers too."""
        self.goal, self.incoming = goal, dict[Hashable, list[Edge]]({goal: []})
        self._zero: Any = 0 if whole else Fraction(0)
        for head, run in groupby(edges, itemgetter(0)):
            self.incoming.setdefault(head, []).extend(own := list(run))
            self.incoming |= {tail: [] for edge in own for tail in edge.tails if tail not in self.incoming}

    @property
    def total(self) -> Fraction:
        """The sum over all derivations of the goal."""
        return self.inside[self.goal]

    @cached_property
    def best(self) -> dict[Hashable, Fraction]:
        """The weight of each node's best derivation."""
        best = dict.fromkeys(self.incoming, self._zero)
        for nodes, is_cycle in self._components:
            for _ in range(len(nodes) + 1):  # A best derivation passes through no node twice on a branch.
                before = [best[node] for node in nodes]
                for node in nodes:
                    best[node] = max(values_of(self.incoming[node], best), default=self._zero)
                if not is_cycle or before == [best[node] for node in nodes]:
                    break
            else:
                raise InputError("a cycle has weight over 1, so no derivation is best", "lower its weights")
        return best

    @cached_property
    def inside(self) -> dict[Hashable, Fraction]:
        """The sum over each node's derivations: in a trellis, the forward weight."""
        inside = dict.fromkeys(self.incoming, self._zero)
        for nodes, is_cycle in self._components:
            # An edge that no derivation uses must not count as part of a cycle.
            parts = _components({node: self._live(node) for node in nodes}) if is_cycle else [(nodes, False)]
            for part, loops in parts:
                # While the part's own nodes are still zero, edges that use them add nothing.
                values = {node: sum(values_of(self.incoming[node], inside), self._zero) for node in part}
                if loops:
                    solve(values, self._links(part, inside))
                inside.update(values)
        return inside

    @cached_property
    def outside(self) -> dict[Hashable, Fraction]:
        """The sum over all ways to finish the goal from each node: in a trellis, the backward weight."""
        outside = dict.fromkeys(self.incoming, self._zero) | {self.goal: self._zero + 1}
        for nodes, is_cycle in reversed(self._components):
            values = {node: outside[node] for node in nodes}
            if is_cycle:
                uses = ((tail, node, weight) for node in nodes for tail, weight in self._uses(node))
                solve(values, [use for use in uses if use[0] in values])
            for node, value in values.items():
                for tail, weight in self._uses(node) if value else ():
                    outside[tail] += weight * value
            outside.update(values)
        return outside

    def _uses(self, node: Hashable) -> list[tuple[Hashable, Fraction]]:
        """Each tail of each edge into a node, with the rest of that edge's weight."""
        return [
            (tail, edge.weight if len(edge.tails) == 1 else _without(edge, place, self.inside))
            for edge in self.incoming[node]
            for place, tail in enumerate(edge.tails)
        ]

    def posterior(self, node: Hashable) -> Fraction:
        """How often a derivation of the goal is expected to use a node. The total must not be zero."""
        return self.inside[node] * self.outside[node] / self.total

    def best_edges(self, node: Hashable) -> list[Edge]:
        """Every edge into a node that ties for its best derivation: its back-pointers."""
        edges, best = self.incoming[node], self.best[node]
        return [
            edge for edge, value in zip(edges, values_of(edges, self.best), strict=True) if value == best != 0
        ]

    def derivations(self) -> Iterator[Derivation]:
        """The goal's derivations, best first, as they are asked for. Ties go by the order of the edges.

        This is A* over partial derivations, from the top down, and `best` is an exact estimate of the rest.
        The queue holds each one's share of the best weight, which is a much shorter fraction than its own.
        """
        ranked = cache(self._ranked)
        waiting: list[tuple[float, Fraction, int, Fraction, int, _Linked, _Linked]] = []
        newest = count(0, -1)  # Of equals the newest goes first, so that ties are finished one by one.

        def offer(share: Fraction, rank: int, unmade: Any, chosen: _Linked) -> None:
            """Make the first unmade node by its edge of this rank. `share` assumes its best edge."""
            if rank < len(choices := ranked(unmade[0])):
                own = -share * Fraction(choices[rank][0], choices[0][0])
                heapq.heappush(waiting, (float(own), own, next(newest), share, rank, unmade, chosen))

        offer(Fraction(1), 0, (self.goal, None), None)
        while waiting:
            _, negated, _, share, rank, unmade, chosen = heapq.heappop(waiting)
            while unmade is not None:
                offer(share, rank + 1, unmade, chosen)
                edge, unmade = ranked(unmade[0])[rank][1], unmade[1]
                for tail in reversed(edge.tails):
                    unmade = (tail, unmade)
                share, rank, chosen = -negated, 0, (edge, chosen)
            yield Derivation(share * self.best[self.goal], _unlinked(chosen)[::-1])

    def _ranked(self, node: Hashable) -> list[tuple[Fraction, Edge]]:
        pairs = zip(values_of(self.incoming[node], self.best), self.incoming[node], strict=True)
        return sorted(filter(itemgetter(0), pairs), key=itemgetter(0), reverse=True)

    def _live(self, node: Hashable) -> list[Edge]:
        """The edges that are part of some derivation of their head."""
        return [edge for _, edge in self._ranked(node)]

    @cached_property
    def _components(self) -> list[tuple[list[Hashable], bool]]:
        return _components(self.incoming)

    def _links(
        self, nodes: list[Hashable], inside: Mapping[Hashable, Fraction]
    ) -> list[tuple[Any, Any, Fraction]]:
        """(head, tail, the rest of the edge's weight) for the edges that stay within a component."""
        members, links = set(nodes), []
        for edge in (edge for node in nodes for edge in self._live(node)):
            places = [place for place, tail in enumerate(edge.tails) if tail in members]
            if len(places) > 1:
                raise InputError(
                    "a cycle branches, so its sum need not be a fraction", "remove the empty rules"
                )
            links += [(edge.head, edge.tails[place], _without(edge, place, inside)) for place in places]
        return links


def values_of(edges: list[Edge], values: Mapping[Hashable, Fraction]) -> list[Fraction]:
    """Each edge's weight times the values of its tails."""
    return [
        weight * values[tails[0]]
        if len(tails) == 1
        else math.prod(map(values.__getitem__, tails), start=weight)
        for _, tails, weight, _ in edges
    ]


def _without(edge: Edge, place: int, values: Mapping[Hashable, Fraction]) -> Fraction:
    return values_of([edge._replace(tails=edge.tails[:place] + edge.tails[place + 1 :])], values)[0]


def _components(incoming: Mapping[Hashable, list[Edge]]) -> list[tuple[list[Hashable], bool]]:
    """Each after all that it needs, and whether it holds a cycle. Tails that are not heads are ignored."""
    needs = {
        node: [tail for _, tails, weight, _ in edges if weight for tail in tails if tail in incoming]
        for node, edges in incoming.items()
    }
    return [(nodes, len(nodes) > 1 or nodes[0] in needs[nodes[0]]) for nodes in components_of(needs)]


def _unlinked(linked: _Linked) -> list[Any]:
    items = []
    while linked is not None:
        item, linked = linked
        items.append(item)
    return items
