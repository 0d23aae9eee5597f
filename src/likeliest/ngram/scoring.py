"""Scores a stream an order at a time, so that the lookups for neighbouring words overlap in memory."""

import math
from typing import NamedTuple

import numpy as np
from numba import carray

from likeliest._arrays import Floats, Integers
from likeliest.ngram.intrinsics import kernel, on_stack, prefetch
from likeliest.ngram.lexicon import BREAK, Lexicon, WordTable, encode_text
from likeliest.ngram.tables import Tables
from likeliest.ngram.text import add_marks
from likeliest.ngram.trie import ROOT, find_children

# Compiled by likeliest._jit, whose cache watches the files that name it.

SHORT_LINE = 4000
"""The bytes up to which `score_line` has room for a line on the stack."""

_ROOM = SHORT_LINE // 2 + 4


class Scores(NamedTuple):
    """For each token of a stream, log10 of its probability and the length of the n-gram that gave it."""

    log_probabilities: Floats
    lengths: Integers


class SentenceScores(NamedTuple):
    """An element for each sentence. Scores are log10, and `tokens` counts all that were scored."""

    log_probabilities: Floats
    without_oovs: Floats
    tokens: Integers
    oovs: Integers


class Perplexity(NamedTuple):
    """Both perplexities count </s> as a token. `words` leaves it out, and includes the OOVs."""

    perplexity: float
    perplexity_without_oovs: float
    log10_probability: float
    oovs: int
    words: int
    sentences: int


class _Work(NamedTuple):
    """The longest n-gram found for each token, and the lookups that the next order has to make."""

    best: Integers
    places: Integers
    contexts: Integers
    found: Integers
    words: Integers


def score_stream(tables: Tables, stream: Integers) -> Scores:
    scores = Scores(np.empty(len(stream)), np.empty(len(stream), np.uint8))
    best, places, contexts, found = np.empty((4, len(stream)), np.int64)
    _score(tables, stream, len(stream), _Work(best, places, contexts, found, np.empty_like(stream)), scores)
    return scores


def by_sentence(stream: Integers, log_probabilities: Floats, lexicon: Lexicon) -> SentenceScores:
    count = np.count_nonzero(stream == BREAK)
    totals = SentenceScores(np.empty(count), np.empty(count), *np.empty((2, count), np.int64))
    _add_up(stream, log_probabilities, lexicon.begin, lexicon.unknown, totals)
    return totals


def perplexity_of(log10_probability: float, tokens: int) -> float:
    exponent = -log10_probability / tokens
    return math.inf if exponent > 308 else 10**exponent


@kernel
def _score(tables: Tables, stream: Integers, size: int, work: _Work, scores: Scores) -> None:
    best, places, contexts, found, words = work
    waiting, previous = 0, BREAK
    for i in range(size):
        best[i], scores.log_probabilities[i], scores.lengths[i] = stream[i] + 1, 0.0, 1
        places[waiting], contexts[waiting], words[waiting] = i, previous + 1, stream[i]
        waiting += (previous != BREAK) & (stream[i] != BREAK)
        previous = stream[i]
    for order in range(2, len(tables.trie.starts) - 1):
        find_children(tables.trie, contexts, words, waiting, found)
        asked, waiting = waiting, 0
        for j in range(asked):
            i, node = places[j], found[j]
            if node == ROOT:
                scores.log_probabilities[i] += tables.backoffs[contexts[j]]
                continue
            prefetch(tables.log_probabilities, node)
            best[i], scores.log_probabilities[i], scores.lengths[i] = node, 0.0, order
            places[waiting], contexts[waiting], words[waiting] = i + 1, node, stream[i + 1]
            waiting += stream[i + 1] != BREAK
    for i in range(size):
        scores.log_probabilities[i] += tables.log_probabilities[best[i]]


@kernel
def _add_up(stream: Integers, scores: Floats, begin: int, unknown: int, totals: SentenceScores) -> None:
    """<s> is only ever a context: it is neither scored nor counted."""
    sentence, total, known, tokens, oovs = 0, 0.0, 0.0, 0, 0
    for i in range(len(stream)):
        if stream[i] == BREAK:
            totals.log_probabilities[sentence], totals.without_oovs[sentence] = total, known
            totals.tokens[sentence], totals.oovs[sentence] = tokens, oovs
            sentence, total, known, tokens, oovs = sentence + 1, 0.0, 0.0, 0, 0
        elif stream[i] != begin:
            total, tokens = total + scores[i], tokens + 1
            if stream[i] == unknown:
                oovs += 1
            else:
                known += scores[i]


@kernel
def score_line(tables: Tables, table: WordTable, begin: int, end: int, unknown: int, text: bytes) -> float:
    """The whole way from a short padded line to its score, in one call."""
    words, stream = carray(on_stack(_ROOM, np.int32), _ROOM), carray(on_stack(_ROOM, np.int32), _ROOM)
    best, places = carray(on_stack(_ROOM, np.int64), _ROOM), carray(on_stack(_ROOM, np.int64), _ROOM)
    contexts, found = carray(on_stack(_ROOM, np.int64), _ROOM), carray(on_stack(_ROOM, np.int64), _ROOM)
    scores = Scores(carray(on_stack(_ROOM, np.float64), _ROOM), carray(on_stack(_ROOM, np.uint8), _ROOM))
    size = add_marks(words, encode_text(table, text, unknown, words), begin, end, np.bool_(True), stream)  # type: ignore[arg-type]
    _score(tables, stream, size, _Work(best, places, contexts, found, words), scores)
    total = 0.0
    for i in range(size - 1):
        if stream[i] != begin:
            total += scores.log_probabilities[i]
    return total
