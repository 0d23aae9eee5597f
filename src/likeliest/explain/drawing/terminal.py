"""A document as plain text, with no markup and no escape codes."""

import textwrap
from collections.abc import Iterator, Sequence

from likeliest.explain.drawing.document import Block, Document, Picture, Table, Working
from likeliest.explain.drawing.lettering import visible

_WIDTH = 100


def text_of(document: Document) -> str:
    parts = [visible(document.title)]
    for section in document.sections:
        if paragraphs := list(_paragraphs(section.blocks())):
            title = visible(section.title)
            parts.append(f"{title}\n{'-' * len(title)}\n" + "\n\n".join(paragraphs))
    return "\n\n".join(parts) + "\n"


def _paragraphs(blocks: Sequence[Block]) -> Iterator[str]:
    for block in blocks:
        if isinstance(block, Picture):
            yield from _paragraphs(block.text)
        elif isinstance(block, Table):
            yield from _tables(block)
        elif isinstance(block, Working):
            yield "\n".join(map(visible, block.lines))
        else:
            yield textwrap.fill(visible(block), _WIDTH, break_long_words=False, break_on_hyphens=False)


def _tables(table: Table) -> Iterator[str]:
    """A table that is too wide goes on below, with its names again."""
    from rich.cells import cell_len

    rows = [
        list(map(visible, row)) for row in ([table.headings] if table.headings else []) + list(table.rows)
    ]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    names = list(range(table.names))
    runs = [names.copy()]
    for n in range(table.names, len(widths)):
        if runs[-1] != names and sum(widths[m] + 2 for m in [*runs[-1], n]) > _WIDTH + 20:
            runs.append(names.copy())
        runs[-1].append(n)

    def padded(cell: str, n: int) -> str:
        gap = " " * (widths[n] - cell_len(cell))
        return cell + gap if n < table.names else gap + cell

    for run in runs:
        yield "\n".join("  ".join(padded(row[n], n) for n in run).rstrip() for row in rows)
