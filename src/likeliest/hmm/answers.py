"""Turns what inference finds into results with users' names, or into the reason why there is none."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from likeliest._arrays import Array, Floats, Integers
from likeliest.errors import InputError, NoPathError, quoted
from likeliest.hmm.joint import log_joint
from likeliest.hmm.parameters import Parameters, is_numbered
from likeliest.hmm.results import Batch, Decoding
from likeliest.hmm.steps import Observed, Steps, steps_of

if TYPE_CHECKING:
    from likeliest.hmm.inference import Inference

Decoder = Literal["viterbi", "posterior"]


class Answers:
    """With `strict`, the first sequence with no path raises its error; without, the error is its result."""

    def __init__(self, parameters: Parameters, inference: "Inference") -> None:
        self._parameters, self._inference = parameters, inference
        self._numbered = is_numbered(parameters.states)

    def naming(self, observed: Observed) -> Callable[[Integers], Any]:
        as_array = self._numbered and isinstance(observed.given, np.ndarray)
        return np.asarray if as_array else self._parameters.states.decode

    def decodings(self, observed: Observed, decoder: Decoder, strict: bool) -> Batch[Decoding]:
        if decoder == "viterbi":
            states, weights, _ = self._inference.best_paths(observed.steps)
        elif decoder == "posterior":
            states, weights, _ = self._inference.posterior_paths(observed.steps)
            states[np.repeat(weights == -np.inf, np.diff(observed.steps.offsets))] = 0
            weights = log_joint(self._parameters, observed.steps, states)
        else:
            raise InputError(f"there is no decoder {quoted(decoder)}", "choose viterbi or posterior")
        name = self.naming(observed)
        return self._batch(
            observed, weights, states, strict, lambda part, weight: Decoding(name(part), weight)
        )

    def tables(
        self, observed: Observed, infer: Callable[[Steps], tuple[Floats, Floats]], strict: bool
    ) -> Batch[Floats]:
        return self._batch(observed, *infer(observed.steps), strict, lambda part, _: part)

    def _batch(
        self,
        observed: Observed,
        weights: Floats,
        flat: Array,
        strict: bool,
        result: Callable[[Array, float], Any],
    ) -> Batch[Any]:
        offsets, errors = observed.steps.offsets, {}
        for n in (weights == -np.inf).nonzero()[0].tolist():
            errors[n] = self.no_path(observed, n, f"sequence {n}: " if strict and len(weights) > 1 else "")
            if strict:
                raise errors[n]
            flat[offsets[n] : offsets[n + 1]] = np.nan if flat.dtype.kind == "f" else -1
        return Batch(
            lambda n, first, last: errors.get(n) or result(flat[first:last], weights.item(n)), flat, offsets
        )

    def no_path(self, observed: Observed, n: int, prefix: str = "") -> NoPathError:
        rows, first = observed.steps.sequence(n), observed.steps.offsets.item(n)
        if not len(rows):
            return NoPathError(f"{prefix}a model with an end state has no empty sequence", 0)
        position = self._inference.best_paths(steps_of(rows)).survived.item()
        word = quoted(observed.given[first + min(position, len(rows) - 1)])
        if position == len(rows):
            reason = f"no state that can be reached at the last observation, {word}, can end a sequence"
        elif not self._parameters.numeric and rows[position] == len(self._parameters.symbols):
            reason = f"the model has never seen {word}, at position {position}"
            if self._parameters.training:
                reason += "; to allow unseen symbols, train with --unknown 1 (in Python, unknown=1)"
        else:
            reason = f"no state that can be reached at position {position} can emit {word}"
        return NoPathError(f"{prefix}no state sequence is possible: {reason}", position)
