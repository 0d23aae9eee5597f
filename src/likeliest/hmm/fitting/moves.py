"""Leaves a local optimum: merge two states that do one job, and split one that does two (Ueda 2000)."""

from collections.abc import Iterator
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from likeliest._arrays import Floats, Integers
from likeliest.hmm.fitting.clusters import guess_states
from likeliest.hmm.fitting.em import Data, Guess, Rules, improve
from likeliest.hmm.fitting.guesses import guess_from, pairs_of
from likeliest.hmm.markov import Markov
from likeliest.hmm.steps import steps_of
from likeliest.hmm.sums import sum_paths
from likeliest.hmm.sweep import SMOOTH
from likeliest.hmm.table import Table

_SPLIT_ITERATIONS = 5
# The ranks of a merge and of a split, for each move in turn.
_MOVES = sorted(product(range(6), repeat=2), key=lambda ranks: (ranks[0] + 1) * (ranks[1] + 1))[:12]
_TWO_STATES = Markov(np.full(2, 0.5), Table.of_dense(np.full((2, 2), 0.5)), None)


class _Split(NamedTuple):
    """The log likelihood that a state's steps gain, and those that leave it."""

    gain: float
    leaving: Integers


def relabellings(guess: Guess, data: Data, rules: Rules, random: np.random.Generator) -> Iterator[Integers]:
    """Each step's state after each of the few most promising moves."""
    states, labels = guess.markov.states, _likeliest_states(guess, data)
    scores = guess.family._evidence(data.steps).table()[:, :states]
    splits = [
        _split(guess, state, np.flatnonzero(labels == state), scores, data, rules, random)
        for state in range(states)
    ]
    to_split = sorted(range(states), key=lambda state: -round(splits[state].gain, 4))
    merges = _cheapest_merges(scores, labels)
    for merge, split in _MOVES:
        if merge < len(merges) and split < states - 2:
            kept, freed = merges[merge]
            others = [state for state in to_split if state not in (kept, freed)]
            moved = np.where(labels == freed, kept, labels)
            moved[splits[others[split]].leaving] = freed
            yield moved


def _likeliest_states(guess: Guess, data: Data) -> Integers:
    table = sum_paths(guess.markov, data.evidence(guess), SMOOTH).table
    states: Integers = table[:, : guess.markov.states].argmax(axis=1)
    return states


def _split(
    guess: Guess,
    state: int,
    steps: Integers,
    scores: Floats,
    data: Data,
    rules: Rules,
    random: np.random.Generator,
) -> _Split:
    """Fit two states to the steps of one. Each visit is a sequence, so that what lasts counts for more."""
    if len(steps) < 10:
        return _Split(-np.inf, steps[:0])
    visits = np.flatnonzero(np.diff(steps, prepend=-2, append=-2) != 1)
    own = Data(steps_of(data.steps.rows[steps], visits), None)
    flat = Guess(_TWO_STATES, guess.family._reordered(np.full(2, state)))
    runs = []
    for attempt in (0, 3):
        halves = guess_states(own.steps.rows, rules.floor.scales, 2, attempt, random)
        runs.append(improve(guess_from(halves, flat, own, rules), own, rules, _SPLIT_ITERATIONS, 0))
    best = max(
        runs,
        key=lambda run: (not run.guess.family._collapsed(rules.floor), round(run.log_likelihoods[-1], 4)),
    )
    gain = best.log_likelihoods[-1] - scores[steps, state].sum()
    return _Split(gain, steps[_likeliest_states(best.guess, own) == 1])


def _cheapest_merges(scores: Floats, labels: Integers) -> list[tuple[int, int]]:
    """Pairs of states, by roughly what the likelihood of the data and labels loses if they are one."""
    states = scores.shape[1]
    sums = np.column_stack([np.bincount(labels, column, states) for column in scores.T])
    # What a state's steps lose under the other's emissions. Emissions between the two lose less.
    borrowed = np.clip(sums.diagonal()[:, None] - sums, 1e-9, 1e30)
    losses: Floats = 1 / (1 / borrowed + 1 / borrowed.T)
    counts = pairs_of(labels[:-1], labels[1:], states)
    alike = sorted(combinations(range(states), 2), key=losses.round(4).__getitem__)[: 10 * states]
    return sorted(alike, key=lambda pair: round(losses.item(pair) + _transition_loss(counts, list(pair)), 4))


def _transition_loss(counts: Floats, pair: list[int]) -> float:
    leaving, entering = counts[pair], np.delete(counts[:, pair], pair, axis=0)
    merged = np.append(np.delete(leaving.sum(axis=0), pair), leaving[:, pair].sum())
    before = _log_terms(leaving) - _log_terms(leaving.sum(axis=1)) + _log_terms(entering)
    return before - (_log_terms(merged) - _log_terms(merged.sum()) + _log_terms(entering.sum(axis=1)))


def _log_terms(counts: Floats) -> float:
    return float((counts * np.log(np.maximum(counts, 1))).sum())
