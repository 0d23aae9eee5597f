"""A trellis that is too large for fractions, filled by the model's own kernels."""

import math
from functools import cache, cached_property
from typing import Any

import numpy as np

from likeliest import limits
from likeliest._arrays import Floats, Integers
from likeliest.errors import NoPathError
from likeliest.exact.numbers import Number, from_log, log_of, spelt_log
from likeliest.exact.trellis import Ties, Trellis
from likeliest.exact.weights import Weights

_CLOSE = 1e-13
_RUN = 256


class RoundedTrellis(Trellis):
    """Values that differ only by rounding count as ties, and the paths that tie are not counted."""

    exact = False

    def __init__(
        self, weights: Weights, observations: list[Any], symbols: list[int], states: list[Any] | None
    ) -> None:
        super().__init__(weights, observations, symbols, states)
        self._hmm, self._ids = weights.hmm, weights.hmm.parameters.states.ids
        self.log_table, self._pointers = cache(self._log_table), cache(self._pointer_run)

    def _log_table(self, table: str) -> Floats:
        with np.errstate(divide="ignore"):
            if table == "posteriors":
                return np.log(self._hmm.posteriors(self.observations))
        return getattr(self._hmm, f"log_{table}")(self.observations)  # type: ignore[no-any-return]

    @cached_property
    def _arrivals(self) -> tuple[Integers, Integers, Floats]:
        """The transitions in order of the states that they reach: those, the states left, and the logs."""
        table = self._hmm.parameters.probabilities.transitions
        order = np.argsort(table.columns, kind="stable")
        with np.errstate(divide="ignore"):
            return table.columns[order], table.rows[order], np.log(table.values[order])

    def _pointer_run(self, state: Any, first: int) -> list[list[Any]]:
        """A state's back-pointers at a run of positions, from `first` + 1 on."""
        if state is None:
            ids = np.array([self._ids[other] for other in self.weights.end], int)
            logs = np.array([*map(log_of, self.weights.end.values())])
        else:
            reached, ids, logs = self._arrivals
            own = slice(*reached.searchsorted([self._ids[state], self._ids[state] + 1]))
            ids, logs = ids[own], logs[own]
        scores = self.log_table("viterbi")[first : first + _RUN, ids] + logs
        top = scores.max(axis=1, initial=-math.inf, keepdims=True)
        rows, places = np.nonzero((scores >= top * (1 + _CLOSE)) & (scores > -math.inf))
        pointers: list[list[Any]] = [[] for _ in scores]
        for row, other in zip(rows.tolist(), ids[places].tolist(), strict=True):
            pointers[row].append(self.states[other])
        return pointers

    def written(self, table: str) -> list[dict[str, str]]:
        texts = map(spelt_log, self.log_table(table).ravel().tolist())
        names = list(map(str, self.states))
        return [dict(zip(names, texts, strict=False)) for _ in range(self.length)]

    def cell(self, table: str, position: int, state: Any) -> Number:
        if state is None:
            return self.best.probability if table == "viterbi" else self.total
        return from_log(self.log_table(table).item(position, self._ids[state]))

    def logs(self, table: str, position: int) -> dict[Any, float]:
        column = zip(self.states, self.log_table(table)[position].tolist(), strict=True)
        return {state: log for state, log in column if log > -math.inf}

    def posterior_array(self) -> Floats:
        return np.exp(self.log_table("posteriors"))

    def pointers(self, position: int, state: Any) -> list[Any]:
        if state is not None and self.log_table("viterbi").item(position, self._ids[state]) == -math.inf:
            return []
        if position == 0:
            return [None]
        run, place = divmod(position - 1, _RUN)
        return self._pointers(state, run * _RUN)[place]

    @cached_property
    def total(self) -> Number:
        return from_log(self._hmm.log_likelihood(self.observations))

    @cached_property
    def _decoded(self) -> Any:
        try:
            return self._hmm.decode(self.observations)
        except NoPathError as error:
            return error

    @property
    def no_path_at(self) -> int | None:
        return getattr(self._decoded, "position", None)

    @property
    def path(self) -> list[Any]:
        return getattr(self._decoded, "states", [])

    @cached_property
    def ranked(self) -> list[tuple[list[Any], Number]]:
        paths = self._hmm.nbest(self.observations, limits.RANKED) if self.total else []
        return [(path.states, from_log(path.log_probability)) for path in paths]

    def ties(self, before_end: bool) -> Ties:
        if not before_end:
            return Ties(
                from_log(getattr(self._decoded, "log_probability", -math.inf)),
                [self.path] if self.total else [],
                None,
            )
        last = self.log_table("viterbi")[-1]
        states = [self.states[last.argmax()]]
        for position in range(self.length - 1, 0, -1):
            states.append(self.pointers(position, states[-1])[0])
        return Ties(from_log(last.max()), [states[::-1]], None)
