"""Building lattices, and the manners of the class."""

import math
import pickle
from fractions import Fraction

import numpy as np
import pytest

from likeliest import InputError, Lattice, NoPathError, Tagger
from likeliest.lattice.results import content_of


def test_choices_without_weights_weigh_one():
    lattice = Lattice.from_choices(iter([{"a": 0.6, "b": 0.4}, ["c", "d", "c"], {None, "e"}]))
    assert lattice.log_likelihood() == pytest.approx(math.log(4))
    assert lattice.log_likelihood(["<s>", "b", "d", "</s>"]) == pytest.approx(math.log(0.4))


def test_one_token_may_split_or_merge():
    lattice = Lattice.from_arcs([(0, 10**12, "cannot", 0.2), (0, 5, "can", 0.9), (5, 10**12, "not", 0.5)])
    assert [found.words for found in lattice.nbest(5)] == [["can", "not"], ["cannot"]]


def test_the_end_is_a_node_that_no_arc_leaves():
    assert Lattice.from_arcs([(0, 2, "ice", 1), (2, 1, "cream", 1)]).best_path().words == ["ice", "cream"]


def test_weights_may_be_fractions_or_numpy_numbers():
    lattice = Lattice.from_choices(
        [{"a": Fraction(1, 10**400)}, {np.str_("b"): np.float32(0.5), "c": np.int64(0)}]
    )
    assert lattice.best_path().log_probability == pytest.approx(math.log(0.5) - 400 * math.log(10))


@pytest.mark.parametrize(
    "lattice", [Lattice.from_choices([]), Lattice.from_arcs([], 0), Lattice.from_choices([[None]])]
)
def test_the_empty_sentence(lattice):
    results = [lattice.best_path(), lattice.best_sentence(), lattice.mbr(), *lattice.prune(1).nbest(5)]
    assert [(found.words, found.log_probability) for found in results] == [([], 0)] * 4
    assert (lattice.confusion_network(), lattice.confidences(), lattice.oracle(["a"])) == ([], [], ([], 1))


def test_no_path_comes_with_a_reason():
    lattice = Lattice.from_choices([["a"], {"b": 0}, ["c"]])
    assert lattice.log_likelihood() == -math.inf
    with pytest.raises(NoPathError, match="position 1") as caught:
        lattice.best_sentence()
    assert caught.value.position == 1
    with pytest.raises(NoPathError, match="stop after 'b'"):
        Lattice.from_arcs([(0, 1, "a", 1), (1, 2, "b", 1), (3, 4, "c", 1)], final=4).best_path()


ONE = Lattice.from_choices([["a"]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Lattice.from_choices("ab"), "got a string"),
        (lambda: Lattice.from_choices(["the", "cat"]), "got a string"),
        (lambda: Lattice.from_choices([[("a", 0.5)]]), "is not a word"),
        (lambda: Lattice.from_choices([{"a": -0.5}]), "not its log"),
        (lambda: Lattice.from_choices([{"a": math.nan}]), "weight nan"),
        (lambda: Lattice.from_choices([{"a": "0.5"}]), "weight '0.5'"),
        (lambda: Lattice.from_arcs([(0, 1, "a")]), "is not an arc"),
        (lambda: Lattice.from_arcs([(0, -1, "a", 1)]), "-1 is not a node"),
        (lambda: Lattice.from_arcs([(0, 1.5, "a", 1)]), "1.5 is not a node"),
        (lambda: Lattice([["a"]]), "from_choices"),
        (lambda: ONE.scale(acoustic_scale=-1), "worst paths"),
        (lambda: ONE.scale(word_penalty=math.nan), "finite"),
        (lambda: ONE.best_sentence(time_limit=math.nan), "time limit"),
        (lambda: ONE.prune(beam=-1), "beam"),
        (lambda: ONE.nbest(1.5), "whole number"),
        (lambda: ONE.decode("viterbi"), "path, sentence, mbr"),
        (lambda: Lattice.decode_many(["file.slf"]), "expected a Lattice"),
        (lambda: Lattice.decode_many([ONE], time_limit=-1, strict=False), "time limit"),
        (lambda: Lattice.from_choices({"a": 1}), "one dict"),
        (lambda: ONE.oracle("a b"), "got a string"),
        (lambda: ONE.confidences([1]), "is not a word"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_lattices_are_immutable_and_pickle_by_value():
    lattice = Lattice.from_choices([{"a": 0.6, "b": 0.4}]).scale(2, word_penalty=1)
    copy = pickle.loads(pickle.dumps(lattice))
    assert copy.best_path() == lattice.best_path()
    assert not any(array.flags.writeable for array in (*content_of(copy).graph, content_of(copy).log_weights))
    with pytest.raises(AttributeError):
        lattice.id = "other"


@pytest.mark.parametrize("objective", ["path", "sentence", "mbr"])
def test_a_batch_gives_the_results_of_single_calls(objective):
    lattices = [Lattice.from_choices([{"a": n, "b": 9.5}] * 3) for n in range(20)]
    assert Lattice.decode_many(iter(lattices), objective) == [
        lattice.decode(objective) for lattice in lattices
    ]


def test_a_batch_names_a_failure_or_keeps_its_place():
    lattices = [ONE, Lattice.from_choices([["a"], []]), ONE]
    with pytest.raises(NoPathError, match="lattice 1: position 1"):
        Lattice.decode_many(lattices)
    first, failed, last = Lattice.decode_many(lattices, strict=False)
    assert (first.words, failed.position, last.words) == (["a"], 1, ["a"])


def test_a_taggers_alternatives_are_a_lattice():
    tagger = Tagger.train(
        [[("time", "N"), ("flies", "V")], [("time", "V"), ("flies", "N")], [("time", "N")]] * 5
    )
    first, second = tagger.alternatives(["time", "flies"])
    lattice = Lattice.from_tagger(tagger, ["time", "flies"])
    assert lattice.log_likelihood(["V", "N"]) == pytest.approx(math.log(first["V"] * second["N"]))
