import math

import pytest
from pytest import approx

from likeliest import Lattice, Tagger

AMBIGUOUS = "we saw the comet with the telescope\n"


@pytest.fixture(scope="module")
def folder(examples):
    return examples / "grammars"


@pytest.fixture(scope="module")
def learned(run, folder, tmp_path_factory):
    path = tmp_path_factory.mktemp("grammar") / "model"
    run("grammar", "train", folder / "treebank.mrg", "-o", path)
    return path


def test_from_a_treebank_to_scores(run, folder, learned):
    parsed = run("grammar", "parse", learned, folder / "sentences.txt").stdout
    [scores] = run("grammar", "evaluate", folder / "gold.mrg", "-", "--json", input=parsed).records
    figures = [scores[key] for key in ("precision", "recall", "f1", "exact_match", "failed")]
    assert figures == approx([1, 12 / 13, 24 / 25, 1 / 2, 0])
    assert (
        "Bracketing FMeasure       =  96.55"
        in run("grammar", "evaluate", folder / "gold.mrg", "--evalb", input=parsed).stdout
    )


def test_a_batch_keeps_its_places(run, folder):
    text = "we saw we\r\n\nwe saw Mars\n" + "we " * 501 + "\nwe  saw\twe"
    first, unknown, long, last = run(
        "grammar", "parse", folder / "telescope.pcfg", "--json", input=text, exit_code=1
    ).records
    assert first == last
    assert (first["words"], first["proved"], first["upper_bound"]) == (
        ["we", "saw", "we"],
        True,
        approx(math.log(0.063)),
    )
    assert "line 3: the grammar lacks the word 'Mars'" in unknown["error"]
    assert "limit is 500" in long["error"]


def test_a_fallback_and_an_unproved_answer_are_marked(run, folder, learned):
    assert "fallback" in run("grammar", "parse", learned, input="at noon").stderr
    [record] = run("grammar", "parse", learned, "--json", input="at noon").records
    assert (record["fallback"], record["log_probability"]) == (True, None)
    assert (
        "not proved"
        in run("grammar", "parse", folder / "scope.stsg", "--time-limit", 0, input="old men and women").stderr
    )


def test_given_tags_and_a_tagger(run, learned, tmp_path):
    assert (
        "(NN saw)"
        in run("grammar", "parse", learned, "--tagged", input="The/DT saw/NN saw/VBD a/DT saw/NN ./.").stdout
    )
    Tagger.train(
        [list(zip(["We", "saw", "a", "reef", "."], ["PRP", "VBD", "DT", "NN", "."], strict=True))]
    ).save(tmp_path / "tagger")
    assert (
        "(NP (DT a) (NN reef))"
        in run("grammar", "parse", learned, "--tagger", tmp_path / "tagger", input="We saw a reef .").stdout
    )


def test_lattices(run, folder, tmp_path):
    Lattice.from_choices([["we"], {"saw": 0.1, "sore": 0.9}, ["we"]]).save(path := tmp_path / "speech.slf")
    [record] = run(
        "grammar", "parse", folder / "telescope.pcfg", path, "--lattice", "--objective", "sentence", "--json"
    ).records
    assert (record["words"], record["log_probability"]) == (["we", "saw", "we"], approx(math.log(0.0063)))
    assert "add --lattice" in run("grammar", "parse", folder / "telescope.pcfg", path, exit_code=1).stderr
    run("grammar", "parse", folder / "telescope.pcfg", path, "--acoustic-scale", 1, exit_code=2)


def test_the_other_questions(run, folder):
    def ask(*arguments, **options):
        return listed(*arguments, **options)[0]

    def listed(command, *options, text=AMBIGUOUS):
        return run("grammar", command, folder / "telescope.pcfg", "--json", *options, input=text).records

    best, second = listed("nbest", text="\n" + AMBIGUOUS)
    assert [(one["line"], one["rank"]) for one in (best, second)] == [(2, 1), (2, 2)]
    assert best["log_probability"] - second["log_probability"] == approx(math.log(1.5))
    assert ask("score")["log_likelihood"] == approx(best["log_probability"] - math.log(0.6))
    assert ask("score", "--trees", text=second["tree"])["log_probability"] == approx(
        second["log_probability"]
    )
    assert {"label": "NP", "start": 2, "end": 7, "posterior": approx(0.4)} in ask("posteriors")["spans"]
    assert {found["tree"] for found in listed("sample-parses", "-n", 50, "--seed", 0)} == {
        best["tree"],
        second["tree"],
    }
    assert [ask("decide", "--threshold", least)["reached"] for least in ("63/16000", "0.00393751")] == [
        True,
        False,
    ]
    assert "saw" in ask("sample", "--seed", 0)["words"]


def test_convert_normalises(run, write, tmp_path):
    counts = write("S -> 'a' [3] | 'b' [1]", "counts.pcfg")
    assert "--weights normalise" in run("grammar", "parse", counts, input="a", exit_code=1).stderr
    run("grammar", "convert", counts, tmp_path / "out.stsg", "--weights", "normalise")
    assert (tmp_path / "out.stsg").read_text() == "(S a)\t0.75\n(S b)\t0.25\n"


def test_the_wrong_kind_of_file_is_named(run, folder, learned):
    assert "trees, not sentences" in run("grammar", "parse", learned, folder / "gold.mrg", exit_code=1).stderr
    assert "trees, not" in run("grammar", "parse", learned, input="(S (NP we) ran)", exit_code=1).stderr
    assert "line 1" in run("grammar", "parse", folder / "gold.mrg", input="a", exit_code=1).stderr
