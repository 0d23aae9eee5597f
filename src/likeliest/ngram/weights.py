"""Back-off weights: the mass that a context leaves over, divided by what the shorter context leaves."""

from functools import partial

import numpy as np

from likeliest._arrays import Array, Floats, Integers
from likeliest.errors import InputError
from likeliest.ngram.tables import ABSENT, Run, Tables, blank_tables, over_order, powers
from likeliest.ngram.trie import ROOT, Trie, over_slices

NEGLIGIBLE = 3e-6
"""Mass below this is rounding error of single-precision probabilities. SRILM uses the same figure."""

_LEAST_MASS = 1e-9


def leftovers(tables: Tables, run: Run) -> tuple[Floats, Floats]:
    """For each context, the mass of the words that back off: under it, and under the shorter context."""
    own, lower = powers(tables.log_probabilities[run.nodes]), powers(run.lower)
    if (missing := np.isnan(own)).any():
        np.putmask(own, missing, 0)
        np.putmask(lower, missing, 0)
    return 1 - run.sums(own), 1 - run.sums(lower)


def set_weights(tables: Tables, run: Run, srilm: bool) -> None:
    """Give each context the weight that makes it sum to 1.

    Where hardly any mass is left, SRILM leaves none. We do that only if the weight was zero already.
    """
    top, bottom = leftovers(tables, run)
    weights = np.log10(np.maximum(top, _LEAST_MASS) / bottom)
    exhausted, nowhere = top < NEGLIGIBLE, bottom < NEGLIGIBLE
    weights[exhausted & (srilm | np.isneginf(tables.backoffs[run.contexts]))] = -np.inf
    weights[nowhere] = 0
    tables.backoffs[run.contexts] = weights
    if (scaled := (nowhere & ~exhausted) | (top < -NEGLIGIBLE) & (not srilm)).any():
        tables.log_probabilities[run.nodes] -= np.where(scaled, np.log10(1 - top), 0)[run.parents]


def share_spare_mass(tables: Tables, events: Array, srilm: bool) -> None:
    """Share what the 1-grams leave among the events that have no probability yet, or else among all."""
    unigrams = tables.log_probabilities[tables.trie.level(1)]
    shares = np.nan_to_num(powers(unigrams))
    spare, unseen = 1 - shares.sum(), events & ~(unigrams > ABSENT)
    if spare > (NEGLIGIBLE if srilm else 0):
        sharing = unseen if unseen.any() else events
        unigrams[sharing] = np.log10(shares[sharing] + spare / sharing.sum())
    elif spare < -NEGLIGIBLE:
        unigrams[unigrams > ABSENT] -= np.log10(1 - spare)
    unigrams[np.isnan(unigrams)] = -np.inf


def carried_over(tables: Tables, trie: Trie, suffixes: Integers, moved: Integers) -> Tables:
    """A model's numbers on another trie, in which node i is `moved[i]`. New words have probability 0."""
    new = blank_tables(trie, suffixes)
    new.log_probabilities[trie.level(1)] = -np.inf

    def carry(run: slice) -> None:
        nodes, weights = moved[run].astype(np.intp), tables.backoffs[run]
        new.log_probabilities[nodes] = tables.log_probabilities[run]
        new.backoffs[nodes[: len(weights)]] = weights

    over_slices(carry, len(moved))
    new.log_probabilities[ROOT], new.backoffs[ROOT] = -np.inf, 0
    return new


def fill_missing(tables: Tables, run: Run) -> None:
    """Give each n-gram that has no probability the one that it gets by backing off."""
    own = tables.log_probabilities[run.nodes]
    if (missing := np.isnan(own)).any():
        own[:] = np.where(missing, tables.backoffs[run.contexts].take(run.parents) + run.lower, own)


def filled(tables: Tables) -> Tables:
    for order in range(1, tables.trie.order + 1):
        over_order(tables, order, partial(fill_missing, tables))
    return tables


def reweighted(tables: Tables, srilm: bool) -> Tables:
    for order in range(2, tables.trie.order + 1):
        over_order(tables, order, partial(set_weights, tables, srilm=srilm))
    return tables


def normalised(tables: Tables) -> Tables:
    unigrams = tables.log_probabilities[tables.trie.level(1)]
    if not (total := powers(unigrams[unigrams != ABSENT]).sum()):
        raise InputError("no word has a probability", "train the model again")
    unigrams[unigrams != ABSENT] -= np.log10(total)
    return reweighted(tables, srilm=False)


def context_sums(tables: Tables) -> Floats:
    """For each node below the top order, the total probability of all words after it."""
    sums = np.empty(tables.trie.contexts)
    sums[ROOT] = powers(tables.log_probabilities[tables.trie.level(1)]).sum()

    def add_up(run: Run) -> None:
        top, bottom = leftovers(tables, run)
        backed_off = sums[tables.suffixes[run.contexts]] - (1 - bottom)
        sums[run.contexts] = 1 - top + powers(tables.backoffs[run.contexts]) * backed_off

    for order in range(2, tables.trie.order + 1):
        over_order(tables, order, add_up)
    return sums
