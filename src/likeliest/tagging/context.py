"""Estimates how a tag depends on its surroundings: the two tags before it, and the words beside it.

The model is a second-order hidden Markov model whose words also depend on the tags on both sides
(Banko and Moore, 2004). A tagging's score is the sum over its words of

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
from likeliest.tagging.trellis import ROW, TAG_SHIFT, Context

# The states repeat some of what the transitions say, so these count for a little less.
_TRANSITION_WEIGHT = 0.9
_TRANSITION_SMOOTHING = 8
_PAIR_LEAST_COUNT = 2
_PAIR_CELLS = 2**22
_RARE = 2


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
    rows, transitions = _transitions(tokens, allowed)
    states, neighbours = _states(tokens, forms, len(allowed))
    return Context(frozen(np.log(priors)), frozen(rows), frozen(transitions), states, frozen(neighbours))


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
    table = _TRANSITION_WEIGHT * np.log(np.concatenate([bigrams, trigrams]))
    table[~np.concatenate([allowed, allowed[chosen % size]])] = -np.inf
    places = places.reshape(size, size)
    return np.where(places < 0, np.arange(size, dtype=np.int32), size + places), table


def _states(tokens: Tokens, forms: Integers, size: int) -> tuple[Integers, Floats]:
    """The table of states, and their scores: states x (before, after) x tags. State 0 says nothing."""
    pairs, pair_of = np.unique(tokens.words.astype(np.int64) * size + tokens.tags, return_inverse=True)
    (words, tags), counts = np.divmod(pairs, size), np.bincount(pair_of)
    spellings = np.unique(forms[:, EXACT], return_inverse=True)[1][words]
    rare = np.bincount(spellings, counts)[spellings] <= _RARE
    sides = tokens.before, tokens.after
    # Rows 0 to size - 1 are the bare tags, and `current` is the finest row so far of each (word, tag).
    table = np.stack([_given_tag(tokens.tags, side, size, 1) for side in sides], axis=1)
    current, state_keys = tags, []
    for level in _LEVELS:
        keys, firsts, key_of = np.unique(forms[words, level.column] ^ (tags << TAG_SHIFT), True, True)
        counted = rare | (not level.rare_words_only)
        chosen, places = _number_commonest(
            np.bincount(key_of, counts * counted), level.least_count, level.cells // size
        )
        rows, coarser = np.where(counted, places[key_of], -1)[pair_of], table[current[firsts[chosen]]]
        finer = [_interpolated(rows, side, coarser[:, i], level.smoothing) for i, side in enumerate(sides)]
        current = np.where(places[key_of] < 0, current, len(table) + places[key_of])
        table = np.concatenate([table, np.stack(finer, axis=1)])
        state_keys.append(np.column_stack([keys[chosen], tags[firsts[chosen]]]))
    keys, state_tags = np.concatenate(state_keys).T
    scores = np.log(np.concatenate([np.ones_like(table[:1]), table[size:] / table[state_tags]]))
    order = np.argsort(keys)
    return make_table(np.column_stack([keys[order], order + 1]), ROW + 1), scores


def context_arrays(context: Context) -> dict[str, Array]:
    _, rows, transitions, states, neighbours = context
    return {"rows": rows, "transitions": transitions, "states": rows_of(states), "neighbours": neighbours}


def checked_context(arrays: Mapping[str, Array], priors: Floats) -> Context:
    """Put together what `context_arrays` gave."""
    rows, transitions, neighbours = (frozen(arrays[name]) for name in ("rows", "transitions", "neighbours"))
    size, states = len(priors) + 1, make_table(arrays["states"], ROW + 1)
    require_array(rows, np.int32, (size, size), "the pairs of tags")
    require_array(transitions, np.float32, (None, size), "the transitions")
    require_array(neighbours, np.float32, (None, 2, size), "the states")
    require(within(rows, 0, len(transitions) - 1) and within(transitions, -np.inf, 1), "a transition")
    require(within(states[:, ROW], 0, len(neighbours) - 1), "a state")
    require(within(neighbours, -LARGEST_SCORE, LARGEST_SCORE), "a state's score")
    return Context(frozen(np.log(priors)), rows, transitions, states, neighbours)
