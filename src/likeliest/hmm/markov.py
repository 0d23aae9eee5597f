"""The hidden chain of a model, in each of the layouts that kernels need, built when first asked for."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from likeliest._arrays import Floats, Integers, frozen, offsets_from
from likeliest.hmm.layout import (
    Arcs,
    Chain,
    arc_depths,
    arcs_of,
    least_positive,
    log,
    padded,
    shape_for,
    tiles_of,
)
from likeliest.hmm.parameters import Tables
from likeliest.hmm.table import Table

_NO_TILES = frozen(np.empty((0, 0, 0, 0)))
_MOST_TILED_STATES = 4096
_LEAST_MIXING = 2.0**-100


class Logs(NamedTuple):
    """A chain of log weights. `places` says where each transition is among the `arcs`, if it has them."""

    chain: Chain
    arcs: Arcs | None = None
    places: Integers | None = None


class Entering(NamedTuple):
    """The arcs into state j are `starts[j]:starts[j + 1]`, with log weights. A last state is the end."""

    starts: Integers
    sources: Integers
    weights: Floats


class Markov:
    """Start, transition and end probabilities. `transitions` lists only the arcs that exist.

    Without an end state, every state ends with weight 1.
    """

    def __init__(self, start: Floats, transitions: Table, end: Floats | None) -> None:
        self.start, self.transitions, self.has_end = start, transitions, end is not None
        self.end = np.ones(len(start)) if end is None else end
        self.states = len(start)
        self.blocks, self._width = shape_for(self.states)
        self.lanes = self.blocks * self._width

    @staticmethod
    def of(tables: Tables) -> "Markov":
        return Markov(
            tables.start.row(0), tables.transitions, None if tables.end is None else tables.end.row(0)
        )

    @cached_property
    def arc_cost(self) -> float:
        """Roughly the nanoseconds of a step over arcs."""
        return 20.0 + 5 * int(arc_depths(self.states, self.transitions.columns).sum()) + 10 * self.blocks

    def tile_cost(self, filled: float) -> float:
        """The same over tiles, where a step has scores for about this many blocks."""
        return 5 + 2 * min(self.blocks, 1.5 * filled) ** 2

    def is_sparse(self, filled: float) -> bool:
        """Whether arcs serve better than tiles."""
        return self.blocks > 8 and self.arc_cost < self.tile_cost(
            self.blocks if self.states > _MOST_TILED_STATES else filled
        )

    @cached_property
    def mixes(self) -> bool:
        """Whether every state leads to every state, with a probability that is not minute."""
        values = self.transitions.values
        return len(values) == self.states**2 and bool(values.min() >= _LEAST_MIXING)

    @cached_property
    def least(self) -> tuple[float, float]:
        """The least transition that is not zero, and the least start or end."""
        edges = np.append(self.start, self.end)
        return least_positive(self.transitions.values), least_positive(edges)

    def _ends(self, backward: bool) -> tuple[Floats, Integers, Integers, Floats]:
        rows, columns = self.transitions.rows, self.transitions.columns
        return (self.end, columns, rows, self.start) if backward else (self.start, rows, columns, self.end)

    def _chain(self, first: Floats, tiles: Floats, last: Floats, zero: float) -> Chain:
        return Chain(frozen(padded(first, zero)), tiles, frozen(padded(last, zero)), (0,) * self._width)

    def _tiled(self, backward: bool) -> Chain:
        first, sources, targets, last = self._ends(backward)
        return self._chain(
            first, tiles_of(self.states, sources, targets, self.transitions.values, 0), last, 0
        )

    @cached_property
    def forward(self) -> Chain:
        return self._tiled(backward=False)

    @cached_property
    def backward(self) -> Chain:
        return self._tiled(backward=True)

    def logs(self, weigh: Callable[[Floats], Floats], sparse: bool, backward: bool = False) -> Logs:
        """With `weigh` applied to each probability, and minus infinity for those that are zero."""
        first, sources, targets, last = self._ends(backward)
        first, weights, last = (
            np.where(p > 0, weigh(p), -np.inf) for p in (first, self.transitions.values, last)
        )
        if sparse:
            return Logs(
                self._chain(first, _NO_TILES, last, -np.inf), *arcs_of(self.states, sources, targets, weights)
            )
        return Logs(
            self._chain(first, tiles_of(self.states, sources, targets, weights, -np.inf), last, -np.inf)
        )

    @cached_property
    def log_tiles(self) -> Logs:
        return self.logs(log, sparse=False)

    @cached_property
    def log_arcs(self) -> Logs:
        return self.logs(log, sparse=True)

    @cached_property
    def log_arcs_backward(self) -> Logs:
        return self.logs(log, sparse=True, backward=True)

    @cached_property
    def entering(self) -> Entering:
        arcs, lasts = self.transitions, np.flatnonzero(self.end)
        targets = np.append(arcs.columns, np.full_like(lasts, self.states))
        order = targets.argsort(kind="stable")
        return Entering(
            offsets_from(np.bincount(targets, minlength=self.states + 1)),
            np.append(arcs.rows, lasts)[order],
            log(np.append(arcs.values, self.end[lasts])[order]),
        )
