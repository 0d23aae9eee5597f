"""What readers and builders hand over, and how it becomes a checked, trimmed, ordered graph."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from likeliest import limits
from likeliest._arrays import Floats, Integers, frozen
from likeliest.errors import InputError, NoPathError, quoted
from likeliest.lattice.graph import NO_WORD, Arcs, Graph, on_paths, reachable, renumbered, topological_order
from likeliest.lattice.results import NON_WORDS, Scales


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
        arc = Arcs.of(self.node_count, self.start, label)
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


def finish(draft: Draft, non_words: Collection[str] = ()) -> Finished:
    """Drop non-words, arcs of weight zero and dead ends, and order the rest. Raises if no path is left."""
    if draft.times is not None and not (np.abs(draft.times) <= limits.LARGEST_SCORE).all():
        raise InputError("a node's time is not a finite number")
    words, labels = _number_words(draft.spellings, NON_WORDS.union(non_words))
    arcs = _possible(draft.arcs._replace(label=labels[draft.arcs.label]))
    useful, live = on_paths(arcs, draft.start, draft.final, draft.node_count)
    if not live.any():
        raise _no_path(draft._replace(arcs=arcs), words)
    order = topological_order(useful.source, useful.target, live)
    if len(order) < live.sum():
        return _finish_cyclic(draft._replace(arcs=useful), words, _name_cycle(useful, order, words))
    return Finished(renumbered(useful, order), words, _times(draft, order))


def _number_words(
    spellings: Sequence[str | None], dropped: Collection[str]
) -> tuple[tuple[str, ...], Integers]:
    """The distinct words, and each spelling's label. A last entry makes `NO_WORD` its own label."""
    ids: dict[str, int] = {}
    labels = [
        NO_WORD if not word or word in dropped else ids.setdefault(word, len(ids)) for word in spellings
    ]
    return tuple(ids), np.array([*labels, NO_WORD], np.int32)


def _possible(arcs: Arcs) -> Arcs:
    if len(arcs.label) > limits.LATTICE_ARCS:
        raise InputError(
            f"the lattice has more arcs than the limit of {limits.LATTICE_ARCS:,}", "prune or split it"
        )
    if not (np.maximum(arcs.acoustic, arcs.language) <= limits.LARGEST_SCORE).all():
        raise InputError(f"a log score is not a number, or is above the limit of {limits.LARGEST_SCORE:g}")
    possible = np.minimum(arcs.acoustic, arcs.language) >= -limits.LARGEST_SCORE
    return arcs if possible.all() else arcs.take(possible)


def _times(draft: Draft, order: Integers) -> Floats | None:
    return None if draft.times is None else frozen(draft.times[order], np.float64)


def _no_path(draft: Draft, words: Sequence[str]) -> NoPathError:
    arcs = draft.arcs
    reached = reachable(arcs.source, arcs.target, draft.start, draft.node_count)
    last = reached[arcs.source] & ~np.isin(arcs.target, arcs.source) & (arcs.label != NO_WORD)
    names = ", ".join(quoted(words[label]) for label in np.unique(arcs.label[last])[:5])
    return NoPathError(
        "no path leads from the start to the end" + (f": paths stop after {names}" * bool(names))
    )


def _finish_cyclic(draft: Draft, words: tuple[str, ...], cycle: str) -> Finished:
    draft = draft.with_start()
    draft = draft.with_final(Arcs.of(draft.final, draft.node_count, NO_WORD))
    arcs, inner = on_paths(draft.arcs, draft.start, draft.final, draft.node_count)
    inner[[draft.start, draft.final]] = False
    if inner.sum() > limits.CYCLIC_NODES:
        cause = (
            f"the lattice has {cycle}, and more nodes than the limit of {limits.CYCLIC_NODES:,} for cycles"
        )
        raise InputError(cause, "remove the cycle")
    empty = arcs.take((arcs.label == NO_WORD) & inner[arcs.source] & inner[arcs.target])
    order = topological_order(empty.source, empty.target, inner)
    if len(order) < inner.sum():
        raise InputError("the lattice has a cycle of arcs without words", "remove it, as fstrmepsilon does")
    order = np.concatenate([[draft.start], order, [draft.final]])
    return Finished(renumbered(arcs, order), words, _times(draft, order), cycle)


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
