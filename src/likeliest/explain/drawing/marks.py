"""The three marks that SVG and TikZ are asked to draw. Units are pixels, and y grows downwards."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from likeliest.explain.drawing.lettering import width_of

Point: TypeAlias = tuple[float, float]

# Each colour on a light page and on a dark one. Blue and orange stay apart for colour-blind readers.
COLOURS = {
    "paper": ("#ffffff", "#14181f"),
    "panel": ("#f4f6f9", "#202631"),
    "ink": ("#1b2330", "#e9edf3"),
    "muted": ("#5b6676", "#a3aebe"),
    "line": ("#8792a3", "#768296"),
    "faint": ("#cdd3dc", "#3b4453"),
    "blue": ("#1a62c9", "#72b0ff"),
    "paleblue": ("#e1edfe", "#183154"),
    "orange": ("#bd5200", "#ffab5e"),
    "paleorange": ("#ffeedd", "#452b13"),
    "green": ("#14784b", "#63d29c"),
    "palegreen": ("#dff5e9", "#143a2a"),
}


class Text(NamedTuple):
    """`y` is the middle of the line. `anchor` is "start", "middle" or "end"."""

    x: float
    y: float
    text: str
    size: int = 14
    colour: str = "ink"
    bold: bool = False
    anchor: str = "middle"

    @property
    def baseline(self) -> float:
        return self.y + 0.35 * self.size

    def corners(self) -> list[Point]:
        width = width_of(self.text, self.size, self.bold)
        left = self.x - width * {"start": 0, "middle": 0.5, "end": 1}[self.anchor]
        return [(left, self.y - 0.6 * self.size), (left + width, self.y + 0.6 * self.size)]


class Pen(NamedTuple):
    stroke: str | None = None
    fill: str | None = None
    width: float = 1
    dashed: bool = False


class Box(NamedTuple):
    """Around its centre."""

    x: float
    y: float
    width: float
    height: float
    pen: Pen
    radius: float = 7

    def corners(self) -> list[Point]:
        return [(self.x + side * self.width / 2, self.y + side * self.height / 2) for side in (-1, 1)]


class Path(NamedTuple):
    """Straight lines through the points or, if `curved`, cubic Béziers: two controls and an end for each."""

    points: Sequence[Point]
    pen: Pen
    curved: bool = False

    def corners(self) -> Sequence[Point]:
        if not self.curved:
            return self.points
        pieces = (self.points[n : n + 4] for n in range(0, len(self.points) - 1, 3))
        return [along(piece, share / 4) for piece in pieces for share in range(5)]


Mark: TypeAlias = Text | Box | Path


def along(curve: Sequence[Point], share: float) -> Point:
    """A point of one cubic Bézier curve."""
    rest = 1 - share
    a, b, c, d = rest**3, 3 * rest**2 * share, 3 * rest * share**2, share**3
    (x0, y0), (x1, y1), (x2, y2), (x3, y3) = curve
    return a * x0 + b * x1 + c * x2 + d * x3, a * y0 + b * y1 + c * y2 + d * y3


def bounds_of(marks: Iterable[Mark], margin: float = 0) -> tuple[float, float, float, float]:
    """Left, top, width and height."""
    xs, ys = zip(*(corner for mark in marks for corner in mark.corners()), strict=True)
    return min(xs) - margin, min(ys) - margin, max(xs) - min(xs) + 2 * margin, max(ys) - min(ys) + 2 * margin
