"""Passes over an acyclic graph: the best path, total mass, posteriors and pruning. All logs are natural."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from likeliest._arrays import Array, Floats, Integers, frozen
from likeliest._jit import borrowing, inline, kernel
from likeliest.lattice.graph import NO_WORD, Graph
from likeliest.lattice.results import Scales
from likeliest.lattice.stacks import heap_put, heap_take, new_stack

_ARCS_A_CALL = 2**24


class Viterbi(NamedTuple):
    """For each node, the log weight of the best path to it and that path's last arc."""

    scores: Floats
    last_arc: Integers

    def arcs(self, graph: Graph) -> Integers:
        """The best path to the end."""
        path = np.empty(graph.node_count, np.int64)
        return path[_trace_back(graph.source, self.last_arc, path) :]


class Forward(NamedTuple):
    """The log mass of all paths to each node, and each arc's share of the mass at its target."""

    scores: Floats
    shares: Floats


def log_weights(graph: Graph, scales: Scales) -> Floats:
    weights = np.empty(len(graph.label))
    _weigh(graph, scales, weights)
    return frozen(weights)


@borrowing
@inline
def log_weight(scales: Scales, label: int, acoustic: float, language: float) -> float:
    score = scales.acoustic_scale * acoustic + scales.lm_scale * language
    return score - scales.word_penalty * (label != NO_WORD)


@borrowing
@kernel
def _weigh(graph: Graph, scales: Scales, weights: Floats) -> None:
    for arc in range(len(weights)):
        weights[arc] = log_weight(scales, graph.label[arc], graph.acoustic[arc], graph.language[arc])


def viterbi(graph: Graph, weights: Floats) -> Viterbi:
    """Of arcs that tie, the first wins."""
    best = Viterbi(np.zeros(graph.node_count), np.zeros(graph.node_count, np.int64))
    _viterbi(graph.first, graph.source, weights, *best)
    return best


@borrowing
@kernel
def _viterbi(first: Integers, source: Integers, weights: Floats, scores: Floats, last_arc: Integers) -> None:
    for node in range(1, len(scores)):
        best, best_arc = -np.inf, 0
        for arc in range(first[node], first[node + 1]):
            score = scores[source[arc]] + weights[arc]
            if score > best:
                best, best_arc = score, arc
        scores[node], last_arc[node] = best, best_arc


@borrowing
@kernel
def _trace_back(source: Integers, last_arc: Integers, path: Integers) -> int:
    node, place = len(last_arc) - 1, len(path)
    while node > 0:
        place -= 1
        path[place] = last_arc[node]
        node = source[last_arc[node]]
    return place


def best_labels_under(graph: Graph, scales: Floats) -> Iterator[bytes]:
    """For each row of three scales, the int32 labels of the best path's words."""
    weights, path = np.empty(len(graph.label)), np.empty(graph.node_count, np.int64)
    best = Viterbi(np.zeros(graph.node_count), np.zeros(graph.node_count, np.int64))
    step = 1 + _ARCS_A_CALL // (len(weights) + 1)
    for first in range(0, len(scales), step):
        rows = scales[first : first + step]
        labels, ends = np.empty(len(rows) * len(path), np.int32), np.zeros(len(rows) + 1, np.int64)
        _best_labels(graph, rows, weights, best, path, labels, ends)
        joined = labels[: ends[-1]].tobytes()
        yield from [joined[start:end] for start, end in pairwise((ends * labels.itemsize).tolist())]


@borrowing
@kernel
def _best_labels(
    graph: Graph,
    scales: Floats,
    weights: Floats,
    best: Viterbi,
    path: Integers,
    labels: Integers,
    ends: Integers,
) -> None:
    end = 0
    for row in range(len(scales)):
        _weigh(graph, Scales(scales[row, 0], scales[row, 1], scales[row, 2]), weights)
        _viterbi(graph.first, graph.source, weights, best.scores, best.last_arc)
        for place in range(_trace_back(graph.source, best.last_arc, path), len(path)):
            labels[end] = graph.label[path[place]]
            end += labels[end] != NO_WORD
        ends[row + 1] = end


def forward(graph: Graph, weights: Floats) -> Forward:
    summed = Forward(np.zeros(graph.node_count), np.empty(len(weights)))
    _forward(graph.first, graph.source, weights, *summed)
    return summed


@borrowing
@kernel
def _forward(first: Integers, source: Integers, weights: Floats, scores: Floats, shares: Floats) -> None:
    for node in range(1, len(scores)):
        largest, total = -np.inf, 0.0
        for arc in range(first[node], first[node + 1]):
            shares[arc] = scores[source[arc]] + weights[arc]
            largest = max(largest, shares[arc])
        for arc in range(first[node], first[node + 1]):
            shares[arc] = math.exp(shares[arc] - largest)
            total += shares[arc]
        for arc in range(first[node], first[node + 1]):
            shares[arc] /= total
        scores[node] = largest + math.log(total)


def posteriors(graph: Graph, shares: Floats) -> Floats:
    """The probability that a path takes each arc: the end's mass of 1, handed back along the shares."""
    result = np.empty(len(shares))
    _hand_back(graph.source, graph.target, shares, np.zeros(graph.node_count), result)
    return result


@borrowing
@kernel
def _hand_back(source: Integers, target: Integers, shares: Floats, masses: Floats, result: Floats) -> None:
    masses[-1] = 1.0
    for arc in range(len(shares) - 1, -1, -1):
        result[arc] = shares[arc] * masses[target[arc]]
        masses[source[arc]] += result[arc]


def within_beam(graph: Graph, weights: Floats, best: Viterbi, beam: float) -> Array:
    """Whether each arc is on a path whose log weight is at most `beam` below the best."""
    # Summing losses, not scores, gives the arcs of the best path exactly zero, whatever the rounding.
    losses = best.scores[graph.target] - (best.scores[graph.source] + weights)
    _add_later_losses(graph.source, graph.target, losses, np.full(graph.node_count, np.inf))
    return losses <= beam


@borrowing
@kernel
def _add_later_losses(source: Integers, target: Integers, losses: Floats, least: Floats) -> None:
    least[-1] = 0.0
    for arc in range(len(losses) - 1, -1, -1):
        losses[arc] += least[target[arc]]
        least[source[arc]] = min(least[source[arc]], losses[arc])


def sentence_mass(graph: Graph, weights: Floats, labels: Integers) -> float:
    """The log mass of the paths that spell these labels. The graph may have cycles with words."""
    masses = np.full((2, graph.node_count), -np.inf)
    return _sentence_mass(graph, weights, frozen(labels, np.int32), masses, new_stack(masses.size))


@borrowing
@kernel
def _sentence_mass(
    graph: Graph, weights: Floats, labels: Integers, masses: Floats, pending: Integers
) -> float:
    """Walks back from the end. The heap's keys give the latest position first, and in it the latest node."""
    node_count = masses.shape[1]
    masses[len(labels) % 2, -1] = 0.0
    heap_put(pending, -(len(labels) * node_count + node_count - 1))
    while pending[0]:
        position, node = divmod(-heap_take(pending), node_count)
        mass, masses[position % 2, node] = masses[position % 2, node], -np.inf
        if position == 0 and node == 0:
            return float(mass)
        wanted = labels[position - 1] if position else NO_WORD
        for arc in range(graph.first[node], graph.first[node + 1]):
            if graph.label[arc] == wanted or graph.label[arc] == NO_WORD:
                before, source = position - (graph.label[arc] != NO_WORD), graph.source[arc]
                if masses[before % 2, source] == -np.inf:
                    heap_put(pending, -(before * node_count + source))
                masses[before % 2, source] = _log_add(masses[before % 2, source], mass + weights[arc])
    return -np.inf


@borrowing
@inline
def _log_add(old: float, new: float) -> float:
    return new if old == -np.inf else max(old, new) + math.log1p(math.exp(-abs(old - new)))
