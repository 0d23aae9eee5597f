"""Derivations out of a chart: the best ones in order, or drawn at random."""

import heapq
import math
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import accumulate, count
from random import Random
from typing import Any

import numpy as np

from likeliest import limits
from likeliest.errors import checked_count
from likeliest.grammar.automaton import LEXICAL, UNARY, Automaton
from likeliest.grammar.budget import Exhausted
from likeliest.grammar.chart import A_WORD, Chart, Item, Ways
from likeliest.grammar.graph import WordGraph
from likeliest.grammar.outside import NO_SPLIT
from likeliest.grammar.results import Derivation
from likeliest.trees import Tree

# A binarised tree is told from its last node in preorder to its first: a label, and a word or an arity.
Node = tuple[str | None, str | int]


def seeded(seed: int | None) -> Random:
    return Random(None if seed is None else checked_count(seed, "seed", most=2**128))


def assemble(nodes: Iterable[Node]) -> list[Any]:
    """What the nodes add up to once those with no label are dissolved: as a rule, one tree."""
    stack: list[list[Any]] = []
    for label, below in nodes:
        parts = (
            [below] if isinstance(below, str) else stack.pop() + stack.pop() if below == 2 else stack.pop()
        )
        stack.append(parts if label is None else [Tree(label, parts)])
    return stack[0]


def _derivation(chart: Chart, graph: WordGraph, chosen: Any, score: float) -> Derivation:
    """`chosen` is a linked list of (state, rule, split, rest), last in preorder first."""
    labels, nodes, words = chart.tables.automaton.state_labels, [], []
    while chosen:
        state, rule, split, chosen = chosen
        if split == A_WORD:
            words.append(graph.arcs[chart.readings.arc.item(rule)].word)
        nodes.append((labels[state], words[-1] if split == A_WORD else 1 if split == NO_SPLIT else 2))
    parts = assemble(nodes)
    return Derivation(
        parts[0] if isinstance(parts[0], Tree) and len(parts) == 1 else Tree("", parts), words[::-1], score
    )


def best_derivations(chart: Chart, graph: WordGraph, root: Item | None = None) -> Iterator[Derivation]:
    """Best first, from a chart of best scores. Each one after the first leaves an earlier one at a single
    edge, and takes the best edges from there on (Lawler, 1972)."""

    @cache
    def ranked(item: Item) -> list[tuple[int, int, float]]:
        ways = chart.ways(item)
        order = np.argsort(-ways.score, kind="stable")
        return list(zip(*(column[order].tolist() for column in ways), strict=True))

    root, ages = root or chart.root, count()
    best = float(chart.cells.values[chart.place(root)])
    waiting: list[Any] = [(-best, next(ages), 0, (root, None), None)] if best > -math.inf else []
    while waiting:
        cost, _, rank, unmade, chosen = heapq.heappop(waiting)
        while unmade:
            item, rest = unmade
            edges = ranked(item)
            rule, split, score = edges[rank]
            if rank + 1 < len(edges):
                heapq.heappush(
                    waiting, (cost + (score - edges[rank + 1][2]), next(ages), rank + 1, unmade, chosen)
                )
            for child in reversed(chart.children(item, rule, split)):
                rest = child, rest
            rank, unmade, chosen = 0, rest, (item[2], rule, split, chosen)
        yield _derivation(chart, graph, chosen, -cost)


def sampled_derivations(chart: Chart, graph: WordGraph, uniform: Callable[[], float]) -> Iterator[Derivation]:
    """Each with its share of the total, from a chart of sums."""

    @cache
    def weighed(item: Item) -> tuple[Ways, list[float], float]:
        ways, total = chart.ways(item), float(chart.cells.values[chart.place(item)])
        return ways, np.exp(ways.score - total).cumsum().tolist(), total

    while True:
        chosen: Any = None
        unmade, score = [chart.root], chart.score
        while unmade:
            ways, sums, total = weighed(item := unmade.pop())
            edge = _drawn(sums, uniform)
            rule, split = ways.rule.item(edge), ways.split.item(edge)
            score += ways.score.item(edge) - total
            unmade += reversed(chart.children(item, rule, split))
            chosen = item[2], rule, split, chosen
        yield _derivation(chart, graph, chosen, score)


def generated_trees(automaton: Automaton, uniform: Callable[[], float]) -> Iterator[Tree]:
    """Trees as the grammar itself draws them, with each state's rules in proportion to their weights."""

    labels, words = automaton.state_labels, automaton.words.names

    @cache
    def choices(state: int) -> tuple[list[tuple[Node, list[int]]], list[float]]:
        """Each rule's node and the states below it, last first, and the running sum of the weights."""
        if not len(numbers := automaton.rules_from(state)):
            raise Exhausted(f"{labels[state]!r} has no rule with a weight above zero")
        _, lefts, rights, weights = (column[numbers].tolist() for column in automaton.rules)
        options, most = list[tuple[Node, list[int]]](), max(weights)
        for left, right in zip(lefts, rights, strict=True):
            below = [] if right == LEXICAL else [left] if right == UNARY else [right, left]
            options.append(((labels[state], len(below) or words[left]), below))
        return options, list(accumulate(math.exp(weight - most) for weight in weights))

    while True:
        unmade, nodes = [automaton.start], list[Node]()
        while unmade:
            if len(nodes) > limits.GENERATED_NODES:
                cause = f"a random tree grew past the limit of {limits.GENERATED_NODES:,} nodes"
                raise Exhausted(cause, "give the recursive rules less weight")
            options, sums = choices(unmade.pop())
            node, below = options[_drawn(sums, uniform)]
            nodes.append(node)
            unmade += below
        yield assemble(reversed(nodes))[0]


def _drawn(sums: list[float], uniform: Callable[[], float]) -> int:
    """An index, from the running sum of the weights."""
    return bisect(sums, uniform() * sums[-1], 0, len(sums) - 1)
