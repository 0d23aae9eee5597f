"""The work of an HMM on one sequence: every cell of its trellises, and the terms that each is made of."""

import math
from abc import ABC, abstractmethod
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from likeliest import limits
from likeliest._arrays import Floats
from likeliest.errors import InputError, quoted
from likeliest.exact.numbers import (
    IN_DECIMALS,
    ONE,
    ZERO,
    Number,
    as_record,
    from_log,
    log_of,
    product,
    quotient,
)
from likeliest.exact.weights import Factor, Weights

Column = dict[Any, Number]


class Term(NamedTuple):
    """One candidate for a cell, or one part of its sum: a neighbouring cell's value times some factors.

    `other` is that neighbour's state. At the edge of the trellis it is None, and so is `carried`.
    """

    other: Any
    carried: Number | None
    factors: list[Factor]
    value: Number


class Ties(NamedTuple):
    """The best probability, the paths that have it in order of their names, and how many there are."""

    probability: Number
    all: list[list[Any]]
    ties: int | None

    def record(self) -> dict[str, Any]:
        """With the number of ties only where they are too many to list."""
        return (
            self._asdict()
            if (self.ties or 0) > len(self.all)
            else {"probability": self.probability, "all": self.all}
        )


class Joint(NamedTuple):
    """P(observations and these states), and its factors in the order in which they are paid."""

    states: list[Any]
    factors: list[Factor]
    probability: Number


class DeadEnd(NamedTuple):
    """The paths that reach `state` just before `position` go no further, because all of `zeros` are zero."""

    position: int
    state: Any
    zeros: list[Factor]


class Trellis(ABC):
    """Positions count from 0. The position past the last is the end, whose one state is None.

    `viterbi`, `forward`, `backward` and `posteriors` have a mapping from state to number for each position.
    The first two leave out the end transition.
    """

    exact: bool

    def __init__(
        self, weights: Weights, observations: list[Any], symbols: list[int], states: list[Any] | None
    ) -> None:
        self.weights, self.observations, self.symbols = weights, observations, symbols
        self.states, self.length, self.given_states = weights.states, len(symbols), states

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.weights, self.observations, self.symbols, self.given_states)

    @abstractmethod
    def cell(self, table: str, position: int, state: Any) -> Number:
        """To be shown, so a fraction that is too long to read may be rounded."""

    def whole_cell(self, table: str, position: int, state: Any) -> Number:
        return self.cell(table, position, state)

    @abstractmethod
    def logs(self, table: str, position: int) -> dict[Any, float]:
        """The natural logs of a column's cells that are not zero."""

    @abstractmethod
    def pointers(self, position: int, state: Any) -> list[Any]:
        """Every previous state that ties for a Viterbi cell."""

    @abstractmethod
    def ties(self, before_end: bool) -> Ties: ...

    @property
    @abstractmethod
    def total(self) -> Number:
        """P(observations)."""

    @property
    @abstractmethod
    def ranked(self) -> list[tuple[list[Any], Number]]:
        """The few best paths. Those that tie are in order of their names."""

    @property
    @abstractmethod
    def path(self) -> list[Any]:
        """The best path. Of states that tie, the model's first wins."""

    @property
    @abstractmethod
    def no_path_at(self) -> int | None:
        """The position from which every path has probability zero."""

    def table(self, name: str) -> list[Column]:
        return [{state: self.whole_cell(name, t, state) for state in self.states} for t in range(self.length)]

    def written(self, table: str) -> list[dict[str, str]]:
        """A table for JSON."""
        cell = self.cell if IN_DECIMALS.get() else self.whole_cell
        return [
            as_record({state: cell(table, t, state) for state in self.states}) for t in range(self.length)
        ]

    viterbi = cached_property(lambda self: self.table("viterbi"))
    forward = cached_property(lambda self: self.table("forward"))
    backward = cached_property(lambda self: self.table("backward"))
    posteriors = cached_property(lambda self: self.table("posteriors") if self.total else None)

    @cached_property
    def best(self) -> Ties:
        return self.ties(before_end=False)

    @property
    def best_given_observations(self) -> Number | None:
        return quotient(self.best.probability, self.total) if self.total else None

    def sources(self, table: str, position: int, state: Any) -> dict[Any, float]:
        """The neighbouring states whose terms of a cell are not zero, each with that term's natural log.

        They are in the order of the states. Backward, position -1 is the start.
        """
        weights = self.weights
        if table == "backward" and position == self.length - 1:
            return {None: log_of(weights.end[state])} if state in weights.end else {}
        if table == "backward":
            after, emitting = self.logs(table, position + 1), self.emitting(position + 1)
            moves = (weights.start if state is None else weights.out_of(state)).items()
            return {
                other: after[other] + log_of(chance) + log_of(emitting[other])
                for other, chance in moves
                if other in after and other in emitting
            }
        if not (emitted := ONE if state is None else self.emitting(position).get(state)):
            return {}
        if position == 0:
            return {None: log_of(weights.start[state] * emitted)} if state in weights.start else {}
        before, own = self.logs(table, position - 1), log_of(emitted)
        return {
            other: before[other] + log_of(chance) + own
            for other, chance in weights.into(state).items()
            if other in before
        }

    def term(self, table: str, position: int, state: Any, other: Any) -> Term:
        """The term of a cell that one of its `sources` gives."""
        backward = table == "backward"
        given, outcome, step = (state, other, position + 1) if backward else (other, state, position)
        factors = [self.weights.move(given, outcome)] * (outcome is not None or self.weights.has_end)
        factors += [] if outcome is None else [self.emission(step, outcome)]
        carried = None if other is None else self.cell(table, step if backward else position - 1, other)
        value = product(
            product(*(factor.probability for factor in factors)), ONE if carried is None else carried
        )
        return Term(other, carried, factors, value)

    def emitting(self, position: int) -> dict[Any, Fraction]:
        return self.weights.emitting(self.symbols[position])

    def emission(self, position: int, state: Any) -> Factor:
        """It names the symbol as the model reads it: lower-cased, or as `<unk>`."""
        known, symbol = self.weights.hmm.symbols, self.symbols[position]
        name = known[symbol] if symbol < len(known) else self.observations[position]
        name = "missing" if name is None else name
        return Factor("emission", name, state, self.emitting(position).get(state, ZERO))

    @cached_property
    def joint(self) -> Joint | None:
        """For the states that were given, or else for the best path."""
        if not (states := self.given_states or self.path):
            return None
        weights, factors = self.weights, []
        for t, (before, state) in enumerate(pairwise([None, *states])):
            factors += [weights.move(before, state), self.emission(t, state)]
        factors += [weights.move(states[-1], None)] if weights.has_end else []
        chances = [factor.probability for factor in factors]
        return Joint(
            states, factors, product(*chances) if self.exact else from_log(math.fsum(map(log_of, chances)))
        )

    @property
    def failure(self) -> str | None:
        """Why there is no path."""
        if (position := self.no_path_at) is None:
            return None
        word = quoted(self.observations[min(position, self.length - 1)])
        if position == self.length:
            return f"no path can end after the last observation, {word}"
        cause = "" if self.emitting(position) else ", which no state emits"
        return f"no path reaches observation {position + 1} (position {position}, from 0), {word}{cause}"

    def posterior_array(self) -> Floats:
        columns = (self.logs("posteriors", t) for t in range(self.length))
        return np.exp([[logs.get(state, -math.inf) for state in self.states] for logs in columns])

    def best_steps(self, last: int) -> set[tuple[int, Any, Any]]:
        """(position, previous state, state) for each step of each best path, up to a position."""
        steps: set[tuple[int, Any, Any]] = set()
        states = {None} if self.total else set()
        if not self.exact and last < self.length:
            states = {self.path[last]} if self.total else set()
        for t in range(self.length if self.exact else min(last, self.length), -1, -1):
            moves = {(t, other, state) for state in states for other in self.pointers(t, state)}
            steps, states = steps | moves, {other for _, other, _ in moves}
        return steps

    def dead_ends(self, position: int) -> list[DeadEnd]:
        """The states just before a position that some path reaches, and none leaves."""
        weights, ends = self.weights, []
        for state in self.logs("viterbi", position - 1) if position else [None]:
            if position == self.length:
                if state is not None and state not in weights.end:
                    ends.append(DeadEnd(position, state, [Factor("transition", None, state, ZERO)]))
                continue
            reached, emitting = weights.out_of(state) if position else weights.start, self.emitting(position)
            if reached.keys().isdisjoint(emitting):
                zeros = [Factor("transition", other, state, ZERO) for other in emitting]
                ends.append(
                    DeadEnd(position, state, zeros + [self.emission(position, other) for other in reached])
                )
        return ends

    def to_dict(self) -> dict[str, Any]:
        if (cells := self.length * len(self.states)) > limits.LISTED_CELLS:
            cause = f"JSON lists at most {limits.LISTED_CELLS:,} cells, and this trellis has {cells:,}"
            raise InputError(cause, "explain a part of the sequence, or choose another format")
        record = {"observations": self.observations, "exact": self.exact, "joint": self.joint}
        record |= (
            self._answers()
            if self.total
            else {"no_path_at": self.no_path_at, "dead_ends": self.last_dead_ends}
        )
        tables = ["viterbi", "forward", "backward", *["posteriors"] * bool(self.total)]
        pointers = [
            {str(state): list(self.pointers(t, state)) for state in self.logs("viterbi", t)}
            for t in range(self.length)
        ]
        return as_record(record) | {name: self.written(name) for name in tables} | {"back_pointers": pointers}

    def _answers(self) -> dict[str, Any]:
        record = {name: getattr(self, name) for name in ("total", "best_given_observations", "ranked")}
        record |= {"states": self.path, "best": self.best.record()}
        record |= {"log_probability": log_of(self.best.probability), "log_likelihood": log_of(self.total)}
        return record | (
            {"best_before_end": self.ties(before_end=True).record()} if self.weights.has_end else {}
        )

    @cached_property
    def last_dead_ends(self) -> list[DeadEnd]:
        """If there is no path: where each one ended, the latest first."""
        last = self.no_path_at
        return [] if last is None else [end for t in range(last, -1, -1) for end in self.dead_ends(t)]
