"""What the inference kernels see of a model: a chain of weights, and a score for each state at each step.

States are grouped in blocks as wide as a vector register. A step visits only the blocks that hold a state
with a score, so unsmoothed emissions act as a tag dictionary and dense ones cost nothing extra.
"""

from typing import NamedTuple

import numpy as np

from likeliest._arrays import Floats, Integers, aligned_zeros, frozen, offsets_from
from likeliest._jit import inline
from likeliest.hmm.table import Table

NO_TABLE = np.empty((0, 0))
_WIDEST = 8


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


# With blocks narrower than the widest there is one block, and one slot a row. These three say so at compile
# time, which removes the kernels' inner loops. An unsigned index spares Numba's test for a negative one.


@inline
def block_count(chain: Chain) -> int:
    return 1 if len(chain.width) < _WIDEST else len(chain.tiles)


@inline
def slots(scores: Scores, row: int, width: tuple[int, ...]) -> tuple[int, int]:
    """The first slot of a row, and how many it has."""
    if len(width) < _WIDEST:
        return row, 1
    return scores.starts[np.uintp(row)], scores.starts[np.uintp(row + 1)] - scores.starts[np.uintp(row)]


@inline
def block_in(scores: Scores, slot: int, width: tuple[int, ...]) -> int:
    return 0 if len(width) < _WIDEST else scores.blocks[np.uintp(slot)]


def shape_for(states: int) -> tuple[int, int]:
    """How many blocks hold this many states, and their width."""
    width = 2 if states <= 2 else 4 if states <= 4 else _WIDEST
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


def emission_scores(emissions: Table) -> Scores:
    """A row of probabilities for each symbol, and a last one, of zeros, for all that the model lacks."""
    (states, symbols), listed = emissions.shape, emissions.listed
    blocks, width = shape_for(states)
    rows, (block, lane) = emissions.columns[listed], np.divmod(emissions.rows[listed], width)
    used = np.full((symbols + 1, blocks), width < _WIDEST)
    used[:-1, np.flatnonzero(emissions.others) // width] = used[rows, block] = True
    starts, places = offsets_from(used.sum(axis=1)), np.flatnonzero(used)
    values = aligned_zeros(len(places) * width).reshape(-1, width)
    others = np.pad(emissions.others, (0, blocks * width - states)).reshape(blocks, width)
    others.take(places[: starts[-2]] % blocks, axis=0, out=values[: starts[-2]], mode="clip")
    values[places.searchsorted(rows * blocks + block), lane] = emissions.values[listed]
    return Scores(frozen(starts), frozen(places % blocks, np.int32), frozen(values))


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
