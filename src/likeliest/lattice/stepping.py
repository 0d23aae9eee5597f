"""Steps an n-gram model along the arcs into one node, and gives the node a copy for each state reached.

The model's states are minimal, so histories that it cannot tell apart share a copy.
Indices in the inner loops are unsigned, which spares Numba a check of their sign.
"""

import math
from typing import NamedTuple

import numpy as np

from likeliest._arrays import Floats, Integers
from likeliest._jit import borrowing, inline, kernel
from likeliest.lattice.graph import NO_WORD, Graph
from likeliest.ngram.stepping import step
from likeliest.ngram.tables import Tables

_LN_10 = math.log(10)
_GOLDEN = 0x1E3779B97F4A7C15


class Input(NamedTuple):
    """`scored` is the model's id of the word that is scored on each arc, or `NO_WORD`."""

    graph: Graph
    scored: Integers
    tables: Tables
    end_word: int


class Copies(NamedTuple):
    """For each new node: the model's state, the first new arc into it, and its best path's log weight."""

    state: Integers
    first: Integers
    score: Floats


class Scratch(NamedTuple):
    """For the node in hand: each new arc's copy and language score, and a hash table of the copies.

    The `recent` arrays remember steps of the model, each at a place given by the hash of its state and word.
    """

    copy: Integers
    language: Floats
    table: Integers
    recent_key: Integers
    recent_state: Integers
    recent_language: Floats

    @classmethod
    def of(cls, size: int, graph: Graph) -> "Scratch":
        places = 2 << min(len(graph.label).bit_length(), 14)
        for_node = np.empty(size, np.int64), np.empty(size), np.zeros(2 << (size + 8).bit_length(), np.int32)
        return cls(*for_node, np.zeros(places, np.int64), np.empty(places, np.int64), np.empty(places))


def scored_labels(graph: Graph) -> Integers:
    scored, only_word = np.empty_like(graph.label), np.empty(graph.node_count, np.int32)
    _score_early(graph, only_word, scored)
    return scored


@borrowing
@kernel
def _score_early(graph: Graph, only_word: Integers, scored: Integers) -> None:
    """Where all arcs out of a node have one word, score it on the way in, unless a word is scored there.

    Histories then merge before the node's arcs are copied, and not after.
    """
    only_word[-1] = NO_WORD
    for arc in range(len(scored)):
        only_word[graph.source[arc]] = graph.label[arc]
    for arc in range(len(scored)):
        if only_word[graph.source[arc]] != graph.label[arc] or graph.source[arc] == 0:
            only_word[graph.source[arc]] = NO_WORD
    for node in range(1, len(only_word)):
        for arc in range(graph.first[node], graph.first[node + 1]):
            scored[arc] = graph.label[arc] if only_word[graph.source[arc]] == NO_WORD else NO_WORD
            if scored[arc] != NO_WORD:
                only_word[node] = NO_WORD
        if only_word[node] != NO_WORD:
            for arc in range(graph.first[node], graph.first[node + 1]):
                scored[arc] = only_word[node]


@borrowing
@inline
def new_arc_count(graph: Graph, node: int, first_copy: Integers) -> int:
    count = 0
    for arc in range(graph.first[node], graph.first[node + 1]):
        count += first_copy[graph.source[arc] + 1] - first_copy[graph.source[arc]]
    return count


@borrowing
@kernel
def copy_node(given: Input, node: int, first_copy: Integers, copies: Copies, scratch: Scratch) -> None:
    """Node n has the copies `first_copy[n]:first_copy[n + 1]`. New arcs go by old arc, then by source."""
    count = _step_along(given, node, first_copy, copies, scratch)
    if node == len(first_copy) - 2:  # After </s> all histories are alike, so the last node has one copy.
        for i in range(count):
            scratch.language[i] += _LN_10 * step(given.tables, scratch.copy[i], given.end_word)[0]
            scratch.copy[i] = 0
    first_copy[node + 1] = _find_copies(first_copy[node], count, copies, scratch)
    for copy in range(first_copy[node], first_copy[node + 1]):
        copies.first[copy + 1] += copies.first[copy]


@borrowing
@inline
def _step_along(given: Input, node: int, first_copy: Integers, copies: Copies, scratch: Scratch) -> int:
    """Step the model from each copy of each of the node's sources. For now `copy` holds the next states."""
    graph, count = given.graph, np.uint64(0)
    for arc in range(graph.first[node], graph.first[node + 1]):
        word, source = np.int64(given.scored[arc]), graph.source[arc]
        states = copies.state[first_copy[source] : first_copy[source + 1]]
        next_states, scores = scratch.copy[count:], scratch.language[count:]
        count += np.uint64(len(states))
        if word == NO_WORD:
            for i in range(len(states)):
                next_states[i], scores[i] = states[i], 0.0
            continue
        for i in range(len(states)):
            key = (states[i] << 31 | word) + 1
            place = np.uint64((key * _GOLDEN >> 44) & (len(scratch.recent_key) - 1))
            if scratch.recent_key[place] != key:
                score, scratch.recent_state[place] = step(given.tables, states[i], word)  # type: ignore[arg-type]
                scratch.recent_key[place], scratch.recent_language[place] = key, _LN_10 * score
            next_states[i], scores[i] = scratch.recent_state[place], scratch.recent_language[place]
    return np.int64(count)  # type: ignore[return-value]


@borrowing
@inline
def _find_copies(own: int, count: int, copies: Copies, scratch: Scratch) -> int:
    """Turn the states into copies, from number `own` on. Counts the arcs into copy c in `first[c + 1]`."""
    table, last, mask = scratch.table, own, 15
    while mask < 2 * count and mask < len(table) - 1:
        mask = 2 * mask + 1
    sizes = copies.first[1:]
    for i in range(count):
        state = scratch.copy[i]
        slot = np.uint64((state * _GOLDEN >> 32) & mask)
        # The copies of earlier nodes count as empty slots, so the table is never cleared.
        while table[slot] >= own and copies.state[np.uint64(table[slot])] != state:
            slot = np.uint64((np.int64(slot) + 1) & mask)
        if table[slot] < own:
            table[slot], copies.state[last], sizes[last] = last, state, 0
            last += 1
        copy = np.uint64(table[slot])
        scratch.copy[i] = copy
        sizes[copy] += 1
    return last
