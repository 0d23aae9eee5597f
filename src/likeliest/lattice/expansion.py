"""Passes over a rescored lattice: one stores all its arcs, and two find only those near the best path."""

from typing import NamedTuple

import numpy as np

from likeliest import limits
from likeliest._arrays import Floats, Integers
from likeliest._jit import borrowing, inline, kernel
from likeliest.errors import InputError
from likeliest.lattice.graph import Arcs, Graph, enlarged
from likeliest.lattice.paths import log_weight
from likeliest.lattice.results import Scales
from likeliest.lattice.stepping import Copies, Input, Scratch, copy_node, new_arc_count

_ARCS_A_CALL = 2**22
# Room for this many copies of each arc is reserved at first. Memory that is not written costs nothing.
_FIRST_ROOM = 128
_MOST_FIRST_ROOM = 2**23


class Expansion(NamedTuple):
    """Either `arcs` has every arc, or it is empty and `copies.score` is set."""

    given: Input
    scales: Scales
    first_copy: Integers
    copies: Copies
    arcs: Arcs
    scratch: Scratch

    @property
    def copy_count(self) -> int:
        return int(self.first_copy[-1])

    def graph(self) -> Graph:
        """Its language scores may be minus infinity."""
        first = self.copies.first[: self.copy_count + 1]
        size = int(first[-1])
        return Graph.of(first, *[column[:size] for column in self.arcs])


def expanded(given: Input, begin_state: int, scales: Scales | None = None) -> Expansion | None:
    """With scales, no arcs are stored, and the answer is None if the model gives one probability zero."""
    graph, node = given.graph, 1
    size = min(_FIRST_ROOM * len(graph.label), _MOST_FIRST_ROOM, limits.LATTICE_ARCS)
    first_copy = np.zeros(graph.node_count + 1, np.int64)
    copies = Copies(np.empty(size + 2, np.int64), np.empty(size + 2, np.int64), np.empty(size + 2))
    first_copy[1], copies.state[0], copies.first[:2], copies.score[0] = 1, begin_state, 0, 0.0
    arcs, scratch = _room_for(0 if scales else size), Scratch.of(min(size, 2**12), graph)
    while True:
        found = Expansion(given, scales or Scales(), first_copy, copies, arcs, scratch)
        node, wanted = _copy_nodes(found, node, limits.LATTICE_ARCS)
        if node == graph.node_count or wanted < 0:
            return None if wanted < 0 else found
        if (total := copies.first[first_copy[node]] + wanted) > limits.LATTICE_ARCS:
            cause = f"rescoring needs more arcs than the limit of {limits.LATTICE_ARCS:,}"
            raise InputError(cause, "prune the lattice first, or use a model of lower order")
        if not scales and total > len(arcs.label):
            arcs = enlarged(arcs, min(4 * total, limits.LATTICE_ARCS))
        if (most := first_copy[node] + wanted + 1) > len(copies.state):
            copies = enlarged(copies, min(4 * most, limits.LATTICE_ARCS + 2))
        if wanted > len(scratch.copy):
            scratch = Scratch.of(wanted + min(wanted, _ARCS_A_CALL), graph)


def _room_for(size: int) -> Arcs:
    ends = np.empty(size, np.int32), np.empty(size, np.int32)
    return Arcs(*ends, np.empty(size, np.int32), np.empty(size), np.empty(size))


@borrowing
@kernel
def _copy_nodes(found: Expansion, node: int, most_arcs: int) -> tuple[int, int]:
    """Copy nodes from this one on. Returns the first that was not copied, and how many arcs it needs."""
    first_copy, copies, stores = found.first_copy, found.copies, len(found.arcs.label) > 0
    pause = copies.first[first_copy[node]] + _ARCS_A_CALL + len(found.scratch.copy)
    room = min(len(found.arcs.label) if stores else most_arcs, pause)
    while node < len(first_copy) - 1:
        wanted = new_arc_count(found.given.graph, node, first_copy)
        fits = wanted <= len(found.scratch.copy) and first_copy[node] + wanted < len(copies.state)
        if not fits or copies.first[first_copy[node]] + wanted > room:
            return node, wanted
        copy_node(found.given, node, first_copy, copies, found.scratch)
        if stores:
            _write_arcs(found, node, found.arcs, copies.first[0])
        elif not _score_copies(found, node):
            return node, -1
        node += 1
    return node, 0


@borrowing
@kernel
def _write_arcs(found: Expansion, node: int, arcs: Arcs, skipped: int) -> None:
    """A counting sort by copy, which leaves out `skipped` places before the node's."""
    graph, first_copy, scratch, places = (
        found.given.graph,
        found.first_copy,
        found.scratch,
        found.copies.first,
    )
    count, start = np.uint64(0), places[first_copy[node]]
    for arc in range(graph.first[node], graph.first[node + 1]):
        label, acoustic = graph.label[arc], graph.acoustic[arc]
        for source in range(first_copy[graph.source[arc]], first_copy[graph.source[arc] + 1]):
            target = np.uint64(scratch.copy[count])
            new = np.uint64(places[target] - skipped)
            places[target] += 1
            arcs.source[new], arcs.target[new], arcs.label[new] = source, target, label
            arcs.acoustic[new], arcs.language[new] = acoustic, scratch.language[count]
            count += np.uint64(1)
    for copy in range(first_copy[node], first_copy[node + 1]):  # Each place has run on to the next one's.
        start, places[copy] = places[copy], start


@borrowing
@inline
def _score_copies(found: Expansion, node: int) -> bool:
    """One step of Viterbi's algorithm. Returns whether every arc is possible."""
    graph, first_copy, scratch, scores = (
        found.given.graph,
        found.first_copy,
        found.scratch,
        found.copies.score,
    )
    count, possible = np.uint64(0), True
    for copy in range(first_copy[node], first_copy[node + 1]):
        scores[copy] = -np.inf
    for arc in range(graph.first[node], graph.first[node + 1]):
        label, acoustic = graph.label[arc], graph.acoustic[arc]
        for source in range(first_copy[graph.source[arc]], first_copy[graph.source[arc] + 1]):
            target, language = np.uint64(scratch.copy[count]), scratch.language[count]
            score = scores[np.uint64(source)] + log_weight(found.scales, label, acoustic, language)
            scores[target] = max(scores[target], score)
            possible &= language > -np.inf
            count += np.uint64(1)
    return possible


class Near(NamedTuple):
    """Some arcs of a rescored lattice, in order, and the number of each among all its arcs."""

    source: Integers
    target: Integers
    label: Integers
    acoustic: Floats
    language: Floats
    number: Integers


def within_beam(found: Expansion, beam: float) -> Near:
    """The arcs on paths at most `beam` below the best."""
    losses = np.full(found.copy_count, np.inf)
    losses[-1] = 0.0
    found = found._replace(arcs=_room_for(len(found.scratch.copy)))
    near, size, node = Near(*_room_for(0), np.empty(0, np.int64)), 0, len(found.first_copy) - 2
    while node > 0:
        if size + len(found.scratch.copy) > len(near.label):
            near = enlarged(near, 2 * size + len(found.scratch.copy) + 4096)
        node, size = _retrace(found, beam, losses, near, node, size)
    return Near._make(column[:size][::-1] for column in near)


@borrowing
@kernel
def _retrace(
    found: Expansion, beam: float, losses: Floats, near: Near, node: int, size: int
) -> tuple[int, int]:
    """From this node back, make again the arcs into each node that has a copy within the beam."""
    first_copy, copies, arcs, work = found.first_copy, found.copies, found.arcs, 0
    while node > 0 and work < _ARCS_A_CALL and size + len(arcs.label) <= len(near.label):
        least = np.inf
        for copy in range(first_copy[node], first_copy[node + 1]):
            least = min(least, losses[copy])
        if least <= beam:
            skipped, end = copies.first[first_copy[node]], copies.first[first_copy[node + 1]]
            for slot in range(min(4 * (end - skipped) + 16, len(found.scratch.table))):
                found.scratch.table[slot] = 0
            copy_node(found.given, node, first_copy, copies, found.scratch)
            _write_arcs(found, node, arcs, skipped)
            for i in range(end - skipped - 1, -1, -1):
                source, target, label = arcs.source[i], arcs.target[i], arcs.label[i]
                weight = log_weight(found.scales, label, arcs.acoustic[i], arcs.language[i])
                loss = losses[target] + (copies.score[target] - (copies.score[source] + weight))
                if loss <= beam:
                    losses[source] = min(losses[source], loss)
                    near.source[size], near.target[size], near.label[size] = source, target, label
                    near.acoustic[size], near.language[size] = arcs.acoustic[i], arcs.language[i]
                    near.number[size] = skipped + i
                    size += 1
            work += end - skipped
        node -= 1
    return node, size
