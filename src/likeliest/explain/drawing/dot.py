"""Figures as Graphviz graphs. A grid keeps its places; any other graph is left for Graphviz to lay out."""

from collections.abc import Sequence

from likeliest.errors import InputError
from likeliest.explain.drawing.figure import LINK_PENS, NODE_PENS, Figure, Link, Node, frame_of
from likeliest.explain.drawing.lettering import visible
from likeliest.explain.drawing.marks import COLOURS, Pen

# Graphviz reads entities and backslashes even inside quotes.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})


def dot_of(figures: Sequence[Figure]) -> str:
    """One graph. The bands of a long figure are joined again, unless they keep their places."""
    flow, drop = figures[0].flow, 0.0
    nodes: dict[object, str] = {}
    links: dict[tuple[object, object], str] = {}
    for number, figure in enumerate(figures):
        band = 0 if flow else number
        for item in figure.items:
            if isinstance(item, Node):
                nodes[band, item.key] = _node(item, None if flow else drop)
            elif isinstance(item, Link) and LINK_PENS[item.role].stroke:
                links[(band, item.source), (band, item.target)] = _link(item)
        drop += frame_of(figure.layers())[3]
    if not nodes:
        raise InputError("a plot is not a graph, so it has no DOT form", "write it as .svg, .html or .tex")
    numbers = {key: n for n, key in enumerate(nodes)}
    notes = [meaning for figure in figures for role, meaning in figure.key if not role]
    lines = [
        f"rankdir={flow}" + "; ordering=out" * (flow == "TB") if flow else "layout=neato; inputscale=72",
        f'fontname="Helvetica"; fontsize=11; label={_quoted(*notes)}',
        'node [shape=box, fontname="Helvetica", fontsize=12]; edge [fontname="Helvetica", fontsize=11]',
        *(f"n{numbers[key]} [{attributes}]" for key, attributes in nodes.items()),
        *(
            f"n{numbers[source]} -> n{numbers[target]} [{attributes}]"
            for (source, target), attributes in links.items()
        ),
    ]
    return f"digraph {_quoted(figures[0].title)} {{\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def _node(node: Node, drop: float | None) -> str:
    pen, label = NODE_PENS[node.role], _quoted(*(line.text for line in node.lines))
    shape = {"dot": "shape=point, width=0.1", "bare": "shape=plain"}.get(node.role, 'style="rounded,filled"')
    place = "" if drop is None else f', pos="{node.x:.0f},{-node.y - drop:.0f}!", width={node.width / 72:.2f}'
    return f"label={label}, {shape}{_paint(pen)}{place}"


def _link(link: Link) -> str:
    pen = LINK_PENS[link.role]
    label = f", label={_quoted(link.label.text)}" if link.label else ""
    dashes = ", style=dashed" if pen.dashed else ""
    direction = "none" if not link.arrow else "back" if link.backwards else "forward"
    return f"dir={direction}{_paint(pen)}{dashes}{label}"


def _paint(pen: Pen) -> str:
    stroke = f', color="{COLOURS[pen.stroke][0]}", penwidth={pen.width:g}' if pen.stroke else ""
    return stroke + (f', fillcolor="{COLOURS[pen.fill][0]}"' if pen.fill else "")


def _quoted(*lines: str) -> str:
    return '"' + "\\n".join(visible(line).translate(_ESCAPES) for line in lines) + '"'
