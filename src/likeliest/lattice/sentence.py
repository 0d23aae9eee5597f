"""The most probable sentence, summed over its paths, which is NP-hard (Casacuberta and de la Higuera 2000).

The search takes prefixes best first by the bound of `bounds`, drops those that another prefix dominates,
and now and then follows one greedily to the end, so that it always has a good answer to stop with.
"""

import math
from typing import NamedTuple

import numpy as np

from likeliest import limits
from likeliest._arrays import Floats, Integers
from likeliest._jit import borrowing, inline, kernel
from likeliest.lattice.bounds import Bounds, arrive, bounds_of, follow, has_time, settle, spread
from likeliest.lattice.graph import NO_WORD, Graph, Table, enlarged
from likeliest.lattice.paths import Forward, sentence_mass
from likeliest.lattice.prefixes import (
    FLOAT_RANGE,
    NONE,
    ByToken,
    Parts,
    Prefixes,
    is_dominated,
    pop,
    push,
    record_expanded,
)

# Sentences whose log masses are closer than this are tied.
TIE = 1e-9
_BELOW_ROUNDING = 1e-17
_STEPS_BETWEEN_DIVES = 1024
_WORK_A_CALL = 200_000
_FIRST_ROOM = 256
_PREFIX_BYTES, _PART_BYTES = 48, 20

# The places in the search's counters: sizes in use, the prefix of a dive, and the best sentence so far.
_PREFIXES, _PARTS, _QUEUED, _STEPS, _DIVING, _WINNER = range(6)


class Found(NamedTuple):
    labels: Integers
    log_mass: float
    upper_bound: float


class _Search(NamedTuple):
    """`best[0]` is the log mass of the best sentence so far, over the start's bound."""

    bounds: Bounds
    prefixes: Prefixes
    parts: Parts
    by_token: ByToken
    child_of_word: Integers
    counters: Integers
    best: Floats


def best_sentence(
    graph: Graph, weights: Floats, summed: Forward, word_count: int, guess: Integers, deadline: float
) -> Found:
    """The search starts from a guess, such as the words of the best path. It ends at the deadline."""
    found = Found(guess, sentence_mass(graph, weights, guess), np.inf)
    has_arcs = graph.node_count > 1
    bounds = bounds_of(graph, weights, summed.shares, word_count, deadline) if has_arcs else None
    if bounds is None:
        return found._replace(upper_bound=float(summed.scores[-1]))
    search = _started(bounds, found.log_mass - bounds.log_bound[0])
    # One step adds at most a prefix for each word, and a part for each token.
    words, tokens = len(bounds.at_word), len(bounds.share)
    while _open_bound(search) > search.best[0] + TIE and has_time(deadline):
        prefix_count, part_count = search.counters[:_QUEUED]
        if prefix_count * _PREFIX_BYTES + part_count * _PART_BYTES >= limits.SEARCH_BYTES:
            break
        prefixes, parts = (
            _with_room(search.prefixes, prefix_count, words),
            _with_room(search.parts, part_count, tokens),
        )
        search = search._replace(prefixes=prefixes, parts=parts)
        _advance(search, len(prefixes.word) - words, len(parts.token) - tokens)
    if search.counters[_WINNER] != NONE:
        labels = _labels(search.prefixes, search.counters[_WINNER])
        found = Found(labels, sentence_mass(graph, weights, labels), np.inf)
    gap = max(_open_bound(search), -FLOAT_RANGE) - search.best[0]
    return found._replace(upper_bound=found.log_mass + (float(gap) if gap > TIE else 0.0))


def _started(bounds: Bounds, best: float) -> _Search:
    """A search that is about to dive from the empty prefix."""
    tokens = len(bounds.share)
    prefixes = Prefixes._make([*np.zeros((5, 1), np.int64), np.zeros(1)])
    parts = Parts._make([*np.zeros((3, 0), np.int32), np.zeros(0)])
    by_token = ByToken(np.full(tokens, NONE, np.int32), np.zeros(tokens, np.int32), np.zeros(tokens))
    counters = np.array([1, 0, 0, 0, 0, NONE], np.int64)
    return _Search(
        bounds, prefixes, parts, by_token, np.zeros(len(bounds.at_word), np.int64), counters, np.array([best])
    )


def _with_room(table: Table, used: int, step: int) -> Table:
    return table if used + step <= len(table[0]) else enlarged(table, 4 * used + step + _FIRST_ROOM)


def _open_bound(search: _Search) -> float:
    waiting = [search.counters[_DIVING], search.prefixes.queue[0] if search.counters[_QUEUED] else NONE]
    return max((search.prefixes.bound[prefix] for prefix in waiting if prefix != NONE), default=-np.inf)


def _labels(prefixes: Prefixes, prefix: int) -> Integers:
    labels = []
    while prefix > 0:
        labels.append(prefixes.word[prefix])
        prefix = prefixes.parent[prefix]
    return np.array(labels[::-1], np.int32)


@borrowing
@kernel
def _advance(search: _Search, prefix_room: int, part_room: int) -> None:
    """Expand prefixes until a few milliseconds' work is done, the room is used, or none is left."""
    prefixes, counters, work = search.prefixes, search.counters, 0
    while work < _WORK_A_CALL and counters[_PREFIXES] <= prefix_room and counters[_PARTS] <= part_room:
        prefix, dives = counters[_DIVING], True
        if prefix == NONE:
            if counters[_QUEUED] == 0 or prefixes.bound[prefixes.queue[0]] <= search.best[0] + TIE:
                return
            prefix = pop(prefixes, counters[_QUEUED])
            counters[_QUEUED] -= 1
            work += 16 * (prefixes.last[prefix] - prefixes.first[prefix])
            if is_dominated(prefixes, search.parts, search.by_token, prefix, search.best[0]):
                continue
            counters[_STEPS] += 1
            dives = counters[_STEPS] % _STEPS_BETWEEN_DIVES == 0
        record_expanded(prefixes, search.parts, search.by_token, prefix)
        _spread_prefix(search, prefix)
        work += search.bounds.reached[0]
        first_child = counters[_PREFIXES]
        _add_children(search, prefix)
        _fill_children(search, first_child)
        _queue_children(search, first_child, dives)
        settle(search.bounds)


@borrowing
@inline
def _spread_prefix(search: _Search, prefix: int) -> None:
    bounds, prefixes = search.bounds, search.prefixes
    if prefix == 0:
        arrive(bounds, prefix, 1.0)
    for part in range(prefixes.first[prefix], prefixes.last[prefix]):
        follow(bounds, search.parts.token[part], search.parts.share[part])
    spread(bounds, _BELOW_ROUNDING * math.exp(search.best[0] - prefixes.bound[prefix]))


@borrowing
@inline
def _add_children(search: _Search, prefix: int) -> None:
    """A new prefix, as yet without parts, for each next word that could still win."""
    prefixes, counters, at_word = search.prefixes, search.counters, search.bounds.at_word
    for place in range(1, search.bounds.next_words[0] + 1):
        word = search.bounds.next_words[place]
        bound, search.child_of_word[word] = prefixes.bound[prefix] + math.log(at_word[word]), NONE
        if bound > search.best[0] + TIE and word == len(at_word) - 1:
            search.best[0], counters[_WINNER] = bound, prefix
        elif bound > search.best[0] + TIE:
            child = search.child_of_word[word] = counters[_PREFIXES]
            prefixes.parent[child], prefixes.word[child], prefixes.bound[child] = prefix, word, bound
            prefixes.last[child] = 0
            counters[_PREFIXES] += 1


@borrowing
@inline
def _fill_children(search: _Search, first_child: int) -> None:
    """Count each child's parts, make room for them, and then write them."""
    bounds, tokens, prefixes, parts = search.bounds, search.bounds.tokens, search.prefixes, search.parts
    for writing in range(2):
        for place in range(1, bounds.reached[0] + 1):
            node = bounds.reached[place]
            for token in range(tokens.of_node[node], tokens.of_node[node + 1]):
                word, promise = tokens.label[token], bounds.at_node[node] * bounds.share[token]
                child = search.child_of_word[word]
                if word != NO_WORD and promise > 0.0 and child != NONE:
                    if writing:
                        part = prefixes.last[child]
                        parts.prefix[part], parts.token[part] = child, token
                        parts.share[part] = promise / bounds.at_word[word]
                    prefixes.last[child] += 1
        if not writing:
            for child in range(first_child, search.counters[_PREFIXES]):
                prefixes.first[child] = search.counters[_PARTS]
                search.counters[_PARTS] += prefixes.last[child]
                prefixes.last[child] = prefixes.first[child]


@borrowing
@inline
def _queue_children(search: _Search, first_child: int, dives: bool) -> None:
    """In a dive, the best child goes next, without waiting in the queue."""
    bound, counters, favourite = search.prefixes.bound, search.counters, NONE
    for child in range(first_child, counters[_PREFIXES]):
        if dives and (favourite == NONE or bound[child] > bound[favourite]):
            favourite = child
    counters[_DIVING] = favourite
    for child in range(first_child, counters[_PREFIXES]):
        if child != favourite:
            push(search.prefixes, counters[_QUEUED], child)
            counters[_QUEUED] += 1
