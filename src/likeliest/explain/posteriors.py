"""What is shown of a long sequence: its posteriors as a plot, and its best path as stretches."""

from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from likeliest._arrays import Floats, Integers
from likeliest.errors import InputError
from likeliest.explain.drawing.document import Block, Document, Picture, Section, Table
from likeliest.explain.drawing.lettering import Answer, name_of
from likeliest.explain.explanation import Explanation
from likeliest.explain.notation import Notation, counted
from likeliest.explain.pictures.plot import posterior_figure
from likeliest.hmm.emissions import LogLikelihoods
from likeliest.hmm.observations import Reader

if TYPE_CHECKING:
    from likeliest.hmm import HMM

MOST_STRETCHES = 40


class Track(NamedTuple):
    """`path` numbers the states of the best path."""

    states: tuple[Any, ...]
    observations: Any
    posteriors: Floats
    path: Integers

    def to_dict(self) -> dict[str, Any]:
        path = [self.states[n] for n in self.path.tolist()]
        return {"states": self.states, "posteriors": self.posteriors.tolist(), "best_path": path}


def plot(hmm: "HMM", observations: Any, **options: Any) -> Explanation:
    observations = Reader(hmm.parameters).one(observations).given
    posteriors = hmm.posteriors(observations)
    if not len(posteriors):
        raise InputError("there are no observations to plot", "give at least one")
    path = hmm.decode_many([observations]).flat
    shown = () if isinstance(hmm.parameters.numeric, LogLikelihoods) else observations
    return Explanation(Track(hmm.states, shown, posteriors, path), _document, **options)


def _document(track: Track, _: Notation) -> Document:
    picture = Picture(
        lambda: [posterior_figure(track.states, track.posteriors, track.path, track.observations)]
    )
    sections = [
        Section("posteriors", "Posteriors", lambda: [picture]),
        Section("path", "Best path", lambda: _stretches(track)),
    ]
    return Document(f"A sequence of {counted(len(track.path), 'step')}", sections)


def _stretches(track: Track) -> list[Block]:
    edges = np.flatnonzero(np.diff(track.path, prepend=-1, append=-1))
    rows = []
    for first, last in pairwise(edges[: MOST_STRETCHES + 1].tolist()):
        state = track.path[first]
        mean = track.posteriors[first:last, state].mean()
        rows.append(
            list(map(Answer, [name_of(track.states[state]), f"{first + 1:,}", f"{last:,}", f"{mean:.3f}"]))
        )
    hidden = len(edges) - 1 - len(rows)
    notes = [f"Left out: {counted(hidden, 'later stretch', 'later stretches')}."] if hidden else []
    return [Table(["state", "from step", "to step", "mean posterior"], rows), *notes]
