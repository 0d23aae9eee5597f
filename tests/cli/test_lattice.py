import json
import math
import shutil
import subprocess
import sys

import pytest

from likeliest import Lattice
from likeliest.cli.lattice import lattice as group

TWO_PATHS = "((('a', -1.2, 1), ('a', -1.2, 1), ('b', -0.9, 1),),)\n"


@pytest.fixture(scope="module")
def dev(examples):
    return examples / "lattices" / "dev"


@pytest.fixture(scope="module")
def references(examples):
    return examples / "lattices" / "dev.ref.txt"


@pytest.fixture(scope="module")
def lm(run, examples, tmp_path_factory):
    path = tmp_path_factory.mktemp("lattice") / "model.arpa"
    run("lm", "train", examples / "lattices" / "text.txt", "-o", path)
    return path


@pytest.mark.parametrize(
    ("objective", "word", "score", "proved"),
    [
        ("path", "b", -0.9, True),
        ("sentence", "a", math.log(2) - 1.2, True),
        ("mbr", "a", math.log(2) - 1.2, False),
    ],
)
def test_objectives(run, objective, word, score, proved):
    (record,) = run("lattice", "decode", "--objective", objective, "--json", input=TWO_PATHS).records
    assert (record["id"], record["words"], record["proved"]) == ("stdin:1", [word], proved)
    assert record["upper_bound"] >= record["log_probability"] == pytest.approx(score)


def test_an_unproved_sentence_says_so(run):
    options = "lattice", "decode", "--objective", "sentence", "--time-limit", 0
    assert run(*options, "--json", input=TWO_PATHS).records[0]["proved"] is False
    assert "before it proved" in run(*options, input=TWO_PATHS).stderr


def test_rescoring_finds_the_references(run, dev, lm, references):
    assert run("lattice", "decode", dev, "--lm", lm, "--acoustic-scale", 0.1).stdout == references.read_text()


def test_a_batch_keeps_the_place_of_each_failure(run, write):
    archive = write("good\n0 1 a\n1\n\nbroken\n0 1 a 1,x,\n1\n\nempty\n\nlast\n0 1 b\n1\n")
    records = run("lattice", "decode", archive, "missing.slf", "--json", exit_code=1).records
    assert [(record["id"], record.get("words")) for record in records] == [
        ("good", ["a"]),
        ("broken", None),
        ("empty", None),
        ("last", ["b"]),
        ("missing", None),
    ]
    assert "line 6: 'x' is not a number" in records[1]["error"]
    assert run("lattice", "decode", archive, exit_code=1).stdout == "good a\n\n\nlast b\n"


@pytest.mark.parametrize("objective", ["path", "mbr"])
def test_ctm(run, dev, objective):
    lines = run(
        "lattice", "decode", dev / "dessert.slf", "--ctm", "--objective", objective
    ).stdout.splitlines()
    assert lines[:2] == [
        "dessert 1 0.00 0.20 we 1.000",
        f"dessert 1 0.20 0.25 heat {1 / (1 + math.exp(-1)):.3f}",
    ]
    assert "has no times" in run("lattice", "decode", "--ctm", input=TWO_PATHS, exit_code=1).stderr


def test_listings(run):
    share = 2 / (2 + math.exp(0.3))
    assert run("lattice", "nbest", input=TWO_PATHS).stdout == "stdin:1 1 -0.9000 b\nstdin:1 2 -1.2000 a\n"
    assert run("lattice", "network", input=TWO_PATHS).stdout == f"stdin:1 0 a {share:.3f} b {1 - share:.3f}\n"
    assert run("lattice", "decode", "--confidence", input=TWO_PATHS).stdout == f"stdin:1 b {1 - share:.3f}\n"
    arcs = run("lattice", "posteriors", "--json", input=TWO_PATHS).records
    assert [arc["posterior"] for arc in arcs] == pytest.approx([share / 2, share / 2, 1 - share])
    assert run("lattice", "info", "--json", input=TWO_PATHS).records[0]["arc_count"] == 3


@pytest.mark.parametrize("format", ["slf", "kaldi", "openfst", "mesh"])
def test_rescored_lattices_are_written(run, dev, lm, references, tmp_path, format):
    options = "--lm", lm, "--acoustic-scale", 0.1, "--beam", 5, "--to", format
    run("lattice", "convert", dev, *options, "-o", f"{tmp_path}/new/")
    assert run("lattice", "decode", tmp_path / "new").stdout == references.read_text()


def test_an_archive_with_its_symbols(run, dev, tmp_path):
    run("lattice", "convert", dev, "-o", tmp_path / "all.ark.gz", "--write-symbols", tmp_path / "words.txt")
    again = run("lattice", "decode", tmp_path / "all.ark.gz", "--symbols", tmp_path / "words.txt")
    assert again.stdout == run("lattice", "decode", dev).stdout


def test_converting_replaces_no_input(run, dev, tmp_path):
    copy = shutil.copytree(dev, tmp_path / "copy")
    for output in (copy, copy / "sea.slf"):
        assert "input" in run("lattice", "convert", copy, "--beam", 0, "-o", output, exit_code=1).stderr
    assert (copy / "sea.slf").read_text() == (dev / "sea.slf").read_text()


def test_converting_names_a_lattice_with_no_path(run):
    assert (
        "'none' has no answer"
        in run("lattice", "convert", input="none\n\none\n0 1 a\n1\n", exit_code=1).stderr
    )


def test_an_id_cannot_leave_the_output_folder(run, tmp_path):
    run("lattice", "convert", "-o", f"{tmp_path}/out/", input="../up\n0 1 a\n1\n")
    assert [path.name for path in tmp_path.rglob("*")] == ["out", "%2E.%2Fup.slf"]


def test_ids_name_no_device_and_no_file_twice(run, tmp_path):
    archive = "con\n0 1 a\n1\n\ncons\n0 1 a\n1\n\ncons\n0 1 b\n1\n"
    assert (
        "with that id" in run("lattice", "convert", "-o", f"{tmp_path}/", input=archive, exit_code=1).stderr
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == ["%63on.slf", "cons.slf"]


def test_posteriors_are_those_of_the_arcs(run, dev, write):
    for path in (dev / "sea.slf", write('{}"\n0 1 a"\\ 1,2,\n0 1 <eps> 0,1e-05,\n1\n')):
        lattice = Lattice.load(path)
        rows = list(zip(lattice.arcs(), lattice.posteriors(), strict=True))
        expected = [pytest.approx({"id": lattice.id, **arc._asdict(), "posterior": p}) for arc, p in rows]
        assert run("lattice", "posteriors", path, "--json").records == expected
        lines = [f"{lattice.id} {arc.source} {arc.target} {arc.word or '<eps>'} {p:.6g}" for arc, p in rows]
        assert run("lattice", "posteriors", path).stdout.splitlines() == lines


def test_further_non_words_leave_the_references_too(run, write):
    options = write("one a [noise] b"), "--non-words", "[noise] um", "--json"
    (record,) = run("lattice", "evaluate", *options, input="one\n0 1 a\n1 2 um\n2 3 b\n3\n").records
    assert (record["errors"], record["words"]) == (0, 2)


def test_wer_takes_many_files_and_names_the_wrong_kind(run, write):
    references, first, second = write("one a b\ntwo c\n"), write("one a", "1"), write("c (two)", "2")
    assert run("lattice", "wer", references, first, second, "--json").records[0]["errors"] == 1
    assert "used twice" in run("lattice", "wer", references, first, first, exit_code=1).stderr
    assert "a JSON document" in run("lattice", "wer", references, input='{"id": "one"}', exit_code=1).stderr


def test_evaluate_agrees_with_wer(run, dev, references):
    (record,) = run("lattice", "evaluate", references, dev, "--json").records
    (piped,) = run("lattice", "wer", references, "--json", input=run("lattice", "decode", dev).stdout).records
    assert record == piped | {"oracle_word_error_rate": 0, "oracle_errors": 0, "proved": 3, "failed": 0}
    assert (record["errors"], record["words"]) == (10, 14)
    assert "2 lattices have the id" in run("lattice", "evaluate", references, dev, dev, exit_code=1).stderr


@pytest.mark.parametrize("objective", ["path", "mbr"])
def test_tuned_options_give_the_reported_errors(run, dev, lm, write, objective):
    references = write(
        "dessert we eat ice cream\nspeech it is hard to wreck a nice beach\nsea we see the sea\n"
    )
    common = references, dev, "--lm", lm, "--objective", objective
    options, summary = run("lattice", "tune", *common).stdout.splitlines()
    assert run("lattice", "evaluate", *common, *options.split()).stdout.startswith(summary)
    assert summary.startswith("word error rate 0.00%")
    assert run("lattice", "evaluate", *common, "--acoustic-scale", 0.1, "--json").records[0]["errors"] == 4


def test_every_help_has_an_example_and_needs_no_numpy(run):
    for name in group.commands:
        assert f"likeliest lattice {name}" in run("lattice", name, "--help").stdout
    code = "import json, sys, likeliest.cli.lattice; print(json.dumps(list(sys.modules)))"
    assert "numpy" not in json.loads(subprocess.check_output([sys.executable, "-c", code]))
