"""Splits a table's text into cells, without making a string for each."""

from typing import NamedTuple

import numpy as np

from likeliest._arrays import Array, Integers
from likeliest._jit import borrowing, inline, kernel
from likeliest.corpus.text import WHITE_SPACE
from likeliest.errors import InputError

_NUL, _TAB, _NEWLINE, _RETURN, _SPACE, _QUOTE = b'\0\t\n\r "'
_NO_DELIMITER, _ANY_SPACE = -1, -2


class Cells(NamedTuple):
    """Cell k is the UTF-8 of `data` from `starts[k]`, without quotes or outer spaces, and ends in NUL.

    Row r has the cells `rows[r]:rows[r + 1]`, none if it is a blank line. It starts on `lines[r]`, and
    only its first `filled[r]` cells can hold anything.
    """

    data: Array
    starts: Integers
    rows: Integers
    lines: Integers
    filled: Integers

    def texts(self, chosen: Integers) -> list[str]:
        joined = np.empty((self.starts[chosen + 1] - self.starts[chosen]).sum(), np.uint8)
        _join(self.data, self.starts, chosen, joined)
        return str(joined.data, "utf-8").split("\0")[:-1]

    def of_rows(self, rows: list[int]) -> list[list[str]]:
        """The cells of each, without Unicode's other spaces around them."""
        firsts, lasts = (self.starts[self.rows[np.add(rows, step)]].tolist() for step in (0, 1))
        texts = (str(self.data.data[first:last], "utf-8") for first, last in zip(firsts, lasts, strict=True))
        return [list(map(str.strip, text.split("\0")[:-1])) for text in texts]

    def like(self, row: int, count: int, others: Integers) -> Integers:
        """Those of the other rows that start with the same `count` cells, of which they have as many."""
        first, last = self.starts[[self.rows[row], self.rows[row] + count]]
        for place, byte in enumerate(self.data[first:last].tolist()):
            others = others[self.data[self.starts[self.rows[others]] + place] == byte]
            if not len(others):
                break
        return others


def cells_of(text: str, delimiter: str | None, first_line: int, keeps_blanks: bool) -> Cells:
    """Every line of the text ends in a line feed. The delimiter is "" for white space, or None for none.

    With `keeps_blanks`, a blank line is one empty cell.
    """
    data = bytearray(text, "utf-8")
    lines = data.count(b"\n")
    most = lines + (0 if delimiter is None else sum(map(data.count, (delimiter or WHITE_SPACE).encode())))
    cells = Cells(
        np.frombuffer(data, np.uint8),
        *(np.zeros(size, np.int64) for size in (most + 1, lines + 1, lines, lines)),
    )
    code = _NO_DELIMITER if delimiter is None else ord(delimiter) if delimiter else _ANY_SPACE
    rows, is_whole = _split(cells, code, first_line, keeps_blanks)
    if not is_whole:
        cause = "this row cannot be read (a quote is not closed where a cell ends)"
        raise InputError(cause, "look for a stray quote", line=cells.lines.item(rows))
    return cells._replace(rows=cells.rows[: rows + 1], lines=cells.lines[:rows], filled=cells.filled[:rows])


@inline
def _is_space(byte: int, delimiter: int) -> bool:
    return (byte == _SPACE or _TAB <= byte <= _RETURN) and byte != _NEWLINE and byte != delimiter


@inline
def _ends_cell(byte: int, delimiter: int) -> bool:
    return byte in (_NEWLINE, delimiter) or (delimiter == _ANY_SPACE and _is_space(byte, delimiter))


@borrowing
@kernel
def _split(cells: Cells, delimiter: int, line: int, keeps_blanks: bool) -> tuple[int, bool]:
    """The cells overwrite the text, behind where it is read. Returns how many rows were read, and if all."""
    data, starts, rows, lines, filled = cells
    at = end = cell = row = 0
    while at < len(data):
        lines[row], byte = line, _NUL
        while byte != _NEWLINE:
            while _is_space(data[at], delimiter):
                at += 1
            if data[at] == _NEWLINE and (cell == rows[row] or delimiter == _ANY_SPACE) and not keeps_blanks:
                at += 1
                break
            if data[at] == _QUOTE:
                at, end, breaks = _unquote(data, at + 1, end, delimiter)
                if at < 0:
                    return row, False
                line += breaks
            while not _ends_cell(data[np.uintp(at)], delimiter):
                data[np.uintp(end)], at, end = data[np.uintp(at)], at + 1, end + 1
            while end > starts[cell] and _is_space(data[end - 1], _NO_DELIMITER):
                end -= 1
            if end > starts[cell]:
                filled[row] = cell + 1 - rows[row]
            byte, data[end] = data[at], _NUL
            at, end, cell = at + 1, end + 1, cell + 1
            starts[cell] = end
        row, line = row + 1, line + 1
        rows[row] = cell
    return row, True


@borrowing
@inline
def _unquote(data: Array, at: int, end: int, delimiter: int) -> tuple[int, int, int]:
    """Where reading and writing go on, and the lines passed. A stray quote, which joins rows, gives -1."""
    breaks = 0
    while at < len(data) and (data[at] != _QUOTE or data[at + 1] == _QUOTE):
        breaks += data[at] == _NEWLINE
        data[end], at, end = data[at], at + 1 + (data[at] == _QUOTE), end + 1
    is_stray = at == len(data) or (breaks > 0 and not _ends_cell(data[at + 1], delimiter))
    return -1 if is_stray else at + 1, end, breaks


@borrowing
@kernel
def _join(data: Array, starts: Integers, chosen: Integers, joined: Array) -> None:
    end = 0
    for cell in chosen:
        for at in range(starts[cell], starts[cell + 1]):
            joined[np.uintp(end)], end = data[np.uintp(at)], end + 1
