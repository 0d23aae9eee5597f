"""Observations in named columns: pandas and Polars frames, and CSV files."""

import re
import sys
from collections.abc import Iterable, Sequence
from numbers import Number
from typing import Any, NamedTuple, Protocol

import numpy as np

from likeliest._arrays import Floats, Integers
from likeliest.corpus.columns import DATE_OR_TIME
from likeliest.errors import InputError, quoted
from likeliest.vocabulary import Vocabulary, as_sequence

_MOST_ASSUMED_SYMBOLS = 64
_SAMPLE = 1000
_LIKE_AN_ID = re.compile(r".*(id|seq|sequence|subject|patient|session|trial|series|group|state|label)", re.I)
_LIKE_A_TIME = re.compile(r"(.*[ _])?(t|time|timestamp|date|year|month|week|day|hour|step|index)", re.I)


class Columns(Protocol):
    @property
    def names(self) -> list[str]: ...

    def is_numeric(self, index: int) -> bool: ...

    def numbers(self, index: int) -> Floats:
        """NaN where a value is missing."""

    def values(self, index: int, count: int | None = None) -> list[Any]:
        """All, or the first `count`. None where a value is missing."""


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
        if hasattr(type(frame), "collect"):
            raise InputError("this frame is lazy", "collect it first")
        self._series = [frame[name] for name in frame.columns]
        self.names = [str(name) for name in frame.columns]

    def is_numeric(self, index: int) -> bool:
        array = self._series[index].to_numpy()
        if array.dtype != object:
            return array.dtype.kind in "iuf"
        return all(isinstance(value, Number) or is_missing(value) for value in array[:_SAMPLE])

    def numbers(self, index: int) -> Floats:
        return as_numbers(self._series[index].to_numpy())

    def values(self, index: int, count: int | None = None) -> list[Any]:
        values: list[Any] = self._series[index].head(count or sys.maxsize).to_list()
        if (kinds := set(map(type, values))) <= {str, int}:
            return values
        if not all(kind.__hash__ for kind in kinds):
            raise InputError(
                f"the column {quoted(self.names[index])} holds containers", "give one value a row"
            )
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
    features: int | None = None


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
    if choice.sequence_column is None and choice.features:  # `sequence` is how samples are written.
        present = {name.lower() for name in source.names}
        usual = (
            name for name in (choice.usual_sequence_column, "sequence") if name and name.lower() in present
        )
        choice = choice._replace(sequence_column=next(usual, None))
    grouping, labelling = (None if name is None else _find(source, name) for name in choice[1:3])
    if choice.columns is None:
        chosen = _features(source, {grouping, labelling}, choice.numeric)
    else:
        wanted = [choice.columns] if isinstance(choice.columns, str | int) else choice.columns
        unnamed = source.names == [str(n + 1) for n in range(len(wanted))] and not any(
            str(name).isdecimal() for name in wanted
        )
        chosen = list(range(len(wanted))) if unnamed else [_find(source, name) for name in wanted]
    if grouping is None and choice.usual_sequence_column:
        _refuse_other_grouping(source, {*chosen, labelling}, choice.usual_sequence_column)
    values = _values(source, chosen, choice.numeric)
    names, order, lengths = None, np.arange(len(values)), np.array([len(values)])
    if grouping is not None:
        groups = Vocabulary(cells := source.values(grouping))
        if None in groups:
            cause = f"row {cells.index(None) + 1} of the data has nothing in {quoted(source.names[grouping])}"
            raise InputError(cause, "name the sequence in every row")
        ids = groups.encode(cells)
        names, order, lengths = groups.names, np.argsort(ids, kind="stable"), np.bincount(ids)
    labels = None if labelling is None else known_labels(_taken(source.values(labelling), order))
    columns, sequence_column = (
        tuple(source.names[i] for i in chosen),
        None if grouping is None else source.names[grouping],
    )
    return Gathered(_taken(values, order), lengths, labels, columns, sequence_column, names, order)


def known_labels(labels: Iterable[Any]) -> list[Any]:
    return [None if label in ("?", "_") else label for label in labels]


def _taken(values: Any, order: Integers) -> Any:
    return values[order] if isinstance(values, np.ndarray) else list(map(values.__getitem__, order.tolist()))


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
    """With no choice made, clocks are left out, and what remains must plainly be the observations."""
    free = [index for index in range(len(source.names)) if index not in taken]
    chosen = [index for index in free if len(free) == 1 or not _is_clock(source, index)]
    doubtful = [index for index in chosen if numeric is False or not _is_measurement(source, index)]
    if chosen and (len(chosen) == 1 or not doubtful):
        return chosen
    cause = f"it is not clear which of {', '.join(map(quoted, source.names[:20]))} to read"
    if len(doubtful) == 1:
        cause += f", since {quoted(source.names[doubtful[0]])} may name sequences, states or times"
    cure = "choose with --columns, --sequence-column and --label-column (in Python, columns= and so on)"
    raise InputError(cause, cure)


def _refuse_other_grouping(source: Columns, taken: set[int | None], usual: str) -> None:
    """Without the model's sequence column the rows are one sequence, unless it may have another name."""
    for index, name in enumerate(source.names):
        if index in taken or _is_clock(source, index) or _is_measurement(source, index):
            continue
        if len(set(source.values(index)) - {None}) > 1:
            cause = f"the sequence column {quoted(usual)} is absent, and {quoted(name)} may name sequences"
            raise InputError(cause, f"call it {quoted(usual)} if it does, and else leave it out")


def _is_clock(source: Columns, index: int) -> bool:
    """Whether a column counts rows, tells the time, or names each row."""
    if not source.is_numeric(index):
        cells = [str(cell) for cell in source.values(index, _SAMPLE) if cell is not None]
        return len(set(cells)) == len(cells) or all(map(DATE_OR_TIME.match, cells))
    values = source.numbers(index)
    steps = np.diff(values[~np.isnan(values)])
    if len(steps) < 2:
        return False
    some = np.sort(steps[:_SAMPLE])
    usual = some[len(some) // 2]
    is_even = usual != 0 and np.mean(abs(steps - usual) <= 1e-5 * abs(usual)) >= 0.75
    return bool(is_even or (_LIKE_A_TIME.fullmatch(source.names[index]) and (steps >= 0).all()))


def _is_measurement(source: Columns, index: int) -> bool:
    """Numbers that do not run one way, nor are whole ones in runs, in a cycle, or under such a name."""
    if not source.is_numeric(index):
        return False
    values, name = source.numbers(index), source.names[index]
    values = values[~np.isnan(values)]
    steps = np.diff(values)
    if len(steps) >= 10 and steps.any() and ((steps >= 0).all() or (steps <= 0).all()):
        return False
    if (values != np.round(values)).any():
        return True
    if _LIKE_AN_ID.fullmatch(name) or _LIKE_A_TIME.fullmatch(name):
        return False
    period = len(np.unique(values))
    return len(steps) < 10 or not (
        np.mean(steps == 0) > 0.8
        or (2 * period < len(values) and (values[period:] == values[:-period]).all())
    )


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
