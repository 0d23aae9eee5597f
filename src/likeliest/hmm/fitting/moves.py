"""Leaves a local optimum: merge two states that do one job, and split one that does two (Ueda 2000)."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from likeliest._arrays import Array, Floats, Integers
from likeliest.hmm.emissions import Floor
from likeliest.hmm.fitting.clusters import guess_states
from likeliest.hmm.fitting.em import NO_LABEL, Data, Guess
from likeliest.hmm.fitting.families import estimated
from likeliest.hmm.sums import sum_paths
from likeliest.hmm.sweep import SMOOTH


def relabellings(guess: Guess, data: Data, floor: Floor, random: np.random.Generator) -> Iterator[Integers]:
    """Each step's state after each of the few most promising moves."""
    states, rows = guess.markov.states, data.steps.rows
    labels = sum_paths(guess.markov, data.evidence(guess), SMOOTH).table[:, :states].argmax(axis=1)
    second_half = np.zeros(len(labels), bool)
    for steps in (np.flatnonzero(labels == state) for state in np.unique(labels)):
        second_half[steps] = guess_states(rows[steps], floor.scales, 2, int(rows.ndim == 1), random)
    scores = guess.family.evidence(data.steps).table()[:, :states]
    to_split = np.argsort(
        -_split_gains(guess, data, labels, second_half, scores, floor).round(4), kind="stable"
    )
    for (freed, kept), rank in product(_cheapest_merges(scores, labels), range(2)):
        others = [state for state in to_split.tolist() if state not in (freed, kept)]
        if rank < len(others):
            yield np.where(
                (labels == others[rank]) & second_half, freed, np.where(labels == freed, kept, labels)
            )


def _split_gains(
    guess: Guess, data: Data, labels: Integers, second_half: Array, scores: Floats, floor: Floor
) -> Floats:
    """How much better each state's steps are fitted by a mixture of its halves."""
    states, rows, halves = guess.markov.states, data.steps.rows, []
    for half in (second_half, ~second_half):
        family = estimated(guess.family, rows, np.where(half, labels, NO_LABEL), states, floor, 1 / len(rows))
        share = (np.bincount(labels, half, states) + 1) / (np.bincount(labels, minlength=states) + 2)
        halves.append(family.log_scores_at(rows, labels) + np.log(share)[labels])
    gains = np.logaddexp(*halves) - scores[np.arange(len(rows)), labels]
    return np.bincount(labels, gains, states).astype(float)


def _cheapest_merges(scores: Floats, labels: Integers) -> list[tuple[int, int]]:
    """(freed, kept) pairs, by how much worse the kept state scores the freed one's steps."""
    states = scores.shape[1]
    sums = np.column_stack([np.bincount(labels, column, states) for column in scores.T])
    losses = (sums.diagonal()[:, None] - sums + np.diag(np.full(states, np.inf))).round(4)
    merges: list[tuple[int, int]] = []
    while len(merges) < 2:
        freed, kept = divmod(int(losses.argmin()), states)
        merges.append((freed, kept))
        losses[freed], losses[kept, freed] = np.inf, np.inf
    return merges
