"""Turns columns of numbers and words into lines of text, in compiled code."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from likeliest._arrays import Array, Floats, Integers, offsets_of
from likeliest._decimals import NO_DECIMALS, put_digits, put_number
from likeliest._jit import borrowing, inline, kernel

_MINUS = ord("-")
_NUMBER = -1
_NONE: Any = np.int64(0)  # Numba would compile a helper once more for a plain 0.
_LONGEST_NUMBER = 24
_ROWS_AT_ONCE = 2**14
_BYTES_AT_ONCE = 2**21


class Spelled(NamedTuple):
    """A column of words. The label -1 is the last of them."""

    labels: Integers
    words: Sequence[str]


class _Layout(NamedTuple):
    """Text i is `data[ends[i]:ends[i + 1]]`. Text c is before column c, whose words are from `words[c]`."""

    data: Array
    ends: Integers
    words: Integers
    digits: int


def rows(template: str | list[str], *parts: Array | Spelled, digits: int = 15) -> Iterator[bytes]:
    """The template, or the texts between its `{}`, filled in with each row of the columns.

    Numbers are finite, and written as by `%g`, but whole ones in full.
    Fifteen digits keep any that was read from so many or fewer.
    """
    fixed = template.split("{}") if isinstance(template, str) else template
    strings, words = list(fixed), np.full(len(parts), _NUMBER, np.int64)
    for column, part in enumerate(parts):
        if isinstance(part, Spelled):
            words[column] = len(strings) + 1
            strings += [part.words[-1], *part.words]
    texts = list(map(str.encode, strings))
    columns = [part.labels if isinstance(part, Spelled) else part for part in parts]
    layout = _Layout(np.frombuffer(b"".join(texts), np.uint8), offsets_of(texts), words, digits)
    longest = sum(map(len, texts[: len(fixed)])) + len(columns) * max(_LONGEST_NUMBER, *map(len, texts))
    step = min(_ROWS_AT_ONCE, 1 + _BYTES_AT_ONCE // longest)
    for first in range(0, len(columns[0]), step):
        table = np.array([column[first : first + step] for column in columns], np.float64)
        text = np.empty(table.shape[1] * longest, np.uint8)
        yield text[: _write(layout, table, text)].tobytes()


@borrowing
@kernel
def _write(layout: _Layout, table: Floats, text: Array) -> int:
    at = _NONE
    for row in range(table.shape[1]):
        for column in range(len(table) + 1):
            at = _copy(layout, column, text, at)
            if column < len(table) and layout.words[column] == _NUMBER:
                at = _number(table[column, row], layout.digits, text, at)
            elif column < len(table):
                at = _copy(layout, layout.words[column] + int(table[column, row]), text, at)
    return int(at)


@borrowing
@inline
def _copy(layout: _Layout, which: int, text: Array, at: int) -> int:
    for place in range(layout.ends[which], layout.ends[which + 1]):
        text[at] = layout.data[place]
        at += 1
    return at


@borrowing
@inline
def _number(value: float, digits: int, text: Array, at: int) -> int:
    if abs(value) >= 1e15 or value != int(value):
        return put_number(value, digits, text, at)
    text[at] = _MINUS
    return put_digits(int(abs(value)), NO_DECIMALS, text, at + (value < 0))
