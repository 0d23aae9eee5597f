"""Down through a chart of `TREE_BOUND`: a bound on what any one context gives each state.

It is a maximum over the edges above an item, of a sum over their terms: the choices of states. An edge whose
terms cannot reach the floor together is dropped.
"""

from typing import Any, NamedTuple

import numpy as np

from likeliest._arrays import Floats, Integers
from likeliest._jit import borrowing, inline, kernel, same_types
from likeliest.grammar.budget import Budget, Exhausted
from likeliest.grammar.chart import Chart
from likeliest.grammar.inside import BASE, NEVER, STATE, Cells
from likeliest.grammar.logs import log_add
from likeliest.grammar.outside import EDGES_A_CALL, NO_SPLIT, Descent, Edges, edges_into, enter_cell
from likeliest.grammar.tables import Index, States, Steps

# The columns of the terms that are kept: a rule of `Tables.downward`, a split, and three places in the chart.
RULE, SPLIT, HEAD, LEFT, RIGHT = range(5)


class Bundles(NamedTuple):
    """The terms of one item, in a linked list for each surface rule: from `last`, by `earlier`, to -1.

    `sums` is by split. `kept` lists the terms in hand that stay, and `saved` their children's bounds so far.
    """

    surface: Integers
    last: Integers
    earlier: Integers
    head: Integers
    sums: Floats
    kept: Integers
    saved: Floats


def contexts(chart: Chart, floor: float, budget: Budget, room: int | None = None) -> tuple[Floats, Integers]:
    """Bounds, laid out like the chart's values, and with `room` the terms. An edge's are grouped by head."""
    tables, work = chart.tables, chart.descent()
    size = tables.widest_symbol * chart.size
    earlier, head, kept = np.empty((3, size), np.int32)
    last, sums = np.full(len(tables.surface), -1, np.int32), np.full(chart.size + 2, NEVER)
    bundles = Bundles(tables.surface, last, earlier, head, sums, kept, np.empty((size, 2)))
    terms, end, count = np.empty((room or 0, 5), np.int32), chart.size, 0
    fixed = chart.cells, tables.states, tables.downward, tables.sum_steps, work, Edges.empty(size), bundles
    while end:
        budget.check()
        end, count = _descend(*fixed, terms, count, end, float(floor))
        if room is not None and count > room:
            raise Exhausted("the forest is too large")
    return work.outside, terms[:count]


@borrowing
@inline
def _sift(edges: Edges, bundles: Bundles, surface: int, floor: float) -> int:
    """Empty a surface rule's list into `kept`, but for the splits that fall short. Returns how many stay."""
    term, listed, count = bundles.last[surface], 0, 0
    bundles.last[surface] = -1
    while term >= 0:
        split = edges.split[term] + 1
        bundles.sums[split], bundles.kept[listed] = log_add(bundles.sums[split], edges.score[term]), term
        term, listed = bundles.earlier[term], listed + 1
    for i in range(listed):
        term = bundles.kept[i]
        if bundles.sums[edges.split[term] + 1] >= floor:
            bundles.kept[i], bundles.kept[count] = bundles.kept[count], term
            count += 1
    for i in range(listed):
        bundles.sums[edges.split[bundles.kept[i]] + 1] = NEVER
    return count


@borrowing
@inline
def _pass_down(values: Floats, outer: Floats, edges: Edges, bundles: Bundles, count: int) -> None:
    """A child's place fixes the split, so what one surface rule sends to it is one edge's sum."""
    for side in range(2):
        children = edges.right if side else edges.left
        for i in range(count):
            bundles.saved[i, side] = outer[children[bundles.kept[i]]]
        for i in range(count):
            outer[children[bundles.kept[i]]] = NEVER
        for i in range(count):
            child = children[bundles.kept[i]]
            outer[child] = log_add(outer[child], edges.score[bundles.kept[i]] - values[child])
        for i in range(count):
            child = children[bundles.kept[i]]
            outer[child] = max(outer[child], bundles.saved[i, side])


@borrowing
@inline
def _gather(
    cells: Cells,
    rules: Index,
    work: Descent,
    edges: Edges,
    bundles: Bundles,
    first: int,
    start: int,
    end: int,
) -> tuple[int, int]:
    """List the terms of the item that starts at `live[first]`. Returns the next item, and their number."""
    count, symbol = 0, work.symbols[first]
    while work.symbols[first] == symbol:
        place, before = cells.rows[work.live[first], BASE] + start, np.int64(count)
        count = edges_into(
            cells, rules, start, end, np.int64(cells.rows[work.live[first], STATE]), edges, before
        )
        for term in range(before, count):
            surface = bundles.surface[edges.rule[term]]
            bundles.head[term], bundles.earlier[term] = place, bundles.last[surface]
            bundles.last[surface] = term
            edges.score[term] += work.outside[place]
        first += 1
    return first, count


@same_types
@borrowing
@kernel
def _descend(
    cells: Cells,
    states: States,
    rules: Index,
    steps: Steps,
    work: Descent,
    edges: Edges,
    bundles: Bundles,
    terms: Integers,
    total: int,
    end: int,
    floor: float,
) -> tuple[int, int]:
    """Some columns, from `end` back. Returns the next, and the `total` of terms, even if they do not fit."""
    done = 0
    while end > 0 and done < EDGES_A_CALL:
        for start in range(end):
            live = enter_cell(cells, states, steps, work, start, end, floor, np.bool_(True))
            first: Any = np.int64(0)  # A plain 0 would have `_gather` compiled twice.
            while first < live:
                first, count = _gather(cells, rules, work, edges, bundles, first, start, end)
                done += count
                for term in range(count):
                    kept = _sift(edges, bundles, bundles.surface[edges.rule[term]], floor)
                    if edges.split[term] != NO_SPLIT:
                        _pass_down(cells.values, work.outside, edges, bundles, kept)
                    total = _record(work, edges, bundles, terms, total, kept, start, end)
        end -= 1
    return end, total


@borrowing
@inline
def _record(
    work: Descent,
    edges: Edges,
    bundles: Bundles,
    terms: Integers,
    total: int,
    count: int,
    start: int,
    end: int,
) -> int:
    for i in range(count):
        term, row = bundles.kept[i], total + i
        split = edges.split[term]
        if split != NO_SPLIT:
            work.reached[split, start] = work.reached[end, split] = True
        if row < len(terms):
            terms[row, RULE], terms[row, SPLIT], terms[row, HEAD] = (
                edges.rule[term],
                split,
                bundles.head[term],
            )
            terms[row, LEFT], terms[row, RIGHT] = edges.left[term], edges.right[term]
    return total + count
