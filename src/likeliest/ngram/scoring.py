"""Scores a stream an order at a time, so that the lookups for neighbouring words overlap in memory."""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from likeliest._arrays import Floats, Integers
from likeliest._jit import borrowing, kernel
from likeliest.ngram.binding import holding, recall, utf8_of
from likeliest.ngram.intrinsics import WIDTH, either, on_stack, prefetch
from likeliest.ngram.lexicon import BREAK, LINE_FEED, Lexicon, WordTable, encode_text
from likeliest.ngram.tables import Tables
from likeliest.ngram.text import add_marks
from likeliest.ngram.trie import ROOT, find_children

_TEXT_ROOM = 4000
"""The bytes that `score_line` has on the stack for a line and its padding."""

_ROOM = _TEXT_ROOM // 2 + 4
_SPACE = 32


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


class _Work(NamedTuple):
    """The longest n-gram found for each token, and the lookups that the next order has to make."""

    best: Integers
    places: Integers
    contexts: Integers
    found: Integers
    words: Integers


def score_stream(tables: Tables, stream: Integers, precision: DTypeLike = np.float64) -> Scores:
    scores = Scores(np.empty(len(stream), precision), np.empty(len(stream), np.uint8))
    best, places, contexts, found = np.empty((4, len(stream)), tables.suffixes.dtype)
    _score(tables, stream, len(stream), _Work(best, places, contexts, found, np.empty_like(stream)), scores)
    return scores


def by_sentence(stream: Integers, log_probabilities: Floats, lexicon: Lexicon) -> SentenceScores:
    count = np.count_nonzero(stream == BREAK)
    totals = SentenceScores(np.empty(count), np.empty(count), *np.empty((2, count), np.int64))
    _add_up(stream, log_probabilities, lexicon.begin, lexicon.unknown, totals)
    return totals


@borrowing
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


class LineScorer(NamedTuple):
    tables: Tables
    table: WordTable
    begin: int
    end: int
    unknown: int


@holding
@borrowing
@kernel
def score_line(address: int, kind: type[LineScorer], line: object, bos: bool, eos: bool) -> float:
    """The whole way from a short string to its score, in one `bound` call. Anything else gives NaN."""
    valid, spelling = utf8_of(line)
    if not valid or len(spelling) + WIDTH >= _TEXT_ROOM:
        return np.nan
    text = on_stack(_TEXT_ROOM, np.uint8)[: len(spelling) + WIDTH + 1]
    for i in range(len(spelling)):
        text[i] = _SPACE if spelling[i] == LINE_FEED else spelling[i]
    for i in range(WIDTH + 1):
        text[len(spelling) + i] = _SPACE if i else LINE_FEED
    tables, table, begin, end, unknown = recall(address, kind)
    words, stream, nodes = on_stack(_ROOM, np.int32), on_stack(_ROOM, np.int32), tables.suffixes.dtype
    work = _Work(
        on_stack(_ROOM, nodes), on_stack(_ROOM, nodes), on_stack(_ROOM, nodes), on_stack(_ROOM, nodes), words
    )
    scores = Scores(on_stack(_ROOM, np.float64), on_stack(_ROOM, np.uint8))
    count = encode_text(table, text, unknown, words)
    size = add_marks(words, count, begin if bos else BREAK, end if eos else BREAK, np.bool_(True), stream)  # type: ignore[arg-type]
    _score(tables, stream, size, work, scores)
    total = 0.0
    for i in range(size - 1):
        if stream[i] != begin:
            total += scores.log_probabilities[i]
    return total
