"""Grammars learned from treebanks."""

import math
import pickle
import tarfile
from collections import Counter
from itertools import combinations
from random import Random

import numpy as np
import pytest
from pytest import approx

from likeliest import Grammar, InputError, Lattice, _store, limits
from likeliest.corpus.brackets import as_trees, cleaned
from likeliest.evaluate.brackets import evaluate_brackets
from likeliest.exact.numbers import log_of
from likeliest.grammar import Tree, fallback, storage
from likeliest.grammar.exactly import exact_derivations
from likeliest.grammar.results import OBJECTIVES
from likeliest.grammar.worked import Parses
from likeliest.trees import as_tree

WORDS = ["The", "pilot", "painted", "a", "lighthouse", "at", "noon", "."]
TREE = "( (S (NP (DT The) (NN pilot)) (VP (VBD painted) (NP (DT a) (NN lighthouse)) "
TREE += "(PP (IN at) (NP (NN noon)))) (. .)))"


@pytest.fixture(scope="module", params=["dop", "pcfg"])
def grammar(request, examples):
    return Grammar.train(examples / "grammars/treebank.mrg", request.param)


@pytest.fixture(scope="module")
def penn(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("penn")
    with tarfile.open(shared / "data/trees/ptb_sample.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    dev = [tree for tree in map(cleaned, as_trees(folder / "ptb_sample/dev")) if len(tree.words) <= 40]
    return Grammar.train(folder / "ptb_sample/train"), dev


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_trees_have_the_treebanks_shape(grammar, objective):
    found = grammar.parse(WORDS, objective)
    assert (str(found.tree), found.fallback, found.proved) == (TREE, False, objective != "brackets")
    assert found.log_probability <= grammar.log_likelihood(WORDS) + 1e-9
    assert grammar.log_probability(TREE) == approx(math.log(exact_derivations(grammar, as_tree(TREE)).total))


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_every_sentence_gets_a_tree(grammar, objective):
    for source in (["at", "the", "port"], Lattice.from_choices([["at"], {"the": 2, "a": 1}, ["port"]])):
        found = grammar.parse(source, objective)
        assert (found.fallback, found.proved, found.log_probability) == (True, False, -math.inf)
        assert str(found.tree) == "( (PP (IN at) (NP (DT the) (NN port))))"


def test_a_chart_that_does_not_fit_gives_a_fallback_or_an_error(grammar, monkeypatch):
    monkeypatch.setattr(limits, "CHART_BYTES", 10_000)
    monkeypatch.setattr(fallback, "_WORDS_AT_A_TIME", 8)
    words = WORDS[:-1] + WORDS[-3:-1] * 50 + ["."]
    found = grammar.parse(words)
    assert (found.tree.words, found.fallback) == (words, True)
    with pytest.raises(InputError, match="limit"):
        grammar.log_likelihood(words)


def test_given_tags_are_kept(grammar):
    tags = ["DT", "NN", "VBD", "DT", "NN", "IN", "NN", "."]
    words = ["saw", *WORDS[1:]]
    assert str(grammar.parse(words, tags=tags).tree) == TREE.replace("The", "saw")
    assert "(ZZ saw)" in str(grammar.parse(words, tags=["ZZ", *tags[1:]]).tree)
    work = Parses(grammar, tagged := list(zip(words, tags, strict=True)), None)
    assert log_of(work.parses[0].probability) == approx(work.search.log_probability)
    assert log_of(work.total) == approx(grammar.log_likelihood(tagged))
    halved = grammar.log_likelihood(words, tags=[{tag: 0.5} for tag in tags])
    assert halved == approx(grammar.log_likelihood(words, tags=tags) - 8 * math.log(2))


@pytest.mark.parametrize(
    "trees", [["(S (A+B x) and (A y))"], ["(NP New York)", "(S (NP New York) (V sleeps))"], ["(A x)"]]
)
def test_treebanks_of_any_shape(trees):
    grammar = Grammar.train(iter(trees))
    for tree in map(Tree.from_string, trees):
        assert [grammar.parse(tree.words, objective).tree for objective in OBJECTIVES] == [tree] * 4


def test_a_very_deep_tree():
    tree = Tree.from_string("(A " * 3000 + "x" + ")" * 3000)
    found = Grammar.train([tree, tree]).parse(["x"])
    assert (found.tree.words, found.log_probability > -math.inf) == (["x"], True)


def shared_fragments(trees):
    """Double-DOP by its definition."""

    def rule(node):
        return node.label, tuple(getattr(child, "label", child) for child in node.children)

    def common(a, b):
        if isinstance(a, str):
            return a
        return Tree(a.label, map(common, a.children, b.children) if rule(a) == rule(b) else ())

    def nodes(tree, place=None):
        below = (
            nodes(child, (rule(tree), i)) for i, child in enumerate(tree.children) if isinstance(child, Tree)
        )
        return [(tree, place), *(pair for pairs in below for pair in pairs)]

    found = {
        common(a, b)
        for s, t in combinations(trees, 2)
        for a, here in nodes(s)
        for b, there in nodes(t)
        if rule(a) == rule(b) and (here is None or here != there)
    }
    every = [node for tree in trees for node, _ in nodes(tree)]
    found |= {
        Tree(node.label, [Tree(c.label) if isinstance(c, Tree) else c for c in node.children])
        for node in every
    }
    return {
        part: sum(common(part, node) == part for node in every if node.label == part.label) for part in found
    }


def test_fragments_and_their_weights_match_the_definition():
    random = Random(0)

    def grown(depth):
        if depth == 0 or random.random() < 0.2:
            return Tree("T", [random.choice("ab")])
        return Tree(random.choice("XY"), [grown(depth - 1) for _ in range(random.choice([1, 2, 2]))])

    def unnumbered(node, children):
        return Tree(node.label.split("_")[0], children)

    trees = [Tree("R", [grown(4)]) for _ in range(40)]
    counts, totals = shared_fragments(trees), Counter()
    for part, count in counts.items():
        totals[part.label] += count
    learned = {
        tree.fold(unnumbered): float(weight) for tree, weight in Grammar.train(trees, parents=False).rules
    }
    assert len(learned) > 100
    assert learned == approx({part: count / totals[part.label] for part, count in counts.items()})


@pytest.mark.parametrize("name", ["g.grammar", "g.stsg"])
def test_files_keep_the_model(grammar, tmp_path, name):
    grammar.save(tmp_path / name)
    for copy in (Grammar.load(tmp_path / name), pickle.loads(pickle.dumps(grammar))):
        assert str(copy.parse(WORDS).tree) == TREE
        assert copy.log_likelihood(WORDS) == approx(grammar.log_likelihood(WORDS), abs=1e-4)


@pytest.mark.parametrize("name", ["symbol", "parent", "left", "right", "weight", "counts"])
@pytest.mark.parametrize(
    "damage", [lambda a: a[:-1], lambda a: a + 10**6, lambda a: a - 10**7, lambda a: a[None]]
)
def test_a_damaged_model_is_refused(grammar, tmp_path, name, damage):
    settings, arrays = grammar.__reduce__()[1]
    changed = damage(np.array(arrays[name]))
    if name == "counts" and changed.shape == arrays[name].shape:
        changed = -abs(changed)
    _store.save(tmp_path / "g", storage.FORMAT, settings, arrays | {name: changed})
    with pytest.raises(InputError, match="damaged"):
        Grammar.load(tmp_path / "g")


def test_an_empty_treebank_is_an_error():
    with pytest.raises(InputError, match="no trees"):
        Grammar.train([])


def test_accuracy_on_the_penn_sample(penn):
    grammar, dev = penn
    found = grammar.parse_many([tree.words for tree in dev])
    assert evaluate_brackets(dev, [parse.tree for parse in found]).f1 > 0.84
    assert min(parse.log_probability for parse in found) > -math.inf
    assert found[:5] == [grammar.parse(tree.words) for tree in dev[:5]]
    assert "(-LRB- -LRB-)" in str(grammar.parse(["Prices", "(", "in", "dollars", ")", "rose", "."]).tree)


def test_no_sampled_or_listed_tree_beats_a_proved_parse(penn):
    grammar, dev = penn
    for words in [tree.words for tree in dev if len(tree.words) <= 15][:12]:
        found, rivals = (
            grammar.parse(words, "parse", None),
            grammar.nbest(words, 100) + grammar.sample_parses(words, 100, seed=0),
        )
        assert found.proved
        assert (
            max(map(grammar.log_probability, {rival.tree for rival in rivals}))
            <= found.log_probability + 1e-9
        )


def test_a_speech_lattice_as_distributed(penn, shared):
    grammar = penn[0]
    lattice = Lattice.load(shared / "conformance/lattice/real/LJ001-0013.slf.gz", acoustic_scale=0.07)
    hurried, found = (grammar.parse(lattice, "parse", seconds) for seconds in (0, None))
    assert (hurried.proved, found.proved) == (False, True)
    assert -math.inf < hurried.log_probability <= found.log_probability <= hurried.upper_bound
    rivals = grammar.nbest(lattice, 200)
    assert grammar.parse(lattice, "derivation", None).log_probability == approx(rivals[0].log_probability)
    scores = (grammar.log_probability(tree) + lattice.log_likelihood(words) for tree, words, _ in rivals)
    assert max(scores) <= found.log_probability + 1e-9


def test_a_lattice_gives_the_best_of_its_sentences(penn):
    arcs = [
        (0, 1, "Prices", 0.3),
        (0, 2, "Prices", 0.3),
        (0, 1, "Prizes", 0.9),
        (1, 3, "rose", 0.4),
        (2, 3, "rose", 0.5),
        (1, 3, "rows", 0.9),
        (2, 3, "fell", 0.4),
        (3, 4, None, 0.1),
        (3, 4, "sharply", 9.0),
        (4, 5, ".", 1),
    ]
    grammar, lattice = penn[0], Lattice.from_arcs(arcs)
    for objective in ("parse", "sentence"):
        sentences = [path.words for path in lattice.nbest(100)]
        best = max(
            grammar.parse(words, objective).log_probability + lattice.log_likelihood(words)
            for words in sentences
        )
        found = grammar.parse(lattice, objective, None)
        assert (found.proved, found.log_probability) == (True, approx(best))
        assert [grammar.decide(lattice, math.exp(best) * by, objective).reached for by in (0.99, 1.01)] == [
            True,
            False,
        ]
