"""Cut and altered files of every kind that HMMs read end in a valid result or in one of our errors."""

import json
import math
import os

import numpy as np
import pytest
from click.testing import CliRunner
from damage import altered, outcomes, resealed
from pytest import approx

from likeliest import HMM, HMMClassifier, NoPathError
from likeliest.cli import main
from likeliest.hmm import Gaussian, LogLikelihoods, Poisson

CASES = int(os.environ.get("LIKELIEST_CASES", "60"))

CORPUS = [[("the", "D"), ("cat", "N"), ("runs", "V")], [("the", "D"), ("runs", "N")]]
CHAIN = [0.5, 0.5], [[0.9, 0.1], [0.25, 0.75]]
MODELS = {
    "trained": HMM.train(CORPUS, end_state=True, emission_smoothing=0.5),
    "numbered": HMM(*CHAIN, [[0.5, 0.5, 0], [0, 0.25, 0.75]]),
    "diagonal": HMM(*CHAIN, Gaussian([[0, 1], [2, 3]], [[1, 2], [3, 4]]), columns=["load", "heat"]),
    "full": HMM(*CHAIN, Gaussian([[0, 1], [2, 3]], covariances=[[[2, 1], [1, 2]]] * 2)),
    "poisson": HMM(*CHAIN, Poisson([1, 5])),
    "own": HMM(*CHAIN, LogLikelihoods()),
}
DATA = {
    "table.csv": 'day,load,heat\nMon,1.5,-20\n"Tue, late",,12.5\nWed,0.25,3e1\nThu,4,3.5\nFri,2.5,1\n',
    "european.csv": "Report\n\nload;heat\n1,5;1.200,5\n0,25;7\n4;3,5\n2,5;(1)\n",
    "column.csv": "load\n1.5\nNA\n0.5\n2.5\n7\n",
    "spaced.txt": "1.5 2\n-2 7.5\n0.5 1\n3.5 4\n",
    "numbers.txt": "1.5 -2 NA 4\n0.5 1\n",
    "words.txt": "the cat runs\na cat\nthe dog naps now\n",
    "labelled.txt": "the/D cat/N runs/V\na/D cat/?\n",
    "records.fa": ">one\nACGT\nGG\n>two\nTTA\n",
}


def check_model(hmm, folder):
    """It is a probability model, answers every kind of question consistently, and can be saved."""
    assert hmm.start.sum() == approx(1)
    numeric = hmm.parameters.numeric
    observations = np.ones((3, numeric.shape[1])) if numeric else list(hmm.symbols[:3])
    total = hmm.log_likelihood(observations)
    assert total < math.inf
    for name in ("again.json", "again.bin"):
        (folder / name).unlink(missing_ok=True)
        hmm.save(folder / name)
        assert HMM.load(folder / name).log_likelihood(observations) == approx(total)
    try:
        best, *_ = hmm.nbest(observations, 3)
    except NoPathError:
        assert total == -math.inf
        return
    assert hmm.log_probability(observations, best.states) == approx(best.log_probability)
    assert best.log_probability <= total + 1e-9 * abs(total)
    assert hmm.posteriors(observations).sum(axis=1) == approx(1)
    assert hmm.stream().extend(observations) == approx(hmm.filter(observations))
    if not isinstance(numeric, LogLikelihoods):
        assert hmm.sample(3, seed=0).log_probability > -math.inf


def damaged(model, name, folder):
    model.save(path := folder / name)
    if name.endswith(".json"):
        return altered(path.read_bytes(), 3 * CASES)
    return [*resealed(path, folder / "scratch", CASES), *altered(path.read_bytes(), CASES // 6)]


@pytest.mark.parametrize("name", ["model.json", "model.bin"])
@pytest.mark.parametrize("kind", MODELS)
def test_models(tmp_path, kind, name):
    contents = damaged(MODELS[kind], name, tmp_path)
    counts = outcomes(lambda path: check_model(HMM.load(path), tmp_path), contents, tmp_path / f"bad-{name}")
    assert counts["result"] > 0 < counts["error"]


@pytest.mark.parametrize("name", ["model.json", "model.bin"])
def test_classifiers(tmp_path, name):
    def use(path):
        classifier = HMMClassifier.load(path)
        assert sum(classifier.classify(["the", "runs"]).posteriors.values()) == approx(1)
        assert classifier.decode(["the", "runs"]).label in classifier.models
        classifier.save(tmp_path / "again.json")

    contents = damaged(HMMClassifier.train({"a": CORPUS, "b": CORPUS[1:]}), name, tmp_path)
    counts = outcomes(use, contents, tmp_path / f"bad-{name}")
    assert counts["result"] > 0 < counts["error"]


@pytest.mark.parametrize("name", DATA)
def test_data_to_fit(tmp_path, name):
    def use(path):
        fit = HMM.fit(path, 2, restarts=1, iterations=2)
        assert math.isfinite(fit.log_likelihood)
        assert fit.model.transitions.sum(axis=1) == approx(1)

    counts = outcomes(use, altered(DATA[name].encode(), CASES), tmp_path / name)
    assert counts["result"] > 0 < counts["error"]


@pytest.mark.parametrize(
    ("command", "kind", "name"),
    [
        ("decode", "diagonal", "table.csv"),
        ("posteriors", "diagonal", "european.csv"),
        ("stream", "full", "spaced.txt"),
        ("forecast", "numbered", "numbers.txt"),
        ("nbest", "trained", "words.txt"),
        ("score", "trained", "labelled.txt"),
    ],
)
def test_commands(tmp_path, command, kind, name):
    MODELS[kind].save(tmp_path / "model")

    def use(path):
        words = ["hmm", command, str(tmp_path / "model"), str(path), "--json"]
        result = CliRunner().invoke(main, words, catch_exceptions=False)
        records = [json.loads(line, parse_constant=pytest.fail) for line in result.stdout.split("\n")[:-1]]
        assert result.exit_code == ("Error" in result.stderr or any("error" in one for one in records))

    assert outcomes(use, altered(DATA[name].encode(), CASES), tmp_path / name)["result"] == CASES
