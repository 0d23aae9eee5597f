"""The work on a lattice: its best path, its likeliest sentence, and the paths whose sum makes each."""

import math
from fractions import Fraction
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from likeliest import limits
from likeliest.exact.hypergraph import Edge, Hypergraph
from likeliest.exact.numbers import as_record
from likeliest.lattice.results import content_of

if TYPE_CHECKING:
    from likeliest.lattice import Lattice

_SHORT_SENTENCE = 20


class Route(NamedTuple):
    """A path: indices into `Lattice.arcs()`, and the natural log of its weight."""

    arcs: list[int]
    log_probability: float


class Reading(NamedTuple):
    """A sentence, the natural log of the weight of all its paths, and the best few of those."""

    words: list[str]
    log_probability: float
    paths: list[Route]


class Readings:
    """A lattice holds logs as floats, so there are no fractions to show."""

    def __init__(self, lattice: "Lattice", time_limit: float | None) -> None:
        self.content = content_of(lattice)
        self.lattice, self.graph, self._time_limit = lattice, self.content.any_graph, time_limit
        self.posteriors, self.log_likelihood = lattice.posteriors(), lattice.log_likelihood()
        self.best_path = lattice.best_path()

    @cached_property
    def search(self) -> Any:
        """The result of `Lattice.best_sentence`."""
        return self.lattice.best_sentence(self._time_limit)

    @cached_property
    def best_sentence(self) -> Reading:
        return self._reading(self.search.words)

    @cached_property
    def sentence_of_best_path(self) -> Reading:
        same = self.best_path.words == self.search.words
        return self.best_sentence if same else self._reading(self.best_path.words)

    def share(self, log_probability: float) -> float:
        """The natural log of a weight's share of the total."""
        return min(log_probability - self.log_likelihood, 0.0)

    @cached_property
    def leaving(self) -> list[Any]:
        """The arcs out of each node, by falling posterior."""
        order = np.lexsort((-self.posteriors, self.graph.source))
        return np.split(order, np.searchsorted(self.graph.source[order], np.arange(1, self.graph.node_count)))

    def _reading(self, words: list[str]) -> Reading:
        paths = [self.best_path.arcs] * (words == self.best_path.words)
        if graph := self._spelling(words):
            paths = [
                [edge.label for edge in one.edges[:-1]] for one in islice(graph.derivations(), limits.RANKED)
            ]
        routes = [Route(arcs, math.fsum(self.content.log_weights[arcs])) for arcs in paths]
        routes.sort(key=lambda route: -route.log_probability)
        return Reading(words, self.lattice.log_likelihood(words), routes)

    def _spelling(self, words: list[str]) -> Hypergraph | None:
        """The paths that spell these words, or None if ranking them would take long.

        A node is (lattice node, words so far). An arc weighs the chance that a path at its source takes it,
        which cannot overflow.
        """
        graph, ids = self.graph, {word: label for label, word in enumerate(self.content.words)}
        labels, end = [*map(ids.get, words), -1], graph.node_count - 1
        edges, nodes, seen = [Edge((end, len(words)), (), Fraction(1))], [(0, 0)], {(0, 0)}
        for node, done in nodes:
            if len(edges) * max(len(words), _SHORT_SENTENCE) > limits.RANKED_ARC_WORDS:
                return None
            arcs = self.leaving[node]
            visits = self.posteriors[arcs].sum() + (node == end)
            for arc in arcs[(graph.label[arcs] < 0) | (graph.label[arcs] == labels[done])].tolist():
                following = graph.target.item(arc), done + (graph.label.item(arc) >= 0)
                chance = self.posteriors.item(arc) / visits if visits else 0
                edges.append(Edge((node, done), (following,), Fraction(chance), arc))
                if following not in seen:
                    seen.add(following)
                    nodes.append(following)
        return Hypergraph(edges, (0, 0))

    def to_dict(self) -> dict[str, Any]:
        search = {"proved": self.search.proved, "upper_bound": self.search.upper_bound}
        record = {
            "best_sentence": self.best_sentence._asdict() | search,
            "sentence_of_best_path": self.sentence_of_best_path,
        }
        return as_record(record) | self.graph_record()

    def graph_record(self) -> dict[str, Any]:
        path, arcs = self.best_path, zip(self.lattice.arcs(), self.posteriors.tolist(), strict=True)
        return {
            "id": self.lattice.id,
            "log_likelihood": self.log_likelihood,
            "best_path": {"words": path.words, "log_probability": path.log_probability, "arcs": path.arcs},
            "arcs": [arc._asdict() | {"posterior": posterior} for arc, posterior in arcs],
        }
