"""Takes n-grams out of a model, keeping those that the others need as contexts."""

from typing import NamedTuple

import numpy as np

from likeliest import _memory
from likeliest._arrays import Array
from likeliest._jit import borrowing, kernel
from likeliest.ngram.intrinsics import AHEAD, prefetch
from likeliest.ngram.tables import Tables
from likeliest.ngram.trie import index_type, over_slices, shortened, trie_of

_KEPT_BYTES = 24


def protect_contexts(tables: Tables, worth: Array) -> None:
    """Raise the worth of each context, and of its suffixes, to that of its best n-gram.

    Whatever threshold is then applied, the n-grams that pass form a model that every reader accepts.
    """
    as_context = np.full(tables.trie.contexts, worth.min(), worth.dtype)
    _protect(tables.frozen(), worth, as_context)


@borrowing
@kernel
def _protect(tables: Tables, worth: Array, as_context: Array) -> None:
    first_child = tables.trie.first_child
    for context in range(len(as_context) - 1, 0, -1):
        best = as_context[context]
        for node in range(first_child[context], first_child[context + 1]):
            best = max(best, worth[node])
        worth[context] = max(worth[context], best)
        suffix = tables.suffixes[context]
        as_context[suffix] = max(as_context[suffix], best)


def selected(tables: Tables, keep: Array) -> Tables:
    """Only the marked nodes, which must include every word and the prefixes of one another."""
    trie = tables.trie
    _memory.require(tables.suffixes.nbytes + _KEPT_BYTES * int(np.count_nonzero(keep)))
    new_node = np.zeros(trie.size + 1, trie.first_child.dtype)
    _number_kept(keep, new_node)
    starts = new_node[trie.starts].astype(np.int64)
    size, contexts, nodes = starts[-1], starts[-2], index_type(starts[-1])
    kept = _Columns(
        np.empty(size, np.int32),
        np.full(contexts + 1, size, nodes),
        np.empty(size, nodes),
        np.empty(size, np.float32),
        np.empty(contexts, np.float32),
    )
    over_slices(lambda run: _copy_kept(tables.frozen(), new_node, run.start, run.stop, kept), trie.size)
    return Tables(trie_of(kept.words, kept.first_child, starts), *kept[2:])


class _Columns(NamedTuple):
    words: Array
    first_child: Array
    suffixes: Array
    log_probabilities: Array
    backoffs: Array


@borrowing
@kernel
def _number_kept(keep: Array, new_node: Array) -> None:
    count = 0
    for node in range(len(keep)):
        count += keep[node]
        new_node[node + 1] = count


@borrowing
@kernel
def _copy_kept(tables: Tables, new_node: Array, first: int, last: int, kept: _Columns) -> None:
    for node in range(first, last):
        prefetch(new_node, tables.suffixes[min(node + AHEAD, last - 1)])
        new, suffix = new_node[node], tables.suffixes[node]
        if new_node[node + 1] == new:
            continue
        while new_node[suffix + 1] == new_node[suffix]:
            suffix = tables.suffixes[suffix]
        kept.words[new], kept.suffixes[new] = tables.trie.words[node], new_node[suffix]
        kept.log_probabilities[new] = tables.log_probabilities[node]
        if node < len(tables.backoffs):
            kept.first_child[new] = new_node[tables.trie.first_child[node]]
            kept.backoffs[new] = tables.backoffs[node]


def truncated(tables: Tables, order: int) -> Tables:
    """Without the orders above this one."""
    if order >= tables.trie.order:
        return tables
    trie = shortened(tables.trie, order)
    suffixes = tables.suffixes[: trie.size].astype(trie.first_child.dtype, copy=False)
    return Tables(trie, suffixes, tables.log_probabilities[: trie.size], tables.backoffs[: trie.contexts])
