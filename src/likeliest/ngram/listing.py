"""Writes n-grams as lines of text: ARPA files and count files."""

from collections.abc import Callable, Iterator, Sequence
from typing import IO, Any, NamedTuple

import numpy as np

from likeliest import _progress
from likeliest._arrays import Array, Floats, Integers, frozen
from likeliest._decimals import NO_DECIMALS, put_digits
from likeliest._files import PathLike, writing
from likeliest._jit import borrowing, inline, kernel
from likeliest._parallel import parallel_map
from likeliest.ngram.counting import Counted
from likeliest.ngram.intrinsics import WIDTH, copy_bytes
from likeliest.ngram.lexicon import BREAK, LINE_FEED, Lexicon, WordTable
from likeliest.ngram.numerals import NUMBER_BYTES, put_log
from likeliest.ngram.tables import ABSENT, Tables, lacks_unknown
from likeliest.ngram.trie import Trie

_TAB, _SPACE = 9, 32
_WORDS_AT_ONCE = 2**17


class Rows(NamedTuple):
    nodes: Integers
    words: Integers
    """A row for each node: its word ids, and then `BREAK` if it is short."""

    def where(self, wanted: Array) -> "Rows":
        return self if wanted.all() else Rows(self.nodes[wanted], self.words[wanted])


class Paging(NamedTuple):
    """For writing a mapped model in less memory than its size."""

    contexts: Array
    """`has_weight` for all the nodes below the top order."""
    release: Callable[[], None]
    """Gives back the pages that have been read."""


def rows_of(trie: Trie, shortest: int, longest: int) -> Iterator[Rows]:
    """The n-grams of these lengths in the order of their words, each before its extensions."""
    path, depth, size = np.zeros(longest + 1, np.int64), 1, _WORDS_AT_ONCE // longest
    path[1] = 1
    while depth:
        rows = Rows(np.empty(size, np.int64), np.empty((size, longest), np.int32))
        count, depth = _walk(trie, path, depth, shortest, rows)
        yield Rows(rows.nodes[:count], rows.words[:count])


def spelt_rows(names: Array, rows: Rows) -> Iterator[tuple[Any, ...]]:
    """N-grams of one length as tuples, with `names[i]` for word i."""
    return zip(*names.take(rows.words.T).tolist(), strict=True)


def write_arpa(
    path: PathLike,
    lexicon: Lexicon,
    tables: Tables,
    preamble: bytes,
    srilm: bool = False,
    optional: Sequence[int] = (),
    paging: Paging | None = None,
) -> None:
    """Numbers have the digits that give the same model back, or else SRILM's seven.

    An `optional` word is left out if it has no probability and is no context.
    """
    trie, sizes = tables.trie, tables.trie.sizes()
    contexts, release = paging or Paging(frozen(_contexts(tables, srilm)), lambda: None)
    absent = {word + 1 for word in optional if tables.log_probabilities[word + 1] <= ABSENT}
    absent |= {lexicon.unknown + 1} if lacks_unknown(lexicon, tables) else set()
    hidden = [node for node in absent if not contexts[node : node + 1].any()]
    sizes[0] -= len(hidden)

    def lines(rows: Rows) -> Array:
        rows = rows.where(~np.isin(rows.nodes, hidden)) if rows.words.shape[1] == 1 else rows
        text = _room(lexicon, rows)
        release()
        return text[: _put_entries(tables, contexts, lexicon.table, rows, 7 if srilm else 9, text)]

    with writing(path) as stream, _progress.task("Writing", trie.size) as advance:
        stream.write(preamble + b"\n\\data\\\n")
        stream.write(b"".join(b"ngram %d=%d\n" % pair for pair in enumerate(sizes, 1)))
        for order in range(1, trie.order + 1):
            stream.write(b"\n\\%d-grams:\n" % order)
            _write_rows(stream, lines, rows_of(trie, order, order), advance)
        stream.write(b"\n\\end\\\n")


def write_counts(path: PathLike, counted: Counted, preamble: bytes = b"", only_order: int = 0) -> None:
    """SRILM's format: the words, a tab and the count."""

    def lines(rows: Rows) -> Array:
        rows = rows.where(counted.counts[rows.nodes] > 0)
        text = _room(counted.lexicon, rows)
        return text[: _put_counts(counted.counts, counted.lexicon.table, rows, text)]

    with writing(path) as stream, _progress.task("Writing", counted.trie.size) as advance:
        stream.write(preamble)
        if only_order <= counted.trie.order:
            _write_rows(
                stream, lines, rows_of(counted.trie, only_order, only_order or counted.trie.order), advance
            )


def _write_rows(
    stream: IO[bytes], lines: Callable[[Rows], Array], rows: Iterator[Rows], advance: Callable[[float], None]
) -> None:
    for count, text in parallel_map(lambda some: (len(some.nodes), lines(some)), rows):
        stream.write(text.data)
        advance(count)


def has_weight(first_child: Integers, backoffs: Floats) -> Array:
    marks: Array = (first_child[1:] > first_child[:-1]) | (backoffs != 0)
    return marks


def _contexts(tables: Tables, srilm: bool) -> Array:
    """The nodes that are written with a weight. SRILM gives one to each suffix of a context as well."""
    trie = tables.trie
    contexts = has_weight(trie.first_child, tables.backoffs)
    for level in map(trie.level, range(trie.order - 1, 1, -1) if srilm else ()):
        contexts[tables.suffixes[level][contexts[level]]] = True
    return contexts


def _room(lexicon: Lexicon, rows: Rows) -> Array:
    size = _spelt_size(lexicon.table, rows.words.reshape(-1))
    return np.empty(size + 2 * NUMBER_BYTES * len(rows.nodes) + WIDTH, np.uint8)


@borrowing
@kernel
def _spelt_size(table: WordTable, words: Integers) -> int:
    size = 0
    for word in words:
        size += 0 if word == BREAK else table.offsets[word + 1] - table.offsets[word]
    return size


@borrowing
@kernel
def _walk(trie: Trie, path: Integers, depth: int, shortest: int, rows: Rows) -> tuple[int, int]:
    """Go on, depth first, from the node `path[depth]` until the rows are full. Depth 0 is the end."""
    count, longest = 0, len(path) - 1
    while depth and count < len(rows.nodes):
        node = path[depth]
        if depth >= shortest:
            rows.nodes[count] = node
            for i in range(longest):
                rows.words[count, i] = trie.words[path[i + 1]] if i < depth else BREAK
            count += 1
        if depth < longest:
            depth += 1
            path[depth] = trie.first_child[node]
        else:
            path[depth] += 1
        while depth and path[depth] == trie.first_child[path[depth - 1] + 1]:
            depth -= 1
            path[depth] += depth > 0
    return count, depth


@borrowing
@inline
def _put_words(table: WordTable, rows: Rows, row: int, text: Array, place: int) -> int:
    """Each word with a space after it."""
    for i in range(rows.words.shape[1]):
        word = rows.words[row, i]
        if word != BREAK:
            start, size = table.offsets[word], table.offsets[word + 1] - table.offsets[word]
            for done in range(0, size, WIDTH):
                copy_bytes(table.spellings, start + done, text, place + done)
            place += size
            text[place - 1] = _SPACE
    return place


@borrowing
@kernel
def _put_entries(
    tables: Tables, contexts: Array, table: WordTable, rows: Rows, digits: int, text: Array
) -> int:
    place = 0
    for row, node in enumerate(rows.nodes):
        place = put_log(tables.log_probabilities[node], digits, text, place)
        text[place] = _TAB
        place = _put_words(table, rows, row, text, place + 1)
        if node < len(contexts) and contexts[node]:
            text[place - 1] = _TAB
            place = put_log(tables.backoffs[node], digits, text, place) + 1
        text[place - 1] = LINE_FEED
    return place


@borrowing
@kernel
def _put_counts(counts: Integers, table: WordTable, rows: Rows, text: Array) -> int:
    place = 0
    for row, node in enumerate(rows.nodes):
        place = _put_words(table, rows, row, text, place)
        text[place - 1] = _TAB
        place = put_digits(np.int64(counts[node]), NO_DECIMALS, text, place) + 1  # type: ignore[arg-type]
        text[place - 1] = LINE_FEED
    return place
