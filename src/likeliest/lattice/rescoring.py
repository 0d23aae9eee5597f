"""Exact n-gram rescoring: each node gets a copy for each state of the model in which a path can reach it.

That can make forty times the arcs, so they are not made until they are needed. The best paths and a beam
need only the arcs near the best path, and come out the same.
"""

import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from likeliest._arrays import Integers, frozen
from likeliest.errors import InputError, LikeliestWarning, NoPathError, quoted
from likeliest.lattice.content import Cached, Content
from likeliest.lattice.draft import Draft, Finished, finish
from likeliest.lattice.expansion import Expansion, expanded, within_beam
from likeliest.lattice.graph import NO_WORD, Arcs, Graph
from likeliest.lattice.nbest import BEAMS
from likeliest.lattice.results import BestPath, Hypothesis, Scales
from likeliest.lattice.stepping import Input, scored_labels
from likeliest.ngram import NgramModel
from likeliest.ngram.stepping import word_ids

_FEW_ARCS = 300


def rescored(content: Content, model: NgramModel, scales: Scales) -> Content:
    if not isinstance(model, NgramModel):
        cure = "use NgramModel.load, or the merge() of a Mixture"
        raise InputError(f"expected an NgramModel, but got {type(model).__name__}", cure)
    if not content.has_path:
        return content.with_scales(scales)
    rescoring = _Rescoring(Finished(content.graph, content.words, content.times), model)
    return _Deferred(rescoring, scales) if _is_worth_deferring(content) else Content(rescoring.whole, scales)


def _is_worth_deferring(content: Content) -> bool:
    """That takes a second pass over the nodes near the best path, which in a row of choices are all."""
    return len(content.graph.label) > _FEW_ARCS and 3 * len(content.best_arcs) < content.graph.node_count


class _Rescoring:
    """What does not depend on the scales."""

    def __init__(self, lattice: Finished, model: NgramModel) -> None:
        graph, self.words, self._times, _ = lattice
        if graph.node_count == 1:  # The end of the sentence needs an arc to be scored on.
            graph, self._times = Graph.of(np.array([0, 0, 1]), *Arcs.of([0], 1, NO_WORD)), None
        scored = _word_ids(self.words, model).take(scored_labels(graph))
        self.given, self._model = Input(graph, scored, model.tables, model.lexicon.end), model

    def expanded(self, scales: Scales | None) -> Expansion | None:
        return expanded(self.given, self._model.begin_state, scales)

    @Cached
    def whole(self) -> Finished | NoPathError:
        found = self.expanded(None)
        assert found is not None
        graph = found.graph()
        times = None if self._times is None else frozen(self._times.repeat(np.diff(found.first_copy)))
        if graph.language.min() > -np.inf:
            return Finished(graph, self.words, times)
        try:
            return finish(
                Draft(Arcs(*graph[1:]), self.words, 0, graph.node_count - 1, graph.node_count, times)
            )
        except NoPathError:
            cause = "the language model gives every path probability zero"
            never = [word for word in self.words if self._model.step(0, word)[0] == -np.inf]
            return NoPathError(f"{cause}, as it does the word {quoted(never[0])}" if never else cause)

    def part(self, found: Expansion, beam: float) -> tuple[Content, Integers]:
        """The paths within a beam of the best, and the number of each of their arcs in the whole."""
        near = within_beam(found, beam)
        starts = np.flatnonzero(np.diff(near.target, prepend=0))
        copies = np.append(0, near.target[starts])
        ends = copies.searchsorted(near.source), copies.searchsorted(near.target)
        graph = Graph.of(np.concatenate([[0], starts, [len(near.label)]]), *ends, *near[2:5])
        nodes = found.first_copy.searchsorted(copies, "right") - 1
        times = None if self._times is None else frozen(self._times[nodes])
        return Content(Finished(graph, self.words, times), found.scales), near.number


class _Deferred(Content):
    def __init__(self, rescoring: _Rescoring, scales: Scales) -> None:
        self._rescoring, self.scales = rescoring, scales

    @property
    def held(self) -> Finished | NoPathError:  # type: ignore[override]
        return self._rescoring.whole

    @property
    def rough_arcs(self) -> int:
        return len(self._rescoring.given.graph.label)

    def with_scales(self, scales: Scales) -> Content:
        return _Deferred(self._rescoring, scales)

    def _parts(self, beams: Sequence[float]) -> Iterator[tuple[Content, Integers]]:
        """None, if the whole is at hand or has arcs of weight zero."""
        if "whole" not in vars(self._rescoring) and (found := self._rescoring.expanded(self.scales)):
            for beam in beams:
                yield self._rescoring.part(found, beam)

    def best_path(self) -> BestPath:
        for part, numbers in self._parts([0.0]):
            best = part.best_path()
            return replace(best, arcs=numbers[best.arcs].tolist())
        return super().best_path()

    def nbest(self, count: int) -> list[Hypothesis]:
        for beam, (part, _) in zip(BEAMS, self._parts(BEAMS), strict=False):
            found = part.nbest(count)
            if len(found) == count > 0 and found[0].log_probability - found[-1].log_probability < beam - 1e-6:
                return found
        return super().nbest(count)

    def pruned(self, beam: float | None, min_posterior: float | None) -> Content:
        if beam is not None and beam < math.inf and min_posterior is None:
            for part, _ in self._parts([beam]):
                return part
        return super().pruned(beam, min_posterior)


def _word_ids(words: Sequence[str], model: NgramModel) -> Integers:
    """The model's id for each label, and at the end `NO_WORD`, which that label indexes."""
    ids = word_ids(model, words)
    for word in words if model.reading.characters else ():
        if len(word) > 1 and word != model.lexicon.unknown_word:
            cause = f"the model is of characters, but the lattice has the word {quoted(word)}"
            raise InputError(cause, "use a model of words, or give each character an arc")
    if len(ids) >= 5 and np.count_nonzero(ids == model.lexicon.unknown) > 0.9 * len(ids):
        message = "the model lacks nearly all of a lattice's words; check their case, and --symbols"
        warnings.warn(message, LikeliestWarning, 5)
    return np.concatenate([ids, [NO_WORD]], dtype=np.int32)
