"""The NP-hard objectives, against enumeration."""

import math
import signal
import subprocess
import sys
import time
from collections import Counter
from fractions import Fraction
from itertools import count
from random import Random

import pytest
from grammar_oracle import answers, derivations_under, log, random_lattice, random_rules
from pytest import approx

from likeliest import Grammar, Lattice, NoPathError, limits
from likeliest.grammar.budget import Budget, Exhausted
from likeliest.grammar.search import determinise, narrowing, solving


@pytest.fixture(scope="module")
def problems():
    """Lattices under PCFGs and STSGs, and sentences under STSGs, each with all its answers."""
    found = []
    for seed in range(400):
        random = Random(seed)
        rules, (source, paths) = random_rules(random, depth=1 if seed % 4 == 0 else 3), random_lattice(random)
        if seed % 4 == 1:
            source = random.choices("ab", k=random.randint(2, 4))
            paths = [(tuple(source), 1)]
        found.append((Grammar.from_rules(rules), source, answers(derivations_under(rules), paths)))
    return found


def key_of(found, objective):
    return tuple(found.words) if objective == "sentence" else found.tree


def check_all(problems):
    kinds = Counter()
    for grammar, source, truth in problems:
        if not truth["parse"]:
            with pytest.raises(NoPathError):
                grammar.parse(source, "sentence")
            continue
        results = {objective: grammar.parse(source, objective, None) for objective in truth}
        for objective, found in results.items():
            best = max(truth[objective].values())
            assert found.proved
            assert found.log_probability == found.upper_bound == approx(log(best))
            assert truth[objective][key_of(found, objective)] == best
            assert found.tree.words == found.words
        kinds["solved"] += 1
        kinds["parse differs"] += results["parse"].tree != results["derivation"].tree
        kinds["sentence differs"] += results["sentence"].words != results["parse"].words
    return kinds


def test_every_objective_equals_enumeration(problems):
    kinds = check_all(problems)
    assert kinds["solved"] > 300
    assert min(kinds.values()) >= 10


def test_so_it_does_when_paths_only_bound_their_sentences(problems, monkeypatch):
    subsets, exact = determinise._subsets, Counter()

    def merging(words, step, most, budget, *add):
        if add:
            return subsets(words, step, most, budget, *add)
        found = subsets(words, math.inf, most, budget)
        exact[found.is_exact] += 1
        return found

    monkeypatch.setattr(determinise, "_subsets", merging)
    check_all(problems)
    assert exact[False] > 50


@pytest.fixture
def as_if_large(monkeypatch):
    """Every lattice is thinned for its first answer, and narrowed, with no guesses to help."""
    monkeypatch.setattr(solving, "_FIRST_NODES", 2)
    monkeypatch.setattr(narrowing, "_FEW_NODES", 0)
    monkeypatch.setattr(narrowing, "_WORTH_MERGING", 0)
    monkeypatch.setattr(narrowing, "_MARGIN", 1.0)
    narrowed = narrowing.narrowed
    monkeypatch.setattr(solving, "narrowed", lambda *given: narrowed(*given[:3], lambda _: None))


def test_so_it_does_when_lattices_are_narrowed(problems, as_if_large, monkeypatch):
    spread, rounds = narrowing._spread, []
    monkeypatch.setattr(narrowing, "_spread", lambda *given: rounds.append(1) or spread(*given))
    check_all(problems)
    assert len(rounds) > 100
    test_thresholds_are_settled_exactly(problems[:60])


@pytest.mark.parametrize("limit", ["arcs", "paths"])
def test_a_lattice_too_large_to_search_gets_an_answer_and_a_bound(problems, as_if_large, monkeypatch, limit):
    if limit == "arcs":
        monkeypatch.setattr(limits, "PARSED_ARCS", 4)
    else:
        monkeypatch.setattr(determinise, "_subsets", lambda *_: None)
    unproved = 0
    for grammar, source, truth in problems[:150]:
        if isinstance(source, Lattice) and grammar.log_likelihood(source.best_path().words) > -math.inf:
            found = grammar.parse(source, "sentence")
            assert found.log_probability == approx(log(truth["sentence"][tuple(found.words)]))
            assert log(max(truth["sentence"].values())) <= found.upper_bound + 1e-9 < math.inf
            unproved += not found.proved
    assert unproved > 20


@pytest.mark.parametrize("objective", ["parse", "sentence"])
def test_a_threshold_out_of_reach_proves_nothing_below_it(problems, objective):
    unproved = 0
    for grammar, source, truth in (problem for problem in problems[:200] if problem[2]["parse"]):
        best = max(truth[objective].values())
        reached, found, probability = grammar.decide(source, 2 * best, objective)
        assert (reached, probability == best or not found.proved) == (False, True)
        assert found.upper_bound >= log(best) - 1e-9
        unproved += probability < best
    assert unproved or objective == "parse"  # Its first guesses find the best of so few.


@pytest.mark.parametrize("is_large", [False, True])
def test_bounds_enclose_the_truth_wherever_the_search_stops(problems, monkeypatch, request, is_large):
    if is_large:
        request.getfixturevalue("as_if_large")
    unproved, random = 0, Random(0)
    for grammar, source, truth in problems[200:] if is_large else problems[:200]:
        for objective in ("parse", "sentence") if truth["parse"] else ():
            steps = count(random.choice([0, 1, 3, 6, 9, 12, 16, 24]), -1)

            def check(budget, steps=steps):
                if budget.left < math.inf and next(steps) <= 0:
                    raise Exhausted("time ran out")

            monkeypatch.setattr(Budget, "check", check)
            try:
                found, best = grammar.parse(source, objective, 1000), log(max(truth[objective].values()))
            except Exhausted:
                assert is_large  # The best paths have no parse, and time ran out on the others.
                continue
            assert found.log_probability == approx(log(truth[objective][key_of(found, objective)]))
            assert found.log_probability - 1e-9 <= best <= found.upper_bound + 1e-9
            assert not found.proved or found.log_probability == approx(best)
            unproved += not found.proved
    assert unproved > 50


@pytest.mark.parametrize("limit", ["FOREST_EDGES", "SEARCH_BYTES"])
def test_bounds_enclose_the_truth_when_memory_runs_out(problems, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 0)
    objective, unproved = "parse" if limit == "FOREST_EDGES" else "sentence", 0
    for grammar, source, truth in (problem for problem in problems if problem[2]["parse"]):
        found = grammar.parse(source, objective)
        assert found.log_probability - 1e-9 <= log(max(truth[objective].values())) <= found.upper_bound + 1e-9
        unproved += not found.proved
    assert unproved


def test_thresholds_are_settled_exactly(problems):
    for grammar, source, truth in problems[:200]:
        for objective in ("parse", "sentence"):
            best = max(truth[objective].values(), default=0)
            if best:
                reached, found, probability = grammar.decide(source, best, objective)
                assert (reached, probability) == (True, best)
                assert truth[objective][key_of(found, objective)] == best
            assert grammar.decide(source, best + Fraction(1, 10**40), objective).reached is False
            assert grammar.decide(source, 2 * best + Fraction(1, 1000), objective).reached is False


@pytest.mark.parametrize("objective", ["parse", "sentence"])
@pytest.mark.parametrize("winner", "ab")
def test_a_difference_too_small_for_floats_decides(objective, winner):
    tiny = Fraction(1, 10**30)
    rules = [(f"(X {word})", Fraction(1, 2) + (tiny if word == winner else -tiny)) for word in "ab"]
    grammar = Grammar.from_rules([("(S (X) (X))", "1/2"), ("(S (X) (Y c))", "1/2"), *rules])
    threshold = (Fraction(1, 2) + tiny) ** 2 / 2
    reached, found, _ = grammar.decide(Lattice.from_choices([["a", "b"]] * 2), threshold, objective)
    assert (reached, found.words) == (True, [winner] * 2)


def test_countless_ties_are_no_obstacle():
    grammar = Grammar.from_string("S -> S S [1/2] | 'a' [1/4] | 'b' [1/4]")
    best = Fraction(1, 2) ** 29 * Fraction(1, 4) ** 30
    assert grammar.decide(["a"] * 30, best + Fraction(1, 10**99)).reached is False
    for objective in ("parse", "sentence"):
        assert grammar.parse(Lattice.from_choices([["a", "b"]] * 30), objective).proved


def test_the_likeliest_parse_may_go_round_a_unary_cycle():
    rules = {
        "(S a)": 3,
        "(S (S))": 4,
        "(S (S a))": 2,
        "(S (S (S a)))": 2,
        "(S (S (S)))": 2,
        "(S (S (S (S a))))": 2,
    }
    grammar = Grammar.from_rules(rules.items(), weights="normalise")
    chains = ["(S " * depth + "a" + ")" * depth for depth in range(1, 30)]
    assert str(grammar.parse(["a"], "derivation").tree) == "(S a)"
    found = grammar.parse(["a"], "parse")
    assert (str(found.tree), found.proved) == (max(chains, key=grammar.log_probability), True)
    assert str(found.tree) != "(S a)"


@pytest.mark.parametrize("objective", ["parse", "sentence"])
def test_approximations_give_true_probabilities_and_claim_nothing(problems, objective):
    misses = Counter()
    for grammar, source, truth in (problem for problem in problems[:150] if problem[2]["parse"]):
        for method in ("derivation", "kbest", "sampling"):
            found = grammar.parse(source, objective, method=method, count=200, seed=0)
            own, best = truth[objective][key_of(found, objective)], max(truth[objective].values())
            assert found.log_probability == approx(log(own))
            assert found.upper_bound >= log(best) - 1e-9
            assert not found.proved or own == best
            misses[method] += own < best
    assert misses["kbest"] < misses["derivation"]
    assert misses["sampling"] < 30


_ENDLESS = """
import random, sys
from likeliest.grammar.sat import Reduction
random.seed(0)
clauses = [[random.choice([-1, 1]) * random.randint(1, 30) for _ in range(3)] for _ in range(60)]
problem = Reduction(clauses, "mps")
problem.grammar.parse(problem.lattice, "sentence", 0.5)
print(flush=True)
problem.grammar.parse_many([problem.lattice] * 2, "sentence", None)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
def test_ctrl_c_ends_a_batch_of_searches():
    with subprocess.Popen(
        [sys.executable, "-c", _ENDLESS], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as child:
        try:
            child.stdout.readline()
            time.sleep(1)
            child.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in child.communicate(timeout=60)[1]
        finally:
            child.kill()
