"""Chooses a lattice's scales and word penalty for the fewest word errors, on ever finer grids."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from likeliest import _progress
from likeliest._arrays import Floats, Integers
from likeliest.errors import InputError
from likeliest.evaluate.transcripts import Transcripts, WordErrors, error_counts, reference_of
from likeliest.lattice import Lattice, Scales
from likeliest.lattice.batches import Admission, over_lattices
from likeliest.lattice.content import Content
from likeliest.lattice.paths import best_labels_under
from likeliest.lattice.results import check_objective, content_of
from likeliest.limits import TIME_LIMIT

if TYPE_CHECKING:
    from likeliest.ngram import NgramModel


class Tuned(NamedTuple):
    """The best scales that were found, and the errors that they give."""

    scales: Scales
    errors: WordErrors


class _Grid(NamedTuple):
    """Steps from the best scales so far. The best path depends only on ratios, and so not on sharpness."""

    acoustic_octaves: Sequence[float] = (0,)
    penalty_steps: Sequence[float] = (0,)
    sharpness_octaves: Sequence[float] = (0,)

    def around(self, centre: Scales) -> Iterator[Scales]:
        """Nearest first, so that a tie moves the least."""
        for acoustic, penalty, sharpness in sorted(product(*self), key=lambda steps: sum(map(abs, steps))):
            moved = (
                centre.acoustic_scale * 2**acoustic,
                centre.lm_scale,
                centre.word_penalty + penalty * centre.lm_scale,
            )
            yield Scales(*(float(f"{value * 2**sharpness:.3g}") for value in moved))


_START = Scales(0.1, 1.0, 0.0)
_FOR_PATHS = (
    _Grid(range(-5, 8), (-8, -4, -2, 0, 2, 4, 8)),
    _Grid((-2 / 3, -1 / 3, 0, 1 / 3, 2 / 3), (-2, -1, 0, 1, 2)),
    _Grid((-1 / 6, 0, 1 / 6), (-0.5, 0, 0.5)),
)
_FOR_SUMS = (_Grid(sharpness_octaves=(-1, -0.5, 0, 0.5, 1)), _Grid((-1 / 3, 0, 1 / 3), (-1, 0, 1)))


def tune(
    lattices: Iterable[Lattice],
    references: Transcripts,
    lm: "NgramModel | None" = None,
    objective: str = "path",
    time_limit: float | None = TIME_LIMIT,
) -> Tuned:
    """Find the scales and word penalty that give the fewest word errors.

    Lattices find their references by id. With a model, they are rescored first.
    """
    check_objective(objective)
    if not isinstance(references, Mapping):
        raise InputError("the references are not a dict from ids to words", "use read_transcripts")
    pairs = [(lattice, reference_of(lattice.id, references)) for lattice in lattices]
    if not pairs:
        raise InputError("there are no lattices to tune on")
    rounds = [(grid, "path") for grid in _FOR_PATHS] + [
        (grid, objective) for grid in _FOR_SUMS if objective != "path"
    ]
    best = Tuned(_START, WordErrors())
    for grid, goal in rounds:
        candidates = list(grid.around(best.scales))
        totals = _errors(pairs, lm, candidates, goal, time_limit)
        best = min(map(Tuned, candidates, totals), key=lambda tuned: tuned.errors.errors)
    return best


def _errors(
    pairs: list[tuple[Lattice, Sequence[str]]],
    lm: "NgramModel | None",
    candidates: list[Scales],
    objective: str,
    time_limit: float | None,
) -> list[WordErrors]:
    """Rescored lattices are many times larger, so each is made again in every round, and not kept."""

    admission, table = Admission(), np.array(candidates)

    def score(pair: tuple[Lattice, Sequence[str]]) -> Integers:
        lattice, reference = pair
        with admission.of(0 if lm is None else content_of(lattice).rough_arcs):
            lattice = lattice if lm is None else lattice.rescore(lm)
            if not (content := content_of(lattice)).has_path:
                return np.array([error_counts(reference, [])])
            if objective == "path" and not content.finished.cycle:
                return _path_errors(content, reference, table)
            found = [lattice.scale(*scales).decode(objective, time_limit).words for scales in candidates]
        return np.array([error_counts(reference, words) for words in found])

    totals = np.zeros((len(candidates), len(fields(WordErrors))), np.int64)
    with _progress.task("Tuning", len(pairs)) as advance:
        for errors in over_lattices(score, pairs, lambda pair: content_of(pair[0]).rough_arcs):
            totals += errors
            advance(1)
    return [WordErrors(*counts) for counts in totals.tolist()]


def _path_errors(content: Content, reference: Sequence[str], scales: Floats) -> Integers:
    """Most scales choose the same few sentences, and each of those is aligned once."""
    numbers: dict[bytes, int] = {}
    chosen = [numbers.setdefault(labels, len(numbers)) for labels in best_labels_under(content.graph, scales)]
    sentences = (content.spell(np.frombuffer(labels, np.int32).tolist()) for labels in numbers)
    return np.array([error_counts(reference, words) for words in sentences]).take(chosen, axis=0)
