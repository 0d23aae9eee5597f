"""A lattice's arcs as flat arrays, and how loose arcs are trimmed and put in order."""

from typing import Any, NamedTuple, TypeVar

import numpy as np

from likeliest._arrays import Array, Floats, Integers, frozen, offsets_from
from likeliest._jit import inline, kernel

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
    """Arcs in any order, between nodes that are numbered from 0."""

    source: Integers
    target: Integers
    label: Integers
    acoustic: Floats
    language: Floats

    def take(self, chosen: Array) -> "Arcs":
        return Arcs._make(column[chosen] for column in self)

    def joined(self, other: "Arcs") -> "Arcs":
        return Arcs._make(map(np.concatenate, zip(self, other, strict=True)))

    @classmethod
    def of(cls, source: Any, target: Any, label: Any, acoustic: Any = 0.0, language: Any = 0.0) -> "Arcs":
        """A single value stands for that value on every arc."""
        columns = np.broadcast_arrays(np.atleast_1d(source), target, label, acoustic, language)
        return cls(*map(frozen, columns, [np.int32, np.int32, np.int32, np.float64, np.float64]))


def grouped(keys: Integers, key_count: int) -> tuple[Integers, Integers]:
    """A stable counting sort: the offsets of each key's group, and the indices in order of key."""
    first = offsets_from(np.bincount(keys, minlength=key_count))
    order = np.empty(len(keys), np.int32)
    _deal(frozen(keys, np.int32), first.copy(), order)
    return first, order


@kernel
def _deal(keys: Integers, places: Integers, order: Integers) -> None:
    for i in range(len(keys)):
        order[places[keys[i]]] = i
        places[keys[i]] += 1


def _walk(tails: Integers, heads: Integers, roots: Integers, waiting: Integers) -> Integers:
    """The roots, then each node once `waiting` of the arcs into it have been followed."""
    first, order = grouped(tails, len(waiting))
    queue = np.empty(len(waiting), np.int64)
    queue[: len(roots)], waiting[roots] = roots, 0
    return queue[: _visit(first, heads[order].astype(np.int32, copy=False), waiting, queue, len(roots))]


@kernel
def _visit(first: Integers, heads: Integers, waiting: Integers, queue: Integers, size: int) -> int:
    done = 0
    while done < size:
        for arc in range(first[queue[done]], first[queue[done] + 1]):
            waiting[heads[arc]] -= 1
            if waiting[heads[arc]] == 0:
                queue[size] = heads[arc]
                size += 1
        done += 1
    return size


def reachable(tails: Integers, heads: Integers, root: int, node_count: int) -> Array:
    """Whether a path leads from the root to each node."""
    found = np.zeros(node_count, bool)
    found[_walk(tails, heads, np.array([root]), np.ones(node_count, np.int64))] = True
    return found


def topological_order(source: Integers, target: Integers, nodes: Array) -> Integers:
    """The nodes of a mask, each after all its sources. Those on or behind a cycle are left out."""
    if (source < target).all():
        return np.flatnonzero(nodes)
    waiting = np.bincount(target, minlength=len(nodes))
    return _walk(source, target, np.flatnonzero(nodes & (waiting == 0)), waiting)


def summed_from(arcs: Arcs, lengths: Integers, root: int, node_count: int) -> Integers:
    """For each node, the total length of some path to it from the root, or 0 if there is none."""
    order = _walk(arcs.source, arcs.target, np.array([root]), np.ones(node_count, np.int64))
    rank = np.full(node_count, node_count)
    rank[order] = np.arange(len(order))
    onward = np.flatnonzero((rank[arcs.source] < rank[arcs.target]) & (rank[arcs.target] < node_count))
    parents, sums = np.full(node_count, root), np.zeros(node_count, np.int64)
    arc_into = np.full(node_count, -1)
    arc_into[arcs.target[onward]] = onward
    parents[order[1:]], sums[order[1:]] = arcs.source[arc_into[order[1:]]], lengths[arc_into[order[1:]]]
    while (parents != root).any():  # Each round doubles how far back the sums reach.
        sums, parents = sums + sums[parents], parents[parents]
    return sums


def on_paths(arcs: Arcs, start: int, final: int, node_count: int) -> tuple[Arcs, Array]:
    """The arcs that lie on a path from start to final, and a mask of the nodes that do."""
    live = reachable(arcs.source, arcs.target, start, node_count)
    live &= reachable(arcs.target, arcs.source, final, node_count)
    return arcs if live.all() else arcs.take(np.flatnonzero(live[arcs.source] & live[arcs.target])), live


def renumbered(arcs: Arcs, order: Integers) -> Graph:
    """The graph whose node i is node `order[i]` of these arcs."""
    numbers = np.empty(order.max() + 1, np.int32)
    numbers[order] = np.arange(len(order))
    arcs = arcs._replace(source=numbers[arcs.source], target=numbers[arcs.target])
    first, by_target = grouped(arcs.target, len(order))
    return Graph.of(first, *arcs.take(by_target))


def subgraph(graph: Graph, chosen: Array) -> tuple[Graph, Integers]:
    """The paths that use only the chosen arcs, of which there must be one, and each node's old number."""
    arcs, live = on_paths(Arcs(*graph[1:]).take(chosen), 0, graph.node_count - 1, graph.node_count)
    nodes = np.flatnonzero(live)
    return renumbered(arcs, nodes), nodes


@inline
def empty_list(like: Item) -> list[Item]:
    """A kernel must know the type of a list's items from the start."""
    items = [like]
    items.pop()
    return items


def enlarged(table: Table, size: int) -> Table:
    """A named tuple of arrays, copied into arrays of this size, for a kernel that has run out of room."""
    columns = [np.empty(size, column.dtype) for column in table]
    for new, old in zip(columns, table, strict=True):
        new[: len(old)] = old
    return type(table)(*columns)
