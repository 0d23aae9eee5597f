"""Baum-Welch (Baum et al. 1970): expectation, maximisation, and when to stop."""

import math
from collections.abc import Collection
from contextlib import nullcontext
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from likeliest import _progress
from likeliest._arrays import Array, Floats, Integers
from likeliest._parallel import parallel_map
from likeliest.hmm.emissions import Family, Floor
from likeliest.hmm.emissions.family import LEAST_FITTED
from likeliest.hmm.evidence import Evidence, tabled
from likeliest.hmm.markov import Markov
from likeliest.hmm.steps import Steps
from likeliest.hmm.sums import sum_paths
from likeliest.hmm.sweep import SMOOTH, SUM

NO_LABEL = -1

_CELLS_A_PART = 2**18


class Guess(NamedTuple):
    markov: Markov
    family: Family


class Data(NamedTuple):
    """Sequences, none empty, and perhaps each step's state or `NO_LABEL`."""

    steps: Steps
    labels: Integers | None

    def parts(self, guess: Guess) -> list["Data"]:
        """Runs whose tables stay in cache. They depend on the data alone, so sums do on no thread count."""
        offsets, markov = self.steps.offsets, guess.markov
        counted = len(markov.transitions.values) + guess.family._free_parameters(())
        size = max(_CELLS_A_PART, 8 * counted) // max(markov.states, 4)
        cuts = np.unique(
            np.append(offsets.searchsorted(np.arange(0, offsets[-1], size)), len(offsets) - 1)
        ).tolist()
        return [
            Data(
                self.steps.part(first, last),
                None if self.labels is None else self.labels[offsets[first] : offsets[last]],
            )
            for first, last in pairwise(cuts)
        ]

    def evidence(self, guess: Guess) -> Evidence:
        evidence, labels = guess.family._evidence(self.steps), self.labels
        if labels is None:
            return evidence

        def labelled() -> Floats:
            table, steps = evidence.table(), np.flatnonzero(labels != NO_LABEL)
            kept = table[steps, labels[steps]]
            table[steps] = -np.inf
            table[steps, labels[steps]] = kept
            return table

        return tabled(labelled, self.steps.offsets, guess.markov.states)


class Rules(NamedTuple):
    """What the M-step must respect. No start probability that may be positive goes under `least_start`."""

    floor: Floor
    frozen: Collection[str] = ()
    least_start: float = LEAST_FITTED


class Expected(NamedTuple):
    """Expected counts of starts, arcs and ends, and the emissions' statistics."""

    log_likelihood: float
    starts: Floats
    arcs: Floats
    ends: Floats
    emissions: tuple[Floats, ...]

    def plus(self, other: "Expected") -> "Expected":
        emissions = tuple(map(np.add, self.emissions, other.emissions))
        return Expected(
            self[0] + other[0],
            self.starts + other.starts,
            self.arcs + other.arcs,
            self.ends + other.ends,
            emissions,
        )

    def visits(self, markov: Markov) -> Floats:
        return self.starts + np.bincount(markov.transitions.columns, self.arcs, markov.states)


def expect(guess: Guess, parts: list[Data]) -> Expected:
    def of_part(part: Data) -> Expected:
        totals, table, arcs = sum_paths(guess.markov, part.evidence(guess), SMOOTH, counting=True)
        assert arcs is not None
        offsets, states = part.steps.offsets, guess.markov.states
        starts = _column_sums(table, offsets[:-1])[:states]
        ends = _column_sums(table, offsets[1:] - 1)[:states] if guess.markov.has_end else np.zeros(states)
        return Expected(
            float(totals.sum()), starts, arcs, ends, guess.family._statistics(part.steps.rows, table)
        )

    return reduce(Expected.plus, parallel_map(of_part, parts))


def _column_sums(table: Floats, steps: Integers) -> Floats:
    sums: Floats = np.einsum("ij->j", table.take(steps, axis=0))
    return sums


def log_likelihoods(guess: Guess, parts: list[Data]) -> list[Floats]:
    return list(parallel_map(lambda part: sum_paths(guess.markov, part.evidence(guess), SUM).totals, parts))


def maximise(guess: Guess, expected: Expected, rules: Rules) -> Guess:
    """Zeros stay zero, and a state that nothing left keeps its transitions."""
    markov, family = guess
    start, arcs, end = markov.start, markov.transitions, markov.end
    if "start" not in rules.frozen:
        start = _floored_shares(expected.starts, start > 0, rules.least_start)
    if "transitions" not in rules.frozen:
        leaving = np.bincount(arcs.rows, expected.arcs, markov.states) + expected.ends
        arcs = arcs.with_values(_shares(expected.arcs, leaving[arcs.rows], arcs.values))
        end = _shares(expected.ends, leaving, end)
    if "emissions" not in rules.frozen:
        family = family._updated(expected.emissions, rules.floor, rules.frozen)
    return Guess(Markov(start, arcs, end if markov.has_end else None), family)


def _shares(counts: Floats, totals: Floats, old: Floats) -> Floats:
    return np.maximum(np.divide(counts, totals, out=old.copy(), where=totals > 0), LEAST_FITTED) * (old > 0)


def _floored_shares(counts: Floats, allowed: Array, least: float) -> Floats:
    """The likeliest distribution in which every allowed outcome has at least `least`."""
    held = np.zeros(len(counts), bool)
    while True:
        shares = np.where(held, least, counts * (1 - least * held.sum()) / counts[~held].sum())
        if not (low := allowed & ~held & (shares < least)).any():
            return shares
        held |= low


class Run(NamedTuple):
    """The last guess, the log likelihood of each guess up to it, and its states' expected visits."""

    guess: Guess
    log_likelihoods: list[float]
    converged: bool
    visits: Floats


def improve(
    guess: Guess, data: Data, rules: Rules, iterations: int, tolerance: float, shown: bool = False
) -> Run:
    """Stops early once less than `tolerance` nats a step are left to gain."""
    parts, enough = data.parts(guess), tolerance * len(data.steps.rows)
    expected = expect(guess, parts)
    history, converged = [expected.log_likelihood], False
    with _progress.task("Fitting") if shown else nullcontext(None) as advance:
        for remaining in range(iterations if math.isfinite(history[0]) else 0, 0, -1):
            better = maximise(guess, expected, rules)
            if remaining > 1:
                following = expect(better, parts)
            else:
                following = expected._replace(
                    log_likelihood=sum(float(totals.sum()) for totals in log_likelihoods(better, parts))
                )
            if not following.log_likelihood >= history[-1]:  # Only rounding can do this.
                converged = history[-1] - following.log_likelihood <= max(enough, 1e-12 * abs(history[-1]))
                break
            guess, expected = better, following
            history.append(expected.log_likelihood)
            if converged := _left_to_gain(history) < enough:
                break
            if advance:
                advance(1)
    return Run(guess, history, converged, expected.visits(guess.markov))


def _left_to_gain(history: list[float]) -> float:
    """The last gain and all to come, if gains go on shrinking as they have (Aitken). Unknown if they grow."""
    last = history[-1] - history[-2]
    before = history[-2] - history[-3] if len(history) > 2 else 0
    # The first gain is often far the greatest, so the rate is not trusted to be very good.
    return 0 if last == 0 else last / (1 - max(last / before, 0.9)) if last < before else math.inf
