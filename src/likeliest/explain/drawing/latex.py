"""Figures as TikZ, and a document as LaTeX that pdflatex, xelatex and lualatex all compile."""

import re
from collections.abc import Sequence

from likeliest.explain.drawing.document import BLANK, Block, Document, Picture, Table, Working
from likeliest.explain.drawing.figure import Figure, frame_of, marks_of
from likeliest.explain.drawing.lettering import LEFT_TO_RIGHT, visible, width_of
from likeliest.explain.drawing.marks import COLOURS, Box, Mark, Pen, Text

_POINTS_A_PIXEL = 0.75
_TEXT_WIDTH, _TEXT_HEIGHT = 500, 620  # In points, within both A4 and US letter.
_LONGEST_CELL = 260
_ROWS_TOGETHER = 24

_SYMBOLS = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less", ">": "greater", "|": "bar"}
_SYMBOLS |= {'"': "quotedbl", "'": "quotesingle", "`": "asciigrave", "␣": "visiblespace"}
_MATHS = {"×": r"\times", "≈": r"\approx", "−": "-", "→": r"\rightarrow", "ε": r"\varepsilon", "Σ": r"\Sigma"}
_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {character: rf"\text{name}{{}}" for character, name in _SYMBOLS.items()}
    | {character: rf"\ensuremath{{{command}}}" for character, command in _MATHS.items()}
    | {character: f"{{{character}}}" for character in "[]*"}  # After a row's end these would be options.
    | {"-": "-{}", ",": ",{}", LEFT_TO_RIGHT: ""}
)
_PREAMBLE = r"""\documentclass{article}
\usepackage[margin=18mm]{geometry}
\usepackage{iftex,array,tikz}
\ifPDFTeX
  \usepackage[T1]{fontenc}
  \IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}
  % pdflatex shows a letter that it lacks as its code. For other scripts use lualatex, and set a font below.
  \newcommand\letter[2]{\ifcsname u8:\detokenize{#1}\endcsname\else
    \DeclareUnicodeCharacter{#2}{{\tiny[#2]}}\fi}
\else
  \usepackage{fontspec} % \setsansfont{Noto Sans}
  \newcommand\letter[2]{}
\fi
\newcommand\fitted[1]{\sbox0{#1}\ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi}
\renewcommand\familydefault{\sfdefault}
\setlength\parindent{0pt}
\setlength\parskip{6pt}
\raggedright
"""


def safe(text: str) -> str:
    return r"\rule{0pt}{16pt}\rule{5em}{0.4pt}" if text == BLANK else visible(text).translate(_ESCAPES)


def latex_of(document: Document) -> str:
    parts = [rf"{{\LARGE\bfseries {safe(document.title)}\par}}"]
    for section in document.sections:
        if blocks := section.blocks():
            parts += [rf"\subsection*{{{safe(section.title)}}}", *map(_block, blocks)]
    body = "\n\n".join(parts)
    letters = "".join(
        f"\\letter{{{c}}}{{{ord(c):04X}}}\n" for c in sorted(set(re.findall(r"[^\0-\x7f]", body)))
    )
    return f"{_PREAMBLE}{letters}\\begin{{document}}\n{body}\n\\end{{document}}\n"


def _block(block: Block) -> str:
    if isinstance(block, Table):
        return _table(block)
    if isinstance(block, Picture):
        return tikz_of(block.figures())
    if isinstance(block, Working):
        indents = [len(line) - len(line.lstrip(" ")) for line in block.lines]
        lines = (
            rf"\hspace*{{{n / 2:g}em}}{safe(line[n:])}\par"
            for n, line in zip(indents, block.lines, strict=True)
        )
        return "\n".join([r"{\small\setlength\parskip{0pt}", *lines, "}"])
    return safe(block) + r"\par\nopagebreak[3]"


def _table(table: Table) -> str:
    """Long sentences wrap, and a table that is still wider than the page is shrunk."""
    columns = ""
    for n, cells in enumerate(zip(*table.rows, strict=True)):
        width = max(_LONGEST_CELL, *(width_of(word, 12) for cell in cells for word in cell.split()), 0)
        wraps = max(width_of(cell, 10) for cell in cells) > width
        columns += rf">{{\raggedright\arraybackslash}}p{{{width:.0f}pt}}" if wraps else "lr"[n >= table.names]
    head = [_row(table.headings) + r" \hline"] if table.headings else []
    pages = (table.rows[n : n + _ROWS_TOGETHER] for n in range(0, len(table.rows), _ROWS_TOGETHER))
    bodies = ("\n".join([*head, *map(_row, page)]) for page in pages)
    return "\n\n".join(
        f"\\fitted{{\\begin{{tabular}}{{{columns}}}\n{body}\n\\end{{tabular}}}}" for body in bodies
    )


def _row(cells: Sequence[str]) -> str:
    return " & ".join(map(safe, cells)) + r" \\"


def tikz_of(figures: Sequence[Figure]) -> str:
    """Pictures for a document that loads TikZ, shrunk alike if any is larger than a page."""
    drawn = [figure.layers() for figure in figures]
    frames = [frame_of(items) for items in drawn]
    scale = min(_POINTS_A_PIXEL, *(min(_TEXT_WIDTH / frame[2], _TEXT_HEIGHT / frame[3]) for frame in frames))
    parts = []
    for items, (left, top, width, height) in zip(drawn, frames, strict=True):
        parts.append(rf"\begin{{tikzpicture}}[every node/.style={{inner sep=0, scale={scale:.4f}}}]")
        parts += [
            rf"\definecolor{{lk{name}}}{{HTML}}{{{light[1:].upper()}}}"
            for name, (light, _) in COLOURS.items()
        ]
        parts.append(rf"\useasboundingbox {_at(left, top, scale)} rectangle +{_at(width, height, scale)};")
        parts += [_mark(mark, scale) for item in items for mark in marks_of(item)]
        parts.append("\\end{tikzpicture}\n")
    return "\n".join(parts)


def _at(x: float, y: float, scale: float) -> str:
    return f"({x * scale:.2f}pt,{-y * scale:.2f}pt)"


def _mark(mark: Mark, scale: float) -> str:
    if isinstance(mark, Text):
        anchor = {"start": "base west", "middle": "base", "end": "base east"}[mark.anchor]
        font = r"\sffamily\fontsize{10}{12}\selectfont" + (r"\bfseries" if mark.bold else "")
        options = f"anchor={anchor}, text=lk{mark.colour}, scale={mark.size / 10:g}, font={font}"
        return rf"\node[{options}] at {_at(mark.x, mark.baseline, scale)} {{{safe(mark.text)}}};"
    if isinstance(mark, Box):
        first, second = (_at(*corner, scale) for corner in mark.corners())
        options = f"{_paint(mark.pen, scale)}rounded corners={mark.radius * scale:.2f}pt"
        return rf"\path[{options}] {first} rectangle {second};"
    first, *rest = (_at(*point, scale) for point in mark.points)
    if mark.curved:
        rest = [".. controls {} and {} .. {}".format(*rest[n : n + 3]) for n in range(0, len(rest), 3)]
    return (
        rf"\path[{_paint(mark.pen, scale)}] "
        + ("\n  " if mark.curved else "\n  -- ").join([first, *rest])
        + ";"
    )


def _paint(pen: Pen, scale: float) -> str:
    stroke = f"draw=lk{pen.stroke}, line width={pen.width * scale:.2f}pt, " if pen.stroke else ""
    return stroke + (f"fill=lk{pen.fill}, " if pen.fill else "") + ("dashed, " if pen.dashed else "")
