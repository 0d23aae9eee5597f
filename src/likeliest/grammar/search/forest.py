"""The part of a chart that can hold a tree of a given probability, with tight bounds.

A node is a state over a span; an item is all the nodes of one symbol over it. An edge is a way to build an
item from items, and has a term for each choice of states. `inner` bounds what any one subtree gives a node,
and `outer` what any one context does: both are a maximum over edges of a sum over terms.
"""

from typing import NamedTuple

import numpy as np

from likeliest import limits
from likeliest._arrays import Array, Floats, Integers
from likeliest._jit import borrowing, kernel
from likeliest.grammar.budget import Budget
from likeliest.grammar.chart import Chart
from likeliest.grammar.inside import NEVER
from likeliest.grammar.logs import log_add
from likeliest.grammar.search.contexts import HEAD, RULE, SPLIT, contexts
from likeliest.grammar.tables import run_starts

# Node 0 stands for a missing child, and has the bound log 1.
NO_CHILD = 0


class Nodes(NamedTuple):
    """Sorted by item, and the items from the bottom up."""

    item: Integers
    start: Integers
    end: Integers
    state: Integers
    inner: Floats
    outer: Floats


class Terms(NamedTuple):
    """By edge, and then grouped by head. Edges are in order of item, and a word's has its `arc`."""

    edge: Integers
    head: Integers
    left: Integers
    right: Integers
    weight: Floats
    arc: Integers

    def take(self, chosen: Array) -> "Terms":
        return Terms._make(column[chosen] for column in self)


class Forest(NamedTuple):
    nodes: Nodes
    terms: Terms
    root: int


def forest_of(chart: Chart, floor: float, budget: Budget) -> Forest:
    """Every tree that reaches `floor` is in the forest, with all of its derivations."""
    outer, found = contexts(chart, floor, budget, limits.FOREST_EDGES)
    nodes, places = _nodes(chart, outer)
    number = np.full(len(outer), -1, np.int32)
    number[places] = np.arange(len(places))
    parts = _word_terms(chart, number), _rule_terms(chart, found, number)
    terms = Terms._make(map(np.concatenate, zip(*parts, strict=True)))
    budget.check()
    terms = terms.take(_order(nodes.item[terms.head], terms.edge))
    runs = run_starts(terms.edge, nodes.item[terms.head])
    terms = terms._replace(edge=np.repeat(np.arange(len(runs) - 1), np.diff(runs)))
    return _tightened(Forest(nodes, terms, int(number[chart.place(chart.root)])), floor, budget)


def _nodes(chart: Chart, outer: Floats) -> tuple[Nodes, Integers]:
    places, states = np.flatnonzero(outer > NEVER), chart.tables.states
    start, end, state = chart.items_at(places)
    order = np.lexsort((states.symbol[state], states.gate[state], start, end - start))
    places, start, end, state = (np.append(0, column[order]) for column in (places, start, end, state))
    runs = run_starts(start, end, states.symbol[state])
    item, inner = (
        np.repeat(np.arange(len(runs) - 1), np.diff(runs)),
        np.append(0.0, chart.cells.values[places[1:]]),
    )
    return Nodes(item, start, end, state, inner, outer[places]), places


def _word_terms(chart: Chart, number: Integers) -> Terms:
    readings = chart.readings
    head = number[chart.places(readings.start, readings.end, readings.state)]
    missing = np.full(len(head), NO_CHILD)
    return Terms(-1 - readings.arc, head, missing, missing, readings.weight, readings.arc).take(
        head > NO_CHILD
    )


def _rule_terms(chart: Chart, found: Integers, number: Integers) -> Terms:
    rule, (head, left, right) = found[:, RULE], number[found[:, HEAD:].T]
    edge = chart.tables.surface[rule].astype(np.int64) * (chart.size + 1) + found[:, SPLIT] + 1
    terms = Terms(edge, head, left, right, chart.tables.downward.weight[rule], np.full(len(rule), -1))
    return terms.take(np.minimum(left, right) >= 0)


def _order(major: Integers, minor: Integers) -> Integers:
    """A stable sort by two keys, several times faster than `lexsort`."""
    return np.argsort(major.astype(np.int64) * (2 * abs(minor).max(initial=0) + 1) + minor, kind="stable")


def _can_reach(nodes: Nodes, terms: Terms, edge: Integers, floor: float) -> Array:
    through = nodes.outer[terms.head] + terms.weight + nodes.inner[terms.left] + nodes.inner[terms.right]
    return (np.bincount(edge, np.exp(np.minimum(through - floor, 1)))[edge] >= 1) & (through > NEVER)


def _tightened(forest: Forest, floor: float, budget: Budget) -> Forest:
    """Fewer edges give lower bounds, which rule out more edges. A unary cycle reads the bounds of the round
    before, which are still true."""
    (nodes, terms, root), count = forest, len(forest.nodes.item)
    bounds = np.concatenate([nodes.inner, nodes.outer])
    nodes, before = nodes._replace(inner=bounds[:count], outer=bounds[count:]), np.inf
    while 0 < len(terms.edge) < 0.9 * before:
        budget.check()
        before, (edge, head, left, right, weight, _) = len(terms.edge), terms
        _lower(bounds, range(1, count), nodes.item[head], edge, [head, left, right], weight)
        budget.check()
        child, sibling = np.concatenate([[root], left, right]), np.concatenate([[NO_CHILD], right, left])
        sides, above = (
            np.concatenate([[-1], 2 * edge, 2 * edge + 1]),
            np.concatenate([[NO_CHILD], count + head, count + head]),
        )
        order = _order(-nodes.item[child], sides)[: np.count_nonzero(child)]
        places, weights = (
            [count + child[order], above[order], sibling[order]],
            np.concatenate([[0.0], weight, weight]),
        )
        _lower(
            bounds, range(count, 2 * count), nodes.item[child[order]], sides[order], places, weights[order]
        )
        terms = terms.take(_can_reach(nodes, terms, edge, floor))
    return Forest(nodes, terms, root)


def _lower(
    bounds: Floats, half: range, item: Integers, edge: Integers, places: list[Integers], weight: Floats
) -> None:
    """`places` has each term's target in `bounds`, and its two factors. In `half`, no term means zero."""
    is_bare = np.bincount(places[0], minlength=len(bounds))[half.start : half.stop] == 0
    bounds[half.start : half.stop][is_bare] = NEVER
    edges = run_starts(item, edge)
    items, scratch = run_starts(item[edges[:-1]]), np.full((2, len(bounds)), NEVER)
    _max_of_sums(bounds, items, edges, np.array(places, np.int64), weight, scratch[0], scratch[1])


@borrowing
@kernel
def _max_of_sums(
    bounds: Floats,
    items: Integers,
    edges: Integers,
    places: Integers,
    weight: Floats,
    sums: Floats,
    best: Floats,
) -> None:
    target, first, second = places[0], places[1], places[2]
    for item in range(len(items) - 1):
        for edge in range(items[item], items[item + 1]):
            for i in range(edges[edge], edges[edge + 1]):
                sums[target[i]] = log_add(sums[target[i]], weight[i] + bounds[first[i]] + bounds[second[i]])
            for i in range(edges[edge], edges[edge + 1]):
                best[target[i]], sums[target[i]] = max(best[target[i]], sums[target[i]]), NEVER
        for i in range(edges[items[item]], edges[items[item + 1]]):
            bounds[target[i]] = min(bounds[target[i]], best[target[i]])
