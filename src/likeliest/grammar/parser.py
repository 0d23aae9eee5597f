"""One grammar with its indexes, and one input with its charts."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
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
from likeliest.grammar.words import Readings, Smoothing, Tags, Words
from likeliest.trees import Tree
from likeliest.vocabulary import as_sequence

if TYPE_CHECKING:
    from likeliest.lattice import Lattice

# Pruning keeps the items whose best tree under the coarse grammar is within this many nats of the best.
_BEAM = 8.0
_ARCS_A_NODE = 100


class Parser:
    """Each index is built when it is first needed."""

    def __init__(self, automaton: Automaton, smoothing: Smoothing | None) -> None:
        self.automaton, self.smoothing, self.tables = automaton, smoothing, Tables(automaton)
        self.words = Words(automaton, smoothing)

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
    """A word graph to parse. A search may keep it `within` a mask, which takes `lost` from a sum at most.

    If it `is_part` of the input, nobody asks why it has no parse.
    """

    def __init__(
        self,
        parser: Parser,
        graph: WordGraph,
        tags: Tags | None = None,
        within: Mask | None = None,
        lost: float = NEVER,
        is_part: bool = False,
    ) -> None:
        self.parser, self.graph, self.tags = parser, graph, tags
        self.within, self.lost, self._is_part = within, lost, is_part
        self.readings: Readings = parser.words.read(graph, tags)
        self._mask: Mask | None = None  # Before Python 3.12, threads take turns at any `cached_property`.

    def chart(self, mode: int, pruned: bool = False, budget: Budget = UNLIMITED) -> Chart:
        """Only a learned grammar is pruned. Raises `NoPathError` if there is no tree, and no mask."""
        mask = self._pruning(budget) if pruned and self.parser.smoothing else self.within
        chart = Chart(self.parser.tables, self.readings, self.graph.size, mode, mask, budget)
        return chart if self.within else self._parsed(chart)

    def coarse_chart(self, budget: Budget = UNLIMITED) -> Chart:
        coarse = self.parser.coarse
        readings = self.readings.take(self.readings.state < coarse.state_count)
        return Chart(coarse, readings, self.graph.size, BEST, budget=budget)

    def _pruning(self, budget: Budget) -> Mask:
        if self._mask is None:
            chart = self._parsed(self.coarse_chart(budget))
            floor = chart.score - _BEAM
            kept = chart.outside(floor, budget).visited.reaching(floor)
            self._mask = mask_of(kept, self.parser.tables, self.graph.size)
        return self._mask

    def _parsed(self, chart: Chart) -> Chart:
        if chart.score == NEVER:
            raise (
                NoPathError("the best paths have no parse")
                if self._is_part
                else no_parse(chart, self.graph, self.tags)
            )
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
        _check_length(words)
        if self.tags is None and words and all(isinstance(pair, tuple) and len(pair) == 2 for pair in words):
            words, self.tags = zip(*words, strict=True)
        if self.tags is not None and len(self.tags) != len(words):
            raise InputError(
                f"there are {len(words)} words but {len(self.tags)} tags", "give one for each word"
            )
        for word in words:
            check_word(word)
        self.words = words

    def task(self, summing: bool, budget: Budget = UNLIMITED) -> Task:
        """Of a lattice's routes between two words, either the best counts or all do."""
        if self.lattice is None:
            return self.sentence(self.words)
        if summing not in self._tasks:
            self._tasks[summing] = Task(self.parser, without_empty_arcs(self.lattice, summing, budget))
        return self._tasks[summing]

    def thinned(self, nodes: int, summing: bool = False) -> Task:
        """Like `task`, but a lattice of more nodes keeps only its best paths, so that answers come soon."""
        if self.lattice is None or self.has_at_most(nodes):
            return self.task(summing)
        best, lattice = self.lattice.best_path(), self.lattice
        _check_length(best.words)
        for beam in (16, 12, 9, 7, 5, 4, 3, 2, 1, 0.5, 0):
            lattice = lattice.prune(beam)
            if _has_at_most(lattice, max(nodes, len(best.arcs) + 1)):
                with suppress(Exhausted):
                    return Task(self.parser, without_empty_arcs(lattice, summing), is_part=True)
        arcs = self.sentence(best.words).graph.arcs
        arcs = [arcs[0]._replace(weight=best.log_probability), *arcs[1:]]
        return Task(self.parser, WordGraph(arcs, len(arcs), range(len(arcs) + 1)), is_part=True)

    def has_at_most(self, nodes: int) -> bool:
        """Whether this is a sentence, or a lattice of so many nodes and no more arcs than usual."""
        return self.lattice is None or _has_at_most(self.lattice, nodes)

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
            with suppress(NoPathError, Exhausted):
                return (
                    self.task(summing=True).chart(TOTAL).score
                    if self.has_at_most(limits.THIN_NODES)
                    else math.inf
                )
            return math.inf
        return 0.0 if self.lattice is None else self.lattice.log_likelihood()


def _has_at_most(lattice: "Lattice", nodes: int) -> bool:
    return lattice.node_count <= nodes and lattice.arc_count <= _ARCS_A_NODE * nodes


def _check_length(words: Sequence[Any]) -> None:
    if len(words) > limits.PARSED_WORDS:
        cause = f"the sentence has {len(words):,} words, and the limit is {limits.PARSED_WORDS}"
        raise InputError(cause, "give one sentence at a time")
