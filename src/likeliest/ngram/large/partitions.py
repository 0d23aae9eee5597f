"""Cuts each order into partitions of whole contexts, and routes each n-gram to the partition of its suffix.

Continuation counts go down those routes, and the lower order's probabilities come back up them.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise, repeat
from typing import NamedTuple

import numpy as np

from likeliest._arrays import Array, Integers, offsets_from
from likeliest.ngram.building import grouped
from likeliest.ngram.large.columns import Column, dealt, discard, returned, written
from likeliest.ngram.large.merging import Level
from likeliest.ngram.large.workshop import Workshop

_NODE_BYTES = 80


class Partition(NamedTuple):
    """Neighbouring contexts and all their n-grams."""

    contexts: slice
    nodes: slice
    children: Column
    """For each context, its number of n-grams."""
    senders: Column
    """The n-grams, counted from the first, in the order of the partitions that hold their suffixes."""
    cuts: Integers
    """Where the senders to each of those partitions start."""
    asked: Column | None = None
    """The suffix of each n-gram of the next order that has it here. None at the top order."""

    def bounds(self) -> Integers:
        return offsets_from(self.children[:])

    def suffixes_here(self) -> Integers:
        """`asked`, counted from the first n-gram of this partition."""
        return np.zeros(0, np.int64) if self.asked is None else self.asked[:] - self.nodes.start

    def received(self, answers: Column) -> Array:
        """For each n-gram, what the partition of its suffix answered."""
        values = np.empty(len(answers), answers.dtype)
        values[self.senders[:]] = answers[:]
        return values


class Order(NamedTuple):
    level: Level
    partitions: list[Partition]
    openers: slice
    """The n-grams that start with <s>."""

    def answers(self, columns: Sequence[Column]) -> list[Column]:
        """From each partition's answers to what it was asked, those for each partition of the next order."""
        questions = [part.asked for part in self.partitions if part.asked is not None]
        return returned(columns, questions) if questions else []


def partitioned(workshop: Workshop, levels: Iterable[Level], begin: int) -> list[Order]:
    orders: list[Order] = []
    for level in levels:
        if orders:
            orders.append(_next_order(workshop, level, orders[-1], len(orders) + 1))
        else:
            words = len(level.words)
            children, senders = (written(workshop.folder, np.array(row, np.int64)) for row in ([words], []))
            whole = Partition(slice(0, 1), slice(0, words), children, senders, np.zeros(1, np.int64))
            orders.append(Order(level, [whole], slice(begin, begin + 1)))
        discard([level.contexts])
    return orders


def _next_order(workshop: Workshop, level: Level, lower: Order, number: int) -> Order:
    """Also tells the partitions of the lower order what they are asked."""
    nodes, contexts = len(level.words), len(lower.level.words)
    size = workshop.share(nodes + contexts, _NODE_BYTES)
    inner = {*map(level.contexts.at, range(size, nodes, size)), *range(size, contexts, size)} - {0}
    context_cuts = [0, *sorted(inner), contexts]
    spans = _spans(context_cuts), _spans(map(level.contexts.search, context_cuts))
    ends = np.array([part.nodes.stop for part in lower.partitions], level.suffixes.dtype)
    results = workshop.map(f"Linking order {number}", _route, repeat(level), *spans, repeat(ends))
    partitions, questions = zip(*results, strict=True)
    for i, asked in enumerate(dealt(questions, [part.cuts for part in partitions])):
        lower.partitions[i] = lower.partitions[i]._replace(asked=asked)
    openers = slice(level.contexts.search(lower.openers.start), level.contexts.search(lower.openers.stop))
    return Order(level, list(partitions), openers)


def _spans(cuts: Iterable[int]) -> list[slice]:
    return [slice(*pair) for pair in pairwise(cuts)]


def _route(
    folder: str, level: Level, contexts: slice, nodes: slice, ends: Integers
) -> tuple[Partition, Column]:
    children = np.bincount(level.contexts[nodes] - contexts.start, minlength=contexts.stop - contexts.start)
    suffixes = level.suffixes[nodes]
    cuts, senders = grouped(ends.searchsorted(suffixes, "right").astype(np.int32), len(ends))
    columns = written(folder, children.astype(np.uint32)), written(folder, senders)
    return Partition(contexts, nodes, *columns, cuts), written(folder, suffixes[senders])
