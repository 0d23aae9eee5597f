"""Draws sentences. A word is drawn from one of a state's contexts, and again if a longer one has it too.

That is exact, and does not cost a pass over the vocabulary.
"""

import math
from collections.abc import Iterator
from itertools import pairwise
from random import Random
from typing import Any, NamedTuple

import numpy as np

from likeliest._arrays import Array, Floats, Integers
from likeliest._jit import borrowing, holding, inline, kernel
from likeliest.errors import NoPathError
from likeliest.ngram.lexicon import BREAK
from likeliest.ngram.prediction import is_overruled
from likeliest.ngram.stepping import step
from likeliest.ngram.tables import Tables
from likeliest.ngram.trie import ROOT, span_of

_STRIDE = 16
_TRIES = 1000
_WORDS_AT_ONCE = 2**14
_NONE = -2
_LOG_10 = math.log(10)
_RANDOM, _STATE, _PLACE, _SENTENCES = range(4)


class Sampler(NamedTuple):
    tables: Tables
    possible: Integers
    """For each word, whether it may be drawn."""
    end: int
    sums: Floats
    """At every `_STRIDE`th node, the probability of its elder siblings. Filled in as contexts are met."""

    @staticmethod
    def of(tables: Tables, possible: Integers, end: int) -> "Sampler":
        return Sampler(tables, possible, end, np.zeros(tables.trie.size // _STRIDE + 1))

    def sentences(
        self, names: Array, count: int, seed: int | None, start: int, most_words: int
    ) -> Iterator[list[Any]]:
        """From the state `start`, with `names[i]` for word i."""
        walk = np.array([Random(seed).getrandbits(63), start, 0, count], np.int64)
        drawn, masses = np.empty(_WORDS_AT_ONCE, np.int32), np.empty(self.tables.trie.order)
        unfinished: list[Any] = []
        while walk[_SENTENCES]:
            words = drawn[: _draw(self, walk, start, most_words, masses, drawn)]
            if not len(words):
                raise NoPathError(f"the model allows no word at position {walk[_PLACE]}", int(walk[_PLACE]))
            named, ends = names.take(words).tolist(), [-1, *(words == BREAK).nonzero()[0].tolist()]
            for before, end in pairwise(ends):
                yield unfinished + named[before + 1 : end]
                unfinished = []
            unfinished += named[ends[-1] + 1 :]


@borrowing
@inline
def _uniform(walk: Integers) -> float:
    """SplitMix64 (Steele, Lea and Flood 2014), so that one seed gives one text everywhere."""
    bits = np.uint64(walk[_RANDOM]) + np.uint64(0x9E3779B97F4A7C15)
    walk[_RANDOM] = bits
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) / 2.0**53


@borrowing
@inline
def _power(log: float) -> float:
    return math.exp(_LOG_10 * log)


@borrowing
@inline
def _mass(sampler: Sampler, context: int) -> float:
    """The probability of a context's own words."""
    low, high = span_of(sampler.tables.trie, context)
    last, start, total = (high - 1) // _STRIDE, low, 0.0
    if last * _STRIDE > low and sampler.sums[last] > 0:
        start, total = last * _STRIDE, sampler.sums[last]
    for node in range(start, high):
        if node % _STRIDE == 0 and node > low:
            sampler.sums[node // _STRIDE] = total
        total += _power(sampler.tables.log_probabilities[node])
    return total


@borrowing
@inline
def _own_word(sampler: Sampler, context: int, target: float) -> int:
    """The word of a context at which the running sum of probabilities passes the target."""
    node, high = span_of(sampler.tables.trie, context)
    first, last, total = node // _STRIDE + 1, (high - 1) // _STRIDE, 0.0
    while first <= last:
        middle = (first + last) // 2
        if sampler.sums[middle] <= target:
            node, total, first = middle * _STRIDE, sampler.sums[middle], middle + 1
        else:
            last = middle - 1
    total += _power(sampler.tables.log_probabilities[node])
    while total <= target and node + 1 < high:
        node += 1
        total += _power(sampler.tables.log_probabilities[node])
    return np.int64(sampler.tables.trie.words[node])  # type: ignore[return-value]


@borrowing
@inline
def _by_rejection(sampler: Sampler, walk: Integers, masses: Floats) -> int:
    tables, state = sampler.tables, walk[_STATE]
    context, levels, weight, total = state, 0, 1.0, 0.0
    while True:
        total += weight * _mass(sampler, context)
        masses[levels], levels = total, levels + 1
        if context == ROOT:
            break
        context, weight = np.int64(tables.suffixes[context]), weight * _power(tables.backoffs[context])
    for _ in range(_TRIES if 0 < total < np.inf else 0):
        context, level, target = state, 0, _uniform(walk) * total
        while masses[level] <= target and level + 1 < levels:
            context, level = np.int64(tables.suffixes[context]), level + 1
        word = _own_word(sampler, context, _uniform(walk) * _mass(sampler, context))
        if sampler.possible[word] and not is_overruled(tables, state, context, word):
            return word
    return _NONE


@borrowing
@inline
def _by_enumeration(sampler: Sampler, walk: Integers) -> int:
    """Each word replaces the choice so far by its share of the mass so far."""
    chosen, total = _NONE, 0.0
    for word in range(len(sampler.possible)):
        share = _power(step(sampler.tables, walk[_STATE], word)[0]) if sampler.possible[word] else 0.0
        total += share
        if _uniform(walk) * total < share:
            chosen = word
    return chosen if total < np.inf else _NONE


@holding  # Threads share the sums.
@borrowing
@kernel
def _draw(sampler: Sampler, walk: Integers, start: int, most: int, masses: Floats, drawn: Integers) -> int:
    """Go on with words, and a `BREAK` after each sentence. Give their number, which is 0 at a dead end."""
    count, slow = 0, False
    while walk[_SENTENCES] and count < len(drawn) and not slow:
        word = _by_rejection(sampler, walk, masses) if walk[_PLACE] < most else sampler.end
        if word == _NONE:
            word, slow = _by_enumeration(sampler, walk), True
        if word == _NONE:
            break
        if word == sampler.end:
            drawn[count], walk[_STATE], walk[_PLACE] = BREAK, start, 0
            walk[_SENTENCES] -= 1
        else:
            drawn[count], walk[_STATE] = word, step(sampler.tables, walk[_STATE], word)[1]
            walk[_PLACE] += 1
        count += 1
    return count
