"""All that defines an HMM, and the checks that make it a probability model."""

import math
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from likeliest import limits
from likeliest._arrays import Floats
from likeliest.errors import InputError, quoted
from likeliest.hmm.emissions import Categorical, Family, Numeric
from likeliest.hmm.table import OTHERS, Table
from likeliest.vocabulary import Vocabulary

UNKNOWN_SYMBOL = "<unk>"
TOLERANCE = 1e-6

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


class Tables(NamedTuple):
    """`start` and `end` are one row of states. With no end state, a sequence may stop anywhere."""

    start: Table
    transitions: Table
    emissions: Table
    end: Table | None


class Training(NamedTuple):
    """The counts that a model came from, and how they became probabilities."""

    counts: Tables
    order: int
    transition_smoothing: float
    emission_smoothing: float


class Parameters(NamedTuple):
    """With `numeric` emissions there are no symbols, and the table of emissions is empty.

    `columns` and `sequence_column` name what the model reads from a data frame or a CSV file.
    """

    states: Vocabulary[Any]
    symbols: Vocabulary[Any]
    probabilities: Tables
    lowercase: bool = False
    characters: bool = False
    training: Training | None = None
    numeric: Numeric | None = None
    columns: tuple[str, ...] | None = None
    sequence_column: str | None = None

    @property
    def family(self) -> Family:
        return self.numeric or Categorical(self.probabilities.emissions)


def vocabulary_of(names: Iterable[Any], what: str) -> Vocabulary[Any]:
    """Names that a file can hold: strings or integers, distinct also as text."""
    plain = [name.item() if isinstance(name, np.generic) else name for name in names]
    for name in plain:
        if not isinstance(name, str | int):
            raise InputError(f"the {what} {quoted(name)} is not a string or an integer", "name it with one")
    vocabulary = Vocabulary(plain)
    if len(set(map(str, plain))) < len(plain):
        raise InputError(f"two {what}s have the same name", "name each once, as a string or as an integer")
    if _LONE_SURROGATE.search("".join(map(str, plain))):
        raise InputError(
            f"the name of a {what} holds a lone surrogate", "decode the text with its own encoding"
        )
    return vocabulary


def in_order(names: Iterable[Any]) -> list[Any]:
    """Distinct names as they first appear; integers are sorted, so that 0..n-1 keep their places."""
    distinct = list(dict.fromkeys(names))
    return sorted(distinct) if all(isinstance(name, int | np.integer) for name in distinct) else distinct


def is_numbered(vocabulary: Vocabulary[Any]) -> bool:
    return all(type(name) is int and name == index for index, name in enumerate(vocabulary.names))


def check_size(states: int, symbols: int, most: int = limits.HMM_STATES) -> None:
    if states > most:
        cause = f"{states:,} states is over the limit of {most:,}"
        raise InputError(cause, "check that the labels, not the words, are being read as states")
    if states * symbols > limits.HMM_EMISSIONS:
        cause = f"{states:,} states times {symbols:,} symbols is over the limit of {limits.HMM_EMISSIONS:,}"
        raise InputError(cause, "merge rare symbols")
    if not states:
        raise InputError("the model has no states", "give each state its emissions")


def validated(parameters: Parameters) -> Parameters:
    """Every model passes through here, so kernels can trust it."""
    states, symbols, tables = parameters.states.names, parameters.symbols.names, parameters.probabilities
    check_size(len(states), len(symbols))
    for group in (tables, parameters.training.counts) if parameters.training else (tables,):
        for part, table in group._asdict().items():
            if table is not None:
                _check_entries(table, part, states, symbols if part == "emissions" else states)
    _check_sums(tables.start.sums(), "the start probabilities", None)
    if parameters.numeric is None:
        _check_sums(tables.emissions.sums(), "the emissions of {}", states)
    _check_features(parameters)
    if parameters.training:
        _check_training(parameters.training)
    leaving = tables.transitions.sums()
    if tables.end is None:
        _check_sums(np.where(leaving == 0, 1, leaving), "the transitions from {}", states)
    else:
        _check_sums(leaving + tables.end.row(0), "the transitions and end probability of {}", states)
    if parameters.characters and not parameters.lowercase:
        for symbol in symbols:
            if symbol != UNKNOWN_SYMBOL and not (isinstance(symbol, str) and len(symbol) == 1):
                cause = f"the model is to read characters, but has the symbol {quoted(symbol)}"
                raise InputError(
                    cause, "turn characters off, or name each symbol with a one-character string"
                )
    return parameters


def _check_training(training: Training) -> None:
    is_smoothing = (isinstance(k, int | float) and 0 <= k < math.inf for k in training[2:])
    if training.order not in (0, 1) or not all(is_smoothing):
        raise InputError(f"the record of training has the settings {quoted(training[1:])}", "train again")


def _check_features(parameters: Parameters) -> None:
    states, features = parameters.numeric.shape if parameters.numeric else (len(parameters.states), 1)
    if states != len(parameters.states):
        cause = f"the emissions are for {states} states, and the model has {len(parameters.states)}"
        raise InputError(cause, "give each state a row")
    columns = parameters.columns
    if columns is not None and not (
        len(columns) == features and all(isinstance(name, str) for name in columns)
    ):
        raise InputError(f"the columns are {quoted(columns)}", f"give {features} names")
    if not isinstance(parameters.sequence_column, str | None):
        raise InputError(f"the sequence column is {quoted(parameters.sequence_column)}", "give a name")


def _check_entries(table: Table, part: str, states: tuple[Any, ...], columns: tuple[Any, ...]) -> None:
    rows = 1 if part in ("start", "end") else len(states)
    least = OTHERS if part == "emissions" else 0
    inside = (
        (table.rows >= 0) & (table.rows < rows) & (table.columns >= least) & (table.columns < len(columns))
    )
    if table.shape != (rows, len(columns)) or not inside.all() or (np.diff(table.keys[:-1]) <= 0).any():
        raise InputError(f"the entries of {part} do not fit the model's states and symbols")
    if not ((table.denominators > 0) & np.isfinite(table.denominators)).all():
        raise InputError(f"a fraction in {part} has no valid denominator")
    with np.errstate(all="ignore"):
        bad = np.flatnonzero(~((table.values >= 0) & np.isfinite(table.values)))
    if len(bad):
        row, column = states[table.rows[bad[0]]], columns[table.columns[bad[0]]]
        place = f"[{quoted(column)}]" if part in ("start", "end") else f"[{quoted(row)}][{quoted(column)}]"
        raise InputError(f"{part}{place} is {table.values[bad[0]]:g}", "a probability is between 0 and 1")


def _check_sums(sums: Floats, what: str, states: tuple[Any, ...] | None) -> None:
    for row in np.flatnonzero(abs(sums - 1) > TOLERANCE)[:1]:
        cure = 'if they are rounded, write fractions such as "1/3"'
        if sums[row] == 0:
            cure = "add them, or check how the state's name is spelt"
        elif sums[row] < 0.95:
            cure = "list every outcome, with one for all the rest if need be"
        subject = what.format(f"state {quoted(states[row])}") if states else what
        raise InputError(f"{subject} sum to {sums[row]:.7g}, not 1", cure)
