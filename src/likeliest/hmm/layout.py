"""What the inference kernels see of a model: a chain of weights, and a score for each state at each step.

States are grouped in blocks as wide as a vector register. A step visits only the blocks that hold a state
with a score, so unsmoothed emissions act as a tag dictionary and dense ones cost nothing extra.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from likeliest._arrays import Floats, Integers, aligned_zeros, frozen, offsets_from
from likeliest._jit import inline, same_types

NO_TABLE = np.empty((0, 0))
WIDEST = 8

_UNREAD_STARTS, _UNREAD_BLOCKS = frozen([], np.int64), frozen([], np.int32)


class Chain(NamedTuple):
    """Start, transition and end weights, padded to whole blocks.

    `tiles[b, a, i, j]` is the weight of going from state i of block a to state j of block b. It is empty
    where `Arcs` hold the transitions.
    """

    start: Floats
    tiles: Floats
    end: Floats
    width: tuple[int, ...]


class Arcs(NamedTuple):
    """Log weights of only the transitions that exist. Those into block b are rows `starts[b]:starts[b + 1]`.

    Lane j of a row is an arc from state `sources[row, j]` into state j of the block, or is minus infinity.
    """

    starts: Integers
    sources: Integers
    weights: Floats


class Scores(NamedTuple):
    """Rows of state scores. Row r has the slots `starts[r]:starts[r + 1]`, about `filled` of them.

    Slot s holds `values[s]`, the scores of the states in block `blocks[s]`. Other states cannot occur.
    """

    starts: Integers
    blocks: Integers
    values: Floats
    filled: float


# With blocks narrower than the widest there is one block, and one slot a row. These four say so at compile
# time, which removes the kernels' inner loops. An unsigned index spares Numba's test for a negative one.


@inline
def blocks_of(lanes: int, width: tuple[int, ...]) -> int:
    return 1 if len(width) < WIDEST else lanes // WIDEST


@inline
def block_count(chain: Chain) -> int:
    return blocks_of(len(chain.start), chain.width)


@inline
def slots(scores: Scores, row: int, width: tuple[int, ...]) -> tuple[int, int]:
    """The first slot of a row, and how many it has."""
    if len(width) < WIDEST:
        return row, 1
    return scores.starts[np.uintp(row)], scores.starts[np.uintp(row + 1)] - scores.starts[np.uintp(row)]


@inline
def block_in(scores: Scores, slot: int, width: tuple[int, ...]) -> int:
    return 0 if len(width) < WIDEST else scores.blocks[np.uintp(slot)]


@cache
def typed(function: Callable[..., Any], *variant: object) -> Callable[..., Any]:
    """A kernel whose argument types follow from `variant`. Matching them takes longer than a short call."""
    return same_types(function)


def shape_for(states: int) -> tuple[int, int]:
    """How many blocks hold this many states, and their width."""
    width = 2 if states <= 2 else 4 if states <= 4 else WIDEST
    return -(-states // width), width


def padded(values: Floats, zero: float) -> Floats:
    """An aligned copy whose last axis, of states, is filled up to whole blocks with `zero`."""
    states = values.shape[-1]
    blocks, width = shape_for(states)
    copy = aligned_zeros(*values.shape[:-1], blocks * width)
    copy[..., :states], copy[..., states:] = values, zero
    return copy


def tiles_of(states: int, sources: Integers, targets: Integers, weights: Floats, zero: float) -> Floats:
    """`zero` is the weight of what cannot happen: 0, or minus infinity for logs."""
    blocks, width = shape_for(states)
    tiles = aligned_zeros(blocks, blocks, width, width)
    tiles += zero
    tiles.reshape(-1)[places_in_tiles(states, sources, targets)] = weights
    return frozen(tiles)


def places_in_tiles(states: int, sources: Integers, targets: Integers) -> Integers:
    blocks, width = shape_for(states)
    state = np.arange(states)
    leaving, entering = state * width, state // width * (blocks * width * width) + state % width
    return leaving.take(sources) + entering.take(targets)


def arcs_of(states: int, sources: Integers, targets: Integers, weights: Floats) -> tuple[Arcs, Integers]:
    """Also the flat place of each transition among the weights. A state's arcs keep their order."""
    width, starts = shape_for(states)[1], offsets_from(arc_depths(states, targets))
    order = np.argsort(targets, kind="stable")
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(len(order)) - targets[order].searchsorted(targets[order])
    places = (starts[targets // width] + ranks) * width + targets % width
    table, origins = aligned_zeros(starts[-1], width), np.zeros((starts[-1], width), np.int32)
    table -= np.inf
    table.reshape(-1)[places], origins.reshape(-1)[places] = weights, sources
    return Arcs(frozen(starts), frozen(origins), frozen(table)), places


def arc_depths(states: int, targets: Integers) -> Integers:
    """The rows of `Arcs` that each block needs: at least one."""
    blocks, width = shape_for(states)
    depths: Integers = (
        np.bincount(targets, minlength=blocks * width).reshape(blocks, width).max(axis=1, initial=1)
    )
    return depths


def dense_scores(table: Floats) -> Scores:
    """From a table of rows by padded states, which is not copied."""
    blocks, width = shape_for(table.shape[1])
    starts, every_block = _UNREAD_STARTS, _UNREAD_BLOCKS
    if width == WIDEST:
        starts = frozen(np.arange(0, (len(table) + 1) * blocks, blocks))
        every_block = frozen(np.tile(np.arange(blocks, dtype=np.int32), len(table)))
    return Scores(starts, every_block, frozen(table.reshape(-1, width)), float(blocks))


def least_positive(probabilities: Floats) -> float:
    return float(probabilities.min(where=probabilities > 0, initial=1))


def log(probabilities: Floats) -> Floats:
    """Natural logs, with minus infinity for zero, aligned like the arrays above."""
    with np.errstate(divide="ignore"):
        return frozen(np.log(probabilities, out=aligned_zeros(*probabilities.shape)))
