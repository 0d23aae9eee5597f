"""A tree, with each parent centred over its children, and subtrees as close as they can be."""

from collections.abc import Hashable
from typing import Any, NamedTuple

from likeliest.explain.drawing.figure import Item, Line, Link, Node
from likeliest.explain.drawing.lettering import name_of, width_of
from likeliest.trees import Tree

LEVEL = 50
_HEIGHT, _GAP = 26, 10


class Shape(NamedTuple):
    """Offsets are from the root. `edges` bound the leaves, to keep words in order, and then each level."""

    line: Line
    role: str
    width: float
    edges: list[tuple[float, float]]
    below: list[tuple[float, "Shape"]]

    @property
    def left(self) -> float:
        return min(left for left, _ in self.edges)

    @property
    def extent(self) -> float:
        return max(right for _, right in self.edges) - self.left


def shape_of(tree: Tree, role: str) -> Shape:
    def shape(node: Tree, children: list[Any]) -> Shape:
        shapes = [
            _joined(Line(name_of(child), "title"), "bare", []) if isinstance(child, str) else child
            for child in children
        ]
        return _joined(Line(name_of(node.label)), role if children else "zero", shapes)

    whole = tree.fold(shape)
    # The Penn Treebank's outer bracket has no label, and says nothing.
    return whole.below[0][1] if not tree.label and len(whole.below) == 1 else whole


def _joined(line: Line, role: str, children: list[Shape]) -> Shape:
    width = width_of(line.text, 15, True) + 4 if role == "bare" else max(width_of(line.text, 14) + 14, 28)
    if not children:
        return Shape(line, role, width, [(-width / 2, width / 2)] * 2, [])
    edges: list[tuple[float, float]] = []
    offsets = []
    for child in children:
        pairs = list(zip(edges, child.edges, strict=False))
        offset = max((right + _GAP - left for (_, right), (left, _) in pairs), default=0)
        moved = [(left + offset, right + offset) for left, right in child.edges]
        edges = [(old[0], new[1] + offset) for old, new in pairs] + max(edges, moved, key=len)[len(pairs) :]
        offsets.append(offset)
    middle = (offsets[0] + offsets[-1]) / 2
    leaves, *levels = ((left - middle, right - middle) for left, right in edges)
    below = [(x - middle, child) for x, child in zip(offsets, children, strict=True)]
    return Shape(line, role, width, [leaves, (-width / 2, width / 2), *levels], below)


def tree_items(shape: Shape, left: float = 0, name: Hashable = None) -> list[Item]:
    """`name` keeps apart the nodes of trees that share a figure."""
    items: list[Item] = []
    placed = [(shape, left - shape.left, 0.0)]
    for number, (own, x, y) in enumerate(placed):
        items.append(Node((name, number), x, y, own.width, _HEIGHT, [own.line], own.role))
        for offset, child in own.below:
            points = [(x, y + _HEIGHT / 2), (x + offset, y + LEVEL - _HEIGHT / 2)]
            items.append(Link((name, number), (name, len(placed)), points, arrow=False))
            placed.append((child, x + offset, y + LEVEL))
    return items
