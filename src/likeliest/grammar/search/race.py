"""The best answer so far, and the bound on those that have not been seen."""

import math
from collections.abc import Sequence
from fractions import Fraction

from likeliest import limits
from likeliest.errors import NoPathError
from likeliest.grammar import exactly
from likeliest.grammar.automaton import fraction_of, log_of
from likeliest.grammar.budget import UNLIMITED, Budget, Exhausted
from likeliest.grammar.derivations import best_derivations
from likeliest.grammar.inside import BEST, TOTAL
from likeliest.grammar.parser import Input
from likeliest.grammar.results import Derivation, Parse
from likeliest.trees import Tree

TIE = 1e-9  # Log probabilities that are closer than this count as equal.
DOUBT = 1e-8  # Well above any rounding error, so what lies this far below a threshold is below it.


class Reached(Exception):
    """Ends a search as soon as an answer is known to reach the threshold."""


class Race:
    """Answers are derivations, parses or sentences, by `objective`. A search may ignore all below `floor`.

    With a `threshold`, answers that come near it are weighed exactly. Once `keeps_ties` is set, every answer
    that rounding could put on either side of it must be offered.
    """

    def __init__(
        self, source: Input, objective: str, budget: Budget, threshold: Fraction | None = None
    ) -> None:
        self.source, self.objective, self.budget, self.threshold = source, objective, budget, threshold
        self.for_sentence, self.keeps_ties = objective == "sentence", False
        self.score, self.ignored, self.bound = -math.inf, -math.inf, math.inf
        self.tree: Tree | None = None
        self.words: list[str] = []
        self.level = -math.inf if threshold is None else log_of(threshold) - DOUBT
        self._fraction: Fraction | None = None
        self._seen: set[object] = set()

    @property
    def floor(self) -> float:
        return self.level if self.keeps_ties else max(self.level, self.score + TIE)

    @property
    def is_over(self) -> bool:
        return self.bound <= self.floor

    def ignore_rest(self) -> float:
        """The floor, for a search that drops what lies below it. No later bound can be lower."""
        self.ignored = max(self.ignored, self.floor)
        return self.floor

    def limit(self, bound: float) -> None:
        """No answer that has been neither offered nor ignored exceeds this."""
        self.bound = min(self.bound, max(bound, self.ignored))

    def offer_derivation(self, found: Derivation) -> None:
        if self.objective != "derivation":
            self.offer(found.words, found.tree)
        elif found.log_probability > self.score:
            self.tree, self.words, self.score = found

    def offer(self, words: Sequence[str], tree: Tree | None = None) -> None:
        if (key := tuple(words) if self.for_sentence else (tree, tuple(words))) in self._seen:
            return
        score = self._score(words, tree)
        self._seen.add(key)
        if score > self.score:
            self.score, self.tree, self.words, self._fraction = score, tree, list(words), None
        if self.threshold is None or score < self.level or score == -math.inf:
            return
        if score > self.level + 2 * DOUBT:
            raise Reached
        fraction = self._exactly(words, tree, limits.EXACT_EDGES)
        if fraction >= self.threshold or (fraction >= (self._fraction or 0) and score > self.score - TIE):
            self.score, self.tree, self.words, self._fraction = score, tree, list(words), fraction
        if fraction >= self.threshold:
            raise Reached

    def _score(self, words: Sequence[str], tree: Tree | None) -> float:
        if tree is not None and not self.for_sentence:
            return self.source.tree_log_probability(tree, words)
        try:  # The first answer is always weighed, since there must be one to give.
            chart = self.source.sentence(words).chart(TOTAL, budget=self.budget if self.words else UNLIMITED)
        except NoPathError:
            return -math.inf
        return chart.score + self.source.weight(words)

    def _exactly(self, words: Sequence[str], tree: Tree | None, most_edges: int) -> Fraction:
        task, lattice = self.source.sentence(words), self.source.lattice
        if self.for_sentence or tree is None:
            graph = exactly.chart_of(task, most_edges)
        else:
            graph = exactly.derivations_of(task, tree)
        return graph.total * (1 if lattice is None else exactly.path_weight(lattice, words))

    def fraction(self) -> Fraction:
        """The best answer's probability, which is rounded if it is a sum over too large a chart."""
        try:
            return self._fraction or self._exactly(self.words, self.tree, limits.REPORTED_EDGES)
        except Exhausted:
            return fraction_of(self.score)

    def result(self) -> Parse:
        proved, tree = self.bound <= self.score + TIE, self.tree
        if tree is None:
            task = self.source.sentence(self.words)
            tree = next(best_derivations(task.chart(BEST, pruned=True), task.graph)).tree
        return Parse(
            tree,
            self.words,
            self.score,
            proved,
            self.score if proved else min(self.bound, self.source.ceiling),
        )
