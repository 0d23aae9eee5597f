"""Unary chains and cycles, solved once by Gaussian elimination into a list of steps.

A step is `x[target] += weight * x[source]`. Run in order on a cell of the chart, the steps add every chain
of unary rules, however long. Run backwards with source and target exchanged, they give outside scores.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from likeliest import limits
from likeliest.errors import InputError, quoted
from likeliest.exact.components import components_of
from likeliest.grammar.automaton import UNARY, Automaton

Step = tuple[int, int, float]  # Source, target and log weight.
Links = dict[int, dict[int, float]]


def components(links: Mapping[int, Iterable[int]]) -> list[Any]:
    """The strongly connected components, each before those that it links to."""
    ends: dict[Any, Iterable[int]] = {target: () for targets in links.values() for target in targets}
    return components_of(ends | dict(links))[::-1]


def unary_steps(automaton: Automaton, summing: bool) -> list[Step]:
    """For the sum over chains, or for the best one. Refuses cycles whose weights do not converge."""
    rules = automaton.rules.take(automaton.rules.right == UNARY)
    add: Callable[[float, float], float] = np.logaddexp if summing else max
    links: Links = defaultdict(dict)
    for parent, child, _, weight in zip(*(column.tolist() for column in rules), strict=True):
        links[child][parent] = weight
    steps: list[Step] = []
    for members in components(links):
        inside = set(members)
        if len(members) > 1 or members[0] in links[members[0]]:
            cycle = {
                node: {to: weight for to, weight in links[node].items() if to in inside} for node in members
            }
            steps += _eliminated(cycle, add, automaton)
        steps += [
            (node, to, weight) for node in members for to, weight in links[node].items() if to not in inside
        ]
    return steps


def _eliminated(onward: Links, add: Callable[[float, float], float], automaton: Automaton) -> Iterator[Step]:
    backward: dict[int, set[int]] = {node: set() for node in onward}
    for node, targets in onward.items():
        for target in targets:
            backward[target].add(node)
    substitutions, work = [], 0
    for node in sorted(onward, key=lambda node: len(onward[node]) * len(backward[node])):
        targets, sources = onward.pop(node), backward.pop(node) - {node}
        loop, star = targets.pop(node, -math.inf), 0.0
        if loop > -1e-12:
            cause = f"the unary cycles through {quoted(automaton.state_labels[node])} weigh 1 or more"
            raise InputError(cause, "give them a way out, and less weight")
        if (work := work + len(targets) * len(sources)) > limits.CLOSURE_STEPS:
            cause = f"solving the unary cycles takes more than the limit of {limits.CLOSURE_STEPS:,} steps"
            raise InputError(cause, "use fewer unary rules")
        if add is not max and loop > -math.inf:
            star = -math.log(-math.expm1(loop))
            yield node, node, loop + star
        for target, weight in targets.items():
            yield node, target, weight
            backward[target] = backward[target] - {node} | sources
        for source in sources:
            into = onward[source].pop(node) + star
            substitutions.append((source, node, into))
            for target, weight in targets.items():
                onward[source][target] = add(onward[source].get(target, -math.inf), into + weight)
    yield from reversed(substitutions)
