"""The most probable parse of a sentence (MPP) or of a word graph (MPPWG)."""

from likeliest.grammar.chart import Chart
from likeliest.grammar.derivations import best_derivations
from likeliest.grammar.inside import BEST, NEVER, TREE_BOUND
from likeliest.grammar.parser import Task
from likeliest.grammar.search.forest import Forest, forest_of
from likeliest.grammar.search.race import DOUBT, Race
from likeliest.grammar.search.subtrees import Pruning, Subtrees

_FIRST_GAP = 3.0
_FIRST_WIDTH = 8
_ROUNDING = 1e-12


def find_parse(race: Race, task: Task, is_exact: bool, pruned: bool) -> None:
    """Each sentence has one path in `task`, which has its weight or, unless `is_exact`, more."""
    if task.parser.automaton.is_context_free and not pruned:
        find_derivation(race, task)
        return
    if (
        task.parser.smoothing and not task.within
    ):  # A good answer, found cheaply, lets the whole grammar's chart be cut down.
        _by_subtrees(race, task, task.chart(TREE_BOUND, True, race.budget), is_exact, proves=False)
    if not (pruned and task.parser.smoothing):
        _by_subtrees(race, task, task.chart(TREE_BOUND, False, race.budget), is_exact, proves=True)


def find_derivation(race: Race, task: Task) -> None:
    """Offers derivations, best first, until none can win."""
    for found in best_derivations(task.chart(BEST, budget=race.budget), task.graph):
        race.limit(found.log_probability)
        if race.is_over:
            return
        race.offer_derivation(found)
        race.budget.check()
    race.limit(NEVER)


def _by_subtrees(race: Race, task: Task, chart: Chart, is_exact: bool, proves: bool) -> None:
    """Looks ever further below the chart's bound, so that the bound falls even if time runs out."""
    bound, gap = chart.score, _FIRST_GAP
    while True:
        if proves:
            race.limit(bound)
        if bound <= race.floor:
            return
        floor, width = max(race.floor, chart.score - gap), _FIRST_WIDTH
        forest = forest_of(chart, floor, race.budget)
        while bound > (floor := max(floor, race.floor)):
            bound = min(bound, max(floor, _offer_best(race, task, forest, floor, width, is_exact)))
            if proves:
                race.limit(bound)
            width *= 4
        gap += max(1.5, gap / 4)


def _offer_best(race: Race, task: Task, forest: Forest, floor: float, width: int, is_exact: bool) -> float:
    """Returns a bound on the trees above the floor that were neither offered nor matched by one that was."""
    if not len(forest.terms.edge):
        return NEVER
    margin = 1 + DOUBT if race.keeps_ties else 1 - _ROUNDING
    subtrees = Subtrees(forest, task, Pruning(floor, width, margin, by_words=not is_exact), race.budget)
    for score, subtree in subtrees.trees():
        if score < race.floor:
            break
        race.offer(subtree.words, subtree.tree())
        race.budget.check()
    return min(subtrees.lost, forest.nodes.inner.item(forest.root))
