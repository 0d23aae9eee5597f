"""Scores and sufficient statistics of the emission families, for a block of states at a time.

Parameters come as states by features, and kernels see them with the states last. NaN is a missing value.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from likeliest._arrays import Floats, Integers, aligned_zeros, frozen
from likeliest._jit import inline, kernel
from likeliest._lanes import fill, load, store, where
from likeliest.hmm.layout import WIDEST, Scores, block_in, blocks_of, log, padded, shape_for, slots
from likeliest.hmm.windows import windows

_LOG_FACTORIALS = frozen([math.lgamma(count + 1) for count in range(1024)])

_Width = tuple[int, ...]

Scorer = Callable[..., Floats]  # From rows to a table of log scores.


def _by_lanes(values: Floats) -> Floats:
    return padded(values.transpose(*range(1, values.ndim), 0), 0)


def _by_states(values: Floats, states: int) -> Floats:
    return values[..., :states].transpose(-1, *range(values.ndim - 1))


def _run(
    function: Callable[..., None], rows: Any, table: Floats, states: int, size: int, *parameters: Any
) -> Floats:
    """Call a kernel on bounded runs of the rows and of their table. A step works on `size` numbers."""
    for first, last in windows(0, len(rows), 5 + size / 2):
        function(rows[first:last], table[first:last], (0,) * shape_for(states)[1], *parameters)
    return table


def _scores(function: Callable[..., None], base: Floats, size: int, *parameters: Any) -> Scorer:
    """`base` is what each state scores whatever is observed."""
    lanes = padded(base, -np.inf)
    return lambda rows, *room: _run(
        function, rows, aligned_zeros(len(rows), len(lanes)), len(base), size, lanes, *parameters, *room
    )


def independent_scorer(means: Floats, variances: Floats) -> Scorer:
    parameters = map(_by_lanes, (means, -0.5 / variances, -0.5 * np.log(2 * np.pi * variances)))
    return _scores(_score_independent, np.zeros(len(means)), means.size, *parameters)


@kernel
def _score_independent(
    rows: Floats, table: Floats, width: _Width, base: Floats, means: Floats, curves: Floats, peaks: Floats
) -> None:
    blocks = blocks_of(table.shape[1], width)
    for t in range(len(rows)):
        for b in range(blocks):
            score = load(base, b, width)
            for d in range(rows.shape[1]):
                if not math.isnan(rows[t, d]):
                    gap = fill(rows[t, d], width) - load(means, d * blocks + b, width)
                    score = score + (
                        gap * load(curves, d * blocks + b, width) * gap + load(peaks, d * blocks + b, width)
                    )
            store(table, t * blocks + b, score)


def correlated_scorer(means: Floats, covariances: Floats) -> Scorer:
    """Rows with gaps get NaN."""
    whiteners = np.linalg.inv(np.linalg.cholesky(covariances))
    base = np.log(whiteners.diagonal(axis1=1, axis2=2) / math.sqrt(2 * math.pi)).sum(axis=1)
    score = _scores(_score_correlated, base, whiteners.size, _by_lanes(means), _by_lanes(whiteners))
    return lambda rows: score(rows, aligned_zeros(means.shape[1], WIDEST))


@kernel
def _score_correlated(
    rows: Floats, table: Floats, width: _Width, base: Floats, means: Floats, whiteners: Floats, gaps: Floats
) -> None:
    blocks, features = blocks_of(table.shape[1], width), rows.shape[1]
    for b in range(blocks):
        for t in range(len(rows)):
            distance = fill(0.0, width)
            for d in range(features):
                store(gaps, d, fill(rows[t, d], width) - load(means, d * blocks + b, width))
                white = fill(0.0, width)
                for e in range(d + 1):
                    white = white + load(whiteners, (d * features + e) * blocks + b, width) * load(
                        gaps, e, width
                    )
                distance = distance + white * white
            store(table, t * blocks + b, load(base, b, width) - fill(0.5, width) * distance)


def count_scorer(rates: Floats) -> Scorer:
    parameters = _by_lanes(rates), _by_lanes(log(rates)), _LOG_FACTORIALS
    return _scores(_score_counts, np.zeros(len(rates)), 10 + rates.size, *parameters)


@kernel
def _score_counts(
    rows: Floats,
    table: Floats,
    width: _Width,
    base: Floats,
    rates: Floats,
    log_rates: Floats,
    log_factorials: Floats,
) -> None:
    blocks = blocks_of(table.shape[1], width)
    for t in range(len(rows)):
        shared = 0.0
        for count in rows[t]:
            if count >= 0:
                shared -= (
                    log_factorials[int(count)] if count < len(log_factorials) else math.lgamma(count + 1)
                )
        for b in range(blocks):
            score = load(base, b, width) + fill(shared, width)
            for d in range(rows.shape[1]):
                if not math.isnan(rows[t, d]):
                    # A count of 0 at rate 0 has probability 1, not 0 times minus infinity.
                    counts, zero = fill(rows[t, d], width), fill(0.0, width)
                    hits = where(counts > zero, counts * load(log_rates, d * blocks + b, width), zero)
                    score = score + (hits - load(rates, d * blocks + b, width))
            store(table, t * blocks + b, score)


def separate_moments(rows: Floats, centres: Floats, posteriors: Floats) -> tuple[Floats, ...]:
    """For each state and feature: the weight of its values, and their first and second moments."""
    moments = aligned_zeros(3, centres.shape[1], posteriors.shape[1])
    _run(_separate_moments, rows, posteriors, len(centres), 3 * centres.size, _by_lanes(centres), *moments)
    return tuple(_by_states(moment, len(centres)) for moment in moments)


@inline
def _accumulate(array: Floats, block: int, amount: Any, width: _Width) -> None:
    store(array, block, load(array, block, width) + amount)


@kernel
def _separate_moments(
    rows: Floats,
    posteriors: Floats,
    width: _Width,
    centres: Floats,
    weights: Floats,
    firsts: Floats,
    seconds: Floats,
) -> None:
    blocks = blocks_of(posteriors.shape[1], width)
    for t in range(len(rows)):
        for d in range(rows.shape[1]):
            for b in range(0 if math.isnan(rows[t, d]) else blocks):
                weight, place = load(posteriors, t * blocks + b, width), d * blocks + b
                gap = fill(rows[t, d], width) - load(centres, place, width)
                _accumulate(weights, place, weight, width)
                _accumulate(firsts, place, weight * gap, width)
                _accumulate(seconds, place, weight * gap * gap, width)


def joint_moments(rows: Floats, centres: Floats, posteriors: Floats) -> tuple[Floats, Floats, Floats]:
    """The same with one weight for each state, and a matrix of second moments, over rows with no gaps."""
    (states, features), lanes = centres.shape, posteriors.shape[1]
    moments = (
        aligned_zeros(1, lanes),
        aligned_zeros(features, lanes),
        aligned_zeros(features, features, lanes),
    )
    gaps = aligned_zeros(features, WIDEST)
    _run(_joint_moments, rows, posteriors, states, moments[2].size, _by_lanes(centres), *moments, gaps)
    weights, firsts, lower = (_by_states(moment, states) for moment in moments)
    return weights, firsts, lower + np.tril(lower, -1).mT


@kernel
def _joint_moments(
    rows: Floats,
    posteriors: Floats,
    width: _Width,
    centres: Floats,
    weights: Floats,
    firsts: Floats,
    seconds: Floats,
    gaps: Floats,
) -> None:
    blocks, features = blocks_of(posteriors.shape[1], width), rows.shape[1]
    for b in range(blocks):
        for t in range(len(rows)):
            whole = True
            for d in range(features):
                whole &= not math.isnan(rows[t, d])
                store(gaps, d, fill(rows[t, d], width) - load(centres, d * blocks + b, width))
            if not whole:
                continue
            weight = load(posteriors, t * blocks + b, width)
            _accumulate(weights, b, weight, width)
            for d in range(features):
                weighted = weight * load(gaps, d, width)
                _accumulate(firsts, d * blocks + b, weighted, width)
                for e in range(d + 1):
                    _accumulate(
                        seconds, (d * features + e) * blocks + b, weighted * load(gaps, e, width), width
                    )


def count_symbols(scores: Scores, rows: Integers, posteriors: Floats) -> Floats:
    """Expected counts, laid out as the scores' values are."""
    counts, states = aligned_zeros(*scores.values.shape), posteriors.shape[1]
    _run(_count_symbols, rows, posteriors, states, states, scores, counts)
    return counts


@kernel
def _count_symbols(rows: Integers, posteriors: Floats, width: _Width, scores: Scores, counts: Floats) -> None:
    blocks = blocks_of(posteriors.shape[1], width)
    for t in range(len(rows)):
        now, count = slots(scores, rows[t], width)
        for slot in range(now, now + count):
            _accumulate(
                counts, slot, load(posteriors, t * blocks + block_in(scores, slot, width), width), width
            )
