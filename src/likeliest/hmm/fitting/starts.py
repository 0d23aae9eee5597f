"""Chooses where EM starts: several guesses race on a sample of the data, and the weakest drop out."""

import math
from itertools import combinations

import numpy as np

from likeliest import _progress
from likeliest._arrays import Floats, Integers, offsets_from
from likeliest._parallel import parallel_map
from likeliest.hmm.emissions import Categorical
from likeliest.hmm.fitting.clusters import guess_states
from likeliest.hmm.fitting.em import NO_LABEL, Data, Expected, Guess, Rules, Run, improve, maximise
from likeliest.hmm.fitting.families import estimated
from likeliest.hmm.fitting.moves import relabellings
from likeliest.hmm.steps import steps_of

_SAMPLE_STEPS = 60_000
_PIECE = 1000
_HEATS = (20, 80)  # Iterations of each round. A third of the guesses go on from one to the next.
_MOST_MATCHED_STATES = 24


def best_start(
    flat: Guess, data: Data, rules: Rules, restarts: int, tolerance: float, seed: int | None
) -> Guess:
    """`flat` gives the family and which arcs exist."""
    seeds = np.random.SeedSequence(seed).spawn(restarts + 1)
    random = np.random.default_rng(seeds[-1])
    sample = _sample(data, flat, random)

    def first_heat(labels: Integers) -> Run:
        return improve(_guess_from(labels, flat, sample, rules), sample, rules, _HEATS[0], tolerance)

    def attempt(number: int) -> Run:
        return first_heat(_rough_labels(flat, sample, rules, number, np.random.default_rng(seeds[number])))

    def later_heat(run: Run) -> Run:
        return run if run.converged else improve(run.guess, sample, rules, _HEATS[1], tolerance)

    if restarts == 1:
        return _guess_from(_rough_labels(flat, data, rules, 0, random), flat, data, rules)
    with _progress.task("Choosing a start"):
        finalists = _ranked(list(parallel_map(attempt, range(restarts))), rules, sample)[
            : math.ceil(restarts / 3)
        ]
        best = _ranked(list(parallel_map(later_heat, finalists)), rules, sample)[0]
        is_free = flat.markov.mixes and data.labels is None and flat.markov.states > 2
        for _ in range(min(restarts, flat.markov.states) if is_free else 0):
            moved = list(parallel_map(first_heat, relabellings(best.guess, sample, rules.floor, random)))
            challenger = later_heat(_ranked(moved, rules, sample)[0])
            if _ranked([best, challenger], rules, sample, margin=1)[0] is best:
                break
            best = challenger
        return best.guess


def _ranked(runs: list[Run], rules: Rules, sample: Data, margin: float = 0) -> list[Run]:
    """Best first. Of those within `margin` nats of the best, or within rounding, the earliest leads.

    A collapsed state has any likelihood that the floor allows, so runs without one come first.
    """
    top, unit = max(run.log_likelihoods[-1] for run in runs), margin or 1e-7 * len(sample.steps.rows)

    def rank(run: Run) -> tuple[int, float]:
        behind = top - run.log_likelihoods[-1] if top > -math.inf else 0
        return len(run.guess.family.collapsed(rules.floor)), behind // unit if behind < math.inf else behind

    return sorted(runs, key=rank)


def _sample(data: Data, flat: Guess, random: np.random.Generator) -> Data:
    """Random sequences. Long ones are cut into pieces, unless it matters where a sequence starts and ends."""
    offsets, wanted = data.steps.offsets, max(_SAMPLE_STEPS, 300 * flat.markov.states)
    if offsets[-1] <= 2 * wanted:
        return data
    if flat.markov.mixes and not flat.markov.has_end and np.diff(offsets).max() > _PIECE:
        offsets = np.union1d(offsets, np.arange(0, offsets[-1], _PIECE))
    order = random.permutation(len(offsets) - 1)
    if data.labels is not None:  # Labels are scarce, and they say which state is which.
        order = order[
            np.argsort(np.maximum.reduceat(data.labels, offsets[:-1])[order] == NO_LABEL, kind="stable")
        ]
    chosen = np.sort(order[: np.diff(offsets)[order].cumsum().searchsorted(wanted) + 1])
    lengths = np.diff(offsets)[chosen]
    edges = offsets_from(lengths)
    steps = np.arange(edges[-1]) + np.repeat(offsets[chosen] - edges[:-1], lengths)
    return Data(steps_of(data.steps.rows[steps], edges), None if data.labels is None else data.labels[steps])


def _rough_labels(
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


def _guess_from(labels: Integers, flat: Guess, data: Data, rules: Rules) -> Guess:
    """Parameters as if these states were true, but blurred so that EM can undo them."""
    markov, (rows, offsets), states = flat.markov, data.steps, flat.markov.states
    known = np.count_nonzero(labels != NO_LABEL)
    blur = (0.2 / states * known if isinstance(flat.family, Categorical) else 1) / len(rows)
    family = estimated(flat.family, rows, labels, states, rules.floor, blur)
    arcs = markov.transitions
    pairs = _pairs(labels[:-1], labels[1:], states)
    counts = (pairs + 0.1 * (1 + pairs.sum(axis=1, keepdims=True)) / states)[arcs.rows, arcs.columns]
    ends = np.full(states, (len(offsets) - 1) / states * markov.has_end)
    expected = Expected(0, np.ones(states), counts, ends, ())
    return maximise(Guess(markov, family), expected, rules._replace(frozen=["emissions"]))


def _pairs(firsts: Integers, seconds: Integers, states: int) -> Floats:
    known = (firsts != NO_LABEL) & (seconds != NO_LABEL)
    keys = firsts[known].astype(np.int64) * states + seconds[known]
    return np.bincount(keys, minlength=states**2).reshape(states, states).astype(float)


def _matched(clusters: Integers, flat: Guess, data: Data) -> Integers:
    """Renumber clusters, by swaps, to agree with the labels and to use few forbidden transitions."""
    states = flat.markov.states
    if (flat.markov.mixes and data.labels is None) or states > _MOST_MATCHED_STATES:
        return clusters
    moves, allowed = _pairs(clusters[:-1], clusters[1:], states), flat.markov.transitions.dense() > 0
    votes = np.zeros((states, states)) if data.labels is None else _pairs(clusters, data.labels, states)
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
