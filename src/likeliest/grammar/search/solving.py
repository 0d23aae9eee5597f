"""Runs a search from its first answer to its proof, and settles thresholds."""

from contextlib import suppress
from fractions import Fraction
from itertools import islice

from likeliest import limits
from likeliest.errors import NoPathError
from likeliest.grammar import exactly
from likeliest.grammar.budget import Budget, Exhausted
from likeliest.grammar.derivations import best_derivations
from likeliest.grammar.inside import BEST, TOTAL
from likeliest.grammar.parser import Input, Task
from likeliest.grammar.results import Decision, Parse
from likeliest.grammar.search.determinise import determinise
from likeliest.grammar.search.parse import find_parse
from likeliest.grammar.search.race import DOUBT, Race, Reached
from likeliest.grammar.search.sentence import find_sentence

_FIRST_GUESSES = 8


def solve(source: Input, for_sentence: bool, budget: Budget, pruned: bool = False) -> Parse:
    race = Race(source, for_sentence, budget)
    _start(race)
    with suppress(Exhausted):
        _search(race, pruned)
    return race.result()


def _start(race: Race) -> None:
    """The first answer takes what time it needs."""
    source, parser = race.source, race.source.parser
    try:
        task = source.thinned()
        chart = task.chart(BEST, pruned=True)
    except NoPathError:
        chart = (task := source.task(summing=False)).chart(BEST, pruned=True)
    guesses = best_derivations(chart, task.graph)
    tree, words, score = next(guesses)
    if (
        source.lattice is None
        and parser.automaton.is_context_free
        and not (parser.smoothing or race.for_sentence)
    ):
        race.limit(score)
    race.offer(words, tree)
    if source.lattice is None and race.for_sentence:
        race.limit(race.score)
    for tree, words, _ in islice(guesses, 0 if race.is_over or race.for_sentence else _FIRST_GUESSES):
        race.offer(words, tree)


def _search(race: Race, pruned: bool) -> None:
    if race.is_over:
        return
    task, is_exact = race.source.task(summing=True), True
    if race.source.lattice is not None:
        try:
            graph, is_exact = determinise(task.graph, race.budget)
        except Exhausted:
            race.limit(task.chart(TOTAL, budget=race.budget).score)
            raise
        task = Task(task.parser, graph)
    if race.for_sentence:
        find_sentence(race, task)
    else:
        find_parse(race, task, is_exact, pruned)


def decide(source: Input, for_sentence: bool, threshold: Fraction, budget: Budget) -> Decision:
    """Floats settle it unless the best answer is within rounding of the threshold. Then fractions do."""
    race, reached = Race(source, for_sentence, budget, threshold), None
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
    bound, race.keeps_ties, race.bound = race.bound, True, race.score + DOUBT + DOUBT
    try:
        _search(race, pruned=False)
    finally:
        race.bound = bound
    return False
