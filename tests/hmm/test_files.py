import json
import math
import pickle
import random
import re

import numpy as np
import pytest
from pytest import approx

from likeliest import HMM, HMMClassifier, InputError, LikeliestError, NoPathError, _store
from likeliest.hmm import documents, files

AWKWARD = [[("f(x)", "PRP$"), (":)", "A+B"), ("1/2", "Nc")], [("10\xa0000", "Nc"), ('"', "Nc")]]
TYPED = '{"start": {"a": 1}, "transitions": {"a": {"a": 1}}, "emissions": {"a": {"x": "1/3", "y": "2/3"}}}'
MODELS = {
    "counted": lambda: HMM.train(AWKWARD, end_state=True, lowercase=True),
    "smoothed": lambda: HMM.train(
        AWKWARD, order=0, transition_smoothing=0.5, emission_smoothing=1e-9, unknown=0
    ),
    "numbered": lambda: HMM([1e-05, 1 - 1e-05], np.eye(2), [[1 / 3, 0, 2 / 3], [1, 0, 0]]),
    "integers": lambda: HMM.train([[(6, 1), (2, 0), (2, 0)]], unknown=1),
    "characters": lambda: HMM([1], [[1]], [[0.5, 0.5]], states=["F"], symbols=["1", "6"], characters=True),
}


def described(hmm):
    numbers = [
        None if part is None else part.tolist()
        for part in (hmm.start, hmm.transitions, hmm.emissions, hmm.end)
    ]
    training = hmm.parameters.training
    record = training and (training.counts.emissions.dense().tolist(), training[1:])
    return hmm.states, hmm.symbols, numbers, hmm.parameters.lowercase, hmm.parameters.characters, record


@pytest.mark.parametrize("name", ["m.json", "m.JSON.gz", "m.hmm", "m.xz"])
@pytest.mark.parametrize("kind", MODELS)
def test_a_model_comes_back_whole(tmp_path, kind, name):
    hmm = MODELS[kind]()
    hmm.save(tmp_path / name)
    assert (
        described(HMM.load(tmp_path / name)) == described(pickle.loads(pickle.dumps(hmm))) == described(hmm)
    )


def test_large_smoothed_emissions_are_not_spelt_out(tmp_path, monkeypatch):
    monkeypatch.setattr(documents, "_MOST_EMISSIONS_SPELT_OUT", 3)
    hmm = HMM.train(AWKWARD, emission_smoothing=1)
    hmm.save(tmp_path / "m.json")
    assert json.loads((tmp_path / "m.json").read_bytes())["other_emissions"]["Nc"] == "1/8"
    assert described(HMM.load(tmp_path / "m.json")) == described(hmm)


@pytest.mark.parametrize("name", ["m.json", "m.txt"])
def test_a_typed_file_loads_as_windows_saves_it(write, name):
    hmm = HMM.load(write(("\r\n" + TYPED.replace(", ", ",\r\n")).encode("utf-8-sig"), name))
    assert hmm.log_likelihood(["x"]) == approx(math.log(1 / 3))


def test_edits_to_a_trained_model_take_effect(tmp_path, write):
    MODELS["counted"]().save(tmp_path / "m.json")
    document = json.loads((tmp_path / "m.json").read_bytes())
    document["emissions"]["A+B"] = {":)": 0.75, "new": 0.25}
    assert HMM.load(write(json.dumps(document), "m.json")).emission("A+B", "new") == 0.25


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TYPED[:-1], "this is not JSON"),
        (TYPED.replace('"1/3"', "\n1/3"), "line 2: this is not JSON"),
        (TYPED.replace('"y"', '"x"'), "the key 'x' occurs twice"),
        (TYPED.replace('"transitions"', '"transition"'), "unknown key 'transition'"),
        (TYPED.replace('"1/3"', "NaN"), "emissions['a']['x'] is nan"),
        (TYPED.replace('"1/3"', "1e-999"), "too small"),
        (TYPED.replace('"1/3"', "9" * 9000), "too long a number"),
        (TYPED.replace("{", '{"version": 2, ', 1), "format version 2"),
        (TYPED.replace("{", '{"lowercase": "no", ', 1), "true or false"),
        (TYPED.replace("{", '{"counts": 3, ', 1), 'delete its "counts"'),
        ("[" * 100_000, "nested too deeply"),
        ("[]", "not an object"),
        ("\\data\\\nngram 1=1\n", "this is an ARPA language model"),
    ],
)
def test_bad_json_is_named(write, text, message):
    with pytest.raises(InputError, match=r"m\.json.*" + re.escape(message)):
        HMM.load(write(text, "m.json"))


def test_any_value_anywhere_gives_a_model_or_a_clear_error(write):
    rng, oddities = (
        random.Random(0),
        [None, True, -1, 0, 2.5, "", "x", [], {}, [[]], [1], {"a": {}}, [{}], 10**400],
    )
    refused = 0
    for _ in range(600):
        document = json.loads(
            json.dumps(documents.to_document(MODELS[rng.choice(list(MODELS))]().parameters))
        )
        holder, key = document, rng.choice(list(document))
        while isinstance(holder[key], dict | list) and holder[key] and rng.random() < 0.6:
            holder = holder[key]
            key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        holder[key] = rng.choice(oddities)
        try:
            hmm = HMM.load(write(json.dumps(document), "m.json"))
            assert hmm.log_likelihood(hmm.symbols[:1]) <= 0
        except LikeliestError:
            refused += 1
    assert 300 < refused < 600


def test_a_binary_file_that_points_outside_its_tables_is_refused(tmp_path):
    settings, arrays = files.to_arrays(MODELS["counted"]().parameters)
    arrays["probabilities.emissions.columns"] = arrays["probabilities.emissions.columns"] + 1000
    _store.save(tmp_path / "m", files.FORMAT, settings, arrays)
    with pytest.raises(InputError, match="do not fit"):
        HMM.load(tmp_path / "m")


@pytest.fixture
def classifier():
    corpora = {"one": [[("a", "X")]], "two": [[("a", "X")], [("b", "X"), ("b", "X")]]}
    return HMMClassifier.train(corpora, emission_smoothing=1)


@pytest.mark.parametrize("name", ["c.json", "c.bin"])
def test_a_classifier_shares_its_symbols_and_comes_back_whole(classifier, tmp_path, name):
    classifier.save(tmp_path / name)
    for copy in (HMMClassifier.load(tmp_path / name), pickle.loads(pickle.dumps(classifier))):
        one, two = 1 / 3 * 1 / 3, 2 / 3 * 3 / 5
        posteriors = approx({"one": one / (one + two), "two": two / (one + two)})
        assert copy.classify(iter(["b"])) == ("two", approx(math.log(two)), posteriors)
    with pytest.raises(InputError, match="this is a saved HMM classifier"):
        HMM.load(tmp_path / name)


def test_a_classifier_refuses_bad_priors_and_impossible_input(classifier):
    with pytest.raises(InputError, match=r"the priors are 0\.5, 0\.4"):
        HMMClassifier(classifier.models, {"one": 0.5, "two": 0.4})
    with pytest.raises(InputError, match="do not name the classes"):
        HMMClassifier(classifier.models, {"one": 1})
    with pytest.raises(NoPathError, match="never seen 'c'") as raised:
        classifier.decode(["a", "a", "c"])
    assert raised.value.position == 2
