"""A tree for a sentence that a learned grammar cannot parse: its best phrases, side by side."""

import math
from collections.abc import Sequence

import numpy as np

from likeliest.grammar.derivations import best_derivations
from likeliest.grammar.graph import WordGraph
from likeliest.grammar.inside import BASE, HIGH, LOW, NEVER, STATE
from likeliest.grammar.parser import Input, Task
from likeliest.grammar.results import Parse
from likeliest.trees import Tree

_WORDS_AT_A_TIME = 100
_PIECE_COST = 12.0
_UNREAD_COST = 1e6


def fallback(source: Input, upper_bound: float) -> Parse:
    words = list(source.words) if source.lattice is None else source.lattice.best_path().words
    pieces, automaton = list[Tree](), source.parser.automaton
    for first in range(0, len(words), _WORDS_AT_A_TIME):
        part = slice(first, first + _WORDS_AT_A_TIME)
        pieces += _pieces(
            Task(source.parser, WordGraph.of_sentence(words[part]), source.tags and source.tags[part])
        )
    return Parse(
        Tree(automaton.labels[automaton.start] or "", pieces), words, -math.inf, False, upper_bound, True
    )


def _pieces(task: Task) -> Sequence[Tree]:
    chart, labels = task.coarse_chart(), task.parser.automaton.labels
    cells, scores, last = chart.cells, np.zeros(task.graph.size + 1), [(0, 0, -1)]
    for end in range(1, task.graph.size + 1):
        scores[end] = scores[end - 1] - _UNREAD_COST
        last.append((end - 1, end, -1))
        for row in cells.rows[cells.column[end] : cells.column[end + 1]].tolist():
            if row[HIGH] and labels[row[STATE]] is not None and row[STATE] != chart.root[2]:
                starts = np.arange(row[LOW], row[HIGH])
                totals = scores[starts] + cells.values[row[BASE] + starts] - _PIECE_COST
                if totals.max(initial=NEVER) > scores[end]:
                    scores[end], last[end] = totals.max(), (starts.item(totals.argmax()), end, row[STATE])
    pieces, end = [], task.graph.size
    while end:
        item = end, _, state = last[end]
        pieces.append(
            next(best_derivations(chart, task.graph, item)).tree if state >= 0 else _unread(task, end)
        )
    return pieces[::-1]


def _unread(task: Task, position: int) -> Tree:
    """A word whose given tag the grammar lacks keeps that tag."""
    tag = task.tags[position] if task.tags else None
    label = tag if isinstance(tag, str) else max(tag, key=tag.__getitem__) if tag else "X"
    return Tree(label, [task.graph.arcs[position].word])
