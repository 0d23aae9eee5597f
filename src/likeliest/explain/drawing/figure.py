"""A picture as nodes, links and loose marks. A role says what a thing means, and so how it looks."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from likeliest.explain.drawing.lettering import width_of
from likeliest.explain.drawing.marks import Box, Mark, Path, Pen, Point, Text, bounds_of

MARGIN = 16
PAGE_WIDTH = 1080

NODE_PENS = {
    "plain": Pen("line", "panel"),
    "best": Pen("blue", "paleblue", 2),
    "rival": Pen("orange", "paleorange", 2),
    "shared": Pen("green", "palegreen", 2),
    "zero": Pen("faint", "paper", dashed=True),
    "bare": Pen(),
    "dot": Pen(None, "muted"),
}
LINK_PENS = {
    "plain": Pen("line", width=1.3),
    "faint": Pen("faint", width=1.1),
    "pointer": Pen("muted", width=1.7),
    "best": Pen("blue", width=3),
    "rival": Pen("orange", width=3),
    "shared": Pen("green", width=3),
    "blocked": Pen("orange", width=1.5, dashed=True),
    "unused": Pen(),  # Drawn only on a blank handout, where its absence would give an answer away.
}
_FACES = {"title": (15, "ink", True), "plain": (14, "ink", False), "small": (12, "muted", False)}


class Line(NamedTuple):
    """A line of text in a node. `face` is "title", "plain" or "small"."""

    text: str
    face: str = "plain"


def size_of(lines: Sequence[Line]) -> tuple[float, float]:
    """The width and height of a box that holds these lines."""
    widths = [width_of(text, _FACES[face][0], _FACES[face][2]) for text, face in lines]
    return max(widths, default=0) + 20, sum(_FACES[face][0] + 5 for _, face in lines) + 12


class Node(NamedTuple):
    """`step` is when it appears, for a reader who steps through. `note` is what a click on it shows."""

    key: Hashable
    x: float
    y: float
    width: float
    height: float
    lines: Sequence[Line]
    role: str = "plain"
    step: int | None = None
    note: Sequence[str] = ()

    def marks(self) -> Iterator[Mark]:
        yield Box(self.x, self.y, self.width, self.height, NODE_PENS[self.role], min(7, self.height / 2))
        y = self.y - size_of(self.lines)[1] / 2 + 6
        for text, face in self.lines:
            size, colour, bold = _FACES[face]
            dim = self.role == "zero"
            if text:
                yield Text(
                    self.x, y + (size + 5) / 2, text, size, "muted" if dim else colour, bold and not dim
                )
            y += size + 5

    def side(self, sign: int) -> Point:
        """The middle of its left (-1) or right (1) side."""
        return self.x + sign * self.width / 2, self.y


class Link(NamedTuple):
    """From one node's key to another's, along points as in `Path`."""

    source: Hashable
    target: Hashable
    points: Sequence[Point]
    role: str = "plain"
    step: int | None = None
    curved: bool = False
    arrow: bool = True
    backwards: bool = False
    label: Text | None = None

    def marks(self) -> Iterator[Mark]:
        pen = LINK_PENS[self.role]
        if not pen.stroke:
            return
        if not self.arrow:
            yield Path(self.points, pen, self.curved)
            return
        points = self.points[::-1] if self.backwards else self.points
        (x, y), tip = points[-2:]
        length, angle = 6 + 1.7 * pen.width, math.atan2(tip[1] - y, tip[0] - x)

        def back(distance: float, turn: float = 0) -> Point:
            return tip[0] - distance * math.cos(angle + turn), tip[1] - distance * math.sin(angle + turn)

        yield Path([*points[:-1], back(0.8 * length)], pen, self.curved)
        yield Path([tip, back(length, 0.4), back(length, -0.4)], Pen(fill=pen.stroke))


Item: TypeAlias = Node | Link | Mark


def marks_of(item: Item) -> list[Mark]:
    return list(item.marks()) if isinstance(item, Node | Link) else [item]


def label_box(label: Text) -> Box:
    """The patch of paper that keeps lines out of a link's label."""
    return Box(label.x, label.y, width_of(label.text, label.size) + 8, label.size + 5, Pen(fill="paper"), 5)


@dataclass(frozen=True)
class Figure:
    """`flow` is "LR" or "TB" if Graphviz may place the nodes afresh. `key` has (role or "", meaning)."""

    title: str
    items: Sequence[Item]
    flow: str | None = None
    key: Sequence[tuple[str, str]] = field(default=())

    def layers(self) -> list[Item]:
        """All that is drawn, from the back to the front."""
        links = sorted(
            (item for item in self.items if isinstance(item, Link)),
            key=lambda link: LINK_PENS[link.role].width,
        )
        labels = [mark for link in links if link.label for mark in (label_box(link.label), link.label)]
        items: list[Item] = [*links, *labels, *(item for item in self.items if not isinstance(item, Link))]
        left, top, width, height = bounds_of(mark for item in items for mark in marks_of(item))
        x, y = left, top + height + 24
        for role, meaning in self.key:
            needed = width_of(meaning, 12) + (56 if role else 0)
            if x > left and x + needed > left + max(width, 480):
                x, y = left, y + 20
            if role:
                items.append(Path([(x, y), (x + 24, y)], LINK_PENS[role]))
            items.append(Text(x + (31 if role else 0), y, meaning, 12, "muted", anchor="start"))
            x += needed
        return items


def frame_of(items: Sequence[Item]) -> tuple[float, float, float, float]:
    return bounds_of((mark for item in items for mark in marks_of(item)), MARGIN)


def bands(widths: Sequence[float], shared: int = 1) -> Iterator[range]:
    """Break columns into runs that fit a page. Each run begins with the last `shared` of the one before."""
    room, first = PAGE_WIDTH, 0
    if sum(widths) <= 1.25 * room:
        room *= 2
    while True:
        last = min(first + shared + 1, len(widths))
        while last < len(widths) and sum(widths[first : last + 1]) <= room:
            last += 1
        yield range(first, last)
        if last == len(widths):
            return
        first = last - shared
