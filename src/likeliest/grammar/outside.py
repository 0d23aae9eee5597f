"""Down through a filled chart: the edges into an item, and outside scores within a beam."""

from typing import Any, NamedTuple

import numpy as np

from likeliest._arrays import Array, Floats, Integers
from likeliest._jit import borrowing, inline, kernel
from likeliest.grammar.inside import BASE, HIGH, LOW, NEVER, STATE, Cells, place_of
from likeliest.grammar.logs import plus
from likeliest.grammar.tables import Index, States, Steps

NO_SPLIT = -1
EDGES_A_CALL = 2**21


class Edges(NamedTuple):
    """Ways to build an item: a rule of `Tables.downward`, the node between its children or `NO_SPLIT`, the
    children's places in the chart, and the rule's weight times their inside scores."""

    rule: Integers
    split: Integers
    left: Integers
    right: Integers
    score: Floats

    @classmethod
    def empty(cls, room: int) -> "Edges":
        return cls(*np.empty((4, room), np.int32), np.empty(room))  # type: ignore[call-arg]


class Descent(NamedTuple):
    """`outside` is laid out like the chart's values, and `reached[end, start]` marks the cells that have any.

    The cell in hand has the rows `live`, which have the `symbols` and a -1 after them, and a `mass` for each
    symbol. `place` is scratch space.
    """

    outside: Floats
    reached: Array
    mass: Floats
    live: Integers
    symbols: Integers
    place: Integers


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
def edges_into(cells: Cells, rules: Index, start: int, end: int, state: Any, edges: Edges, count: Any) -> int:
    """Add the binary and unary edges into an item to the first `count`, and return the new count."""
    values, rows = cells.values, cells.rows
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
    return count  # type: ignore[no-any-return]


@borrowing
@inline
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
@kernel
def enter_cell(
    cells: Cells,
    states: States,
    steps: Steps,
    work: Descent,
    start: int,
    end: int,
    floor: float,
    summing: Any,
) -> int:
    """Finish a cell's outside scores, and drop the symbols whose mass is below `floor`.

    Lists the other rows in `live`, a symbol's together, and returns their number. A tree that weighs `floor`
    or more loses nothing, since each of its nodes has at least that mass.
    """
    if not work.reached[end, start]:
        return 0
    rows, outside, mass, next_place = cells.rows, work.outside, work.mass, work.place
    _reach_down_chains(cells, steps, outside, start, end, summing)
    found, count, spare = 0, 0, len(states.symbol) + 1
    for symbol in range(len(mass)):
        mass[symbol], next_place[symbol] = NEVER, 0
    for row in range(cells.column[end], cells.column[end + 1]):
        place = rows[row, BASE] + start
        if rows[row, LOW] <= start < rows[row, HIGH] and outside[place] > NEVER:
            symbol, work.live[spare + found] = states.symbol[rows[row, STATE]], row
            mass[symbol] = plus(mass[symbol], cells.values[place] + outside[place], summing)
            next_place[symbol] += 1
            found += 1
    for symbol in range(len(mass)):
        next_place[symbol], count = count, count + next_place[symbol] * (mass[symbol] >= floor)
    for i in range(spare, spare + found):
        row = work.live[i]
        symbol = states.symbol[rows[row, STATE]]
        if mass[symbol] < floor:
            outside[rows[row, BASE] + start] = NEVER
        else:
            work.live[next_place[symbol]], work.symbols[next_place[symbol]] = row, symbol
            next_place[symbol] += 1
    work.symbols[count] = -1
    return count


@borrowing
@inline
def _pass_down(
    cells: Cells,
    rules: Index,
    work: Descent,
    edges: Edges,
    row: int,
    start: int,
    end: int,
    floor: float,
    summing: bool,
) -> int:
    """Add an item's share to the outside scores of its children. Returns the number of its edges."""
    values, outside, state = cells.values, work.outside, np.int64(cells.rows[row, STATE])
    above, count = (
        outside[cells.rows[row, BASE] + start],
        edges_into(cells, rules, start, end, state, edges, np.int64(0)),
    )
    for edge in range(count):
        split, through = edges.split[edge], above + edges.score[edge]
        if split != NO_SPLIT and (summing or through >= floor):
            left, right = edges.left[edge], edges.right[edge]
            outside[left] = plus(outside[left], through - values[left], summing)
            outside[right] = plus(outside[right], through - values[right], summing)
            work.reached[split, start] = work.reached[end, split] = True
    return count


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
    total = done = 0
    while end > 0 and total + len(work.mass) * end <= len(visited.mass) and done < EDGES_A_CALL:
        for start in range(end):
            for i in range(enter_cell(cells, states, steps, work, start, end, floor, summing)):
                done += _pass_down(cells, rules, work, edges, work.live[i], start, end, floor, summing)
            for symbol in range(len(work.mass) if work.reached[end, start] else 0):
                if work.mass[symbol] > NEVER:
                    visited.start[total], visited.end[total] = start, end
                    visited.symbol[total], visited.mass[total] = symbol, work.mass[symbol]
                    total += 1
        end -= 1
    return end, total
