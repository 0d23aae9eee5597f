"""The most probable sentence of a word graph (MPS), by branch and bound on its arcs.

A branch is a set of arcs. Its chart sums over structure but takes the best of parallel words, so no sentence
exceeds it, and its outside scores bound the sentences through each arc in the same way.
"""

import heapq
from itertools import count, pairwise
from typing import Any, NamedTuple

import numpy as np

from likeliest import limits
from likeliest._arrays import Floats, Integers
from likeliest.grammar.budget import Exhausted
from likeliest.grammar.chart import Chart, mask_of
from likeliest.grammar.graph import Arc, log_sum, on_paths
from likeliest.grammar.inside import NEVER, STRING_BOUND
from likeliest.grammar.outside import Visited
from likeliest.grammar.parser import Task
from likeliest.grammar.search.narrowing import weighed
from likeliest.grammar.search.race import Race


class Branch(NamedTuple):
    """Only `items` are built, if given. The derivations that need others weigh `lost` at most."""

    arcs: Integers
    items: Visited | None
    lost: float


def find_sentence(race: Race, task: Task) -> None:
    """Each sentence has one path in `task`, which weighs at least what the sentence does."""
    arcs, newest, stored = task.graph.arcs, count(0, -1), 0
    waiting: list[Any] = [(-race.bound, next(newest), Branch(np.arange(len(arcs)), None, task.lost))]
    for step in count(1):
        race.limit(-waiting[0][0] if waiting else NEVER)
        if race.is_over:
            return
        cost, _, branch = heapq.heappop(waiting)
        masses, branch = _weighed(race, task, branch)
        chosen = on_paths(
            arcs, branch.arcs[masses[branch.arcs] > race.ignore_rest()].tolist(), task.graph.size
        )
        choices = _first_choice(arcs, chosen)
        # At each doubling, a guess keeps the answer so far in step with the bound.
        if chosen and (not choices or step.bit_count() == 1):
            _offer(race, [arcs[i] for i in _greedy_path(arcs, chosen, masses)], masses[chosen].max())
        for choice in sorted(choices, key=masses.__getitem__):
            rest = on_paths(arcs, [i for i in chosen if i == choice or i not in choices], task.graph.size)
            child = branch._replace(arcs=np.array(rest, np.int32))
            heapq.heappush(waiting, (max(cost, -masses.item(choice)), next(newest), child))
            stored += 4 * len(rest) + 400
        race.limit(-waiting[0][0] if waiting else NEVER)
        if (stored := stored + (20 * len(branch.items.mass) if branch.items else 0)) > limits.SEARCH_BYTES:
            raise Exhausted("there are too many branches")


def _weighed(race: Race, task: Task, branch: Branch) -> tuple[Floats, Branch]:
    """A bound for each arc of the graph, and the branch without the items that hardly matter."""
    tables, size, is_used = task.parser.tables, task.graph.size, np.zeros(len(task.graph.arcs), bool)
    is_used[branch.arcs] = True
    mask = mask_of(branch.items, tables, size) if branch.items else task.within
    chart = Chart(
        tables, task.readings.take(is_used[task.readings.arc]), size, STRING_BOUND, mask, race.budget
    )
    if is_used.all():
        race.limit(log_sum(chart.score, branch.lost))
    if log_sum(chart.score, branch.lost) <= race.floor or chart.score == NEVER:
        return np.full(len(is_used), branch.lost), branch
    floor = race.floor if task.parser.smoothing or task.within else NEVER
    masses, items, lost = weighed(chart, len(is_used), floor, branch.lost, race.budget)
    return masses, Branch(branch.arcs, items, lost) if floor > NEVER else branch


def _first_choice(arcs: list[Arc], chosen: list[int]) -> list[int]:
    """The arcs that leave the first node at which the paths part."""
    fork = next(
        (arcs[a].source for a, b in pairwise(chosen) if arcs[a].source == arcs[b].source),
        -1,
    )
    return [i for i in chosen if arcs[i].source == fork]


def _greedy_path(arcs: list[Arc], chosen: list[int], masses: Floats) -> list[int]:
    best = {arcs[i].source: i for i in sorted(chosen, key=masses.__getitem__)}
    path = [best[0]]
    while (node := arcs[path[-1]].target) in best:
        path.append(best[node])
    return path


def _offer(race: Race, path: list[Arc], bound: float) -> None:
    """A path may weigh more than its sentence, and then the sentence need not be parsed."""
    words = [arc.word for arc in path]
    excess = max(0.0, sum(arc.weight for arc in path) - race.source.weight(words))
    if bound - excess > race.ignore_rest() - 1e-10:
        race.offer(words)
