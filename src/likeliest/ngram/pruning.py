"""Relative-entropy pruning (Stolcke 1998): drop the n-grams that backing off predicts nearly as well."""

from collections.abc import Callable

import numpy as np

from likeliest import _progress
from likeliest._arrays import Array, Floats
from likeliest.ngram.lexicon import Lexicon
from likeliest.ngram.selection import protect_contexts
from likeliest.ngram.tables import Run, Tables, over_order, powers
from likeliest.ngram.weights import NEGLIGIBLE, leftovers


def entropy_worth(lexicon: Lexicon, tables: Tables, lowest_order: int = 2, srilm: bool = False) -> Floats:
    """For each node, the relative rise in the model's own perplexity if it alone were dropped."""
    trie = tables.trie
    # log10 of the probability of each context. A sentence starts as often as one ends.
    history = tables.log_probabilities[: max(trie.contexts, len(lexicon) + 1)].copy()
    history[lexicon.begin + 1] = history[lexicon.end + 1]

    def extend_history(run: Run) -> None:
        history[run.nodes] += history[run.contexts].take(run.parents)

    def worth(run: Run) -> Floats:
        logs, weight = tables.log_probabilities[run.nodes], tables.backoffs[run.contexts].take(run.parents)
        least = NEGLIGIBLE if srilm else 0
        top, bottom = (np.where(mass < least, 0, mass).take(run.parents) for mass in leftovers(tables, run))
        own = powers(logs)
        new_weight = np.log10((top + own) / (bottom + powers(run.lower)))
        others = np.where(np.isneginf(weight) & (not srilm), 0, top * (new_weight - weight))
        change = own * (run.lower + new_weight - logs) + others
        rise: Floats = np.expm1(-np.log(10) * powers(history[run.contexts]).take(run.parents) * change)
        return rise.clip(0)

    for order in range(2, trie.order):
        over_order(tables, order, extend_history)
    return _worth_by(worth, tables, lowest_order)


def gain_over_backoff(tables: Tables, lowest_order: int = 2) -> Floats:
    """For each node, log10 of its probability over the one that it would get by backing off."""

    def gain(run: Run) -> Floats:
        return (
            tables.log_probabilities[run.nodes] - tables.backoffs[run.contexts].take(run.parents) - run.lower
        )

    return _worth_by(gain, tables, lowest_order)


def _worth_by(measure: Callable[[Run], Floats], tables: Tables, lowest_order: int) -> Floats:
    """A context is worth as much as its best n-gram. Words, and what cannot be measured, always stay."""
    worth = np.full(tables.trie.size, np.inf, np.float32)

    def note(run: Run) -> None:
        worth[run.nodes] = np.fmin(measure(run), np.inf)

    with _progress.task("Pruning", tables.trie.size) as advance:
        for order in range(max(lowest_order, 2), tables.trie.order + 1):
            over_order(tables, order, note)
            advance(tables.trie.sizes()[order - 1])
    protect_contexts(tables, worth)
    return worth


def most_worthy(worth: Floats, count: int) -> Array:
    """Mark exactly this many nodes. Of equals the shorter stay, so no n-gram outlasts its context."""
    if count >= len(worth):
        return np.ones(len(worth), bool)
    least = np.partition(worth, -count)[-count]
    keep: Array = worth > least
    keep[np.flatnonzero(worth == least)[: count - np.count_nonzero(keep)]] = True
    return keep
