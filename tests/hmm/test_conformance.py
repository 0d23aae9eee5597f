"""Classroom problems with exact answers, and published figures on real data."""

import json
import tarfile
from fractions import Fraction

import numpy as np
import pytest
from hmm_oracle import log
from pytest import approx

from likeliest import HMM, HMMClassifier, NoPathError
from likeliest.evaluate.cross_validation import cross_validate

TRAINED = ["time-flies", "english", "spanish", "squirrels", "headlines", "kisses"]


@pytest.fixture(scope="module")
def textbook(shared):
    return json.loads((shared / "conformance/hmm/textbook.json").read_text("utf-8"))


def table(hmm, rows, convert):
    return approx(np.array([[convert(Fraction(row[state])) for state in hmm.states] for row in rows]))


@pytest.mark.parametrize("name", TRAINED)
def test_training_gives_the_exact_fractions(shared, textbook, tmp_path, name):
    case = textbook[name]
    HMM.train(shared / "conformance/hmm" / case["corpus"], case["end_state"]).save(tmp_path / "m.json")
    saved = json.loads((tmp_path / "m.json").read_text("utf-8"))
    saved["transitions"] = {state: row for state, row in saved["transitions"].items() if row}
    assert {key: saved[key] for key in case["model"]} == case["model"]


@pytest.mark.parametrize("name", ["child", "young-man-wall", *TRAINED])
def test_every_decoding(textbook, name):
    hmm = HMM(**textbook[name]["model"])
    for case in textbook[name]["decode"]:
        words = case["observations"]
        assert hmm.log_viterbi(words) == table(hmm, case["viterbi"], log)
        assert hmm.log_forward(words) == table(hmm, case["forward"], log)
        if "no_path_at" in case:
            with pytest.raises(NoPathError, match=words[case["no_path_at"]]) as raised:
                hmm.decode(words)
            assert raised.value.position == case["no_path_at"]
            continue
        best = hmm.decode(words)
        assert best.states in case["best"]["all"]
        assert best.log_probability == approx(log(case["best"]["probability"]))
        assert hmm.log_likelihood(words) == approx(log(case["total"]))
        assert hmm.log_posterior(words, best.states) == approx(log(case["best_given_observations"]))
        assert hmm.posteriors(words) == table(hmm, case["posteriors"], float)
        ranked = approx([log(probability) for _, probability in case["ranked"]])
        assert [one.log_probability for one in hmm.nbest(words, 5)] == ranked
        assert [hmm.log_probability(words, states) for states, _ in case["ranked"]] == ranked
        if before := case.get("best_before_end"):
            assert hmm.log_viterbi(words)[-1].max() == approx(log(before["probability"]))


@pytest.mark.parametrize(("key", "least"), [("likeliest", False), ("least_likely", True)])
def test_extremes_of_length_four(textbook, key, least):
    hmm, expected = HMM(**textbook["child"]["model"]), textbook["child"]["length_4"]
    alone, outcome = hmm.extreme_states(4, least=least), hmm.extreme_outcome(4, least=least)
    assert alone.states in expected[f"{key}_states"]["all"]
    assert alone.log_probability == approx(log(expected[f"{key}_states"]["probability"]))
    assert [outcome.states, outcome.observations] in expected[f"{key}_states_and_observations"]["all"]
    assert outcome.log_probability == approx(log(expected[f"{key}_states_and_observations"]["probability"]))


def test_next_observation(textbook):
    case = textbook["young-man-wall"]
    expected = {word: float(Fraction(p)) for word, p in case["next_observation_after_state_N"].items()}
    assert HMM(**case["model"]).next_observation("N") == approx(expected)


def test_the_likeliest_class_is_not_that_of_the_best_path(shared, textbook):
    case = textbook["language-choice"]
    classifier = HMMClassifier.train(
        {name: shared / f"conformance/hmm/{name}.txt" for name in case["classes"]}
    )
    assert classifier.priors == {name: Fraction(prior) for name, prior in case["priors"].items()}
    summed, single = classifier.classify(case["observations"]), classifier.decode(case["observations"])
    assert summed[:2] == ("spanish", approx(log(case["prior_times_total"]["spanish"])))
    assert single == ("english", ["NN", "NN"], approx(log(case["prior_times_best_path"]["english"])))
    assert summed.posteriors["english"] == approx(15 / 31)


def test_the_first_hundred_brown_sentences(shared, run, tmp_path):
    folder, model = shared / "data/tagged", tmp_path / "brown.json"
    run("hmm", "train", folder / "brown_100_pos.txt", "--lowercase", "--end-state", "-o", model)
    hmm = HMM.load(model)
    assert (hmm.emission("nn", "weekend"), hmm.emission("np", "Texas")) == (
        Fraction(1, 331),
        Fraction(2, 107),
    )
    assert (hmm.transition("nn", "nn"), hmm.transition("nn", ".")) == (Fraction(44, 331), Fraction(29, 331))
    records = run("hmm", "score", model, folder / "toy_pos_standin.txt", "--json").records
    expected = np.log([1.51882239125e-15, 1.42536540182e-17])
    assert [record["log_probability"] for record in records] == approx(expected, abs=1e-10)


@pytest.mark.parametrize(
    ("decoder", "dice", "protein"), [("viterbi", 0.858, 0.761), ("posterior", 0.872, 0.842)]
)
def test_dice_and_protein_figures(shared, tmp_path, decoder, dice, protein):
    with tarfile.open(shared / "data/tagged/dice_dataset.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    assert cross_validate(tmp_path, decoder=decoder).states["W"].f1 == approx(dice, abs=5e-4)
    proteins = cross_validate(shared / "data/tagged/bio_dataset.txt.xz", decoder=decoder)
    assert proteins.states["M"].f1 == approx(protein, abs=5e-4)
