"""Reads SRILM's count files: on each line some words and a count. Repeated n-grams are added up."""

import re
from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from likeliest import limits
from likeliest._arrays import Integers
from likeliest._files import PathLike
from likeliest._parallel import parallel_map
from likeliest.errors import InputError, quoted
from likeliest.ngram.building import trie_of_rows
from likeliest.ngram.counting import Counted, Piece, read_corpus, summed
from likeliest.ngram.lexicon import BREAK, UNKNOWN, Lexicon
from likeliest.ngram.reading import Reading, encoded
from likeliest.ngram.text import file_blocks, size_of
from likeliest.ngram.trie import joined

_COUNT = re.compile(r"[0-9]{1,16}")
_NO_COUNT = -1


class _Rows(NamedTuple):
    """The n-grams of some lines. `tokens` has their fields, with a `BREAK` after each n-gram."""

    tokens: Integers
    counts: Integers
    lengths: Integers
    lines: int


def read_counts(
    path: PathLike, order: int | None, encoding: str = "utf-8", unknown_word: str = UNKNOWN
) -> tuple[Counted, Reading]:
    """Up to an order, or by default that of the longest n-gram."""
    readings = [Reading()]

    def blocks() -> Iterator[bytes]:
        for block in file_blocks(path, encoding):
            text = encoded(block.text)
            if block.first_line == 1:
                readings[0] = Reading.from_preamble(text[: text.index(b"\n")])
                text = text[text.index(b"\n") :] if any(readings[0]) else text
            yield text

    corpus = read_corpus(blocks(), size_of(path))
    fields = corpus.words
    values = np.array([int(field) if _COUNT.fullmatch(field) else _NO_COUNT for field in fields] + [0])
    values[values > limits.NGRAM_COUNT] = _NO_COUNT
    used, parts, line = np.zeros(len(fields) + 1, bool), deque[_Rows](), 1
    pieces = (corpus.pieces.popleft() for _ in range(len(corpus.pieces)))
    for rows in parallel_map(partial(_rows_in, fields, values), pieces):
        if isinstance(rows, InputError):
            raise InputError(rows.cause, rows.cure, path, line + (rows.line or 0))
        used[rows.tokens], line = True, line + rows.lines
        parts.append(rows)
    lexicon = Lexicon.of(compress(fields, used.tolist()), unknown_word)
    ids = np.append(lexicon.ids(fields), np.int32(BREAK))
    order = order or max([int(rows.lengths.max(initial=1)) for rows in parts], default=1)
    counts = joined([rows.counts * (rows.lengths <= order) for rows in parts], np.int64)
    tokens = joined([ids.take(parts.popleft().tokens) for _ in range(len(parts))], np.int32)
    trie, nodes = trie_of_rows(tokens, len(lexicon), order)
    return Counted(lexicon, trie, summed(trie, [nodes], [counts])), readings[0]


def _rows_in(fields: list[str], values: Integers, piece: Piece) -> _Rows | InputError:
    """`values` has the count that each field spells. An error's line counts from 0 in this piece."""
    tokens = np.append(piece.places, np.int32(BREAK)).take(piece.tokens)
    ends = np.flatnonzero(tokens == BREAK)
    lengths, counts = np.diff(ends, prepend=-1) - 2, values[tokens[ends - 1]]
    filled = lengths >= 0
    if (bad := filled & ((counts == _NO_COUNT) | (lengths == 0) | (lengths > limits.NGRAM_ORDER))).any():
        line = int(bad.argmax())
        text = " ".join(fields[field] for field in tokens[ends[line] - lengths[line] - 1 : ends[line]][:200])
        words, count = limits.NGRAM_ORDER, limits.NGRAM_COUNT
        cure = f"a line has up to {words} words and then a whole number, up to {count:.0e}"
        return InputError(f"{quoted(text)} is not an n-gram with its count", cure, line=line)
    wanted = np.ones(len(tokens), bool)
    wanted[ends - filled] = False
    return _Rows(tokens[wanted], counts[filled], lengths[filled].astype(np.uint8), len(ends))
