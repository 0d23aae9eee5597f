"""A parse chart: a pyramid with a cell for every span or, for a long sentence, bars over the leading ones."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from likeliest.explain.drawing.figure import Item, Line, Node, bands, size_of

_GAP = 6

Span = tuple[int, int]


class Cell(NamedTuple):
    lines: Sequence[Line]
    role: str
    note: Sequence[str]


def pyramid(words: Sequence[str], cells: Mapping[Span, Cell]) -> list[Item]:
    headings = [[Line(word, "title")] for word in words]
    sizes = [size_of(lines) for lines in [*headings, *(cell.lines for cell in cells.values())]]
    width, height = max(80, *(width for width, _ in sizes)), max(44, *(height for _, height in sizes))
    items: list[Item] = [
        Node(n, n * (width + _GAP), height / 2 + 20, width, 30, lines, "bare")
        for n, lines in enumerate(headings)
    ]
    for length in range(1, len(words) + 1):
        for start in range(len(words) - length + 1):
            lines, role, note = cells.get((start, start + length), Cell((), "zero", ()))
            x, y = (start + (length - 1) / 2) * (width + _GAP), (1 - length) * (height + _GAP)
            items.append(Node((start, length), x, y, width, height, lines, role, length, note))
    return items


def bars(words: Sequence[str], cells: Mapping[Span, Cell]) -> Iterator[list[Item]]:
    """The items of each band. A bar lies above the shorter ones that it overlaps."""
    headings = [[Line(word, "title")] for word in words]
    widths = [size_of(lines)[0] + _GAP for lines in headings]
    for (_, end), cell in cells.items():  # Wide enough wherever a band cuts the bar.
        widths[end - 1] = max(widths[end - 1], size_of(cell.lines)[0] + _GAP)
    lefts = list(accumulate(widths, initial=0.0))
    for band in bands(widths, shared=0):
        items: list[Item] = [
            Node(n, lefts[n] + widths[n] / 2, 18, widths[n] - _GAP, 30, headings[n], "bare") for n in band
        ]
        tops = dict.fromkeys(band, 0.0)
        for (start, end), (lines, role, note) in sorted(
            cells.items(), key=lambda pair: pair[0][1] - pair[0][0]
        ):
            if covered := range(max(start, band.start), min(end, band.stop)):
                left, right = lefts[covered.start], lefts[covered.stop]
                lines = lines if size_of(lines)[0] + _GAP <= right - left + 0.01 else [Line("…")]
                height, bottom = size_of(lines)[1] - 6, min(tops[n] for n in covered)
                items.append(
                    Node(
                        (start, end),
                        (left + right) / 2,
                        bottom - height / 2,
                        right - left - _GAP,
                        height,
                        lines,
                        role,
                        note=note,
                    )
                )
                tops |= dict.fromkeys(covered, bottom - height - _GAP)
        yield items
