"""A document as HTML that needs no other file: a whole page, or a fragment for a notebook."""

from pathlib import Path

from likeliest.explain.drawing.document import Block, Document, Picture, Table, Working
from likeliest.explain.drawing.figure import Node
from likeliest.explain.drawing.marks import COLOURS
from likeliest.explain.drawing.svg import DARK_STYLE, FONT, safe, svg_of

_NO_NETWORK = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'"
_CONTROLS = (
    '<div class="controls"><button data-move="first">Start</button><button data-move="back">Back</button>'
    '<button data-move="next">Next</button><button data-move="all">Show all</button><span></span></div>'
)


def page_of(document: Document) -> str:
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_NO_NETWORK}">\n'
        f'<title>{safe(document.title)}</title>\n</head>\n<body class="likeliest" style="margin:0">\n'
        f"{fragment_of(document)}</body>\n</html>\n"
    )


def fragment_of(document: Document) -> str:
    light, dark = ("".join(f"--{name}:{pair[n]};" for name, pair in COLOURS.items()) for n in (0, 1))
    colours = f".likeliest{{{light}--font:{FONT}}}@media (prefers-color-scheme: dark){{.likeliest{{{dark}}}}}"
    style, script = (Path(__file__).with_suffix(suffix).read_text("utf-8") for suffix in (".css", ".js"))
    # Those two classes keep a notebook from reading a pair of dollar signs as mathematics.
    parts = [
        f"<style>{colours}{DARK_STYLE}\n{style}</style>",
        '<div class="likeliest sheet tex2jax_ignore mathjax_ignore">',
    ]
    parts.append(f"<h1>{safe(document.title)}</h1>")
    for section in document.sections:
        if blocks := section.blocks():
            parts.append(f'<section data-name="{safe(section.name)}"><h2>{safe(section.title)}</h2>')
            parts += [*map(_block, blocks), "</section>"]
    return "\n".join([*parts, "</div>", f"<script>\n{script}</script>\n"])


def _block(block: Block) -> str:
    if isinstance(block, Table):
        return _table(block)
    if isinstance(block, Picture):
        return _picture(block)
    if isinstance(block, Working):
        lines = "<pre>{}</pre>".format("\n".join(map(safe, block.lines)))
        return f"<details><summary>All the arithmetic</summary>{lines}</details>" if block.folded else lines
    return f"<p>{safe(block)}</p>"


def _table(table: Table) -> str:
    def row(cells: list[str], tag: str) -> str:
        kinds = ["" if n < table.names else ' class="number"' for n in range(len(cells))]
        return (
            "<tr>"
            + "".join(f"<{tag}{kind}>{safe(cell)}</{tag}>" for kind, cell in zip(kinds, cells, strict=True))
            + "</tr>"
        )

    head = row(list(table.headings), "th") if table.headings else ""
    body = "\n".join(row(list(cells), "td") for cells in table.rows)
    return f'<div class="wide"><table class="{"grid" if head else "facts"}">{head}\n{body}</table></div>'


def _picture(picture: Picture) -> str:
    figures = picture.figures()
    nodes = [item for figure in figures for item in figure.items if isinstance(item, Node)]
    controls = _CONTROLS if any(node.step for node in nodes) else ""
    note = '<pre class="note" aria-live="polite">Click a box to see its arithmetic.</pre>'
    drawn = "".join(f'<div class="wide">{svg_of([figure], alone=False)}</div>' for figure in figures)
    return f"<figure>{controls}{drawn}{note if any(node.note for node in nodes) else ''}</figure>"
