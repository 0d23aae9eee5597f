import gzip
import math

import pytest
from pytest import approx

from likeliest import HMM, HMMClassifier

CORPUS = "the/D cat/N runs/V\nthe/D runs/N\ncafé/N runs/V\n"


@pytest.fixture
def model(run, write, tmp_path):
    run("hmm", "train", write(CORPUS, "corpus"), "--end-state", "-o", tmp_path / "model.json")
    return tmp_path / "model.json"


def test_decode_keeps_the_place_of_a_line_with_no_answer(run, model):
    lines = "the cat runs\nthe fox\n\nthe runs\n"
    first, second, third = run("hmm", "decode", model, "--json", input=lines, exit_code=1).records
    assert (first["states"], third["states"]) == (["D", "N", "V"], ["D", "N"])
    assert first["log_probability"] == approx(first["log_likelihood"]) == math.log(2 / 3 * 1 / 3 * 2 / 3)
    assert "line 2" in second["error"]
    assert "'fox'" in second["error"]
    plain = run("hmm", "decode", model, input=lines, exit_code=1)
    assert (plain.stdout, "'fox'" in plain.stderr) == ("the/D cat/N runs/V\n\nthe/D runs/N\n", True)


def test_nbest_gives_a_record_for_each_path(run, examples):
    model, lines = examples / "machine.json", "squeal\n\nbang\nhum\n"
    records = run("hmm", "nbest", model, "-n", 3, "--json", input=lines, exit_code=1).records
    assert [(one["line"], one.get("rank"), one.get("states")) for one in records] == [
        (1, 1, ["worn"]),
        (3, None, None),
        (4, 1, ["sound"]),
        (4, 2, ["worn"]),
    ]
    weight, states = run("hmm", "nbest", model, "-n", 1, input="hum hum").stdout.split("\t")
    assert (float(weight), states) == (approx(math.log(0.9 * 0.8**3)), "sound sound\n\n")


def test_minus_infinity_is_null(run, model):
    assert run("hmm", "likelihood", model, "--json", input="runs the\n").records[0]["log_likelihood"] is None
    assert run("hmm", "score", model, "--json", input="the/N\n").records == [{"log_probability": None}]
    (record,) = run("hmm", "posteriors", model, "--table", "log-forward", "--json", input="the\n").records
    assert record["log_forward"] == [[approx(math.log(2 / 3)), None, None]]


def test_score_names_a_state_that_the_model_lacks_and_goes_on(run, model):
    bad, good = run(
        "hmm", "score", model, "--posterior", "--json", input="the/Q\nthe/D runs/N\n", exit_code=1
    ).records
    assert "no state 'Q'" in bad["error"]
    assert good == approx({"log_probability": math.log(2 / 27), "log_posterior": 0})


def test_a_model_of_characters_needs_no_flag(run, write, tmp_path):
    run("hmm", "train", write("#MAKL\niMMo\n\n#MKL\niMo\n"), "-o", tmp_path / "m")
    assert run("hmm", "decode", tmp_path / "m", input="#MAAL\nMK L\n").stdout == "MAAL\niMMo\nMKL\niMo\n"


def test_a_numbered_model_reads_digits(run, tmp_path):
    HMM([0.5, 0.5], [[0, 1], [1, 0]], [[1, 0], [0, 1]]).save(tmp_path / "m")
    good, bad = run("hmm", "decode", tmp_path / "m", "--json", input="1 0\n0 -1\n", exit_code=1).records
    assert (good["states"], "-1" in bad["error"]) == ([1, 0], True)
    assert run("hmm", "decode", tmp_path / "m", "--characters", input="01\n").stdout == "01\n01\n"


def test_samples_can_be_trained_on(run, model):
    samples = run("hmm", "sample", model, "--count", 300, "--seed", 1).stdout
    run("hmm", "train", "--end-state", "-o", model, input=gzip.compress(samples.encode()))
    assert HMM.load(model).parameters.training.counts.start.sums() == 300
    assert float(HMM.load(model).transition("N", "V")) == approx(2 / 3, abs=0.1)


def test_questions_with_nothing_observed(run, model):
    (record,) = run("hmm", "next", model, "N", "--json").records
    assert record == {"observations": {"runs": approx(2 / 3)}, "end": approx(1 / 3)}
    (record,) = run("hmm", "extreme", model, "--length", 2, "--json").records
    assert record["log_probability"] == approx(math.log(2 / 9))
    assert "no sequence of length 9" in run("hmm", "extreme", model, "--length", 9, exit_code=1).stderr


def test_classify_takes_models_or_a_saved_classifier(run, model, tmp_path):
    other = HMM.train([[("the", "X"), ("runs", "X")]])
    other.save(tmp_path / "other.json")
    both = ["hmm", "classify", "-m", model, "-m", tmp_path / "other.json"]
    assert run(*both, input="the runs\nthe cat\n").stdout == "other\nmodel\n"
    priors = ["--prior", "model=0.9", "--prior", "other=1/10"]
    assert run(*both, *priors, "--objective", "path", input="the runs").stdout == "model\tD N\n"
    HMMClassifier({"one": other}).save(tmp_path / "saved")
    assert run("hmm", "classify", "-m", tmp_path / "saved", input="the").stdout == "one\n"


def test_cross_validate_reports_every_state(run, write):
    (record,) = run("hmm", "cross-validate", write("ab\nXY\n" * 4), "--folds", 2, "--json").records
    assert record["states"]["X"] == {"precision": 1, "recall": 1, "f1": 1, "support": 4}
    assert record["confusion"] == {"X": {"X": 4}, "Y": {"Y": 4}}


def test_words_stay_text_in_tables(run, write, tmp_path):
    run("hmm", "train", write("=1+1/@x [bold]/@x \x1b[2J/@x\n"), "-o", tmp_path / "m")
    assert run("hmm", "posteriors", tmp_path / "m", input="=1+1").stdout == "observation\t'@x\n'=1+1\t1\n\n"
    table = run("hmm", "next", tmp_path / "m", "@x").stdout
    assert "[bold]" in table
    assert "\\x1b[2J" in table


def test_training_does_not_replace_its_corpus(run, write):
    corpus = write(CORPUS)
    assert "also an input" in run("hmm", "train", corpus, "-o", corpus, exit_code=1).stderr
    assert corpus.read_text("utf-8") == CORPUS


def test_bad_input_is_exit_1_and_wrong_usage_2(run, model, tmp_path):
    assert "absent: cannot be read" in run("hmm", "decode", tmp_path / "absent", exit_code=1).stderr
    assert "is not a saved HMM" in run("hmm", "decode", tmp_path / "corpus", exit_code=1).stderr
    assert "--count" in run("hmm", "nbest", model, "-n", 0, exit_code=2).stderr
    assert "is a JSON document, not observations" in run("hmm", "decode", model, model, exit_code=1).stderr
