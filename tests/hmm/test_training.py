from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from pytest import approx

from likeliest import HMM, InputError, LikeliestWarning
from likeliest.corpus import read_labelled
from likeliest.evaluate.cross_validation import cross_validate

CORPUS = [
    [("The", "D"), ("run", "N")],
    [("dogs", "N"), ("run", "V")],
    [("the", "D"), ("dogs", "N"), ("run", "V")],
]


def test_counts_become_relative_frequencies():
    hmm = HMM.train(CORPUS)
    assert hmm.states == ("D", "N", "V")
    assert hmm.start == approx([2 / 3, 1 / 3, 0])
    assert hmm.transitions.tolist() == [[0, 1, 0], [0, 0, 1], [0, 0, 0]]
    assert hmm.emission("N", "dogs") == Fraction(2, 3)
    ending = HMM.train(CORPUS, end_state=True, lowercase=True)
    assert (ending.transition("N", "V"), ending.emission("D", "THE")) == (Fraction(2, 3), 1)
    assert ending.end == approx([0, 1 / 3, 1])


def test_each_kind_of_smoothing_leaves_the_other_part_alone():
    moving = HMM.train(CORPUS, end_state=True, transition_smoothing=0.1)
    assert (moving.transition("D", "V"), moving.emission("D", "run")) == (Fraction(1, 24), 0)
    assert (moving.start[2], moving.end[0]) == approx((1 / 33, 1 / 24))
    emitting = HMM.train(CORPUS, emission_smoothing=1)
    assert (emitting.transition("D", "V"), emitting.emission("D", "run")) == (0, Fraction(1, 6))
    assert emitting.emission("N", "dogs") == Fraction(3, 7)
    assert emitting.log_likelihood(["run"]) == approx(np.log(2 / 3 * 1 / 6 + 1 / 3 * 2 / 7))


def test_unseen_symbols_are_read_as_the_rare_ones():
    assert HMM.train(CORPUS, unknown=1).decode(["A", "dogs"]).states == ["D", "N"]
    assert HMM.train(CORPUS, unknown=0, emission_smoothing=1).emission("D", "zebra") == Fraction(1, 7)


@pytest.mark.parametrize("end_state", [False, True])
def test_order_zero_gives_each_word_its_most_frequent_tag(end_state):
    hmm = HMM.train(CORPUS, end_state, order=0)
    assert hmm.decode(["run", "the", "run", "dogs"]).states == ["V", "D", "V", "N"]


def test_generators_arrays_and_empty_sequences_change_nothing():
    expected = HMM.train(CORPUS)
    for corpus in (
        (iter(sequence) for sequence in [[], *CORPUS]),
        [np.array(sequence) for sequence in CORPUS],
    ):
        hmm = HMM.train(corpus)
        assert (hmm.symbols, hmm.emissions.tolist()) == (expected.symbols, expected.emissions.tolist())


@pytest.mark.parametrize(
    ("corpus", "options", "message"),
    [
        ([], {}, "the corpus is empty"),
        ([[]], {}, "the corpus is empty"),
        ([[([1], "N")]], {}, "not a string or an integer"),
        (CORPUS, {"order": 2}, "give 0 or 1"),
        (CORPUS, {"emission_smoothing": -1}, "smoothing is -1"),
        (CORPUS, {"transition_smoothing": float("nan")}, "smoothing is nan"),
        (CORPUS, {"unknown": 0}, "stay impossible"),
        (CORPUS, {"characters": True}, "has the symbol 'The'"),
    ],
)
def test_bad_training_is_named(corpus, options, message):
    with pytest.raises(InputError, match=message):
        HMM.train(corpus, **options)


def test_cross_validation_holds_out_by_index_and_counts_failures():
    corpus = [[("a", "X")], [("a", "X")], [("a", "X")], [("a", "Y")], [("b", "Y"), ("b", "Y")]]
    with pytest.warns(LikeliestWarning, match="1 of 5 sequences had no path"):
        result = cross_validate(corpus, folds=5)
    assert result.confusion.counts == {("X", "X"): 3, ("Y", "X"): 1, ("Y", None): 2}
    assert result.states == {"X": (0.75, 1, approx(6 / 7), 3), "Y": (0, 0, 0, 3)}
    assert (result.accuracy, result.failed) == (0.5, 1)
    with pytest.raises(InputError, match="5 sequences cannot make 10 folds"):
        cross_validate(corpus)


@pytest.mark.parametrize("options", [{}, {"unknown": 1, "end_state": True, "transition_smoothing": 0.5}])
@pytest.mark.filterwarnings("ignore:.*had no path")
def test_each_fold_is_as_if_trained_alone(examples, options):
    corpus = list(read_labelled(examples / "reports.txt"))
    for fold, confusion in enumerate(cross_validate(corpus, 3, **options).folds):
        model = HMM.train([one for n, one in enumerate(corpus) if n % 3 != fold], **options)
        expected = Counter()
        for one in corpus[fold::3]:
            (path,) = model.decode_many([one.observations], strict=False)
            expected.update(zip(one.labels, getattr(path, "states", [None] * len(one.labels)), strict=True))
        assert confusion.counts == expected
