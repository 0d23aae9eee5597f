"""A trellis: a column of states under each observation, with the links that each cell was made from."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from likeliest.explain.cells import Cells
from likeliest.explain.drawing.figure import Figure, Item, Line, Link, Node, bands, size_of
from likeliest.explain.drawing.lettering import Answer, name_of
from likeliest.explain.drawing.marks import Point

_COLUMN_GAP, _ROW_GAP = 60, 14
_LONGEST_SUMMARY, _LONGEST_VALUE = 34, 10

Key = tuple[int, Any]


def trellis_figures(cells: Cells, title: str) -> list[Figure]:
    return list(_Layout(cells).figures(title))


class _Layout:
    def __init__(self, cells: Cells) -> None:
        self.cells, self.trellis, self.columns = cells, cells.trellis, cells.columns
        self.best = self.trellis.best_steps(self.columns[-1]) if cells.table == "viterbi" else set()
        self.on_best = {key for t, other, state in self.best for key in ((t, state), (t - 1, other))}
        keys = [(t, state) for t in self.columns for state in cells.rows(t)]
        worked = [key for key in keys if cells.is_result(key[0]) or not cells.is_edge(key[0])]
        summaries = {key: cells.summary(*key) if cells.whole else "" for key in worked}
        brief = max(map(len, summaries.values())) <= _LONGEST_SUMMARY
        self.lines = {key: [Line(cells.name(*key))] for key in keys}
        # A real corpus gives fractions of many digits, which nobody can compare at a glance.
        long = (
            not cells.whole
            and max(len(cells.notation.number(cells.value(*key))) for key in worked) > _LONGEST_VALUE
        )
        notation = cells.notation._replace(decimals=cells.notation.decimals or long)
        for key in worked:
            summary = [Line(Answer(summaries[key]), "small")] if brief and summaries[key] else []
            value = Line(notation.answer(cells.value(*key)), "title")
            self.lines[key] = [Line(cells.name(*key), "small"), *summary, value]
        self._usual = "plain" if cells.whole else "faint"
        if cells.table == "viterbi":
            self._usual = "faint" if cells.whole else "unused"
        self.height = max(size_of(lines)[1] for lines in self.lines.values())
        self.widths = {t: self._width(t) for t in self.columns}

    def _heading(self, position: int) -> list[Line]:
        return (
            []
            if self.cells.is_edge(position)
            else [Line(name_of(self.trellis.observations[position]), "title")]
        )

    def _width(self, position: int) -> float:
        texts = [
            self._heading(position),
            *(self.lines[position, state] for state in self.cells.rows(position)),
        ]
        return max(44 if self.cells.is_edge(position) else 84, *(size_of(lines)[0] for lines in texts))

    def _step(self, position: int) -> int:
        if self.cells.table == "backward":
            return self.cells.positions.stop - position
        return position + 1 - self.cells.positions.start

    def figures(self, title: str) -> Iterator[Figure]:
        roles: set[str] = set()
        for band in bands([self.widths[t] + _COLUMN_GAP for t in self.columns]):
            positions = self.columns[band.start : band.stop]
            nodes = dict(self._nodes(positions))
            links = [link for key in nodes for link in self._links(key, nodes)]
            roles |= {link.role for link in links}
            items: list[Item] = [*self._headings(positions), *nodes.values(), *links]
            yield Figure(title, items, key=self._key(roles) if band.stop == len(self.columns) else ())

    def _centres(self, positions: range) -> dict[int, float]:
        lefts = accumulate((self.widths[t] + _COLUMN_GAP for t in positions), initial=0.0)
        return {t: left + self.widths[t] / 2 for t, left in zip(positions, lefts, strict=False)}

    def _headings(self, positions: range) -> Iterator[Node]:
        for t, x in self._centres(positions).items():
            if lines := self._heading(t):
                yield Node(("word", t), x, -self.height / 2 - 20, self.widths[t], 30, lines, "bare")

    def _nodes(self, positions: range) -> Iterator[tuple[Key, Node]]:
        cells, depth = self.cells, max(len(self.cells.rows(t)) for t in positions)
        for t, x in self._centres(positions).items():
            for row, state in enumerate(cells.rows(t)):
                key, worked = (t, state), len(self.lines[t, state]) > 1
                y = (row + (depth - len(cells.rows(t))) / 2) * (self.height + _ROW_GAP)
                role = (
                    "best" if key in self.on_best else "zero" if worked and not cells.value(*key) else "plain"
                )
                height, note = (self.height, cells.working(*key)) if worked else (32, [])
                yield key, Node(key, x, y, self.widths[t], height, self.lines[key], role, self._step(t), note)

    def _links(self, key: Key, nodes: dict[Key, Node]) -> Iterator[Link]:
        cells, (position, state), node = self.cells, key, nodes[key]
        if not node.note:
            return
        beside, pointers = cells.neighbour(position), cells.pointers(*key)
        used = cells.sources(*key)
        for other in cells.rows(beside) if beside in self.columns else []:
            if (source := nodes.get((beside, other))) is None:
                continue
            role = self._usual if other in used else "unused"
            if other in pointers:
                role = "best" if (position, other, state) in self.best else "pointer"
            elif self._is_blocked(source, position, state):
                role = "blocked"
            points, arrow = [_port(source, node), _port(node, source)], role not in ("faint", "unused")
            yield Link(source.key, key, points, role, node.step, arrow=arrow, backwards=other in pointers)

    def _is_blocked(self, source: Node, position: int, state: Any) -> bool:
        if self.cells.table == "backward" or position != self.trellis.no_path_at or source.role == "zero":
            return False
        return state is None or state in self.trellis.emitting(position)

    def _key(self, roles: set[str]) -> list[tuple[str, str]]:
        meanings = {
            "best": "best path" if self.trellis.best.ties in (1, None) else "best paths, which tie",
            "pointer": "back-pointer",
            "faint": "candidate that lost" if self.cells.table == "viterbi" else "term of a sum",
            "blocked": "transition with probability 0",
        }
        key = [(role, meaning) for role, meaning in meanings.items() if role in roles]
        return key + [("", note) for note in self.cells.left_out()]


def _port(node: Node, other: Node) -> Point:
    """Links fan out along a side, so that their arrowheads stay apart."""
    x, y = node.side(1 if other.x > node.x else -1)
    rise = other.y - y
    return x, y + 0.5 * node.height * rise / (abs(rise) + 2 * node.height)
