"""A set of n-grams, closed under prefixes, as sorted arrays.

Nodes are numbered by length and then by their words. Node 0 is the empty n-gram, and node `w + 1` is the
word `w`. The children of a node (the n-grams that extend it by a word) are therefore neighbours, and every
array follows from the set of n-grams alone: it can be built or written a range of first words at a time.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from likeliest import _memory
from likeliest._arrays import Array, Integers, frozen, offsets_of
from likeliest._jit import borrowing, inline, inlined, kernel
from likeliest._parallel import parallel_map
from likeliest.ngram.intrinsics import WIDTH, either, equal_bits, lowest_bit, on_stack, prefetch

Result = TypeVar("Result")

ROOT = 0
RUN_SIZE = 2**16
"""The elements in one piece of work: enough to hide Python's overhead, few enough to stay in the cache."""

_NARROW_BELOW = 2**32 - 1
_IN_FLIGHT = 128


class Trie(NamedTuple):
    words: Integers
    """The last word of each node, then `WIDTH` zeros."""
    first_child: Integers
    """For each node below the top order, and one more: its children run up to the next node's first."""
    directory: Integers
    """A slot for every four nodes. A node with many children divides the vocabulary evenly among their
    slots, and each slot holds the first child in its share, so that a search starts next to its goal."""
    starts: Integers
    """The first node of each length from 0, and then the number of nodes."""
    word_scale: int
    """2^32 over the size of the vocabulary."""

    @property
    def order(self) -> int:
        return len(self.starts) - 2

    @property
    def size(self) -> int:
        return int(self.starts[-1])

    @property
    def contexts(self) -> int:
        """The number of nodes below the top order."""
        return int(self.starts[-2])

    def frozen(self) -> "Trie":
        """Read-only views, which is what kernels take."""
        words, first_child, directory, starts = map(frozen, self[:4])
        return Trie(words, first_child, directory, starts, self.word_scale)

    def level(self, order: int) -> slice:
        return slice(int(self.starts[order]), int(self.starts[order + 1]))

    def sizes(self) -> list[int]:
        """The number of n-grams of each order from 1."""
        sizes: list[int] = np.diff(self.starts[1:]).tolist()
        return sizes

    def children(self, nodes: slice) -> slice:
        return slice(int(self.first_child[nodes.start]), int(self.first_child[nodes.stop]))

    def bounds(self, order: int) -> Integers:
        """Where the children of each context start among the n-grams of this order, and where they end."""
        return self.first_child[self.starts[order - 1] : self.starts[order] + 1]

    def parents(self, nodes: Integers) -> Integers:
        return np.searchsorted(self.first_child, nodes.astype(self.first_child.dtype), "right") - 1

    def find(self, words: list[int]) -> int:
        """The node of an n-gram that is no longer than the top order, or else `ROOT`."""
        node = ROOT
        for word in words:
            children = self.children(slice(node, node + 1))
            node = children.start + int(self.words[children].searchsorted(np.int32(word)))
            if node == children.stop or self.words[node] != word:
                return ROOT
        return node

    def spell(self, node: int) -> list[int]:
        """The word ids of a node."""
        words: list[int] = []
        while node != ROOT:
            words.insert(0, int(self.words[node]))
            node = int(self.parents(np.array([node]))[0])
        return words


def index_type(size: int) -> type[np.integer[Any]]:
    """The type that holds the numbers up to `size`."""
    return np.uint32 if size < _NARROW_BELOW else np.int64


def over_runs(function: Callable[[int, int], Result], offsets: Integers) -> Iterator[Result]:
    """Call `function(first, last)` on runs of groups, on all cores, and give the results in order.

    A run is one group, or has at most twice `RUN_SIZE` elements.
    """
    marks = np.arange(int(offsets[0]), int(offsets[-1]), RUN_SIZE).astype(offsets.dtype)
    groups = np.searchsorted(offsets, marks, "right") - 1
    large = groups[offsets[groups + 1] - offsets[groups] > RUN_SIZE]
    cuts = sorted({0, *groups.tolist(), *(large + 1).tolist(), len(offsets) - 1})
    return parallel_map(lambda run: function(*run), list(pairwise(cuts)))


def over_slices(function: Callable[[slice], object], size: int) -> None:
    """Call a function on slices that cover a range, on all cores."""
    step = 4 * RUN_SIZE
    list(parallel_map(function, [slice(start, min(start + step, size)) for start in range(0, size, step)]))


def joined(parts: Sequence[Array], dtype: DTypeLike) -> Array:
    """`np.concatenate` on all cores, since the first touch of new memory is slow."""
    offsets = offsets_of(parts)
    _memory.require(int(offsets[-1]) * np.dtype(dtype).itemsize)
    whole = np.empty(offsets[-1], dtype)
    for part, start in zip(parts, offsets, strict=False):
        over_slices(partial(_copy, part, whole[start:]), len(part))
    return whole


def _copy(source: Array, target: Array, run: slice) -> None:
    target[run] = source[run]


def unigram_trie(words: int) -> Trie:
    return trie_of(np.arange(-1, words).clip(0), np.array([1, words + 1]), np.array([0, 1, words + 1]))


def trie_of(words: Integers, first_child: Integers, starts: Integers) -> Trie:
    return _indexed([words], first_child, starts, None)


def extended(trie: Trie, words: Integers, bounds: Integers) -> Trie:
    """With one more order: these last words, divided among the top order's nodes by `bounds` (from 0)."""
    starts = np.append(trie.starts, trie.size + len(words))
    first_child = joined([trie.first_child[:-1], bounds], index_type(starts[-1]))
    first_child[trie.contexts :] += trie.size
    return _indexed([trie.words[: trie.size], words], first_child, starts, trie)


def shortened(trie: Trie, order: int) -> Trie:
    """Without the orders above this one."""
    top = trie.level(order)
    return trie_of(trie.words[: top.stop], trie.first_child[: top.start + 1], trie.starts[: order + 2])


def _indexed(words: list[Integers], first_child: Integers, starts: Integers, lower: Trie | None) -> Trie:
    nodes = index_type(starts[-1])
    directory = np.zeros(starts[-1] // 4 + 2, nodes)
    padded = joined([*words, np.zeros(WIDTH, np.int32)], np.int32)
    scale = 2**32 // int(starts[2] - 1)
    trie = Trie(
        frozen(padded), frozen(first_child, nodes), frozen(directory), frozen(starts, np.int64), scale
    )
    done = 0
    if lower is not None:
        done, directory[: len(lower.directory)] = lower.contexts, lower.directory
    list(over_runs(lambda i, j: _index(trie, done + i, done + j, directory), trie.first_child[done:]))
    return trie


def directory_part(words: Integers, bounds: Integers, vocabulary: int) -> Integers:
    """The slots whose first node is among some nodes, which have these `words` and which `bounds` divides."""
    # Shifting by whole slots changes nothing, and leaves 0 to stand for a slot that is not used.
    shift = int(bounds[0]) // 4 * 4 - 4
    first, last = int(bounds[0]) - shift, int(bounds[-1]) - shift
    directory = np.zeros(last // 4 + 2, index_type(last))
    arrays = (
        np.pad(words, (first, 0)),
        (bounds - shift).astype(directory.dtype),
        directory,
        np.zeros(0, np.int64),
    )
    _index(Trie(*arrays, 2**32 // vocabulary).frozen(), 0, len(bounds) - 1, directory)
    slots = directory[(first + 3) // 4 : (last + 3) // 4].astype(np.int64)
    return np.where(slots, slots + shift, 0)


@borrowing
@inline
def _slot(trie: Trie, low: int, high: int, word: int) -> int:
    """The slot of a word among the children `low` to `high`. The last of their slots only marks the end."""
    first = (low + 3) >> 2
    return first + ((word * trie.word_scale * ((high >> 2) - first - 1)) >> 32)


@borrowing
@kernel
def _index(trie: Trie, first: int, last: int, directory: Integers) -> None:
    for context in range(first, last):
        low, high = span_of(trie, context)
        if high - low <= WIDTH:
            continue
        for slot in range((low + 3) >> 2, high >> 2):
            directory[slot] = high
        for node in range(high - 1, low - 1, -1):
            directory[_slot(trie, low, high, trie.words[node])] = node
        for slot in range((high >> 2) - 1, (low + 3) >> 2, -1):
            directory[slot - 1] = min(directory[slot - 1], directory[slot])


@borrowing
@inline
def span_of(trie: Trie, context: int) -> tuple[int, int]:
    return np.int64(trie.first_child[context]), np.int64(trie.first_child[context + 1])  # type: ignore[return-value]


@borrowing
@inline
def _narrowed(trie: Trie, low: int, high: int, slot: int) -> tuple[int, int]:
    """The children that a slot covers. Whatever the directory holds, they are among the given ones."""
    return min(max(low, trie.directory[slot]), high), min(high, trie.directory[slot + 1])


@borrowing
@inline
def _search(trie: Trie, low: int, high: int, word: int) -> int:
    while high - low > WIDTH:
        middle = (low + high) >> 1
        later = trie.words[middle] <= word
        low, high = either(later, middle, low), either(later, high, middle)
    node: int = low + lowest_bit(equal_bits(trie.words, low, word))
    return either(node < high, node, ROOT)  # type: ignore[no-any-return]


@borrowing
@inline
def child_of(trie: Trie, context: int, word: int) -> int:
    """The node that extends a context (a node below the top order) by a word, or else `ROOT`."""
    low, high = span_of(trie, context)
    if high - low > WIDTH:
        low, high = _narrowed(trie, low, high, _slot(trie, low, high, word))
    return _search(trie, low, high, word)


@inlined
@borrowing
@kernel
def find_children(
    trie: Trie, contexts: Integers, words: Integers, count: int, found: Integers, wanted: Array
) -> None:
    """`child_of` for the first `count` pairs, in stages that overlap cache misses and need few branches.

    `wanted` is an array that the caller will read at the nodes found.
    """
    lows, highs = on_stack(_IN_FLIGHT, np.int64), on_stack(_IN_FLIGHT, np.int64)
    wide, slots = on_stack(_IN_FLIGHT, np.uint32), on_stack(_IN_FLIGHT, found.dtype)
    for first in range(0, count, _IN_FLIGHT):
        size, waiting = min(_IN_FLIGHT, count - first), 0
        for i in range(size):
            lows[i], highs[i] = span_of(trie, contexts[first + i])
            wide[waiting] = i
            waiting += highs[i] - lows[i] > WIDTH
        for i in range(first + size, min(first + size + _IN_FLIGHT, count)):
            prefetch(trie.first_child, contexts[i])
        for j in range(waiting):
            i = wide[j]
            slots[j] = _slot(trie, lows[i], highs[i], words[first + i])
            prefetch(trie.directory, slots[j])
        for j in range(waiting):
            i = wide[j]
            lows[i], highs[i] = _narrowed(trie, lows[i], highs[i], slots[j])
        for i in range(size):
            prefetch(trie.words, lows[i])
            prefetch(trie.words, lows[i] + WIDTH - 1)
        if count < _IN_FLIGHT:  # Too few to keep the memory busy, so ask for what the next order needs too.
            for i in range(size):
                prefetch(trie.first_child, min(lows[i] + 2, len(trie.first_child)))
                prefetch(wanted, lows[i] + 2)
        for i in range(size):
            found[first + i] = _search(trie, lows[i], highs[i], words[first + i])
