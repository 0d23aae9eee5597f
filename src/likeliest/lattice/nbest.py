"""The n best distinct sentences, each at the weight of its best path (after Mohri and Riley 2002).

Suffixes grow from the end, each with the nodes at which it can start. Scores are losses against the best
path, so a suffix's least loss is exactly that of its best sentence: each suffix that is taken from the queue
is followed straight to a sentence, and the work is n times a sentence's length however many paths tie.
"""

from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from likeliest import limits
from likeliest._arrays import Floats
from likeliest._jit import inline, kernel
from likeliest.errors import InputError
from likeliest.lattice.graph import NO_WORD, Graph, empty_list

# Until enough sentences are known, only a beam keeps the search of a large lattice near the best path.
BEAMS = (5.0, 10.0, 20.0, 40.0)
_FEW_ARCS_A_SENTENCE = 100


class _Search(NamedTuple):
    """The graph, and losses by node and by word that are infinite between uses.

    The last word is the start of the sentence.
    """

    graph: Graph
    weights: Floats
    best_scores: Floats
    node_losses: Floats
    word_losses: Floats


class _Suffixes(NamedTuple):
    """Suffix i is `word[i]` before suffix `parent[i]`. It starts at `starts[first[i]:first[i + 1]]`."""

    parent: list[int]
    word: list[int]
    first: list[int]
    starts: list[tuple[int, float]]


def nbest(
    graph: Graph, weights: Floats, best_scores: Floats, word_count: int, count: int
) -> list[tuple[list[int], float]]:
    """Each sentence's labels and log weight, best first."""
    blanks = np.full(graph.node_count, np.inf), np.full(word_count + 1, np.inf)
    search = _Search(graph, weights, best_scores, *blanks)
    for beam in (*BEAMS, np.inf) if len(weights) > _FEW_ARCS_A_SENTENCE * count else [np.inf]:
        labels, ends, whole = _search(search, count, beam, limits.NBEST_WORDS)
        if len(ends) == count or not whole:
            break
    if not whole:
        cause = f"the {count:,} best sentences need more than the limit of {limits.NBEST_WORDS:,} words"
        raise InputError(cause, "ask for fewer")
    best, sentences, start = float(best_scores[-1]), [], 0
    for end, loss in ends:
        sentences.append((labels[start:end], best - loss))
        start = end
    return sentences


@kernel
def _search(
    search: _Search, count: int, beam: float, room: int
) -> tuple[list[int], list[tuple[int, float]], bool]:
    """All labels end to end; each sentence's end among them and its loss; and whether there was room."""
    suffixes = _Suffixes(empty_list(0), empty_list(0), [0], empty_list((0, 0.0)))
    labels, ends = empty_list(0), empty_list((0, 0.0))
    queue = [(0.0, -1, NO_WORD)]
    known = [-0.0]  # Minus the losses of the best `count` sentences that the queue has promised.
    sentence_start = len(search.word_losses) - 1
    while queue and len(ends) < count:
        loss, suffix, word = heappop(queue)
        while word != sentence_start:
            worst = -known[0] if len(known) == count else beam
            words = _extend(search, suffixes, suffix, word, worst)
            suffix, word = len(suffixes.word) - 1, NO_WORD
            while words:  # By label, so that ties fall the same way under any beam.
                other = heappop(words)
                other_loss, search.word_losses[other] = search.word_losses[other], np.inf
                if word == NO_WORD and other_loss == loss:
                    word = other
                elif len(known) < count or other_loss < -known[0]:
                    heappush(queue, (other_loss, suffix, other))
                    heappush(known, -other_loss)
                    if len(known) > count:
                        heappop(known)
        while suffix > 0:
            labels.append(suffixes.word[suffix])
            suffix = suffixes.parent[suffix]
        ends.append((len(labels), loss))
        if max(len(labels), len(suffixes.starts), len(queue)) > room:
            return labels, ends, False
    return labels, ends, True


@inline
def _extend(search: _Search, suffixes: _Suffixes, parent: int, word: int, worst: float) -> list[int]:
    """Add the suffix of a word before a parent. Returns a heap of the next words, and sets their losses."""
    graph, pending = search.graph, empty_list(0)
    if parent < 0:
        _reach(search.node_losses, pending, len(search.node_losses) - 1, 0.0)
    else:
        for i in range(suffixes.first[parent], suffixes.first[parent + 1]):
            node, loss = suffixes.starts[i]
            for arc in range(graph.first[node], graph.first[node + 1]):
                if graph.label[arc] == word and loss + _loss(search, node, arc) <= worst:
                    _reach(search.node_losses, pending, graph.source[arc], loss + _loss(search, node, arc))
    words = empty_list(0)
    while pending:
        node = -heappop(pending)
        loss, search.node_losses[node] = search.node_losses[node], np.inf
        suffixes.starts.append((node, loss))
        if node == 0:
            _offer(search.word_losses, words, len(search.word_losses) - 1, loss)
        for arc in range(graph.first[node], graph.first[node + 1]):
            total = loss + _loss(search, node, arc)
            if total > worst:
                continue
            if graph.label[arc] == NO_WORD:
                _reach(search.node_losses, pending, graph.source[arc], total)
            else:
                _offer(search.word_losses, words, graph.label[arc], total)
    suffixes.parent.append(parent)
    suffixes.word.append(word)
    suffixes.first.append(len(suffixes.starts))
    return words


@inline
def _loss(search: _Search, node: int, arc: int) -> float:
    through_arc = search.best_scores[search.graph.source[arc]] + search.weights[arc]
    return search.best_scores[node] - through_arc  # type: ignore[no-any-return]


@inline
def _reach(losses: Floats, pending: list[int], node: int, loss: float) -> None:
    if losses[node] == np.inf:
        heappush(pending, -int(node))
    losses[node] = min(losses[node], loss)


@inline
def _offer(losses: Floats, words: list[int], word: int, loss: float) -> None:
    if losses[word] == np.inf:
        heappush(words, np.int64(word))  # type: ignore[misc]
    losses[word] = min(losses[word], loss)
