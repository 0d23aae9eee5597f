"""Chooses where EM starts: several guesses race on a sample of the data, and the weakest drop out."""

import math
from itertools import islice

import numpy as np

from likeliest import _progress
from likeliest._arrays import Integers, offsets_from
from likeliest._parallel import parallel_map
from likeliest.hmm.fitting.em import NO_LABEL, Data, Guess, Rules, Run, improve
from likeliest.hmm.fitting.guesses import guess_from, rough_labels
from likeliest.hmm.fitting.moves import relabellings
from likeliest.hmm.steps import steps_of

_SAMPLE_STEPS = 60_000
_PIECE = 1000
_HEATS = (20, 80)  # Iterations of each round. A third of the guesses go on from one to the next.


def best_start(
    flat: Guess, data: Data, rules: Rules, restarts: int, tolerance: float, seed: int | None
) -> Guess:
    """`flat` gives the family and which arcs exist."""
    seeds = np.random.SeedSequence(seed).spawn(restarts + 1)
    random = np.random.default_rng(seeds[-1])
    sample = _sample(data, flat, random)

    def first_heat(labels: Integers) -> Run:
        return improve(guess_from(labels, flat, sample, rules), sample, rules, _HEATS[0], tolerance)

    def attempt(number: int) -> Run:
        return first_heat(rough_labels(flat, sample, rules, number, np.random.default_rng(seeds[number])))

    def later_heat(run: Run) -> Run:
        return run if run.converged else improve(run.guess, sample, rules, _HEATS[1], tolerance)

    def bettered(run: Run) -> Run | None:
        moves = islice(relabellings(run.guess, sample, rules, random), flat.markov.states)
        while some := list(islice(moves, 2)):
            challenger = later_heat(_ranked(list(parallel_map(first_heat, some)), rules, sample)[0])
            if _ranked([run, challenger], rules, sample, margin=1)[0] is challenger:
                return challenger
        return None

    if restarts == 1:
        return guess_from(rough_labels(flat, data, rules, 0, random), flat, data, rules)
    with _progress.task("Choosing a start"):
        finalists = _ranked(list(parallel_map(attempt, range(restarts))), rules, sample)[
            : math.ceil(restarts / 3)
        ]
        best = _ranked(list(parallel_map(later_heat, finalists)), rules, sample)[0]
        is_free = flat.markov.mixes and data.labels is None and flat.markov.states > 2
        for _ in range(min(2 * restarts, flat.markov.states) if is_free else 0):
            if not (better := bettered(best)):
                break
            best = better
        return best.guess


def _ranked(runs: list[Run], rules: Rules, sample: Data, margin: float = 0) -> list[Run]:
    """Best first. Of those within `margin` nats of the best, or within rounding, the earliest leads.

    A collapsed state has any likelihood that the floor allows, so runs without one come first.
    """
    top, unit = max(run.log_likelihoods[-1] for run in runs), margin or 1e-7 * len(sample.steps.rows)

    def rank(run: Run) -> tuple[int, float]:
        behind = top - run.log_likelihoods[-1] if top > -math.inf else 0
        return len(run.guess.family._collapsed(rules.floor)), behind // unit if behind < math.inf else behind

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
