"""Rough states for each step, and the parameters that follow from them."""

from itertools import combinations

import numpy as np

from likeliest._arrays import Floats, Integers
from likeliest.hmm.emissions import Categorical
from likeliest.hmm.fitting.clusters import guess_states
from likeliest.hmm.fitting.em import NO_LABEL, Data, Expected, Guess, Rules, maximise
from likeliest.hmm.fitting.families import estimated

_MOST_MATCHED_STATES = 24


def rough_labels(
    flat: Guess, data: Data, rules: Rules, attempt: int, random: np.random.Generator
) -> Integers:
    (rows, offsets), states = data.steps, flat.markov.states
    if attempt == 0 and data.labels is not None:
        return data.labels
    if attempt == 0 and not flat.markov.mixes:  # As in a left-to-right model, the states may come in order.
        lengths = np.diff(offsets)
        steps: Integers = np.arange(len(rows)) - np.repeat(offsets[:-1], lengths)
        return np.asarray(steps * states // np.repeat(lengths, lengths))
    return _matched(guess_states(rows, rules.floor.scales, states, attempt, random), flat, data)


def guess_from(labels: Integers, flat: Guess, data: Data, rules: Rules) -> Guess:
    """Parameters as if these states were true, but blurred so that EM can undo them."""
    markov, (rows, offsets), states = flat.markov, data.steps, flat.markov.states
    known = np.count_nonzero(labels != NO_LABEL)
    blur = (0.2 / states * known if isinstance(flat.family, Categorical) else 1) / len(rows)
    family = estimated(flat.family, rows, labels, states, rules.floor, blur)
    arcs = markov.transitions
    pairs = pairs_of(labels[:-1], labels[1:], states)
    counts = (pairs + 0.1 * (1 + pairs.sum(axis=1, keepdims=True)) / states)[arcs.rows, arcs.columns]
    ends = np.full(states, (len(offsets) - 1) / states * markov.has_end)
    expected = Expected(0, np.ones(states), counts, ends, ())
    return maximise(Guess(markov, family), expected, rules._replace(frozen=["emissions"]))


def pairs_of(firsts: Integers, seconds: Integers, states: int) -> Floats:
    known = (firsts != NO_LABEL) & (seconds != NO_LABEL)
    keys = firsts[known].astype(np.int64) * states + seconds[known]
    return np.bincount(keys, minlength=states**2).reshape(states, states).astype(float)


def _matched(clusters: Integers, flat: Guess, data: Data) -> Integers:
    """Renumber clusters, by swaps, to agree with the labels and to use few forbidden transitions."""
    states = flat.markov.states
    if (flat.markov.mixes and data.labels is None) or states > _MOST_MATCHED_STATES:
        return clusters
    moves, allowed = pairs_of(clusters[:-1], clusters[1:], states), flat.markov.transitions.dense() > 0
    votes = np.zeros((states, states)) if data.labels is None else pairs_of(clusters, data.labels, states)
    moves /= moves.sum() + 1  # One label outweighs them all.

    def merit(names: Integers) -> float:
        return float(votes[np.arange(states), names].sum() + (moves * allowed[names][:, names]).sum())

    names, improved = np.arange(states), True
    while improved:
        improved = False
        for pair in map(list, combinations(range(states), 2)):
            swapped = names.copy()
            swapped[pair] = names[pair[::-1]]
            if merit(swapped) > merit(names) + 1e-12:
                names, improved = swapped, True
    return names[clusters]
