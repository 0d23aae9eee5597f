"""A sentence's trellis, and the second-order Viterbi and forward-backward recurrences over it.

A node is a word with one of its tags, and a cell is a pair of nodes at neighbouring positions. Two
positions that hold only the sentence's edge pad each end. Scores are natural logs. The search is exact.
"""

from typing import NamedTuple

import numpy as np

from likeliest._arrays import Floats, Integers
from likeliest._jit import borrowing, inline, kernel
from likeliest.tagging.forms import CASE, EXACT
from likeliest.tagging.guesser import Runs
from likeliest.tagging.tables import ABSENT, find

PADDING = 2
KIND = 1
# The parts of a score are not independent, so their plain sum is too sure of itself. Scaling them all
# alike changes no ranking, and brings confidences near the rates at which tags are right.
SHARPNESS = 0.75
_BEFORE, _AFTER = range(2)


class Context(NamedTuple):
    """After tags a and b, tag c scores `transitions[rows[a, b], c]`. The last tag is the sentence's edge.

    The table `kinds` gives a word's `KIND`. With tag t, it scores `neighbours[states[kind, t], side, u]`
    for having tag u on that side.
    """

    log_priors: Floats
    rows: Integers
    transitions: Floats
    kinds: Integers
    states: Integers
    neighbours: Floats


class Trellis(NamedTuple):
    """Position i has the nodes `starts[i]` up to `starts[i + 1]`. Nodes a, b have the cell `cells[b] + a`.

    `forward` holds for each cell the score of the best path, or of all paths, that end in it.
    The integers are unsigned, which spares each use as an index a test of its sign.
    """

    starts: Integers
    tags: Integers
    states: Integers
    cells: Integers
    scores: Floats
    forward: Floats


@borrowing
@inline
def _kind(kinds: Integers, forms: Integers, word: int) -> int:
    """By the word's spelling, or else its ending, or else its case."""
    for column in range(EXACT, CASE + 1):
        slot = find(kinds, forms[word, column])
        if slot != ABSENT:
            return kinds[slot, KIND]  # type: ignore[no-any-return]
    return 0


@kernel
def lay_out(context: Context, forms: Integers, choices: Runs, first: int, last: int) -> Trellis:
    """The trellis of the words from `first` up to `last`, with `forward` not yet filled."""
    positions, edge = last - first + 2 * PADDING, len(context.log_priors)
    nodes = choices.offsets[last] - choices.offsets[first] + 2 * PADDING
    starts, scores = np.empty(positions + 1, np.uint64), np.empty(nodes, np.float64)
    tags, states, cells = np.empty(nodes, np.uint64), np.empty(nodes, np.uint64), np.empty(nodes, np.uint64)
    starts[0] = node = size = start = previous = 0
    for i in range(positions):
        word = first + i - PADDING
        if first <= word < last:
            kind = _kind(context.kinds, forms, word)
            for choice in range(choices.offsets[word], choices.offsets[word + 1]):
                tag = choices.tags[choice]
                tags[node], states[node], cells[node] = tag, context.states[kind, tag], size - previous
                scores[node] = SHARPNESS * (choices.values[choice] - context.log_priors[tag])
                node, size = node + 1, size + start - previous
        else:
            tags[node], states[node], cells[node], scores[node] = edge, 0, size - previous, 0
            node, size = node + 1, size + start - previous
        starts[i + 1], start, previous = node, node, start
    return Trellis(starts, tags, states, cells, scores, np.empty(size, np.float64))


@inline
def arrival(context: Context, trellis: Trellis, a: int, b: int, c: int) -> float:
    """The score of reaching node c through nodes a and b, without the part that a has no say in."""
    row = context.rows[trellis.tags[a], trellis.tags[b]]
    return trellis.forward[trellis.cells[b] + a] + context.transitions[row, trellis.tags[c]]  # type: ignore[no-any-return]


@inline
def _own_score(context: Context, trellis: Trellis, b: int, c: int) -> float:
    """The rest of the score of node c after node b."""
    before = context.neighbours[trellis.states[c], _BEFORE, trellis.tags[b]]
    after = context.neighbours[trellis.states[b], _AFTER, trellis.tags[c]]
    return trellis.scores[c] + before + after  # type: ignore[no-any-return]


@kernel
def run_forward(context: Context, trellis: Trellis, summed: bool) -> None:
    """Fill `forward` with the best path's score, or if `summed` with that of all paths."""
    starts = trellis.starts
    trellis.forward[0] = 0
    for i in range(PADDING, len(starts) - 1):
        for c in range(starts[i], starts[i + 1]):
            for b in range(starts[i - 1], starts[i]):
                best = -np.inf
                for a in range(starts[i - 2], starts[i - 1]):
                    best = max(best, arrival(context, trellis, a, b, c))
                if summed and best > -np.inf and starts[i - 1] - starts[i - 2] > 1:
                    total = 0.0
                    for a in range(starts[i - 2], starts[i - 1]):
                        total += np.exp(arrival(context, trellis, a, b, c) - best)
                    best += np.log(total)
                trellis.forward[trellis.cells[c] + b] = best + _own_score(context, trellis, b, c)


@kernel
def trace_back(context: Context, trellis: Trellis, path: Integers, fixed: int) -> None:
    """Fill `path`, a node a position, with the best way to the nodes that it has from `fixed` on.

    Of equal ways, the one with the word's likelier tag is taken.
    """
    for i in range(fixed - 1, PADDING - 1, -1):
        best, path[i] = -np.inf, trellis.starts[i]
        for a in range(trellis.starts[i], trellis.starts[i + 1]):
            score = arrival(context, trellis, a, path[i + 1], path[i + 2])
            if score > best:
                best, path[i] = score, a


@kernel
def run_backward(context: Context, trellis: Trellis, posteriors: Floats) -> None:
    """Fill in the posterior of each word's nodes, by sharing each cell's among the cells that led to it."""
    starts, mass = trellis.starts, np.zeros(len(trellis.forward), np.float64)
    mass[-1] = 1
    for i in range(len(starts) - 2, 2 * PADDING - 1, -1):
        for a in range(starts[i - 2], starts[i - 1]):
            posteriors[a - PADDING] = 0
        for c in range(starts[i], starts[i + 1]):
            for b in range(starts[i - 1], starts[i]):
                cell = mass[trellis.cells[c] + b]
                if cell > 0:
                    total = trellis.forward[trellis.cells[c] + b] - _own_score(context, trellis, b, c)
                    for a in range(starts[i - 2], starts[i - 1]):
                        share = cell * np.exp(arrival(context, trellis, a, b, c) - total)
                        mass[trellis.cells[b] + a] += share
                        posteriors[a - PADDING] += share
