"""Numbers the observations of a model whose emissions are symbols."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from likeliest._arrays import Array, Integers
from likeliest.errors import InputError, quoted
from likeliest.hmm.frames import is_missing
from likeliest.hmm.parameters import UNKNOWN_SYMBOL, Parameters, is_numbered
from likeliest.vocabulary import UNKNOWN, as_sequence

_LARGEST_LOOKUP = 2**20


def lowercased(observations: Iterable[Any]) -> list[Any]:
    return [item.lower() if isinstance(item, str) else item for item in observations]


class SymbolCoder:
    """A symbol that the model lacks becomes `<unk>`, or else `unseen`. A missing one is the next number."""

    def __init__(self, parameters: Parameters) -> None:
        self._symbols = parameters.symbols
        self._lowercase, self._characters = parameters.lowercase, parameters.characters
        self._numbered = is_numbered(self._symbols)
        self._closed = self._numbered and parameters.training is None
        self._kinds = {type(name) for name in self._symbols.names if name != UNKNOWN_SYMBOL} or {str, int}
        self.unseen = len(self._symbols)
        self._stand_in = self._symbols.ids.get(UNKNOWN_SYMBOL, self.unseen)

    def sequence(self, observations: Any) -> Any:
        """A string, a list or a flat array."""
        if isinstance(observations, str) and self._characters:
            return observations
        if not hasattr(observations, "__array__"):
            return as_sequence(observations, "observations")
        array = np.asanyarray(observations)
        if array.ndim != 1 and array.shape[1:] != (1,):
            cure = "give one symbol a step; the methods named ..._many take several sequences"
            raise InputError(f"the observations have shape {array.shape}", cure)
        return (
            array.reshape(-1) if type(array) is np.ndarray else array.reshape(-1).tolist()
        )  # It may be masked.

    def rows(self, given: Any) -> Integers:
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
            rows[unknown] = [self._row_of_stranger(given[position]) for position in unknown.tolist()]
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
        return self.rows([chr(code) for code in range(128)]).astype(np.int64)

    def _row_of_stranger(self, item: Any) -> int:
        """Refuse what no corpus could have held, as against a symbol that ours happened to lack."""
        if isinstance(item, str) and str in self._kinds:
            return self._stand_in
        if isinstance(item, int | np.integer) and item >= 0 and int in self._kinds and not self._closed:
            return self._stand_in
        if is_missing(item):
            return self.unseen + 1
        examples = ", ".join(map(quoted, self._symbols.names[:3]))
        cure = (
            f"they are the integers 0 to {self.unseen - 1}"
            if self._numbered
            else f"they are such as {examples}"
        )
        raise InputError(f"the observation {quoted(item)} cannot be one of the model's symbols", cure)
