"""Drafts of lattices from Python values: sets of choices, and arcs."""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from likeliest._arrays import Integers
from likeliest.errors import InputError, NoPathError, quoted
from likeliest.lattice.draft import Draft
from likeliest.lattice.graph import Arcs, densely_numbered
from likeliest.lattice.words import checked_words
from likeliest.vocabulary import as_sequence

Choices = Mapping[str, float] | Mapping[str | None, float] | Iterable[str | None]

_PLAIN_WEIGHTS = {float, int, np.float64, np.float32}


def from_choices(choices: Iterable[Choices]) -> Draft:
    """A row of nodes, with an arc for each choice. Raises `NoPathError` at a position with no choice."""
    words: list[str | None] = []
    weights: list[float] = []
    sources: list[int] = []
    rows = [row if isinstance(row, dict | Mapping) else _unweighted(row) for row in _listed(choices)]
    for position, row in enumerate(rows):
        words += row
        weights += row.values()
        sources += [position] * len(row)
    scores, source = _log_weights(words, weights), np.array(sources, np.int32)
    for position, row in enumerate(rows):
        if not any(row.values()):
            raise NoPathError(f"position {position} has no choice with a weight above zero", position)
    return Draft(
        Arcs.of(source, source + 1, np.arange(len(words)), scores), words, 0, len(rows), len(rows) + 1
    )


def _listed(choices: Iterable[Choices]) -> Sequence[Choices]:
    if isinstance(choices, Mapping):
        raise InputError("expected a list of sets of choices, but got one dict", "put it in a list")
    return as_sequence(choices, "sets of choices")


def _unweighted(row: object) -> dict[str | None, float]:
    # A set's order changes from run to run, and with it would the winner of a tie.
    listed: Any = sorted(row, key=str) if isinstance(row, set | frozenset) else row
    return dict.fromkeys(checked_words(listed, "choices"), 1.0)


def from_arcs(arcs: Iterable[tuple[int, int, str | None, float]], final: int | None) -> Draft:
    """Nodes are any whole numbers from 0. Without `final`, the end is the highest that no arc leaves."""
    rows = as_sequence(arcs, "arcs")
    if not (set(map(type, rows)) <= {tuple, list} and set(map(len, rows)) <= {4}):
        for row in rows:
            if not isinstance(row, tuple | list) or len(row) != 4:
                raise InputError(f"{quoted(row)} is not an arc", "give (source, target, word, weight)")
    sources, targets, words, weights = ([row[field] for row in rows] for field in range(4))
    nodes = _nodes([0, 0 if final is None else final, *sources, *targets])
    if final is None:
        nodes[1] = max(set(targets).difference(sources), default=nodes.max())
    nodes, count = densely_numbered(nodes)
    source, target = nodes[2 : 2 + len(rows)], nodes[2 + len(rows) :]
    return Draft(
        Arcs.of(source, target, np.arange(len(rows)), _log_weights(words, weights)), words, 0, nodes[1], count
    )


def _nodes(given: list[Any]) -> Integers:
    if set(map(type, given)) != {int} or min(given) < 0 or max(given) >= 2**63:
        for node in given:
            if not isinstance(node, int | np.integer) or not 0 <= node < 2**63:
                raise InputError(f"{quoted(node)} is not a node", "number the nodes from 0")
    return np.array(given, np.int64)


def _log_weights(words: Sequence[str | None], weights: Sequence[Any]) -> list[float]:
    """Plain positive numbers, which are usual, need no check each."""
    checked_words(words)
    if _PLAIN_WEIGHTS.issuperset(map(type, weights)):
        with suppress(ValueError):
            if math.isfinite(sum(logs := list(map(math.log, weights)))):
                return logs
    return list(map(_log_weight, words, weights))


def _log_weight(word: object, weight: Any) -> float:
    try:
        if 0 <= weight < math.inf:
            # A fraction can be too small for a float, though its log is not.
            top, bottom = getattr(weight, "numerator", weight), getattr(weight, "denominator", 1)
            return math.log(top) - math.log(bottom) if weight else -math.inf
    except (TypeError, ValueError, ArithmeticError):
        pass
    cause = f"{quoted(word)} has the weight {quoted(weight)}"
    raise InputError(cause, "give a probability or another finite number from 0 up, not its log")
