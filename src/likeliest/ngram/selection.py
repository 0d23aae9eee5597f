"""Takes n-grams out of a model, keeping those that the others need as contexts."""

from collections.abc import Callable

import numpy as np

from likeliest._arrays import Array
from likeliest._jit import borrowing, kernel
from likeliest._parallel import parallel_map
from likeliest.ngram.tables import Tables
from likeliest.ngram.trie import shortened, trie_of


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
    new_node = np.zeros(trie.size + 1, trie.first_child.dtype)
    np.cumsum(keep, dtype=new_node.dtype, out=new_node[1:])
    nodes = np.flatnonzero(keep)
    contexts = nodes[: new_node[trie.contexts]]

    def new_suffixes() -> Array:
        suffixes = tables.suffixes.take(nodes)
        lost = np.flatnonzero(~keep.take(suffixes))
        while len(lost):
            suffixes[lost] = tables.suffixes[suffixes[lost]]
            lost = lost[~keep[suffixes[lost]]]
        return new_node.take(suffixes)

    parts: list[Callable[[], Array]] = [
        new_suffixes,
        lambda: new_node.take(trie.first_child.take(np.append(contexts, trie.contexts))),
        lambda: trie.words.take(nodes),
        lambda: tables.log_probabilities.take(nodes),
        lambda: tables.backoffs.take(contexts),
    ]
    suffixes, first_child, words, log_probabilities, backoffs = parallel_map(lambda part: part(), parts)
    smaller = trie_of(words, first_child, new_node[trie.starts].astype(np.int64))
    return Tables(
        smaller, suffixes.astype(smaller.first_child.dtype, copy=False), log_probabilities, backoffs
    )


def truncated(tables: Tables, order: int) -> Tables:
    """Without the orders above this one."""
    if order >= tables.trie.order:
        return tables
    trie = shortened(tables.trie, order)
    suffixes = tables.suffixes[: trie.size].astype(trie.first_child.dtype, copy=False)
    return Tables(trie, suffixes, tables.log_probabilities[: trie.size], tables.backoffs[: trie.contexts])
