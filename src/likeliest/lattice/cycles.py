"""The best path, total mass and posteriors of a small graph with cycles, by relaxation and linear algebra."""

import math

import numpy as np

from likeliest._arrays import Floats
from likeliest.errors import InputError
from likeliest.lattice.bounds import has_time
from likeliest.lattice.graph import Graph
from likeliest.lattice.nbest import nbest
from likeliest.lattice.paths import Viterbi, sentence_mass
from likeliest.lattice.sentence import Found

# A cycle that costs less than this for each arc counts as free: rounding could send a search round it.
_LEAST_COST = 1e-7
_MOST_LISTED = 4096


def viterbi(graph: Graph, weights: Floats, cycle: str) -> Viterbi:
    """Bellman and Ford's algorithm."""
    if _relaxed(graph, weights + _LEAST_COST) is None or (scores := _relaxed(graph, weights)) is None:
        cause = f"the lattice has {cycle}, and some cycle weighs 1 or more, so no path is best"
        raise InputError(cause, "remove the cycle, or give its words a penalty")
    best_arcs = np.flatnonzero(scores[graph.source] + weights == scores[graph.target])[::-1]
    last_arc = np.zeros(graph.node_count, np.int64)
    last_arc[graph.target[best_arcs]] = best_arcs
    return Viterbi(scores, last_arc)


def _relaxed(graph: Graph, weights: Floats) -> Floats | None:
    """The best score of each node, or None if the scores rise without end."""
    scores = np.full(graph.node_count, -np.inf)
    scores[0] = 0.0
    for _ in range(graph.node_count):
        better = np.maximum.reduceat(scores[graph.source] + weights, graph.first[1:-1])
        if (better == scores[1:]).all():
            return scores
        scores[1:] = better
    return None


def sum_paths(graph: Graph, weights: Floats, best: Viterbi, cycle: str) -> tuple[float, Floats]:
    """The log mass of all paths, and how often a path is expected to take each arc."""
    # Weights relative to the best paths are at most 1, and cannot all underflow.
    relative = np.exp(best.scores[graph.source] + weights - best.scores[graph.target])
    system = np.eye(graph.node_count)
    np.subtract.at(system, (graph.source, graph.target), relative)
    try:
        between = np.linalg.inv(system)
    except np.linalg.LinAlgError:
        between = -system
    before, after = between[0], between[:, -1]
    if not (before > 0).all() or not np.isfinite(before).all():
        cause = f"the lattice has {cycle}, and the mass of its paths is infinite"
        raise InputError(cause, "remove the cycle, or give its words a penalty")
    counts = before[graph.source] * relative * after[graph.target] / before[-1]
    return float(best.scores[-1] + np.log(before[-1])), counts


def best_sentence(
    graph: Graph, weights: Floats, best: Viterbi, total: float, word_count: int, deadline: float
) -> Found:
    """Sum sentences in the order of their best paths, until one outweighs all that are not yet summed."""
    found, rest, count = Found(np.zeros(0, np.int32), -math.inf, total), 1.0, 0
    while count < _MOST_LISTED:
        for labels, _ in nbest(graph, weights, best.scores, word_count, 2 * count + 1)[count:]:
            mass = sentence_mass(graph, weights, np.array(labels, np.int32))
            if mass > found.log_mass:
                found = Found(np.array(labels, np.int32), mass, total)
            rest -= math.exp(mass - total)
            found = found._replace(upper_bound=max(found.log_mass, total + math.log(max(rest, 0.0) + 1e-9)))
            if found.upper_bound == found.log_mass or not has_time(deadline):
                return found
        count = 2 * count + 1
    return found
