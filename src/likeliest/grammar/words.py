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
_HOPELESS = -100.0
_RECENT_WORDS = 50_000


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


class Words:
    """The states that words can have. Recent words are remembered, since most of any text repeats them."""

    def __init__(self, automaton: Automaton, smoothing: Smoothing | None) -> None:
        self._automaton, self._smoothing = automaton, smoothing
        self._recent: dict[str, Floats] = {}

    def read(self, graph: WordGraph, tags: Tags | None) -> Readings:
        """`tags` has, for each arc, its only tag, a weight for each of its tags, or None for any tag."""
        starts, ends, words, weights = zip(*graph.arcs, strict=True)
        entries = self._entries(words)
        for i, given in enumerate(tags or ()):
            if given is not None:
                entries[i] = self._with_tags(words[i], entries[i], _tag_weights(given))
        order = np.lexsort((np.negative(starts), ends))
        entries = [entries[i] for i in order.tolist()]
        arc, (state, score, rule) = np.repeat(order, list(map(len, entries))), np.concatenate(entries).T
        start, end, weight = (np.array(column)[arc] for column in (starts, ends, weights))
        return Readings(arc, start, end, state.astype(np.int64), weight + score, rule.astype(np.int64))

    def typical(self, word: str) -> float:
        """Roughly the log probability that the grammar gives this word, in a context that suits it."""
        if self._smoothing:
            return math.log(self._share(self._smoothing, self._spelling(word)))
        return float(self._entries([word])[0][:, 1].max(initial=_HOPELESS))

    def _spelling(self, word: str) -> str:
        """Treebanks spell a round bracket -LRB- or -RRB-."""
        return escaped(word) if word in "()" and word not in self._automaton.words else word

    def _entries(self, words: Sequence[str]) -> list[Floats]:
        """A table of `Entry` rows for each word."""
        if len(recent := self._recent) > _RECENT_WORDS:
            recent = self._recent = {}  # Not cleared, since another thread may be reading it.
        if new := [word for word in dict.fromkeys(words) if word not in recent]:
            recent.update(zip(new, map(_table, self._looked_up(list(map(self._spelling, new)))), strict=True))
        return [recent[word] for word in words]

    def _looked_up(self, words: list[str]) -> list[list[Entry]]:
        rules_of, plain = self._automaton.rules_of, len(self._automaton.labels)
        if not (smoothing := self._smoothing):
            return list(map(rules_of, words))
        return [
            self._by_bayes(smoothing, word, shares) + [rule for rule in rules_of(word) if rule[0] >= plain]
            for word, shares in zip(words, smoothing.lexicon.probabilities(words), strict=True)
        ]

    def _share(self, smoothing: Smoothing, word: str) -> float:
        number, counts = self._automaton.words.ids.get(word), smoothing.counts
        return float((_UNKNOWN_COUNT if number is None else counts.item(number)) / counts.item(-1))

    def _by_bayes(self, smoothing: Smoothing, word: str, shares: Mapping[int, float]) -> list[Entry]:
        share, priors, ids = (
            self._share(smoothing, word),
            smoothing.lexicon.priors,
            smoothing.lexicon.vocabulary.ids,
        )
        return [
            (tag, min(0.0, math.log(given * share / priors[ids[tag]])), NO_RULE)
            for tag, given in shares.items()
        ]

    def _with_tags(self, word: str, table: Floats, tags: dict[str, float]) -> Floats:
        """A given tag is believed, even for a word that a written grammar lacks, or never seen with it."""
        labels, entries = (
            self._automaton.state_labels,
            [(int(state), *rest) for state, *rest in table.tolist()],
        )
        if smoothing := self._smoothing:
            listed = {entry[0] for entry in entries}
            others = [tag for tag in smoothing.lexicon.tags if labels[tag] in tags and tag not in listed]
            entries += self._by_bayes(smoothing, self._spelling(word), dict.fromkeys(others, _UNLISTED_TAG))
        elif not entries:
            entries = [(i, 0.0, NO_RULE) for i, label in enumerate(self._automaton.labels) if label in tags]
        return _table(
            [
                (state, score + tags[tag], rule)
                for state, score, rule in entries
                if (tag := labels[state]) in tags
            ]
        )


def _table(entries: list[Entry]) -> Floats:
    return np.array(entries, np.float64).reshape(-1, 3)


def _tag_weights(given: object) -> dict[str, float]:
    weights = {given: 1.0} if isinstance(given, str) else given
    if not isinstance(weights, Mapping) or not all(
        isinstance(tag, str) and isinstance(w, Real) and 0 <= float(w) <= 1 for tag, w in weights.items()
    ):
        raise InputError(f"{quoted(given)} is not a tag", "give a string, {tag: probability} or None")
    return {tag: math.log(weight) for tag, weight in weights.items() if weight}
