"""A back-off model as arrays over a trie, and the pass over one order that every transformation uses."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from likeliest import _memory
from likeliest._arrays import Array, Floats, Integers, frozen
from likeliest._jit import borrowing, inline, kernel
from likeliest.ngram.intrinsics import AHEAD, prefetch
from likeliest.ngram.lexicon import Lexicon
from likeliest.ngram.trie import ROOT, Trie, child_of, find_children, over_runs

Result = TypeVar("Result")

ABSENT = -100.0
"""The log10 probability of the unknown word in a model that has none, as in KenLM."""


class Tables(NamedTuple):
    """log10 p(w | h) is `log_probabilities[hw]` if hw is a node, and else `backoffs[h]` + log10 p(w | h')."""

    trie: Trie
    suffixes: Integers
    """For each node, the longest proper suffix that is a node."""
    log_probabilities: Floats
    """float32, for each node. While a model is built, NaN stands for an n-gram that is to back off."""
    backoffs: Floats
    """float32, for each node below the top order."""

    def frozen(self) -> "Tables":
        """Read-only views, which is what kernels take."""
        return Tables(self.trie.frozen(), *map(frozen, self[1:]))

    def editable(self) -> "Tables":
        return self._replace(log_probabilities=self.log_probabilities.copy(), backoffs=self.backoffs.copy())


class Run(NamedTuple):
    """Neighbouring contexts h and their n-grams hw."""

    contexts: slice
    nodes: slice
    parents: Integers
    """For each n-gram, its context, counted from the first of the run."""
    lower: Floats
    """For each n-gram, log10 p(w | h'), where h' is h without its oldest word."""

    def sums(self, values: Array) -> Floats:
        """The total of the n-grams' values in each context."""
        totals = np.bincount(self.parents, values, self.contexts.stop - self.contexts.start)
        return totals.astype(np.float64, copy=False)


def blank_tables(trie: Trie, suffixes: Integers) -> Tables:
    """Tables in which no n-gram has a probability yet."""
    _memory.require(4 * (trie.size + trie.contexts))
    log_probabilities = np.full(trie.size, np.nan, np.float32)
    log_probabilities[ROOT] = -np.inf
    return Tables(trie, suffixes, log_probabilities, np.zeros(trie.contexts, np.float32))


def lacks_unknown(lexicon: Lexicon, tables: Tables) -> bool:
    return bool(tables.log_probabilities[lexicon.unknown + 1] == ABSENT)


def powers(logs: Floats) -> Floats:
    """Probabilities from their log10, in double precision."""
    scaled: Floats = np.multiply(logs, np.log(10), dtype=np.float64)
    with np.errstate(over="ignore"):  # A foreign model may have any weights.
        return np.exp(scaled, out=scaled)


def over_order(tables: Tables, order: int, function: Callable[[Run], Result]) -> list[Result]:
    """Call a function on runs that cover the n-grams of one order, on all cores.

    Lower orders must be finished. Zero probabilities raise no warnings.
    """
    readable, start = tables.frozen(), int(tables.trie.starts[order - 1])

    def call(first: int, last: int) -> Result:
        contexts = slice(start + first, start + last)
        nodes = tables.trie.children(contexts)
        parents, lower = _parents(tables.trie, contexts), np.empty(nodes.stop - nodes.start)
        _lower_scores(readable, start, contexts.start, parents, lower)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            return function(Run(contexts, nodes, parents, lower))

    return list(over_runs(call, tables.trie.bounds(order)))


def suffix_links(trie: Trie) -> Integers:
    _memory.require(trie.size * trie.first_child.itemsize)
    suffixes = np.zeros(trie.size, trie.first_child.dtype)
    if trie.order > 1:
        suffixes[trie.level(2)] = trie.words[trie.level(2)] + 1

    def link(contexts: slice) -> None:
        nodes = trie.children(contexts)
        shorter = suffixes[contexts].take(_parents(trie, contexts))
        found = np.empty_like(shorter)
        find_children(trie, shorter, trie.words[nodes].copy(), len(found), found, trie.words)
        suffixes[nodes] = found
        if not found.all():
            _link_further(trie, nodes.start, shorter, suffixes)

    for order in range(3, trie.order + 1):
        start = int(trie.starts[order - 1])
        list(over_runs(lambda i, j, start=start: link(slice(start + i, start + j)), trie.bounds(order)))  # type: ignore[misc]
    return frozen(suffixes)


def _parents(trie: Trie, contexts: slice) -> Integers:
    nodes = trie.children(contexts)
    parents = np.zeros(nodes.stop - nodes.start + 1, np.int64)
    _number_parents(trie.first_child[contexts], parents)
    return parents[:-1]


@borrowing
@kernel
def _number_parents(first_child: Integers, parents: Integers) -> None:
    # Two flat loops, because the branch that ends a short inner loop cannot be predicted.
    for context in range(len(first_child)):
        parents[first_child[context] - first_child[0]] = context
    parent = 0
    for i in range(len(parents)):
        parent = max(parent, parents[i])
        parents[i] = parent


@borrowing
@kernel
def _link_further(trie: Trie, first: int, contexts: Integers, suffixes: Integers) -> None:
    for i in range(len(contexts)):
        context = contexts[i]
        while suffixes[first + i] == ROOT:
            context = suffixes[context]
            suffixes[first + i] = child_of(trie, context, trie.words[first + i])


@borrowing
@inline
def _skipped_backoffs(tables: Tables, context: int, suffix: int) -> float:
    """The weights of the context's suffixes that are longer than the context of `suffix`."""
    total, context = 0.0, tables.suffixes[context]
    while tables.trie.first_child[context] > suffix:
        total += tables.backoffs[context]
        context = tables.suffixes[context]
    return total


@borrowing
@kernel
def _lower_scores(tables: Tables, lower_start: int, first: int, parents: Integers, scores: Floats) -> None:
    start = tables.trie.first_child[first]
    for i in range(len(parents)):
        prefetch(tables.log_probabilities, tables.suffixes[start + min(i + AHEAD, len(parents) - 1)])
        suffix = tables.suffixes[start + i]
        scores[i] = tables.log_probabilities[suffix]
        if suffix < lower_start:
            scores[i] += _skipped_backoffs(tables, first + parents[i], suffix)
