"""Exact n-gram rescoring: each node gets a copy for each state of the model in which a path can reach it.

The model's states are minimal, so histories that it cannot tell apart share a copy.
Indices in the inner loops are unsigned, which spares Numba a check of their sign.
"""

import math
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from likeliest import limits
from likeliest._arrays import Floats, Integers, frozen
from likeliest._jit import borrowing, inline, kernel
from likeliest.errors import InputError, LikeliestWarning, NoPathError, quoted
from likeliest.lattice.draft import Draft, Finished, finish
from likeliest.lattice.graph import NO_WORD, Arcs, Graph, enlarged
from likeliest.ngram import NgramModel
from likeliest.ngram.stepping import step, word_ids
from likeliest.ngram.tables import Tables

_LN_10 = math.log(10)
_ARCS_A_CALL = 2**22
# Room for this many copies of each arc is reserved at first. Memory that is not written costs nothing.
_FIRST_ROOM = 128
_GOLDEN = 0x1E3779B97F4A7C15


class _Input(NamedTuple):
    """`scored` is the model's id of the word that is scored on each arc, or `NO_WORD`."""

    graph: Graph
    scored: Integers
    tables: Tables
    end_word: int


class _Copies(NamedTuple):
    """The model's state in each new node, and the first new arc into it."""

    state: Integers
    first: Integers


class _Memo(NamedTuple):
    """Recent steps of the model, each at a place given by the hash of its state and word."""

    key: Integers
    state: Integers
    score: Floats


class _Scratch(NamedTuple):
    """For the node in hand: each new arc's state and then its copy, its score, and a hash table of copies."""

    copy: Integers
    score: Floats
    table: Integers


def rescored(lattice: Finished, model: NgramModel) -> Finished:
    """Raises `NoPathError` if the model gives every path probability zero."""
    if not isinstance(model, NgramModel):
        raise InputError(f"expected an NgramModel, but got {type(model).__name__}", "use NgramModel.load")
    graph, words, times, _ = lattice
    if graph.node_count == 1:  # The end of the sentence needs an arc to be scored on.
        graph, times = Graph.of(np.array([0, 0, 1]), *Arcs.of(0, 1, NO_WORD)), None
    graph, copy_counts = _expanded(graph, words, model)
    times = None if times is None else frozen(times.repeat(copy_counts))
    if graph.language.min() > -np.inf:
        return Finished(graph, words, times)
    try:
        return finish(Draft(Arcs(*graph[1:]), words, 0, graph.node_count - 1, graph.node_count, times))
    except NoPathError:
        cause = "the language model gives every path probability zero"
        never = [word for word in words if model.step(0, word)[0] == -np.inf]
        raise NoPathError(f"{cause}, as it does the word {quoted(never[0])}" if never else cause) from None


def _word_ids(words: Sequence[str], model: NgramModel) -> Integers:
    """The model's id for each label, and at the end `NO_WORD`, which that label indexes."""
    ids = word_ids(model, words)
    if len(ids) >= 5 and np.count_nonzero(ids == model.lexicon.unknown) > 0.9 * len(ids):
        message = "the model lacks nearly all of a lattice's words; check their case, and --symbols"
        warnings.warn(message, LikeliestWarning, 5)
    return np.append(ids, NO_WORD).astype(np.int32)


def _expanded(graph: Graph, words: Sequence[str], model: NgramModel) -> tuple[Graph, Integers]:
    """The graph with the model's language scores, which may be -inf, and how many copies each node has."""
    ids = _word_ids(words, model)
    given = _Input(graph, ids[_scored_labels(graph)], model.tables, model.lexicon.end)
    size = min(_FIRST_ROOM * len(graph.label), limits.LATTICE_ARCS)
    arcs = enlarged(Arcs.of([], [], []), size)
    copies = enlarged(_Copies(np.array([model.begin_state], np.int64), np.zeros(2, np.int64)), size + 2)
    places = 2 << min(len(graph.label).bit_length(), 14)
    memo = _Memo(np.full(places, -1), np.empty(places, np.int64), np.empty(places))
    first_copy = np.zeros(graph.node_count + 1, np.int64)
    first_copy[1], node, scratch = 1, 1, _scratch(min(size, 2**12))
    while node < graph.node_count:
        node, wanted = _expand(given, node, first_copy, copies, arcs, memo, scratch)
        if (total := copies.first[first_copy[node]] + wanted) > limits.LATTICE_ARCS:
            cause = f"rescoring needs more arcs than the limit of {limits.LATTICE_ARCS:,}"
            raise InputError(cause, "prune the lattice first, or use a model of lower order")
        if total > len(arcs.label):
            size = min(4 * total, limits.LATTICE_ARCS)
            arcs, copies = enlarged(arcs, size), enlarged(copies, size + 2)
        if wanted > len(scratch.copy):
            scratch = _scratch(2 * wanted)
    first = copies.first[: first_copy[-1] + 1]
    return Graph.of(first, *(column[: first[-1]] for column in arcs)), np.diff(first_copy)


def _scratch(size: int) -> _Scratch:
    return _Scratch(np.empty(size, np.int64), np.empty(size), np.zeros(2 << size.bit_length(), np.int32))


def _scored_labels(graph: Graph) -> Integers:
    scored, only_word = np.empty_like(graph.label), np.full(graph.node_count, NO_WORD, np.int32)
    _score_early(graph, only_word, scored)
    return frozen(scored)


@borrowing
@kernel
def _score_early(graph: Graph, only_word: Integers, scored: Integers) -> None:
    """Where all arcs out of a node have one word, score it on the way in, unless a word is scored there.

    Histories then merge before the node's arcs are copied, and not after.
    """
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
@kernel
def _expand(
    given: _Input,
    node: int,
    first_copy: Integers,
    copies: _Copies,
    arcs: Arcs,
    memo: _Memo,
    scratch: _Scratch,
) -> tuple[int, int]:
    """Copy nodes from this one on. Returns the first that was not copied, and how many arcs it needs."""
    graph, room = (
        given.graph,
        min(len(arcs.label), copies.first[first_copy[node]] + _ARCS_A_CALL + len(scratch.copy)),
    )
    while node < len(first_copy) - 1:
        wanted = 0
        for arc in range(graph.first[node], graph.first[node + 1]):
            wanted += first_copy[graph.source[arc] + 1] - first_copy[graph.source[arc]]
        if wanted > len(scratch.copy) or copies.first[first_copy[node]] + wanted > room:
            return node, wanted
        _step_along(given, node, first_copy, copies, memo, scratch)
        if node == len(first_copy) - 2:
            _end_sentence(given, wanted, scratch)
        first_copy[node + 1] = _find_copies(first_copy[node], wanted, copies, scratch)
        _write_arcs(graph, node, first_copy, copies, scratch, arcs)
        node += 1
    return node, 0


@borrowing
@inline
def _step_along(
    given: _Input, node: int, first_copy: Integers, copies: _Copies, memo: _Memo, scratch: _Scratch
) -> None:
    """Step the model from each copy of each of the node's sources."""
    graph, count = given.graph, np.uint64(0)
    for arc in range(graph.first[node], graph.first[node + 1]):
        word, source = given.scored[arc], graph.source[arc]
        states = copies.state[first_copy[source] : first_copy[source + 1]]
        next_states, scores = scratch.copy[count:], scratch.score[count:]
        count += np.uint64(len(states))
        if word == NO_WORD:
            for i in range(len(states)):
                next_states[i], scores[i] = states[i], 0.0
            continue
        for i in range(len(states)):
            key = states[i] << 31 | word
            place = np.uint64((key * _GOLDEN >> 44) & (len(memo.key) - 1))
            if memo.key[place] != key:
                memo.key[place] = key
                memo.score[place], memo.state[place] = step(given.tables, states[i], word)
            next_states[i], scores[i] = memo.state[place], memo.score[place]


@borrowing
@inline
def _end_sentence(given: _Input, count: int, scratch: _Scratch) -> None:
    """After </s> all histories are alike, so the last node has one copy."""
    for i in range(count):
        scratch.score[i] += step(given.tables, scratch.copy[i], given.end_word)[0]
        scratch.copy[i] = 0


@borrowing
@inline
def _find_copies(own: int, count: int, copies: _Copies, scratch: _Scratch) -> int:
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


@borrowing
@inline
def _write_arcs(
    graph: Graph, node: int, first_copy: Integers, copies: _Copies, scratch: _Scratch, arcs: Arcs
) -> None:
    """A counting sort by copy, in which `first[c + 1]` runs from the start of copy c's arcs to their end."""
    places, count = copies.first[1:], np.uint64(0)
    start = copies.first[first_copy[node]]
    for copy in range(first_copy[node], first_copy[node + 1]):
        start, places[copy] = start + places[copy], start
    for arc in range(graph.first[node], graph.first[node + 1]):
        label, acoustic = graph.label[arc], graph.acoustic[arc]
        for source in range(first_copy[graph.source[arc]], first_copy[graph.source[arc] + 1]):
            target = np.uint64(scratch.copy[count])
            new = np.uint64(places[target])
            places[target] += 1
            arcs.source[new], arcs.target[new], arcs.label[new] = source, target, label
            arcs.acoustic[new], arcs.language[new] = acoustic, _LN_10 * scratch.score[count]
            count += np.uint64(1)
