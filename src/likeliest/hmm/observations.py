"""Turns a user's observations into the flat batches of row numbers that inference works on."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from likeliest._arrays import Array, Integers, frozen, offsets_from, offsets_of
from likeliest.errors import InputError, quoted
from likeliest.hmm.parameters import UNKNOWN_SYMBOL, Parameters, is_numbered
from likeliest.vocabulary import UNKNOWN, as_sequence

_LARGEST_LOOKUP = 2**20


class Steps(NamedTuple):
    """A batch: the row of scores that each step uses. Sequence n is `rows[offsets[n]:offsets[n + 1]]`."""

    rows: Integers
    offsets: Integers

    def sequence(self, index: int) -> Integers:
        return self.rows[self.offsets[index] : self.offsets[index + 1]]


def steps_of(rows: Integers, offsets: Integers | None = None) -> Steps:
    """A batch in the one form that kernels are compiled for. With no offsets it is a single sequence."""
    return Steps(frozen(rows, np.int64), np.array([0, len(rows)], np.int64) if offsets is None else offsets)


class Observed(NamedTuple):
    """A batch, and its observations as they were given, end to end."""

    steps: Steps
    given: Any


def lowercased(observations: Iterable[Any]) -> list[Any]:
    return [item.lower() if isinstance(item, str) else item for item in observations]


class Reader:
    """Reads observations as a model does. A symbol that it lacks becomes `<unk>`, or else `self.unseen`."""

    def __init__(self, parameters: Parameters) -> None:
        self._states, self._symbols = parameters.states, parameters.symbols
        self._lowercase, self._characters = parameters.lowercase, parameters.characters
        self._numbered = is_numbered(self._symbols)
        self._closed = self._numbered and parameters.training is None
        self._kinds = {type(name) for name in self._symbols.names if name != UNKNOWN_SYMBOL} or {str, int}
        self.unseen = len(self._symbols)
        self._stand_in = self._symbols.ids.get(UNKNOWN_SYMBOL, self.unseen)

    def one(self, observations: Any) -> Observed:
        given = self._sequence(observations)
        return Observed(steps_of(self._rows(given)), given)

    def many(self, batch: Any, lengths: Any = None) -> Observed:
        """A list of sequences, an array with one in each row, or one flat sequence and `lengths`."""
        if lengths is not None:
            given = self._sequence(batch)
            offsets = _checked_offsets(lengths, len(given))
        elif isinstance(batch, np.ndarray) and batch.ndim == 2:
            given, offsets = batch.reshape(-1), np.arange(len(batch) + 1) * batch.shape[1]
        else:
            given, offsets = self._joined(
                batch if isinstance(batch, np.ndarray) else as_sequence(batch, "sequences")
            )
        return Observed(steps_of(self._rows(given), offsets), given)

    def states(self, names: list[Any]) -> Integers:
        ids = self._states.encode(names, len(names))
        for position in np.flatnonzero(ids == UNKNOWN)[:1]:
            cure = f"its states are such as {', '.join(map(quoted, self._states.names[:5]))}"
            raise InputError(f"the model has no state {quoted(names[position])}", cure)
        return ids

    def _sequence(self, observations: Any) -> Any:
        if isinstance(observations, str) and self._characters:
            return observations
        if not hasattr(observations, "__array__"):
            return as_sequence(observations, "observations")
        array = np.asarray(observations)
        if array.ndim != 1 and array.shape[1:] != (1,):
            cure = "give one symbol a step; the methods named ..._many take several sequences"
            raise InputError(f"the observations have shape {array.shape}", cure)
        return array.reshape(-1)

    def _joined(self, batch: Any) -> tuple[Any, Integers]:
        kinds = set(map(type, batch))
        if any(issubclass(kind, int | float | np.number) for kind in kinds):
            raise InputError(
                "expected a batch of sequences, but got one flat sequence", "give lengths as well"
            )
        if not (kinds <= {list, tuple} or (kinds == {np.ndarray} and {item.ndim for item in batch} == {1})):
            batch = [self._sequence(sequence) for sequence in batch]
            kinds = set(map(type, batch))
        offsets = offsets_of(batch)
        if kinds == {np.ndarray} and offsets[-1]:
            filled = [array for array in batch if len(array)]  # An empty array is of floats by default.
            if len({array.dtype for array in filled}) == 1:
                return np.concatenate(filled), offsets
        return "".join(batch) if kinds == {str} else list(chain.from_iterable(batch)), offsets

    def _rows(self, given: Any) -> Integers:
        if isinstance(given, np.ndarray):
            if given.dtype.kind in "iu" and (rows := self._rows_of_integers(given)) is not None:
                return rows
            given = given.tolist()
        elif isinstance(given, str) and given.isascii():
            return self._row_of_character.take(np.frombuffer(given.encode(), np.uint8))
        try:
            rows = self._symbols.encode(lowercased(given) if self._lowercase else given, len(given))
        except TypeError:
            cure = "give strings or integers; the methods named ..._many take several sequences"
            raise InputError("an observation is a list or some other container", cure) from None
        if len(unknown := (rows == UNKNOWN).nonzero()[0]):
            for position in unknown.tolist():
                self._check_possible(given[position])
            rows[unknown] = self._stand_in
        return rows

    def _rows_of_integers(self, given: Array) -> Integers | None:
        """The fast way, or None if some value needs a closer look."""
        values = given.astype(np.int64, copy=False)
        greatest = values.view(np.uint64).max(initial=0)  # As unsigned, a negative value is huge.
        if self._numbered:
            return values if greatest < len(self._symbols) else None
        lookup = self._row_of_integer
        return lookup.take(values) if greatest < len(lookup) else None

    @cached_property
    def _row_of_integer(self) -> Integers:
        ids = {
            name: id
            for name, id in self._symbols.ids.items()
            if type(name) is int and 0 <= name < _LARGEST_LOOKUP
        }
        lookup = np.full(max(ids, default=-1) + 1, self._stand_in, np.int64)
        lookup[list(ids)] = list(ids.values())
        return lookup

    @cached_property
    def _row_of_character(self) -> Integers:
        return self._rows([chr(code) for code in range(128)]).astype(np.int64)

    def _check_possible(self, item: Any) -> None:
        """Refuse what no corpus could have held, as against a symbol that ours happened to lack."""
        if isinstance(item, str) and str in self._kinds:
            return
        if isinstance(item, int | np.integer) and item >= 0 and int in self._kinds and not self._closed:
            return
        examples = ", ".join(map(quoted, self._symbols.names[:3]))
        cure = (
            f"they are the integers 0 to {self.unseen - 1}"
            if self._numbered
            else f"they are such as {examples}"
        )
        raise InputError(f"the observation {quoted(item)} cannot be one of the model's symbols", cure)


def _checked_offsets(lengths: Sequence[int], total: int) -> Integers:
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
