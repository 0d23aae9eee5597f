"""What the inference kernels see of a model: a chain of weights, and a score for each state at each step.

States are grouped in blocks as wide as a vector register. A step visits only the blocks that hold a state
with a score, so unsmoothed emissions act as a tag dictionary and dense ones cost nothing extra.
"""

from typing import NamedTuple

import numpy as np

from likeliest._arrays import Floats, Integers, aligned_zeros, frozen, offsets_from
from likeliest._jit import inline

NO_TABLE = np.empty((0, 0))


class Chain(NamedTuple):
    """Start, transition and end weights, padded to whole blocks.

    `tiles[b, a, i, j]` is the weight of going from state i of block a to state j of block b.
    """

    start: Floats
    tiles: Floats
    end: Floats
    width: tuple[int, ...]


class Scores(NamedTuple):
    """Rows of state scores. Row r has the slots `starts[r]:starts[r + 1]`.

    Slot s holds `values[s]`, the scores of the states in block `blocks[s]`. Other states cannot occur.
    """

    starts: Integers
    blocks: Integers
    values: Floats


@inline
def slots(scores: Scores, row: int) -> tuple[int, int]:
    # Here and in the kernels, an unsigned index spares Numba's test for a negative one.
    return scores.starts[np.uintp(row)], scores.starts[np.uintp(row + 1)]


def shape_for(states: int) -> tuple[int, int]:
    """How many blocks hold this many states, and their width."""
    width = 2 if states <= 2 else 4 if states <= 4 else 8
    return -(-states // width), width


def chain_of(start: Floats, transitions: Floats, end: Floats, zero: float) -> Chain:
    """`zero` is the weight of what cannot happen: 0, or minus infinity for logs."""
    blocks, width = shape_for(len(start))
    padding = (0, blocks * width - len(start))
    square = np.pad(transitions, padding, constant_values=zero).reshape(blocks, width, blocks, width)
    start, end = (_aligned(np.pad(weights, padding, constant_values=zero)) for weights in (start, end))
    return Chain(start, _aligned(square.transpose(2, 0, 1, 3)), end, (0,) * width)


def dense_scores(table: Floats, zero: float) -> Scores:
    """From a table of rows by states."""
    blocks, width = shape_for(table.shape[1])
    values = aligned_zeros(len(table) * blocks * width).reshape(len(table), blocks * width)
    values[:, : table.shape[1]], values[:, table.shape[1] :] = table, zero
    every_block = np.tile(np.arange(blocks, dtype=np.int32), len(table))
    return Scores(
        frozen(np.arange(len(table) + 1) * blocks), frozen(every_block), frozen(values.reshape(-1, width))
    )


def sparse_scores(rows: Integers, states: Integers, values: Floats, others: Floats, count: int) -> Scores:
    """`count` rows of probabilities from their entries. `others` is each state's value where it has none."""
    blocks, width = shape_for(len(others))
    used = np.zeros((count, blocks), bool)
    used[:, np.flatnonzero(others) // width] = True
    used[rows, states // width] = True
    places = np.flatnonzero(used)
    table = aligned_zeros(len(places) * width).reshape(-1, width)
    defaults = np.pad(others, (0, blocks * width - len(others))).reshape(blocks, width)
    defaults.take(places % blocks, axis=0, out=table, mode="clip")
    table[np.searchsorted(places, rows.astype(np.int64) * blocks + states // width), states % width] = values
    return Scores(frozen(offsets_from(used.sum(axis=1))), frozen(places % blocks, np.int32), frozen(table))


def log(probabilities: Floats) -> Floats:
    """Natural logs, with minus infinity for zero, aligned like the arrays above."""
    with np.errstate(divide="ignore"):
        return frozen(
            np.log(probabilities, out=aligned_zeros(probabilities.size).reshape(probabilities.shape))
        )


def _aligned(values: Floats) -> Floats:
    copy = aligned_zeros(values.size).reshape(values.shape)
    copy[...] = values
    return frozen(copy)
