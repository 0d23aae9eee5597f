"""What a lattice holds, and the passes over it that several of its methods share."""

import math
import time
from collections.abc import Callable, Collection, Iterable
from typing import Any, Generic, TypeVar

import numpy as np

from likeliest._arrays import Floats, Integers
from likeliest.errors import InputError, NoPathError
from likeliest.lattice import confusion, cycles, nbest, paths, sentence
from likeliest.lattice.draft import Draft, Finished, finish
from likeliest.lattice.graph import NO_WORD, Graph
from likeliest.lattice.ordering import subgraph
from likeliest.lattice.results import BestPath, Hypothesis, Scales
from likeliest.lattice.words import spoken
from likeliest.vocabulary import Vocabulary

Value = TypeVar("Value")


class Cached(Generic[Value]):
    """`functools.cached_property` without Python 3.11's lock, which all instances and threads share."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: object, _: object = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        value = vars(instance)[self._compute.__name__] = self._compute(instance)
        return value


class Content:
    """A graph and its scales, or the reason why there is no path."""

    def __init__(self, held: Finished | NoPathError, scales: Scales) -> None:
        self.held, self.scales = held, scales

    @classmethod
    def of(cls, draft: Draft, non_words: Collection[str] = ()) -> "Content":
        try:
            return cls(finish(draft, non_words), draft.scales)
        except NoPathError as error:
            return cls(error, draft.scales)

    @property
    def has_path(self) -> bool:
        return not isinstance(self.held, NoPathError)

    @property
    def rough_arcs(self) -> int:
        """The size of the work on it, known without any."""
        return 0 if isinstance(self.held, NoPathError) else len(self.held.graph.label)

    @property
    def finished(self) -> Finished:
        """Raises `NoPathError`, with the reason, if there is no path."""
        if isinstance(self.held, NoPathError):
            raise NoPathError(str(self.held), self.held.position)
        return self.held

    @property
    def graph(self) -> Graph:
        """The arcs as flat arrays in topological order. Raises for a lattice with a cycle."""
        if cycle := self.finished.cycle:
            cause = f"the lattice has {cycle}, and this needs one without cycles"
            raise InputError(cause, "remove the cycle, or ask for best paths, sentences or posteriors")
        return self.finished.graph

    @property
    def any_graph(self) -> Graph:
        """Like `graph`, but with cycles allowed, and so not always in topological order."""
        return self.finished.graph

    @property
    def words(self) -> tuple[str, ...]:
        """The word of each label."""
        return self.finished.words

    @property
    def times(self) -> Floats | None:
        """The time of each node in seconds, if known."""
        return self.finished.times

    @Cached
    def log_weights(self) -> Floats:
        """Each arc's scores, combined by the scales."""
        return paths.log_weights(self.any_graph, self.scales)

    @Cached
    def viterbi(self) -> paths.Viterbi:
        if cycle := self.finished.cycle:
            return cycles.viterbi(self.any_graph, self.log_weights, cycle)
        return paths.viterbi(self.graph, self.log_weights)

    @Cached
    def best_arcs(self) -> Integers:
        return self.viterbi.arcs(self.any_graph)

    @Cached
    def forward(self) -> paths.Forward:
        return paths.forward(self.graph, self.log_weights)

    @Cached
    def cyclic_sums(self) -> tuple[float, Floats]:
        return cycles.sum_paths(self.any_graph, self.log_weights, self.viterbi, str(self.finished.cycle))

    @Cached
    def aligned(self) -> confusion.Weighted:
        whole = confusion.Weighted(self.graph, self.log_weights, self.words, self.times)
        return whole.thinned(self.forward.shares, self.best_arcs)

    def with_scales(self, scales: Scales) -> "Content":
        return Content(self.held, scales)

    def best_path(self) -> BestPath:
        graph, arcs, score = self.any_graph, self.best_arcs, self.viterbi.scores.item(-1)
        labels, times = graph.label.take(arcs), None
        if self.times is not None:
            spoken = arcs[labels != NO_WORD]
            times = list(
                zip(
                    *(self.times[ends[spoken]].tolist() for ends in (graph.source, graph.target)), strict=True
                )
            )
        words = self.words
        spelled = [words[label] for label in labels.tolist() if label != NO_WORD]
        return BestPath(spelled, score, True, score, arcs.tolist(), times)

    def nbest(self, count: int) -> list[Hypothesis]:
        found = nbest.nbest(self.any_graph, self.log_weights, self.viterbi.scores, len(self.words), count)
        word_of = self.words.__getitem__
        return [Hypothesis(list(map(word_of, labels)), score, True, score) for labels, score in found]

    def best_sentence(self, seconds: float) -> Hypothesis:
        graph, weights, word_count = self.any_graph, self.log_weights, len(self.words)
        deadline = time.monotonic() + seconds
        if self.finished.cycle:
            found = cycles.best_sentence(
                graph, weights, self.viterbi, self.cyclic_sums[0], word_count, deadline
            )
        else:
            guess = graph.label[self.best_arcs]
            found = sentence.best_sentence(
                graph, weights, self.forward, word_count, guess[guess != NO_WORD], deadline
            )
        labels, score, bound = found
        proved = bound <= score + sentence.TIE
        return Hypothesis(self.spell(labels.tolist()), score, proved, score if proved else bound)

    def log_likelihood(self, words: Iterable[str] | None) -> float:
        if not self.has_path:
            return -math.inf
        if words is not None:
            return paths.sentence_mass(self.any_graph, self.log_weights, self.labels(words))
        return self.cyclic_sums[0] if self.finished.cycle else float(self.forward.scores[-1])

    def posteriors(self) -> Floats:
        if self.finished.cycle:
            return self.cyclic_sums[1].copy()
        return paths.posteriors(self.graph, self.forward.shares)

    def pruned(self, beam: float | None, min_posterior: float | None) -> "Content":
        graph, chosen = self.graph, np.ones(len(self.graph.label), bool)
        if beam is not None:
            chosen &= paths.within_beam(graph, self.log_weights, self.viterbi, beam)
        if min_posterior is not None:
            chosen &= self.posteriors() >= min_posterior
        chosen[self.best_arcs] = True
        return Content(Finished.of(subgraph(graph, chosen), self.words, self.times), self.scales)

    def spell(self, labels: Iterable[int]) -> list[str]:
        return list(map(self.words.__getitem__, labels))

    def labels(self, words: Iterable[str]) -> Integers:
        """A word that the lattice lacks gets a label that no arc has."""
        labels = Vocabulary(self.words).encode(spoken(words))
        return np.where(labels < 0, len(self.words), labels)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self.held, self.scales)


def _unpickled(held: Finished | NoPathError, scales: Scales) -> Content:
    if isinstance(held, Finished):
        held = held._replace(graph=Graph.of(*held.graph))
    return Content(held, scales)
