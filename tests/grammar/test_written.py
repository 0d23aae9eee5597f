"""Grammars that people write: their files, their checks, and awkward input."""

import json
import math
import pickle
from fractions import Fraction

import pytest
from pytest import approx

from likeliest import Grammar, InputError, Lattice, NoPathError, limits
from likeliest.grammar import Tree
from likeliest.grammar.exactly import exact_derivations


@pytest.fixture(scope="module")
def telescope(examples):
    return Grammar.load(examples / "grammars/telescope.pcfg")


def test_the_reference_viterbi_parses(shared):
    folder = shared / "conformance/parse"
    grammar = Grammar.load(folder / "grammar.pcfg")
    for case in map(json.loads, (folder / "viterbi.jsonl").read_text().splitlines()):
        words = case["tokens"].split()
        for found in (grammar.parse(words, "derivation"), grammar.parse(words)):
            assert (str(found.tree), found.proved) == (case["tree"], True)
            assert found.log_probability == approx(case["logprob"], abs=1e-8)
        second = grammar.nbest(words, 2)[1]
        if case["id"] == 44:  # The reference's second tree is not the second best.
            assert second.tree != found.tree
            assert math.log(exact_derivations(grammar, second.tree).total) > case["runner_up_logprob"] + 1
        else:
            assert second.log_probability == approx(case["runner_up_logprob"], abs=1e-8)


def test_unary_cycles_are_solved():
    grammar = Grammar.from_string("S -> A [0.5] | 'a' [0.5]\nA -> S [1]")
    assert grammar.log_likelihood(["a"]) == approx(0)
    assert (
        grammar.parse(["a"]).log_probability
        == grammar.parse(["a"], "derivation").log_probability
        == math.log(0.5)
    )
    assert [str(found.tree) for found in grammar.nbest(["a"], 2)] == ["(S a)", "(S (A (S a)))"]


def test_binarising_is_undone():
    grammar = Grammar.from_string("S -> A+B 'and' A 'or' A [1]\nA+B -> 'x' [1]\nA -> 'y' 'z' [1]")
    for objective in ("derivation", "parse", "sentence", "brackets"):
        found = grammar.parse(["x", "and", "y", "z", "or", "y", "z"], objective)
        assert (str(found.tree), found.log_probability) == ("(S (A+B x) and (A y z) or (A y z))", approx(0))


def test_tiny_probabilities_stay_right():
    """C is ahead by a factor of 1e360 until the last word rules it out."""
    text = "S -> A 'z' [1] | B 'z' [1] | C 'y' [1]\nC -> C 'a' [1] | 'a' [1]\n"
    text += "A -> A 'a' [1e-3] | 'a' [1e-3]\nB -> B 'a' [1e-3] | 'a' [1e-63]"
    grammar, words = Grammar.from_string(text, weights="accept"), ["a"] * 120 + ["z"]
    assert grammar.log_likelihood(words) == approx(-360 * math.log(10))
    assert [found.log_probability / math.log(10) for found in grammar.nbest(words, 3)] == approx([-360, -420])
    assert grammar.decide(words, "1e-360").reached


def test_the_longest_sentence_and_one_more():
    grammar = Grammar.from_string("S -> 'a' S [0.5] | 'a' [0.5]")
    assert grammar.parse(["a"] * limits.PARSED_WORDS).log_probability == approx(
        limits.PARSED_WORDS * math.log(0.5)
    )
    with pytest.raises(InputError, match="limit is 500"):
        grammar.parse(["a"] * (limits.PARSED_WORDS + 1))
    assert grammar.log_probability("(S a " * 1000 + ")" * 1000) == approx(1000 * math.log(0.5))


@pytest.mark.parametrize(
    ("text", "message", "position"),
    [
        ("we saw the moon", "lacks the word 'moon'", 3),
        ("we saw saw the comet", "stops at 'saw'", 2),
        ("saw we", "stops at 'saw'", 0),
        ("we saw the", "ends before", 3),
        ("", "empty", 0),
    ],
)
def test_no_parse_comes_with_a_reason(telescope, text, message, position):
    with pytest.raises(NoPathError, match=message) as caught:
        telescope.parse(text.split())
    assert (caught.value.position, telescope.log_likelihood(text.split())) == (position, -math.inf)


def test_a_batch_names_its_failure_or_keeps_its_place(telescope):
    batch = [["we", "saw", "we"], ["we", "saw", "Mars"], ["we"] * 501]
    with pytest.raises(NoPathError, match=r"sentence 1: .*'Mars'") as caught:
        telescope.parse_many(batch)
    with pytest.raises(InputError, match=r"sentence 2: .*limit"):
        telescope.log_likelihood_many(batch)
    found, unknown, long = telescope.parse_many(batch, strict=False)
    assert (found, unknown.position, caught.value.position) == (telescope.parse(batch[0]), 2, 2)
    assert isinstance(long, InputError)


def test_a_lattice_of_too_many_nodes_is_searched_but_not_summed(telescope):
    ways = [(0, node, "we", 1 / 3000) for node in range(1, 3001)] + [
        (node, 3001, "saw", 1) for node in range(1, 3001)
    ]
    lattice = Lattice.from_arcs([*ways, (3001, 3002, "we", 1)])
    found = telescope.parse(lattice, time_limit=None)
    assert (found.proved, found.log_probability) == (True, approx(math.log(0.063)))
    with pytest.raises(InputError, match="2,000 nodes"):
        telescope.log_likelihood(lattice)


def test_given_tags(telescope):
    words = ["we", "spotted", "the", "comet"]
    found = telescope.parse(words, tags=[None, "V", None, {"N": 0.5, "V": 0.5}])
    assert str(found.tree) == "(S (NP we) (VP (V spotted) (NP the (N comet))))"
    assert found.log_probability == approx(math.log(0.3 * 0.7 * 0.5 * 0.5 * 0.5))
    with pytest.raises(NoPathError, match="'we' with the tag 'V'"):
        telescope.parse([("we", "V")])


def test_a_lattice_with_unknown_words_and_no_words(telescope):
    lattice = Lattice.from_choices([["we", "wee"], {None: 0.5}, {"saw": 0.5, "sore": 9}, ["we"]])
    for objective in ("derivation", "parse", "sentence", "brackets"):
        found = telescope.parse(lattice, objective)
        assert (found.words, found.log_probability) == (["we", "saw", "we"], approx(math.log(0.09 * 0.7 / 4)))
    with pytest.raises(NoPathError):
        telescope.parse(Lattice.from_choices([[None]]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("S -> A [1]", "line 1: the symbol 'A' is undefined"),
        ("S -> 'a' [0.5]\n\nS -> 'a' [0.5]", "line 3: .* is a duplicate"),
        ("S -> 'a' [0.33] | 'b' [0.33] | 'c' [0.33]", "sum to 0.99.*normalise"),
        ("S -> 'a' [0.5] | [0.5]", "empty rule"),
        ("S -> 'a' [1.2] | 'b' [-0.2]", "'-0.2' is not a probability"),
        ("S -> 'a' [nan]", "not a probability"),
        ("S -> 'a' [1e999999999]", "not a probability"),
        ("S -> 'a'", "no probability"),
        ("S -> 'a [1]", "out of place"),
        ("S -> 'New York' [1]", "not a word"),
        ("S -> A [1]\nA -> S [1]", "unary cycles"),
        ("(S a)", "no probability"),
        ("(S a)\t1/2\n(S (A b)\t1/2", "line 2: .* not closed"),
        ("time flies", "not a rule"),
        ("# nothing", "no rules"),
    ],
)
def test_a_grammar_is_checked_on_load(write, text, message):
    with pytest.raises(InputError, match=f"g.pcfg.*{message}"):
        Grammar.load(write(text, "g.pcfg"))


def test_weights_may_be_normalised_or_accepted():
    for weights, probability in (("normalise", 0.75), ("accept", 3)):
        grammar = Grammar.from_string("S -> 'a' [3] | 'b' [1]", weights)
        assert grammar.parse(["a"]).upper_bound == approx(math.log(probability))


def test_the_bound_is_finite_whatever_the_weights():
    grammar = Grammar.from_string("(S (A) b) 3\n(S (A a) b) 2\n(S a b) 4\n(A a) 1", "accept")
    found = grammar.parse(["a", "b"], method="derivation")
    assert (found.log_probability, found.upper_bound) == approx((math.log(4), math.log(9)))


def test_text_as_people_type_it(write):
    text = "\ufeff# Mine\r\n%start S\r\nA->\"it's\"[1/4]  # so\r\n  | '#' [.75]\r\n\r\nS\t-> A \\\r\n A [1.]"
    assert Grammar.load(write(text)).log_likelihood(["it's", "#"]) == approx(math.log(3 / 16))
    assert Grammar.from_string("(S (A)\n   b)  1\n(A a) 1").log_probability("(S (A a) b)") == 0


@pytest.mark.parametrize("name", ["g.pcfg", "g.stsg.gz", "g.grammar"])
def test_files_round_trip(tmp_path, name):
    labels, words = (
        ["PRP$", "A+B", "Nc", "''", "#", "|", "-LRB-", "->"],
        ["f(x)", ":)", "1/2", "it's", '"', "\\"],
    )
    rules = [(Tree("S", [*map(Tree, labels), *words]), 1e-05), (Tree("S", ["x"]), Fraction(1, 3))]
    grammar = Grammar.from_rules([*rules, *((Tree(label, ["y"]), 1) for label in labels)], weights="accept")
    grammar.save(tmp_path / name)
    assert (
        Grammar.load(tmp_path / name, "accept").rules
        == pickle.loads(pickle.dumps(grammar)).rules
        == grammar.rules
    )
    assert grammar.rules[0].probability == Fraction(1, 100_000)


def test_generated_trees_follow_the_rules(telescope):
    trees = telescope.sample_many(2000, seed=0)
    assert sum(tree.words == ["we", "saw", "we"] for tree in trees) / 2000 == approx(0.063, abs=0.02)
    with pytest.raises(InputError, match="limit"):
        Grammar.from_string("S -> S S [1]").sample()


@pytest.mark.parametrize(
    "call",
    [
        lambda grammar: grammar.parse("we saw we"),
        lambda grammar: grammar.parse(["we", 3]),
        lambda grammar: grammar.parse(["we"], "best"),
        lambda grammar: grammar.parse(["we"], time_limit=-1),
        lambda grammar: grammar.parse(["we"], tags=["NP", "V"]),
        lambda grammar: grammar.parse(["we"], tags=[{"NP": math.nan}]),
        lambda grammar: grammar.nbest(["we", "saw", "we"], -1),
        lambda grammar: grammar.decide(["we"], "half"),
        lambda grammar: grammar.log_probability(7),
        lambda grammar: grammar.parse(["we"], tags=[{3: 1}]),
        lambda grammar: grammar.sample(seed=-1),
        lambda grammar: grammar.posteriors(["we", "saw", "we"], math.nan),
        lambda _: Tree("S", "we"),
        lambda _: Grammar.train([Tree("S", [3])]),
        lambda _: Grammar.train([Tree("S", ["New York"])]),
        lambda _: Grammar.from_rules([(Tree("a b", ["c"]), 1)]),
        lambda _: Grammar.from_string("S -> 'a' [1e-4000] | 'b' [3e3999]", "normalise"),
    ],
)
def test_wrong_arguments_are_named(telescope, call):
    with pytest.raises(InputError):
        call(telescope)
