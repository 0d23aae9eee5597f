"""The reference answers of `conformance/lattice`, from OpenFst, Kaldi and SRILM."""

import json
import math

import pytest

from likeliest import Lattice, NgramModel


@pytest.fixture(scope="module")
def folder(shared):
    return shared / "conformance" / "lattice"


@pytest.fixture(scope="module")
def cases(folder):
    """Each case with its lattice, whose format is not given but recognised."""
    found = []
    for case in json.loads((folder / "cases.json").read_text("utf-8"))["cases"]:
        symbols = folder / case["symbols"] if "symbols" in case else None
        lattice = list(Lattice.read(folder / case["file"], symbols=symbols))[case.get("line", 1) - 1]
        found.append((case, lattice.scale(case.get("acoustic_scale", 1), case.get("lm_scale", 1), 0)))
    assert len(found) >= 37
    return found


def cost(value):
    return pytest.approx(-value, abs=1e-4)


def check(lattice, expected):
    best = lattice.best_path()
    assert " ".join(best.words) in expected["best"]["sentences"], lattice
    assert best.log_probability == cost(expected["best"]["cost"]), lattice
    assert lattice.log_likelihood() == cost(expected["total_cost"]), lattice
    if "nbest" in expected:
        listed = lattice.nbest(len(expected["nbest"]))
        assert {" ".join(found.words): found.log_probability for found in listed} == {
            sentence: cost(value) for sentence, value in expected["nbest"]
        }, lattice
    sentence = lattice.best_sentence(time_limit=None)
    assert sentence.proved, lattice
    if likeliest := expected.get("most_probable"):
        assert " ".join(sentence.words) in likeliest["sentences"], lattice
        assert sentence.log_probability == sentence.upper_bound == cost(likeliest["cost"]), lattice
        posterior = math.exp(sentence.log_probability - lattice.log_likelihood())
        assert posterior == pytest.approx(likeliest["posterior"], rel=1e-3), lattice


def test_every_case(cases):
    for case, lattice in cases:
        check(lattice, case)


def test_oracle_errors(cases):
    scored = [(case, lattice) for case, lattice in cases if "oracle_errors" in case]
    found = [lattice.oracle(case["reference"].split()).errors for case, lattice in scored]
    assert found == [case["oracle_errors"] for case, _ in scored] != []


def test_pocketsphinx_times_agree_in_its_two_formats(folder):
    slf, sphinx = (Lattice.load(folder / "foreign" / f"pocketsphinx.{end}") for end in ("slf", "lat"))
    assert slf.best_path().times == [pytest.approx(span) for span in sphinx.best_path().times]
    assert (slf.best_path().words[-1], slf.best_path().times[-1][0]) == ("fell", 1.33)


def test_rescored_cases(cases, folder):
    rescored = [(case["rescored"], lattice) for case, lattice in cases if "rescored" in case]
    models = {
        name: NgramModel.load(folder / name) for name in {expected["model"] for expected, _ in rescored}
    }
    assert len(rescored) >= 11
    for expected, lattice in rescored:
        scales = (expected[name] for name in ("acoustic_scale", "lm_scale", "word_penalty"))
        check(lattice.rescore(models[expected["model"]], *scales), expected)


@pytest.mark.parametrize("format", ["slf", "kaldi", "openfst"])
def test_every_case_survives_writing(cases, format, tmp_path):
    for case, lattice in cases:
        lattice.save(tmp_path / "written", format=format)
        check(Lattice.load(tmp_path / "written"), case)
