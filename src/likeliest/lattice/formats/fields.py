"""Splits text into fields in compiled code, and reads columns of them as numbers or words."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from likeliest._arrays import Array, Floats, Integers
from likeliest._decimals import read_number
from likeliest._jit import borrowing, inline, kernel
from likeliest.corpus.text import Block
from likeliest.errors import InputError, quoted

_LINE_FEED, _SPACE, _POINT, _ZERO, _NINE = b"\n .09"
# The worst that a column of numbers holds.
_WHOLE, _DECIMAL, _UNREAD = range(3)
_WHOLE_DIGITS = 15


class Spans(NamedTuple):
    """Stretches `data[start:end]` of the UTF-8 bytes of some lines."""

    data: Array
    first_line: int
    start: Integers
    end: Integers

    def between(self, start: Integers, end: Integers) -> "Spans":
        return Spans(self.data, self.first_line, start, end)

    def take(self, chosen: Array | slice) -> "Spans":
        return self.between(self.start[chosen], self.end[chosen])

    def text(self, index: int) -> str:
        return self.data[self.start[index] : self.end[index]].tobytes().decode()

    def error(self, index: int, cause: str, cure: str | None = None) -> InputError:
        """`{}` in the cause stands for the span's text."""
        line = self.first_line + int(np.count_nonzero(self.data[: self.start[index]] == _LINE_FEED))
        return InputError(cause.replace("{}", quoted(self.text(index)), 1), cure, line=line)

    def require(self, holds: Array, cause: str, cure: str | None = None) -> None:
        if not holds.all():
            raise self.error(int(holds.argmin()), cause, cure)

    def number(self, index: int) -> float:
        try:
            return number(self.text(index))
        except InputError as error:
            raise self.error(index, error.cause, error.cure) from None

    def numbers(self) -> Floats:
        """Infinities are numbers here, and NaN is not."""
        values = np.empty(len(self.start))
        if _read_numbers(self.data, self.start, self.end, values) == _UNREAD:
            for index in np.flatnonzero(np.isnan(values)).tolist():
                values[index] = self.number(index)
        return values

    def whole_numbers(self, what: str) -> Integers:
        values = np.empty(len(self.start))
        if _read_numbers(self.data, self.start, self.end, values) != _WHOLE:
            self.require(
                (values >= 0) & (values < 2**53) & (values == np.floor(values)), f"{{}} is not {what}"
            )
        return values.astype(np.int64)

    def words(self, spell: Callable[[str], str] = str) -> tuple[Integers, list[str]]:
        """A number for each span, the same for the same text, and the text of each number."""
        labels, firsts = np.empty(len(self.start), np.int32), np.empty(len(self.start), np.int64)
        table = np.full(2 << len(self.start).bit_length(), -1, np.int32)
        firsts = firsts[: _intern(self.data, self.start, self.end, table, labels, firsts)]
        data, spans = self.data.data, zip(self.start[firsts].tolist(), self.end[firsts].tolist(), strict=True)
        return labels, [spell(str(data[start:end], "utf-8")) for start, end in spans]

    def split(self, separator: str) -> tuple["Spans", "Spans", Array]:
        """What is before and after the first separator in each span, and whether there is one."""
        at = np.empty_like(self.start)
        _find(self.data, self.start, self.end, ord(separator), at)
        found = at < self.end
        return self.between(self.start, at), self.between(at + found, self.end), found


class Lines(NamedTuple):
    """The lines that are not blank. Line i has `width[i]` fields, from field `first[i]`."""

    fields: Spans
    first: Integers
    width: Integers

    def take(self, chosen: Array | slice) -> "Lines":
        return Lines(self.fields, self.first[chosen], self.width[chosen])

    def column(self, index: int | Integers) -> Spans:
        return self.fields.take(self.first + index)


def number(text: str) -> float:
    try:
        if not math.isnan(value := float(text)) and "_" not in text:
            return value
    except ValueError:
        pass
    raise InputError(
        f"{quoted(text)} is not a number", "write it with a decimal point" if "," in text else None
    )


def split_lines(block: Block) -> Lines:
    """Split at ASCII white space."""
    data = np.frombuffer(block.text.encode(), np.uint8)
    start, end, first = (np.empty(len(data) // 2 + 2, np.int64) for _ in range(3))
    fields, lines = _split(data, start, end, first)
    spans = Spans(data, block.first_line, start[:fields], end[:fields])
    return Lines(spans, first[:lines], first[1 : lines + 1] - first[:lines])


@borrowing
@kernel
def _split(data: Array, start: Integers, end: Integers, first: Integers) -> tuple[int, int]:
    """The data ends in a line feed, which stops the inner loop."""
    fields = lines = at = first[0] = 0
    while at < len(data):
        if data[at] == _LINE_FEED and fields > first[lines]:
            lines += 1
            first[lines] = fields
        if is_space(data[at]):
            at += 1
            continue
        start[fields] = at
        while not is_space(data[at]):
            at += 1
        end[fields] = at
        fields += 1
    return fields, lines


@borrowing
@inline
def is_space(byte: int) -> bool:
    return byte <= _SPACE and (byte == _SPACE or 9 <= byte <= 13)


@borrowing
@kernel
def _find(data: Array, start: Integers, end: Integers, byte: int, found: Integers) -> None:
    for i in range(len(start)):
        at = start[i]
        while at < end[i] and data[at] != byte:
            at += 1
        found[i] = at


@borrowing
@kernel
def _read_numbers(data: Array, start: Integers, end: Integers, values: Floats) -> int:
    """What is not a plain decimal is left as NaN, for Python to read or refuse."""
    worst = _WHOLE
    for i in range(len(start)):
        values[i], stop = read_number(data, start[i], _POINT)
        if stop != end[i] or values[i] == math.inf:
            values[i], worst = np.nan, _UNREAD
        elif worst == _WHOLE:
            for at in range(start[i], stop):
                if not _ZERO <= data[at] <= _NINE or at >= start[i] + _WHOLE_DIGITS:
                    worst = _DECIMAL
    return worst


@borrowing
@kernel
def _intern(
    data: Array, start: Integers, end: Integers, table: Integers, labels: Integers, firsts: Integers
) -> int:
    count = 0
    for i in range(len(start)):
        code = 0
        for at in range(start[i], end[i]):
            code = (code + data[at]) * 0x2545F4914F6CDD1D
        slot = (code >> 32) & (len(table) - 1)
        while table[slot] >= 0 and not _same(
            data, start[i], end[i], start[firsts[table[slot]]], end[firsts[table[slot]]]
        ):
            slot = (slot + 1) & (len(table) - 1)
        if table[slot] < 0:
            table[slot], firsts[count] = count, i
            count += 1
        labels[i] = table[slot]
    return count


@borrowing
@inline
def _same(data: Array, start: int, end: int, other_start: int, other_end: int) -> bool:
    if end - start != other_end - other_start:
        return False
    while start < end and data[start] == data[other_start]:
        start, other_start = start + 1, other_start + 1
    return start == end
