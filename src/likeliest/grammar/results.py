"""The small values that grammars take and give. Nothing here imports NumPy."""

from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from likeliest.trees import Tree

OBJECTIVES = ("brackets", "derivation", "parse", "sentence")
METHODS = ("exact", "derivation", "kbest", "sampling")
KINDS = ("dop", "pcfg")
WEIGHTS = ("check", "normalise", "accept")
ROUTES = ("mpp", "mppwg", "mps", "mps-scfg")
COUNT = 1000
BRACKET_COST = 0.45


def default_objective(is_learned: bool, method: str) -> str:
    return "brackets" if is_learned and method == "exact" else "parse"


@dataclass(frozen=True)
class Parse:
    """An answer, and the natural log of its probability under the objective that was asked for.

    `proved` says that the whole grammar has no better answer, and none exceeds `upper_bound`.
    A `fallback` is pieced together because the grammar has no tree for the input.
    """

    tree: Tree
    words: list[str]
    log_probability: float
    proved: bool
    upper_bound: float
    fallback: bool = False


class Derivation(NamedTuple):
    """The tree that a derivation builds, and the natural log of the derivation's own probability."""

    tree: Tree
    words: list[str]
    log_probability: float


class Span(NamedTuple):
    """A label over `words[start:end]`, or between two nodes of a lattice."""

    label: str
    start: int
    end: int


class Decision(NamedTuple):
    """Whether some answer reaches a threshold, or None if time or memory ran out first.

    `best` is the likeliest answer that was found, if any, and `probability` is its probability: exact, unless
    it is a sentence with more parses than `limits.REPORTED_EDGES` allows for.
    """

    reached: bool | None
    best: Parse | None
    probability: Fraction
