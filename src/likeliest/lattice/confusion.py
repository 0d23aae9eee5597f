"""Minimum-Bayes-risk decoding, confusion networks and word confidences, all from `alignment`."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from likeliest._arrays import Floats, Integers
from likeliest.lattice import paths
from likeliest.lattice.alignment import Aligner, Alignment
from likeliest.lattice.graph import NO_WORD, Graph
from likeliest.lattice.ordering import subgraph
from likeliest.lattice.results import Candidate, records

# A larger lattice is aligned without its least probable arcs, whose posteriors sum to at most this a word.
_ALIGNED_WHOLE = 1000
_NEGLECTED = 0.005
# A longer lattice is aligned in pieces, so that the work grows with its length and not with the square.
_PIECE_WORDS = 64
_ROUNDS = 20
_UNPLACED = 1e-6
_RELUCTANT_SUBSTITUTION = 1 + 1e-4


class Piece(NamedTuple):
    """A stretch of a lattice with labels of its own, which index `words`, and its part of the best path."""

    aligner: Aligner
    words: list[str]
    timed: bool
    best: Integers

    def consensus(self) -> Alignment:
        """Put each slot's likeliest word in it and align again, until nothing changes."""
        alignment = self.aligner.align(_with_gaps(self.best))
        for _ in range(_ROUNDS):
            labels = _improved(alignment)
            if labels is None:  # Another of the equally cheap alignments may show a way on.
                labels = _improved(self.aligner.align(alignment.slots, _RELUCTANT_SUBSTITUTION))
            if labels is None:
                break
            new = self.aligner.align(_with_gaps(labels))
            if new.expected_errors >= alignment.expected_errors:
                break
            alignment = new
        return alignment

    def widened(self, alignment: Alignment) -> Alignment:
        """With more gaps wherever the words of some path found no slot."""
        for extra in 2 ** np.arange(_ROUNDS // 2):
            if not len(crowded := np.flatnonzero(alignment.unplaced > _UNPLACED)):
                break
            alignment = self.aligner.align(np.insert(alignment.slots, crowded.repeat(extra), NO_WORD))
        return alignment

    def candidates(self, alignment: Alignment, slots: Integers, labels: Integers) -> list[Candidate]:
        mass, words = alignment.mass[slots, labels], map(self.words.__getitem__, labels.tolist())
        spans: list[Any] = [[None] * len(mass)] * 2
        if self.timed:
            sums, divisor = (alignment.starts, alignment.ends), np.where(mass > 0, mass, 1.0)
            spans = [
                np.where(mass > 0, times[slots, labels] / divisor, np.array(None)).tolist() for times in sums
            ]
        return records(Candidate, words, np.minimum(mass, 1.0).tolist(), *spans)

    def sentence(self, alignment: Alignment) -> list[Candidate]:
        filled = (alignment.slots != NO_WORD).nonzero()[0]
        return self.candidates(alignment, filled, alignment.slots[filled])

    def network(self) -> Iterator[list[Candidate]]:
        alignment = self.widened(self.consensus())
        slots, labels = (alignment.mass > 0).nonzero()
        found, rests = self.candidates(alignment, slots, labels), 1.0 - alignment.mass.sum(axis=1)
        ends = slots.searchsorted(np.arange(len(rests) + 1)).tolist()
        for (start, end), rest in zip(pairwise(ends), rests.tolist(), strict=True):
            if start < end:
                no_word = [Candidate(None, rest, None, None)] * (rest > 1e-12)
                yield sorted(found[start:end] + no_word, key=attrgetter("posterior"), reverse=True)

    def confidences(self, words: Sequence[str]) -> list[Candidate]:
        known = list(dict.fromkeys([*self.words, *words]))
        ids = {word: label for label, word in enumerate(known)}
        piece = self._replace(aligner=self.aligner._replace(word_count=len(known)), words=known)
        return piece.sentence(
            piece.aligner.align(_with_gaps(np.array([ids[word] for word in words], np.int32)))
        )


def _with_gaps(labels: Integers) -> Integers:
    slots = np.full(2 * len(labels) + 1, NO_WORD)
    slots[1::2] = labels
    return slots


def _improved(alignment: Alignment) -> Integers | None:
    """The likeliest word of each slot, or None if the slots hold those already."""
    # The last column, which the label `NO_WORD` indexes too, is the mass that leaves a slot empty.
    mass = np.column_stack([alignment.mass, 1.0 - alignment.mass.sum(axis=1)])
    improves = mass.max(axis=1) > mass[np.arange(len(mass)), alignment.slots] + 1e-9
    slots = np.where(improves, mass.argmax(axis=1), alignment.slots)
    return slots[(slots != NO_WORD) & (slots != mass.shape[1] - 1)] if improves.any() else None


class Weighted(NamedTuple):
    """All that alignment needs of a lattice."""

    graph: Graph
    weights: Floats
    words: Sequence[str]
    times: Floats | None

    def thinned(self, shares: Floats, best_arcs: Integers) -> "Weighted":
        graph = self.graph
        if len(graph.label) <= _ALIGNED_WHOLE:
            return self
        posteriors = paths.posteriors(graph, shares)
        exponents = posteriors.view(np.int64) >> 52
        neglected = _NEGLECTED * np.count_nonzero(graph.label[best_arcs] != NO_WORD)
        chosen = exponents >= np.searchsorted(np.bincount(exponents, posteriors).cumsum(), neglected, "right")
        chosen[best_arcs] = True
        # The weights travel as acoustic scores, so that they follow their arcs.
        graph, nodes = subgraph(graph._replace(acoustic=self.weights), chosen)
        return Weighted(graph, graph.acoustic, self.words, None if self.times is None else self.times[nodes])

    def pieces(self) -> Iterator[Piece]:
        graph = self.graph
        shares = paths.forward(graph, self.weights).shares
        best = paths.viterbi(graph, self.weights).arcs(graph)
        best = best[graph.label[best] != NO_WORD]
        for first, last in pairwise(_cuts(graph, best)):
            arcs = slice(graph.first[first + 1], graph.first[last + 1])
            used = np.flatnonzero(np.bincount(graph.label[arcs] + 1)[1:])
            labels = np.full(used.max(initial=0) + 2, NO_WORD)
            labels[used] = np.arange(len(used))
            offsets = np.maximum(graph.first[first : last + 2] - arcs.start, 0)
            ends = graph.source[arcs] - first, graph.target[arcs] - first
            part = Graph.of(
                offsets, *ends, labels[graph.label[arcs]], graph.acoustic[arcs], graph.language[arcs]
            )
            times = None if self.times is None else self.times[first : last + 1]
            inside = best[slice(*np.searchsorted(best, [arcs.start, arcs.stop]))]
            words = [self.words[label] for label in used.tolist()]
            yield Piece(
                Aligner.of(part, shares[arcs], times, len(used)),
                words,
                times is not None,
                labels[graph.label[inside]],
            )

    def confidences(self, words: Sequence[str]) -> list[Candidate]:
        """The words are dealt to the pieces by their alignment with the best path."""
        pieces = list(self.pieces())
        best = [piece.words[label] for piece in pieces for label in piece.best.tolist()]
        places = np.zeros(len(best) + 1, np.int64)
        for edit in Levenshtein.opcodes(best, words):
            ours = np.arange(edit.src_end - edit.src_start)
            places[edit.src_start : edit.src_end] = np.minimum(edit.dest_start + ours, edit.dest_end)
        cuts = [0, *places[np.cumsum([len(piece.best) for piece in pieces])[:-1]].tolist(), len(words)]
        shares = (words[first:last] for first, last in pairwise(cuts))
        return [
            word for piece, share in zip(pieces, shares, strict=True) for word in piece.confidences(share)
        ]


def _cuts(graph: Graph, best_words: Integers) -> list[int]:
    """The start, the end, and between them some of the nodes that every path visits."""
    cuts, passed = [0], 0
    if len(best_words) >= 2 * _PIECE_WORDS:
        earliest_later_source = np.minimum.accumulate(graph.source[::-1])[::-1][graph.first[2:-1]]
        nodes = 1 + np.flatnonzero(earliest_later_source == np.arange(1, graph.node_count - 1))
        words_before = np.searchsorted(graph.target[best_words], nodes, "right")
        for node, count in zip(nodes.tolist(), words_before.tolist(), strict=True):
            if passed + _PIECE_WORDS <= count <= len(best_words) - _PIECE_WORDS:
                cuts.append(node)
                passed = count
    return [*cuts, graph.node_count - 1]
