"""What comes next: the distribution over words in a state, and sampling from it."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate
from random import Random
from typing import TYPE_CHECKING

import numpy as np

from likeliest._arrays import Floats, Integers
from likeliest.errors import NoPathError, checked_count
from likeliest.ngram.intrinsics import bound
from likeliest.ngram.lexicon import Lexicon
from likeliest.ngram.listing import lacks_unknown
from likeliest.ngram.stepping import bound_step
from likeliest.ngram.tables import Tables, powers
from likeliest.ngram.text import Sentence, Token
from likeliest.ngram.trie import ROOT

if TYPE_CHECKING:
    from likeliest.ngram.model import NgramModel

_TRIES = 30
_REMEMBERED_CONTEXTS = 2**14


def _contexts(tables: Tables, state: int) -> list[tuple[slice, float]]:
    """The n-grams of the state and of each shorter context, with the log10 weight of getting there."""
    contexts, weight = [], 0.0
    while True:
        contexts.append((tables.trie.children(slice(state, state + 1)), weight))
        if state == ROOT:
            return contexts
        state, weight = int(tables.suffixes[state]), weight + float(tables.backoffs[state])


def never_predicted(lexicon: Lexicon, tables: Tables) -> list[int]:
    return [lexicon.begin, *[lexicon.unknown] * lacks_unknown(lexicon, tables)]


def distribution(tables: Tables, state: int) -> Floats:
    """log10 of the probability of each word."""
    *longer, (unigrams, weight) = _contexts(tables, state)
    scores = np.add(tables.log_probabilities[unigrams], weight, dtype=np.float64)
    for nodes, weight in reversed(longer):
        scores[tables.trie.words[nodes]] = np.add(tables.log_probabilities[nodes], weight, dtype=np.float64)
    return scores


def best_first(scores: Floats, count: int) -> Integers:
    """The places of the highest scores. Of equals, the first comes first."""
    least = -np.inf if count >= len(scores) else np.partition(scores, -count)[-count]
    places = np.flatnonzero(scores >= least)
    return places[np.argsort(-scores[places], kind="stable")[:count]]


def samples(
    model: "NgramModel", count: int, seed: int | None, context: Sentence, max_words: int
) -> Iterator[list[Token]]:
    seed = None if seed is None else checked_count(seed, "the seed", 0, 2**64 - 1)
    sampler = Sampler(model.lexicon, model.tables, seed)
    state, most = model.state_after(context), checked_count(max_words, "max_words")
    for _ in range(checked_count(count, "the count")):
        yield [model.vocabulary[word] for word in sampler.sentence(state, most)]


class Sampler:
    """Draws a word from one of a state's contexts, and again if a longer one has that word too.

    That is exact, and does not cost a pass over the vocabulary.
    """

    def __init__(
        self,
        lexicon: Lexicon,
        tables: Tables,
        seed: int | None,
        barred: Iterable[int] = (),
    ) -> None:
        self._tables, self._advance, self._end = tables, bound(bound_step, tables, 0, 0), lexicon.end
        self._barred, self._random = [*never_predicted(lexicon, tables), *barred], Random(seed).random
        self._sums = lru_cache(_REMEMBERED_CONTEXTS)(self._running_sums)

    def sentence(self, state: int, most_words: int) -> Iterator[int]:
        for place in range(most_words):
            if (word := self._word(state, place)) == self._end:
                return
            yield word
            _, state = self._advance(state, word)

    def _running_sums(self, start: int, stop: int) -> tuple[memoryview, memoryview]:
        """A context's words, and the sums of their probabilities from 0."""
        sums = np.append(0, powers(self._tables.log_probabilities[start:stop]).cumsum())
        return self._tables.trie.words[start:stop].data, sums.data

    def _word(self, state: int, place: int) -> int:
        contexts = _contexts(self._tables, state)
        tables = [self._sums(nodes.start, nodes.stop) for nodes, _ in contexts]
        weights = powers(np.array([weight for _, weight in contexts])).tolist()
        masses = [
            0,
            *accumulate(weight * sums[-1] for weight, (_, sums) in zip(weights, tables, strict=True)),
        ]
        for _ in range(_TRIES if 0 < masses[-1] < np.inf else 0):
            level = self._drawn(masses)
            word = tables[level][0][self._drawn(tables[level][1])]
            if word not in self._barred and not any(_holds(words, word) for words, _ in tables[:level]):
                return word
        probabilities = powers(distribution(self._tables, state))
        probabilities[self._barred] = 0
        if not 0 < probabilities.sum() < np.inf:
            raise NoPathError(f"the model allows no word at position {place}", place)
        return self._drawn(np.append(0, probabilities.cumsum()).data)

    def _drawn(self, sums: list[float] | memoryview) -> int:
        return bisect_right(sums, self._random() * sums[-1], hi=len(sums) - 1) - 1


def _holds(ordered: memoryview, word: int) -> bool:
    return bool(len(ordered)) and ordered[bisect_right(ordered, word) - 1] == word
