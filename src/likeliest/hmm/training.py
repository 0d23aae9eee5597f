"""Estimates an HMM by counting labelled sequences."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np

from likeliest import limits
from likeliest._arrays import Integers
from likeliest.errors import InputError, checked_count, quoted
from likeliest.hmm.emissions import Categorical, check_family
from likeliest.hmm.examples import Examples, Source, examples_of
from likeliest.hmm.parameters import UNKNOWN_SYMBOL, Parameters, Tables, Training, check_size, validated
from likeliest.hmm.table import OTHERS, Table
from likeliest.vocabulary import Vocabulary


@dataclass(frozen=True)
class Options:
    """The options of `HMM.train`, which describes them."""

    end_state: bool = False
    emissions: str = Categorical.name
    covariance: str = "diagonal"
    order: int = 1
    transition_smoothing: float = 0
    emission_smoothing: float = 0
    unknown: int | None = None
    lowercase: bool = False
    characters: bool = False

    @property
    def is_numeric(self) -> bool:
        return self.emissions != Categorical.name

    def examples(self, corpus: Any, source: Source) -> Examples:
        return examples_of(corpus, source, self.is_numeric, self.lowercase, self.characters)

    def __post_init__(self) -> None:
        check_family(self.emissions, self.covariance)
        about_symbols = (
            self.emission_smoothing or self.unknown is not None or self.lowercase or self.characters
        )
        if self.is_numeric and about_symbols:
            raise InputError(f"{self.emissions} emissions take no options about symbols", "leave those out")
        if self.order not in (0, 1):
            raise InputError(
                f"the order is {quoted(self.order)}", "give 0 or 1, or use the second-order Tagger"
            )
        for k in (self.transition_smoothing, self.emission_smoothing):
            if not isinstance(k, Real) or not (k == 0 or 1e-100 <= k <= 1e100):
                raise InputError(f"the smoothing is {quoted(k)}", "give 0 or a positive number, such as 0.1")
        if self.unknown is not None:
            checked_count(self.unknown, "unknown")
        if self.unknown == 0 and not self.emission_smoothing:
            cause = "with unknown 0 and no emission smoothing, unseen symbols stay impossible"
            raise InputError(cause, "smooth the emissions, or set unknown to 1")


def options_from(given: Mapping[str, Any]) -> tuple[Options, Source]:
    """The keywords of `HMM.train`, checked and sorted."""
    own = {field.name for field in fields(Options)}
    for name in given.keys() - own - set(Source._fields):
        raise InputError(f"training has no option {quoted(name)}", f"choose from {', '.join(sorted(own))}")
    source = Source(**{name: value for name, value in given.items() if name not in own})
    return Options(**{name: given[name] for name in own & given.keys()}), source


def estimate(examples: Examples, options: Options) -> Parameters:
    """The chain by counting. Emissions are counted too, or fitted to the numbers that each state labels."""
    states, labels, symbols, rows = examples[:4]
    if options.is_numeric:
        symbols, rows = Vocabulary([0]), np.zeros(len(labels), np.int32)
    elif options.unknown is not None:
        symbols, rows = _merge_rare(symbols, rows, options.unknown)
    check_size(len(states), len(symbols), limits.HMM_DENSE_STATES)
    counts = _count(labels, rows, examples.offsets, (len(states), len(symbols)), options.end_state)
    smoothing = float(options.transition_smoothing), float(options.emission_smoothing)
    training = Training(counts, int(options.order), *smoothing)
    parameters = Parameters(states, symbols, _probabilities(training), training=training, **examples.reading)
    return validated(_with_numbers(parameters, examples, options) if options.is_numeric else parameters)


def _with_numbers(chain: Parameters, examples: Examples, options: Options) -> Parameters:
    from likeliest.hmm.fitting.families import from_labels

    names = chain.states.names
    numeric = from_labels(options.emissions, options.covariance, examples.rows, examples.labels, names)
    tables = chain.probabilities._replace(emissions=Table.of((len(names), 0), [], [], []))
    return chain._replace(symbols=examples.symbols, probabilities=tables, training=None, numeric=numeric)


def _merge_rare(symbols: Vocabulary[Any], ids: Integers, most: int) -> tuple[Vocabulary[Any], Integers]:
    counts = np.bincount(ids, minlength=len(symbols))
    kept = Vocabulary([*symbols.decode(np.flatnonzero((counts > most) | (counts == 0))), UNKNOWN_SYMBOL])
    renumbered = kept.encode(symbols.names)
    return kept, np.where(renumbered < 0, kept.ids[UNKNOWN_SYMBOL], renumbered)[ids]


def _count(
    states: Integers, symbols: Integers, offsets: Integers, shape: tuple[int, int], end_state: bool
) -> Tables:
    follows = np.ones(len(states), bool)
    follows[offsets[:-1]] = False
    return Tables(
        _tally((1, shape[0]), 0, states[offsets[:-1]]),
        _tally((shape[0], shape[0]), states[:-1][follows[1:]], states[follows]),
        _tally(shape, states, symbols),
        _tally((1, shape[0]), 0, states[offsets[1:] - 1]) if end_state else None,
    )


def _tally(shape: tuple[int, int], rows: Integers | int, columns: Integers) -> Table:
    keys = np.multiply(rows, shape[1], dtype=np.int64) + columns
    if math.prod(shape) <= len(keys):
        return Table.of_dense(np.bincount(keys, minlength=math.prod(shape)).reshape(shape).astype(float))
    keys, counts = np.unique(keys, return_counts=True)
    return Table.of(shape, keys // shape[1], keys % shape[1], counts)


def _probabilities(training: Training) -> Tables:
    start, transitions, emissions, end = training.counts
    states = transitions.shape[0]
    if training.order == 0:  # Every state is followed as all are together.
        visits, sequences = emissions.sums(), start.sums()
        start, transitions = Table.of_dense(visits[None]), Table.of_dense(np.tile(visits, (states, 1)))
        end = None if end is None else Table.of_dense(np.tile(sequences, (1, states)))
    k, scale = _whole(training.transition_smoothing)
    follows, stops = transitions.dense() * scale + k, 0 if end is None else end.dense() * scale + k
    leaving, begins = follows.sum(axis=1) + np.ravel(stops), start.dense() * scale + k
    return Tables(
        _divided(begins, begins.sum()),
        _divided(follows, leaving[:, None]),
        _smoothed_emissions(emissions, training.emission_smoothing),
        None if end is None else _divided(stops, leaving),
    )


def _whole(k: float) -> tuple[float, int]:
    """Smoothing as a whole number over a scale for the counts, so that the fractions stay exact."""
    top, bottom = Fraction(repr(k)).as_integer_ratio()
    return (float(top), bottom) if bottom <= 10**6 else (k, 1)


def _divided(counts: Any, totals: Any) -> Table:
    rows, columns = counts.nonzero()
    return Table.of(
        counts.shape,
        rows,
        columns,
        counts[rows, columns],
        np.broadcast_to(totals, counts.shape)[rows, columns],
    )


def _smoothed_emissions(counts: Table, smoothing: float) -> Table:
    k, scale = _whole(smoothing)
    totals = counts.sums() * scale + k * counts.shape[1]
    spread = np.arange(counts.shape[0] if k else 0)
    rows, columns = np.append(counts.rows, spread), np.append(counts.columns, np.full_like(spread, OTHERS))
    numerators = np.append(counts.numerators * scale, np.zeros(len(spread))) + k
    return Table.of(counts.shape, rows, columns, numerators, totals[rows])
