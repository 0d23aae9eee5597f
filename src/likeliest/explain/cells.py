"""Which cells of a trellis are shown, and the arithmetic of each, as lines of text."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import Any

from likeliest.exact.numbers import Number
from likeliest.exact.trellis import Term, Trellis
from likeliest.exact.weights import Factor
from likeliest.explain.drawing.lettering import name_of
from likeliest.explain.notation import Notation, counted

START, END = "<s>", "</s>"
MOST_STEPS = 60
ALL_STATES = 8  # With more, each column shows only its leading states.
LEADING_STATES = 5


def formula_of(factor: Factor) -> str:
    outcome = END if factor.outcome is None else name_of(factor.outcome)
    return f"p({outcome}|{START if factor.given is None else name_of(factor.given)})"


def zeros_of(factors: Sequence[Factor], most: int = 6) -> str:
    more = f" = {counted(len(factors) - most, 'more factor')}" if len(factors) > most else ""
    return " = ".join(map(formula_of, factors[:most])) + more + " = 0"


class Cells:
    """One table of a trellis. Position -1 is the start and the one past the last is the end."""

    def __init__(self, trellis: Trellis, table: str, notation: Notation) -> None:
        self.trellis, self.table, self.notation = trellis, table, notation
        self.whole = len(trellis.states) <= ALL_STATES
        self.rows, self.sources, self.working = cache(self._rows), cache(self._sources), cache(self._working)
        first = max((trellis.no_path_at or 0) + 2 - MOST_STEPS, 0) if trellis.length > MOST_STEPS else 0
        self.positions = range(first, min(first + MOST_STEPS, trellis.length))

    @cached_property
    def _separator(self) -> str:
        return "" if all(str(state)[-1:].isalpha() for state in self.trellis.states) else "@"

    @property
    def columns(self) -> range:
        """The positions, with the start and the end where they adjoin them."""
        ends = self.positions.stop == self.trellis.length
        ends &= self.table != "backward" or self.trellis.weights.has_end
        return range(self.positions.start - (self.positions.start == 0), self.positions.stop + ends)

    def is_edge(self, position: int) -> bool:
        return not 0 <= position < self.trellis.length

    def is_result(self, position: int) -> bool:
        return position == (-1 if self.table == "backward" else self.trellis.length)

    def _rows(self, position: int) -> list[Any]:
        trellis = self.trellis
        if self.is_edge(position):
            return [None]
        if self.whole:
            return list(trellis.states)
        logs = self.candidates(position)
        leading = sorted(logs, key=lambda state: -logs[state]) or list(trellis.emitting(position))
        chosen = list(dict.fromkeys([*trellis.path[position : position + 1], *leading]))[:LEADING_STATES]
        return sorted(chosen, key=lambda state: -logs.get(state, 0))

    def candidates(self, position: int) -> dict[Any, float]:
        """A backward value says nothing of the past, so those cells are ranked by their posteriors."""
        ranking = "posteriors" if self.trellis.total else "forward"
        return self.trellis.logs(ranking if self.table == "backward" else self.table, position)

    def left_out(self) -> list[str]:
        """What a reader must be told is missing."""
        trellis, notes, first, last = self.trellis, [], self.positions[0], self.positions[-1]
        if len(self.positions) < trellis.length:
            notes.append(f"Steps {first + 1:,} to {last + 1:,} of {trellis.length:,} are shown.")
        if not self.whole:
            hidden = sum(len(self.candidates(t).keys() - self.rows(t)) for t in self.positions)
            shown = f"Of {len(trellis.states):,} states, each column shows"
            notes.append(
                f"{shown} the leading {LEADING_STATES}. Left out: {counted(hidden, 'possible cell')}."
                if hidden
                else f"{shown} those that are possible."
            )
        return notes

    def name(self, position: int, state: Any) -> str:
        if position < 0:
            return START
        if position < self.trellis.length:
            return f"{name_of(state)}{self._separator}{position + 1}"
        return END if self.trellis.weights.has_end else "best" if self.table == "viterbi" else "total"

    def value(self, position: int, state: Any) -> Number:
        return self.trellis.total if position < 0 else self.trellis.cell(self.table, position, state)

    def neighbour(self, position: int) -> int:
        return position + 1 if self.table == "backward" else position - 1

    def _sources(self, position: int, state: Any) -> dict[Any, float]:
        return self.trellis.sources(self.table, position, state)

    def _term(self, position: int, state: Any, other: Any) -> Term:
        return self.trellis.term(self.table, position, state, other)

    def pointers(self, position: int, state: Any) -> list[Any]:
        return self.trellis.pointers(position, state) if self.table == "viterbi" else []

    def summary(self, position: int, state: Any) -> str:
        """The arithmetic in a few characters: the winning product, or the sum."""
        others = self.pointers(position, state)[:1] or self.sources(position, state)
        terms = [self._term(position, state, other) for other in others] if len(others) < 5 else []
        if len(terms) == 1:
            return self.notation.product(numbers) if len(numbers := _numbers(terms[0])) > 1 else ""
        return " + ".join(self.notation.number(term.value) for term in terms)

    def _working(self, position: int, state: Any) -> list[str]:
        name, sources = self.name(position, state), self.sources(position, state)
        if not sources:
            return [f"{name}: {self._why_zero(position, state)}"]
        pointers, shown = self.pointers(position, state), list(sources)
        if len(sources) > ALL_STATES:
            shown = sorted(sources, key=lambda other: (other not in pointers, -sources[other]))[
                :LEADING_STATES
            ]
        lines = [self._line(position, self._term(position, state, other)) for other in shown]
        if len(sources) == 1:
            return [f"{name}: {lines[0]}"]
        mark = "  <- best" if len(pointers) == 1 else "  <- tie"
        lines = [line + mark * (other in pointers) for line, other in zip(lines, shown, strict=True)]
        lines += [f"and {len(sources) - len(shown):,} more, none greater"] * (len(shown) < len(sources))
        result = self.notation.equals(self.value(position, state))
        if pointers:
            result += f", from {self.names(position - 1, pointers, ' and ')}"
        heading = f"{name}: the {'greatest' if pointers else 'sum'} of"
        return [heading, *(f"    {line}" for line in [*lines, result])]

    def names(self, position: int, states: Sequence[Any], joint: str) -> str:
        names = [self.name(position, state) for state in states[:ALL_STATES]]
        return joint.join(names + [f"{len(states) - ALL_STATES:,} more"] * (len(states) > ALL_STATES))

    def all_working(self) -> Iterable[str]:
        for position in reversed(self.columns) if self.table == "backward" else self.columns:
            if self.is_result(position) or not self.is_edge(position):
                for state in self.rows(position):
                    yield from self.working(position, state)

    def _line(self, position: int, term: Term) -> str:
        parts = list(map(formula_of, term.factors))
        if term.carried is not None:
            parts.insert(0, self.name(self.neighbour(position), term.other))
        if not parts:
            return "1, since nothing follows"
        return f"{' '.join(parts)} = {self.notation.equation(_numbers(term), term.value)}"

    def _why_zero(self, position: int, state: Any) -> str:
        trellis = self.trellis
        if self.table == "backward":
            return self._why_stuck(position, state)
        if state is not None and not (emitted := trellis.emission(position, state)).probability:
            return zeros_of([emitted])
        alive = list(trellis.logs(self.table, position - 1)) if position else [None]
        zeros = [trellis.weights.move(other, state) for other in alive]
        return zeros_of(zeros) if zeros else "0, since no path gets this far"

    def _why_stuck(self, position: int, state: Any) -> str:
        """One zero for each way on that has a future."""
        trellis = self.trellis
        if position == trellis.length - 1:
            return zeros_of([trellis.weights.move(state, None)])
        emitting = trellis.emitting(position + 1)
        zeros = [
            trellis.weights.move(state, other) if other in emitting else trellis.emission(position + 1, other)
            for other in trellis.logs(self.table, position + 1)
        ]
        return zeros_of(zeros) if zeros else "0, since no path goes on"


def _numbers(term: Term) -> list[Number]:
    return [
        *([] if term.carried is None else [term.carried]),
        *(factor.probability for factor in term.factors),
    ]
