"""The chart and everything read from it, against enumeration."""

import math
from collections import Counter, defaultdict
from fractions import Fraction
from random import Random

import numpy as np
import pytest
from grammar_oracle import answers, derivations_under, log, random_lattice, random_rules, spans_of
from pytest import approx

from likeliest import Grammar, NoPathError
from likeliest.grammar.exactly import exact_chart, exact_derivations
from likeliest.grammar.logs import log_add


def cases(count):
    for seed in range(count):
        random = Random(seed)
        rules = random_rules(random, depth=1 + seed % 3)
        words = random.choices("ab", k=random.randint(1, 4))
        yield Grammar.from_rules(rules), words, derivations_under(rules)(words)


def test_inside_outside_and_kbest():
    parsed = 0
    for grammar, words, derivations in cases(200):
        total, trees, spans = sum(weight for _, weight in derivations), defaultdict(int), defaultdict(int)
        assert grammar.log_likelihood(words) == approx(log(total))
        assert exact_chart(grammar, words).total == total
        if not derivations:
            with pytest.raises(NoPathError):
                grammar.parse(words)
            continue
        parsed += 1
        for tree, weight in derivations:
            trees[tree] += weight
            for span in spans_of(tree):
                spans[span] += float(weight / total)
        assert grammar.posteriors(words) == approx(dict(spans))
        found = grammar.nbest(words, len(derivations) + 1)
        assert [one.log_probability for one in found] == approx(
            sorted((log(w) for _, w in derivations), reverse=True)
        )
        assert Counter(one.tree for one in found) == Counter(tree for tree, _ in derivations)
        for tree, weight in list(trees.items())[:5]:
            assert grammar.log_probability(tree) == approx(log(weight))
            assert exact_derivations(grammar, tree).total == weight
    assert parsed > 100


def test_no_tree_of_the_grammar_has_more_expected_brackets():
    def gain(tree, derivations):
        def brackets(tree):
            tags = Counter(spans_of(tree)) - Counter(spans_of(tree.fold(without_tags)))
            return Counter(spans_of(tree)) - tags - Counter([("S", 0, len(tree.words))])

        total, own = sum(weight for _, weight in derivations), brackets(tree)
        return (
            sum(w * (own & brackets(other)).total() for other, w in derivations) / total - 0.4 * own.total()
        )

    def without_tags(node, children):
        return type(node)("tag" if node.is_tag else node.label, children)

    for grammar, words, derivations in cases(80):
        if 0 < len(derivations) < 40:
            found = grammar.parse(words, "brackets", bracket_cost=0.4)
            assert found.tree in {tree for tree, _ in derivations}
            assert (
                gain(found.tree, derivations)
                >= max(gain(tree, derivations) for tree, _ in derivations) - 1e-9
            )


def test_samples_follow_the_probabilities():
    grammar, words, derivations = next(case for case in cases(99) if len({tree for tree, _ in case[2]}) > 5)
    total, samples = sum(weight for _, weight in derivations), grammar.sample_parses(words, 4000, seed=1)
    for tree, count in Counter(sample.tree for sample in samples).items():
        assert count / 4000 == approx(sum(w for other, w in derivations if other == tree) / total, abs=0.03)
    known = {(tree, round(log(weight), 6)) for tree, weight in derivations}
    assert {(sample.tree, round(sample.log_probability, 6)) for sample in samples} <= known
    assert grammar.sample_parses(words, 20, seed=1) == samples[:20]


def test_a_lattice_sums_over_its_paths():
    for seed in range(60):
        random = Random(seed)
        rules, (lattice, paths) = random_rules(random, 2), random_lattice(random)
        total = sum(answers(derivations_under(rules), paths)["sentence"].values())
        assert Grammar.from_rules(rules).log_likelihood(lattice) == approx(log(total))


@pytest.mark.parametrize("seed", range(20))
def test_unary_cycles_match_a_matrix_inverse(seed):
    random, size = np.random.default_rng(seed), 5
    counts = random.integers(0, 4, (size, size + 1)) * (random.random((size, size + 1)) < 0.7)
    counts[:, -1] += 1
    rules = [
        (f"(X{i} (X{j}))" if j < size else f"(X{i} a)", Fraction(int(counts[i, j]), int(2 * counts[i].sum())))
        for i, j in np.ndindex(counts.shape)
    ]
    weights = counts / (2 * counts.sum(axis=1, keepdims=True))
    chains = np.linalg.inv(np.eye(size) - weights[:, :size])
    inside, grammar = chains @ weights[:, -1], Grammar.from_rules(rules, weights="accept")
    assert grammar.log_likelihood(["a"]) == approx(math.log(inside[0]))
    expected = {
        (f"X{i}", 0, 1): chains[0, i] * inside[i] / inside[0] for i in range(size) if chains[0, i] > 1e-12
    }
    assert grammar.posteriors(["a"]) == approx(expected)
    exact = exact_chart(grammar, ["a"]).derivations()
    for found in grammar.nbest(["a"], 12):
        assert found.log_probability == approx(log(next(exact).weight))


def test_the_fast_log_sum_is_accurate():
    gaps = np.linspace(0, 45, 5000)
    assert max(abs(log_add.py_func(0.0, -gap) - np.logaddexp(0, -gap)) for gap in gaps) < 1e-14
