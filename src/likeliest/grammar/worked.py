"""The work of a grammar: its chart, its likeliest parse, and the derivations whose sum makes that parse."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from likeliest import limits
from likeliest.errors import NoPathError
from likeliest.exact.hypergraph import Edge, Hypergraph
from likeliest.exact.numbers import ONE, ZERO, Number, as_record, from_log, log_of, product, rounded
from likeliest.grammar.exactly import exact_chart, exact_derivations
from likeliest.trees import Tree

if TYPE_CHECKING:
    from likeliest.grammar import Grammar

HIDDEN = "…"  # Stands for a symbol that learning added: the rest of a long phrase, or the start.

_SITE = object()
_RIVALS = 30


class Piece(NamedTuple):
    """A rule or an elementary tree. A node with no children is a substitution site."""

    tree: Tree
    probability: Number


class Derived(NamedTuple):
    """Its pieces are in the order in which they are substituted, leftmost first."""

    probability: Number
    pieces: list[Piece]


class Analysis(NamedTuple):
    """A tree's probability is the sum of `count` derivations, times its words' weight in any lattice."""

    tree: Tree
    probability: Number
    lattice_weight: Number
    count: int  # type: ignore[assignment]
    derivations: list[Derived]

    @property
    def top(self) -> Number:
        """What its best derivation alone gives it."""
        return product(self.derivations[0].probability, self.lattice_weight) if self.derivations else ZERO


class Entry(NamedTuple):
    """A label over `words[start:end]`. A chart of posteriors has no `inside` and no `best`."""

    label: str
    start: int
    end: int
    inside: Number | None
    best: Number | None
    posterior: Number


class Way(NamedTuple):
    """One term of an entry's inside sum."""

    piece: Piece
    parts: list[Entry]
    value: Number


class Parses:
    """A written grammar's numbers are exact. A learned one holds floats, so its numbers are rounded."""

    def __init__(self, grammar: "Grammar", source: Any, time_limit: float | None) -> None:
        self.grammar, self._lattice = grammar, source if hasattr(source, "best_path") else None
        source = list(source) if isinstance(source, Iterator) else source
        given = grammar._input(source)
        self._tags = given.tags
        self.exact, self.failure, self.search = not grammar.is_learned, None, None
        try:
            self._derivations = grammar.nbest(source, _RIVALS)
            self.search = grammar.parse(source, "parse", time_limit)
            self.words = self.search.words
        except NoPathError as error:
            self.failure, self._derivations = str(error), []
            self.words = self._lattice.best_path().words if self._lattice else list(given.words)

    def _number(self, value: Fraction) -> Number:
        return value if self.exact or not value else rounded(value)

    @cached_property
    def parses(self) -> list[Analysis]:
        """The likeliest parse, then the leading trees of the best few derivations."""
        if not self.search:
            return []
        others = dict.fromkeys(one.tree for one in self._derivations if one.tree != self.search.tree)
        rivals = sorted(
            map(self._analysis, islice(others, limits.RANKED - 1)), key=lambda one: -log_of(one.probability)
        )
        return [self._analysis(self.search.tree), *rivals]

    @property
    def best_derivation(self) -> Analysis | None:
        """The parse that has the best single derivation."""
        return max(self.parses, key=lambda parse: parse.top, default=None)

    def _analysis(self, tree: Tree) -> Analysis:
        graph = exact_derivations(self.grammar, tree, self._tags)
        counting = Hypergraph(
            (edge._replace(weight=ONE) for edges in graph.incoming.values() for edge in edges), graph.goal
        )
        derivations = [
            Derived(
                self._number(one.weight),
                self._pieces(list(map(_unnumbered, one.edges))),
            )
            for one in islice(graph.derivations(), limits.RANKED)
        ]
        weight = from_log(self._lattice.log_likelihood(tree.words)) if self._lattice else ONE
        return Analysis(
            tree, product(self._number(graph.total), weight), weight, int(counting.total), derivations
        )

    def _pieces(self, edges: list[Edge]) -> list[Piece]:
        """Join binarised edges, given in preorder, into the rules that they came from."""
        pieces: list[Piece] = []
        made: list[tuple[list[Tree | str], Fraction]] = []
        for edge in reversed(edges):
            item: Any = edge.head
            if edge.label is _SITE:
                made.append(([Tree(item.label or HIDDEN)], ONE))
                continue
            below = [made.pop() for _ in edge.tails]
            children = [child for parts, _ in below for child in parts] if below else [edge.label]
            weight = math.prod((weight for _, weight in below), start=edge.weight)
            if item.is_inner:
                made.append(([Tree(item.label, children)] if item.label else children, weight))
            else:
                pieces.append(Piece(Tree(item.label or HIDDEN, children), self._number(weight)))
                made.append(([Tree(item.label or HIDDEN)], ONE))
        return pieces[::-1]

    @cached_property
    def _graph(self) -> Hypergraph | None:
        if not (self.exact and self.words):
            return None
        size = sum(
            len(rule.tree.words) + str(rule.tree).count("(") - 2 or 1
            for rule in self.grammar.rules
            if not rule.tree.is_tag
        )
        is_small = size * math.comb(len(self.words) + 1, 3) <= limits.CHART_WORK
        return exact_chart(self.grammar, self.words, every_item=True, tags=self._tags) if is_small else None

    @cached_property
    def total(self) -> Number:
        """P(words), over all their parses."""
        if self._graph:
            return self._graph.total
        return from_log(self.grammar.log_likelihood(self.words, tags=self._tags)) if self.search else ZERO

    @cached_property
    def _entries(self) -> dict[Any, Entry]:
        if not (graph := self._graph):
            spans = self.grammar.posteriors(self.words, tags=self._tags) if self.search else {}
            return {
                span: Entry(*span, None, None, from_log(math.log(share)))
                for span, share in spans.items()
                if span.label
            }
        items: Iterable[Any] = graph.incoming
        posteriors: dict[Any, Fraction] = defaultdict(Fraction)
        for item in items if graph.total else ():  # A label inside an elementary tree counts too.
            posteriors[item[:3]] += graph.posterior(item)
        return {
            item: Entry(
                item.label, item.start, item.end, graph.inside[item], graph.best[item], posteriors[item[:3]]
            )
            for item in items
            if not item.is_inner and graph.inside[item]
        }

    @property
    def chart(self) -> list[Entry]:
        """Short spans first, and in each span the likeliest label first."""
        return sorted(
            self._entries.values(),
            key=lambda one: (one.end - one.start, one.start, -one.posterior, one.label),
        )

    @cached_property
    def _items(self) -> dict[Any, Any]:
        return {entry[:3]: item for item, entry in self._entries.items()}

    def ways(self, entry: Entry) -> Iterator[Way]:
        """The terms of an entry's inside sum, greatest first."""
        if not (graph := self._graph):
            return
        item = self._items[entry[:3]]
        edges = [edge._replace(head=None) for edge in graph.incoming[item]]
        seen = set()
        for edge in edges:
            for tail in (tail for tail in edge.tails if tail not in seen):
                seen.add(tail)
                is_inner = tail.is_inner  # type: ignore[attr-defined]
                edges += graph.incoming[tail] if is_inner else [Edge(tail, (), graph.inside[tail], _SITE)]
        for value, (first, *rest) in Hypergraph(edges, None).derivations():
            parts = [self._entries[edge.head] for edge in rest if edge.label is _SITE]
            yield Way(self._pieces([first._replace(head=item), *rest])[0], parts, value)

    def to_dict(self) -> dict[str, Any]:
        record = {
            "words": self.words,
            "exact": self.exact,
            "total": self.total,
            "chart": self.chart,
            "parses": self.parses,
        }
        if self.search and self.best_derivation:
            record |= {
                key: getattr(self.search, key) for key in ("tree", "log_probability", "proved", "upper_bound")
            }
            record |= {
                "probability": self.parses[0].probability,
                "tree_of_best_derivation": self.best_derivation.tree,
            }
        return as_record(record)


def _unnumbered(edge: Edge) -> Edge:
    """The nodes of one tree's derivations are (item, number)."""
    head: Any = edge.head
    return edge._replace(head=head[0])
