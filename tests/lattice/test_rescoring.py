"""Rescoring, against scoring each sentence on its own."""

import math
import pickle
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lattice_reference import arc_lists, arcs_of, paths, sentences, tangle

from likeliest import InputError, Lattice, LikeliestWarning, NgramModel, NoPathError, limits
from likeliest.lattice import expansion, rescoring
from likeliest.lattice.results import content_of

pytestmark = pytest.mark.filterwarnings("ignore::likeliest.LikeliestWarning")

BIGRAMS = """\\data\\
ngram 1=5
ngram 2=2

\\1-grams:
-99\t<s>\t0
-1\t</s>
-0.5\ta\t0.25
-0.5\tb
-inf\tnever

\\2-grams:
-0.25\t<s> a
-3\ta b

\\end\\
"""


@pytest.fixture(scope="module")
def models():
    draw = random.Random(0)
    lines = [draw.choices("abc", [5, 3, 1], k=draw.randrange(1, 7)) for _ in range(40)]
    return [NgramModel.train(lines, order) for order in (1, 2, 3, 6)] + [NgramModel.train(lines, 4, prune=2)]


@pytest.fixture(scope="module")
def bigrams(tmp_path_factory):
    path = tmp_path_factory.mktemp("bigrams") / "model.arpa"
    path.write_text(BIGRAMS)
    return NgramModel.load(path)


@given(arc_lists(st.sampled_from(["a", "a", "b", "c", "unseen", None])), st.integers(0, 4))
def test_every_sentence_gets_the_models_score(models, case, which):
    model = models[which]
    rescored = Lattice.from_arcs(*case).rescore(model, acoustic_scale=2, lm_scale=0.7, word_penalty=0.3)
    expected = {
        words: 10 ** (0.7 * model.score(list(words)))
        * math.exp(-0.3 * len(words))
        * sum(w**2 for w in weights)
        for words, weights in sentences(*case, list).items()
    }
    assert sentences(*arcs_of(rescored)) == pytest.approx(expected, rel=1e-5, abs=0)
    assert len(list(paths(*arcs_of(rescored)))) == len(list(paths(*case)))


@given(arc_lists(st.sampled_from(["a", "b", "c", "never", None]), 12), st.integers(0, 5), st.integers(0, 40))
def test_answers_are_the_same_before_the_arcs_are_made(models, bigrams, case, which, count):
    lattice, model = Lattice.from_arcs(*case), [*models, bigrams][which]
    whole = lattice.rescore(model, 3, 0.7, 0.3)
    if not whole.arc_count:
        return
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rescoring, "_is_worth_deferring", lambda _: True)
        patch.setattr(expansion, "_FIRST_ROOM", 1)
        assert lattice.rescore(model).scale(3, 0.7, 0.3).best_path() == whole.best_path()
        assert lattice.rescore(model, 3, 0.7, 0.3).prune(count / 4).arcs() == whole.prune(count / 4).arcs()
        assert lattice.rescore(model, 3, 0.7, 0.3).nbest(count) == whole.nbest(count)
        assert pickle.loads(pickle.dumps(lattice.rescore(model))).arcs() == whole.arcs()


def test_rescoring_again_replaces_the_language_scores(models):
    lattice = Lattice.from_arcs(*tangle(random.Random(0), 5, words="abc"))
    twice = lattice.rescore(models[3], lm_scale=2).rescore(models[1])
    assert twice.log_likelihood() == pytest.approx(lattice.rescore(models[1], lm_scale=2).log_likelihood())


def test_back_off_is_taken_only_where_the_ngram_is_absent(bigrams):
    found = Lattice.from_choices([["a"], [None], ["b"]]).rescore(bigrams).best_path()
    assert found.log_probability == pytest.approx((-0.25 - 3 - 1) * math.log(10))


def test_histories_merge_where_the_model_allows(models, bigrams):
    lattice = Lattice.from_choices([["a", "b", "x", "y"]] * 10)
    assert lattice.rescore(models[0]).node_count == 11
    assert lattice.rescore(bigrams).node_count == 2 + 9 * 2


def test_impossible_words_leave_the_lattice(bigrams):
    assert [found.words for found in Lattice.from_choices([["a", "never"]]).rescore(bigrams).nbest(5)] == [
        ["a"]
    ]
    with pytest.raises(NoPathError, match="'never'"):
        Lattice.from_choices([["a"], ["never"], ["b"]]).rescore(bigrams).best_path()


def test_the_empty_lattice_scores_the_end_of_the_sentence(bigrams):
    assert Lattice.from_choices([]).rescore(bigrams).log_likelihood() == pytest.approx(-math.log(10))


def test_a_word_with_a_space_is_one_unknown_word(models):
    spaced, unseen = (
        Lattice.from_choices([[word], ["b", "c"]]).rescore(models[2]) for word in ("a b", "unseen")
    )
    assert spaced.log_likelihood() == unseen.log_likelihood()


def test_growing_the_arrays_changes_nothing(models, monkeypatch):
    words = ["a", "b", "c", None]
    lattice = Lattice.from_arcs(*tangle(random.Random(1), 12, width=9, words=words))
    whole = lattice.rescore(models[3])
    assert whole.arc_count > 4 * lattice.arc_count
    monkeypatch.setattr(expansion, "_FIRST_ROOM", 1)
    assert lattice.rescore(models[3]).arcs() == whole.arcs()
    found = whole.best_path()
    assert sum(content_of(whole).graph.language[found.arcs]) == pytest.approx(
        models[3].score(found.words) * math.log(10)
    )
    monkeypatch.setattr(limits, "LATTICE_ARCS", 2000)
    with pytest.raises(InputError, match="limit of 2,000; prune"):
        lattice.rescore(models[3]).best_path()


def test_times_and_the_limit_hold_before_the_arcs_are_made(models, examples, monkeypatch):
    lattice = Lattice.load(examples / "lattices" / "dev" / "speech.slf")
    whole = lattice.rescore(models[2])
    monkeypatch.setattr(rescoring, "_is_worth_deferring", lambda _: True)
    assert whole.best_path().times
    assert lattice.rescore(models[2]).best_path() == whole.best_path()
    monkeypatch.setattr(limits, "LATTICE_ARCS", whole.arc_count - 1)
    with pytest.raises(InputError, match="prune"):
        lattice.rescore(models[2]).best_path()


def test_a_model_that_knows_none_of_the_words_is_reported(bigrams):
    with pytest.warns(LikeliestWarning, match="nearly all"):
        Lattice.from_choices([["A", "B"], ["C", "D", "E"]]).rescore(bigrams)


def test_a_file_name_is_no_model():
    with pytest.raises(InputError, match=r"NgramModel\.load"):
        Lattice.from_choices([["a"]]).rescore("model.arpa")


def test_a_model_of_characters_rescores_characters_and_not_words():
    model = NgramModel.train(["a ship", "a shop"], 3, characters=True, smoothing="witten-bell")
    spelt = Lattice.from_choices([["s"], ["h"], {"l": 0.6, "i": 0.4}, ["p"]])
    assert spelt.rescore(model).best_path().words == list("ship")
    with pytest.raises(InputError, match="the model is of characters"):
        Lattice.from_choices([["a"], {"shlp": 0.6, "ship": 0.4}]).rescore(model)
