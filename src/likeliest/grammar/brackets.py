"""Posteriors of labelled spans, and the tree with the most expected correct brackets (Goodman, 1996)."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from likeliest._arrays import Array, Floats, Integers
from likeliest._jit import kernel
from likeliest.grammar.automaton import UNARY, Automaton
from likeliest.grammar.chart import Chart
from likeliest.trees import Tree

_TAG, _PHRASE = range(2)


class Posteriors(NamedTuple):
    """How often each label is expected over each span, as a tag and as a phrase. Label 0 is no label."""

    start: Integers
    end: Integers
    label: Integers
    counts: Floats


class Bracketer:
    def __init__(self, automaton: Automaton) -> None:
        self.names = list(dict.fromkeys([None, *automaton.labels]))
        ids = {label: i for i, label in enumerate(self.names)}
        self._label = np.array([ids[label] for label in automaton.labels])[automaton.symbol]
        self._root = int(self._label[automaton.start])
        unary = automaton.rules.take(automaton.rules.right == UNARY)
        self._above: dict[tuple[int, int], int] = defaultdict(int)
        for pair in zip(self._label[unary.parent].tolist(), self._label[unary.left].tolist(), strict=True):
            self._above[pair] += 1

    def posteriors(self, chart: Chart, beam: float) -> Posteriors:
        """From a chart of sums. What lies more than `beam` nats below the total is left out."""
        above, readings, nodes = chart.outside(chart.score - beam), chart.readings, chart.size + 1
        start, end, symbol, mass = above.visited.reaching(chart.score - beam)
        spans = np.concatenate([readings.start * nodes + readings.end, start.astype(np.int64) * nodes + end])
        labels = self._label[np.concatenate([readings.state, symbol])]
        keys, row = np.unique(spans * len(self.names) + labels, return_inverse=True)
        shares = np.exp(np.concatenate([chart.reading_masses(above), mass]) - chart.score)
        kinds = np.arange(len(row)) >= len(readings.state)
        counts: Array = np.bincount(2 * row + kinds, shares, 2 * len(keys)).reshape(-1, 2)
        counts[:, _PHRASE] -= counts[:, _TAG]
        spans, labels = np.divmod(keys, len(self.names))
        return Posteriors(spans // nodes, spans % nodes, labels, counts)

    def best_tree(self, posteriors: Posteriors, words: Sequence[str], cost: float) -> Tree:
        """Each bracket earns its posterior less `cost`, and each word has its likeliest tag."""
        (start, end, label, counts), size = posteriors, len(words)
        is_whole = end - start == size
        gains = (counts[:, _PHRASE] - (is_whole & (label == self._root)) - cost) * (label > 0)
        if self._root == 0 and size > 1:  # With no root label, some phrase has to hold the sentence.
            top = np.argmax(np.where(is_whole & (label > 0), gains, -np.inf))
            gains[top] = max(gains[top], 1e-9)
        table, labels = np.zeros((size + 1, size + 1)), defaultdict(list)
        for row in np.flatnonzero(gains > 0).tolist():
            table[start[row], end[row]] += gains[row]
            labels[start.item(row), end.item(row)].append(label.item(row))
        tags = np.zeros(size, np.int64)
        order = np.flatnonzero(end - start == 1)[np.argsort(counts[end - start == 1, _TAG])]
        tags[start[order]] = label[order]
        parts = self._built(_best_splits(table), labels, words, tags.tolist())
        is_rooted = len(parts) == 1 and (
            self._root == 0 or (size == 1 and tags[0] == self._root and not labels)
        )
        return parts[0] if is_rooted else Tree(self.names[self._root] or "", parts)

    def _built(
        self, splits: Integers, labels: dict[Any, list[int]], words: Sequence[str], tags: list[int]
    ) -> list[Any]:
        spans, built = [(0, len(words))], dict[Any, list[Any]]()
        for start, end in spans:
            if end - start > 1:
                spans += [(start, splits.item(start, end)), (splits.item(start, end), end)]
        for start, end in reversed(spans):
            if end - start == 1:
                parts = [Tree(self.names[tags[start]] or "", [words[start]]) if tags[start] else words[start]]
            else:
                parts = built[start, splits.item(start, end)] + built[splits.item(start, end), end]
            for label in self._inmost_first(labels.get((start, end), [])):
                parts = [Tree(self.names[label] or "", parts)]
            built[start, end] = parts
        return built[0, len(words)]

    def _inmost_first(self, labels: list[int]) -> list[int]:
        """Labels over one span are stacked as the grammar's unary rules mostly stack them."""
        above = self._above.get
        return sorted(
            labels, key=lambda a: sum(np.sign(above((a, b), 0) - above((b, a), 0)) for b in labels if a != b)
        )


@kernel
def _best_splits(gains: Floats) -> Integers:
    """Turns each span's gain into that of the best brackets within it, and returns where they part."""
    splits = np.empty(gains.shape, np.int64)
    for end in range(2, len(gains)):
        for start in range(end - 2, -1, -1):
            best = -1.0
            for split in range(start + 1, end):
                if gains[start, split] + gains[split, end] > best:
                    best, splits[start, end] = gains[start, split] + gains[split, end], split
            gains[start, end] += best
    return splits
