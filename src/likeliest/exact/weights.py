"""An HMM's parameters as exact fractions by name, and the counts that they were estimated from."""

from fractions import Fraction
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from likeliest.exact.numbers import ZERO
from likeliest.hmm.table import OTHERS, Table, exact

if TYPE_CHECKING:
    from likeliest.hmm import HMM

Chances = dict[Any, Fraction]


class Factor(NamedTuple):
    """p(outcome | given). In a transition, None is the start as `given` and the end as `outcome`."""

    kind: str
    outcome: Any
    given: Any
    probability: Fraction


class Estimate(NamedTuple):
    """A parameter. If it was trained, it is (count + smoothing) / (total + smoothing x outcomes)."""

    factor: Factor
    count: int | None = None  # type: ignore[assignment]
    total: int = 0
    smoothing: Fraction = ZERO
    outcomes: int = 0


class Weights:
    """Each mapping holds only what is not zero, in the order of the model's states."""

    def __init__(self, hmm: "HMM") -> None:
        self.hmm, self.states = hmm, hmm.states
        self._ids, self._tables = hmm.parameters.states.ids, hmm.parameters.probabilities
        self.has_end = self._tables.end is not None
        self.into, self.out_of = cache(self._into), cache(self._out_of)
        self.emitting, self.likeliest_symbols = cache(self._emitting), cache(self._likeliest_symbols)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.hmm,)

    @cached_property
    def start(self) -> Chances:
        return self._row(self._tables.start, 0)

    @cached_property
    def end(self) -> Chances:
        """With no end state, 1 for every state."""
        end = self._tables.end
        return dict.fromkeys(self.states, Fraction(1)) if end is None else self._row(end, 0)

    def _out_of(self, state: Any) -> Chances:
        return self._row(self._tables.transitions, self._ids[state])

    def _into(self, state: Any) -> Chances:
        """None is the end."""
        return self.end if state is None else self._column(self._tables.transitions, self._ids[state])

    def _emitting(self, symbol: int) -> Chances:
        """By the symbol's number. One past the last is a symbol never seen, and two past a missing one."""
        if symbol > len(self.hmm.symbols):
            return dict.fromkeys(self.states, Fraction(1))
        return self._column(self._tables.emissions, symbol) if symbol < len(self.hmm.symbols) else {}

    def _row(self, table: Table, row: int) -> Chances:
        return {self.states[column]: exact(top, bottom) for column, top, bottom in table.entries(row) if top}

    def _column(self, table: Table, column: int) -> Chances:
        # In each row `OTHERS` comes first, so a listed entry replaces it.
        chosen = np.flatnonzero((table.columns == column) | (table.columns == OTHERS))
        parts = (part[chosen].tolist() for part in (table.rows, table.numerators, table.denominators))
        entries = {row: (top, bottom) for row, top, bottom in zip(*parts, strict=True)}
        return {self.states[row]: exact(*ratio) for row, ratio in entries.items() if ratio[0]}

    def move(self, state: Any, following: Any) -> Factor:
        """None stands for the start, or for the end."""
        chances = self.start if state is None else self.end if following is None else self.out_of(state)
        return Factor(
            "transition", following, state, chances.get(state if following is None else following, ZERO)
        )

    def transition(self, state: Any, following: Any) -> Estimate:
        factor = self.move(state, following)
        training = self.hmm.parameters.training
        if not training or training.order == 0:
            return Estimate(factor)
        counts = training.counts
        if state is None:
            seen = counts.start.row(0)
        else:
            stops = [] if counts.end is None else [counts.end.row(0)[self._ids[state]]]
            seen = np.append(counts.transitions.row(self._ids[state]), stops)
        return _estimate(factor, seen, self._ids.get(following, -1), training.transition_smoothing)

    def emission(self, state: Any, symbol: int) -> Estimate:
        row, training = self._ids[state], self.hmm.parameters.training
        factor = Factor(
            "emission", self.hmm.symbols[symbol], state, self._tables.emissions.exactly_at(row, symbol)
        )
        if not training:
            return Estimate(factor)
        return _estimate(factor, training.counts.emissions.row(row), symbol, training.emission_smoothing)

    def _likeliest_symbols(self, state: Any) -> list[int]:
        """The numbers of all that a state can emit, likeliest first."""
        if self.hmm.parameters.numeric:
            return []
        chances = self._tables.emissions.row(self._ids[state])
        symbols: list[int] = np.argsort(-chances, kind="stable")[: np.count_nonzero(chances)].tolist()
        return symbols

    def moments(self, state: Any) -> dict[str, list[float]]:
        """For emissions that are numbers: each feature's mean and variance, or its rate."""
        family, names = (
            self.hmm.parameters.numeric,
            {"mean": "means", "variance": "variances", "rate": "rates"},
        )
        return {
            name: getattr(family, key)[self._ids[state]].tolist()
            for name, key in names.items()
            if hasattr(family, key)
        }

    def leading_states(self, most: int) -> list[Any]:
        """Those that the first steps are expected to visit most, in the model's order."""
        table, chances = self._tables.transitions, self._tables.start.row(0)
        visits = chances.copy()
        for _ in range(most if most < len(self.states) else 0):
            chances = np.bincount(table.columns, chances[table.rows] * table.values, len(chances)).astype(
                float
            )
            visits += chances
        return [self.states[n] for n in sorted(np.argsort(-visits, kind="stable")[:most].tolist())]

    def transitions_into(self) -> dict[Any, int]:
        """How many there are, for each state."""
        counts = np.bincount(self._tables.transitions.columns, minlength=len(self.states))
        return dict(zip(self.states, counts.tolist(), strict=True))


def _estimate(factor: Factor, counts: Any, place: int, smoothing: float) -> Estimate:
    """Without its counts if they do not give it, as when a trained model has been edited."""
    count, total, added = int(counts[place]), int(counts.sum()), Fraction(repr(smoothing))
    if factor.probability * (total + added * len(counts)) != count + added:
        return Estimate(factor)
    return Estimate(factor, count, total, added, len(counts))
