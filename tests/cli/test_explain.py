import json
import os
import subprocess
import sys

import pytest

from likeliest import HMM, Lattice
from likeliest.hmm.emissions import Gaussian


@pytest.fixture
def machine(examples):
    return examples / "machine.json"


def test_json_has_the_textbooks_keys_and_values(run, shared, write):
    for problem in json.loads((shared / "conformance/hmm/textbook.json").read_text("utf-8")).values():
        for expected in problem.get("decode", []):
            model, words = (
                write(json.dumps(problem["model"]), "model.json"),
                " ".join(expected["observations"]),
            )
            (record,) = run(
                "hmm", "explain", model, words, "--json", exit_code="no_path_at" in expected
            ).records
            assert {key: record[key] for key in expected} == expected


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("a.html", "<!DOCTYPE"),
        ("a.SVG", "<svg"),
        ("a.tex", r"\documentclass"),
        ("a.tikz", r"\begin"),
        ("a.dot", "digraph"),
        ("a.json", "{"),
        ("a.txt", "hum"),
    ],
)
def test_the_name_chooses_the_format(run, machine, tmp_path, name, start):
    assert run("hmm", "explain", machine, "hum", "rattle", "-o", tmp_path / name).stdout == ""
    assert (tmp_path / name).read_text("utf-8").startswith(start)


def test_an_hmm_explanation_does_not_load_numba(machine, tmp_path):
    command = [
        sys.executable,
        "-m",
        "likeliest",
        "hmm",
        "explain",
        machine,
        "hum " * 20,
        "-o",
        tmp_path / "a.html",
    ]
    imports = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}, check=True
    )
    assert b"likeliest.exact" in imports.stderr
    assert b"numba" not in imports.stderr


def test_no_path_is_explained_and_then_fails(run, machine, tmp_path):
    result = run("hmm", "explain", machine, "hum bang", "-o", tmp_path / "a.html", exit_code=1)
    assert "'bang', which no state emits" in result.stderr
    assert "p(bang|worn) = 0" in (tmp_path / "a.html").read_text("utf-8")


def test_a_model_of_characters_reads_rolls_and_states_as_letters(run, examples, tmp_path):
    run("hmm", "train", examples / "casino.txt", "-o", model := tmp_path / "casino.json")
    (record,) = run("hmm", "explain", model, "166", "--states", "FLL", "--json").records
    assert (record["observations"], record["joint"]["states"]) == (["1", "6", "6"], ["F", "L", "L"])
    rolls = (examples / "rolls.txt").read_text().split()[1]
    (record,) = run("hmm", "draw", model, examples / "rolls.txt", "--sequence", 2, "--json").records
    assert record["best_path"] == run("hmm", "decode", model, "--json", input=rolls).records[0]["states"]
    assert (
        "no sequence '3'"
        in run("hmm", "draw", model, examples / "rolls.txt", "--sequence", 3, exit_code=1).stderr
    )


def test_a_gaussian_model_is_drawn_and_plotted_but_has_no_fractions(run, examples, tmp_path):
    data, model = examples / "pumps.csv", tmp_path / "pumps.json"
    HMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], Gaussian([1.5, 3], [0.1, 0.5])).save(model)
    assert ">mean 1.5</text>" in run("hmm", "draw", model, "--to", "svg").stdout
    table = ["--columns", "vibration", "--sequence-column", "pump"]
    assert ">observed</text>" in run("hmm", "draw", model, data, *table, "--to", "svg").stdout
    (record,) = run("hmm", "draw", model, data, *table, "--sequence", "west", "--json").records
    assert record["best_path"] == run("hmm", "decode", model, data, *table, "--json").records[1]["states"]
    assert "gaussian emissions" in run("hmm", "explain", model, "1.5 2", exit_code=1).stderr


def test_a_class_is_explained_as_it_is_chosen(run, examples, tmp_path):
    options = []
    for name in ("orders", "reports"):
        run("hmm", "train", examples / f"{name}.txt", "-o", tmp_path / f"{name}.json")
        options += ["-m", tmp_path / f"{name}.json"]
    (record,) = run("hmm", "explain-class", *options, "water the plants", "--json").records
    assert record["likeliest"] == run("hmm", "classify", *options, input="water the plants").stdout.split()
    assert record["priors"] == {"orders": "5/12", "reports": "7/12"}


def test_an_ngram_explanation_adds_up_to_the_score(run, examples, tmp_path):
    run("lm", "train", examples / "text.txt", "-o", model := tmp_path / "model.lm")
    (record,) = run("lm", "explain", model, "the dog sang", "--json").records
    assert record["log10_probability"] == pytest.approx(
        float(run("lm", "score", model, input="the dog sang").stdout), abs=1e-4
    )


def test_one_of_several_lattices_is_chosen_by_id(run, examples):
    folder = examples / "lattices/dev"
    assert "choose one with --id" in run("lattice", "draw", folder, exit_code=1).stderr
    assert "no lattice 'x'" in run("lattice", "draw", folder, "--id", "x", exit_code=1).stderr
    decoded = run("lattice", "decode", folder, "--objective", "sentence", "--json").records[1]
    (record,) = run("lattice", "explain", folder, "--id", decoded["id"], "--json").records
    assert record["best_sentence"]["words"] == decoded["words"]


def test_a_model_is_not_overwritten_by_its_explanation(run, machine, write):
    model = write(machine.read_text(), "model.json")
    assert "also an input" in run("hmm", "explain", model, "hum", "-o", model, exit_code=1).stderr
    assert model.read_text() == machine.read_text()


def test_words_that_are_not_text_are_refused(run, machine):
    assert "not UTF-8" in run("hmm", "explain", machine, "caf\udce9", exit_code=1).stderr


def test_a_grammar_explains_words_or_a_lattice(run, examples, tmp_path):
    grammar = examples / "grammars/scope.stsg"
    (record,) = run("grammar", "explain", grammar, "old men", "and", "women", "--json").records
    assert (record["tree"], record["probability"]) == ("(S (NP (NP (A old) men) and women))", "421/1000")
    Lattice.from_choices([["old", "bold"], ["men"]]).save(lattice := tmp_path / "choices.slf")
    assert run("grammar", "explain", grammar, "--lattice", lattice, "--json").records[0]["words"] == [
        "old",
        "men",
    ]
    assert "'boys'" in run("grammar", "explain", grammar, "old boys", exit_code=1).stderr
    assert "give the words" in run("grammar", "explain", grammar, exit_code=2).stderr


def test_a_tree_is_drawn_from_brackets(run):
    trees = "(S (N tide))\n(S (N wind) (V-1 dropped))\n"
    assert run("grammar", "draw", "--tree", 2, input=trees).stdout.endswith(
        "S\n├─ N  wind\n└─ V-1  dropped\n"
    )
    assert "no tree 3" in run("grammar", "draw", "--tree", 3, input=trees, exit_code=1).stderr
