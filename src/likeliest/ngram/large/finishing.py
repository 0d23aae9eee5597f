"""From smoothed partitions to the arrays of a model: what `selection` and `trie` do in memory."""

from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from likeliest._arrays import Array, Integers, offsets_from
from likeliest.ngram.intrinsics import WIDTH
from likeliest.ngram.large.columns import Column, chained, dealt, discard, written
from likeliest.ngram.large.merging import Level
from likeliest.ngram.large.partitions import Order, Partition
from likeliest.ngram.large.smoothing import Smoothed
from likeliest.ngram.large.workshop import Workshop
from likeliest.ngram.trie import ROOT, directory_part, index_type


class Arrays(NamedTuple):
    """The arrays of `Trie` and `Tables`, or a partition's part of each."""

    words: Column
    first_child: Column
    directory: Column
    suffixes: Column
    log_probabilities: Column
    backoffs: Column


class _Stage(NamedTuple):
    number: int
    level: Level
    kept_contexts: Column
    starts: Integers
    """As in `Trie`."""


def finished(
    workshop: Workshop, orders: list[Order], smoothed: list[list[Smoothed]]
) -> tuple[Arrays, Integers]:
    """The arrays, and the first node of each order."""
    folder = workshop.folder
    if thinned := any(part.size < len(part.kept) for parts in smoothed for part in parts):
        smoothed = _protected(workshop, orders, smoothed)
    starts = offsets_from([1, *(sum(part.size for part in parts) for parts in smoothed)])
    pieces, kept_contexts = [_root(folder, starts)], written(folder, np.ones(1, bool))
    suffixes: list[Column] = []
    for number, (order, parts) in enumerate(zip(orders, smoothed, strict=True), 1):
        stage = _Stage(number, order.level, kept_contexts, starts)
        firsts = (starts[number] + offsets_from([part.size for part in parts])).tolist()
        arguments = repeat(stage), order.partitions, parts, firsts, suffixes or repeat(None), repeat(thinned)
        done = workshop.map(f"Indexing order {number}", _finish, *arguments)
        discard([*suffixes, order.level.words, order.level.suffixes, kept_contexts])
        discard(column for part in parts for column in (part.log_probabilities, part.backoffs))
        discard(
            column
            for part in order.partitions
            for column in (part.children, part.senders, part.asked)
            if column
        )
        pieces += [piece for piece, _ in done]
        suffixes = order.answers([answers for _, answers in done]) if thinned else []
        kept_contexts = chained([part.kept for part in parts])
    return Arrays(*map(chained, zip(*pieces, _end(folder, starts), strict=True))), starts


def _root(folder: str, starts: Integers) -> Arrays:
    return _written(folder, starts, [0], [], [0], [ROOT], [-np.inf], [])


def _end(folder: str, starts: Integers) -> Arrays:
    size = int(starts[-1])
    return _written(folder, starts, [0] * WIDTH, [size], [0] * (size // 4 + 2 - (size + 3) // 4), [], [], [])


def _written(folder: str, starts: Integers, *values: Array | list[int] | list[float]) -> Arrays:
    nodes = index_type(int(starts[-1]))
    types: tuple[DTypeLike, ...] = np.int32, nodes, nodes, nodes, np.float32, np.float32
    return Arrays(
        *(written(folder, np.asarray(row, dtype)) for row, dtype in zip(values, types, strict=True))
    )


def _protected(
    workshop: Workshop, orders: list[Order], smoothed: list[list[Smoothed]]
) -> list[list[Smoothed]]:
    """`selection.protect_contexts`, from the top order down."""
    smoothed, parents = list(smoothed), None
    marks: list[Column] = []
    for i in range(len(orders) - 1, 0, -1):
        partitions = orders[i].partitions
        arguments = partitions, smoothed[i], repeat(parents), marks or repeat(None)
        done = workshop.map(f"Pruning order {i + 1}", _protect, *arguments)
        smoothed[i], parents = [part for part, _, _ in done], chained([column for _, column, _ in done])
        marks = dealt([column for _, _, column in done], [part.cuts for part in partitions])
    return smoothed


def _protect(
    folder: str, partition: Partition, part: Smoothed, parents: Column | None, marks: Column | None
) -> tuple[Smoothed, Column, Column]:
    """Keep the n-grams that are `parents` of kept ones, and those that longer contexts mark as their suffix.

    Also gives those two columns for the order below.
    """
    needed = np.zeros(len(part.kept), bool) if parents is None else parents[partition.nodes]
    if marks is not None:
        needed[partition.suffixes_here()[marks[:]]] = True
    kept = part.kept[:] | needed
    has_child = np.diff(offsets_from(kept)[partition.bounds()]) > 0
    part = part._replace(kept=written(folder, kept), size=int(np.count_nonzero(kept)))
    return part, written(folder, has_child), written(folder, needed[partition.senders[:]])


def _finish(
    folder: str,
    stage: _Stage,
    partition: Partition,
    part: Smoothed,
    first: int,
    answers: Column | None,
    thinned: bool,
) -> tuple[Arrays, Column]:
    """The kept n-grams become the nodes from `first` on.

    In a `thinned` model, this also tells the next order which node now stands for each of its suffixes.
    """
    words, bounds = stage.level.words[partition.nodes], partition.bounds() + first
    log_probabilities, backoffs = part.log_probabilities[:], part.backoffs[:]
    if answers is None:
        suffixes = stage.level.suffixes[partition.nodes] + stage.starts[stage.number - 1]
    else:
        suffixes = partition.received(answers)
    stand_ins = suffixes[:0]
    if thinned:
        kept, contexts = part.kept[:], stage.kept_contexts[partition.contexts]
        nodes = offsets_from(kept) + first
        stand_ins = np.where(kept, nodes[:-1], suffixes)[partition.suffixes_here()]
        bounds, backoffs = nodes[bounds - first][np.append(contexts, True)], backoffs[contexts]
        words, suffixes, log_probabilities = words[kept], suffixes[kept], log_probabilities[kept]
    if stage.number == 1:
        backoffs[ROOT] = 0
    directory = directory_part(words, bounds, int(stage.starts[2]) - 1)
    columns = words, bounds[:-1], directory, suffixes, log_probabilities, backoffs
    return _written(folder, stage.starts, *columns), written(folder, stand_ins)
