"""Trims loose arcs to those that lie on a path, and puts them in topological order."""

from typing import NamedTuple

import numpy as np

from likeliest._arrays import Array, Integers, frozen
from likeliest._jit import borrowing, kernel
from likeliest.lattice.graph import Arcs, Graph

_NONE = -1
# The rows of a walk's table, which has a column for each node.
_WAITING, _QUEUE, _FIRST_ARC = range(3)


class Arranged(NamedTuple):
    """A graph, and the old number of each of its nodes."""

    graph: Graph
    nodes: Integers


def arranged(arcs: Arcs, usable: Array, start: int, final: int, node_count: int) -> Arranged | None:
    """The paths over the usable arcs, or None if there is none or a cycle. `usable` is cut down to them.

    Nodes that are in order stay so, and so do the arcs into one node.
    """
    table, links = np.empty((3, node_count), np.int32), np.empty(len(usable), np.int32)
    size = _order_paths(arcs.source, arcs.target, usable, int(start), int(final), table, links)
    return renumbered(arcs, usable, table[_QUEUE, :size], node_count) if size else None


def renumbered(arcs: Arcs, usable: Array, nodes: Integers, node_count: int) -> Arranged:
    """The graph of the usable arcs, whose node i is their node `nodes[i]`."""
    size, first = np.count_nonzero(usable), np.zeros(len(nodes) + 1, np.int64)
    numbers, scores = np.empty((3, size), np.int32), np.empty((2, size))
    _renumber(arcs, usable, nodes, np.empty(node_count, np.int32), first, numbers, scores)
    numbers, scores = frozen(numbers), frozen(scores)
    return Arranged(Graph(frozen(first), numbers[0], numbers[1], numbers[2], scores[0], scores[1]), nodes)


def subgraph(graph: Graph, chosen: Array) -> Arranged:
    """The paths that use only the chosen arcs, of which there must be one."""
    found = arranged(Arcs(*graph[1:]), chosen, 0, graph.node_count - 1, graph.node_count)
    assert found is not None
    return found


def reached(arcs: Arcs, usable: Array, root: int, node_count: int) -> Integers:
    """The nodes to which usable arcs lead from the root, breadth first."""
    table = np.ones((3, node_count), np.int32)
    table[_WAITING, root] = 0
    return _walked(arcs, usable, table)


def topological_order(arcs: Arcs, usable: Array, nodes: Array) -> Integers:
    """The nodes of a mask, each after all its sources. Those on or behind a cycle are left out."""
    table = np.empty((3, len(nodes)), np.int32)
    table[_WAITING] = np.bincount(arcs.target[usable], minlength=len(nodes)) + ~nodes
    return _walked(arcs, usable, table)


def summed_from(arcs: Arcs, lengths: Integers, root: int, node_count: int) -> Integers:
    """For each node, the total length of some path to it from the root, or 0 if there is none."""
    table, sums = np.ones((3, node_count), np.int32), np.full(node_count, -1, np.int64)
    table[_WAITING, root] = sums[root] = 0
    usable, links = np.ones(len(lengths), bool), np.empty(len(lengths), np.int32)
    size = _walk(arcs.source, arcs.target, usable, table, links)
    _sum_along(arcs.target, lengths.astype(np.int64), table, links, size, sums)
    return np.maximum(sums, 0)


def _walked(arcs: Arcs, usable: Array, table: Integers) -> Integers:
    return table[_QUEUE, : _walk(arcs.source, arcs.target, usable, table, np.empty(len(usable), np.int32))]


@borrowing
@kernel
def _walk(tails: Integers, heads: Integers, usable: Array, table: Integers, links: Integers) -> int:
    """Queue each node once as many arcs into it have been followed as it waits for. Returns how many."""
    waiting, queue, first_arc, size = table[_WAITING], table[_QUEUE], table[_FIRST_ARC], 0
    for node in range(len(waiting)):
        first_arc[node], queue[size] = _NONE, node
        size += waiting[node] == 0
    for arc in range(len(usable) - 1, -1, -1):
        if usable[arc]:
            links[arc], first_arc[tails[arc]] = first_arc[tails[arc]], arc
    done = 0
    while done < size:
        arc = first_arc[queue[done]]
        while arc != _NONE:
            waiting[heads[arc]] -= 1
            if waiting[heads[arc]] == 0:
                queue[size] = heads[arc]
                size += 1
            arc = links[arc]
        done += 1
    return size


@borrowing
@kernel
def _keep_reached(
    tails: Integers, heads: Integers, usable: Array, root: int, table: Integers, links: Integers
) -> int:
    """Keep the arcs that can be reached from the root. Returns the number of nodes, which wait no more."""
    waiting = table[_WAITING]
    for node in range(len(waiting)):
        waiting[node] = node != root
    size = _walk(tails, heads, usable, table, links)
    for arc in range(len(usable)):
        usable[arc] &= waiting[tails[arc]] <= 0
    return size


@borrowing
@kernel
def _order_paths(
    source: Integers,
    target: Integers,
    usable: Array,
    start: int,
    final: int,
    table: Integers,
    links: Integers,
) -> int:
    """Queue the nodes of all paths in order. Returns how many, or 0 if there is no path or a cycle."""
    waiting, in_order = table[_WAITING], True
    _keep_reached(target, source, usable, final, table, links)
    if waiting[start] > 0:
        return 0
    size = _keep_reached(source, target, usable, start, table, links)
    for node in range(len(waiting)):
        waiting[node] = waiting[node] > 0
    for arc in range(len(usable)):
        in_order &= source[arc] < target[arc] or not usable[arc]
    for arc in range(0 if in_order else len(usable)):
        waiting[target[arc]] += usable[arc]
    # Where the numbers are in order no node on a path waits, and no arc need be followed.
    return (
        size if _walk(source, target, usable[: 0 if in_order else len(usable)], table, links) == size else 0
    )


@borrowing
@kernel
def _renumber(
    arcs: Arcs, usable: Array, nodes: Integers, new: Integers, first: Integers, numbers: Array, scores: Array
) -> None:
    """A counting sort by target, in which `first[n]` runs from the end of node n's arcs to their start."""
    for node in range(len(nodes)):
        new[nodes[node]] = node
    for arc in range(len(usable)):
        if usable[arc]:
            first[new[arcs.target[arc]]] += 1
    for node in range(len(nodes)):
        first[node + 1] += first[node]
    for arc in range(len(usable) - 1, -1, -1):
        if usable[arc]:
            target = new[arcs.target[arc]]
            place = first[target] = first[target] - 1
            numbers[0, place], numbers[1, place] = new[arcs.source[arc]], target
            numbers[2, place] = arcs.label[arc]
            scores[0, place], scores[1, place] = arcs.acoustic[arc], arcs.language[arc]


@borrowing
@kernel
def _sum_along(
    target: Integers, lengths: Integers, table: Integers, links: Integers, size: int, sums: Integers
) -> None:
    for place in range(size):
        node = table[_QUEUE, place]
        arc = table[_FIRST_ARC, node]
        while arc != _NONE:
            if sums[target[arc]] < 0:
                sums[target[arc]] = sums[node] + lengths[arc]
            arc = links[arc]
