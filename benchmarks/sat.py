"""How far each reduction of 3SAT goes within the time limit, against a truth table.

Usage: python benchmarks/sat.py [ROUTE]...
"""

import sys
import time
from itertools import product
from random import Random

from harness import print_table

from likeliest.grammar.results import ROUTES
from likeliest.grammar.sat import Reduction

FORMULAS = 2
SIZES = [(4, 10), (6, 26), (8, 34), (10, 43), (12, 51), (14, 60)]


def random_formula(variables, clauses, seed):
    random = Random(seed)
    rows = (random.sample(range(1, variables + 1), 3) for _ in range(clauses))
    return [[variable * random.choice([-1, 1]) for variable in row] for row in rows]


def holds(formula, literals):
    return all(not literals.isdisjoint(clause) for clause in formula)


def truth_table(formula):
    variables = {abs(literal) for clause in formula for literal in clause}
    return any(
        holds(formula, set(row)) for row in product(*[(-variable, variable) for variable in variables])
    )


def by_parsing(formula, via):
    """The decision alone: `Reduction.solve` goes on to look for the very best answer."""
    problem = Reduction(formula, via)
    return problem.grammar.decide(problem.lattice, problem.threshold, problem.objective).reached


def longest(decide, formulas, truths):
    """The longest time, or None once a formula is left undecided."""
    seconds = []
    for formula, truth in zip(formulas, truths, strict=True):
        start, answer = time.perf_counter(), decide(formula)
        if answer is None:
            return None
        if answer != truth:
            raise AssertionError(f"wrong answer for {formula}")
        seconds.append(time.perf_counter() - start)
    return max(seconds)


def rows(routes):
    groups = {"3, all 8": [list(product((1, -1), (2, -2), (3, -3)))]}
    groups |= {f"{n}, {m}": [random_formula(n, m, seed) for seed in range(FORMULAS)] for n, m in SIZES}
    deciders = {via: lambda formula, via=via: by_parsing(formula, via) for via in routes} | {
        "table": truth_table
    }
    for decide in deciders.values():
        decide([[1], [-1]])
    left = dict(deciders)
    for name, formulas in groups.items():
        truths = list(map(truth_table, formulas))
        times = {key: longest(decide, formulas, truths) for key, decide in left.items()}
        left = {key: decide for key, decide in left.items() if times[key] is not None}
        yield (
            name,
            f"{sum(truths)} of {len(truths)}",
            *(f"{times[key]:.2g}" if key in left else "-" for key in deciders),
        )
        if len(left) == 1:
            return


if __name__ == "__main__":
    chosen = sys.argv[1:] or ROUTES
    print_table(
        ["variables, clauses", "satisfiable", *(f"`{via}`, s" for via in chosen), "truth table, s"],
        rows(chosen),
    )
