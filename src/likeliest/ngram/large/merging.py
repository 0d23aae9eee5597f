"""Counts shards of a text in memory, and merges their tries on disk, an order at a time.

An n-gram's key is its context's number times the size of the vocabulary, plus its last word. Each shard has
its n-grams in the order of their keys already, so a range of keys is one slice of each shard.
Here and in the later stages, n-grams are numbered from 0 within their order.
"""

from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

from likeliest import limits
from likeliest._arrays import Integers, offsets_of
from likeliest.errors import InputError
from likeliest.ngram.counting import count_stream
from likeliest.ngram.large.columns import Column, chained, dealt, discard, returned, written
from likeliest.ngram.large.workshop import Workshop
from likeliest.ngram.lexicon import BREAK
from likeliest.ngram.tables import suffix_links
from likeliest.ngram.text import Marks, stream_of
from likeliest.ngram.trie import index_type

_MERGING_BYTES = 72
_SAMPLES = 8
"""How many keys of each shard, on average, are sampled for each range."""


class Level(NamedTuple):
    """The n-grams of one order, sorted. Contexts and suffixes are n-grams of the order below."""

    contexts: Column
    words: Column
    counts: Column
    suffixes: Column


class _Numbers(NamedTuple):
    """The number that each n-gram of a shard has in the whole: for piece i of `within`, add `firsts[i]`."""

    within: Column
    firsts: Integers

    def read(self) -> Integers:
        numbers: Integers = np.repeat(self.firsts, np.diff(self.within.offsets))
        numbers += self.within[:]
        return numbers


class _Keyed(NamedTuple):
    keys: Column
    suffixes: Column
    sample: Integers


def counting_bytes(order: int) -> int:
    """The memory that counting takes for each token of a shard, if all its n-grams differ."""
    return 20 + 26 * (order - 1)


def count_shards(
    workshop: Workshop, tokens: Column, shards: Sequence[slice], ids: Column, marks: Marks, order: int
) -> list[list[Level]]:
    """For each order, its level in each shard. Token i is the word `ids[i]`."""
    arguments = repeat(tokens), shards, repeat(ids), repeat(marks), repeat(order)
    return [list(levels) for levels in zip(*workshop.map("Counting", _count, *arguments), strict=True)]


def _count(folder: str, tokens: Column, shard: slice, ids: Column, marks: Marks, order: int) -> list[Level]:
    stream = stream_of(np.append(ids[:], np.int32(BREAK))[tokens[shard]], marks)
    # Numbering only the words that occur keeps the trie small however large the vocabulary is.
    occurs = np.zeros(max(stream.max(initial=0), marks.end) + 2, bool)
    occurs[stream], occurs[marks.end], occurs[BREAK] = True, True, False
    words, own_ids = np.flatnonzero(occurs).astype(np.int32), occurs.cumsum(dtype=np.int32) - 1
    own_ids[BREAK] = BREAK
    stream = own_ids[stream]
    trie, counts = count_stream(stream, len(words), order)
    suffixes, levels = suffix_links(trie), []
    for length in range(1, order + 1):
        nodes, children = trie.level(length), np.diff(trie.bounds(length))
        contexts = np.repeat(np.arange(len(children), dtype=suffixes.dtype), children)
        shorter = suffixes[nodes] - int(trie.starts[length - 1])
        columns = contexts, words[trie.words[nodes]], counts[nodes].astype(np.uint32, copy=False), shorter
        levels.append(Level(*(written(folder, column) for column in columns)))
    return levels


def merged(workshop: Workshop, counted: list[list[Level]], words: int, tokens: int) -> Iterator[Level]:
    """Each order of the whole text, which has at most `tokens` tokens. The shards' files are used up."""
    count_type = np.dtype(index_type(tokens))
    yield (level := _unigrams(workshop.folder, counted[0], words, count_type))
    numbers = [_Numbers(shard.words, np.zeros(1, np.int64)) for shard in counted[0]]
    for order, shards in enumerate(counted[1:], 2):
        if len(level.words) * words >= limits.PARTITION_KEYS:
            raise InputError(
                f"there are too many {order - 1}-grams for {words:,} words", "limit the vocabulary"
            )
        used = [part.within for part in numbers]
        level, numbers = _merge_order(workshop, order, shards, numbers, len(level.words), words, count_type)
        discard([*used, *(column for shard in shards for column in shard)])
        yield level
    discard(part.within for part in numbers)


def _unigrams(folder: str, shards: list[Level], words: int, count_type: np.dtype) -> Level:
    counts, roots = np.zeros(words, count_type), np.zeros(words, np.uint32)
    for shard in shards:
        counts[shard.words[:]] += shard.counts[:]
    return Level(
        *(written(folder, column) for column in (roots, np.arange(words, dtype=np.int32), counts, roots))
    )


def _merge_order(
    workshop: Workshop,
    order: int,
    shards: list[Level],
    numbers: list[_Numbers],
    contexts: int,
    words: int,
    count_type: np.dtype,
) -> tuple[Level, list[_Numbers]]:
    title, node_type = f"Merging order {order}", np.dtype(index_type(contexts))
    size = workshop.share(sum(len(shard.words) for shard in shards), _MERGING_BYTES)
    stride = max(size // (_SAMPLES * len(shards)), 1)
    keyed = workshop.map(title, _key, shards, numbers, repeat(words), repeat(stride), repeat(node_type))
    keys, suffixes = [part.keys for part in keyed], [part.suffixes for part in keyed]
    step = max(size // stride, 1)
    splitters = np.unique(np.sort(np.concatenate([part.sample for part in keyed]))[step::step])
    cuts = workshop.map(title, _locate, keys, repeat(splitters))
    ranges = [dealt(columns, cuts) for columns in (keys, [shard.counts for shard in shards], suffixes)]
    results = workshop.map(title, _merge, *ranges, repeat(words), repeat(count_type))
    discard([*keys, *suffixes])
    parts, within = zip(*results, strict=True)
    firsts = offsets_of([part.words for part in parts])[:-1]
    level = Level(*map(chained, zip(*parts, strict=True)))
    return level, [_Numbers(column, firsts) for column in returned(within, ranges[0])]


def _key(folder: str, shard: Level, lower: _Numbers, words: int, stride: int, node_type: np.dtype) -> _Keyed:
    numbers = lower.read()
    suffixes = written(folder, numbers.astype(node_type)[shard.suffixes[:]])
    keys = numbers[shard.contexts[:]]
    keys *= words
    keys += shard.words[:]
    return _Keyed(written(folder, keys), suffixes, keys[stride // 2 :: stride].copy())


def _locate(_: str, keys: Column, splitters: Integers) -> Integers:
    return np.concatenate([[0], keys[:].searchsorted(splitters), [len(keys)]])


def _merge(
    folder: str, keys: Column, counts: Column, suffixes: Column, words: int, count_type: np.dtype
) -> tuple[Level, Column]:
    """The distinct n-grams of a range of keys, and which of them each of the given ones is."""
    ordered = keys[:]
    ranking = ordered.argsort(kind="stable")  # This sort merges the sorted runs that it finds.
    ordered, is_new = ordered[ranking], np.ones(len(ranking), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_new[1:])
    within = np.empty(len(ranking), np.uint32)
    within[ranking] = is_new.cumsum(dtype=np.uint32) - 1
    firsts = np.flatnonzero(is_new)
    ordered = ordered[firsts]
    totals = np.zeros(len(firsts), count_type)
    np.add.at(totals, within, counts[:].astype(count_type, copy=False))
    contexts = ordered // words
    ordered -= contexts * words
    columns = contexts.astype(suffixes.dtype), ordered.astype(np.int32), totals, suffixes[:][ranking[firsts]]
    return Level(*(written(folder, column) for column in columns)), written(folder, within)
