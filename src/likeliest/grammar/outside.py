"""Down through a filled chart: the edges into an item, and outside scores within a beam."""

from typing import Any, NamedTuple

import numpy as np

from likeliest._arrays import Array, Floats, Integers
from likeliest._jit import borrowing, inline, kernel
from likeliest.grammar.inside import BASE, HIGH, LOW, NEVER, STATE, Cells, place_of
from likeliest.grammar.logs import plus
from likeliest.grammar.tables import Index, States, Steps

NO_SPLIT = -1


class Edges(NamedTuple):
    """Ways to build an item: a rule of `Tables.downward`, the node between its children or `NO_SPLIT`, the
    children's places in the chart, and the rule's weight times their inside scores."""

    rule: Integers
    split: Integers
    left: Integers
    right: Integers
    score: Floats


class Descent(NamedTuple):
    """`outside` is laid out like the chart's values. The rest is scratch space."""

    outside: Floats
    reached: Array
    mass: Floats
    live: Integers


class Visited(NamedTuple):
    """Symbols over spans, each with inside times outside, added up over its states."""

    start: Integers
    end: Integers
    symbol: Integers
    mass: Floats

    def reaching(self, floor: float) -> "Visited":
        return Visited._make(column[self.mass >= floor] for column in self)


@borrowing
@kernel
def edges_into(cells: Cells, rules: Index, start: int, end: int, state: Any, edges: Edges) -> int:
    """Write the binary and unary edges into an item, and return their number."""
    values, rows, count = cells.values, cells.rows, 0
    for block in range(rules.of_state[state], rules.of_state[state + 1]):
        first, is_unary = cells.earliest[start, rules.left_symbol[block]], rules.right_symbol[block] < 0
        if first == 0 or first >= (end + 1 if is_unary else cells.latest[end, rules.right_symbol[block]]):
            continue
        for rule in range(np.uint32(rules.first[block]), np.uint32(rules.first[block + 1])):
            row = np.uint32(0 if is_unary else cells.row_of[end, np.uint32(rules.right[rule])])
            low, high = (end, end + 1) if is_unary else (max(first, rows[row, LOW]), rows[row, HIGH])
            for split in range(low, high):
                right = 0 if is_unary else rows[row, BASE] + split
                sibling = 0.0 if is_unary else values[np.uint32(right)]
                if sibling > NEVER:
                    left = place_of(cells, start, split, np.uint32(rules.left[rule]))
                    if values[np.uint32(left)] > NEVER:
                        edges.rule[count], edges.split[count] = rule, NO_SPLIT if is_unary else split
                        edges.left[count], edges.right[count] = left, right
                        edges.score[count] = rules.weight[rule] + values[left] + sibling
                        count += 1
    return count


@borrowing
@kernel
def _reach_down_chains(
    cells: Cells, steps: Steps, outside: Floats, start: int, end: int, summing: bool
) -> None:
    for run in range(len(steps.source) - 1, -1, -1):
        child = place_of(cells, start, end, steps.source[run])
        if cells.values[child] > NEVER:
            for step in range(steps.first[run + 1] - 1, steps.first[run] - 1, -1):
                parent = place_of(cells, start, end, steps.target[step])
                outside[child] = plus(outside[child], outside[parent] + steps.weight[step], summing)


@borrowing
@inline
def _descend_column(
    cells: Cells,
    states: States,
    rules: Index,
    steps: Steps,
    work: Descent,
    edges: Edges,
    visited: Visited,
    total: int,
    end: int,
    floor: float,
    summing: bool,
) -> int:
    """Pass on the outside scores of the symbols whose mass reaches `floor`. Returns the new `total` visited.

    A tree that weighs `floor` or more loses nothing, since each of its nodes has at least that mass.
    """
    values, rows, outside, mass = cells.values, cells.rows, work.outside, work.mass
    for start in range(end):
        if not work.reached[end, start]:
            continue
        _reach_down_chains(cells, steps, outside, start, end, summing)
        count = 0
        for row in range(cells.column[end], cells.column[end + 1]):
            place = rows[row, BASE] + start
            if rows[row, LOW] <= start < rows[row, HIGH] and outside[place] > NEVER:
                symbol, work.live[count] = states.symbol[rows[row, STATE]], row
                mass[symbol] = plus(mass[symbol], values[place] + outside[place], summing)
                count += 1
        for i in range(count):
            state, above = rows[work.live[i], STATE], outside[rows[work.live[i], BASE] + start]
            if mass[states.symbol[state]] < floor:
                outside[rows[work.live[i], BASE] + start] = NEVER
                continue
            for edge in range(edges_into(cells, rules, start, end, np.int64(state), edges)):
                split, through = edges.split[edge], above + edges.score[edge]
                if split != NO_SPLIT and (summing or through >= floor):
                    left, right = edges.left[edge], edges.right[edge]
                    outside[left] = plus(outside[left], through - values[left], summing)
                    outside[right] = plus(outside[right], through - values[right], summing)
                    work.reached[split, start] = work.reached[end, split] = True
        for i in range(count):
            symbol = states.symbol[rows[work.live[i], STATE]]
            if mass[symbol] > NEVER:
                visited.start[total], visited.end[total] = start, end
                visited.symbol[total], visited.mass[total], mass[symbol] = symbol, mass[symbol], NEVER
                total += 1
    return total


@borrowing
@kernel
def descend_columns(
    cells: Cells,
    states: States,
    rules: Index,
    steps: Steps,
    work: Descent,
    edges: Edges,
    visited: Visited,
    end: int,
    floor: float,
    summing: bool,
) -> tuple[int, int]:
    """From column `end` back, while `visited` has room. Returns the next column and the number visited."""
    total = 0
    while end > 0 and total + len(work.mass) * end <= len(visited.mass):
        total = _descend_column(cells, states, rules, steps, work, edges, visited, total, end, floor, summing)
        end -= 1
    return end, total
