"""The probability of a given tree, summed over its derivations."""

from collections.abc import Iterator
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
        nodes: list[tuple[int, int, int]] = []
        above: list[tuple[Tree, list[int]]] = [(tree, [])]
        position = 0

        def add(*node: Any) -> int:
            nodes.append(node)
            return len(nodes) - 1

        for part in tree.walk():
            if isinstance(part, Tree):
                if part.label not in self._ids or not part.children:
                    return None
                above.append((part, []))
            elif part is not None:
                parent, children = above[-1]
                children.append(add(self._ids[parent.label] if parent.is_tag else _HIDDEN, position, LEXICAL))
                position += 1
            else:
                parent, (first, *others) = above.pop()
                rest = others.pop() if others else UNARY
                for child in reversed(others):
                    rest = add(_HIDDEN, child, rest)
                above[-1][1].append(first if parent.is_tag else add(self._ids[parent.label], first, rest))
        if self.automaton.labels[self.automaton.start] is None:
            add(_HIDDEN, len(nodes) - 1, UNARY)
        is_rooted = nodes[-1][0] == self._label[self.automaton.start]
        return Skeleton(*np.array(nodes).T.copy()) if is_rooted else None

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
        live = set()
        for reading, node in zip(fitting.tolist(), nodes.tolist(), strict=True):
            live.add(head := (node, readings.state.item(reading)))
            yield head, (), reading
        for node, (_, *children) in enumerate(zip(*(column.tolist() for column in skeleton), strict=True)):
            numbers = self._numbers[first[node] : last[node]]
            columns = (column[numbers].tolist() for column in self.automaton.rules[:3])
            for rule, parent, *states in zip(numbers.tolist(), *columns, strict=True):
                tails = tuple(tail for tail in zip(children, states, strict=True) if tail[0] != UNARY)
                if live.issuperset(tails):
                    live.add((node, parent))
                    yield (node, parent), tails, rule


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
