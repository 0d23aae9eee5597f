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
from likeliest.tagging.tables import make_table, require, require_array, rows_of, within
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
    parts = np.log(priors), *_transitions(tokens, allowed), *_states(tokens, forms, len(allowed))
    return Context(*map(frozen, parts))


def _interpolated(rows: Integers, outcomes: Integers, coarser: Floats, smoothing: float) -> Floats:
    """P(outcome | row), in the shape of `coarser`. Events whose row is negative are left out."""
    cells = (rows.astype(np.int64) * coarser.shape[1] + outcomes)[rows >= 0]
    counts = np.bincount(cells, minlength=coarser.size).reshape(coarser.shape).astype(np.float32)
    counts += (
        smoothing
        * np.maximum(np.count_nonzero(counts, axis=1, keepdims=True), 1).astype(np.float32)
        * coarser
    )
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
    chosen, places = _number_commonest(
        np.bincount(pairs, minlength=size**2), _PAIR_LEAST_COUNT, _PAIR_CELLS // size
    )
    trigrams = _interpolated(places[pairs], thirds, bigrams[chosen % size], _TRANSITION_SMOOTHING)
    table = SHARPNESS * _TRANSITION_WEIGHT * np.log(np.concatenate([bigrams, trigrams]))
    table[~np.concatenate([allowed, allowed[chosen % size]])] = -np.inf
    places = places.reshape(size, size)
    return np.where(places < 0, np.arange(size), size + places).astype(np.uint32), table


def _states(tokens: Tokens, forms: Integers, size: int) -> tuple[Integers, Integers, Floats]:
    """The last three parts of a `Context`. Each level's kinds of word refine those of the level before."""
    pairs, pair_of = np.unique(tokens.words.astype(np.int64) * size + tokens.tags, return_inverse=True)
    (words, tags), counts = np.divmod(pairs, size), np.bincount(pair_of)
    spellings = np.unique(forms[:, EXACT], return_inverse=True)[1][words]
    rare, sides = np.bincount(spellings, counts)[spellings] <= _RARE, (tokens.before, tokens.after)
    # To begin with, all words are of kind 0, whose states are the bare tags.
    kinds, kind_keys, states = np.zeros_like(words), [], np.arange(size, dtype=np.uint16)[None]
    chances, state_tags = np.stack([_given_tag(tokens.tags, side, size, 1) for side in sides], 1), [states[0]]
    for level in _LEVELS:
        keys, groups = np.unique(forms[words, level.column], return_inverse=True)
        _, firsts, state_of = np.unique(groups * size + tags, return_index=True, return_inverse=True)
        counted, most = rare | (not level.rare_words_only), min(level.cells // size, _LEVEL_STATES)
        chosen, places = _number_commonest(np.bincount(state_of, counts * counted), level.least_count, most)
        samples = firsts[chosen]  # A (word, tag) of each new state.
        rows = np.where(counted, places[state_of], -1)[pair_of]
        coarser = chances[states[kinds[samples], tags[samples]]]
        finer = [_interpolated(rows, side, coarser[:, i], level.smoothing) for i, side in enumerate(sides)]

        refined, firsts, kind_of = np.unique(groups[samples], return_index=True, return_inverse=True)
        added = states[kinds[samples[firsts]]]
        added[kind_of, tags[samples]] = len(chances) + np.arange(len(samples))
        kinds = np.where(np.isin(groups, refined), len(states) + refined.searchsorted(groups), kinds)
        states, chances = np.concatenate([states, added]), np.concatenate([chances, np.stack(finer, 1)])
        kind_keys.append(keys[refined])
        state_tags.append(tags[samples])
    # The bare tags all score zero, so the last of them can stand for the rest.
    scores = SHARPNESS * np.log(chances[size - 1 :] / chances[np.concatenate(state_tags)[size - 1 :]])
    return _kind_table(np.concatenate(kind_keys)), np.maximum(states, size - 1) - (size - 1), scores


def _kind_table(keys: Integers) -> Integers:
    order = np.argsort(keys)
    return make_table(np.column_stack([keys[order], order + 1]), KIND + 1)


def context_arrays(context: Context) -> dict[str, Array]:
    return context._asdict() | {"kinds": rows_of(context.kinds)}


def checked_context(arrays: Mapping[str, Array], tag_count: int) -> Context:
    """Put together what `context_arrays` gave."""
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
    return context
