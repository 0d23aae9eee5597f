"""Cut and altered files end in a clear error, or in a result that holds together."""

import math
import os

import pytest
from damage import altered, outcomes, resealed

from likeliest import Grammar, NoPathError, Tree
from likeliest.corpus.brackets import as_trees, cleaned
from likeliest.evaluate.brackets import compare_files, summarise
from likeliest.grammar.dimacs import read_dimacs
from likeliest.grammar.results import OBJECTIVES
from likeliest.grammar.sat import Reduction

CASES = int(os.environ.get("LIKELIEST_CASES", "100"))
SENTENCES = {
    "telescope.pcfg": "we saw the comet with the telescope",
    "scope.stsg": "old men and women",
    "treebank.mrg": "We saw a zebra .",
}


def use(grammar, words, scratch):
    """Every answer agrees with the others, and the grammar survives being saved."""
    total = grammar.log_likelihood(words)
    assert total < math.inf
    for objective in OBJECTIVES:
        try:
            found = grammar.parse(words, objective, 1)
        except NoPathError:
            assert total == -math.inf
            continue
        assert found.tree.words == words
        assert found.log_probability <= min(total, found.upper_bound) + 1e-6
        assert found.fallback or found.log_probability > -math.inf
    assert isinstance(grammar.sample(seed=0), Tree)
    for name in ("copy.grammar", "copy.stsg"):
        grammar.save(scratch / name)
    assert Grammar.load(scratch / "copy.grammar").log_likelihood(words) == total


def original(examples, name):
    path = examples / "grammars" / name
    return Grammar.train(list(as_trees(path))[:4]) if name == "treebank.mrg" else Grammar.load(path)


@pytest.mark.parametrize("name", SENTENCES)
def test_grammars_as_text(examples, tmp_path, name):
    source = examples / "grammars" / name
    if name == "treebank.mrg":
        original(examples, name).save(source := tmp_path / "learned.stsg")

    def load(path):
        use(Grammar.load(path, "accept"), SENTENCES[name].split(), tmp_path)

    assert len(outcomes(load, altered(source.read_bytes(), CASES), tmp_path / f"g{source.suffix}")) == 2


@pytest.mark.parametrize("name", ["scope.stsg", "treebank.mrg"])
def test_binary_grammars(examples, tmp_path, name):
    original(examples, name).save(model := tmp_path / "model")

    def load(path):
        use(Grammar.load(path), SENTENCES[name].split(), tmp_path)

    contents = [*altered(model.read_bytes(), CASES // 4), *resealed(model, tmp_path / "sealed", CASES)]
    assert len(outcomes(load, contents, tmp_path / "g")) == 2


def test_treebanks(examples, tmp_path):
    gold = examples / "grammars/gold.mrg"

    def learn(path):
        trees = list(filter(None, map(cleaned, as_trees(path))))
        assert [Tree.from_string(str(tree)) for tree in trees] == trees
        grammar = Grammar.train(path)
        assert min(map(grammar.log_probability, trees)) > -math.inf
        assert 0 <= summarise(compare_files(gold, path, False, None, "utf-8")).f1 <= 1

    assert len(outcomes(learn, altered(gold.read_bytes(), CASES), tmp_path / "trees")) == 2


def test_formulas(examples, tmp_path):
    def solve(path):
        verdict = Reduction(formula := read_dimacs(path)).solve()
        assert not verdict.satisfiable or all(
            set(clause) & set(verdict.assignment) for clause in formula.clauses
        )

    contents = altered((examples / "grammars/formula.cnf").read_bytes(), CASES)
    assert len(outcomes(solve, contents, tmp_path / "f.cnf")) == 2
