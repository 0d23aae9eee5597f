"""A weighted hypergraph: the common form of a trellis, a lattice and a parse chart."""

import heapq
import math
from collections.abc import Hashable, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import cached_property
from itertools import count, takewhile
from typing import Any, NamedTuple

from likeliest.errors import InputError
from likeliest.exact.components import components_of, solve

_ZERO, _ONE = Fraction(0), Fraction(1)

# A list that shares its tail with others: None, or (first item, rest).
_Linked = tuple[Any, Any] | None


class Edge(NamedTuple):
    """`head` can be made from `tails`, at `weight` times theirs. An edge with no tails is a leaf."""

    head: Hashable
    tails: tuple[Hashable, ...]
    weight: Fraction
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

    def __init__(self, edges: Iterable[Edge], goal: Hashable) -> None:
        self.goal = goal
        self.incoming: dict[Hashable, list[Edge]] = {goal: []}
        for edge in edges:
            self.incoming.setdefault(edge.head, []).append(edge)
            for tail in edge.tails:
                self.incoming.setdefault(tail, [])

    @property
    def total(self) -> Fraction:
        """The sum over all derivations of the goal."""
        return self.inside[self.goal]

    @cached_property
    def best(self) -> dict[Hashable, Fraction]:
        """The weight of each node's best derivation."""
        best = dict.fromkeys(self.incoming, _ZERO)
        for nodes in _components(self.incoming):
            for _ in range(len(nodes) + 1):  # A best derivation passes through no node twice on a branch.
                before = [best[node] for node in nodes]
                for node in nodes:
                    best[node] = max([best[node], *(value_of(edge, best) for edge in self.incoming[node])])
                alone = len(nodes) == 1 and all(
                    nodes[0] not in edge.tails for edge in self.incoming[nodes[0]]
                )
                if alone or before == [best[node] for node in nodes]:
                    break
            else:
                raise InputError("a cycle has weight over 1, so no derivation is best", "lower its weights")
        return best

    @cached_property
    def inside(self) -> dict[Hashable, Fraction]:
        """The sum over each node's derivations: in a trellis, the forward weight."""
        inside = dict.fromkeys(self.incoming, _ZERO)
        for nodes in self._live_components:
            # While the component's own nodes are still zero, edges that use them add nothing.
            values = {
                node: sum((value_of(edge, inside) for edge in self._live[node]), _ZERO) for node in nodes
            }
            if links := self._links(nodes, inside):
                solve(values, links)
            inside.update(values)
        return inside

    @cached_property
    def outside(self) -> dict[Hashable, Fraction]:
        """The sum over all ways to finish the goal from each node: in a trellis, the backward weight."""
        outside, inside = dict.fromkeys(self.incoming, _ZERO) | {self.goal: _ONE}, self.inside
        # Nodes with no derivation have an outside weight too, so no edge is left out for its tails.
        usable = {node: [edge for edge in edges if edge.weight] for node, edges in self.incoming.items()}
        for nodes in reversed(_components(usable)):
            values = {node: outside[node] for node in nodes}
            links: list[tuple[Hashable, Hashable, Fraction]] = []
            exits: list[tuple[Hashable, Hashable, Fraction]] = []
            for edge in (edge for node in nodes for edge in usable[node]):
                for place, tail in enumerate(edge.tails):
                    weight = _without(edge, place, inside)
                    (links if tail in values else exits).append((tail, edge.head, weight))
            if links:
                solve(values, links)
            outside.update(values)
            for tail, head, weight in exits:
                outside[tail] += weight * outside[head]
        return outside

    def posterior(self, node: Hashable) -> Fraction:
        """How often a derivation of the goal is expected to use a node. The total must not be zero."""
        return self.inside[node] * self.outside[node] / self.total

    def edge_posterior(self, edge: Edge) -> Fraction:
        return value_of(edge, self.inside) * self.outside[edge.head] / self.total

    def best_edges(self, node: Hashable) -> list[Edge]:
        """Every edge into a node that ties for its best derivation: its back-pointers."""
        return [edge for edge in self._live[node] if value_of(edge, self.best) == self.best[node]]

    def best_derivations(self) -> Iterator[Derivation]:
        """Every derivation of the goal that ties for best. There can be very many."""
        return takewhile(lambda derivation: derivation.weight == self.best[self.goal], self.derivations())

    def derivations(self) -> Iterator[Derivation]:
        """The goal's derivations, best first, as they are asked for. Ties go by the order of the edges.

        This is A* over partial derivations, from the top down, and `best` is an exact estimate of the rest.
        """
        if not self.best[self.goal]:
            return
        ranked: dict[Hashable, list[tuple[Fraction, Edge]]] = {}
        waiting: list[tuple[Fraction, int, Fraction, int, _Linked, _Linked]] = []
        newest = count(0, -1)  # Of equals the newest goes first, so that ties are finished one by one.

        def offer(weight: Fraction, rank: int, unmade: Any, chosen: _Linked) -> None:
            """Make the first unmade node by its edge of this rank. `weight` assumes its best edge."""
            node = unmade[0]
            if node not in ranked:
                shares = [(value_of(edge, self.best) / self.best[node], edge) for edge in self._live[node]]
                ranked[node] = sorted(shares, key=lambda share: -share[0])
            if rank < len(ranked[node]):
                heapq.heappush(
                    waiting, (-weight * ranked[node][rank][0], next(newest), weight, rank, unmade, chosen)
                )

        offer(self.best[self.goal], 0, (self.goal, None), None)
        while waiting:
            negated, _, weight, rank, unmade, chosen = heapq.heappop(waiting)
            assert unmade is not None
            offer(weight, rank + 1, unmade, chosen)
            edge, rest = ranked[unmade[0]][rank][1], unmade[1]
            for tail in reversed(edge.tails):
                rest = (tail, rest)
            if rest is None:
                yield Derivation(-negated, _unlinked((edge, chosen))[::-1])
            else:
                offer(-negated, 0, rest, (edge, chosen))

    @cached_property
    def _live(self) -> dict[Hashable, list[Edge]]:
        """The edges that are part of some derivation of their head."""
        best = self.best
        return {
            node: [edge for edge in edges if edge.weight and all(best[tail] for tail in edge.tails)]
            for node, edges in self.incoming.items()
        }

    @cached_property
    def _live_components(self) -> list[list[Hashable]]:
        return _components(self._live)

    def _links(
        self, nodes: list[Hashable], inside: Mapping[Hashable, Fraction]
    ) -> list[tuple[Any, Any, Fraction]]:
        """(head, tail, the rest of the edge's weight) for the edges that stay within a component."""
        members, links = set(nodes), []
        for edge in (edge for node in nodes for edge in self._live[node]):
            places = [place for place, tail in enumerate(edge.tails) if tail in members]
            if len(places) > 1:
                raise InputError(
                    "a cycle branches, so its sum need not be a fraction", "remove the empty rules"
                )
            links += [(edge.head, edge.tails[place], _without(edge, place, inside)) for place in places]
        return links


def value_of(edge: Edge, values: Mapping[Hashable, Fraction]) -> Fraction:
    """An edge's weight times the values of its tails."""
    return math.prod((values[tail] for tail in edge.tails), start=edge.weight)


def _without(edge: Edge, place: int, values: Mapping[Hashable, Fraction]) -> Fraction:
    return value_of(edge._replace(tails=edge.tails[:place] + edge.tails[place + 1 :]), values)


def _components(incoming: Mapping[Hashable, list[Edge]]) -> list[list[Hashable]]:
    return components_of(
        {node: [tail for edge in edges for tail in edge.tails] for node, edges in incoming.items()}
    )


def _unlinked(linked: _Linked) -> list[Any]:
    items = []
    while linked is not None:
        item, linked = linked
        items.append(item)
    return items
