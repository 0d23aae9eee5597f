"""A lattice's arcs as flat arrays."""

from typing import Any, NamedTuple, TypeVar

import numpy as np

from likeliest._arrays import Array, Floats, Integers, frozen, offsets_from
from likeliest._jit import borrowing, inline, kernel

NO_WORD = -1

Item = TypeVar("Item")
Table = TypeVar("Table", bound=tuple[Any, ...])


class Graph(NamedTuple):
    """Arcs in topological order. Node 0 is the start, the last node is the end, and every arc is on a path.

    `source < target` on every arc, and arcs are sorted by target: those into node n are
    `first[n]:first[n + 1]`. `label` numbers a word or is `NO_WORD`. Scores are finite, unscaled natural logs.
    """

    first: Integers
    source: Integers
    target: Integers
    label: Integers
    acoustic: Floats
    language: Floats

    @property
    def node_count(self) -> int:
        return len(self.first) - 1

    @classmethod
    def of(cls, *columns: Array) -> "Graph":
        return cls(*map(frozen, columns, [np.int64, np.int32, np.int32, np.int32, np.float64, np.float64]))


class Arcs(NamedTuple):
    """Arcs in any order, between nodes that are numbered from 0. Kernels take them as `of` makes them."""

    source: Integers
    target: Integers
    label: Integers
    acoustic: Floats
    language: Floats

    def take(self, chosen: Array) -> "Arcs":
        return Arcs.of(*(column[chosen] for column in self))

    def joined(self, other: "Arcs") -> "Arcs":
        return Arcs.of(*map(np.concatenate, zip(self, other, strict=True)))

    @classmethod
    def of(cls, source: Any, target: Any, label: Any, acoustic: Any = 0.0, language: Any = 0.0) -> "Arcs":
        """After `source`, a single value stands for that value on every arc."""
        columns = source, target, label, acoustic, language
        whole = (np.full(len(source), c) if isinstance(c, int | float | np.number) else c for c in columns)
        return cls(*map(frozen, whole, [np.int32, np.int32, np.int32, np.float64, np.float64]))


def densely_numbered(nodes: Integers) -> tuple[Integers, int]:
    """The nodes, in the same order, with no number far above their count; and a count that all are below."""
    if (highest := int(nodes.max())) <= 2 * len(nodes):
        return nodes, highest + 1
    distinct, numbers = np.unique(nodes, return_inverse=True)
    return numbers, len(distinct)


def grouped(keys: Integers, key_count: int) -> tuple[Integers, Integers]:
    """A stable counting sort: the offsets of each key's group, and the indices in order of key."""
    first = offsets_from(np.bincount(keys, minlength=key_count))
    order = np.empty(len(keys), np.int32)
    _deal(frozen(keys, np.int32), first.copy(), order)
    return first, order


@borrowing
@kernel
def _deal(keys: Integers, places: Integers, order: Integers) -> None:
    for i in range(len(keys)):
        order[places[keys[i]]] = i
        places[keys[i]] += 1


def enlarged(table: Table, size: int) -> Table:
    """A named tuple of arrays, copied into arrays of this size, for a kernel that has run out of room."""
    columns = [np.empty(size, column.dtype) for column in table]
    for new, old in zip(columns, table, strict=True):
        new[: len(old)] = old
    return type(table)(*columns)


@inline
def empty_list(like: Item) -> list[Item]:
    """A kernel must know the type of a list's items from the start."""
    items = [like]
    items.pop()
    return items
