"""A state diagram: states on a ring, with a labelled arrow for each transition."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import combinations, count

import numpy as np

from likeliest._arrays import Floats
from likeliest.explain.drawing.figure import Item, Line, Link, Node, label_box, size_of
from likeliest.explain.drawing.marks import Box, Point, Text, along

_SAMPLES = 60
_LEAST_GAP = 110


def ring(
    states: Mapping[Hashable, Sequence[Line]], arrows: Sequence[tuple[Hashable, Hashable, str]]
) -> list[Item]:
    """The first state stands at the left. A state of one plain line, such as the start, is drawn small."""
    states = {key: states[key] for key in _untangled(list(states), [arrow[:2] for arrow in arrows])}
    nodes = next(
        nodes for radius in count(90 + 2 * len(arrows), 10) if _are_apart(nodes := _placed(states, radius))
    )
    pairs = {(source, target) for source, target, _ in arrows}
    curves = [
        _loop(nodes[source])
        if source == target
        else _arc(nodes[source], nodes[target], (target, source) in pairs, nodes)
        for source, target, _ in arrows
    ]
    samples = [[along(curve, n / _SAMPLES) for n in range(_SAMPLES + 1)] for curve in curves]
    taken = list(map(_box, nodes.values()))
    items: list[Item] = list(nodes.values())
    for (source, target, text), curve, own in zip(arrows, curves, samples, strict=True):
        label = _label(
            text, own, taken, np.reshape([other for other in samples if other is not own], (-1, 2))
        )
        taken.append(label_box(label))
        items.append(Link(source, target, curve, "plain", curved=True, label=label))
    return items


def _untangled(order: list[Hashable], pairs: list[tuple[Hashable, Hashable]]) -> list[Hashable]:
    """Swap states, but for the first, while that leaves fewer arrows crossing."""

    def crossings(order: list[Hashable]) -> int:
        chords = [sorted(map(order.index, pair)) for pair in pairs]
        return sum(a < c < b < d for a, b in chords for c, d in chords)

    while True:
        swaps = combinations(order[1:], 2)
        best = min([order, *([{a: b, b: a}.get(key, key) for key in order] for a, b in swaps)], key=crossings)
        if best is order:
            return order
        order = best


def _placed(states: Mapping[Hashable, Sequence[Line]], radius: float) -> dict[Hashable, Node]:
    nodes = {}
    for n, (key, lines) in enumerate(states.items()):
        angle, (width, height) = 2 * math.pi * n / len(states), size_of(lines)
        x, y = -1.35 * radius * math.cos(angle), -0.9 * radius * math.sin(angle)
        is_state = lines[0].face == "title"
        nodes[key] = Node(
            key, x, y, max(width, 76 * is_state), height, lines, "best" if is_state else "plain"
        )
    return nodes


def _box(node: Node) -> Box:
    box = next(node.marks())
    assert isinstance(box, Box)
    return box


def _are_apart(nodes: dict[Hashable, Node]) -> bool:
    return all(_gap(_box(a), _box(b)) >= _LEAST_GAP for a, b in combinations(nodes.values(), 2))


def _gap(a: Box, b: Box) -> float:
    return max(abs(a.x - b.x) - (a.width + b.width) / 2, abs(a.y - b.y) - (a.height + b.height) / 2)


def _holds(box: Box | Node, point: Point, margin: float = 0) -> bool:
    return abs(point[0] - box.x) < box.width / 2 + margin and abs(point[1] - box.y) < box.height / 2 + margin


def _border(node: Node, angle: float) -> Point:
    dx, dy = math.cos(angle), math.sin(angle)
    reach = 1 / max(abs(dx) / (node.width / 2 + 2), abs(dy) / (node.height / 2 + 2))
    return node.x + reach * dx, node.y + reach * dy


def _moved(point: Point, angle: float, distance: float) -> Point:
    return point[0] + distance * math.cos(angle), point[1] + distance * math.sin(angle)


def _loop(node: Node) -> list[Point]:
    """On the side that faces away from the ring."""
    sideways = abs(node.x) > 2.5 * abs(node.y)
    outwards = math.atan2(0, node.x) if sideways else math.atan2(node.y, 0)
    reach = 105 if sideways else 78  # A label is wider than it is high.
    first, last = (_moved(_border(node, outwards), outwards + math.pi / 2, side * 13) for side in (-1, 1))
    return [first, _moved(first, outwards - 0.6, reach), _moved(last, outwards + 0.6, reach), last]


def _arc(source: Node, target: Node, returns: bool, nodes: dict[Hashable, Node]) -> list[Point]:
    """Bent if another arrow comes back, or as far as it takes to clear the other states."""
    heading = math.atan2(target.y - source.y, target.x - source.x)

    def bent(turn: float) -> list[Point]:
        leaving, arriving = heading - turn, heading + math.pi + turn
        first, last = _border(source, leaving), _border(target, arriving)
        reach = math.dist(first, last) / 3
        return [first, _moved(first, leaving, reach), _moved(last, arriving, reach), last]

    def is_clear(curve: list[Point]) -> bool:
        points = [along(curve, n / 20) for n in range(21)]
        others = (node for node in nodes.values() if node not in (source, target))
        return not any(_holds(node, point, 8) for node in others for point in points)

    least = min(0.34, 70 / math.dist(source[1:3], target[1:3])) if returns else 0
    return next(
        filter(is_clear, (bent(least + extra) for extra in (0, 0.15, -0.15, 0.3, -0.3, 0.5))), bent(least)
    )


def _label(text: str, own: list[Point], taken: list[Box], others: Floats) -> Text:
    """On its own line: clear of states and labels, then of other lines, then near the middle."""

    def choices() -> Iterator[tuple[float, Text]]:
        for n in range(10, _SAMPLES - 11, 2):
            box = label_box(label := Text(*own[n], text, 13))
            overlaps = sum(_gap(box, other) < 3 for other in taken)
            crossed = int((abs(others - box[:2]) < (box.width / 2 + 4, box.height / 2 + 4)).all(axis=1).sum())
            yield 1000 * overlaps + 10 * crossed + abs(n - _SAMPLES / 2) / 3, label

    return min(choices())[1]
