"""Figures as SVG. Light colours are attributes, which slide programs read; a style sheet has the dark."""

from collections.abc import Sequence
from html import escape

from likeliest.explain.drawing.figure import Figure, Item, Link, Node, frame_of, marks_of
from likeliest.explain.drawing.lettering import visible
from likeliest.explain.drawing.marks import COLOURS, Box, Mark, Pen, Text

FONT = "Helvetica, Arial, 'Liberation Sans', sans-serif"
DARK_STYLE = "@media (prefers-color-scheme: dark){{{}}}".format(
    "".join(
        f".likeliest .f-{name}{{fill:{dark}}}.likeliest .s-{name}{{stroke:{dark}}}"
        for name, (_, dark) in COLOURS.items()
    )
)


def safe(text: str) -> str:
    return escape(visible(text))


def svg_of(figures: Sequence[Figure], alone: bool = True) -> str:
    """The figures, one below another. Unless it stands `alone`, a page supplies the style and the script."""
    parts, width, height = [], 0.0, 0.0
    for figure in figures:
        items = figure.layers()
        left, top, own_width, own_height = frame_of(items)
        numbers = {item.key: n for n, item in enumerate(items) if isinstance(item, Node)}
        parts.append(f'<g transform="translate({-left:.1f} {height - top:.1f})">')
        parts += [_item(item, numbers, alone) for item in items]
        parts.append("</g>")
        width, height = max(width, own_width), height + own_height
    size = f'width="{width:.0f}" height="{height:.0f}"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="likeliest" {size} '
        f'viewBox="0 0 {width:.0f} {height:.0f}" '
        f'font-family="{FONT}" role="{"img" if alone else "group"}" aria-label="{safe(figures[0].title)}">'
    )
    style = [f"<style>{DARK_STYLE}</style>"] if alone else []
    paper = f'<rect {size} rx="8" {_paint(Pen(fill="paper"))}/>'
    return "\n".join([head, *style, paper, *filter(None, parts), "</svg>\n"])


def _item(item: Item, numbers: dict[object, int], alone: bool) -> str:
    drawn = "".join(map(_mark, marks_of(item)))
    if not (drawn and isinstance(item, Node | Link)):
        return drawn
    attributes = f'class="{type(item).__name__.lower()} {item.role}"'
    if item.step is not None and not alone:
        attributes += f' data-step="{item.step}"'
    if isinstance(item, Node) and item.note:
        lines = "\n".join(map(safe, item.note))
        drawn = f"<title>{lines}</title>{drawn}"
        attributes += "" if alone else f' data-node="{numbers[item.key]}" tabindex="0" role="button"'
    elif isinstance(item, Link) and not alone:
        attributes += f' data-into="{numbers.get(item.target)}"'
    return f"<g {attributes}>{drawn}</g>"


def _mark(mark: Mark) -> str:
    if isinstance(mark, Text):
        weight = ' font-weight="bold"' if mark.bold else ""
        place = f'x="{mark.x:.1f}" y="{mark.baseline:.1f}" text-anchor="{mark.anchor}"'
        paint = _paint(Pen(fill=mark.colour))
        return f'<text {place} font-size="{mark.size}"{weight} {paint}>{safe(mark.text)}</text>'
    if isinstance(mark, Box):
        x, y = mark.corners()[0]
        size = f'width="{mark.width:.1f}" height="{mark.height:.1f}" rx="{mark.radius:g}"'
        return f'<rect x="{x:.1f}" y="{y:.1f}" {size} {_paint(mark.pen)}/>'
    first, *rest = (f"{x:.1f},{y:.1f}" for x, y in mark.points)
    return f'<path d="M{first}{"C" if mark.curved else "L"}{" ".join(rest)}" {_paint(mark.pen)}/>'


def _paint(pen: Pen) -> str:
    classes = " ".join(f"{kind}-{name}" for kind, name in (("f", pen.fill), ("s", pen.stroke)) if name)
    paint = f'class="{classes}" fill="{COLOURS[pen.fill][0] if pen.fill else "none"}"'
    if pen.stroke:
        paint += f' stroke="{COLOURS[pen.stroke][0]}" stroke-width="{pen.width:g}"'
    return paint + (' stroke-dasharray="5 4"' if pen.dashed else "")
