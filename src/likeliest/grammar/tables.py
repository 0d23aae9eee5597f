"""An automaton's rules, sorted in the ways that the chart's kernels read them."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from likeliest._arrays import Floats, Integers, frozen
from likeliest.grammar.automaton import LEXICAL, UNARY, Automaton
from likeliest.grammar.closure import components, unary_steps


class Index(NamedTuple):
    """State s has the blocks `of_state[s]:of_state[s + 1]`, and block b the rules `first[b]:first[b + 1]`.

    A block's rules have the same symbols as children, so one look at the chart can rule them all out.
    """

    of_state: Integers
    first: Integers
    left_symbol: Integers
    right_symbol: Integers
    parent: Integers
    left: Integers
    right: Integers
    weight: Floats
    rule: Integers


class Steps(NamedTuple):
    """The steps of `closure`, in runs: `first[r]:first[r + 1]` all have the source `source[r]`."""

    source: Integers
    first: Integers
    target: Integers
    weight: Floats


class States(NamedTuple):
    """Each state's symbol, and its `gate`: the symbols on one unary cycle share one, and are pruned together.

    No unary rule has a lower gate for its parent than for its child.
    """

    symbol: Integers
    gate: Integers


def run_starts(*keys: Integers) -> Integers:
    """Where any of these columns changes, from 0 to their length."""
    changes = np.ones(len(keys[0]) + 1, bool)
    changes[1:-1] = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return np.flatnonzero(changes)


class Tables:
    def __init__(self, automaton: Automaton) -> None:
        self.automaton = automaton
        self.symbol_count, self.state_count = len(automaton.labels), len(automaton.symbol)

    @cached_property
    def states(self) -> States:
        symbol, unary = self.automaton.symbol, self.automaton.rules.take(self.automaton.rules.right == UNARY)
        links: dict[int, set[int]] = {number: set() for number in range(self.symbol_count)}
        for child, parent in zip(symbol[unary.left].tolist(), symbol[unary.parent].tolist(), strict=True):
            links[child].add(parent)
        gates = np.arange(self.symbol_count)
        for gate, members in enumerate(components(links)):
            gates[members] = gate
        return States(symbol, frozen(gates[symbol], np.int32))

    @cached_property
    def upward(self) -> Index:
        """The binary rules, by their right child."""
        right = self.automaton.rules.right
        return self._index(np.flatnonzero(right >= 0), right)

    @cached_property
    def downward(self) -> Index:
        """The binary and unary rules, by their parent."""
        parent, _, right, _ = self.automaton.rules
        return self._index(np.flatnonzero(right != LEXICAL), parent)

    def _child_symbols(self, rules: Integers) -> tuple[Integers, Integers]:
        symbol, (_, left, right, _) = self.automaton.symbol, self.automaton.rules
        return symbol[left[rules]], np.where(right[rules] == UNARY, UNARY, symbol[right[rules]])

    def _keys(self, rules: Integers, owner: Integers) -> Integers:
        left, right = self._child_symbols(rules)
        return (
            (owner[rules].astype(np.int64) * self.symbol_count + left) * (self.symbol_count + 1) + right + 1
        )

    def _index(self, rules: Integers, owner: Integers) -> Index:
        keys = self._keys(rules, owner)
        order = np.argsort(keys, kind="stable")
        rules, first = rules[order], run_starts(keys[order])
        heads = rules[first[:-1]]
        of_state = np.searchsorted(owner[heads], np.arange(self.state_count + 1))
        columns = [frozen(column, np.int32) for column in (of_state, first, *self._child_symbols(heads))]
        return Index(*columns, *self.automaton.rules.take(rules), frozen(rules, np.int32))  # type: ignore[call-arg]

    @cached_property
    def groups(self) -> Integers:
        """For each rule of `upward`, a number that it shares with the rules that differ from it only in the
        states of the children, or -1 if there are none."""
        keys = self._keys(self.upward.rule, self.automaton.rules.parent)
        _, group, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        return frozen(np.where(sizes > 1, np.cumsum(sizes > 1) - 1, -1)[group], np.int32)

    @cached_property
    def surface(self) -> Integers:
        """For each rule of `downward`, a number that it shares with the rules over the same symbols."""
        keys = self._keys(self.downward.rule, self.automaton.symbol[self.automaton.rules.parent])
        return frozen(np.unique(keys, return_inverse=True)[1], np.int32)

    @cached_property
    def widest_symbol(self) -> int:
        """The most rules that the states of one symbol are the parents of."""
        return int(np.bincount(self.automaton.symbol[self.downward.parent], minlength=1).max())

    @cached_property
    def widest(self) -> int:
        """The most rules that one state is the parent of."""
        return int(np.bincount(self.downward.parent, minlength=1).max())

    @cached_property
    def best_steps(self) -> Steps:
        return self._steps(summing=False)

    @cached_property
    def sum_steps(self) -> Steps:
        return self._steps(summing=True)

    def _steps(self, summing: bool) -> Steps:
        source, target, weight = np.array(unary_steps(self.automaton, summing)).reshape(-1, 3).T
        first = run_starts(source)
        integers = (frozen(column, np.int32) for column in (source[first[:-1]], first, target))
        return Steps(*integers, frozen(weight))  # type: ignore[call-arg]
