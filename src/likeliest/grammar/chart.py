"""A filled chart: gives the kernels their memory, and reads their results."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from likeliest import limits
from likeliest._arrays import Array, Floats, Integers
from likeliest._jit import same_types
from likeliest.grammar import inside, outside
from likeliest.grammar.budget import UNLIMITED, Budget, Exhausted
from likeliest.grammar.graph import check_size
from likeliest.grammar.inside import BASE, BEST, HIGH, LOW, NEVER, STATE, TREE_BOUND, Cells, Mask, Scratch
from likeliest.grammar.outside import NO_SPLIT, Descent, Edges, Visited
from likeliest.grammar.tables import Tables
from likeliest.grammar.words import Readings

Item: TypeAlias = tuple[int, int, int]  # Start, end and state.

A_WORD = -2  # As a split, for an edge whose rule is the number of a reading.

_EVERYTHING = Mask(np.zeros((0, 0, 0), bool), np.zeros((0, 0), np.int32), np.zeros((0, 0), np.int32))
_fill_columns, _edges_into = same_types(inside.fill_columns), same_types(outside.edges_into)
_descend_columns = same_types(outside.descend_columns)


class Ways(NamedTuple):
    """The edges into one item, as in `Edges`, and those from words."""

    rule: Integers
    split: Integers
    score: Floats


class Outside(NamedTuple):
    scores: Floats
    reached: Array
    visited: Visited


def _with_room(array: Array, used: int, wanted: int) -> Array:
    if used + wanted <= len(array):
        return array
    larger = np.empty((min(4 * used, limits.CHART_BYTES // 8) + 2 * wanted, *array.shape[1:]), array.dtype)
    larger[:used] = array[:used]
    return larger


class Chart:
    """Inside scores of every item, by `mode`. Raises `Exhausted` when time or memory runs out."""

    def __init__(
        self,
        tables: Tables,
        readings: Readings,
        size: int,
        mode: int,
        mask: Mask | None = None,
        budget: Budget = UNLIMITED,
    ) -> None:
        check_size(size + 1, limits.PARSED_NODES, "nodes")
        self.tables, self.readings, self.size, self.mode = tables, readings, size, mode
        self.root: Item = (0, size, tables.automaton.start)
        self._steps = tables.best_steps if mode == BEST else tables.sum_steps
        self.leaves, count = readings.leaves(size), tables.state_count
        cells, scratch = self._empty_cells(), self._scratch()
        end = 1
        while end <= size:
            budget.check()
            rows, values = cells.used.tolist()
            if 8 * values + 4 * count * size > limits.CHART_BYTES:
                cause = f"the chart needs more than the limit of {limits.CHART_BYTES >> 20} MB"
                raise Exhausted(cause, "give a shorter sentence, or prune the lattice")
            cells = Cells(
                _with_room(cells.values, values, count * end), _with_room(cells.rows, rows, count), *cells[2:]
            )
            end = _fill_columns(
                cells,
                tables.states,
                tables.upward,
                self._steps,
                self.leaves,
                mask or _EVERYTHING,
                scratch,
                end,
                mode,
            )
        self.cells = cells
        self.score = float(cells.values[self.place(self.root)])

    def _empty_cells(self) -> Cells:
        nodes, symbols, count = self.size + 1, self.tables.symbol_count, self.tables.state_count
        values = np.empty(min(count * nodes * nodes, 2**21))
        rows = np.empty((min(count * nodes, 2**18), 4), np.int32)
        values[0], rows[0] = NEVER, (0, -1, 0, 0)
        by_symbol = np.zeros((2, nodes, symbols), np.int32)
        return Cells(
            values,
            rows,
            np.zeros((nodes, count), np.int32),
            np.ones(nodes + 1, np.int64),
            by_symbol[0],
            by_symbol[1],
            np.ones(2, np.int64),
        )

    def _scratch(self) -> Scratch:
        groups = self.tables.groups if self.mode == TREE_BOUND else self.tables.upward.rule[:0]
        count = int(groups.max(initial=-1)) + 1
        sums, live = np.full(count * (self.size + 1), NEVER), np.empty(self.tables.state_count, np.int32)
        return Scratch(live, groups, sums, np.empty(count, np.int32), np.zeros(count, bool))

    def place(self, item: Item) -> int:
        base, low, high, _ = self.cells.rows[self.cells.row_of[item[1], item[2]]].tolist()
        return int(base + item[0]) if low <= item[0] < high else 0

    def places(self, start: Integers, end: Integers, state: Integers) -> Integers:
        rows = self.cells.rows[self.cells.row_of[end, state]]
        return np.where((rows[:, LOW] <= start) & (start < rows[:, HIGH]), rows[:, BASE] + start, 0)

    def items_at(self, places: Integers) -> tuple[Integers, Integers, Integers]:
        """The start, end and state at each place."""
        table, column = self.cells.rows, self.cells.column
        rows = np.flatnonzero(table[: column[-1], HIGH])
        row = rows[(table[rows, BASE] + table[rows, LOW]).searchsorted(places, "right") - 1]
        return places - table[row, BASE], column.searchsorted(row, "right") - 1, table[row, STATE]

    def items(self) -> Iterator[tuple[Item, float]]:
        """Every item with its inside score, each column in turn."""
        for end in range(1, self.size + 1):
            for row in self.cells.rows[self.cells.column[end] : self.cells.column[end + 1]].tolist():
                for start in range(row[LOW], row[HIGH]):
                    if (score := float(self.cells.values[row[BASE] + start])) > NEVER:
                        yield (start, end, row[STATE]), score

    @cached_property
    def edge_buffer(self) -> Edges:
        """Room for the edges into one item, and for all the unary edges of a cell."""
        return Edges.empty(self.tables.widest * self.size + len(self.tables.downward.rule))

    @cached_property
    def _readings_of(self) -> dict[Item, list[int]]:
        found: dict[Item, list[int]] = {}
        columns = self.readings.start.tolist(), self.readings.end.tolist(), self.readings.state.tolist()
        for number, item in enumerate(zip(*columns, strict=True)):
            found.setdefault(item, []).append(number)
        return found

    def ways(self, item: Item) -> Ways:
        edges = self.edge_buffer
        count = _edges_into(self.cells, self.tables.downward, *item, edges, 0)
        words = self._readings_of.get(item, [])
        if not words:
            return Ways(edges.rule[:count].copy(), edges.split[:count].copy(), edges.score[:count].copy())
        rule, split = (
            [*edges.rule[:count].tolist(), *words],
            [*edges.split[:count].tolist(), *[A_WORD] * len(words)],
        )
        return Ways(
            np.array(rule),
            np.array(split),
            np.concatenate([edges.score[:count], self.readings.weight[words]]),
        )

    def children(self, item: Item, rule: int, split: int) -> tuple[Item, ...]:
        if split == A_WORD:
            return ()
        left = self.tables.downward.left.item(rule)
        if split == NO_SPLIT:
            return ((item[0], item[1], left),)
        return (item[0], split, left), (split, item[1], self.tables.downward.right.item(rule))

    def descent(self) -> Descent:
        """Outside scores that are zero but at the root. There must be a parse."""
        nodes, symbols, states = self.size + 1, self.tables.symbol_count, self.tables.state_count + 1
        scores, reached = np.full(self.cells.used[inside.VALUES_USED], NEVER), np.zeros((nodes, nodes), bool)
        scores[self.place(self.root)], reached[-1, 0] = 0.0, True
        scratch = (np.empty(size, np.int32) for size in (2 * states, states, symbols))
        return Descent(scores, reached, np.empty(symbols), *scratch)

    def outside(self, floor: float = NEVER, budget: Budget = UNLIMITED) -> Outside:
        """Outside scores, through the symbols whose mass reaches `floor`. There must be a parse."""
        tables, work, room = self.tables, self.descent(), 2 * self.tables.symbol_count * self.size
        spans, masses = np.empty((3, room), np.int32), np.empty(room)
        fixed = self.cells, tables.states, tables.downward, self._steps, work, self.edge_buffer
        visited, found = Visited(*spans, masses), []  # type: ignore[call-arg]
        end = self.size
        while end:
            budget.check()
            end, count = _descend_columns(*fixed, visited, end, float(floor), self.mode != BEST)
            found.append((spans[:, :count].copy(), masses[:count].copy()))
        all_spans, all_masses = zip(*found, strict=True)
        visited = Visited(*np.hstack(all_spans), np.concatenate(all_masses))  # type: ignore[call-arg]
        return Outside(work.outside, work.reached, visited)

    def reading_masses(self, outer: Floats) -> Floats:
        """The log weight of the derivations that use each reading, from the outside scores."""
        start, end, state = self.readings.start, self.readings.end, self.readings.state
        return outer[self.places(start, end, state)] + self.readings.weight


def mask_of(visited: Visited, tables: Tables, size: int) -> Mask:
    start, end, symbol, _ = visited
    gate, shape = tables.states.gate[symbol], (size + 1, tables.symbol_count)
    mask = Mask(np.zeros((*shape, size), bool), np.full(shape, size, np.int32), np.zeros(shape, np.int32))
    mask.allowed[end, gate, start] = True
    np.minimum.at(mask.low, (end, gate), start)
    np.maximum.at(mask.high, (end, gate), start + 1)
    return mask
