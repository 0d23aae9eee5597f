"""What readers and builders hand over, and how it becomes a checked, trimmed, ordered graph."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from likeliest import limits
from likeliest._arrays import Array, Floats, Integers, frozen
from likeliest._jit import borrowing, kernel
from likeliest.errors import InputError, NoPathError, quoted
from likeliest.lattice.graph import NO_WORD, Arcs, Graph
from likeliest.lattice.ordering import Arranged, arranged, reached, renumbered, topological_order
from likeliest.lattice.results import Scales
from likeliest.lattice.words import NON_WORDS


class Draft(NamedTuple):
    """Loose arcs. Labels index `spellings`, which may repeat and hold non-words; `times` is by node."""

    arcs: Arcs
    spellings: Sequence[str | None]
    start: int
    final: int
    node_count: int
    times: Floats | None = None
    id: str | None = None
    scales: Scales = Scales()

    def with_start(self, label: int = NO_WORD) -> "Draft":
        """With a new start node, and an arc from it to the old one."""
        arc = Arcs.of([self.node_count], self.start, label)
        return self._with_node(arc, 0.0 if label != NO_WORD else None)._replace(start=self.node_count)

    def with_final(self, arcs: Arcs, time: float | None = None) -> "Draft":
        """With a new final node, number `node_count`, which these arcs enter."""
        return self._with_node(arcs, time)._replace(final=self.node_count)

    def _with_node(self, arcs: Arcs, time: float | None) -> "Draft":
        times = self.times
        if times is not None:
            neighbours = np.minimum(arcs.source, arcs.target)
            times = np.append(times, times[neighbours].max() if time is None else time)
        return self._replace(arcs=self.arcs.joined(arcs), node_count=self.node_count + 1, times=times)


class Finished(NamedTuple):
    """With `cycle`, which names a cycle's words, only the arcs without a word have `source < target`."""

    graph: Graph
    words: tuple[str, ...]
    times: Floats | None
    cycle: str | None = None

    @classmethod
    def of(cls, found: Arranged, words: tuple[str, ...], times: Floats | None) -> "Finished":
        """`times` go by the nodes' old numbers."""
        return cls(found.graph, words, None if times is None else frozen(times[found.nodes], np.float64))


def finish(draft: Draft, non_words: Collection[str] = ()) -> Finished:
    """Drop non-words, arcs of weight zero and dead ends, and order the rest. Raises if no path is left."""
    if draft.times is not None and not np.abs(draft.times).max() <= limits.LARGEST_SCORE:
        raise InputError("a node's time is not a finite number")
    words, labels = _number_words(draft.spellings, NON_WORDS.union(non_words) if non_words else NON_WORDS)
    source, target, spelling, acoustic, language = draft.arcs
    arcs = Arcs(source, target, frozen(labels.take(spelling)), acoustic, language)
    usable = _possible(arcs)
    if found := arranged(arcs, usable, draft.start, draft.final, draft.node_count):
        return Finished.of(found, words, draft.times)
    if usable[source == draft.start].any():
        return _finish_cyclic(draft._replace(arcs=arcs.take(usable)), words)
    raise _no_path(draft._replace(arcs=arcs), words)


def _number_words(
    spellings: Sequence[str | None], dropped: Collection[str]
) -> tuple[tuple[str, ...], Integers]:
    """The distinct words, and each spelling's label. A last entry makes `NO_WORD` its own label."""
    ids: dict[str, int] = {}
    labels = [
        NO_WORD if not word or word in dropped else ids.setdefault(word, len(ids)) for word in spellings
    ]
    return tuple(ids), np.array([*labels, NO_WORD], np.int32)


def _possible(arcs: Arcs) -> Array:
    """Whether each arc weighs more than zero."""
    if len(arcs.label) > limits.LATTICE_ARCS:
        raise InputError(
            f"the lattice has more arcs than the limit of {limits.LATTICE_ARCS:,}", "prune or split it"
        )
    possible = np.empty(len(arcs.label), bool)
    if not _in_range(arcs.acoustic, arcs.language, limits.LARGEST_SCORE, possible):
        raise InputError(f"a log score is not a number, or is above the limit of {limits.LARGEST_SCORE:g}")
    return possible


@borrowing
@kernel
def _in_range(acoustic: Floats, language: Floats, largest: float, possible: Array) -> bool:
    valid = True
    for arc in range(len(possible)):
        valid &= acoustic[arc] <= largest and language[arc] <= largest
        possible[arc] = acoustic[arc] >= -largest and language[arc] >= -largest
    return valid


def _no_path(draft: Draft, words: Sequence[str]) -> NoPathError:
    arcs, possible = draft.arcs, _possible(draft.arcs)
    last = possible & np.isin(arcs.source, reached(arcs, possible, draft.start, draft.node_count))
    last &= ~np.isin(arcs.target, arcs.source[possible]) & (arcs.label != NO_WORD)
    names = ", ".join(quoted(words[label]) for label in np.unique(arcs.label[last])[:5])
    return NoPathError(
        "no path leads from the start to the end" + (f": paths stop after {names}" * bool(names))
    )


def _finish_cyclic(draft: Draft, words: tuple[str, ...]) -> Finished:
    """Every arc of the draft lies on a path."""
    inner = np.zeros(draft.node_count + 2, bool)
    inner[draft.arcs.source] = inner[draft.arcs.target] = True
    ordered = topological_order(draft.arcs, np.ones(len(draft.arcs.label), bool), inner)
    cycle = _name_cycle(draft.arcs, ordered, words)
    if inner.sum() > limits.CYCLIC_NODES:
        cause = (
            f"the lattice has {cycle}, and more nodes than the limit of {limits.CYCLIC_NODES:,} for cycles"
        )
        raise InputError(cause, "remove the cycle")
    order = topological_order(draft.arcs, draft.arcs.label == NO_WORD, inner)
    if len(order) < inner.sum():
        raise InputError("the lattice has a cycle of arcs without words", "remove it, as fstrmepsilon does")
    draft = draft.with_start()
    draft = draft.with_final(Arcs.of([draft.final], draft.node_count, NO_WORD))
    order = np.array([draft.start, *order, draft.final], np.int32)
    found = renumbered(draft.arcs, np.ones(len(draft.arcs.label), bool), order, draft.node_count)
    return Finished.of(found, words, draft.times)._replace(cycle=cycle)


def _name_cycle(arcs: Arcs, ordered: Integers, words: Sequence[str]) -> str:
    """Every node that could not be ordered has a source that could not, so walking back finds a cycle."""
    stuck = arcs.take(~np.isin(arcs.source, ordered))
    steps = dict(
        zip(stuck.target.tolist(), zip(stuck.source.tolist(), stuck.label.tolist(), strict=True), strict=True)
    )
    seen: dict[int, int] = {}
    node = int(stuck.source[0])
    while node not in seen:
        seen[node] = len(seen)
        node = steps[node][0]
    labels = [steps[member][1] for member in reversed(list(seen)[seen[node] :])]
    spelled = " ".join(words[label] for label in labels if label != NO_WORD)
    return f"a cycle through {quoted(spelled)}" if spelled else "a cycle of arcs without words"
