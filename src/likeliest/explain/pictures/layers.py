"""A directed graph in layers from left to right, with a box on each arc (after Sugiyama and others, 1981)."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from likeliest.explain.drawing.figure import Item, Line, Link, Node, bands, size_of
from likeliest.explain.drawing.marks import Point
from likeliest.explain.pictures.lanes import heights_of

_COLUMN_GAP = 30


class Arc(NamedTuple):
    """Between numbered nodes. One that does not lead to a higher number is drawn going back."""

    source: int
    target: int
    lines: Sequence[Line]
    role: str
    note: Sequence[str]


def layered(arcs: Sequence[Arc], names: dict[int, str]) -> Iterator[list[Item]]:
    """The items of each band of the picture."""
    layout = _Layout(arcs, names)
    widths = [max(layout.nodes[key].width for key in layer) + _COLUMN_GAP for layer in layout.layers]
    # A band ends at a layer of nodes, so bands are made of pairs of layers.
    for band in bands([widths[0], *map(sum, zip(widths[1::2], widths[2::2], strict=False))]):
        last = len(widths) if band.stop == (len(widths) + 1) // 2 else 2 * band.stop - 1
        yield list(layout.items(range(2 * band.start, last), widths))


class _Layout:
    """Nodes stand in even layers and boxes in odd ones. An arc has a point in each layer that it crosses."""

    def __init__(self, arcs: Sequence[Arc], names: dict[int, str]) -> None:
        depth = dict.fromkeys(names, 0)
        for low, high in sorted(sorted(arc[:2]) for arc in arcs if arc.source != arc.target):
            depth[high] = max(depth[high], depth[low] + 2)
        self.nodes: dict[Hashable, Node] = {}
        self.depth: dict[Hashable, int] = {}
        for node, name in names.items():
            self._add(node, depth[node], [Line(name, "small")], "plain")
        self.arcs, self.chains = arcs, [self._chain(n, arc) for n, arc in enumerate(arcs)]
        self.layers: list[list[Hashable]] = [[] for _ in range(max(self.depth.values()) + 1)]
        for key, layer in self.depth.items():
            self.layers[layer].append(key)
        links = [pair for chain in self.chains for pair in pairwise(chain)]
        self.ys = heights_of(self.depth, {key: node.height for key, node in self.nodes.items()}, links)

    def _add(
        self, key: Hashable, layer: int, lines: Sequence[Line], role: str, note: Sequence[str] = ()
    ) -> Hashable:
        width, height = size_of(lines) if lines else (0, 0)
        if isinstance(key, int):
            width, height = max(width - 8, 22), 22
        self.nodes[key], self.depth[key] = Node(key, 0, 0, width, height, lines, role, note=note), layer
        return key

    def _chain(self, number: int, arc: Arc) -> list[Hashable]:
        first, last = self.depth[arc.source], self.depth[arc.target]
        between = list(range(first, last, 1 if last > first else -1))[1:] or [first + 1]
        boxed = between[len(between) // 4 * 2]
        keys = [
            self._add((number, n), n, arc.lines if n == boxed else (), arc.role, arc.note) for n in between
        ]
        return [arc.source, *keys, arc.target]

    def items(self, layers: range, widths: list[float]) -> Iterator[Item]:
        lefts = dict(zip(layers, accumulate((widths[n] for n in layers), initial=0.0), strict=False))
        placed = {
            key: self.nodes[key]._replace(x=lefts[n] + widths[n] / 2, y=self.ys[key])
            for n in layers
            for key in self.layers[n]
        }
        yield from (node for node in placed.values() if node.lines)
        for arc, chain in zip(self.arcs, self.chains, strict=True):
            shown = [n for n, key in enumerate(chain) if self.nodes[key].lines]
            for first, last in pairwise(shown):
                route = [placed[key] for key in chain[first : last + 1] if key in placed]
                if len(route) > 1:
                    points = _through(route, [widths[self.depth[node.key]] - _COLUMN_GAP for node in route])
                    if arc.source == arc.target:  # The way there and the way back would be one line.
                        points = [(x, y + (6 if first else -6)) for x, y in points]
                    arrives = route[-1].key == arc.target
                    yield Link(chain[first], chain[last], points, arc.role, curved=True, arrow=arrives)


def _through(route: list[Node], widths: list[float]) -> list[Point]:
    """Level across each layer, so that it passes between the boxes there, and curved in the gaps."""
    sign = 1 if route[-1].x > route[0].x else -1
    stops = [route[0].side(sign)]
    for n, (node, width) in enumerate(zip(route, widths, strict=True)):
        sides = [(node.x + side * sign * width / 2, node.y) for side in (-1, 1)]
        stops += sides[n == 0 : 2 - (n == len(route) - 1)]
    stops.append(route[-1].side(-sign))
    if isinstance(route[-1].key, int):  # An arrowhead needs a level stretch.
        stops[-2] = stops[-1][0] - sign * 9, stops[-1][1]
    points = stops[:1]
    for (x, y), (next_x, next_y) in pairwise(stops):
        if abs(next_x - x) > 0.01:
            points += [((x + next_x) / 2, y), ((x + next_x) / 2, next_y), (next_x, next_y)]
    return points
