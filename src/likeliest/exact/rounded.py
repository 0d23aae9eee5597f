"""A trellis that is too large for fractions, filled by the model's own kernels."""

import math
from functools import cache, cached_property
from typing import Any

import numpy as np

from likeliest import limits
from likeliest._arrays import Floats
from likeliest.errors import NoPathError
from likeliest.exact.numbers import Number, from_log, log_of
from likeliest.exact.trellis import Ties, Trellis
from likeliest.exact.weights import Chances, Weights

_CLOSE = 1e-13


class RoundedTrellis(Trellis):
    """Values that differ only by rounding count as ties, and the paths that tie are not counted."""

    exact = False

    def __init__(
        self, weights: Weights, observations: list[Any], symbols: list[int], states: list[Any] | None
    ) -> None:
        super().__init__(weights, observations, symbols, states)
        self._hmm, self._ids = weights.hmm, weights.hmm.parameters.states.ids
        self.log_table, self._log_into = cache(self._log_table), cache(self._logs_into)

    def _log_table(self, table: str) -> Floats:
        with np.errstate(divide="ignore"):
            if table == "posteriors":
                return np.log(self._hmm.posteriors(self.observations))
        return getattr(self._hmm, f"log_{table}")(self.observations)  # type: ignore[no-any-return]

    def _logs_into(self, state: Any) -> tuple[list[Any], list[int], Floats]:
        chances: Chances = self.weights.into(state)
        return (
            list(chances),
            [self._ids[other] for other in chances],
            np.array([*map(log_of, chances.values())]),
        )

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
        viterbi = self.log_table("viterbi")
        if state is not None and viterbi[position, self._ids[state]] == -math.inf:
            return []
        if position == 0:
            return [None]
        others, ids, logs = self._log_into(state)
        logs = logs + viterbi[position - 1, ids]
        top = logs.max(initial=-math.inf)
        return [others[n] for n in np.flatnonzero(logs >= top * (1 + _CLOSE))] if top > -math.inf else []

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
