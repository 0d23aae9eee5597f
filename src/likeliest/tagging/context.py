"""Estimates how a tag depends on its surroundings: the two tags before it, and the words beside it.

The model is a second-order hidden Markov model whose words also depend on the tags on both sides
(Banko and Moore, 2004). A tagging's score is `SHARPNESS` times the sum over its words of

    w log P(t | two tags before) + log P(t | word) / P(t)
        + log P(tag before | state) / P(tag before | t) + log P(tag after | state) / P(tag after | t)

A state is a tag with a frequent word, or else with the word's case and ending, or else with its case.
Every distribution is interpolated with the next coarser one by Witten and Bell's rule.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from likeliest._arrays import Array, Floats, Integers, frozen
from likeliest.tagging.forms import CASE, ENDING, EXACT
from likeliest.tagging.lexicon import LARGEST_SCORE
from likeliest.tagging.tables import ABSENT, make_table, require, require_array, rows_of, within
from likeliest.tagging.trellis import KIND, SHARPNESS, Context

# The states repeat some of what the transitions say, so these count for a little less.
_TRANSITION_WEIGHT = 0.9
_TRANSITION_SMOOTHING = 8
_PAIR_LEAST_COUNT = 2
_PAIR_CELLS = 2**22
_RARE = 2
_LEVEL_STATES = 20_000  # With the bare tags, three levels of them can be numbered in 16 bits.


class _Level(NamedTuple):
    """States of one kind. Only the commonest get one, so that `cells` bounds their table."""

    column: int
    rare_words_only: bool
    least_count: int
    smoothing: float
    cells: int


_LEVELS = (
    _Level(CASE, True, 5, 16, 2**18),
    _Level(ENDING, True, 5, 16, 2**19),
    _Level(EXACT, False, 2, 4, 2**21),
)


class Tokens(NamedTuple):
    """A corpus, a cell a token: its word and tag, and the tags beside it. The last tag id is the edge."""

    words: Integers
    tags: Integers
    before: Integers
    after: Integers


def estimate_context(tokens: Tokens, forms: Integers, priors: Floats, allowed: Array) -> Context:
    """`forms` has a row for each word id. `allowed[a, b]` says whether tag b may follow tag a."""
    states = _States(tokens, forms, len(allowed))
    for level in _LEVELS:
        states.refine(level)
    parts = np.log(priors), *_transitions(tokens, allowed), *states.tables()
    return Context(*map(frozen, parts))


def _interpolated(rows: Integers, outcomes: Integers, coarser: Floats, smoothing: float) -> Floats:
    """P(outcome | row), in the shape of `coarser`. Events whose row is negative are left out."""
    cells = (rows.astype(np.int64) * coarser.shape[1] + outcomes)[rows >= 0]
    counts = np.bincount(cells, minlength=coarser.size).reshape(coarser.shape).astype(np.float32)
    distinct = np.maximum(np.count_nonzero(counts, axis=1, keepdims=True), 1).astype(np.float32)
    counts += smoothing * distinct * coarser
    counts /= counts.sum(axis=1, keepdims=True)
    return counts


def _given_tag(tags: Integers, outcomes: Integers, size: int, smoothing: float) -> Floats:
    overall = (np.bincount(outcomes, minlength=size) + 1 / size) / (len(outcomes) + 1)
    return _interpolated(tags, outcomes, np.broadcast_to(overall.astype(np.float32), (size, size)), smoothing)


def _number_commonest(counts: Array, least: int, most: int) -> tuple[Integers, Integers]:
    """The indices of the largest counts, and for every index its place among them, or -1."""
    chosen = np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts >= least))]
    places = np.full(len(counts), -1, np.int32)
    places[chosen] = np.arange(len(chosen))
    return chosen, places


def _transitions(tokens: Tokens, allowed: Array) -> tuple[Integers, Floats]:
    """A row for each tag, then one for each common pair of tags; and the row that each pair uses."""
    size, edge = len(allowed), len(allowed) - 1
    openers = tokens.tags[tokens.before == edge]
    edges = np.full_like(openers, edge)
    firsts, seconds = np.concatenate([edges, tokens.before]), np.concatenate([edges, tokens.tags])
    thirds = np.concatenate([openers, tokens.after])
    bigrams = _given_tag(seconds, thirds, size, _TRANSITION_SMOOTHING)
    pairs = firsts.astype(np.int32) * size + seconds
    counts = np.bincount(pairs, minlength=size**2)
    chosen, places = _number_commonest(counts, _PAIR_LEAST_COUNT, _PAIR_CELLS // size)
    trigrams = _interpolated(places[pairs], thirds, bigrams[chosen % size], _TRANSITION_SMOOTHING)
    table = SHARPNESS * _TRANSITION_WEIGHT * np.log(np.concatenate([bigrams, trigrams]))
    table[~np.concatenate([allowed, allowed[chosen % size]])] = -np.inf
    places = places.reshape(size, size)
    return np.where(places < 0, np.arange(size), size + places).astype(np.uint32), table


class _States:
    """States and kinds of word, made finer a level at a time. At first, the states are the bare tags."""

    def __init__(self, tokens: Tokens, forms: Integers, size: int) -> None:
        self.size, self.sides, self.forms = size, (tokens.before, tokens.after), forms
        # These have a cell for each distinct (word, tag), and `pair_of` gives each token's.
        cells = tokens.words.astype(np.int64) * size + tokens.tags
        pairs, self.pair_of = np.unique(cells, return_inverse=True)
        self.words, self.tags = np.divmod(pairs, size)
        self.counts, self.kinds = np.bincount(self.pair_of), np.zeros_like(pairs)
        spellings = np.unique(forms[:, EXACT], return_inverse=True)[1][self.words]
        self.rare = np.bincount(spellings, self.counts)[spellings] <= _RARE
        # These have a row for each state: its tag, and P(tag on a side | state).
        self.state_tags = np.arange(size)
        self.chances = np.stack([_given_tag(tokens.tags, side, size, 1) for side in self.sides], axis=1)
        # These have a row for each kind: its state for each tag, and (but for kind 0) its key.
        self.states, self.keys = np.arange(size, dtype=np.uint16)[None], np.zeros(0, np.int64)

    def refine(self, level: _Level) -> None:
        keys, groups = np.unique(self.forms[self.words, level.column], return_inverse=True)
        samples = self._add_states(groups, level)
        refined, firsts, kind_of = np.unique(groups[samples], return_index=True, return_inverse=True)
        added = self.states[self.kinds[samples[firsts]]]
        added[kind_of, self.tags[samples]] = np.arange(len(self.chances) - len(samples), len(self.chances))
        finer = len(self.states) + refined.searchsorted(groups)
        self.kinds = np.where(np.isin(groups, refined), finer, self.kinds)
        self.states, self.keys = np.concatenate([self.states, added]), np.append(self.keys, keys[refined])

    def _add_states(self, groups: Integers, level: _Level) -> Integers:
        """Give the commonest (group, tag) a state each, and return one (word, tag) of each."""
        cells = groups * self.size + self.tags
        _, firsts, state_of = np.unique(cells, return_index=True, return_inverse=True)
        counted = self.rare | (not level.rare_words_only)
        counts = np.bincount(state_of, self.counts * counted)
        most = min(level.cells // self.size, _LEVEL_STATES)
        chosen, places = _number_commonest(counts, level.least_count, most)
        samples, rows = firsts[chosen], np.where(counted, places[state_of], -1)[self.pair_of]
        coarser = self.chances[self.states[self.kinds[samples], self.tags[samples]]]
        finer = [
            _interpolated(rows, side, coarser[:, i], level.smoothing) for i, side in enumerate(self.sides)
        ]
        self.chances = np.concatenate([self.chances, np.stack(finer, axis=1)])
        self.state_tags = np.append(self.state_tags, self.tags[samples])
        return samples

    def tables(self) -> tuple[Integers, Integers, Floats]:
        """The last three parts of a `Context`. The bare tags all score zero, so one stands for them all."""
        order, bare = np.argsort(self.keys), self.size - 1
        kinds = make_table(np.column_stack([self.keys[order], order + 1]), KIND + 1)
        scores = SHARPNESS * np.log(self.chances[bare:] / self.chances[self.state_tags[bare:]])
        return kinds, np.maximum(self.states, bare) - bare, scores


def context_arrays(context: Context) -> dict[str, Array]:
    return context._asdict() | {"kinds": rows_of(context.kinds)}


def checked_context(arrays: Mapping[str, Array], tag_count: int, anchor: int) -> Context:
    """Put together what `context_arrays` gave. Any sentence must have a tagging, if only of anchors."""
    context = Context(*(frozen(arrays[name]) for name in Context._fields))
    context, size = context._replace(kinds=make_table(context.kinds, KIND + 1)), tag_count + 1
    for array, dtype, shape, least, most in (
        (context.log_priors, np.float64, (tag_count,), -LARGEST_SCORE, 0),
        (context.rows, np.uint32, (size, size), 0, len(context.transitions) - 1),
        (context.transitions, np.float32, (None, size), -np.inf, 1),
        (context.kinds[:, KIND], np.int64, (None,), 0, len(context.states) - 1),
        (context.states, np.uint16, (None, size), 0, len(context.neighbours) - 1),
        (context.neighbours, np.float32, (None, 2, size), -LARGEST_SCORE, LARGEST_SCORE),
    ):
        require_array(array, dtype, shape, "a table of contexts")
        require(within(array, least, most), "a table of contexts")
    _check_open(context, anchor)
    return context


def _check_open(context: Context, anchor: int) -> None:
    scores, edge = context.transitions, len(context.log_priors)
    if anchor != ABSENT:
        ends = [anchor, edge]
        scores = scores[context.rows[np.ix_(ends, ends)].ravel()][:, ends]
    require(within(scores, -LARGEST_SCORE, 1), "a transition")
