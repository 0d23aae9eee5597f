"""Parameters as people give them: mappings by name or arrays, of numbers or of fractions such as "1/3"."""

import re
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import chain
from numbers import Rational, Real
from typing import Any, cast

import numpy as np

from likeliest.errors import InputError, quoted
from likeliest.hmm.emissions import LogLikelihoods, Numeric
from likeliest.hmm.parameters import (
    Parameters,
    Tables,
    check_size,
    in_order,
    is_numbered,
    validated,
    vocabulary_of,
)
from likeliest.hmm.table import OTHERS, Table
from likeliest.vocabulary import Vocabulary, as_sequence

READING = ("lowercase", "characters", "columns", "sequence_column")

_FRACTION = re.compile(r" *([-+]?[0-9]{1,300}) *(?:/ *([0-9]{1,300}) *)?")
_DECIMAL = re.compile(r" *[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)? *")
_LARGEST_EXACT = 2**53


def parameters_from(
    given: Mapping[str, Any], states: Iterable[Any] | None, symbols: Iterable[Any] | None
) -> Parameters:
    """`given` holds start, transitions, emissions, and perhaps end and other_emissions.

    `states` and `symbols` name the rows and columns of arrays. A mapping's keys may be their text.
    """
    state_names = _state_names(given, states)
    numeric = given["emissions"] if isinstance(given["emissions"], Numeric) else None
    if numeric:
        given = {**given, "emissions": {}}
        numeric = LogLikelihoods(len(state_names)) if isinstance(numeric, LogLikelihoods) else numeric
    symbol_names = _symbol_names(given["emissions"], None if numeric else symbols)
    check_size(len(state_names), len(symbol_names))
    return Parameters(
        state_names, symbol_names, tables_from(given, state_names, symbol_names), numeric=numeric
    )


def with_reading(parameters: Parameters, reading: Mapping[str, Any]) -> Parameters:
    """With the settings that say how it reads input, and checked."""
    settings = {key: reading[key] for key in READING if reading.get(key) is not None}
    for key in settings.keys() & {"lowercase", "characters"}:
        if not isinstance(settings[key], bool):
            raise InputError(f"{key} is {quoted(settings[key])}", "write true or false, without quotes")
    if "columns" in settings:
        settings["columns"] = tuple(as_sequence(settings["columns"], "column names"))
    return validated(parameters._replace(**settings))


def tables_from(given: Mapping[str, Any], states: Vocabulary[Any], symbols: Vocabulary[Any]) -> Tables:
    rows, columns = _Axis(states), _Axis(symbols)
    others = _entries(given.get("other_emissions", {}), "other_emissions", rows)
    spread = [(state, OTHERS, *value) for state, *value in others]
    return Tables(
        _vector(given["start"], "start", rows),
        _matrix(given["transitions"], "transitions", rows, rows, []),
        _matrix(given["emissions"], "emissions", rows, columns, spread),
        None if given.get("end") is None else _vector(given["end"], "end", rows),
    )


def ratio_of(value: Any, place: str) -> tuple[float, float]:
    """The numerator and denominator of a number, a `Fraction`, or the text of either."""
    if isinstance(value, str) and (match := _FRACTION.fullmatch(value)) and int(match[2] or 1):
        top, bottom = int(match[1]), int(match[2] or 1)
    elif isinstance(value, str) and (match := _DECIMAL.fullmatch(value)):
        return _unless_underflow(float(value), bool(match[1].strip("0.")), place), 1
    elif (
        isinstance(value, int | np.integer | Fraction)
        and not isinstance(value, bool)
        and -1e300 < value < 1e300
    ):
        top, bottom = int(value.numerator), int(value.denominator)
    elif isinstance(value, Real) and not isinstance(value, Rational):
        return float(value), 1
    else:
        raise InputError(f"{place} is {quoted(value)}", 'write a probability as a number, 0.25, or as "1/4"')
    if max(abs(top), bottom) <= _LARGEST_EXACT:
        return top, bottom
    return _unless_underflow(float(Fraction(top, bottom)), top != 0, place), 1


def _unless_underflow(value: float, is_positive: bool, place: str) -> float:
    if value == 0 and is_positive:
        raise InputError(f"{place} is too small for a float", "write 0, or at least 1e-300")
    return value


def _state_names(given: Mapping[str, Any], states: Iterable[Any] | None) -> Vocabulary[Any]:
    if states is not None:
        return vocabulary_of(as_sequence(states, "states"), "state")
    if not isinstance(emissions := given["emissions"], Mapping):
        if isinstance(given["start"], Mapping) and not all(isinstance(name, int) for name in given["start"]):
            raise InputError("some states are given by name and some by place", "list their order in states")
        if isinstance(emissions, Numeric) and emissions.shape[0]:
            return Vocabulary(range(emissions.shape[0]))
        sized = "emissions" if isinstance(given["start"], Mapping) else "start"
        return Vocabulary(range(len(_listed(given[sized], sized))))
    names = vocabulary_of(in_order(emissions), "state")
    if not is_numbered(names):
        transitions = given["transitions"]
        rows = transitions.values() if isinstance(transitions, Mapping) else [transitions]
        parts = [given["start"], *rows, *([] if given.get("end") is None else [given["end"]])]
        if not all(isinstance(part, Mapping) for part in parts):
            raise InputError("some states are given by name and some by place", "list their order in states")
    return names


def _symbol_names(emissions: Any, symbols: Iterable[Any] | None) -> Vocabulary[Any]:
    rows = list(emissions.values()) if isinstance(emissions, Mapping) else _listed(emissions, "emissions")
    named = in_order(chain.from_iterable(row for row in rows if isinstance(row, Mapping)))
    if symbols is not None:
        listed = as_sequence(symbols, "symbols")
        texts = set(map(str, listed))
        return vocabulary_of([*listed, *(name for name in named if str(name) not in texts)], "symbol")
    if not len(rows) or all(isinstance(row, Mapping) for row in rows):
        return vocabulary_of(named, "symbol")
    return Vocabulary(range(max(len(_listed(row, "a row of emissions")) for row in rows)))


def _listed(values: Any, part: str) -> Any:
    """A list or an array. Labelled arrays are refused, since their labels would be ignored."""
    if hasattr(values, "__array__") and not hasattr(values, "to_dict"):
        values = np.asarray(values)
    if isinstance(values, list | tuple | Mapping) or (isinstance(values, np.ndarray) and values.ndim):
        return values
    raise InputError(f"{part} is {quoted(values)}", "give a mapping by name, or an array")


class _Axis:
    """Finds a state or a symbol by its name, or by the text of its name, as JSON has it."""

    def __init__(self, vocabulary: Vocabulary[Any]) -> None:
        self.names = vocabulary.names
        self._ids = {str(name): index for name, index in vocabulary.ids.items()}

    def items(self, values: Any, part: str) -> Iterable[tuple[int, Any]]:
        if not isinstance(values, Mapping):
            if len(values := _listed(values, part)) != len(self.names):
                raise InputError(f"{part} has {len(values)} entries", f"give it {len(self.names)}")
            return enumerate(values)
        places = list(map(self._ids.get, map(str, values)))
        if None in places:
            cause = f"{part} names {quoted(list(values)[places.index(None)])}, which the model does not have"
            raise InputError(cause, "check its spelling, and that a state has a row of emissions")
        return zip(cast(list[int], places), values.values(), strict=True)


def _entries(values: Any, part: str, axis: _Axis) -> Iterator[tuple[int, float, float]]:
    keeps_zeros = part.startswith("emissions")  # There a zero may be an exception to `other_emissions`.
    for index, value in axis.items(values, part):
        top, bottom = (
            (value, 1) if type(value) is float else ratio_of(value, f"{part}[{axis.names[index]!r}]")
        )
        if top != 0 or keeps_zeros:
            yield index, top, bottom


def _vector(values: Any, part: str, axis: _Axis) -> Table:
    return _table((1, len(axis.names)), [(0, *entry) for entry in _entries(values, part, axis)])


def _matrix(values: Any, part: str, rows: _Axis, columns: _Axis, extra: list[tuple[Any, ...]]) -> Table:
    shape = len(rows.names), len(columns.names)
    is_sparse = hasattr(values, "tocsr")  # One of SciPy's.
    if is_sparse or (isinstance(values, np.ndarray) and values.dtype.kind in "fiu"):
        if values.shape != shape:
            raise InputError(f"{part} has shape {values.shape}", f"give it shape {shape}")
        if not is_sparse:
            return Table.of_dense(np.asarray(values))
        found = values.tocsr().tocoo()  # By way of CSR, entries in the same place are summed.
        return Table.of(shape, *(array[found.data != 0] for array in (found.row, found.col, found.data)))
    entries = [
        (row, *entry)
        for row, cells in rows.items(values, part)
        for entry in _entries(cells, f"{part}[{quoted(rows.names[row])}]", columns)
    ]
    return _table(shape, entries + extra)


def _table(shape: tuple[int, int], entries: list[tuple[Any, ...]]) -> Table:
    rows, columns, numerators, denominators = (
        np.fromiter(chain.from_iterable(entries), float).reshape(-1, 4).T
    )
    return Table.of(shape, rows, columns, numerators, denominators)
