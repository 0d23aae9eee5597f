"""The probability of a given tree, summed over its derivations."""

from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from likeliest._arrays import Floats, Integers, offsets_from
from likeliest._jit import kernel
from likeliest.grammar.automaton import LEXICAL, UNARY, Automaton, Transitions
from likeliest.grammar.inside import NEVER
from likeliest.grammar.logs import log_add
from likeliest.grammar.words import Readings
from likeliest.trees import Tree

_HIDDEN = 0


class Skeleton(NamedTuple):
    """A binarised tree, children first. `right` may be `UNARY`, or `LEXICAL` if `left` is a position."""

    label: Integers
    left: Integers
    right: Integers


class Scorer:
    """Matches rules to a tree by labels alone, so it need not know how the symbols were refined."""

    def __init__(self, automaton: Automaton) -> None:
        self.automaton = automaton
        self._ids = {label: i for i, label in enumerate(dict.fromkeys([None, *automaton.labels]))}
        self._label = np.array([self._ids[label] for label in automaton.labels])[automaton.symbol]
        # A node's scores are kept for the states of its label only.
        self._sizes, order = (
            np.bincount(self._label, minlength=len(self._ids)),
            np.argsort(self._label, kind="stable"),
        )
        self._slot = np.argsort(order) - offsets_from(self._sizes)[self._label]
        numbers = np.flatnonzero(automaton.rules.right != LEXICAL)
        parent, left, right, weight = automaton.rules.take(numbers)
        keys = self._key(
            self._label[parent], self._label[left], np.where(right < 0, UNARY, self._label[right])
        )
        order = np.argsort(keys, kind="stable")
        self._keys, self._numbers = keys[order], numbers[order]
        self._rules = Transitions(self._slot[parent], self._slot[left], self._slot[right], weight).take(order)

    def _key(self, parent: Integers, left: Integers, right: Integers) -> Integers:
        return (parent * len(self._ids) + left) * (len(self._ids) + 1) + right + 1

    def skeleton(self, tree: Tree) -> Skeleton | None:
        """None if a label is not the grammar's, or a node has no children."""
        nodes: list[int] = []  # Three numbers a node.
        waiting: list[Any] = [tree]  # Subtrees and words, and (label, number of children) to close a phrase.
        made, positions = list[int](), count()
        while waiting:
            if isinstance(part := waiting.pop(), tuple):
                label, size = part
                rest = made.pop() if size > 1 else UNARY
                for _ in range(size - 2):
                    nodes += _HIDDEN, made.pop(), rest
                    rest = len(nodes) // 3 - 1
                nodes += label, made.pop(), rest
            elif not isinstance(part, Tree):
                nodes += _HIDDEN, next(positions), LEXICAL
            elif (label := self._ids.get(part.label)) is None or not (children := part.children):
                return None
            elif len(children) == 1 and not isinstance(children[0], Tree):
                nodes += label, next(positions), LEXICAL
            else:
                waiting += ((label, len(children)), *children[::-1])
                continue
            made.append(len(nodes) // 3 - 1)
        if self.automaton.labels[self.automaton.start] is None:
            nodes += _HIDDEN, made.pop(), UNARY
        is_rooted = nodes[-3] == self._label[self.automaton.start]
        return Skeleton(*np.array(nodes).reshape(-1, 3).T.copy()) if is_rooted else None

    def _matches(
        self, skeleton: Skeleton, readings: Readings
    ) -> tuple[Integers, Integers, Integers, Integers]:
        """Each node's run of rules; then the readings that fit, and their nodes."""
        label, left, right = skeleton
        keys = self._key(label, label[left], np.where(right < 0, right, label[np.maximum(right, 0)]))
        first, last = (self._keys.searchsorted(keys, side) * (right != LEXICAL) for side in ("left", "right"))
        nodes = np.flatnonzero(right == LEXICAL)[readings.start]
        fitting = np.flatnonzero(label[nodes] == self._label[readings.state])
        return first, last, fitting, nodes[fitting]

    def log_probability(self, tree: Tree, readings: Readings) -> float:
        """`readings` are those of the tree's words."""
        if (skeleton := self.skeleton(tree)) is None:
            return NEVER
        first, last, fitting, nodes = self._matches(skeleton, readings)
        offsets = offsets_from(self._sizes[skeleton.label])
        scores = np.full(offsets[-1], NEVER)
        scores[offsets[nodes] + self._slot[readings.state[fitting]]] = readings.weight[fitting]
        _sum_states(self._rules, skeleton, first, last, offsets, scores)
        return float(scores[offsets[-2] + self._slot[self.automaton.start]])

    def edges(self, skeleton: Skeleton, readings: Readings) -> Iterator[tuple[Any, tuple[Any, ...], int]]:
        """The derivations, as (head, tails, rule) over (node, state). A leaf's rule is a reading."""
        first, last, fitting, nodes = self._matches(skeleton, readings)
        live: list[list[int]] = [[] for _ in first]  # The states that each node can have.
        for reading, node in zip(fitting.tolist(), nodes.tolist(), strict=True):
            live[node].append(readings.state.item(reading))
            yield (node, live[node][-1]), (), reading
        for node in np.flatnonzero(last > first).tolist():
            children = [
                child for child in (skeleton.left.item(node), skeleton.right.item(node)) if child != UNARY
            ]
            numbers = self._numbers[first[node] : last[node]]
            for child, states in zip(children, self.automaton.rules[1:3], strict=False):
                numbers = numbers[np.isin(states[numbers], live[child])]
            columns = (column[numbers].tolist() for column in self.automaton.rules[:3])
            for rule, parent, *below in zip(numbers.tolist(), *columns, strict=True):
                live[node].append(parent)
                yield (node, parent), tuple(zip(children, below, strict=False)), rule


@kernel
def _sum_states(
    rules: Transitions, skeleton: Skeleton, first: Integers, last: Integers, offsets: Integers, scores: Floats
) -> None:
    for node in range(len(first)):
        left, right = skeleton.left[node], skeleton.right[node]
        for rule in range(first[node], last[node]):
            score = scores[offsets[left] + rules.left[rule]]
            if score > NEVER:
                score += rules.weight[rule] + (
                    0.0 if right == UNARY else scores[offsets[right] + rules.right[rule]]
                )
                place = offsets[node] + rules.parent[rule]
                scores[place] = log_add(scores[place], score)
