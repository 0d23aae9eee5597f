"""The flags that the recorded cases do not cover."""

import gzip
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import arpa_reference
import pytest
from click.testing import CliRunner

from likeliest import NgramModel
from likeliest.cli import srilm


@pytest.fixture(autouse=True)
def _in_a_folder_with_texts(examples, tmp_path, monkeypatch):
    for text in examples.glob("text*.txt"):
        shutil.copyfile(text, tmp_path / text.name)
    monkeypatch.chdir(tmp_path)


def call(command, input=None, exit_code=0):
    program, *words = shlex.split(command)
    result = CliRunner().invoke(
        getattr(srilm, program.replace("-", "_")), words, input, catch_exceptions=False
    )
    assert result.exit_code == exit_code, result.output
    return result.stderr if exit_code else result.stdout


def estimated(flags, name="m.arpa", text="text.txt"):
    call(f"ngram-count -text {text} -lm {name} {flags}")
    return arpa_reference.read(Path(name))


def of_order(entries, order):
    return {ngram: entry[0] for ngram, entry in entries.items() if len(ngram) == order}


def test_help_version_and_docs_list_every_flag(examples):
    page = (examples.parent / "docs" / "srilm.md").read_text()
    for script in (srilm.ngram_count, srilm.ngram):
        assert "Example" in call(f"{script.name} -help")
        assert "likeliest" in call(f"{script.name} -version")
        assert [
            flag.name for flag in script.manual.flags if not re.search(f"`{re.escape(flag.name)}[` ]", page)
        ] == []
    program = "import sys, likeliest.cli.srilm; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("ngram-count -text text.txt -ndiscount", "'-ndiscount' is not supported"),
        ("ngram-count -text text.txt -gt1 file", "'-gt1' is not supported"),
        ("ngram-count text.txt", "follows no flag"),
        ("ngram-count -text", "-text takes a file"),
        ("ngram-count -text a -text b", "given twice"),
        ("ngram-count -lm m", "nothing to count"),
        ("ngram-count -text text.txt -order x", "-order takes a whole number"),
        ("ngram-count -text text.txt -addsmooth nan", "-addsmooth takes a number"),
        ("ngram-count -text text.txt -wbdiscount -kndiscount", "different methods"),
        ("ngram-count -text - -read -", "cannot both read"),
        ("ngram -lm m -cache 5", "'-cache' is not supported"),
        ("ngram -lm m -limit-vocab", "needs -vocab"),
        ("ngram -lm m -lambda 0.5", "needs -mix-lm"),
        ("ngram -lm m -mix-lm m -bayes 3", "-bayes takes"),
        ("ngram -lm m -mix-lm m -bayes 0 -write-lm x", "needs one model"),
        ("ngram -lm m -mix-lm m -mix-lm2 m -mix-lambda2 0.7", "sum to 1.2"),
        ("ngram -ppl text.txt", "-lm must"),
    ],
)
def test_wrong_usage_is_refused_by_name(command, message):
    assert message in call(command, exit_code=2)


def test_bad_files():
    assert "missing.txt" in call("ngram-count -text missing.txt -lm m", exit_code=1)
    assert "also an input" in call("ngram-count -text text.txt -lm text.txt", exit_code=1)
    assert "no text" in call("ngram-count -text - -lm m", "", exit_code=1)
    assert "neither an ARPA" in call("ngram -lm text.txt", exit_code=1)
    assert call("ngram-count -text - -order 1 -encoding cp1252", b"\xe9").endswith("é\t1\n")


def test_standard_streams_and_compression():
    Path("t.gz").write_bytes(gzip.compress(Path("text.txt").read_bytes()))
    assert estimated("", "m.gz", "t.gz") == estimated("")
    arpa = call("ngram-count -read - -lm -", call("ngram-count -text t.gz"))
    assert arpa == Path("m.arpa").read_text()
    assert call("ngram -lm - -ppl t.gz", arpa) == call("ngram -lm m.gz -ppl t.gz")
    assert call("ngram -lm m.gz -ppl -", "\n").endswith("logprob= 0 ppl= undefined ppl1= undefined\n")


def test_flags_for_one_order():
    mixed = estimated("-wbdiscount -cdiscount2 0.5 -interpolate3")
    assert mixed == estimated("-wbdiscount1 -cdiscount2 0.5 -wbdiscount3 -interpolate3")
    assert of_order(mixed, 2) == of_order(estimated("-cdiscount 0.5"), 2)
    assert of_order(mixed, 1) == of_order(estimated("-wbdiscount"), 1)
    backed_off = of_order(estimated("-wbdiscount"), 3)
    assert all(score > backed_off[ngram] for ngram, score in of_order(mixed, 3).items())
    each = " ".join(f"-ukndiscount{order} -interpolate{order}" for order in (1, 2, 3))
    assert estimated(each) == estimated("-ukndiscount -interpolate")


def test_writing_counts():
    assert call("ngram-count -text - -write-order 2 -write1 one", "a a") == ""
    assert Path("one").read_text() == "</s>\t1\n<s>\t1\na\t2\n"
    assert call("ngram-count -text - -write-order 2 -write -", "a a") == "<s> a\t1\na </s>\t1\na a\t1\n"
    assert call("ngram-count -text - -read one -order 1 -tolower", "A É").endswith("a\t3\nÉ\t1\n")
    modified = call("ngram-count -text text.txt -order 2 -ukndiscount -lm m -write -")
    assert modified.count(" the\t") == int(re.search(r"\nthe\t(\d+)", modified)[1])


def test_sentence_marks_can_be_left_out():
    assert call("ngram-count -text - -no-sos -no-eos", "a b") == "a\t1\na b\t1\nb\t1\n"
    estimated("-wbdiscount")
    report = call("ngram -lm m.arpa -ppl - -no-sos -no-eos", "the cat")
    assert "0 sentences, 2 words" in report
    wanted = NgramModel.load("m.arpa").score("the cat", bos=False, eos=False)
    assert float(report.split()[11]) == pytest.approx(wanted, abs=1e-5)


def test_vocabularies():
    Path("words").write_text("the\ncat\nzebra\n")
    entries = estimated("-vocab words -limit-vocab -unk -map-unk '<UNK>' -wbdiscount -write-vocab out")
    assert Path("out").read_text().split() == ["-pau-", "</s>", "<UNK>", "<s>", "cat", "the", "zebra"]
    assert ("the", "<UNK>") in entries
    assert " 0 OOVs" in call("ngram -lm m.arpa -unk -map-unk '<UNK>' -ppl -", "the dog")
    assert " 0 OOVs" in call("ngram -lm m.arpa -unk -tolower -ppl -", "THE dog")
    assert " 1 OOVs" in call("ngram -lm m.arpa -ppl -", "the dog")
    counts = "the\t2\nthe dog\t1\nthe cat\t1\n"
    assert call("ngram-count -read - -vocab words", counts) == "the\t2\nthe <unk>\t1\nthe cat\t1\n"
    assert call("ngram-count -read - -vocab words -limit-vocab", counts) == "the\t2\nthe cat\t1\n"


def test_changing_a_model_s_vocabulary():
    Path("words").write_text("the\ncat\nzebra\n")
    whole = estimated("-wbdiscount")
    assert "1 zeroprobs" in call("ngram -lm m.arpa -vocab words -ppl -", "the zebra")
    call("ngram -lm m.arpa -vocab words -limit-vocab -write-lm cut -renorm")
    cut = arpa_reference.read(Path("cut"))
    assert cut.keys() == {key for key in whole if set(key) <= {"the", "cat", "<s>", "</s>"}} | {("zebra",)}
    assert NgramModel.load("cut").check().error < 1e-5


def test_non_events_get_no_probability():
    Path("noise").write_text("the\n")
    entries = estimated("-nonevents noise -wbdiscount")
    assert [ngram for ngram, entry in entries.items() if ngram[-1] == "the" and entry[0] > -99] == []
    assert ("the", "cat") in entries
    assert NgramModel.load("m.arpa").check().error < 1e-5


def test_further_models_are_mixed_in():
    parts = [
        estimated("-wbdiscount", name, text)
        for name, text in zip("abc", ["text.txt", "text-kitchen.txt", "text-test.txt"], strict=True)
    ]
    mixing = "ngram -lm a -lambda 0.5 -mix-lm b -mix-lm2 c -mix-lambda2 0.2"
    call(f"{mixing} -write-lm m")
    wanted = sum(
        weight * 10 ** part["<s>", "the"][0] for weight, part in zip([0.5, 0.3, 0.2], parts, strict=True)
    )
    assert 10 ** arpa_reference.read(Path("m"))["<s>", "the"][0] == pytest.approx(wanted)
    line = call(f"{mixing} -bayes 0 -debug 2 -ppl -", "the baker").split("\n")
    assert float(line[1].split()[7]) == pytest.approx(wanted)
    assert "[OOV][3gram][OOV]" in line[2]


def test_pruning_flags():
    whole = estimated("")
    call("ngram -lm m.arpa -prune 1e-3 -write-lm pruned")
    arpa_reference.assert_same(estimated("-prune 1e-3", "direct"), arpa_reference.read(Path("pruned")), 1e-4)
    top_only = estimated("-prune 1e-3 -minprune 3", "top")
    assert of_order(top_only, 2) == of_order(whole, 2)
    assert len(top_only) < len(whole)
    call("ngram -lm m.arpa -prune-lowprobs -write-lm high")
    high = arpa_reference.read(Path("high"))
    assert len(high) < len(whole)
    for ngram, score in of_order(high, 3).items():
        assert score >= high[ngram[:2]][1] + arpa_reference.score(high, ngram[1:2], ngram[2]) - 1e-6


def test_generation_is_seeded():
    estimated("-unk -wbdiscount")
    sentences = call("ngram -lm m.arpa -gen 50 -seed 7")
    assert sentences == call("ngram -lm m.arpa -gen 50 -seed 7") != call("ngram -lm m.arpa -gen 50 -seed 8")
    assert (sentences.count("\n"), sentences.count("<")) == (50, 0)
    assert "<unk>" in call("ngram -lm m.arpa -gen 500 -seed 7 -unk")


def test_a_binary_model_is_cut_to_the_order_too():
    estimated("-order 4 -wbdiscount")
    NgramModel.load("m.arpa").save("m.lm")
    assert call("ngram -lm m.lm -ppl text.txt") == call("ngram -lm m.arpa -ppl text.txt")
