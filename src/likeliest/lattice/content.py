"""What a lattice holds, and the passes over it that several of its methods share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from likeliest._arrays import Floats, Integers
from likeliest.errors import InputError, NoPathError
from likeliest.lattice import building, confusion, cycles, paths
from likeliest.lattice.draft import NON_WORDS, Finished
from likeliest.lattice.formats.fields import as_rows
from likeliest.lattice.graph import Graph
from likeliest.lattice.results import (
    Arc,
    Scales,
)
from likeliest.vocabulary import Vocabulary, as_sequence

Value = TypeVar("Value")


class _Cached(Generic[Value]):
    """`functools.cached_property` without Python 3.11's lock, which all instances and threads share."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: object, _: object = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        value = vars(instance)[self._compute.__name__] = self._compute(instance)
        return value


@dataclass(frozen=True, eq=False, repr=False)
class Content:
    """The base of `Lattice`. It holds a graph, or the reason why there is no path."""

    _content: Finished | NoPathError
    scales: Scales = Scales()  # noqa: RUF009
    id: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self._content, Finished | NoPathError):
            raise InputError("a Lattice is not built directly", "use from_choices, from_arcs or load")

    @property
    def _finished(self) -> Finished:
        if isinstance(self._content, NoPathError):
            raise NoPathError(str(self._content), self._content.position)
        return self._content

    @property
    def graph(self) -> Graph:
        """The arcs as flat arrays in topological order. Raises for a lattice with a cycle."""
        if cycle := self._finished.cycle:
            cause = f"the lattice has {cycle}, and this needs one without cycles"
            raise InputError(cause, "remove the cycle, or ask for best paths, sentences or posteriors")
        return self._finished.graph

    @property
    def any_graph(self) -> Graph:
        """Like `graph`, but with cycles allowed, and so not always in topological order."""
        return self._finished.graph

    @property
    def words(self) -> tuple[str, ...]:
        """The word of each label."""
        return self._finished.words

    @property
    def times(self) -> Floats | None:
        """The time of each node in seconds, if known."""
        return self._finished.times

    @_Cached
    def log_weights(self) -> Floats:
        """Each arc's scores, combined by the scales."""
        return paths.log_weights(self.any_graph, self.scales)

    @property
    def arc_count(self) -> int:
        """How many arcs lie on a path."""
        return 0 if isinstance(self._content, NoPathError) else len(self.any_graph.label)

    def require_path(self) -> None:
        """Raise `NoPathError`, with the reason, if the lattice has no path."""
        _ = self._finished

    def arcs(self) -> list[Arc]:
        """The arcs that lie on a path, with the nodes numbered anew."""
        words, graph = [*self.words, None], self.any_graph
        times = [None] * graph.node_count if self.times is None else self.times.tolist()
        return [
            Arc(source, target, words[label], acoustic, language, times[source], times[target])
            for source, target, label, acoustic, language in as_rows(*graph[1:])
        ]

    def __repr__(self) -> str:
        name = "Lattice" if self.id is None else f"Lattice {self.id!r}"
        if isinstance(self._content, NoPathError):
            return f"<{name} with no path>"
        return f"<{name} of {self.any_graph.node_count:,} nodes and {len(self.any_graph.label):,} arcs>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (type(self), self._content, self.scales, self.id)

    @_Cached
    def _viterbi(self) -> paths.Viterbi:
        if cycle := self._finished.cycle:
            return cycles.viterbi(self.any_graph, self.log_weights, cycle)
        return paths.viterbi(self.graph, self.log_weights)

    @_Cached
    def _best_arcs(self) -> Integers:
        return self._viterbi.arcs(self.any_graph)

    @_Cached
    def _forward(self) -> paths.Forward:
        return paths.forward(self.graph, self.log_weights)

    @_Cached
    def _cyclic_sums(self) -> tuple[float, Floats]:
        return cycles.sum_paths(self.any_graph, self.log_weights, self._viterbi, str(self._finished.cycle))

    @_Cached
    def _aligned(self) -> confusion.Weighted:
        whole = confusion.Weighted(self.graph, self.log_weights, self.words, self.times)
        return whole.thinned(self._forward.shares, self._best_arcs)

    def _spell(self, labels: Iterable[int]) -> list[str]:
        return list(map(self.words.__getitem__, labels))

    def _labels(self, words: Iterable[str]) -> Integers:
        """A word that the lattice lacks gets a label that no arc has."""
        labels = Vocabulary(self.words).encode(spoken(words))
        return np.where(labels < 0, len(self.words), labels)


def spoken(words: Iterable[str]) -> list[str]:
    checked = map(building.checked_word, as_sequence(words, "words"))
    return [word for word in checked if word and word not in NON_WORDS]


def _unpickled(
    kind: type[Content], content: Finished | NoPathError, scales: Scales, id: str | None
) -> Content:
    if isinstance(content, Finished):
        content = content._replace(graph=Graph.of(*content.graph))
    return kind(content, scales, id)
