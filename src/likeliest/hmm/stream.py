"""Filtering one observation at a time, and forecasts from where that stands."""

import math
from typing import Any

import numpy as np

from likeliest._arrays import Floats
from likeliest.errors import NoPathError, checked_count, quoted
from likeliest.hmm.inference import Inference
from likeliest.hmm.layout import log, padded
from likeliest.hmm.observations import Reader
from likeliest.hmm.results import Forecast
from likeliest.hmm.sums import log_table


class Stream:
    """Follows one sequence as it arrives, in constant memory. It never sees the future, nor the end.

    `steps` counts the observations so far, and `log_likelihood` is the log of their probability.
    """

    def __init__(self, inference: Inference, reader: Reader) -> None:
        self._markov, self._family, self._reader = inference.markov, inference.family, reader
        self._arriving = log(self._markov.start)
        self.steps, self.log_likelihood = 0, 0.0

    def update(self, observation: Any) -> Floats:
        """P(state | everything so far). After an error the stream is as it was, and can go on."""
        probabilities: Floats = self.extend([observation])[0]
        return probabilities

    def extend(self, observations: Any) -> Floats:
        """Like `update`, for several observations."""
        observed = self._reader.one(observations)
        scores = self._family.evidence(observed.steps).table()[:, : self._markov.states]
        logs = self._forward(np.concatenate([scores, np.zeros((1, self._markov.states))]))
        probabilities, totals = _normalised(logs[:-1])
        if len(totals) and totals[-1] == -math.inf:
            position = int(np.argmax(totals == -math.inf))
            where = f"position {self.steps + position} can emit {quoted(observed.given[position])}"
            raise NoPathError(f"no state that can be reached at {where}", self.steps + position)
        if len(totals):
            self._arriving = logs[-1] - totals[-1]
            self.steps, self.log_likelihood = self.steps + len(totals), self.log_likelihood + totals.item(-1)
        return probabilities

    def forecast(self, steps: int = 1) -> Forecast:
        """The states and observations of the next steps, given that the sequence goes on that long."""
        states, totals = _normalised(
            self._forward(np.zeros((checked_count(steps, "steps", 1), self._markov.states)))
        )
        if totals[-1] == -math.inf:
            position = self.steps + int(np.argmax(totals == -math.inf))
            raise NoPathError(f"the sequence cannot go on to position {position}", position)
        return Forecast(states, *self._family.expected(states))

    def _forward(self, scores: Floats) -> Floats:
        return log_table(self._markov, padded(scores, -np.inf), start=self._arriving)


def _normalised(logs: Floats) -> tuple[Floats, Floats]:
    """Each row as probabilities, and the log of its sum."""
    peaks = logs.max(axis=1, keepdims=True, initial=np.finfo(float).min)
    weights = np.exp(logs - peaks)
    sums = weights.sum(axis=1, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        return weights / sums, (peaks + np.log(sums))[:, 0]
