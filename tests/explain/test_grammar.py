import math
from fractions import Fraction
from xml.etree import ElementTree

import pytest
from gallery import explanation, written
from pytest import approx

from likeliest import Grammar, InputError, Lattice
from likeliest.exact.numbers import log_of
from likeliest.trees import Tree

TELESCOPE = ["we", "saw", "the", "comet", "with", "the", "telescope"]


def substituted(pieces):
    """The tree that a leftmost derivation builds."""
    pieces = iter(pieces)

    def grown(node):
        if isinstance(node, str):
            return node
        return Tree(node.label, map(grown, node.children)) if node.children else grown(next(pieces).tree)

    return grown(next(pieces).tree)


def test_derivations_add_up_to_a_parse_that_beats_the_best_derivation():
    work = explanation("derivations")
    likeliest, rival = work.parses
    assert [one.probability for one in likeliest.derivations] == [Fraction(n, 1000) for n in (250, 144, 27)]
    assert (work.best_derivation, rival.probability) == (rival, Fraction(2, 5))
    assert "P(parse) = 1/4 + 18/125 + 27/1000 = 421/1000" in str(work)
    for parse in work.parses:
        for derived in parse.derivations:
            assert set(derived.pieces) <= set(written("scope.stsg").rules)
            assert substituted(derived.pieces) == parse.tree


@pytest.mark.parametrize("kind", ["derivations", "long chart"])
def test_each_entry_is_the_sum_of_its_ways_and_the_kernels_agree(kind):
    work = explanation(kind).work
    posteriors = work.grammar.posteriors(work.words)
    for entry in work.chart:
        assert entry.inside == sum(way.value for way in work.ways(entry))
        assert float(entry.posterior) == approx(posteriors.get(entry[:3], 0))
    assert log_of(work.total) == approx(work.grammar.log_likelihood(work.words))


def test_a_chart_shows_its_arithmetic():
    text = str(written("telescope.pcfg").explain(TELESCOPE))
    assert "    p(VP -> V NP) V[1,2] NP[2,7] = 7/10 x 1 x 1/80 = 7/800\n    = 7/320\n" in text


def test_a_unary_cycle_is_summed():
    work = Grammar.from_string("S -> A [0.5] | 'a' [0.5]\nA -> S [1]").explain(["a"])
    assert (work.total, work.parses[0].probability) == (1, Fraction(1, 2))
    assert "p(S -> A) A[0,1] = 1/2 x 1 = 1/2" in str(work)


def test_with_no_parse_the_chart_shows_how_far_it_got():
    work = written("telescope.pcfg").explain(TELESCOPE[:5])
    assert work.to_dict()["error"] == work.failure
    assert max((entry.end - entry.start, entry.label) for entry in work.chart) == (4, "S")
    assert work.render("svg").startswith("<svg")
    assert "posterior" not in str(work)


def test_parses_that_tie_are_said_to():
    work = Grammar.from_string("S -> S S [0.5] | 'a' [0.5]").explain(["a"] * 3, show="answer")
    assert "Another parse ties with it: (S " in str(work)
    assert "ties" not in str(written("telescope.pcfg").explain(TELESCOPE))


def test_a_learned_grammar_is_rounded():
    work = explanation("learned")
    assert not work.exact
    assert log_of(work.parses[0].probability) == approx(work.grammar.log_probability(work.parses[0].tree))
    for derived in work.parses[0].derivations:
        assert log_of(derived.probability) == approx(
            sum(log_of(piece.probability) for piece in derived.pieces)
        )


def test_a_lattices_weight_is_a_factor():
    lattice = Lattice.from_choices([{"old": 0.05, "bold": 0.95}, ["men"]])
    work = written("scope.stsg").explain(lattice)
    assert work.words == ["bold", "men"]
    assert (
        float(work.parses[0].probability)
        == approx(0.15 * 0.8 * 0.1 * 0.95)
        == math.exp(work.search.log_probability)
    )
    assert "x 0.95 (its words in the lattice)" in str(work)


def test_a_blank_version_has_the_rules_and_no_tree():
    page = written("telescope.pcfg").explain(TELESCOPE, blank=True).render("html")
    assert (page.count("<svg"), "7/10" in page, "7/320" in page, "(S " in page) == (1, True, False, False)


def test_a_trees_words_are_drawn_in_their_order():
    tree = explanation("long chart").parses[0].tree
    words = ElementTree.fromstring(tree._repr_svg_()).iterfind(".//{*}text[@font-weight]")
    assert [word.text for word in sorted(words, key=lambda word: float(word.get("x")))] == tree.words


def test_a_deep_tree_is_drawn_or_refused():
    def chain(depth):
        return Tree.from_string("(A " * depth + "a" + ")" * depth)

    assert chain(1500)._repr_svg_().count("<rect") > 1500
    assert chain(5000)._repr_svg_() is None
    with pytest.raises(InputError, match="5,001 nodes"):
        chain(5000).draw()


def test_a_grammar_shows_its_rules_in_a_notebook():
    assert "VP -&gt; V NP" in written("telescope.pcfg")._repr_html_()
