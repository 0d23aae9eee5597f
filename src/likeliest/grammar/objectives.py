"""From a request to an answer, by the objective and the method that it names."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from numbers import Real
from random import Random
from typing import Any

from likeliest import limits
from likeliest.errors import InputError, NoPathError, checked_count, quoted
from likeliest.grammar.budget import UNLIMITED, Budget, Exhausted
from likeliest.grammar.chart import Chart
from likeliest.grammar.derivations import best_derivations, sampled_derivations, seeded
from likeliest.grammar.fallback import fallback
from likeliest.grammar.graph import log_sum
from likeliest.grammar.inside import BEST, TOTAL
from likeliest.grammar.parser import Input, Task
from likeliest.grammar.results import BRACKET_COST, COUNT, METHODS, OBJECTIVES, Derivation, Parse, Span
from likeliest.grammar.search.race import Race
from likeliest.grammar.search.solving import solve
from likeliest.limits import TIME_LIMIT

# A span this many nats below the total cannot change which brackets are worth their cost.
_BRACKET_BEAM = 8.0


@dataclass(frozen=True)
class Request:
    """The options of `Grammar.parse`."""

    objective: str
    time_limit: float | None = TIME_LIMIT
    method: str = "exact"
    count: int = COUNT
    seed: int | None = None
    prune: bool | None = None
    bracket_cost: float = BRACKET_COST

    def __post_init__(self) -> None:
        for name, value, choices in (
            ("objective", self.objective, OBJECTIVES),
            ("method", self.method, METHODS),
        ):
            if value not in choices:
                raise InputError(f"there is no {name} {quoted(value)}", f"choose from {', '.join(choices)}")
        if self.method != "exact" and self.objective not in ("parse", "sentence"):
            raise InputError(
                f"{quoted(self.method)} approximates a parse or a sentence", "name one as the objective"
            )
        if not (isinstance(self.bracket_cost, Real) and 0 <= self.bracket_cost <= 1):
            raise InputError(f"a bracket's cost is {quoted(self.bracket_cost)}", "give a number from 0 to 1")
        checked_count(self.count, "count", 1, limits.DERIVATIONS)
        Budget(self.time_limit)


def answer(source: Input, request: Request) -> Parse:
    budget = Budget(request.time_limit)
    try:
        if request.objective == "brackets":
            return _best_brackets(source, request, budget)
        if request.objective == "derivation":
            return _best_derivation(source, request.prune, budget)
        if request.method == "exact":
            return solve(source, request.objective, budget, bool(request.prune))
        return _approximate(source, request, budget)
    except (NoPathError, Exhausted) as error:
        has_words = source.words or (source.lattice and source.lattice.best_path().words)
        if not (source.parser.smoothing and has_words):
            raise
        return fallback(
            source, source.ceiling if isinstance(error, Exhausted) or source.lattice else -math.inf
        )


def charted(
    source: Input, mode: int, prune: bool | None, budget: Budget = UNLIMITED
) -> tuple[Task, Chart, bool]:
    """A chart, and whether it is whole. If `prune` is None, it is whole unless that is too much work."""
    if not source.parser.smoothing or not prune:
        may_prune = prune is None and source.parser.smoothing is not None
        try:
            task = source.task(mode == TOTAL, budget)
            return task, task.chart(mode, False, budget if may_prune or source.lattice else UNLIMITED), True
        except Exhausted:
            if not may_prune:
                raise
    is_timed = budget.left < math.inf
    task = source.thinned(limits.THIN_NODES, mode == TOTAL) if mode == BEST or is_timed else source.task(True)
    return task, task.chart(mode, pruned=True), False


def _best_derivation(source: Input, prune: bool | None, budget: Budget) -> Parse:
    if source.lattice is not None and not (prune and source.parser.smoothing):
        return solve(source, "derivation", budget)
    task, chart, is_whole = charted(source, BEST, prune, budget)
    tree, words, score = next(best_derivations(chart, task.graph))
    return Parse(tree, words, score, is_whole, score if is_whole else source.ceiling)


def _best_brackets(source: Input, request: Request, budget: Budget) -> Parse:
    """Over a lattice, the words are those of the best derivation."""
    is_pruned = request.prune is not False and source.parser.smoothing is not None
    words = source.words if source.lattice is None else _best_derivation(source, request.prune, budget).words
    chart, bracketer = source.sentence(words).chart(TOTAL, is_pruned), source.parser.bracketer
    tree = bracketer.best_tree(chart, words, request.bracket_cost, _BRACKET_BEAM if is_pruned else math.inf)
    bound = source.ceiling if is_pruned or source.lattice else chart.score
    return Parse(tree, list(words), source.tree_log_probability(tree, words), False, bound)


def log_likelihood(source: Input, prune: bool) -> float:
    try:
        return charted(source, TOTAL, bool(prune))[1].score
    except NoPathError:
        return -math.inf


def posteriors(source: Input, least: float, prune: bool | None) -> dict[Span, float]:
    if not (isinstance(least, Real) and least >= 0):
        raise InputError(f"the least posterior is {quoted(least)}", "give a number from 0 up")
    task, chart, _ = charted(source, TOTAL, prune)
    start, end, label, shares = source.parser.bracketer.posteriors(chart)
    names, nodes = source.parser.bracketer.names, task.graph.nodes
    kept = (label > 0) & (shares > 0) & (shares >= least)
    rows = zip(*(column[kept].tolist() for column in (label, start, end, shares)), strict=True)
    return {Span(names[i] or "", nodes[first], nodes[last]): share for i, first, last, share in rows}


def derivations(
    source: Input, prune: bool | None, random: Random | None, budget: Budget = UNLIMITED
) -> Iterator[Derivation]:
    """Best first, or else drawn at random."""
    task, chart, _ = charted(source, TOTAL if random else BEST, prune, budget)
    return (
        sampled_derivations(chart, task.graph, random.random)
        if random
        else best_derivations(chart, task.graph)
    )


def _approximate(source: Input, request: Request, budget: Budget) -> Parse:
    """The answer that has the most weight among the best derivations, or the most votes among random ones."""
    race = Race(source, request.objective, budget)
    random = seeded(request.seed) if request.method == "sampling" else None
    votes: dict[Any, float] = defaultdict(lambda: -math.inf)
    first: dict[Any, Derivation] = {}
    count = 1 if request.method == "derivation" else request.count
    for found in islice(derivations(source, request.prune, random, budget), count):
        key = tuple(found.words) if race.for_sentence else found.tree
        votes[key] = log_sum(votes[key], 0.0 if random else found.log_probability)
        first.setdefault(key, found)
        if not budget.left:
            break
    tree, words, _ = first[max(votes, key=votes.__getitem__)]
    race.offer(words, tree)
    return race.result()
