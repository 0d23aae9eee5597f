"""Slips in a command line that would give a wrong result, or lose a file, if they were let through."""

import subprocess
import sys

import pandas as pd
import pytest
from pytest import approx

from likeliest import HMM, HMMClassifier, InputError

READINGS = "run\ttemp\tstate\n1\t10.1\tlow\n1\t9.8\tlow\n1\t20.3\thigh\n"
READINGS += "2\t19.6\thigh\n2\t10.4\tlow\n2\t20.1\thigh\n"
TABLE = ["--label-column", "state", "--sequence-column", "run"]
XY = pd.DataFrame({"x": [1.1, 1.3, 0.8, 5.2, 5.1, 4.6], "y": [100.5, 102.5, 98.5, 7.0, 7.5, 6.0]})


def shell(*arguments, **streams):
    command = [sys.executable, "-m", "likeliest", *map(str, arguments)]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, timeout=60, **streams)


def test_an_output_that_is_standard_input_is_refused(write):
    corpus = write("A/DET dog/NOUN\n")
    with corpus.open() as stdin:
        assert "also an input" in shell("hmm", "train", "-o", corpus, stdin=stdin).stderr
    assert corpus.read_text() == "A/DET dog/NOUN\n"


def test_results_are_not_appended_to_their_own_input(write, examples, tmp_path):
    text = write("hum hum\n")
    for given in (text, tmp_path):
        with text.open("a") as stdout:
            done = shell("hmm", "decode", examples / "machine.json", given, stdout=stdout)
        assert "being written to this input" in done.stderr
        assert text.read_text() == "hum hum\n"


def test_a_name_that_ends_in_a_slash_does_not_replace_a_file(run, write, examples):
    kept = write("precious")
    assert "folder" in run("hmm", "train", examples / "casino.txt", "-o", f"{kept}/", exit_code=1).stderr
    assert kept.read_text() == "precious"


def test_an_annotation_does_not_replace_the_text(run):
    assert "replace" in run("lm", "score", "m", "--field", "t", "--annotate", "t", exit_code=2).stderr


def test_a_table_is_scored_as_it_was_trained_on(run, write, tmp_path):
    table, model = write(READINGS), tmp_path / "model.json"
    assert "--emissions gaussian" in run("hmm", "train", table, *TABLE, "-o", model, exit_code=1).stderr
    run("hmm", "train", table, *TABLE, "--emissions", "gaussian", "-o", model)
    assert "--label-column" in run("hmm", "score", model, table, exit_code=1).stderr
    hmm, found = HMM.load(model), run("hmm", "score", model, table, "--label-column", "state").stdout
    assert list(map(float, found.split())) == approx(
        [
            hmm.log_probability([10.1, 9.8, 20.3], ["low", "low", "high"]),
            hmm.log_probability([19.6, 10.4, 20.1], ["high", "low", "high"]),
        ]
    )


def test_features_are_matched_by_name(run, write, tmp_path):
    model = HMM.fit(XY, 2, columns=["x", "y"]).model
    model.save(tmp_path / "model")
    swapped = write(XY[["y", "x"]].to_csv(index=False), "swapped.csv")
    found = run("hmm", "likelihood", tmp_path / "model", swapped, "--columns", "y,x").stdout
    assert float(found) == approx(model.log_likelihood(XY))
    assert model.stream().update(XY[["y", "x"]].iloc[0]) == approx(model.filter(XY)[0])
    with pytest.raises(InputError, match="the column 'y' in different places"):
        HMMClassifier({"a": model, "b": HMM.fit(XY, 2, columns=["y", "x"]).model})


@pytest.mark.parametrize("text", ["the/D cat/N\n", "# text = cat\n1\tcat\tcat\tN\tN\t_\t0\troot\t_\t_\n"])
def test_labelled_text_is_not_decoded_as_words(run, tmp_path, text):
    run("hmm", "train", "--unknown", 1, "-o", tmp_path / "model", input="the/D cat/N\nthe/D dog/N\n")
    assert "labels already" in run("hmm", "decode", tmp_path / "model", input=text, exit_code=1).stderr
    assert run("hmm", "likelihood", tmp_path / "model", "--format", "lines", input=text).stdout


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Date\tSound\tState\n2025-01-01\thum\tok\n2025-01-02\thum\tok\n2025-01-03\tpop\tworn\n", "column 1"),
        ("1\tthe\tD\n1\tcat\tN\n1\truns\tV\n2\ta\tD\n2\tdog\tN\n", "column 1"),
        ("ann\tthe\tD\nann\tcat\tN\nbo\ta\tD\nbo\tdog\tN\n", "column 1"),
        ("temp\tload\tstate\n3.5\t1\tA\n1.5\t2\tB\n2.5\t1\tA\n", "column 1"),
        ("the cat runs\tD N V\na dog sits\tD N V\n", "a whole sentence"),
        ("ACGTTGCA\nTTGACCAG\n", "every second line"),
    ],
)
def test_what_is_not_words_with_labels_is_not_learnt_from(run, tmp_path, text, cause):
    assert cause in run("hmm", "train", "-o", tmp_path / "model", input=text, exit_code=1).stderr


def test_a_log_saved_with_tabs_is_fitted_as_a_table(write):
    rows = "".join(f"2025-01-{day:02}\t{'hum' if day < 9 else 'pop'}\tnorth\n" for day in range(1, 20))
    with pytest.raises(InputError, match="not clear which"):
        HMM.fit(write("Date\tSound\tSite\n" + rows), 2)


def test_tagged_words_are_not_parsed_as_words(run, examples, tmp_path):
    run("grammar", "train", examples / "grammars/treebank.mrg", "-o", tmp_path / "grammar")
    text = "The/DT crew/NN saw/VBD the/DT coast/NN ./.\n"
    assert "--tagged" in run("grammar", "parse", tmp_path / "grammar", input=text, exit_code=1).stderr
    assert "(NN crew)" in run("grammar", "parse", tmp_path / "grammar", "--tagged", input=text).stdout


@pytest.mark.parametrize("command", [("decode", "--confidence"), ("nbest", "-n", 1)])
def test_scores_are_not_counted_as_wrong_words(run, examples, command):
    printed = run("lattice", *command, examples / "lattices/dev").stdout
    failed = run("lattice", "wer", examples / "lattices/dev.ref.txt", input=printed, exit_code=1)
    assert "words with scores" in failed.stderr
