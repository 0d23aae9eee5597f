"""Posteriors of labelled spans, and the tree with the most expected correct brackets (Goodman, 1996).

The tree is chosen among those that the grammar can build, so its probability is never zero.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from likeliest._arrays import Array, Floats, Integers, frozen
from likeliest._jit import borrowing, inline, kernel, same_types
from likeliest.grammar.automaton import Automaton
from likeliest.grammar.chart import A_WORD, Chart
from likeliest.grammar.derivations import Node, assemble
from likeliest.grammar.inside import BASE, HIGH, LOW, NEVER, STATE, Cells, Leaves, place_of
from likeliest.grammar.outside import EDGES_A_CALL, NO_SPLIT, Edges, edges_into
from likeliest.grammar.tables import Index
from likeliest.trees import Tree

_TAG, _PHRASE = range(2)
_RULE, _SPLIT = range(2)
_TAG_WORTH = 1e-6
_UNBUILT = np.inf
_LONGEST_CHAIN = 16  # A longer unary chain is built where it is needed, but is not weighed against others.


class Posteriors(NamedTuple):
    """How often each label is expected over each span. Label 0 is no label."""

    start: Integers
    end: Integers
    label: Integers
    share: Floats


class Choices(NamedTuple):
    """A cell's `gain` holds outside scores until its turn, and then what each item's best subtree earns.

    `way` has that subtree's rule and split. The cell in hand has the rows `live`, and `expected` counts.
    """

    label: Integers
    reached: Array
    gain: Floats
    way: Integers
    live: Integers
    expected: Floats


class Prices(NamedTuple):
    """The input's log probability, what a bracket costs, what a tag earns, and the label of the root."""

    total: float
    cost: float
    tag: float
    root: int


class Bracketer:
    def __init__(self, automaton: Automaton) -> None:
        self.names = list(dict.fromkeys([None, *automaton.labels]))
        ids = {label: i for i, label in enumerate(self.names)}
        self._label = frozen(np.array([ids[label] for label in automaton.labels])[automaton.symbol])
        self._root = int(self._label[automaton.start])

    def posteriors(self, chart: Chart) -> Posteriors:
        """From a chart of sums."""
        (start, end, symbol, mass), nodes = chart.outside().visited, chart.size + 1
        keys = (start.astype(np.int64) * nodes + end) * len(self.names) + self._label[symbol]
        keys, row = np.unique(keys, return_inverse=True)
        spans, labels = np.divmod(keys, len(self.names))
        shares: Array = np.bincount(row, np.exp(mass - chart.score))
        return Posteriors(spans // nodes, spans % nodes, labels, shares)

    def best_tree(self, chart: Chart, words: Sequence[str], cost: float, beam: float) -> Tree:
        """Each bracket earns its posterior less `cost`. Items `beam` nats below the total are passed over."""
        scores, reached, _ = chart.outside(chart.score - beam)
        way, live = np.empty((len(scores), 2), np.int32), np.empty(chart.tables.state_count, np.int32)
        choices = Choices(self._label, reached, scores, way, live, np.empty((len(self.names), 2)))
        prices, end = Prices(chart.score, float(cost), _TAG_WORTH, self._root), 1
        while end <= chart.size:
            end = _choose(
                chart.cells, chart.tables.downward, chart.leaves, chart.edge_buffer, choices, prices, end
            )
        if scores[chart.place(chart.root)] == NEVER:  # Every tree has some unlikely item.
            return self.best_tree(chart, words, cost, 2 * beam)
        labels, unmade, nodes = chart.tables.automaton.state_labels, [chart.root], list[Node]()
        while unmade:
            rule, split = way[chart.place(item := unmade.pop())].tolist()
            children = chart.children(item, rule, split)
            nodes.append((labels[item[2]], len(children) or words[item[0]]))
            unmade += reversed(children)
        return assemble(reversed(nodes))[0]  # type: ignore[no-any-return]


@borrowing
@inline
def _count_labels(
    cells: Cells, leaves: Leaves, choices: Choices, prices: Prices, start: int, end: int
) -> int:
    """Fill `expected` and `live`, give each item no gain but from its word, and return their number."""
    rows, gain, expected, count = cells.rows, choices.gain, choices.expected, 0
    words = range(leaves.first[end], leaves.first[end + (start == end - 1)])
    for label in range(len(expected)):
        expected[label, _TAG] = expected[label, _PHRASE] = 0.0
    for leaf in words:
        above = gain[place_of(cells, start, end, leaves.state[leaf])]
        expected[choices.label[leaves.state[leaf]], _TAG] += math.exp(
            above + leaves.weight[leaf] - prices.total
        )
    for row in range(cells.column[end], cells.column[end + 1]):
        place = rows[row, BASE] + start
        if rows[row, LOW] <= start < rows[row, HIGH] and gain[place] > NEVER:
            share = math.exp(gain[place] + cells.values[place] - prices.total)
            expected[choices.label[rows[row, STATE]], _PHRASE] += share
            choices.live[count], gain[place], choices.way[place, _SPLIT] = row, _UNBUILT, A_WORD
            count += 1
    for leaf in words:
        place = place_of(cells, start, end, leaves.state[leaf])
        if gain[place] == _UNBUILT:
            gain[place] = prices.tag * expected[choices.label[leaves.state[leaf]], _TAG]
    for i in range(count):
        place = rows[choices.live[i], BASE] + start
        if gain[place] == _UNBUILT:
            gain[place] = NEVER
    return count


@borrowing
@inline
def _earned(choices: Choices, prices: Prices, label: int, repeats: int, is_whole: bool) -> float:
    """By a phrase that has `repeats` of its label right below it. The root is no bracket."""
    roots = int(is_whole and label == prices.root)
    if label == 0 or repeats < roots:
        return 0.0
    share = choices.expected[label, _PHRASE] - choices.expected[label, _TAG] - roots
    return (min(share, 1.0) if repeats == roots else 0.0) - prices.cost


@borrowing
@inline
def _repeats(cells: Cells, rules: Index, choices: Choices, rule: int, start: int, end: int) -> int:
    """How many phrases down the chain under a unary rule have its parent's label, or -1 if it may loop."""
    parent, state, count = rules.parent[rule], rules.left[rule], 0
    for _ in range(_LONGEST_CHAIN):
        if state == parent:
            return -1
        way = choices.way[place_of(cells, start, end, state)]
        count += way[_SPLIT] != A_WORD and choices.label[state] == choices.label[parent]
        if way[_SPLIT] != NO_SPLIT:
            return int(count)
        state = rules.left[way[_RULE]]
    return -1 if choices.gain[place_of(cells, start, end, parent)] > NEVER else int(count)


@same_types
@borrowing
@kernel
def _choose(
    cells: Cells, rules: Index, leaves: Leaves, edges: Edges, choices: Choices, prices: Prices, end: int
) -> int:
    """Some columns, from `end` on. Returns the next. A cell's unary edges are kept at the head of `edges`."""
    gain, size, done = choices.gain, len(choices.reached) - 1, 0
    while end <= size and done < EDGES_A_CALL:
        for start in range(end - 1, -1, -1):
            live = (
                _count_labels(cells, leaves, choices, prices, start, end)
                if choices.reached[end, start]
                else 0
            )
            is_whole, unary = end - start == size, 0
            for i in range(live):
                row, first = choices.live[i], np.int64(unary)
                state, place = np.int64(cells.rows[row, STATE]), cells.rows[row, BASE] + start
                own = _earned(choices, prices, choices.label[state], 0, is_whole)
                for edge in range(first, edges_into(cells, rules, start, end, state, edges, first)):
                    score, done = own + gain[edges.left[edge]] + gain[edges.right[edge]], done + 1
                    if edges.split[edge] == NO_SPLIT:
                        edges.rule[unary], edges.left[unary], edges.right[unary] = (
                            edges.rule[edge],
                            edges.left[edge],
                            place,
                        )
                        unary += 1
                    elif score > gain[place]:
                        gain[place], choices.way[place, _RULE] = score, edges.rule[edge]
                        choices.way[place, _SPLIT] = edges.split[edge]
            for _ in range(live):
                if not _chain(cells, rules, edges, choices, prices, unary, start, end):
                    break
        end += 1
    return end


@borrowing
@inline
def _chain(
    cells: Cells,
    rules: Index,
    edges: Edges,
    choices: Choices,
    prices: Prices,
    count: int,
    start: int,
    end: int,
) -> bool:
    """Try each unary edge, whose parent's place is in `edges.right`. Returns whether any did better."""
    gain, is_whole, has_changed = choices.gain, end - start == len(choices.reached) - 1, False
    for edge in range(count):
        rule, child, place = edges.rule[edge], edges.left[edge], edges.right[edge]
        repeats = _repeats(cells, rules, choices, rule, start, end) if gain[child] > NEVER else -1
        if repeats >= 0:
            score = gain[child] + _earned(
                choices, prices, choices.label[rules.parent[rule]], repeats, is_whole
            )
            if score > gain[place]:
                gain[place], choices.way[place, _RULE], choices.way[place, _SPLIT] = score, rule, NO_SPLIT
                has_changed = True
    return has_changed
