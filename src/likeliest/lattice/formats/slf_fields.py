"""Sorts the `key=value` fields of HTK's lattice format into columns, in one compiled pass over the text."""

from typing import NamedTuple

import numpy as np

from likeliest._arrays import Array, Integers, offsets_of
from likeliest._jit import borrowing, inline, kernel
from likeliest.corpus.text import Block
from likeliest.lattice.formats.fields import Spans, is_space
from likeliest.lattice.formats.nodes import CUT_SHORT, TOO_MANY_TO_TYPE

_LINE_FEED, _QUOTE, _HASH, _EQUALS, _I, _J, _BACKSLASH = b'\n"#=IJ\\'
_HEADER, _NODES, _LINKS = range(3)
# The keys that are read in each kind of line. Names that are joined by a bar mean the same.
_KEYS = (
    "N|NODES L|LINKS start end U|UTTERANCE base acscale lmscale prscale tscale wdpenalty SUBLAT",
    "I t|time W|WORD L",
    "J S|START E|END a|acoustic W|WORD l|language r",
)
_FINE, _UNPAIRED, _REPEATED = range(3)


def _code(key: str) -> int:
    return sum(byte << 7 * place for place, byte in enumerate(reversed(key.encode())))


_COLUMNS = [(kind, names.split("|")) for kind, keys in enumerate(_KEYS) for names in keys.split()]
_COLUMN_OF = {(kind, names[0]): column for column, (kind, names) in enumerate(_COLUMNS)}
_NAMES = [[name for kind, names in _COLUMNS if kind == wanted for name in names] for wanted in range(3)]
_FIRST_CODE = offsets_of(_NAMES)
_CODES = np.array([_code(name) for _, names in _COLUMNS for name in names], np.int64)
_COLUMN_OF_CODE = np.array([column for column, (_, names) in enumerate(_COLUMNS) for _ in names], np.int64)
_HEADER_COLUMNS = len(_KEYS[_HEADER].split())
_LONGEST_KEY = 9


class _Table(NamedTuple):
    """`cells` has each value's start, end and row. A column of the header has one place, others `room`."""

    cells: Integers
    counts: Integers
    sizes: Integers
    room: int


class Section(NamedTuple):
    """The header, whose last value of a key counts; the nodes; or the links."""

    text: Spans
    table: _Table
    counts: list[int]
    kind: int
    size: int

    def has(self, key: str) -> bool:
        return self.counts[_COLUMN_OF[self.kind, key]] > 0

    def get(self, key: str) -> tuple[Integers, Spans]:
        """The rows that have this field, and its values."""
        column = _COLUMN_OF[self.kind, key]
        first = min(column, _HEADER_COLUMNS) + max(column - _HEADER_COLUMNS, 0) * self.table.room
        cells = self.table.cells[:, first : first + self.counts[column]]
        return cells[2], Spans(self.text.data, self.text.first_line, cells[0], cells[1])

    def required(self, key: str) -> Spans:
        rows, values = self.get(key)
        if len(rows) != self.size:
            cause = f"link {{}} needs one {key}= field"
            self.get("J")[1].require(np.bincount(rows, minlength=self.size) == 1, cause, CUT_SHORT)
        return values

    def optional(self, key: str) -> tuple[Integers, Spans]:
        """Like `get`. Where a program gave the field to every link but the last, the file was cut."""
        rows, values = self.get(key)
        if self.kind == _LINKS and len(rows) == self.size - 1 >= TOO_MANY_TO_TYPE and rows[-1] < len(rows):
            raise self.get("J")[1].error(-1, f"link {{}} alone has no {key}= field", CUT_SHORT)
        return rows, values

    def setting(self, key: str, default: float) -> float:
        return self.get(key)[1].number(0) if self.has(key) else default


def sections(block: Block) -> list[Section]:
    """`#` starts a comment, and `key="a b"` is one field."""
    data = np.frombuffer(block.text.encode(), np.uint8)
    room = min(int(np.count_nonzero(data == byte)) for byte in (_LINE_FEED, _EQUALS))
    cells = np.empty((3, _HEADER_COLUMNS + (len(_COLUMNS) - _HEADER_COLUMNS) * room), np.int64)
    table = _Table(cells, np.zeros(len(_COLUMNS), np.int64), np.zeros(3, np.int64), room)
    fault, start, end = _sort_fields(data, table)
    text = Spans(data, block.first_line, np.array([start]), np.array([end]))
    if fault == _UNPAIRED:
        raise text.error(0, "{} is not a field such as W=word", "check that the file is in HTK's format")
    if fault == _REPEATED:
        raise text.error(0, f"{{}} is a second {text.text(0).partition('=')[0]}= on its line", "keep one")
    counts = table.counts.tolist()
    return [Section(text, table, counts, kind, size) for kind, size in enumerate(table.sizes.tolist())]


@borrowing
@kernel
def _sort_fields(data: Array, table: _Table) -> tuple[int, int, int]:
    """Returns the first fault and its field. The data ends in a line feed, which stops every inner loop."""
    at, kind = 0, -1
    while at < len(data):
        if data[at] == _HASH:
            while data[at] != _LINE_FEED:
                at += 1
        if is_space(data[at]):
            kind, at = -1 if data[at] == _LINE_FEED else kind, at + 1
            continue
        start, code = at, 0
        while data[at] != _EQUALS and not is_space(data[at]):
            code, at = code << 7 | min(data[at], 127), at + 1
        if data[at] != _EQUALS:
            return _UNPAIRED, start, at
        if kind < 0:
            kind = _NODES if code == _I else _LINKS if code == _J else _HEADER
            table.sizes[kind] += 1
        value, at = at + 1, _value_end(data, at + 1)
        for known in range(_FIRST_CODE[kind], _FIRST_CODE[kind + 1]):
            if _CODES[known] == code and value - start <= _LONGEST_KEY + 1:
                if not _record(table, _COLUMN_OF_CODE[known], table.sizes[kind] - 1, value, at):
                    return _REPEATED, start, at
                break
    return _FINE, 0, 0


@borrowing
@inline
def _record(table: _Table, column: int, row: int, start: int, end: int) -> bool:
    """False if the row has a value in this column already."""
    place, count = column, 0
    if column >= _HEADER_COLUMNS:
        count = table.counts[column]
        place = _HEADER_COLUMNS + (column - _HEADER_COLUMNS) * table.room + count
        if count and table.cells[2, place - 1] == row:
            return False
    table.cells[0, place], table.cells[1, place], table.cells[2, place] = start, end, row
    table.counts[column] = count + 1
    return True


@borrowing
@inline
def _value_end(data: Array, start: int) -> int:
    """A quote that nothing closes is a letter of the word."""
    at = start
    if data[start] == _QUOTE:
        at += 1
        while data[at] != _LINE_FEED and data[at] != _QUOTE:
            at += 1 + (data[at] == _BACKSLASH and data[at + 1] != _LINE_FEED)
        at = at if data[at] == _QUOTE and is_space(data[at + 1]) else start
    while not is_space(data[at]):
        at += 1
    return at
