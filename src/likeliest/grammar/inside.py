"""The chart parser: inside scores over a word graph, a column at a time. Scores are natural logs.

An item is a state between two nodes. Column j holds the items that end at node j, as a row for each state
with a place for each start. A rule then combines one right child with a whole row of left children.
"""

from typing import Any, NamedTuple

import numpy as np

from likeliest._arrays import Array, Floats, Integers
from likeliest._jit import borrowing, inline, kernel
from likeliest.grammar.logs import log_add, plus
from likeliest.grammar.tables import Index, States, Steps

# What an item's score is. Where each sentence has one path, no single subtree exceeds `TREE_BOUND`, which
# sums over states only, and no single string exceeds `STRING_BOUND`, which sums over all but parallel arcs.
BEST, TOTAL, TREE_BOUND, STRING_BOUND = range(4)

# The columns of `Cells.rows`. The item that starts at i is `values[BASE + i]`, for LOW <= i < HIGH.
BASE, LOW, HIGH, STATE = range(4)
ROWS_USED, VALUES_USED = range(2)
NEVER = -np.inf

# Enough work that threads seldom wait for each other, and little enough that Ctrl-C does not.
COLUMNS_A_CALL, _VALUES_A_CALL = 32, 2**19


class Cells(NamedTuple):
    """`row_of[j, state]` is 0, an empty row, for a state with no items. Column j has the rows
    `column[j]:column[j + 1]`. `latest[j, symbol]` is 1 more than the last start of an item that ends at j,
    and `earliest[i, symbol]` the first end of one that starts at i; both are 0 if there is none."""

    values: Floats
    rows: Integers
    row_of: Integers
    column: Integers
    latest: Integers
    earliest: Integers
    used: Integers


class Leaves(NamedTuple):
    """The states that words give. Those that end at node j are `first[j]:first[j + 1]`, last start first."""

    first: Integers
    start: Integers
    state: Integers
    weight: Floats


class Mask(NamedTuple):
    """Items need `allowed[j, gate, i]`, which holds only for `low[j, gate] <= i < high[j, gate]`.

    Empty arrays allow everything.
    """

    allowed: Array
    low: Integers
    high: Integers


class Scratch(NamedTuple):
    """`live` lists the rows of the cell in hand. `sums` has a row for each of `Tables.groups`, and `open`
    lists a rule of each group that `is_open`."""

    live: Integers
    group: Integers
    sums: Floats
    open: Integers
    is_open: Array


@borrowing
@inline
def place_of(cells: Cells, start: int, end: int, state: Any) -> int:
    """Where an item is in `values`, or 0, which holds `NEVER`."""
    row = cells.row_of[end, state]
    return cells.rows[row, BASE] + start if cells.rows[row, LOW] <= start < cells.rows[row, HIGH] else 0


@borrowing
@inline
def _row(cells: Cells, end: int, state: Any, low: int, high: int) -> int:
    """The state's row, which is made with room for the starts `low:high` if need be."""
    row = cells.row_of[end, state]
    if row == 0:
        row, first = cells.used[ROWS_USED], cells.used[VALUES_USED]
        cells.used[ROWS_USED], cells.used[VALUES_USED] = row + 1, first + high - low
        cells.row_of[end, state] = row
        cells.rows[row, BASE], cells.rows[row, STATE] = first - low, state
        cells.rows[row, LOW], cells.rows[row, HIGH] = end, 0
        for place in range(first, first + high - low):
            cells.values[np.uint64(place)] = NEVER
    return row  # type: ignore[no-any-return]


@borrowing
@inline
def _combine(
    into: Floats, at: int, values: Floats, base: int, low: int, high: int, by: float, summing: bool
) -> None:
    """into[at + i] += values[base + i] * by. Unsigned indices let the loops vectorise."""
    target, source = np.uint64(at + low), np.uint64(base + low)
    if summing:
        for i in range(np.uint64(high - low)):
            into[target + i] = log_add(into[target + i], values[source + i] + by)
    else:
        for i in range(np.uint64(high - low)):
            old, new = into[target + i], values[source + i] + by
            into[target + i] = new if new > old else old


@borrowing
@kernel
def _add_item(
    cells: Cells, mask: Mask, gate: int, start: int, end: int, state: int, score: float, summing: bool
) -> int:
    """Returns the item's row, or 0 if it is pruned."""
    if len(mask.low) and not mask.allowed[end, gate, start]:
        return 0
    row = _row(cells, end, state, mask.low[end, gate] if len(mask.low) else 0, start + 1)
    place = cells.rows[row, BASE] + start
    cells.values[place] = plus(cells.values[place], score, summing)
    return row


@borrowing
@kernel
def _finish_cell(
    cells: Cells,
    states: States,
    steps: Steps,
    mask: Mask,
    live: Integers,
    start: int,
    end: int,
    summing: bool,
) -> int:
    """Prune a cell, apply the unary rules, list its rows in `live`, and return their number."""
    values, rows, count = cells.values, cells.rows, 0
    for row in range(cells.column[end], cells.used[ROWS_USED]):
        place = rows[row, BASE] + start
        if len(mask.low):
            gate = states.gate[rows[row, STATE]]
            if start < mask.low[end, gate]:
                continue
            if not mask.allowed[end, gate, start]:
                values[place] = NEVER
        if values[place] > NEVER:
            rows[row, LOW], live[count] = start, row
            count += 1
    for run in range(len(steps.source) if count else 0):
        source = cells.row_of[end, steps.source[run]]
        if rows[source, LOW] == start:
            for step in range(steps.first[run], steps.first[run + 1]):
                state, score = steps.target[step], values[rows[source, BASE] + start] + steps.weight[step]
                row = _add_item(cells, mask, states.gate[state], start, end, state, score, summing)
                if row and rows[row, LOW] != start:
                    rows[row, LOW], live[count] = start, row
                    count += 1
    for i in range(count):
        symbol = states.symbol[rows[live[i], STATE]]
        rows[live[i], HIGH] = max(rows[live[i], HIGH], start + 1)
        cells.latest[end, symbol] = max(cells.latest[end, symbol], start + 1)
        if cells.earliest[start, symbol] == 0:
            cells.earliest[start, symbol] = end
    return count


@borrowing
@kernel
def _extend(
    cells: Cells,
    states: States,
    rules: Index,
    mask: Mask,
    scratch: Scratch,
    count: int,
    split: int,
    end: int,
    mode: int,
) -> None:
    """Apply the binary rules whose right child is in the cell from `split` to `end`."""
    values, rows, lefts, latest = cells.values, cells.rows, cells.row_of[split], cells.latest[split]
    sums, width, opened = scratch.sums, len(cells.row_of), 0
    for i in range(count):
        right = scratch.live[i]
        state, score = rows[right, STATE], values[rows[right, BASE] + split]
        for block in range(np.uint32(rules.of_state[state]), np.uint32(rules.of_state[state + 1])):
            if latest[np.uint32(rules.left_symbol[block])] == 0:
                continue
            for rule in range(np.uint32(rules.first[block]), np.uint32(rules.first[np.uint32(block + 1)])):
                left = np.uint32(lefts[np.uint32(rules.left[rule])])
                if left == 0:
                    continue
                parent, floor, low, high = np.uint32(rules.parent[rule]), 0, rows[left, LOW], rows[left, HIGH]
                if len(mask.low):
                    floor = mask.low[end, states.gate[parent]]
                    low, high = max(low, floor), min(high, mask.high[end, states.gate[parent]])
                if low >= high:
                    continue
                into, at = values, rows[_row(cells, end, parent, floor, split), BASE]
                summing = mode in (TOTAL, STRING_BOUND)
                if mode == TREE_BOUND and scratch.group[rule] >= 0:
                    into, at, summing = sums, scratch.group[rule] * width, True
                    if not scratch.is_open[scratch.group[rule]]:
                        scratch.is_open[scratch.group[rule]], scratch.open[opened] = True, rule
                        opened += 1
                _combine(into, at, values, rows[left, BASE], low, high, score + rules.weight[rule], summing)
    for i in range(opened):
        group, base = (
            scratch.group[scratch.open[i]],
            rows[cells.row_of[end, rules.parent[scratch.open[i]]], BASE],
        )
        scratch.is_open[group] = False
        for start in range(split):
            if sums[group * width + start] > NEVER:
                values[base + start] = max(values[base + start], sums[group * width + start])
                sums[group * width + start] = NEVER


@borrowing
@inline
def _fill_column(
    cells: Cells,
    states: States,
    rules: Index,
    steps: Steps,
    leaves: Leaves,
    mask: Mask,
    scratch: Scratch,
    end: int,
    mode: int,
) -> None:
    leaf, free = leaves.first[end], cells.used[VALUES_USED]
    for start in range(end - 1, -1, -1):
        while leaf < leaves.first[end + 1] and leaves.start[leaf] == start:
            state = leaves.state[leaf]
            _add_item(cells, mask, states.gate[state], start, end, state, leaves.weight[leaf], mode == TOTAL)
            leaf += 1
        count = _finish_cell(cells, states, steps, mask, scratch.live, start, end, mode != BEST)
        _extend(cells, states, rules, mask, scratch, count if start else 0, start, end, mode)
    cells.column[end + 1] = cells.used[ROWS_USED]
    for row in range(cells.column[end], cells.column[end + 1]):  # Close the gaps between the rows.
        old, low, high = cells.rows[row, BASE], cells.rows[row, LOW], cells.rows[row, HIGH]
        cells.rows[row, BASE] = free - low
        for i in range(old + low, old + high):
            cells.values[np.uint64(free)] = cells.values[np.uint64(i)]
            free += 1
    cells.used[VALUES_USED] = free


@borrowing
@kernel
def fill_columns(
    cells: Cells,
    states: States,
    rules: Index,
    steps: Steps,
    leaves: Leaves,
    mask: Mask,
    scratch: Scratch,
    first: int,
    mode: int,
) -> int:
    """Fill some columns, while there is room for a whole row for every state. Returns the next one."""
    count, used, last = len(states.symbol), cells.used, min(first + COLUMNS_A_CALL, len(cells.row_of))
    enough = used[VALUES_USED] + _VALUES_A_CALL
    for end in range(first, last):
        is_full = used[VALUES_USED] + count * end > len(cells.values) or used[ROWS_USED] + count > len(
            cells.rows
        )
        if is_full or used[VALUES_USED] > enough:
            return end
        _fill_column(cells, states, rules, steps, leaves, mask, scratch, end, mode)
    return last
