"""Drafts of lattices from Python values: sets of choices, and arcs."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from likeliest.errors import InputError, NoPathError, quoted
from likeliest.lattice.draft import Draft
from likeliest.lattice.graph import Arcs
from likeliest.vocabulary import as_sequence

Choices = Mapping[str, float] | Mapping[str | None, float] | Iterable[str | None]


def from_choices(choices: Iterable[Choices]) -> Draft:
    """A row of nodes, with an arc for each choice. Raises `NoPathError` at a position with no choice."""
    sources: list[int] = []
    words: list[str | None] = []
    scores: list[float] = []
    rows = as_sequence(choices, "sets of choices")
    for position, row in enumerate(rows):
        weighted = row if isinstance(row, Mapping) else _unweighted(row)
        logs = [_log_weight(word, weight) for word, weight in weighted.items()]
        if max(logs, default=-math.inf) == -math.inf:
            raise NoPathError(f"position {position} has no choice with a weight above zero", position)
        sources += [position] * len(logs)
        words += weighted
        scores += logs
    arcs = Arcs.of(sources, np.array(sources) + 1, np.arange(len(words)), scores)
    return Draft(arcs, words, 0, len(rows), len(rows) + 1)


def _unweighted(row: object) -> dict[str | None, float]:
    words = [checked_word(word) for word in as_sequence(row, "choices")]  # type: ignore[arg-type]
    # A set's order changes from run to run, and with it would the winner of a tie.
    return dict.fromkeys(sorted(words, key=str) if isinstance(row, set | frozenset) else words, 1.0)


def from_arcs(arcs: Iterable[tuple[int, int, str | None, float]], final: int | None) -> Draft:
    """Nodes are any whole numbers from 0. Without `final`, the highest is the end."""
    rows = as_sequence(arcs, "arcs")
    for row in rows:
        if not isinstance(row, tuple | list) or len(row) != 4:
            raise InputError(f"{quoted(row)} is not an arc", "give (source, target, word, weight)")
    sources, targets, words, weights = zip(*rows, strict=True) if rows else [()] * 4
    ends = [*sources, *targets]
    for node in [*ends, 0 if final is None else final]:
        if not isinstance(node, int | np.integer) or not 0 <= node < 2**63:
            raise InputError(f"{quoted(node)} is not a node", "number the nodes from 0")
    final = max(ends, default=0) if final is None else final
    nodes, numbers = np.unique(np.array([0, final, *ends], np.int64), return_inverse=True)
    source, target = numbers[2:].reshape(2, -1)
    scores = list(map(_log_weight, words, weights))
    return Draft(Arcs.of(source, target, np.arange(len(rows)), scores), words, 0, numbers[1], len(nodes))


def checked_word(word: object) -> str | None:
    if word is not None and not isinstance(word, str):
        raise InputError(f"{quoted(word)} is not a word", "give a string, or None for no word")
    return word


def _log_weight(word: object, weight: Any) -> float:
    checked_word(word)
    try:
        if 0 <= weight < math.inf:
            # A fraction can be too small for a float, though its log is not.
            top, bottom = getattr(weight, "numerator", weight), getattr(weight, "denominator", 1)
            return math.log(top) - math.log(bottom) if weight else -math.inf
    except (TypeError, ValueError, ArithmeticError):
        pass
    cause = f"{quoted(word)} has the weight {quoted(weight)}"
    raise InputError(cause, "give a probability or another finite number from 0 up, not its log")
