"""Cuts a large word graph down, losing no answer that could win (coarse-to-fine, after Raphael, 2001).

Merging nodes only adds paths and weight, so the small chart of a merged graph bounds every answer, and its
outside scores rule out arcs and items. The nodes that matter most are then set apart, until all are.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from likeliest import limits
from likeliest._arrays import Floats, Integers
from likeliest.grammar.budget import Budget, Exhausted
from likeliest.grammar.chart import Chart, mask_of
from likeliest.grammar.graph import Arc, WordGraph, log_sum, on_paths
from likeliest.grammar.inside import BEST, NEVER, STRING_BOUND, TOTAL, TREE_BOUND, Mask
from likeliest.grammar.outside import Visited
from likeliest.grammar.parser import Task
from likeliest.grammar.search.contexts import contexts
from likeliest.grammar.search.race import Race

_FEW_NODES = 40
_WORTH_MERGING = 1.3  # Nodes for each group.
_ROUGH_BEAM = 20.0
# A sum forgets the items this many nats below the floor, and adds up their mass.
_MARGIN = 13.0


class Weighed(NamedTuple):
    """A bound for the answers through each arc, the items that matter, and what the others can add."""

    arcs: Floats
    items: Visited
    lost: float


def weighed(chart: Chart, arc_count: int, floor: float, lost: float, budget: Budget) -> Weighed:
    """The derivations that the chart lacks weigh `lost` at most. It must have a parse."""
    if chart.mode == TREE_BOUND:
        outer = contexts(chart, floor, budget)[0]
        start, end, state = chart.items_at(places := np.flatnonzero(outer > NEVER))
        items = Visited(start, end, chart.tables.states.symbol[state], outer[places])
    else:
        floor -= _MARGIN * (chart.mode == STRING_BOUND)
        outer, _, visited = chart.outside(floor, budget)
        items = visited.reaching(floor)
        if chart.mode == STRING_BOUND:
            lost = float(np.logaddexp.reduce(visited.mass[visited.mass < floor], initial=lost))
    masses, add = np.full(arc_count, NEVER), np.maximum if chart.mode == BEST else np.logaddexp
    add.at(masses, chart.readings.arc, chart.reading_masses(outer))
    return Weighed(np.logaddexp(np.minimum(masses, chart.score), lost), items, lost)


def narrowed(race: Race, task: Task, mode: int, guess: Callable[[WordGraph], None]) -> Task | None:
    """What is left to search, if anything. Unless `mode` is `BEST`, each sentence has one path.

    `guess` gets small parts of the graph, in which good answers are likely.
    """
    group = _levels(task.graph)
    if task.graph.size <= max(_FEW_NODES, _WORTH_MERGING * group[-1]):
        return task
    graph, promise = _pushed(task)
    guess(_best_part(graph, promise))
    mask, lost = None, NEVER
    while True:
        merged, arc_of, shortfall = _merged(graph, group, max)
        task = Task(task.parser, merged, within=mask, lost=lost)
        if merged.size == graph.size:
            return task
        losses = _best_through(graph, shortfall.tolist())
        if task.parser.smoothing and not mask:  # The higher the floor, the less work an outside pass is.
            guess(_best_part(graph, _rough_masses(task, race.budget)[arc_of] + losses))
        chart = task.chart(mode, budget=race.budget)
        race.limit(log_sum(chart.score, lost))
        if race.is_over or chart.score == NEVER:
            return None
        masses, items, lost = weighed(chart, len(merged.arcs), race.ignore_rest(), lost, race.budget)
        del chart
        bounds = masses[arc_of] + losses
        guess(
            _best_part(
                graph, np.maximum(masses - masses.max(initial=race.floor), -_ROUGH_BEAM)[arc_of] + losses
            )
        )
        kept = on_paths(graph.arcs, np.flatnonzero(bounds > race.ignore_rest()).tolist(), graph.size)
        if not kept:
            race.limit(NEVER)
            return None
        graph = WordGraph.of_arcs([graph.arcs[i] for i in kept], graph.size)
        group, coarser = _refined(graph, group[graph.nodes], bounds[kept])
        mask = _spread(mask_of(items, task.parser.tables, merged.size), coarser)


def _rough_masses(task: Task, budget: Budget) -> Floats:
    """How far the best tree through each arc is behind, under the coarse grammar."""
    if (chart := task.coarse_chart(budget)).score == NEVER:
        return np.zeros(len(task.graph.arcs))
    masses = weighed(chart, len(task.graph.arcs), chart.score - _ROUGH_BEAM, NEVER, budget).arcs
    return np.maximum(masses - chart.score, -_ROUGH_BEAM)  # type: ignore[no-any-return]


def total_bound(task: Task, budget: Budget) -> float:
    """A bound on every answer, however many paths spell its words."""
    graph = _pushed(task)[0]
    return Task(task.parser, _merged(graph, _levels(graph), log_sum)[0]).chart(TOTAL, budget=budget).score


def _levels(graph: WordGraph) -> Integers:
    """Numbers the nodes by the most words that can follow them, so that each arc leads to a higher number."""
    left = np.array(graph.remaining([1.0] * len(graph.arcs), max), np.int64)
    return left[0] - left  # type: ignore[no-any-return]


def _pushed(task: Task) -> tuple[WordGraph, Floats]:
    """Each path keeps its weight, but all nodes promise about the same, so that merging them adds little.

    Also each arc's weight with a guess at what the grammar will charge for its word.
    """
    graph, typical = task.graph, task.parser.words.typical
    scores = [arc.weight + typical(arc.word) for arc in graph.arcs]
    ahead = [0.0, *graph.remaining(scores, max)[1:]]
    arcs = [
        Arc(start, end, word, weight + ahead[end] - ahead[start]) for start, end, word, weight in graph.arcs
    ]
    return graph._replace(arcs=arcs), np.array(scores)


def _merged(
    graph: WordGraph, group: Integers, add: Callable[[float, float], float]
) -> tuple[WordGraph, Integers, Floats]:
    """The graph of the groups, each arc's number in it, and the arc's weight less the weight there."""
    groups, leaving = group.tolist(), dict[tuple[int, int, str], float]()
    for start, end, word, weight in graph.arcs:
        leaving[start, groups[end], word] = add(leaving.get((start, groups[end], word), NEVER), weight)
    best: dict[tuple[int, int, str], float] = {}
    for (start, end, word), weight in leaving.items():
        best[groups[start], end, word] = max(best.get((groups[start], end, word), NEVER), weight)
    number = {key: i for i, key in enumerate(sorted(best))}
    keys: list[Any] = [(groups[arc.source], groups[arc.target], arc.word) for arc in graph.arcs]
    merged = WordGraph([Arc(*key, best[key]) for key in number], groups[-1], range(groups[-1] + 1))
    shortfall = [arc.weight - best[key] for arc, key in zip(graph.arcs, keys, strict=True)]
    return merged, np.array([number[key] for key in keys]), np.array(shortfall)


def _best_through(graph: WordGraph, scores: Sequence[float]) -> Floats:
    """The highest total score of a path through each arc."""
    after, before = graph.remaining(scores, max), [0.0] + [-math.inf] * graph.size
    for arc, score in zip(graph.arcs, scores, strict=True):
        before[arc.target] = max(before[arc.target], before[arc.source] + score)
    pairs = zip(graph.arcs, scores, strict=True)
    return np.array([before[arc.source] + score + after[arc.target] for arc, score in pairs])


def _best_part(graph: WordGraph, scores: Floats) -> WordGraph:
    """The best path by these scores, and other good ones through a few more nodes."""
    through, sources = _best_through(graph, scores.tolist()), [arc.source for arc in graph.arcs]
    at_node = np.full(graph.size + 1, NEVER)
    np.maximum.at(at_node, sources, through)
    best = {sources[i]: graph.arcs[i].target for i in np.argsort(through, kind="stable").tolist()}
    path = [0]
    while path[-1] in best:
        path.append(best[path[-1]])
    nodes = {*path, *np.argsort(-at_node, kind="stable")[: len(path) + _FEW_NODES // 2].tolist()}
    return WordGraph.of_arcs([arc for arc in graph.arcs if arc.source in nodes], graph.size)


def _refined(graph: WordGraph, group: Integers, bounds: Floats) -> tuple[Integers, Integers]:
    """Twice the groups, with the nodes of the highest bounds set apart, and the old group of each."""
    at_node, sizes = np.full(graph.size + 1, NEVER), np.bincount(group)
    np.maximum.at(at_node, [arc.source for arc in graph.arcs], bounds)
    order = np.argsort(-at_node, kind="stable")
    chosen = order[sizes[group[order]] > 1][: np.count_nonzero(sizes)]
    keys = group * (graph.size + 2)
    keys[chosen] += 1 + chosen
    distinct, finer = np.unique(keys, return_inverse=True)
    return finer, distinct // (graph.size + 2)


def _spread(mask: Mask, coarser: Integers) -> Mask:
    """The mask for finer groups."""
    if len(coarser) ** 2 * mask.low.shape[1] > limits.CHART_BYTES:
        raise Exhausted("too many nodes are left")
    allowed = np.ascontiguousarray(mask.allowed[coarser].take(coarser[:-1], axis=2))
    low, high = (coarser.searchsorted(edge[coarser]).astype(np.int32) for edge in (mask.low, mask.high))
    return Mask(allowed, low, high)
