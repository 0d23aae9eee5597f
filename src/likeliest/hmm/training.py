"""Estimates an HMM by counting labelled sequences."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from likeliest import limits
from likeliest._arrays import Integers, offsets_of
from likeliest.corpus import Labelled
from likeliest.corpus.numbers import numbers_in
from likeliest.errors import InputError, checked_count, quoted
from likeliest.hmm.parameters import (
    UNKNOWN_SYMBOL,
    Parameters,
    Tables,
    Training,
    check_size,
    in_order,
    vocabulary_of,
)
from likeliest.hmm.symbols import lowercased
from likeliest.hmm.table import OTHERS, Table
from likeliest.vocabulary import Vocabulary


@dataclass(frozen=True)
class Options:
    """The options of `HMM.train`, which describes them."""

    end_state: bool = False
    order: int = 1
    transition_smoothing: float = 0
    emission_smoothing: float = 0
    unknown: int | None = None
    lowercase: bool = False
    characters: bool = False

    def __post_init__(self) -> None:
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


def estimate(sequences: Sequence[Labelled], options: Options, also: Iterable[Any] = ()) -> Parameters:
    """Relative frequencies of non-empty sequences. The symbols in `also` join those that occur."""
    labels = list(chain.from_iterable(sequence.labels for sequence in sequences))
    observations = list(chain.from_iterable(sequence.observations for sequence in sequences))
    states, state_ids = _numbered(labels, (), "state")
    if options.lowercase:
        observations, also = lowercased(observations), lowercased(also)
    symbols, symbol_ids = _numbered(observations, also, "symbol")
    if options.unknown is not None:
        symbols, symbol_ids = _merge_rare(symbols, symbol_ids, options.unknown)
    check_size(len(states), len(symbols), limits.HMM_DENSE_STATES)
    offsets = offsets_of([sequence.labels for sequence in sequences])
    counts = _count(state_ids, symbol_ids, offsets, (len(states), len(symbols)), options.end_state)
    training = Training(
        counts, options.order, float(options.transition_smoothing), float(options.emission_smoothing)
    )
    characters = options.characters or all(sequence.characters for sequence in sequences)
    return Parameters(states, symbols, _probabilities(training), options.lowercase, characters, training)


def estimate_numeric(
    sequences: Sequence[Labelled], options: Options, emissions: str, covariance: str
) -> Parameters:
    """The chain by counting, and each state's emissions from the numbers that it labels."""
    from likeliest.hmm.fitting.families import from_labels

    if options != Options(options.end_state, options.order, options.transition_smoothing):
        raise InputError(f"{emissions} emissions take no options about symbols", "leave those out")
    chain_alone = estimate([one._replace(observations=[0] * len(one.labels)) for one in sequences], options)
    labels = chain_alone.states.encode(chain.from_iterable(sequence.labels for sequence in sequences))
    values = list(chain.from_iterable(sequence.observations for sequence in sequences))
    values = numbers_in(values) if all(sequence.path for sequence in sequences) else values
    numeric = from_labels(emissions, covariance, values, labels, chain_alone.states.names)
    tables = chain_alone.probabilities._replace(emissions=Table.of((len(chain_alone.states), 0), [], [], []))
    return Parameters(chain_alone.states, Vocabulary([]), tables, numeric=numeric)


def _numbered(items: list[Any], also: Iterable[Any], what: str) -> tuple[Vocabulary[Any], Integers]:
    try:
        vocabulary = vocabulary_of(in_order(chain(items, also)), what)
    except TypeError as error:
        raise InputError(f"a {what} is not a string or an integer ({error})", "name it with one") from None
    return vocabulary, vocabulary.encode(items, len(items))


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
