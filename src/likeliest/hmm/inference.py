"""Runs the kernels for one model, building each layout of its weights when it is first needed."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from likeliest._arrays import Floats, Integers, frozen
from likeliest._parallel import over_batch
from likeliest.hmm.layout import Chain, Scores, chain_of, dense_scores, emission_scores, log
from likeliest.hmm.logspace import Direction, direction_of, log_sweep
from likeliest.hmm.nbest import ranked_paths
from likeliest.hmm.observations import Steps, steps_of
from likeliest.hmm.parameters import Tables
from likeliest.hmm.sums import Sweeps, sum_paths, sweeps_of
from likeliest.hmm.sweep import FILTER, SMOOTH, SUM
from likeliest.hmm.viterbi import Paths, best_paths


class Inference:
    """Weights are natural logs, and minus infinity for a sequence with no path. States are numbers."""

    def __init__(self, tables: Tables) -> None:
        self.start, self.transitions, self.emissions = (
            tables.start.row(0),
            tables.transitions.dense(),
            tables.emissions,
        )
        self.has_end = tables.end is not None
        self.end = np.ones(len(self.start)) if tables.end is None else tables.end.row(0)

    @cached_property
    def _log_scores(self) -> Scores:
        scores = emission_scores(self.emissions)
        return scores._replace(values=log(scores.values))

    @cached_property
    def _log_chain(self) -> Chain:
        return chain_of(log(self.start), log(self.transitions), log(self.end), -np.inf)

    @cached_property
    def _allowed_chain(self) -> Chain:
        start, transitions, end = (
            np.where(part > 0, 0, -np.inf) for part in (self.start, self.transitions, self.end)
        )
        return chain_of(start, transitions, end, -np.inf)

    @cached_property
    def _sweeps(self) -> Sweeps:
        forward = chain_of(self.start, self.transitions, self.end, 0)
        return sweeps_of(
            forward, chain_of(self.end, self.transitions.T, self.start, 0), emission_scores(self.emissions)
        )

    @cached_property
    def _forward(self) -> Direction:
        return direction_of(self.start, self.transitions, self.end)

    @cached_property
    def backward(self) -> Direction:
        return direction_of(self.end, self.transitions.T, self.start)

    def _without_empty(self, weights: Floats, steps: Steps) -> Floats:
        """An end state follows a state, so with one no sequence is empty."""
        if self.has_end:
            weights[steps.offsets[1:] == steps.offsets[:-1]] = -np.inf
        return weights

    def best_paths(self, steps: Steps) -> Paths:
        paths = best_paths(self._log_chain, self._log_scores, steps)
        self._without_empty(paths.weights, steps)
        return paths

    def log_likelihoods(self, steps: Steps) -> Floats:
        totals, _ = sum_paths(self._sweeps, steps, SUM)
        for n in np.isnan(totals).nonzero()[0].tolist():
            totals[n] = log_sweep(self._forward, self._log_scores, steps.sequence(n))
        return self._without_empty(totals, steps)

    def posteriors(self, steps: Steps) -> tuple[Floats, Floats]:
        """Log likelihoods, and flat steps by states."""
        totals, table = self._marginals(self._sweeps, steps, SMOOTH)
        return self._without_empty(totals, steps), table

    def filtered(self, steps: Steps) -> tuple[Floats, Floats]:
        """The same given only the past, of which the end is no part."""
        forward = self._sweeps.forward
        unending = forward._replace(end=frozen(np.ones_like(forward.end)))
        return self._marginals(self._sweeps._replace(forward=unending), steps, FILTER)

    def _marginals(self, sweeps: Sweeps, steps: Steps, mode: int) -> tuple[Floats, Floats]:
        totals, padded = sum_paths(sweeps, steps, mode)
        table = padded[:, : len(self.start)]
        for n in np.isnan(totals).nonzero()[0].tolist():
            logs = self.log_forward(steps.sequence(n))
            if mode == SMOOTH:
                logs += self.log_backward(steps.sequence(n))
            totals[n] = np.logaddexp.reduce(logs[-1])
            if totals[n] > -np.inf:
                logs -= logs.max(axis=1, keepdims=True)
                part = np.exp(logs, out=table[steps.offsets[n] : steps.offsets[n + 1]])
                part /= part.sum(axis=1, keepdims=True)
        return totals, table

    def posterior_paths(self, steps: Steps) -> Paths:
        """The possible paths with the most expected correct states. Weights are log likelihoods."""

        def decode(first: int, last: int) -> Paths:
            offsets = steps.offsets[first : last + 1]
            return self._posterior_paths(Steps(steps.rows[offsets[0] : offsets[-1]], offsets - offsets[0]))

        # Tables are filled a run of sequences at a time, so that they need not all be held at once.
        parts = over_batch(decode, steps.offsets, self._sweeps.cost + 30 * len(self.start))
        return Paths(*map(np.concatenate, zip(*parts, strict=True)))

    def _posterior_paths(self, steps: Steps) -> Paths:
        totals, table = self.posteriors(steps)
        table[~(table > 0)] = -np.inf
        each_its_own = steps_of(np.arange(len(table)), steps.offsets)
        return best_paths(self._allowed_chain, dense_scores(table, -np.inf), each_its_own)._replace(
            weights=totals
        )

    def log_forward(self, rows: Integers) -> Floats:
        table = np.empty((len(rows), len(self.start)))
        log_sweep(self._forward, self._log_scores, rows, table)
        return table

    def log_backward(self, rows: Integers) -> Floats:
        table = np.empty((len(rows), len(self.start)))
        log_sweep(self.backward, self._log_scores, rows[::-1], table, scored=False)
        return table[::-1]

    def log_viterbi(self, steps: Steps) -> tuple[Paths, Floats]:
        table = np.full((len(steps.rows), len(self._log_chain.start)), -np.inf)
        paths = best_paths(self._log_chain, self._log_scores, steps, table)
        self._without_empty(paths.weights, steps)
        return paths, table[:, : len(self.start)]

    def ranked_paths(self, steps: Steps, count: int) -> Iterator[tuple[Integers, float]]:
        """The best paths of one sequence, best first."""
        paths, table = self.log_viterbi(steps)
        if paths.weights[0] > -np.inf:
            entering = np.vstack([self.backward.log_transitions, self.backward.first])
            yield from ranked_paths(table, entering, paths.states, paths.weights.item(), count)
