"""One grammar with its indexes, and one input with its charts."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from likeliest import limits
from likeliest.errors import InputError, NoPathError
from likeliest.grammar.automaton import Automaton
from likeliest.grammar.brackets import Bracketer
from likeliest.grammar.budget import UNLIMITED, Budget, Exhausted
from likeliest.grammar.chart import Chart, mask_of
from likeliest.grammar.failure import no_parse
from likeliest.grammar.graph import WordGraph, without_empty_arcs
from likeliest.grammar.inside import BEST, NEVER, TOTAL, Mask
from likeliest.grammar.rules import check_word
from likeliest.grammar.scoring import Scorer
from likeliest.grammar.tables import Tables
from likeliest.grammar.words import Readings, Smoothing, Tags, read_words
from likeliest.trees import Tree
from likeliest.vocabulary import as_sequence

if TYPE_CHECKING:
    from likeliest.lattice import Lattice

# Pruning keeps the items whose best tree under the coarse grammar is within this many nats of the best.
_BEAM = 8.0
_THIN_NODES = 200


class Parser:
    """Each index is built when it is first needed."""

    def __init__(self, automaton: Automaton, smoothing: Smoothing | None) -> None:
        self.automaton, self.smoothing, self.tables = automaton, smoothing, Tables(automaton)

    @cached_property
    def coarse(self) -> Tables:
        return self.tables if self.automaton.is_context_free else Tables(self.automaton.coarse())

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.automaton)

    @cached_property
    def bracketer(self) -> Bracketer:
        return Bracketer(self.automaton)

    @cached_property
    def is_normalised(self) -> bool:
        rules = self.automaton.rules
        return bool(
            np.bincount(rules.parent, np.exp(np.minimum(rules.weight, 1))).max(initial=0) <= 1 + 1e-12
        )


class Task:
    """A word graph to parse."""

    def __init__(self, parser: Parser, graph: WordGraph, tags: Tags | None = None) -> None:
        self.parser, self.graph, self.tags = parser, graph, tags
        self.readings: Readings = read_words(parser.automaton, parser.smoothing, graph, tags)

    def chart(self, mode: int, pruned: bool = False, budget: Budget = UNLIMITED) -> Chart:
        """Only a learned grammar is pruned. Raises `NoPathError` if the whole grammar has no tree."""
        mask = self._mask if pruned and self.parser.smoothing else None
        return self._parsed(Chart(self.parser.tables, self.readings, self.graph.size, mode, mask, budget))

    def coarse_chart(self) -> Chart:
        coarse = self.parser.coarse
        return Chart(
            coarse, self.readings.take(self.readings.state < coarse.state_count), self.graph.size, BEST
        )

    @cached_property
    def _mask(self) -> Mask:
        chart = self._parsed(self.coarse_chart())
        floor = chart.score - _BEAM
        return mask_of(chart.outside(floor).visited.reaching(floor), self.parser.tables, self.graph.size)

    def _parsed(self, chart: Chart) -> Chart:
        if chart.score == NEVER:
            raise no_parse(chart, self.graph, self.tags)
        return chart


class Input:
    """A sentence, perhaps with tags, or a lattice."""

    def __init__(self, parser: Parser, source: "Iterable[Any] | Lattice", tags: Tags | None = None) -> None:
        self.parser, self.tags = parser, None if tags is None else as_sequence(tags, "tags")
        self.lattice: Lattice | None = None
        self.words: Sequence[str] = ()
        if hasattr(source, "best_path"):
            self.lattice = source  # type: ignore[assignment]
            if tags is not None:
                raise InputError("tags go with a sentence, not with a lattice", "leave them out")
        else:
            self._read(as_sequence(source, "words"))
        self._tasks: dict[Any, Task] = {}

    def _read(self, words: Sequence[Any]) -> None:
        if len(words) > limits.PARSED_WORDS:
            cause = f"the sentence has {len(words):,} words, and the limit is {limits.PARSED_WORDS}"
            raise InputError(cause, "give one sentence at a time")
        if self.tags is None and words and all(isinstance(pair, tuple) and len(pair) == 2 for pair in words):
            words, self.tags = zip(*words, strict=True)
        if self.tags is not None and len(self.tags) != len(words):
            raise InputError(
                f"there are {len(words)} words but {len(self.tags)} tags", "give one for each word"
            )
        for word in words:
            check_word(word)
        self.words = words

    def task(self, summing: bool) -> Task:
        """Of a lattice's routes between two words, either the best counts or all do."""
        if self.lattice is None:
            return self.sentence(self.words)
        if summing not in self._tasks:
            if (nodes := self.lattice.node_count) > limits.PARSED_NODES:
                cause = (
                    f"the lattice has {nodes:,} nodes, and the limit for parsing is {limits.PARSED_NODES:,}"
                )
                raise InputError(cause, "prune it first")
            self._tasks[summing] = Task(self.parser, without_empty_arcs(self.lattice, summing))
        return self._tasks[summing]

    def thinned(self) -> Task:
        """Like `task`, but a large lattice keeps only its best paths, so that a first answer comes soon."""
        if self.lattice is None or not self.parser.smoothing:
            return self.task(summing=False)
        for beam in (math.inf, 16, 12, 9, 7, 5, 4, 3, 2, 1, 0.5, 0):
            lattice = self.lattice.prune(beam)
            if lattice.node_count <= _THIN_NODES:
                break
        return Input(self.parser, lattice).task(summing=False)

    def sentence(self, words: Sequence[str]) -> Task:
        """One of the input's sentences, without the lattice's weights."""
        if not words:
            raise NoPathError("the sentence is empty, and a grammar has no empty rules", 0)
        if (key := tuple(words)) not in self._tasks:
            if len(self._tasks) > 100:
                self._tasks.popitem()
            self._tasks[key] = Task(self.parser, WordGraph.of_sentence(words), self.tags)
        return self._tasks[key]

    def weight(self, words: Sequence[str]) -> float:
        """The log weight of the paths that spell these words."""
        return 0.0 if self.lattice is None else self.lattice.log_likelihood(words)

    def tree_log_probability(self, tree: Tree, words: Sequence[str]) -> float:
        return self.parser.scorer.log_probability(tree, self.sentence(words).readings) + self.weight(words)

    @property
    def ceiling(self) -> float:
        """A bound on every answer. It needs no chart if the grammar's probabilities sum to 1."""
        if not self.parser.is_normalised or (self.tags is not None and not self.parser.smoothing):
            try:
                return self.task(summing=True).chart(TOTAL).score
            except (NoPathError, Exhausted):
                return math.inf
        return 0.0 if self.lattice is None else self.lattice.log_likelihood()
