"""Counts the n-grams of a text, and combines counts."""

import heapq
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from likeliest import _memory, _progress
from likeliest._arrays import Integers, frozen, offsets_from
from likeliest._parallel import parallel_map
from likeliest.errors import InputError
from likeliest.ngram.building import levels, union
from likeliest.ngram.lexicon import BEGIN, BREAK, END, PADDING, UNKNOWN, Lexicon, intern
from likeliest.ngram.text import Marks, stream_of
from likeliest.ngram.trie import ROOT, Trie, index_type, joined, shortened

_TOKEN_BYTES = 12
_SPELLING_BYTES = 30
"""The memory that each byte of a block's distinct words may come to take, if they are all new."""


class Counted(NamedTuple):
    lexicon: Lexicon
    trie: Trie
    counts: Integers
    """For each node. A word that was not seen has 0, and so has the root."""


class Piece(NamedTuple):
    """Lines of a text in a numbering of their own, and the place of each of those words in the whole."""

    tokens: Integers
    places: Integers

    def renumbered(self, ids: Integers) -> Integers:
        # The last element is the one that `BREAK` indexes.
        return np.append(ids.take(self.places), np.int32(BREAK)).take(self.tokens)


class Corpus(NamedTuple):
    """A text whose distinct words are known, but not yet which of them a model will keep."""

    words: list[str]
    pieces: deque[Piece]

    def frequencies(self) -> Integers:
        counts = np.zeros(len(self.words), np.int64)
        for piece in self.pieces:
            counts[piece.places] += np.bincount(piece.tokens - BREAK)[1:]
        return counts


def read_corpus(blocks: Iterable[bytes], size: int | None) -> Corpus:
    """From padded text of about `size` bytes."""
    with _progress.task("Reading", size) as advance:
        corpus, fits = read_some(iter(blocks), advance, free := _memory.available(), _TOKEN_BYTES)
    if not fits:
        raise _memory.shortage(free)
    return corpus


def read_some(
    blocks: Iterator[bytes], advance: Callable[[float], None], room: float, token_bytes: int
) -> tuple[Corpus, bool]:
    """Read until the text would need more memory than `room`, and say whether all of it fitted.

    Each block is read on its own, and then their words are.
    """
    tokens, word_lists = [], []

    def wanted() -> Iterator[bytes]:
        while room >= 0 and (block := next(blocks, None)) is not None:
            yield block

    for length, (ids, words) in parallel_map(lambda block: (len(block), intern(block)), wanted()):
        tokens.append(ids)
        word_lists.append(words)
        room -= token_bytes * len(ids) + _SPELLING_BYTES * len(words)
        advance(length)
    lines, words = intern(b"".join([*word_lists, PADDING]))
    ends = offsets_from([words.count(b"\n") for words in word_lists])[1:-1]
    places = np.split(lines[::2], ends) if tokens else []
    return Corpus(words.decode().split("\n")[:-1], deque(map(Piece, tokens, places))), room >= 0


def commonest(words: Sequence[str], counts: Integers, most: int | None, least_count: int) -> list[str]:
    """The `most` words with the highest counts, marks apart. Of equals, the first in the alphabet stay."""
    pairs = zip((-counts.astype(np.int64)).tolist(), words, strict=True)
    ranked = [pair for pair in pairs if -pair[0] >= least_count and pair[1] not in (BEGIN, END, UNKNOWN)]
    return [word for _, word in (ranked if most is None else heapq.nsmallest(most, ranked))]


def count_corpus(corpus: Corpus, lexicon: Lexicon, ids: Integers, marks: Marks, order: int) -> Counted:
    """Count with `ids[i]` for word i of the corpus, whose pieces are used up to free their memory."""
    with _progress.task("Counting", order) as advance:
        return Counted(
            lexicon, *count_stream(_stream(corpus.pieces, ids, marks), len(lexicon), order, advance)
        )


def _stream(pieces: deque[Piece], ids: Integers, marks: Marks) -> Integers:
    room = sum(len(piece.tokens) + 2 * np.count_nonzero(piece.tokens == BREAK) for piece in pieces)
    _memory.require(4 * int(room))
    stream, size = np.empty(room, np.int32), 0
    used_up = (pieces.popleft() for _ in range(len(pieces)))
    for part in parallel_map(lambda piece: stream_of(piece.renumbered(ids), marks), used_up):
        stream[size : size + len(part)] = part
        size += len(part)
    return stream[:size]


def count_stream(
    stream: Integers, words: int, order: int, advance: Callable[[float], None] = lambda _: None
) -> tuple[Trie, Integers]:
    """The n-grams of a stream, and the count of each."""
    counts = [np.zeros(1, index_type(len(stream)))]
    orders = levels(stream, stream, words, order)
    del stream
    for trie, groups in orders:  # noqa: B007
        counts.append(groups.sizes())
        advance(1)
    del groups
    return trie, frozen(joined(counts, counts[0].dtype))


def added(parts: Sequence[Counted], lexicon: Lexicon, new_ids: Sequence[Integers] | None = None) -> Counted:
    """The sum of counts, over a new vocabulary. By default, the words that it lacks become unknown."""
    ids = [lexicon.ids(part.lexicon.words) for part in parts] if new_ids is None else new_ids
    trie, moved = union([part.trie for part in parts], ids, len(lexicon))
    return Counted(lexicon, trie, summed(trie, moved, [part.counts for part in parts]))


def summed(trie: Trie, nodes: Sequence[Integers], counts: Sequence[Integers]) -> Integers:
    """For each node of the trie, the total of the counts that fall on it."""
    _memory.require(12 * trie.size + 16 * max(map(len, counts)))
    totals = np.zeros(trie.size, np.int64)
    for places, values in zip(nodes, counts, strict=True):
        if values.sum(dtype=np.float64) + totals.sum(dtype=np.float64) >= 2**63:
            raise InputError("the counts add up to more than 2^63", "scale them down")
        np.add.at(totals, places, values.astype(np.int64))
    totals[ROOT] = 0
    return frozen(totals, index_type(int(totals.max())))


def up_to(counted: Counted, order: int) -> Counted:
    """Without the orders above this one."""
    if order >= counted.trie.order:
        return counted
    trie = shortened(counted.trie, order)
    return Counted(counted.lexicon, trie, counted.counts[: trie.size])
