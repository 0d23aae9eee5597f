import json
from fractions import Fraction
from itertools import product
from random import Random

import pytest

from likeliest import InputError
from likeliest.grammar.dimacs import read_dimacs
from likeliest.grammar.results import ROUTES
from likeliest.grammar.sat import Reduction

every_route = pytest.mark.parametrize("via", ROUTES)


def check(clauses, via):
    def holds(literals):
        return all(set(clause) & set(literals) for clause in clauses)

    variables = {abs(literal) for clause in clauses for literal in clause}
    verdict = Reduction(clauses, via).solve(None)
    assert verdict.satisfiable == any(map(holds, product(*[(-variable, variable) for variable in variables])))
    assert holds(verdict.assignment) if verdict.satisfiable else verdict.assignment is None
    assert (verdict.probability >= verdict.threshold) == verdict.satisfiable
    return verdict.satisfiable


@every_route
def test_the_reference_cases(shared, via):
    for case in json.loads((shared / "conformance/sat/cases.json").read_text()):
        reduction = Reduction(case["clauses"], via)
        verdict = reduction.solve()
        assert (reduction.theta, verdict.threshold) == (Fraction(case["theta"]), Fraction(case["threshold"]))
        assert (verdict.satisfiable, verdict.probability) == (
            case["satisfiable"],
            Fraction(case["best_probability"]),
        )
        assert verdict.values in case["best_sentences"]
        assert verdict.proved


@every_route
def test_random_formulas_agree_with_a_truth_table(via):
    random = Random(0)

    def clause(sizes, variables):
        return [random.choice([-1, 1]) * random.randint(1, variables) for _ in range(random.choice(sizes))]

    assert {check([clause([1, 2, 3, 5], 2) for _ in range(4)], via) for _ in range(12)} == {True, False}
    check([clause([3], 4) for _ in range(10)], via)


@every_route
def test_all_eight_clauses_and_the_empty_cases(via):
    assert not check(list(product((1, -1), (2, -2), (3, -3))), via)
    assert check([], via)
    assert not check([[1], []], via)


def test_dimacs_as_it_is_found(write):
    text = "\ufeffc a comment\r\n\r\np cnf  4\t2\r\n 1 -2\r\n3 0 -1\r\n2 0\r\n%\r\n0\r\n"
    assert read_dimacs(write(text)) == ([(1, -2, 3), (-1, 2)], 4)
    assert read_dimacs(write("1 2 0\n-3")) == ([(1, 2), (-3,)], 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no formula"),
        ("p cnf 2 2\n1 2 0\n", "promises 2 clauses"),
        ("p cnf 2 1\n1 3 0\n", "line 2: the literal 3"),
        ("p cnf 2 1\n1 x 0\n", "line 2: 'x' is not a literal"),
        ("p cnf 1000000000000 1\n1 0\n", "limit"),
        ("1 0\n" * 200, "limit"),
    ],
)
def test_bad_formulas_are_named(write, text, message):
    with pytest.raises(InputError, match=message):
        Reduction(read_dimacs(write(text)))
