"""The likeliest words in a state, found without a pass over the vocabulary."""

from typing import NamedTuple

import numpy as np

from likeliest._arrays import Floats, Integers, frozen
from likeliest._jit import borrowing, inline, kernel
from likeliest.ngram.lexicon import Lexicon
from likeliest.ngram.tables import Tables, lacks_unknown
from likeliest.ngram.trie import ROOT, child_of, span_of


class Ranked(NamedTuple):
    """Words and log10 of their probabilities."""

    words: Integers
    scores: Floats


def possible_words(lexicon: Lexicon, tables: Tables) -> Integers:
    """For each word, whether it is ever predicted."""
    possible = np.ones(len(lexicon), bool)
    possible[lexicon.begin], possible[lexicon.unknown] = False, not lacks_unknown(lexicon, tables)
    return frozen(possible)


def unigram_ranking(tables: Tables) -> Integers:
    """The nodes of the words, likeliest first."""
    return frozen(np.argsort(-tables.log_probabilities[tables.trie.level(1)], kind="stable") + 1, np.int64)


def best_words(tables: Tables, possible: Integers, ranking: Integers, state: int, count: int) -> Ranked:
    """The `count` likeliest, which must be at least one, in order. Of equals, the lower id comes first."""
    heap = Ranked(np.empty(count, np.int64), np.empty(count))
    free = _gather(tables, possible, ranking, state, heap)
    words, scores = heap.words[free:][::-1], heap.scores[free:][::-1]
    order = np.lexsort((words, -scores))
    return Ranked(words[order], scores[order])


@borrowing
@inline
def is_overruled(tables: Tables, state: int, context: int, word: int) -> bool:
    """Whether the state has the word in a context longer than this one, and so does not back off to it."""
    while state != context:
        if child_of(tables.trie, state, word) != ROOT:
            return True
        state = np.int64(tables.suffixes[state])  # type: ignore[assignment]
    return False


@borrowing
@inline
def _is_worse(heap: Ranked, place: int, word: int, score: float) -> bool:
    return bool(heap.scores[place] < score or (heap.scores[place] == score and heap.words[place] > word))


@borrowing
@inline
def _sink(heap: Ranked, place: int, word: int, score: float) -> None:
    """Put a word at a place of a heap that has its worst word on top, or as far below as it belongs."""
    while 2 * place + 1 < len(heap.words):
        child = 2 * place + 1
        if child + 1 < len(heap.words):
            child += _is_worse(heap, child + 1, heap.words[child], heap.scores[child])
        if not _is_worse(heap, child, word, score):
            break
        heap.words[place], heap.scores[place], place = heap.words[child], heap.scores[child], child
    heap.words[place], heap.scores[place] = word, score


@borrowing
@kernel
def _gather(tables: Tables, possible: Integers, ranking: Integers, state: int, heap: Ranked) -> int:
    """Fill the heap from its end, and give the number of places that are left."""
    free, context, weight, least = len(heap.words), state, 0.0, -np.inf
    while True:
        low, high = span_of(tables.trie, context)
        for i in range(low, high):
            node = ranking[i - low] if context == ROOT else i
            score = weight + tables.log_probabilities[node]
            if score < least:
                if context == ROOT:
                    break
                continue
            word = np.int64(tables.trie.words[node])
            wanted = possible[word] and (free > 0 or _is_worse(heap, 0, word, score))  # type: ignore[arg-type]
            if wanted and not is_overruled(tables, state, context, word):  # type: ignore[arg-type]
                free = max(free - 1, 0)
                _sink(heap, free, word, score)  # type: ignore[arg-type]
                least = -np.inf if free else heap.scores[0]
        if context == ROOT:
            return free
        context, weight = np.int64(tables.suffixes[context]), weight + tables.backoffs[context]  # type: ignore[assignment]
