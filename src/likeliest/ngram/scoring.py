"""Scores a stream an order at a time, so that the lookups for neighbouring words overlap in memory."""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from likeliest._arrays import Floats, Integers
from likeliest._jit import borrowing, inlined, kernel
from likeliest.ngram.intrinsics import either, prefetch
from likeliest.ngram.lexicon import BREAK, Lexicon
from likeliest.ngram.tables import Tables
from likeliest.ngram.trie import ROOT, find_children

_FEW = 16
"""So few tokens leave the memory idle, and it pays to ask for what may not be needed."""


class Scores(NamedTuple):
    """For each token of a stream, log10 of its probability and the length of the n-gram that gave it."""

    log_probabilities: Floats
    lengths: Integers


class SentenceScores(NamedTuple):
    """Each array has an element for each sentence.

    Scores are log10, and `tokens` counts all that were scored.
    """

    log10_probabilities: Floats
    without_oovs: Floats
    tokens: Integers
    oovs: Integers

    def perplexities(self) -> Floats:
        """Give the perplexity of each sentence, with its OOVs."""
        with np.errstate(over="ignore", invalid="ignore"):
            return np.power(10, -self.log10_probabilities / self.tokens)


class Work(NamedTuple):
    """The longest n-gram found for each token, and the lookups that the next order has to make."""

    best: Integers
    places: Integers
    contexts: Integers
    found: Integers
    words: Integers


def score_stream(tables: Tables, stream: Integers, precision: DTypeLike = np.float64) -> Scores:
    scores = Scores(np.empty(len(stream), precision), np.empty(len(stream), np.uint8))
    best, places, contexts, found = np.empty((4, len(stream)), tables.suffixes.dtype)
    score_tokens(
        tables, stream, len(stream), Work(best, places, contexts, found, np.empty_like(stream)), scores
    )
    return scores


def by_sentence(stream: Integers, log_probabilities: Floats, lexicon: Lexicon) -> SentenceScores:
    count = np.count_nonzero(stream == BREAK)
    totals = SentenceScores(np.empty(count), np.empty(count), *np.empty((2, count), np.int64))
    _add_up(stream, log_probabilities, lexicon.begin, lexicon.unknown, totals)
    return totals


@inlined
@borrowing
@kernel
def score_tokens(tables: Tables, stream: Integers, size: int, work: Work, scores: Scores) -> None:
    best, places, contexts, found, words = work
    waiting, previous = 0, BREAK
    for i in range(size):
        best[i], scores.log_probabilities[i], scores.lengths[i] = stream[i] + 1, 0.0, 1
        places[waiting], contexts[waiting], words[waiting] = i, previous + 1, stream[i]
        waiting += (previous != BREAK) & (stream[i] != BREAK)
        previous = stream[i]
    for order in range(2, len(tables.trie.starts) - 1):
        for j in range(waiting if size < _FEW else 0):
            prefetch(tables.backoffs, contexts[j])
            prefetch(tables.log_probabilities, best[places[j]])
        find_children(tables.trie, contexts, words, waiting, found, tables.log_probabilities)
        asked, waiting = waiting, 0
        for j in range(asked):
            i, node = places[j], found[j]
            hit = node != ROOT
            prefetch(tables.log_probabilities, node)
            # A hit forgets the weights of shorter contexts, and does not fetch its own.
            weight = tables.backoffs[either(hit, ROOT, contexts[j])]
            scores.log_probabilities[i] = either(hit, 0.0, scores.log_probabilities[i] + weight)
            best[i], scores.lengths[i] = max(node, best[i]), either(hit, order, scores.lengths[i])
            places[waiting], contexts[waiting], words[waiting] = i + 1, node, stream[i + 1]
            waiting += hit & (stream[i + 1] != BREAK)
    for i in range(size):
        scores.log_probabilities[i] += tables.log_probabilities[best[i]]


@borrowing
@kernel
def _add_up(stream: Integers, scores: Floats, begin: int, unknown: int, totals: SentenceScores) -> None:
    """<s> is only ever a context: it is neither scored nor counted."""
    sentence, total, known, tokens, oovs = 0, 0.0, 0.0, 0, 0
    for i in range(len(stream)):
        if stream[i] == BREAK:
            totals.log10_probabilities[sentence], totals.without_oovs[sentence] = total, known
            totals.tokens[sentence], totals.oovs[sentence] = tokens, oovs
            sentence, total, known, tokens, oovs = sentence + 1, 0.0, 0.0, 0, 0
        elif stream[i] != begin:
            total, tokens = total + scores[i], tokens + 1
            if stream[i] == unknown:
                oovs += 1
            else:
                known += scores[i]
