"""The likeliest trees of a forest, from the bottom up.

A subtree is a vector: what it gives each state of its root, as a share of that state's inner bound. It is
dropped if no context can lift it to the floor, or if another of the same item is as good in every state.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np

from likeliest import limits
from likeliest._arrays import Floats, Integers
from likeliest.grammar.budget import Budget, Exhausted
from likeliest.grammar.derivations import Node, assemble
from likeliest.grammar.inside import NEVER
from likeliest.grammar.parser import Task
from likeliest.grammar.search.forest import Forest
from likeliest.grammar.tables import run_starts
from likeliest.trees import Tree

_PRODUCTS_AT_A_TIME = 2**20
_LARGEST_LOG = 700


class Pruning(NamedTuple):
    """An item keeps `width` subtrees. One must have `margin` times another's vector to oust it, and, if
    `by_words`, the same words."""

    floor: float
    width: int
    margin: float
    by_words: bool


class Subtree(NamedTuple):
    node: Node
    children: tuple[Any, ...]
    words: tuple[str, ...]

    def tree(self) -> Tree:
        waiting, nodes = [self], []
        while waiting:
            nodes.append((subtree := waiting.pop()).node)
            waiting += subtree.children[::-1]
        return assemble(reversed(nodes))[0]  # type: ignore[no-any-return]


class _Kept(NamedTuple):
    vectors: Floats
    scores: Floats
    subtrees: list[Subtree]


class _Edge(NamedTuple):
    terms: slice
    left: int
    right: int


class _Candidates(NamedTuple):
    """`origins` has a row of (edge, left subtree, right subtree) for each vector."""

    vectors: Floats
    scores: Floats
    origins: Integers


class Subtrees:
    """`lost` is the highest bound of a subtree that was dropped only for lack of room."""

    def __init__(self, forest: Forest, task: Task, pruning: Pruning, budget: Budget) -> None:
        self.forest, self._task, self._pruning, self._budget, self.lost = forest, task, pruning, budget, NEVER
        nodes, terms, _ = forest
        self._first = run_starts(nodes.item)
        self._slot = np.arange(len(nodes.item)) - self._first[nodes.item]
        self._shares = np.exp(
            terms.weight + nodes.inner[terms.left] + nodes.inner[terms.right] - nodes.inner[terms.head]
        )
        if (worth := nodes.inner + nodes.outer - pruning.floor).max() > _LARGEST_LOG:
            raise Exhausted("the bounds are too loose")
        self._worth, self._numbers = np.exp(worth), 0
        self._kept = {0: _Kept(np.ones((1, 1)), np.ones(1), [])}
        edges: dict[int, list[_Edge]] = defaultdict(list)
        for first, last in pairwise(run_starts(terms.edge).tolist()):
            head, left, right = (
                nodes.item.item(column[first]) for column in (terms.head, terms.left, terms.right)
            )
            edges[head].append(_Edge(slice(first, last), left, right))
        for _, items in groupby(
            edges, lambda item: (nodes.start[self._first[item]], nodes.end[self._first[item]])
        ):
            self._fill_cell({item: edges[item] for item in items})

    def trees(self) -> Iterator[tuple[float, Subtree]]:
        """With their log probabilities, best first."""
        nodes, root = self.forest.nodes, self.forest.root
        if kept := self._kept.get(nodes.item.item(root)):
            shares = kept.vectors[:, self._slot[root]]
            for i in np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)].tolist():
                yield math.log(shares[i]) + nodes.inner.item(root), kept.subtrees[i]

    def _fill_cell(self, edges: dict[int, list[_Edge]]) -> None:
        is_cyclic, has_changed = any(edge.left >= item for item in edges for edge in edges[item]), True
        while has_changed:
            has_changed = False
            for item, ways in edges.items():
                old, new = self._kept.get(item), None
                if found := [
                    part for number, edge in enumerate(ways) for part in self._combined(item, number, edge)
                ]:
                    self._kept[item] = new = self._selected(item, ways, found)
                has_changed |= (
                    is_cyclic
                    and new is not None
                    and (old is None or not np.array_equal(old.scores, new.scores))
                )

    def _combined(self, item: int, number: int, edge: _Edge) -> Iterator[_Candidates]:
        if edge.left not in self._kept or edge.right not in self._kept:
            return
        terms, worth = self.forest.terms, self._worth[self._first[item] : self._first[item + 1]]
        lefts = (
            self._kept[edge.left].vectors[:, self._slot[terms.left[edge.terms]]] * self._shares[edge.terms]
        )
        rights = self._kept[edge.right].vectors[:, self._slot[terms.right[edge.terms]]]
        heads = self._slot[terms.head[edge.terms]]
        runs, step = run_starts(heads)[:-1], max(1, _PRODUCTS_AT_A_TIME // max(rights.size, 1))
        for first in range(0, len(lefts), step):
            self._budget.check()
            scores = (lefts[first : first + step] * worth[heads]) @ rights.T
            left, right = np.nonzero(scores >= 1)
            if len(left):
                best = self._shortlist(scores[left, right])
                left, right, vectors = left[best], right[best], np.zeros((len(best), len(worth)))
                vectors[:, heads[runs]] = np.add.reduceat(lefts[first + left] * rights[right], runs, axis=1)
                yield _Candidates(
                    vectors,
                    scores[left, right],
                    np.column_stack([np.full(len(best), number), first + left, right]),
                )

    def _shortlist(self, scores: Floats) -> Integers:
        order, most = np.argsort(-scores, kind="stable"), 16 * self._pruning.width
        if len(order) > most:
            self._lose(scores[order[most]])
        return order[:most]

    def _lose(self, score: float) -> None:
        self.lost = max(self.lost, math.log(score) + self._pruning.floor)

    def _selected(self, item: int, edges: list[_Edge], found: list[_Candidates]) -> _Kept:
        vectors, scores, origins = map(np.concatenate, zip(*found, strict=True))
        waiting, chosen, kinds = self._shortlist(scores), list[int](), np.zeros(len(scores), np.int64)
        if self._pruning.by_words:
            ids: dict[Any, int] = {}
            kinds[waiting] = [
                ids.setdefault(self._subtree(item, edges, row).words, len(ids)) for row in origins[waiting]
            ]
        while len(waiting) and len(chosen) < self._pruning.width:
            self._budget.check()
            chosen.append(best := waiting[0])
            waiting = waiting[1:]
            is_better = (vectors[waiting] * self._pruning.margin > vectors[best]).any(axis=1)
            waiting = waiting[is_better | (kinds[waiting] != kinds[best])]
        if len(waiting):
            self._lose(scores[waiting[0]])
        self._numbers += len(chosen) * (vectors.shape[1] + 30)
        if self._numbers > limits.SUBTREE_NUMBERS:
            raise Exhausted("there are too many subtrees")
        return _Kept(
            vectors[chosen], scores[chosen], [self._subtree(item, edges, row) for row in origins[chosen]]
        )

    def _subtree(self, item: int, edges: list[_Edge], origin: Integers) -> Subtree:
        label = self._task.parser.automaton.state_labels[self.forest.nodes.state[self._first[item]]]
        (terms, *items), ranks = edges[origin[0]], origin[1:]
        if (arc := self.forest.terms.arc[terms.start]) >= 0:
            word = self._task.graph.arcs[arc].word
            return Subtree((label, word), (), (word,))
        children = tuple(
            self._kept[child].subtrees[rank] for child, rank in zip(items, ranks, strict=True) if child
        )
        return Subtree((label, len(children)), children, sum((child.words for child in children), ()))
