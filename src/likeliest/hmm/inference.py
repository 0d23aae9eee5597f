"""Runs the kernels for one model."""

from collections.abc import Callable
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from likeliest._arrays import Floats, Integers
from likeliest._parallel import over_batch
from likeliest.hmm.emissions import Categorical, Family
from likeliest.hmm.evidence import Evidence, tabled
from likeliest.hmm.layout import NO_TABLE, padded
from likeliest.hmm.markov import Logs, Markov
from likeliest.hmm.nbest import ranked_paths
from likeliest.hmm.steps import Steps
from likeliest.hmm.sums import log_table, sum_paths
from likeliest.hmm.sweep import FILTER, SMOOTH, SUM
from likeliest.hmm.viterbi import Paths, best_paths


class Inference:
    """Weights are natural logs, and minus infinity for a sequence with no path. States are numbers."""

    def __init__(self, markov: Markov, family: Family) -> None:
        self.markov, self.family = markov, family

    def best_paths(self, steps: Steps) -> Paths:
        return Paths(*self._by_parts(lambda part: self._best_paths(self.family._evidence(part)), steps))

    def log_likelihoods(self, steps: Steps) -> Floats:
        totals: Floats = self._by_parts(lambda part: self._sums(part, SUM)[:1], steps)[0]
        return totals

    def posteriors(self, steps: Steps) -> tuple[Floats, Floats]:
        """Log likelihoods, and flat steps by states."""
        totals, table = self._by_parts(lambda part: self._sums(part, SMOOTH), steps)
        return totals, table

    def filtered(self, steps: Steps) -> tuple[Floats, Floats]:
        """The same given only the past, of which the end is no part."""
        totals, table = self._by_parts(lambda part: self._sums(part, FILTER), steps)
        return totals, table

    def posterior_paths(self, steps: Steps) -> Paths:
        """The possible paths with the most expected correct states. Weights are log likelihoods."""

        def decode(part: Steps) -> Paths:
            totals, table = self._sums(part, SMOOTH)
            table[~(table > 0)] = -np.inf
            evidence = tabled(lambda: padded(table, -np.inf), part.offsets, self.markov.states)
            return self._best_paths(evidence, logs=self._allowed)._replace(weights=totals)

        return Paths(*self._by_parts(decode, steps, always=True))

    def log_table(self, steps: Steps, backward: bool) -> Floats:
        return log_table(self.markov, self.family._evidence(steps).table(), backward)

    def log_viterbi(self, steps: Steps) -> tuple[Paths, Floats]:
        """Also the weight of each best prefix, steps by padded states."""
        table = np.full((len(steps.rows), self.markov.lanes), -np.inf)
        return self._best_paths(self.family._evidence(steps), table), table

    def ranked_paths(self, steps: Steps, count: int) -> list[tuple[Integers, float]]:
        """The best paths of one sequence, best first."""
        paths, table = self.log_viterbi(steps)
        if (weight := paths.weights.item()) == -np.inf:
            return []
        return list(islice(ranked_paths(table, self.markov.entering, paths.states, weight), count))

    @cached_property
    def _allowed(self) -> Logs:
        return self.markov.logs(np.zeros_like, self.markov.is_sparse(self.markov.blocks))

    def _best_paths(self, evidence: Evidence, table: Floats = NO_TABLE, logs: Logs | None = None) -> Paths:
        markov, sparse = self.markov, self.markov.is_sparse(evidence.filled)
        logs = logs or (markov.log_arcs if sparse else markov.log_tiles)
        cost = markov.arc_cost if sparse else markov.tile_cost(evidence.filled)
        paths = best_paths(logs.chain, logs.arcs, *evidence.logs(full=sparse), cost, table)
        self._without_empty(paths.weights, evidence.offsets)
        return paths

    def _sums(self, steps: Steps, mode: int) -> tuple[Floats, Floats]:
        totals, table, _ = sum_paths(self.markov, self.family._evidence(steps), mode)
        if mode != FILTER:
            self._without_empty(totals, steps.offsets)
        return totals, table[:, : self.markov.states]

    def _without_empty(self, weights: Floats, offsets: Integers) -> None:
        """An end state follows a state, so with one no sequence is empty."""
        if self.markov.has_end:
            weights[offsets[1:] == offsets[:-1]] = -np.inf

    def _by_parts(
        self, infer: Callable[[Steps], tuple[Any, ...]], steps: Steps, always: bool = False
    ) -> tuple[Any, ...]:
        """Where each step needs a table, take a run of sequences at a time, so that few are held at once."""
        if len(steps.offsets) <= 2 or (isinstance(self.family, Categorical) and not always):
            return infer(steps)
        cost = min(self.markov.tile_cost(self.markov.blocks), self.markov.arc_cost) + 20 * self.markov.states
        parts = over_batch(lambda first, last: infer(steps.part(first, last)), steps.offsets, cost)
        return parts[0] if len(parts) == 1 else tuple(map(np.concatenate, zip(*parts, strict=True)))
