"""Cuts an ARPA file into blocks of entries, and parses a block."""

import codecs
import re
from collections.abc import Iterator
from typing import IO, NamedTuple

import numpy as np

from likeliest import limits
from likeliest._arrays import Array
from likeliest._jit import borrowing, inline, kernel
from likeliest.corpus.text import split_tokens
from likeliest.errors import InputError, quoted
from likeliest.ngram.intrinsics import WIDTH, at
from likeliest.ngram.lexicon import EMPTY, LINE_FEED, PADDING, WordTable, is_space, look_up, word_end
from likeliest.ngram.numerals import read_log

_BLOCK_BYTES = 2**20
_ROUNDING = 1e-4  # Some tools write a probability of 1 with a logarithm just above 0.
_FINE, _BAD_NUMBER, _ABOVE_ONE, _TOO_FEW, _TOO_MANY, _NO_SUCH_WORD = range(6)
_HEADING = re.compile(rb"(?:\xef\xbb\xbf)?[ \t]*(\\[^\n]*?)[ \t\r]*\n")


class Part(NamedTuple):
    """Padded text, and the heading (a line that starts with a backslash) under which it stands."""

    heading: bytes
    number: int
    """Of the heading, from 1, so that a repeated one is seen."""
    text: bytes


class Entries(NamedTuple):
    words: Array
    """Order by entries."""
    log_probabilities: Array
    backoffs: Array
    """NaN where none is given."""
    lines: Array
    """Counted from 0 at the start of the block."""


def raw_blocks(stream: IO[bytes], head: bytes) -> Iterator[bytes]:
    """Padded text from a stream whose first bytes have been read already."""
    data = head
    while data:
        rest = b"" if data.endswith(b"\n") else stream.readline(limits.LINE_CHARACTERS)
        if len(rest) == limits.LINE_CHARACTERS:
            raise InputError(f"a line is longer than the limit of {len(rest):,} bytes", "give an ARPA file")
        yield b"".join([data, rest, b"" if (rest or data).endswith(b"\n") else b"\n", PADDING])
        data = stream.read(_BLOCK_BYTES)


def is_plain(head: bytes, encoding: str) -> bool:
    """Whether the bytes need no decoding, which would take as long as parsing them."""
    try:
        return codecs.lookup(encoding).name == "utf-8" and b"\n" in head and b"\0" not in head
    except LookupError:
        return False


def parts_of(blocks: Iterator[bytes]) -> Iterator[Part]:
    """Every heading gets at least one part, and its own line is in none."""
    heading, number = b"", 0
    for block in blocks:
        start = searched = 0
        while (found := block.find(b"\\", searched)) >= 0:
            line, searched = block.rfind(b"\n", 0, found) + 1, block.index(b"\n", found) + 1
            if match := _HEADING.match(block, line):
                yield Part(heading, number, block[start:line] + PADDING)
                heading, number, start = match[1].lower(), number + 1, searched
        yield Part(heading, number, block[start:])


def parse_entries(text: bytes, order: int, table: WordTable) -> tuple[Entries, int]:
    """The entries of padded text, and its number of lines. An error's line counts from 1 in this text."""
    most = len(text) // (2 * order + 2) + 1
    log_probabilities, backoffs = np.empty((2, most), np.float32)
    room = Entries(np.empty((order, most), np.int32), log_probabilities, backoffs, np.empty(most, np.int32))
    count, lines, fault, place = _parse(text, table, room)
    if fault != _FINE:
        raise _error(fault, text, place, order).at(None, lines + 1)
    return Entries(*(column[..., :count] for column in room)), lines


def _error(fault: int, text: bytes, place: int, order: int) -> InputError:
    field = quoted([*split_tokens(text[place : text.index(b"\n", place)].decode(errors="replace")), ""][0])
    layout = f"an entry here is a log10 probability, {order} word{'s' * (order > 1)} and perhaps a weight"
    return {
        _BAD_NUMBER: InputError(f"{field} is not a number that a model can hold", layout),
        _ABOVE_ONE: InputError(f"the log probability {field} is above 0", "no probability exceeds 1"),
        _TOO_FEW: InputError("this line has too few fields", f"{layout}; is the file cut short?"),
        _TOO_MANY: InputError("this line has too many fields", layout),
        _NO_SUCH_WORD: InputError(f"the word {field} is not among the 1-grams", layout),
    }[fault]


@borrowing
@inline
def _next_field(text: bytes, place: int) -> int:
    while at(text, place) != LINE_FEED and is_space(at(text, place)):
        place += 1
    return place


@borrowing
@inline
def _parse_line(text: bytes, place: int, table: WordTable, entries: Entries, row: int) -> tuple[int, int]:
    """The fault and its place, or `_FINE` and the end of the line."""
    value, end = read_log(text, place)
    if np.isnan(value) or not is_space(at(text, end)):
        return _BAD_NUMBER, place
    if value > _ROUNDING:
        return _ABOVE_ONE, place
    entries.log_probabilities[row], entries.backoffs[row] = value, np.nan
    for i in range(len(entries.words)):
        if at(text, end) == LINE_FEED:
            return _TOO_FEW, end
        place, end = end + 1, word_end(text, end + 1)
        if place == end:  # More than one separator is rare.
            place = _next_field(text, place)
            if at(text, place) == LINE_FEED:
                return _TOO_FEW, place
            end = word_end(text, place)
        entries.words[i, row] = look_up(table, text, place, end)[0]
        if entries.words[i, row] == EMPTY:
            return _NO_SUCH_WORD, place
    place = _next_field(text, end)
    if at(text, place) != LINE_FEED:
        entries.backoffs[row], end = read_log(text, place)
        if np.isnan(entries.backoffs[row]) or not is_space(at(text, end)):
            return _BAD_NUMBER, place
        place = _next_field(text, end)
    return _FINE if at(text, place) == LINE_FEED else _TOO_MANY, place


@borrowing
@kernel
def _parse(text: bytes, table: WordTable, entries: Entries) -> tuple[int, int, int, int]:
    count = lines = place = 0
    while place < len(text) - WIDTH:
        place = _next_field(text, place)
        if at(text, place) != LINE_FEED:
            fault, place = _parse_line(text, place, table, entries, count)
            if fault != _FINE:
                return count, lines, fault, place
            entries.lines[count] = lines
            count += 1
        lines, place = lines + 1, place + 1
    return count, lines, _FINE, place
