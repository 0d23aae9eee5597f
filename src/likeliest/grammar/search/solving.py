"""Runs a search from its first answer to its proof, and settles thresholds."""

import math
from contextlib import suppress
from fractions import Fraction
from itertools import islice

from likeliest import limits
from likeliest.errors import NoPathError
from likeliest.grammar import exactly
from likeliest.grammar.budget import UNLIMITED, Budget, Exhausted
from likeliest.grammar.derivations import best_derivations
from likeliest.grammar.graph import WordGraph
from likeliest.grammar.inside import BEST, STRING_BOUND, TREE_BOUND
from likeliest.grammar.parser import Input, Task
from likeliest.grammar.results import Decision, Parse
from likeliest.grammar.search.determinise import best_paths_only, determinise
from likeliest.grammar.search.narrowing import narrowed, total_bound
from likeliest.grammar.search.parse import find_derivation, find_parse
from likeliest.grammar.search.race import DOUBT, Race, Reached
from likeliest.grammar.search.sentence import find_sentence

_FIRST_NODES, _LAST_NODES = 60, 500
_GUESSES = {"derivation": 1, "parse": 9, "sentence": 1}


def solve(source: Input, objective: str, budget: Budget, pruned: bool = False) -> Parse:
    race = Race(source, objective, budget)
    try:
        _start(race)
        _search(race, pruned)
    except Exhausted:
        if not race.words:
            raise
        _use_time_left(race)
    return race.result()


def _start(race: Race) -> None:
    """The first answer comes from a few of a lattice's best paths. A learned grammar could fall back."""
    source, parser = race.source, race.source.parser
    grace = Budget(max(race.budget.left, limits.FIRST_ANSWER_SECONDS)) if parser.smoothing else UNLIMITED
    is_small = source.has_at_most(_FIRST_NODES)
    try:
        score = _guess(race, source.thinned(_FIRST_NODES), grace)
    except NoPathError:
        if is_small:
            raise
        score = _guess_widely(race)
    is_derivation = race.objective == "derivation" or (
        race.objective == "parse" and source.lattice is None and parser.automaton.is_context_free
    )
    if is_derivation and is_small and not parser.smoothing:
        race.limit(score)
    if source.lattice is None and race.for_sentence:
        race.limit(race.score)


def _guess(race: Race, task: Task, budget: Budget) -> float:
    """Offers the best few derivations, and returns the score of the first."""
    is_alone = race.source.lattice is None and task.parser.automaton.is_context_free
    guesses = best_derivations(task.chart(BEST, True, budget), task.graph)
    race.offer_derivation(first := next(guesses))
    for found in islice(guesses, 0 if is_alone else _GUESSES[race.objective] - 1):
        race.offer_derivation(found)
    return first.log_probability


def _guess_widely(race: Race) -> float:
    with suppress(NoPathError):
        return _guess(race, race.source.thinned(limits.THIN_NODES), race.budget)
    return _guess(race, race.source.task(False, race.budget), race.budget)


def _use_time_left(race: Race) -> None:
    """Where a lattice is too large to search, ever more of its best paths may still hold a better answer."""
    nodes = _FIRST_NODES
    with suppress(Exhausted):
        while race.budget.left and race.bound == math.inf and not race.source.has_at_most(nodes):
            if (nodes := 2 * nodes) > _LAST_NODES:
                return
            with suppress(NoPathError):
                _guess(race, race.source.thinned(nodes), race.budget)


def _search(race: Race, pruned: bool) -> None:
    if race.is_over:
        return
    whole, is_exact = race.source.task(race.objective != "derivation", race.budget), True
    task: Task | None = whole
    if race.source.lattice is not None:
        if race.objective == "derivation":
            whole = Task(whole.parser, best_paths_only(whole.graph, race.budget))
        else:
            whole, is_exact = _determinised(race, whole)
        task = (
            whole if pruned and whole.parser.smoothing and not race.for_sentence else _narrowed(race, whole)
        )
    if task is None:
        return
    if race.objective == "derivation":
        find_derivation(race, task)
    elif race.for_sentence:
        find_sentence(race, task)
    else:
        find_parse(race, task, is_exact, pruned)


def _determinised(race: Race, task: Task) -> tuple[Task, bool]:
    try:
        graph, is_exact = determinise(task.graph, race.budget)
    except Exhausted:
        _use_time_left(race)
        race.limit(total_bound(task, race.budget))
        raise
    return Task(task.parser, graph), is_exact


def _narrowed(race: Race, task: Task) -> Task | None:
    def guess(graph: WordGraph) -> None:
        with suppress(NoPathError):
            _guess(race, Task(task.parser, graph, is_part=True), race.budget)

    is_simple = race.objective == "derivation" or task.parser.automaton.is_context_free
    return narrowed(
        race, task, STRING_BOUND if race.for_sentence else BEST if is_simple else TREE_BOUND, guess
    )


def decide(source: Input, objective: str, threshold: Fraction, budget: Budget) -> Decision:
    """Floats settle it unless the best answer is within rounding of the threshold. Then fractions do."""
    race, reached = Race(source, objective, budget, threshold), None
    try:
        _start(race)
        _search(race, pruned=False)
        reached = race.score >= race.level - DOUBT and _settle_ties(race, threshold)
    except Reached:
        reached = True
    except Exhausted:
        if not race.words:
            raise
    except NoPathError:
        return Decision(False, None, Fraction(0))
    return Decision(reached, race.result(), race.fraction())


def _settle_ties(race: Race, threshold: Fraction) -> bool:
    source, automaton = race.source, race.source.parser.automaton
    if source.lattice is None and race.for_sentence:
        return False
    if source.lattice is None and automaton.is_context_free and not source.parser.smoothing:
        with suppress(Exhausted):
            graph = exactly.chart_of(source.task(summing=True), limits.EXACT_EDGES)
            if graph.best[graph.goal] < threshold:  # However many trees tie for it.
                return False
    bound, race.bound, race.ignored, race.keeps_ties = race.bound, race.score + 2 * DOUBT, -math.inf, True
    try:
        _search(race, pruned=False)
    finally:
        race.bound = bound
    return False
