"""The model that fitting fills in: its states, symbols and family, and which transitions it has."""

from collections.abc import Sequence
from itertools import count, islice
from typing import Any, NamedTuple

import numpy as np

from likeliest import limits
from likeliest._arrays import Integers
from likeliest.errors import InputError, checked_count, quoted
from likeliest.hmm.emissions import Categorical, Gaussian, check_family
from likeliest.hmm.fitting.em import NO_LABEL
from likeliest.hmm.fitting.families import as_features, flat_family, scales_of
from likeliest.hmm.frames import Gathered, as_numbers, is_like_symbols, is_missing
from likeliest.hmm.observations import Reader
from likeliest.hmm.parameters import Parameters, Tables, check_size, in_order, validated, vocabulary_of
from likeliest.hmm.table import Table
from likeliest.vocabulary import Vocabulary, as_sequence


class Shape(NamedTuple):
    """The options of `fit` that say what kind of model is wanted."""

    states: Any
    emissions: str | None
    covariance: str
    end_state: bool
    forbidden: Any

    def without_forbidden(self, parameters: Parameters) -> Parameters:
        """What a state's forbidden transitions had goes to its others, in proportion."""
        if self.forbidden is None:
            return parameters
        arcs, end = parameters.probabilities.transitions, parameters.probabilities.end
        states = len(parameters.states)
        mask = np.asarray(self.forbidden, None if isinstance(self.forbidden, np.ndarray) else object)
        if mask.shape == (states, states) and isinstance(mask.flat[0], bool | np.bool_):
            kept = ~mask[arcs.rows, arcs.columns].astype(bool)
        else:
            pairs = [
                as_sequence(pair, "two states")
                for pair in as_sequence(self.forbidden, "pairs", ordered=False)
            ]
            if any(len(pair) != 2 for pair in pairs):
                raise InputError(
                    "forbidden is not a list of pairs", "give (from, to) pairs, or a square array of booleans"
                )
            ids = Reader(parameters).states(
                parameters.states.from_text([name for pair in pairs for name in pair])
            )
            kept = ~np.isin(arcs.rows * states + arcs.columns, ids[::2].astype(np.int64) * states + ids[1::2])
        ending = np.zeros(states) if end is None else end.row(0)
        totals = np.bincount(arcs.rows[kept], arcs.values[kept], states) + ending
        rows, columns = arcs.rows[kept], arcs.columns[kept]
        tables = parameters.probabilities._replace(
            transitions=Table.of(arcs.shape, rows, columns, arcs.values[kept] / totals[rows]),
            end=end and Table.of_dense(np.divide(ending, totals, out=ending * 0, where=totals > 0)[None]),
        )
        return validated(parameters._replace(probabilities=tables))


def template_for(shape: Shape, found: Gathered) -> Parameters:
    """A model in which everything that is allowed is equally likely."""
    if not len(found.values):
        raise InputError("there are no observations", "give at least one sequence")
    states, name = _states_for(shape.states, found.labels), shape.emissions or _family_for(found.values)
    check_family(name, shape.covariance)
    symbols, numeric, size = Vocabulary[Any]([]), None, len(states)
    check_size(size, 0, limits.HMM_DENSE_STATES)
    if name == Categorical.name:
        symbols = _symbols_in(found.values)
    else:
        rows = as_features(found.values)
        numeric = flat_family(name, shape.covariance, rows, size, scales_of(rows))
    check_size(size, len(symbols))

    def even(rows: int, columns: int, outcomes: int) -> Table:
        return Table.of_dense(np.full((rows, columns), 1 / max(outcomes, 1)))

    ways = size + bool(shape.end_state)
    end = even(1, size, ways) if shape.end_state else None
    tables = Tables(even(1, size, size), even(size, size, ways), even(size, len(symbols), len(symbols)), end)
    reading = {
        "characters": found.characters,
        "columns": found.columns,
        "sequence_column": found.sequence_column,
    }
    return shape.without_forbidden(Parameters(states, symbols, tables, numeric=numeric)._replace(**reading))  # type: ignore[arg-type]


def _states_for(states: Any, labels: Sequence[Any] | None) -> Vocabulary[Any]:
    seen = [label for label in in_order(labels or []) if not is_missing(label)]
    seen = in_order(
        int(label) if isinstance(label, float) and label.is_integer() else label for label in seen
    )
    if states is None and not seen:
        raise InputError("the number of states is not given", "give --states (in Python, states=)")
    if states is not None and not isinstance(states, int | np.integer):
        return vocabulary_of(as_sequence(states, "state names"), "state")
    size = len(seen) if states is None else checked_count(states, "states", 1, limits.HMM_DENSE_STATES)
    if all(isinstance(label, int | np.integer) and 0 <= label < size for label in seen):
        return Vocabulary(range(size))
    if len(seen) > size:
        raise InputError(
            f"the labels name {len(seen)} states, such as {quoted(seen[-1])}", f"ask for at least {len(seen)}"
        )
    unused = (name for n in count(len(seen)) if (name := f"state{n}") not in seen)
    return vocabulary_of([*seen, *islice(unused, size - len(seen))], "state")


def _family_for(values: Any) -> str:
    if isinstance(values, np.ndarray) and values.dtype.kind == "f":
        return Gaussian.name
    kinds = {type(value) for value in _distinct(values)}
    if any(issubclass(kind, float | np.floating) for kind in kinds):
        return Gaussian.name
    if kinds and all(issubclass(kind, int | np.integer) for kind in kinds):
        is_like_symbols(as_numbers(values))
    return Categorical.name


def _distinct(values: Any) -> list[Any]:
    """The values that are not missing. A vector is of floats."""
    if isinstance(values, np.ndarray) and values.ndim == 2 and values.shape[1] > 1:
        return [0.5]
    if type(values) is np.ndarray and values.dtype != object:
        values = np.unique(values)
    try:
        distinct = dict.fromkeys(values.ravel().tolist() if isinstance(values, np.ndarray) else values)
    except TypeError:
        return [0.5]
    return [value for value in distinct if not is_missing(value)]


def _symbols_in(values: Any) -> Vocabulary[Any]:
    names = [
        int(name) if isinstance(name, float) and name.is_integer() else name for name in _distinct(values)
    ]
    if not names or any(isinstance(name, float) for name in names):
        raise InputError(
            "the observations are not symbols", "give strings or integers, or ask for gaussian emissions"
        )
    return vocabulary_of(sorted(names, key=lambda name: (isinstance(name, str), name)), "symbol")


def label_ids(template: Parameters, labels: Sequence[Any] | None) -> Integers | None:
    known = [label for label in dict.fromkeys(labels or []) if not is_missing(label)]
    if not labels or not known:
        return None
    ids = np.append(Reader(template).states(template.states.from_text(known)), NO_LABEL)
    return ids[Vocabulary(known).encode(labels)]  # What is missing is unknown, -1, and so takes the last.
