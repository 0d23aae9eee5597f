"""From the words of the input to the states that they can have."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import NamedTuple, TypeAlias

import numpy as np

from likeliest._arrays import Array, Floats, Integers
from likeliest.errors import InputError, quoted
from likeliest.grammar.automaton import Automaton
from likeliest.grammar.graph import WordGraph
from likeliest.grammar.inside import Leaves
from likeliest.tagging import Lexicon
from likeliest.trees import escaped

Tags: TypeAlias = Sequence[str | Mapping[str, float] | None]
Entry: TypeAlias = tuple[int, float, int]  # A state, its log weight, and the rule that gives it or `NO_RULE`.

NO_RULE = -1

_UNKNOWN_COUNT = 0.5
_UNLISTED_TAG = 1e-4


class Smoothing(NamedTuple):
    """A learned grammar's P(word | tag), for any word: P(tag | word) count(word) / count(tag).

    The lexicon's tags are the automaton's symbols. `counts` has one for each of its words, then their sum.
    """

    lexicon: Lexicon
    counts: Floats


class Readings(NamedTuple):
    """Each state that each arc's word can have, in the order of `Leaves`. `weight` includes the arc's."""

    arc: Integers
    start: Integers
    end: Integers
    state: Integers
    weight: Floats
    rule: Integers

    def take(self, chosen: Array) -> "Readings":
        return Readings._make(column[chosen] for column in self)

    def leaves(self, size: int) -> Leaves:
        return Leaves(np.searchsorted(self.end, np.arange(size + 2)), self.start, self.state, self.weight)


def spelling(automaton: Automaton, word: str) -> str:
    """Treebanks spell a round bracket -LRB- or -RRB-."""
    return escaped(word) if word in "()" and word not in automaton.words else word


def read_words(
    automaton: Automaton, smoothing: Smoothing | None, graph: WordGraph, tags: Tags | None
) -> Readings:
    """`tags` has, for each arc, its only tag, a weight for each of its tags, or None for any tag."""
    words = list({arc.word: None for arc in graph.arcs})
    spellings = [spelling(automaton, word) for word in words]
    entries = _smoothed(automaton, smoothing, spellings) if smoothing else map(automaton.rules_of, spellings)
    by_word, rows = dict(zip(words, entries, strict=True)), []
    for number, (start, end, word, weight) in enumerate(graph.arcs):
        found = by_word[word]
        if tags is not None and (given := tags[number]) is not None:
            found = _with_tags(automaton, smoothing, spelling(automaton, word), found, _tag_weights(given))
        rows += [(number, start, end, state, weight + score, rule) for state, score, rule in found]
    table = np.array(rows, np.float64).reshape(-1, 6)
    table = table[np.lexsort((-table[:, 1], table[:, 2]))]
    return Readings._make(
        table[:, i].astype(np.float64 if name == "weight" else np.int64)
        for i, name in enumerate(Readings._fields)
    )


def _smoothed(automaton: Automaton, smoothing: Smoothing, words: list[str]) -> list[list[Entry]]:
    plain = len(automaton.labels)
    return [
        _by_bayes(automaton, smoothing, word, shares)
        + [rule for rule in automaton.rules_of(word) if rule[0] >= plain]
        for word, shares in zip(words, smoothing.lexicon.probabilities(words), strict=True)
    ]


def _by_bayes(
    automaton: Automaton, smoothing: Smoothing, word: str, shares: Mapping[int, float]
) -> list[Entry]:
    lexicon, number = smoothing.lexicon, automaton.words.ids.get(word)
    share = (_UNKNOWN_COUNT if number is None else smoothing.counts[number]) / smoothing.counts[-1]
    priors, ids = lexicon.priors, lexicon.vocabulary.ids
    return [
        (tag, min(0.0, math.log(given * share / priors[ids[tag]])), NO_RULE) for tag, given in shares.items()
    ]


def _tag_weights(given: object) -> dict[str, float]:
    weights = {given: 1.0} if isinstance(given, str) else given
    if not isinstance(weights, Mapping) or not all(
        isinstance(w, Real) and 0 <= float(w) <= 1 for w in weights.values()
    ):
        raise InputError(f"{quoted(given)} is not a tag", "give a string, {tag: probability} or None")
    return {tag: math.log(weight) for tag, weight in weights.items() if weight}


def _with_tags(
    automaton: Automaton, smoothing: Smoothing | None, word: str, entries: list[Entry], tags: dict[str, float]
) -> list[Entry]:
    """A given tag is believed, even for a word that a written grammar lacks, or never seen with it."""
    labels = automaton.state_labels
    if smoothing:
        listed = {state for state, _, _ in entries}
        others = [tag for tag in smoothing.lexicon.tags if labels[tag] in tags and tag not in listed]
        entries = entries + _by_bayes(automaton, smoothing, word, dict.fromkeys(others, _UNLISTED_TAG))
    elif not entries:
        entries = [(symbol, 0.0, NO_RULE) for symbol, label in enumerate(automaton.labels) if label in tags]
    return [
        (state, score + tags[tag], rule) for state, score, rule in entries if (tag := labels[state]) in tags
    ]
