"""Turns a user's observations, in whatever container, into the flat batches that inference works on."""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np

from likeliest._arrays import Floats, Integers, offsets_from, offsets_of
from likeliest.errors import InputError, quoted
from likeliest.hmm.emissions import Numeric
from likeliest.hmm.frames import Choice, Frame, as_numbers, gather, is_frame
from likeliest.hmm.parameters import Parameters
from likeliest.hmm.steps import Observed, steps_of
from likeliest.hmm.symbols import SymbolCoder
from likeliest.vocabulary import UNKNOWN, as_sequence


class NumberCoder:
    """Checks the observations of a numeric family, and makes them steps by features."""

    def __init__(self, family: Numeric) -> None:
        self._family, self._features = family, family.shape[1]

    def sequence(self, observations: Any) -> Floats:
        array = as_numbers(observations)
        if array.shape[1:] != (self._features,) and not (
            array.ndim == 1 and (self._features == 1 or not len(array))
        ):
            cure = (
                f"give steps by {self._features} features; the methods named ..._many take several sequences"
            )
            raise InputError(f"the observations have shape {array.shape}", cure)
        return array.reshape(-1, self._features)

    def rows(self, given: Any) -> Floats:
        rows = self.sequence(given)
        if not (valid := self._family._is_valid(rows)).all():
            step, feature = np.argwhere(~valid)[0]
            raise InputError(
                f"observation {step} holds {rows[step, feature]:g}", f"give {self._family._valid_values}"
            )
        return rows


class Reader:
    """Reads observations as a model does."""

    def __init__(self, parameters: Parameters) -> None:
        numeric = parameters.numeric
        self._states, self._is_scalar = parameters.states, numeric is None or numeric.shape[1] == 1
        self._coder = SymbolCoder(parameters) if numeric is None else NumberCoder(numeric)
        self._choice = choice_of(parameters)
        self.width = numeric.shape[1] if numeric else len(parameters.symbols)

    def one(self, observations: Any) -> Observed:
        given = self._sequence(observations)
        return Observed(steps_of(self._coder.rows(given)), given)

    def step(self, observation: Any) -> Any:
        """A row of a frame, or a dict, gives its features by name."""
        names = self._choice.columns
        if not (hasattr(observation, "keys") and names and all(name in observation for name in names)):
            return observation
        return observation[names[0]] if self._is_scalar else [observation[name] for name in names]

    def many(self, batch: Any, lengths: Any = None) -> Observed:
        """A list of sequences, an array with one in each row, a frame, or one flat sequence and `lengths`."""
        if lengths is None and is_frame(batch):
            batch, lengths = self._from_frame(batch)
        elif (
            lengths is None and isinstance(batch, np.ndarray) and batch.ndim >= (2 if self._is_scalar else 3)
        ):
            batch, lengths = batch.reshape(-1, *batch.shape[2:]), np.full(len(batch), batch.shape[1])
        if lengths is None:
            given, offsets = self._joined(
                batch if isinstance(batch, np.ndarray) else as_sequence(batch, "sequences")
            )
        else:
            given = self._sequence(batch)
            offsets = checked_offsets(lengths, len(given))
        try:
            return Observed(steps_of(self._coder.rows(given), offsets), given)
        except InputError as error:
            raise self._placed(error, given, offsets) from None

    def _placed(self, error: InputError, given: Any, offsets: Integers) -> InputError:
        """A batch's error, as that of its first bad sequence."""
        for n, span in enumerate(pairwise(offsets.tolist()) if len(offsets) > 2 else ()):
            try:
                self._coder.rows(given[slice(*span)])
            except InputError as own:
                return InputError(f"sequence {n}: {own.cause}", own.cure)
        return error

    def states(self, names: list[Any]) -> Integers:
        try:
            ids = self._states.encode(names, len(names))
        except TypeError:
            raise InputError("a state is a list or some other container", "give its name") from None
        for position in np.flatnonzero(ids == UNKNOWN)[:1]:
            cure = f"its states are such as {', '.join(map(quoted, self._states.names[:5]))}"
            raise InputError(f"the model has no state {quoted(names[position])}", cure)
        return ids

    def _from_frame(self, frame: Any) -> tuple[Any, Integers]:
        gathered = gather(Frame(frame), self._choice)
        return gathered.values, gathered.lengths

    def _sequence(self, observations: Any) -> Any:
        if is_frame(observations):
            observations, lengths = self._from_frame(observations)
            if len(lengths) > 1:
                raise InputError(
                    f"this frame holds {len(lengths)} sequences", "give it alone to a ..._many method"
                )
        return self._coder.sequence(observations)

    def _joined(self, batch: Any) -> tuple[Any, Integers]:
        kinds = set(map(type, batch))
        if any(issubclass(kind, int | float | np.number) for kind in kinds):
            raise InputError(
                "expected a batch of sequences, but got one flat sequence", "give lengths as well"
            )
        plain = kinds <= {list, tuple} or (kinds == {np.ndarray} and {item.ndim for item in batch} == {1})
        if not (plain and self._is_scalar):
            batch = [self._sequence(sequence) for sequence in batch]
        return joined(batch), offsets_of(batch)


def choice_of(parameters: Parameters, columns: Sequence[str | int] | None = None) -> Choice:
    """Other `columns` stand for the model's in turn, but its own are matched by name."""
    numeric, usual, own = parameters.numeric, parameters.sequence_column, parameters.columns
    names = [str(name).lower() for name in columns] if isinstance(columns, list | tuple) else []
    if not columns or (sorted(names) == sorted(map(str.lower, own or ())) and not "".join(names).isdecimal()):
        columns = own or columns
    return Choice(columns or None, None, None, numeric is not None, usual, numeric.shape[1] if numeric else 1)


def joined(batch: Sequence[Any]) -> Any:
    """End to end: an array if all are arrays of one type, a string if all are strings, and else a list."""
    filled = [sequence for sequence in batch if len(sequence)]  # An empty array is of floats by default.
    kinds = set(map(type, filled))
    if kinds == {np.ndarray} and len({(array.dtype, array.shape[1:]) for array in filled}) == 1:
        return np.concatenate(filled)
    return "".join(filled) if kinds == {str} else list(chain.from_iterable(filled))


def checked_offsets(lengths: Sequence[int], total: int) -> Integers:
    sizes = np.asarray(lengths if isinstance(lengths, np.ndarray) else as_sequence(lengths, "lengths"))
    if sizes.ndim != 1 or (sizes.size and (sizes.dtype.kind not in "iu" or sizes.min() < 0)):
        raise InputError(
            "lengths is not a list of whole numbers, 0 or more", "give the length of each sequence"
        )
    offsets = offsets_from(sizes)
    if offsets[-1] != total or sizes.max(initial=0) > total:
        cause = f"the lengths sum to {sum(sizes.tolist()):,}, but there are {total:,} observations"
        raise InputError(cause, "give the length of each sequence")
    return offsets
