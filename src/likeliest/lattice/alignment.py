"""Aligns all paths of a lattice with a row of slots at once (Xu, Povey, Mangu and Zhu 2011).

A slot holds a word or is a gap. `costs[n, q]` bounds from above the expected edit distance between the
paths to node n and the first q slots. Tracing the cheapest moves back gives each slot's word posteriors.
"""

from typing import NamedTuple

import numpy as np

from likeliest._arrays import Floats, Integers, frozen
from likeliest._jit import borrowing, inline, kernel
from likeliest.lattice.graph import NO_WORD, Graph
from likeliest.lattice.oracle import check_alignment_size
from likeliest.lattice.paths import posteriors
from likeliest.lattice.tokens import Tokens, tokens_of

_FILL, _INSERT, _SKIP = range(3)
# A word that could fill a gap should, and not be lost between slots.
_INSERTION = 1 + 1e-5


class Aligner(NamedTuple):
    """`shares` is each token arc's share of its target's mass; `times` is each token's start and mean end."""

    tokens: Tokens
    shares: Floats
    times: Floats
    word_count: int

    @classmethod
    def of(cls, graph: Graph, shares: Floats, times: Floats | None, word_count: int) -> "Aligner":
        tokens = tokens_of(graph)
        spans = np.zeros((2, len(tokens.label)))
        if times is not None:
            masses = posteriors(graph, shares)[tokens.arc] + 1e-300
            ends = np.add.reduceat(masses * times[tokens.target], tokens.first[:-1])
            spans[:] = times[tokens.node], ends / np.add.reduceat(masses, tokens.first[:-1])
        return cls(tokens, shares[tokens.arc], spans, word_count)

    def align(self, slots: Integers, substitution: float = 1.0) -> "Alignment":
        """Of equally cheap alignments, the one with substitutions wins, unless they cost more than 1."""
        nodes, tokens, columns = len(self.tokens.of_node) - 1, len(self.tokens.label), len(slots) + 1
        check_alignment_size(max(nodes, tokens, 3 * self.word_count), columns)
        table, moves = np.zeros((nodes, columns)), np.empty((tokens, columns), np.int8)
        slots = frozen(slots, np.int32)
        _expected_costs(self, slots, substitution, table, moves, np.empty(columns))
        sums = np.zeros((3, len(slots), self.word_count))
        alignment = Alignment(slots, float(table[-1, -1]), sums[0], sums[1], sums[2], np.zeros(columns))
        table.fill(0.0)
        _trace_back(self, moves, table, np.empty(columns), alignment)
        return alignment


class Alignment(NamedTuple):
    """`mass` is slots x words; `starts` and `ends` are sums of times weighted by it.

    `unplaced[q]` is the mass of the words that found no slot, and fell just before slot q.
    """

    slots: Integers
    expected_errors: float
    mass: Floats
    starts: Floats
    ends: Floats
    unplaced: Floats


@borrowing
@kernel
def _expected_costs(
    aligner: Aligner, slots: Integers, substitution: float, costs: Floats, moves: Integers, row: Floats
) -> None:
    tokens = aligner.tokens
    for q in range(len(slots)):
        costs[0, q + 1] = costs[0, q] + (slots[q] != NO_WORD)
    for token in range(len(tokens.label)):
        node, word = tokens.node[token], tokens.label[token]
        if word == NO_WORD:
            for q in range(len(row)):
                row[q] = costs[node, q]
        else:
            _consume(word, slots, substitution, costs[node], row, moves[token])
        for arc in range(tokens.first[token], tokens.first[token + 1]):
            share, target = aligner.shares[arc], np.uint64(tokens.target[arc])
            for q in range(len(row)):
                costs[target, q] += share * row[q]


@borrowing
@inline
def _consume(
    word: int, slots: Integers, substitution: float, before: Floats, after: Floats, moves: Integers
) -> None:
    """One row of the edit distance table."""
    cost = after[0] = before[0] + _INSERTION
    moves[0] = _INSERT
    for q in range(len(slots)):
        mismatch = 1.0 if slots[q] == NO_WORD else substitution
        fill, insert = before[q] + mismatch * (slots[q] != word), before[q + 1] + _INSERTION
        skip, placed = cost + (slots[q] != NO_WORD), min(fill, insert)
        cost = after[q + 1] = min(placed, skip)
        moves[q + 1] = _SKIP if skip < placed else _INSERT if insert < fill else _FILL


@borrowing
@kernel
def _trace_back(aligner: Aligner, moves: Integers, flows: Floats, row: Floats, alignment: Alignment) -> None:
    """`flows[n, q]` is the probability that a path is at node n with q slots behind it."""
    tokens = aligner.tokens
    flows[-1, -1] = 1.0
    for token in range(len(tokens.label) - 1, -1, -1):
        node, word = tokens.node[token], tokens.label[token]
        for q in range(len(row)):
            row[q] = 0.0
        for arc in range(tokens.first[token], tokens.first[token + 1]):
            share, target = aligner.shares[arc], np.uint64(tokens.target[arc])
            for q in range(len(row)):
                row[q] += share * flows[target, q]
        for q in range(len(row) - 1, -1, -1):
            flow = row[q]
            if flow == 0.0:
                continue
            if word == NO_WORD:
                flows[node, q] += flow
            elif moves[token, q] == _SKIP:
                row[q - 1] += flow
            elif moves[token, q] == _INSERT:
                flows[node, q] += flow
                alignment.unplaced[q] += flow
            else:
                flows[node, q - 1] += flow
                alignment.mass[q - 1, word] += flow
                alignment.starts[q - 1, word] += flow * aligner.times[0, token]
                alignment.ends[q - 1, word] += flow * aligner.times[1, token]
