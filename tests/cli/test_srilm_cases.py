"""Against the recorded output of SRILM 1.7.3."""

import gzip
import json
import shutil

import arpa_reference
import pytest
from click.testing import CliRunner

from likeliest.cli import srilm

PROGRAMS = {"ngram-count": srilm.ngram_count, "ngram": srilm.ngram}
CASES = 37


@pytest.fixture
def folder(shared, tmp_path, monkeypatch):
    folder = shared / "conformance" / "ngram"
    for text in folder.glob("*.txt"):
        shutil.copyfile(text, tmp_path / text.name)
    monkeypatch.chdir(tmp_path)
    return folder


@pytest.mark.parametrize("number", range(CASES))
def test_case(folder, tmp_path, number):
    cases = [
        case
        for case in json.loads((folder / "cases.json").read_text())
        if case["steps"][0]["program"] in PROGRAMS
    ]
    assert len(cases) == CASES
    for name, source in cases[number].get("needs", {}).items():
        (tmp_path / name).write_bytes(gzip.decompress((folder / source).read_bytes()))
    for step in cases[number]["steps"]:
        result = CliRunner().invoke(PROGRAMS[step["program"]], step["args"], catch_exceptions=False)
        assert (result.exit_code, result.stderr) == (step["exit"], step.get("stderr", ""))
        for name, source in step.get("files", {}).items():
            if name.endswith(".arpa"):
                ours, theirs = arpa_reference.read(tmp_path / name), arpa_reference.read(folder / source)
                arpa_reference.assert_same(ours, theirs, 1e-4 if "-vocab" in step["args"] else 1e-5)
                assert [key for key in ours if (ours[key][1] is None) != (theirs[key][1] is None)] == []
            else:
                assert (tmp_path / name).read_bytes() == gzip.decompress((folder / source).read_bytes())
        assert result.stdout == ((folder / step["stdout"]).read_text() if "stdout" in step else "")


@pytest.mark.parametrize("number", range(7))
def test_foreign_files(folder, monkeypatch, number):
    monkeypatch.chdir(folder / "foreign")
    case = json.loads((folder / "foreign" / "expected.json").read_text())[number]
    text = "".join(sentence["text"] + "\n" for sentence in case["sentences"])
    result = CliRunner().invoke(srilm.ngram, case["srilm_args"], text, catch_exceptions=False)
    assert bool(result.stderr) == bool(case["srilm_warnings"])
    for report, sentence in zip(result.stdout.split("\n\n")[:-1], case["sentences"], strict=True):
        _, counts, scores = (line.split() for line in report.split("\n"))
        wanted = sentence["srilm_oovs"], sentence["srilm_zeroprobs"], sentence["srilm_logprob"]
        assert (int(counts[4]), int(scores[0]), float(scores[3])) == pytest.approx(wanted, abs=2e-5)
