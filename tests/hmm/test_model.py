"""How a model takes its parameters and observations, good and bad."""

import math
import pickle
import re
from fractions import Fraction

import numpy as np
import pytest
from pytest import approx

from likeliest import HMM, InputError, NoPathError

HALF = [0.5, 0.5]
NAMED = {
    "start": {"a": 1},
    "transitions": {"a": {"a": "1/3", "b": Fraction(2, 3)}},
    "emissions": {"a": {"x": 0.1, "y": 0.9}, "b": {"y": 1}},
}


@pytest.fixture
def alternating():
    return HMM(HALF, [[0, 1], [1, 0]], np.eye(2))


def test_impossible_input_gets_no_answer(alternating):
    assert alternating.log_likelihood([0, 0, 0]) == -math.inf
    with pytest.raises(NoPathError, match=r"sequence 1: .* position 1 can emit 0") as raised:
        alternating.decode_many([[0, 1], [0, 0, 0]])
    assert pickle.loads(pickle.dumps(raised.value)).position == 1


def test_an_unseen_word_is_named():
    assert (
        HMM(**NAMED).log_likelihood(["x", "zebra"])
        == HMM(**NAMED).log_probability(["zebra"], ["a"])
        == -math.inf
    )
    with pytest.raises(NoPathError, match="never seen 'zebra', at position 1"):
        HMM(**NAMED).decode(["x", "zebra"])


def test_empty_sequences(alternating):
    assert alternating.decode([]) == alternating.nbest([], 3)[0] == ([], 0)
    assert (alternating.log_likelihood([]), alternating.posteriors([]).shape) == (0, (0, 2))
    assert alternating.decode_many([[], [1], []]) == [([], 0), alternating.decode([1]), ([], 0)]
    assert alternating.decode_many([np.array([]), np.array([1])])[1].states.tolist() == [1]
    assert alternating.decode_many([]) == alternating.decode_many([], decoder="posterior") == []
    assert alternating.log_probability([], []) == 0
    ending = HMM([1], [[0.5]], [[1]], end=[0.5])
    assert ending.log_likelihood_many([[], [0]]).tolist() == [-math.inf, approx(math.log(0.5))]
    with pytest.raises(NoPathError, match="no empty sequence"):
        ending.decode([])


@pytest.mark.parametrize("convert", [list, tuple, iter, np.array, np.uint8, lambda x: np.array(x)[:, None]])
def test_observations_come_in_any_container(alternating, convert):
    assert list(alternating.decode(convert([1, 0, 1])).states) == [1, 0, 1]
    assert [list(path.states) for path in alternating.decode_many(map(convert, [[1], [0, 1]]))] == [
        [1],
        [0, 1],
    ]


def test_integer_names_need_not_count_from_zero():
    die = HMM({"d": 1}, {"d": {"d": 1}}, {"d": {6: 0.75, 1: 0.25}})
    assert die.symbols == (1, 6)
    for convert in (list, np.array):
        assert die.log_likelihood(convert([6, 1])) == approx(math.log(3 / 16))
        assert die.log_likelihood(convert([3])) == die.log_likelihood(convert([9])) == -math.inf
        with pytest.raises(InputError, match="-1"):
            die.log_likelihood(convert([-1]))


def test_a_model_of_characters_takes_strings():
    hmm = HMM([1], [[1]], [[0.25, 0.75]], symbols=["a", "é"], characters=True, lowercase=True)
    assert hmm.log_likelihood_many(["aA", "É", "?"]) == approx([math.log(1 / 16), math.log(0.75), -math.inf])
    assert hmm.log_likelihood("aA") == approx(math.log(1 / 16))


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda hmm: hmm.decode([0, -1]), "observation -1 cannot be"),
        (lambda hmm: hmm.log_likelihood(np.array([0, -1])), "observation -1 cannot be"),
        (lambda hmm: hmm.posteriors(np.array([2])), "the integers 0 to 1"),
        (lambda hmm: hmm.decode(np.array([0.5])), "observation 0.5"),
        (lambda hmm: hmm.decode(["0"]), "observation '0'"),
        (lambda hmm: hmm.decode("01"), "got a string"),
        (lambda hmm: hmm.decode(None), "got NoneType"),
        (lambda hmm: hmm.decode([[0, 1]]), "_many"),
        (lambda hmm: hmm.decode(np.zeros((2, 2), int)), "shape (2, 2)"),
        (lambda hmm: hmm.decode_many(["01"]), "got a string"),
        (lambda hmm: hmm.decode_many(np.array([0, 1])), "give lengths"),
        (lambda hmm: hmm.decode_many([0, 1], lengths=[1]), "sum to 1, but there are 2"),
        (lambda hmm: hmm.decode_many([0, 1], lengths=[3, -1]), "0 or more"),
        (lambda hmm: hmm.decode([0], "best"), "no decoder 'best'"),
        (lambda hmm: hmm.nbest([0], 0), "count is 0"),
        (lambda hmm: hmm.log_probability([0] * 5, [0] * 4), "5 observations have 4 states"),
        (lambda hmm: hmm.log_probability([0], [7]), "no state 7"),
        (lambda hmm: hmm.sample(), "give a length"),
        (lambda hmm: hmm.sample(10**12), "length is"),
    ],
)
def test_bad_questions_are_named(alternating, ask, message):
    with pytest.raises(InputError, match=re.escape(message)):
        ask(alternating)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"start": {"a": 1.2, "b": -0.2}}, "start['b'] is -0.2"),
        ({"start": {"a": math.nan}}, "start['a'] is nan"),
        ({"start": {"a": "0,5"}}, "start['a'] is '0,5'"),
        ({"start": {"a": "1/0"}}, "start['a'] is '1/0'"),
        ({"start": {"a": True}}, "start['a'] is True"),
        ({"start": {"a": 1, "b": "1e-400"}}, "too small for a float"),
        ({"start": {"A": 1}}, "start names 'A'"),
        ({"start": [1, 0]}, "some states are given by name"),
        ({"end": {"a": 0.5}}, "transitions and end probability of state 'a' sum to 1.5"),
        ({"emissions": {"a": {"x": 1}, "b": {}}}, "emissions of state 'b' sum to 0"),
        (
            {"emissions": {"a": {"x": 1}, "b": dict.fromkeys("xyz", 0.33)}},
            "state 'b' sum to 0.99, not 1; if they are rounded, write fractions such as \"1/3\"",
        ),
        ({"emissions": {"a": {"1": 1}, "b": {1: 1}}}, "two symbols have the same name"),
        ({"emissions": {"a": {0.5: 1}, "b": {0.5: 1}}}, "not a string or an integer"),
    ],
)
def test_bad_parameters_are_named(change, message):
    with pytest.raises(InputError, match=re.escape(message)):
        HMM(**NAMED | change)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        (([1.2, -0.2], np.eye(2), np.eye(2)), "start[1] is -0.2"),
        ((HALF, np.eye(3), np.eye(2)), "transitions has shape (3, 3)"),
        ((HALF, [HALF, [1]], np.eye(2)), "transitions[1] has 1 entries"),
        ((HALF, np.eye(2), np.array([HALF, [np.inf, 0]])), "emissions[1][0] is inf"),
        (([], [], []), "no states"),
        ((np.zeros(2_000_000), [], [[1]]), "over the limit"),
    ],
)
def test_bad_arrays_are_named(parts, message):
    with pytest.raises(InputError, match=re.escape(message)):
        HMM(*parts)


def test_a_model_does_not_change():
    transitions = np.eye(2)
    hmm = HMM(HALF, transitions, np.eye(2))
    transitions[:] = 0.5
    assert hmm.log_likelihood([0, 1]) == -math.inf
    with pytest.raises(ValueError, match="read-only"):
        hmm.transitions[0, 0] = 0
    with pytest.raises(AttributeError):
        hmm.start = [1, 0]


def test_values_stay_exact():
    hmm = pickle.loads(pickle.dumps(HMM(**NAMED)))
    assert [hmm.transition("a", "a"), hmm.emission("a", "x")] == [Fraction(1, 3), Fraction(1, 10)]
    assert hmm.transition("b", "a") == hmm.emission("b", "unseen") == 0


def test_samples_end_as_the_end_state_says():
    hmm = HMM([1], [[0.75]], [HALF], end=[0.25])
    outcomes = hmm.sample_many(5000, seed=0)
    lengths = np.array([len(outcome.states) for outcome in outcomes])
    assert (lengths.mean(), (lengths == 1).mean()) == (approx(4, abs=0.2), approx(0.25, abs=0.03))
    assert outcomes == hmm.sample_many(5000, seed=0) != hmm.sample_many(5000, seed=1)


def test_a_sample_that_cannot_end_is_refused(monkeypatch):
    monkeypatch.setattr("likeliest.limits.SAMPLED_STEPS", 1000)
    with pytest.raises(InputError, match="have not ended"):
        HMM([1], [[1]], [[1]], end=[0]).sample()


def test_a_batch_names_its_bad_sequence(alternating):
    with pytest.raises(InputError, match="sequence 2: the observation -1"):
        alternating.decode_many([[0, 1], [], [0, -1]])


def test_results_too_large_to_hold_are_refused(alternating):
    assert len(alternating.nbest([0, 1], 10**8)) == 1
    with pytest.raises(InputError, match="ask for at most 500,000"):
        alternating.nbest([0, 1] * 50, 10**8)
    with pytest.raises(InputError, match="steps is 100000000"):
        alternating.forecast([0], 10**8)
