"""Back-off weights: the mass that a context leaves over, divided by what the shorter context leaves."""

from functools import partial

import numpy as np

from likeliest._arrays import Floats
from likeliest.ngram.tables import Run, Tables, over_order, powers
from likeliest.ngram.trie import ROOT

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
