"""Observations in named columns: pandas and Polars frames, and CSV files."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from likeliest._arrays import Floats, Integers
from likeliest.errors import InputError, quoted
from likeliest.vocabulary import Vocabulary, as_sequence

_MOST_ASSUMED_SYMBOLS = 64
_LIKE_AN_ID = re.compile(
    r"(.*[ _])?(id|seq|sequence|subject|session|trial|series|group|state|label)", re.IGNORECASE
)


class Columns(Protocol):
    @property
    def names(self) -> list[str]: ...

    def is_numeric(self, index: int) -> bool: ...

    def numbers(self, index: int) -> Floats:
        """NaN where a value is missing."""

    def values(self, index: int) -> list[Any]:
        """None where a value is missing."""


def is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ in ("NAType", "MaskedConstant") or bool(value != value)


def as_numbers(values: Any) -> Floats:
    """An array of floats, with NaN for None and for what is masked."""
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(float), np.nan)
    try:
        array = np.asarray(values if hasattr(values, "__array__") else as_sequence(values, "numbers"))
        if array.dtype == object:
            array = np.where(np.frompyfunc(is_missing, 1, 1)(array).astype(bool), np.nan, array)
        if array.dtype.kind in "biufO":
            return array.astype(float, copy=False)
    except InputError:
        raise
    except (TypeError, ValueError, OverflowError):
        pass
    cure = "give a number, or a row of as many as there are features, for each step"
    raise InputError(f"the observations are not an array of numbers: {quoted(values)}", cure)


def is_frame(value: Any) -> bool:
    return hasattr(type(value), "columns")


class Frame:
    """What pandas and Polars have in common, so that neither need be imported."""

    def __init__(self, frame: Any) -> None:
        self._series = [frame[name] for name in frame.columns]
        self.names = [str(name) for name in frame.columns]

    def is_numeric(self, index: int) -> bool:
        return self._series[index].to_numpy().dtype.kind in "iuf"

    def numbers(self, index: int) -> Floats:
        return as_numbers(self._series[index].to_numpy())

    def values(self, index: int) -> list[Any]:
        values = self._series[index].to_list()
        # A column of integers turns to floats when one is missing.
        return [
            None if is_missing(x) else int(x) if isinstance(x, float) and x.is_integer() else x
            for x in values
        ]


class Choice(NamedTuple):
    """Which columns to read, each by name or by number from 1. `numeric` is None if the data decide."""

    columns: Sequence[str | int] | None = None
    sequence_column: str | int | None = None
    label_column: str | int | None = None
    numeric: bool | None = None
    usual_sequence_column: str | None = None  # A model's own, which new data need not have.


class Gathered(NamedTuple):
    """Sequences end to end, with any labels. `order` is the row of the source that each step came from."""

    values: Any
    lengths: Integers
    labels: Sequence[Any] | None = None
    columns: tuple[str, ...] | None = None
    sequence_column: str | None = None
    names: Sequence[Any] | None = None
    order: Integers | None = None
    characters: bool = False


def gather(source: Columns, choice: Choice) -> Gathered:
    """Rows with one name in the sequence column are one sequence, in their order, wherever they stand."""
    if choice.sequence_column is None and choice.usual_sequence_column in source.names:
        choice = choice._replace(sequence_column=choice.usual_sequence_column)
    grouping, labelling = (None if name is None else _find(source, name) for name in choice[1:3])
    if choice.columns is None:
        chosen = _features(source, {grouping, labelling}, choice.numeric)
    else:
        wanted = [choice.columns] if isinstance(choice.columns, str | int) else choice.columns
        unnamed = source.names == [str(n + 1) for n in range(len(wanted))] and not any(
            str(name).isdecimal() for name in wanted
        )
        chosen = list(range(len(wanted))) if unnamed else [_find(source, name) for name in wanted]
    values = _values(source, chosen, choice.numeric)
    names, order, lengths = None, np.arange(len(values)), np.array([len(values)])
    if grouping is not None:
        groups = Vocabulary(cells := source.values(grouping))
        if None in groups:
            cause = f"row {cells.index(None) + 1} of the data has nothing in {quoted(source.names[grouping])}"
            raise InputError(cause, "name the sequence in every row")
        ids = groups.encode(cells)
        names, order, lengths = groups.names, np.argsort(ids, kind="stable"), np.bincount(ids)
    labels = None if labelling is None else _taken(source.values(labelling), order)
    columns, sequence_column = (
        tuple(source.names[i] for i in chosen),
        None if grouping is None else source.names[grouping],
    )
    return Gathered(_taken(values, order), lengths, labels, columns, sequence_column, names, order)


def _taken(values: Any, order: Integers) -> Any:
    return values[order] if isinstance(values, np.ndarray) else [values[row] for row in order.tolist()]


def _find(source: Columns, name: str | int) -> int:
    for spell in (str, str.lower):
        found = [index for index, own in enumerate(source.names) if spell(own) == spell(str(name).strip())]
        if len(found) > 1:
            raise InputError(
                f"two columns are called {quoted(name)}", "rename one, or give its number from 1"
            )
        if found:
            return found[0]
    if str(name).isdecimal() and 1 <= int(name) <= len(source.names):
        return int(name) - 1
    raise InputError(
        f"there is no column {quoted(name)}", f"choose from {', '.join(map(quoted, source.names[:20]))}"
    )


def _features(source: Columns, taken: set[int | None], numeric: bool | None) -> list[int]:
    """With no choice made: the one column that there is, or those of numbers that are not a clock."""
    free = [index for index in range(len(source.names)) if index not in taken]
    if len(free) == 1:
        return free
    cure = "choose with --columns, --sequence-column and --label-column (in Python, columns= and so on)"
    for index in free:
        if _LIKE_AN_ID.fullmatch(source.names[index]) and 1 < len(set(cells := source.values(index))) < len(
            cells
        ):
            raise InputError(f"the column {quoted(source.names[index])} may name sequences or states", cure)
    numbers = [index for index in free if source.is_numeric(index)]
    chosen = [index for index in numbers if not _is_clock(source.numbers(index))]
    if not chosen and not numeric:
        chosen = [
            index
            for index in free
            if index not in numbers and len(set(cells := source.values(index))) < len(cells)
        ]
    if not chosen or (len(chosen) > 1 and (numeric is False or chosen[0] not in numbers)):
        raise InputError(
            f"it is not clear which of {', '.join(map(quoted, source.names[:20]))} to read", cure
        )
    return chosen


def _is_clock(values: Floats) -> bool:
    """Whether it counts rows or time: it moves one way, but for a few returns to its start."""
    steps = np.diff(values[~np.isnan(values)])
    if len(steps) < 2:
        return len(values) > 2
    is_even = np.mean(np.isclose(steps, np.median(steps), atol=0) & (steps != 0)) >= 0.75
    return bool(is_even or (len(steps) >= 20 and ((steps > 0).all() or (steps < 0).all())))


def _values(source: Columns, chosen: list[int], numeric: bool | None) -> Any:
    if not chosen or (numeric is False and len(chosen) > 1):
        raise InputError(
            f"{len(chosen)} columns are chosen", "choose one for symbols, or any number for numbers"
        )
    if numeric is None:
        numeric = len(chosen) > 1 or (
            source.is_numeric(chosen[0]) and not is_like_symbols(source.numbers(chosen[0]))
        )
    return (
        np.column_stack([source.numbers(index) for index in chosen]) if numeric else source.values(chosen[0])
    )


def is_like_symbols(numbers: Floats) -> bool:
    """Whether these are whole numbers. Many different ones could be anything, which is an error."""
    present = numbers[~np.isnan(numbers)]
    if (present != np.round(present)).any():
        return False
    if (count := len(np.unique(present))) > _MOST_ASSUMED_SYMBOLS:
        cause = f"{count:,} different whole numbers could be symbols, counts or measurements"
        raise InputError(cause, "give --emissions (in Python, emissions=) categorical, poisson or gaussian")
    return True
