"""Rough guesses at each step's state, by k-means over several views of the data."""

import numpy as np

from likeliest._arrays import Array, Floats, Integers

_WINDOWS = (15, 5, 45)
_EMBEDDING = 16
_ROWS_AT_ONCE = 2**14


def guess_states(
    rows: Array, scales: Floats, states: int, attempt: int, random: np.random.Generator
) -> Integers:
    """Attempts take turns at what tells states apart: a step itself, or the run of steps around it."""
    window = _WINDOWS[attempt // 2 % len(_WINDOWS)]
    if rows.ndim == 1:
        view = (
            _symbols_alone(rows, states, attempt, random)
            if attempt % 2
            else _runs_of(_embedded(rows, states, random), window)
        )
    else:
        centred = np.nan_to_num((rows - np.nanmedian(rows, axis=0)) / scales)
        # Every other time outliers are drawn in, so that they do not each take a state.
        view = (
            centred.clip(-4, 4) if attempt % 4 in (1, 2) else centred / np.maximum(centred.std(axis=0), 1e-9)
        )
        if attempt % 2:  # Regimes may differ only in how much they vary.
            level = _runs_of(view, window)
            view = np.hstack([level, np.log(_runs_of(abs(view - level), window) + 1e-3)])
    return _k_means(view.round(6), states, random)  # Rounded, the view is the same in any units.


def _embedded(symbols: Integers, states: int, random: np.random.Generator) -> Floats:
    """A vector for each step's symbol, at nearly the same distance from every other symbol's."""
    counts = np.bincount(symbols)
    size = min(_EMBEDDING + states, 4 * _EMBEDDING)
    vectors = np.eye(len(counts)) if len(counts) <= size else random.standard_normal((len(counts), size))
    return vectors[symbols]


def _symbols_alone(symbols: Integers, states: int, attempt: int, random: np.random.Generator) -> Floats:
    """Each symbol as the company that it keeps, with some noise so that a symbol can be in several states."""
    vectors, counts = _embedded(symbols, states, random), np.maximum(np.bincount(symbols), 1)
    neighbours = np.hstack([np.roll(vectors, 1, axis=0), np.roll(vectors, -1, axis=0)])
    company = np.column_stack([np.bincount(symbols, column) / counts for column in neighbours.T])[symbols]
    noise = (0.3, 1.0, 2.0)[attempt // 2 % 3] * company.std(axis=0).mean()
    return np.asarray(company + noise * random.standard_normal(company.shape))


def _runs_of(values: Floats, window: int) -> Floats:
    """The mean of the steps around each step."""
    sums = np.vstack([np.zeros(values.shape[1]), values.cumsum(axis=0)])
    steps = np.arange(len(values))
    firsts, lasts = np.maximum(steps - window // 2, 0), np.minimum(steps + window // 2 + 1, len(values))
    return np.asarray((sums[lasts] - sums[firsts]) / (lasts - firsts)[:, None])


def _k_means(points: Floats, count: int, random: np.random.Generator) -> Integers:
    """Lloyd's algorithm on a sample, from greedy k-means++ seeds (Arthur and Vassilvitskii 2007)."""
    sample = points[random.permutation(len(points))[: 2000 + 40 * count]]
    centres = sample[:1]
    distances = _distances(sample, centres)[:, 0]
    for _ in range(count - 1):
        tried = distances.cumsum().searchsorted(
            random.random(3 + int(np.log(count))) * distances.sum() * (1 - 1e-9)
        )
        outcomes = np.minimum(_distances(sample, sample[tried]), distances[:, None])
        best = outcomes.sum(axis=0).argmin()
        centres, distances = np.vstack([centres, sample[tried[best]]]), outcomes[:, best]
    for _ in range(10):
        nearest = _nearest(sample, centres)
        sizes = np.bincount(nearest, minlength=count)[:, None]
        sums = np.column_stack([np.bincount(nearest, column, count) for column in sample.T])
        centres = np.divide(sums, sizes, out=centres.copy(), where=sizes > 0)
    return _nearest(points, centres)


def _distances(points: Floats, centres: Floats) -> Floats:
    # Not a matrix product, whose rounding can depend on the number of threads.
    products = np.einsum("pd,cd->pc", points, centres)
    squares = np.einsum("pd,pd->p", points, points)[:, None] - 2 * products + (centres**2).sum(axis=1)
    return np.asarray(np.maximum(squares, 0))


def _nearest(points: Floats, centres: Floats) -> Integers:
    runs = (points[first : first + _ROWS_AT_ONCE] for first in range(0, len(points), _ROWS_AT_ONCE))
    return np.concatenate([_distances(run, centres).argmin(axis=1) for run in runs])
