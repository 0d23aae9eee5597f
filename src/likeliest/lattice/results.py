"""The small values that lattices take and give. Nothing here imports NumPy."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import repeat
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from likeliest import limits
from likeliest.errors import InputError, quoted

if TYPE_CHECKING:
    from likeliest.lattice.content import Content
    from likeliest.lattice.model import Lattice

Record = TypeVar("Record", bound=tuple[Any, ...])

OBJECTIVES = ("path", "sentence", "mbr")
FORMATS = ("slf", "kaldi", "openfst", "plf", "mesh", "sphinx")
WRITTEN_FORMATS = ("slf", "kaldi", "openfst", "mesh")
FRAME_SHIFT = 0.01


def content_of(lattice: "Lattice") -> "Content":
    """A lattice's arrays, for the other parts of this library."""
    try:
        return lattice._content
    except AttributeError:
        raise InputError(
            f"expected a Lattice, but got {quoted(lattice)}", "use Lattice.read for files"
        ) from None


def records(kind: type[Record], *columns: Iterable[Any]) -> list[Record]:
    """Named tuples from their columns, without a call of Python code for each."""
    return list(map(tuple.__new__, repeat(kind), zip(*columns, strict=True)))


def check_objective(objective: str) -> None:
    if objective not in OBJECTIVES:
        raise InputError(f"there is no objective {quoted(objective)}", f"choose from {', '.join(OBJECTIVES)}")


def check_frame_shift(seconds: float) -> None:
    if not (isinstance(seconds, Real) and 0 < float(seconds) < math.inf):
        raise InputError(f"the frame shift is {quoted(seconds)}", "give seconds, such as 0.01")


class Scales(NamedTuple):
    """How an arc's two scores make its log weight.

    That is `acoustic_scale * acoustic + lm_scale * language`, less `word_penalty` if it has a word.
    """

    acoustic_scale: float = 1.0
    lm_scale: float = 1.0
    word_penalty: float = 0.0


def overridden(scales: Scales, *given: float | None) -> Scales:
    """The scales, each replaced by the given one unless that is None."""
    values = [own if new is None else new for own, new in zip(scales, given, strict=True)]
    for name, value in zip(Scales._fields, values, strict=True):
        if not (isinstance(value, float | int | Real) and abs(value) <= limits.LARGEST_SCORE):
            raise InputError(
                f"{name} is {quoted(value)}", f"give a finite number, within {limits.LARGEST_SCORE:g}"
            )
        if value < 0 and name != "word_penalty":
            raise InputError(f"{name} is {value}, which would favour the worst paths", "give 0 or more")
    return Scales(*map(float, values))


@dataclass(frozen=True)
class Hypothesis:
    """A sentence and the natural log of its weight, which is not divided by the lattice's total.

    `proved` says that no answer is better under the objective, and none weighs more than `upper_bound`.
    """

    words: list[str]
    log_probability: float
    proved: bool
    upper_bound: float


@dataclass(frozen=True)
class BestPath(Hypothesis):
    """The single path of greatest weight.

    `arcs` are indices into `Lattice.arcs()`; `times` has each word's start and end, if known.
    """

    arcs: list[int]
    times: list[tuple[float, float]] | None


@dataclass(frozen=True)
class Consensus(Hypothesis):
    """Words with few expected errors, which need not be a path of the lattice.

    `expected_errors` is an estimate from above.
    """

    expected_errors: float


class Arc(NamedTuple):
    """One arc of a lattice.

    Scores are unscaled natural logs. Times are in seconds, or None if the lattice has none.
    """

    source: int
    target: int
    word: str | None
    acoustic: float
    language: float
    start: float | None
    end: float | None


class Candidate(NamedTuple):
    """A word, or None for no word, with its posterior at one place in the sentence and its mean times."""

    word: str | None
    posterior: float
    start: float | None
    end: float | None


class Oracle(NamedTuple):
    """A sentence of the lattice that is nearest to a reference, and its word edit distance."""

    words: list[str]
    errors: int
