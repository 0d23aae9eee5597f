"""Builds tries, an order at a time, by sorting the items under each node by their next word."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from likeliest import _memory
from likeliest._arrays import Integers, offsets_from
from likeliest._jit import borrowing, inline, kernel
from likeliest._parallel import parallel_map, thread_count
from likeliest.ngram.intrinsics import AHEAD, on_stack, prefetch
from likeliest.ngram.lexicon import BREAK
from likeliest.ngram.trie import ROOT, RUN_SIZE, Trie, extended, index_type, over_runs, unigram_trie

_BATCH = 512
_UNION_BYTES, _ROW_TOKEN_BYTES = 16, 12
_WORD_BITS = 29  # Holds `limits.NGRAM_WORDS`, and leaves 17 bits each for a group and a place in a run.


class Groups(NamedTuple):
    """Items by the node of a trie's top order that they fall under: `items[offsets[i] : offsets[i + 1]]`."""

    offsets: Integers
    items: Integers

    def sizes(self) -> Integers:
        return np.diff(self.offsets)

    def label(self, trie: Trie, nodes: Integers) -> None:
        """Set `nodes[item]` to the node of each item."""
        list(over_runs(lambda first, last: _label(self, first, last, trie.contexts, nodes), self.offsets))


def grouped(keys: Integers, size: int) -> Groups:
    """The places at which each key from 0 to `size - 1` stands. Negative keys are left out."""
    _memory.require((len(keys) + size) * np.dtype(index_type(len(keys))).itemsize)
    offsets, shares = np.zeros(size + 2, index_type(len(keys))), _shares(keys, size)
    list(parallel_map(lambda share: _tally(keys, *share, offsets[2:]), shares))
    items = np.empty(offsets.cumsum(dtype=offsets.dtype, out=offsets)[-1], offsets.dtype)
    list(parallel_map(lambda share: _scatter(keys, *share, offsets[1:], items), shares))
    return Groups(offsets[:-1], items)


def _shares(keys: Integers, size: int) -> list[tuple[int, int]]:
    """Ranges of keys that are about equally common. Each thread reads all the keys, so a few are enough."""
    sample, count = np.sort(keys[:: _BATCH + 1]), min(thread_count(), 4, 1 + len(keys) // RUN_SIZE)
    cuts = [max(int(sample[len(sample) * share // count]), 0) for share in range(1, count)]
    return list(pairwise([0, *cuts, size]))


def split(trie: Trie, groups: Groups, words: Integers) -> tuple[Trie, Groups]:
    """Add an order, in which item i has the last word `words[i]`, or drops out at a `BREAK`.

    The new groups take over the memory of the old.
    """

    def split_run(first: int, last: int) -> tuple[Integers, Integers, Integers, Integers]:
        offsets = groups.offsets[first : last + 1] - groups.offsets[first]
        items = groups.items[groups.offsets[first] : groups.offsets[last]]
        keys, bits = np.zeros(len(items) + 1, np.int64), max(len(items) - 1, 0).bit_length()
        _make_keys(offsets, items, words, bits, keys)
        keys[:-1].sort()
        found = _Found(np.empty(len(keys), np.int32), np.empty(len(keys), items.dtype), np.empty_like(items))
        nodes, kept = _read_keys(keys, bits, items, found)
        return found.words[1 : nodes + 1], found.ends[1 : nodes + 1], found.items[:kept], keys[offsets[1:]]

    _memory.require(3 * groups.items.nbytes + groups.offsets.nbytes)
    # Room that is never written takes no memory.
    last_words = np.empty(len(groups.items), np.int32)
    offsets = np.zeros(len(groups.items) + 1, groups.items.dtype)
    bounds = np.zeros(len(groups.offsets), index_type(len(groups.items)))
    nodes = kept = parents = 0
    for new_words, ends, items, child_ends in over_runs(split_run, groups.offsets):
        last_words[nodes : nodes + len(ends)] = new_words
        offsets[nodes + 1 : nodes + len(ends) + 1] = ends + kept
        bounds[parents + 1 : parents + len(child_ends) + 1] = child_ends + nodes
        groups.items[kept : kept + len(items)] = items
        nodes, kept, parents = nodes + len(ends), kept + len(items), parents + len(child_ends)
    words = last_words[:nodes]  # Which lets go of the given ones.
    return extended(trie, words, bounds), Groups(offsets[: nodes + 1], groups.items[:kept])


def levels(tokens: Integers, first_words: Integers, words: int, order: int) -> Iterator[tuple[Trie, Groups]]:
    """The trie of the n-grams that start wherever `first_words` is not negative, as it gains each order."""
    trie, groups = unigram_trie(words), grouped(first_words, words)
    later = [tokens[length:] for length in range(order - 1, 0, -1)]
    del tokens, first_words  # So that the last `split` can free them before memory peaks.
    yield trie, groups
    while later:
        trie, groups = split(trie, groups, later.pop())
        yield trie, groups


def trie_of_rows(tokens: Integers, words: int, order: int) -> tuple[Trie, Integers]:
    """The trie of n-grams that each end in a `BREAK`, and the node of each (or of its first words)."""
    _memory.require(_ROW_TOKEN_BYTES * len(tokens))
    starts = np.flatnonzero(np.roll(tokens == BREAK, 1))
    first_words = np.full_like(tokens, BREAK)
    first_words[starts] = tokens[starts]
    nodes = np.zeros(len(tokens), index_type(len(tokens) + words))
    for trie, groups in levels(tokens, first_words, words, order):
        groups.label(trie, nodes)
    return trie, nodes[starts]


def union(tries: Sequence[Trie], new_ids: Sequence[Integers], words: int) -> tuple[Trie, list[Integers]]:
    """The n-grams of all the tries with their words renumbered, and the new node of each old one.

    An n-gram with a word whose new id is `BREAK` is left out, and its new node is `ROOT`.
    """
    _memory.require(_UNION_BYTES * sum(trie.size for trie in tries))
    merged = unigram_trie(words)
    moved = [np.zeros(trie.size, index_type(words + sum(trie.size for trie in tries))) for trie in tries]
    for trie, ids, nodes in zip(tries, new_ids, moved, strict=True):
        nodes[trie.level(1)] = ids + 1
    for order in range(2, max(trie.order for trie in tries) + 1):
        sources = [
            _Source(*part) for part in zip(tries, new_ids, moved, strict=True) if part[0].order >= order
        ]
        merged = _merge_order(merged, sources)
    return merged, moved


class _Source(NamedTuple):
    trie: Trie
    new_ids: Integers
    moved: Integers


def _merge_order(merged: Trie, sources: list[_Source]) -> Trie:
    order = merged.order + 1
    places = offsets_from([source.trie.sizes()[order - 1] for source in sources])
    parents, words = np.empty(places[-1], key_type(merged)), np.empty(places[-1], np.int32)

    for source, place in zip(sources, places, strict=False):
        describe = partial(_describe, source, order, merged.contexts, parents[place:], words[place:])
        list(over_runs(describe, source.trie.bounds(order)))
    groups = grouped(parents, merged.size - merged.contexts)
    del parents, describe
    merged, groups = split(merged, groups, words)
    del words
    nodes = np.full(places[-1], ROOT, sources[0].moved.dtype)
    groups.label(merged, nodes)
    for source, part in zip(sources, np.split(nodes, places[1:-1]), strict=True):
        source.moved[source.trie.level(order)] = part
    return merged


def key_type(trie: Trie) -> type[np.int32] | type[np.int64]:
    """The signed type that holds a trie's nodes."""
    return np.int32 if trie.size < 2**31 else np.int64


@borrowing
@kernel
def _describe(
    source: _Source, order: int, first_new: int, parents: Integers, words: Integers, first: int, last: int
) -> None:
    """The new context (counted within its order) and the new last word of the n-grams of some contexts."""
    trie, start = source.trie, source.trie.starts[order]
    for context in range(trie.starts[order - 1] + first, trie.starts[order - 1] + last):
        for node in range(trie.first_child[context], trie.first_child[context + 1]):
            parents[node - start] = source.moved[context] - first_new
            words[node - start] = source.new_ids[trie.words[node]]


@borrowing
@kernel
def _label(groups: Groups, first: int, last: int, first_node: int, nodes: Integers) -> None:
    for group in range(first, last):
        for i in range(groups.offsets[group], groups.offsets[group + 1]):
            nodes[groups.items[i]] = first_node + group


@borrowing
@inline
def _pick(keys: Integers, first: int, low: int, high: int, picked: Integers) -> int:
    """Note the places, among the next `_BATCH`, of the keys from `low` up to `high`."""
    count = 0
    for i in range(first, min(first + _BATCH, len(keys))):
        picked[count] = i
        count += (low <= keys[i]) & (keys[i] < high)
    return count


@borrowing
@kernel
def _tally(keys: Integers, low: int, high: int, counts: Integers) -> None:
    picked = on_stack(_BATCH, counts.dtype)
    for first in range(0, len(keys), _BATCH):
        for j in range(_pick(keys, first, low, high, picked)):
            counts[keys[picked[j]]] += 1


@borrowing
@kernel
def _scatter(keys: Integers, low: int, high: int, places: Integers, items: Integers) -> None:
    picked, targets = on_stack(_BATCH, places.dtype), on_stack(_BATCH, places.dtype)
    for first in range(0, len(keys), _BATCH):
        count = _pick(keys, first, low, high, picked)
        for j in range(count):
            prefetch(places, keys[picked[j]])
        for j in range(count):
            targets[j] = places[keys[picked[j]]]
            places[keys[picked[j]]] += 1
            prefetch(items, targets[j])
        for j in range(count):
            items[targets[j]] = picked[j]


@borrowing
@kernel
def _make_keys(offsets: Integers, items: Integers, words: Integers, bits: int, keys: Integers) -> None:
    """Pack each item's group, word and place into a number, because NumPy sorts numbers very fast."""
    for offset in offsets:
        keys[offset] = offset
    group = 0
    for i in range(len(items)):
        prefetch(words, items[min(i + AHEAD, len(items) - 1)])
        group = max(group, keys[i])
        keys[i] = (group << _WORD_BITS | words[items[i]] - BREAK) << bits | i


class _Found(NamedTuple):
    words: Integers
    ends: Integers
    items: Integers


@borrowing
@kernel
def _read_keys(keys: Integers, bits: int, items: Integers, found: _Found) -> tuple[int, int]:
    """Note each distinct n-gram, from index 1. Each key is replaced by the number of those before it."""
    nodes, kept, previous = 0, 0, -1
    for i in range(len(items)):
        ngram, place = keys[i] >> bits, keys[i] & ((1 << bits) - 1)
        keys[i] = nodes
        word = (ngram & ((1 << _WORD_BITS) - 1)) + BREAK
        if word != BREAK:
            nodes += ngram != previous
            found.items[kept] = items[place]
            kept += 1
            found.words[nodes], found.ends[nodes], previous = word, kept, ngram
    keys[len(items)] = nodes
    return nodes, kept
