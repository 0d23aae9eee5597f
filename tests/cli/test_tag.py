import gzip
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from likeliest import Tagger
from likeliest.corpus import read_blocks, read_labelled
from likeliest.tagging import layouts

CONLLU = """\
# text = the cat's New York
1\tthe\t_\t{}\t{}\t_\t_\t_\t_\t_
2-3\tcat's\t_\t_\t_\t_\t_\t_\t_\t_
2\tcat\t_\t{}\t{}\t_\t_\t_\t_\t_
3\t's\t_\t{}\t{}\t_\t_\t_\t_\t_
3.1\tgone\t_\t_\t_\t_\t_\t_\t_\t_
4\tNew York\t_\t{}\t{}\t_\t_\t_\t_\tSpaceAfter=No

"""
GOLD = ["DET", "DT", "NOUN", "NN", "PART", "POS", "PROPN", "NNP"]
ARPA = "\\data\\\nngram 1=1\n\n\\1-grams:\n-1 a\n\n\\end\\\n"


@pytest.fixture
def trained(run, write, tmp_path):
    def train(text, *options):
        run("tag", "train", write(text, "train.txt"), "-o", tmp_path / "model", *options)
        return tmp_path / "model"

    return train


@pytest.fixture
def model(trained):
    return trained("the/D cat/N runs/V ./.\n")


LAYOUTS = [
    ("", ""),
    ("the fox runs\n\nthe 1/2 runs\n", "the/D fox/N runs/V\n\nthe/D 1/2/N runs/V\n"),
    ("\ufeffthe\tcat  runs \r\nthe\t10\xa0000\truns", "the/D cat/N runs/V\nthe/D 10\xa0000/N runs/V\n"),
    ("# cat runs\n", "#/. cat/N runs/V\n"),
    ("the cat .\nthe cat .\n\nthe cat .\n", "the/D cat/N ./.\nthe/D cat/N ./.\n\nthe/D cat/N ./.\n"),
    ("the\ncat\n", "the/D\ncat/N\n"),
    ("the\ncat\n\n\nthe\n#\nruns", "the\tD\ncat\tN\n\nthe\tD\n#\t.\nruns\tV\n\n"),
    ("the/N cat/N\n", "the/D cat/N\n"),
    ("the/at cat/nn runs/vbz\n", "the/D cat/N runs/V\n"),
    ("the D\ncat V\n", "the D D\ncat V N\n\n"),
    ("the\tD\nbig cat\tN\nruns\tV\n.\t.\n", "the\tD\tD\nbig cat\tN\tN\nruns\tV\tV\n.\t.\t.\n\n"),
    ("word\tpos\nthe\tD\ncat\tN\n", "word\tpos\ttag\nthe\tD\tD\ncat\tN\tN\n\n"),
    ("My text\n\nword\tpos\nthe\tD\ncat\tN\n", "My text\nword\tpos\ttag\nthe\tD\tD\ncat\tN\tN\n\n"),
    ("the\tD\ncon mèo\tN\nruns\tV\n", "the\tD\tD\ncon mèo\tN\tN\nruns\tV\tV\n\n"),
    ("the\ncat\nruns\n.\n", "the\tD\ncat\tN\nruns\tV\n.\t.\n\n"),
    ("the D\ncat\tN\nruns\tV\n", "the D\tD\ncat\tN\tN\nruns\tV\tV\n\n"),
    ("seq\tword\tpos\n1\tthe\t\n2\tcat\tN\n", "seq\tword\tpos\ttag\n1\tthe\t\tD\n\n2\tcat\tN\tN\n\n"),
    ("the;D\ncat;N\n", "the\tD\tD\ncat\tN\tN\n\n"),
    (
        'sentence,token\n1,the\n1,"c,t"\n2,the\n',
        "sentence\ttoken\ttag\n1\tthe\tD\n1\tc,t\tN\n\n2\tthe\tD\n\n",
    ),
    ("1,000\n2,000\n", "1,000/.\n2,000/.\n"),
    ("1 the\n2 cat\n\n1 the\n", "1 the D\n2 cat N\n\n1 the D\n\n"),
    ("-DOCSTART- O\n\nthe O\ncat O\n", "-DOCSTART- O\n\nthe O D\ncat O N\n\n"),
]


@pytest.mark.parametrize(("text", "expected"), LAYOUTS)
def test_the_output_has_the_layout_of_the_input(run, model, write, text, expected):
    assert run("tag", "run", model, input=text).stdout == expected
    assert run("tag", "run", model, write(gzip.compress(text.encode()), "text.gz")).stdout == expected


@pytest.mark.parametrize(
    "text", [CONLLU.format(*GOLD) * 3, "the\ncat\nruns\n\n" * 3, "the\ncat\nthe cat\nthe cat\n"]
)
def test_the_output_does_not_depend_on_how_the_text_arrives(run, model, monkeypatch, text):
    expected = run("tag", "run", model, input=text).stdout
    monkeypatch.setattr(layouts, "read_blocks", partial(read_blocks, size=3))
    assert run("tag", "run", model, input=text).stdout == expected


def test_words_that_are_also_tags_do_not_make_lines_into_columns(run, trained):
    model = trained("we/pps like/vb to/to eat/vb\n")
    assert run("tag", "run", model, input="we to eat\n" * 2).stdout == "we/pps to/to eat/vb\n" * 2


def test_the_outside_label_marks_a_column_even_if_it_is_a_word_too(run, trained):
    model = trained("O/O New/B-LOC York/I-LOC\n")
    assert run("tag", "run", model, "--json", input="a O\nb O\n").records[0]["words"] == ["a", "b"]
    assert run("tag", "run", model, "--json", input="a,O\nb,O\n").records[0]["words"] == ["a", "b"]


@pytest.mark.parametrize(
    "text", ["sentence , word , tag\n", "the\tword\tstate\tis\nthe\tcat\n", "word tag\nthe cat runs\n"]
)
def test_prose_is_not_taken_for_a_heading(run, model, text):
    records = run("tag", "run", model, "--json", input=text).records
    assert [record["words"] for record in records] == list(map(str.split, text.splitlines()))


def test_lone_words_are_sentences_unless_they_are_running_text(run, model):
    assert len(run("tag", "run", model, "--json", input="the\ncat\nruns\n" * 20).records) == 60
    assert len(run("tag", "run", model, "--json", input="the\ncat\n.\n" * 20).records) == 1


def test_a_pipe_gets_each_answer_before_it_sends_the_next_line(model):
    command = [sys.executable, "-m", "likeliest", "tag", "run", model]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with ThreadPoolExecutor(1) as pool, subprocess.Popen(command, bufsize=0, **pipes) as process:
        try:
            for line, answer in (b"the fox runs\n", b"the/D fox/N runs/V\n"), (b"cat\n", b"cat/N\n"):
                process.stdin.write(line)
                assert pool.submit(process.stdout.readline).result(120) == answer
        finally:
            process.kill()


@pytest.mark.parametrize(("options", "side"), [([], 0), (["--column", "xpos"], 1)])
def test_conllu_gets_the_learnt_column_and_keeps_all_else(run, trained, options, side):
    model = trained(CONLLU.format(*GOLD), *options)
    blank = [tag if i % 2 != side else "_" for i, tag in enumerate(GOLD)]
    assert run("tag", "run", model, input=CONLLU.format(*blank)).stdout == CONLLU.format(*GOLD)
    (record,) = run("tag", "run", model, "--json", input=CONLLU.format(*blank)).records
    assert record == {"words": ["the", "cat", "'s", "New York"], "tags": GOLD[side::2]}
    slashed = " ".join(map("/".join, zip(["the", "cat", "'s"], GOLD[side::2], strict=False)))
    for gold in CONLLU.format(*GOLD), slashed:
        assert run("tag", "evaluate", model, "--json", input=gold).records[0]["accuracy"] == 1


def test_tags_that_are_not_universal_go_to_xpos(run, model):
    tagged = run("tag", "run", model, input=CONLLU.format(*GOLD)).stdout
    assert "\tthe\t_\tDET\tD\t" in tagged


def test_a_numbered_column_is_remembered(run, trained):
    text = "the D B-NP\ncat N I-NP\n"
    assert (
        run("tag", "evaluate", trained(text, "--column", 2), "--json", input=text).records[0]["accuracy"] == 1
    )


@pytest.mark.parametrize("tags", [["PRP$", "A+B", "Nc"], ["NP/N", "N", "(S\\NP)/NP"]])
def test_the_output_reads_back(run, write, tmp_path, tags):
    words = ["f(x)", ":)", "1/2"]
    Tagger.train([zip(words, tags, strict=True)]).save(tmp_path / "model")
    output = run("tag", "run", tmp_path / "model", input=" ".join(words)).stdout
    assert [sentence[:2] for sentence in read_labelled(write(output))] == [(words, tags)]


def test_confidences(run, model):
    words, tagger = ["the", "fox", "runs"], Tagger.load(model)
    command = partial(run, "tag", "run", model, "--confidence", input="the fox runs\n")
    (record,) = command("--json").records
    assert list(zip(record["tags"], record["confidences"], strict=True)) == tagger.tag_with_confidence(words)
    assert record["alternatives"] == tagger.alternatives(words)
    assert command().stdout.split("\n")[1] == f"fox\tN\t{record['confidences'][1]:.4f}"


def test_confidences_keep_the_layout(run, trained):
    command = partial(run, "tag", "run", trained("a/X\n"), "--confidence")
    assert command(input="word\tpos\na\tN\n").stdout == "word\tpos\ttag\tconfidence\na\tN\tX\t1.0000\n\n"
    once = command("--column", "xpos", input=CONLLU.format(*"_" * 8)).stdout
    assert "\tSpaceAfter=No|Confidence=1.0000\n" in once
    assert once.replace("|Confidence=1.0000", "").replace("Confidence=1.0000", "_") == CONLLU.format(
        *["_", "X"] * 4
    )
    assert command("--column", "xpos", input=once).stdout == once


@pytest.mark.parametrize("text", ["\nthe fox runs\n", "\nthe\nfox\nruns\n\n"])
def test_nbest(run, model, text):
    words, command = ["the", "fox", "runs"], partial(run, "tag", "nbest", model, "-n", 2, input=text)
    best = Tagger.load(model).nbest(words, 2)
    assert command("--json").records == [
        {"line": 2, "rank": rank, "words": words, **found._asdict()} for rank, found in enumerate(best, 1)
    ]
    assert command().stdout.splitlines()[0] == f"2\t1\t{best[0].log_posterior:.4f}\tthe/D fox/N runs/V"


def test_each_file_keeps_its_own_layout(run, model, write):
    files = write("the cat\n", "a.txt"), write("the\ncat\n\n", "b.txt")
    assert run("tag", "run", model, *files).stdout == "the/D cat/N\nthe\tD\ncat\tN\n\n"


def test_accuracy_of_known_and_unknown_words(run, model):
    (record,) = run("tag", "evaluate", model, "--json", "--per-tag", input="the/D fox/N runs/N ./.\n").records
    assert [record[key + "accuracy"] for key in ("", "known_", "unknown_")] == [3 / 4, 2 / 3, 1]
    assert (record["span_f1"], record["tags"]["N"]["recall"]) == (None, 0.5)
    table = run("tag", "evaluate", model, input="the/D cat/V\n").stdout
    assert table.split()[3:] == ["all", "2", "50.00%", "known", "2", "50.00%", "unknown", "0", "-"]


def test_span_f1(run, trained):
    model = trained("#\tO\nNew\tB-LOC\nYork\tI-LOC\n\n")
    gold = "#/O New/B-LOC York/I-LOC\n#/B-PER New/B-LOC York/O\n"
    (record,) = run("tag", "evaluate", model, "--json", input=gold).records
    assert [record[f"span_{key}"] for key in ("precision", "recall", "f1")] == [1 / 2, 1 / 3, 2 / 5]
    assert "40.00%" in run("tag", "evaluate", model, input=gold).stdout


def test_gold_tags_of_another_tag_set_are_pointed_out(run, model):
    assert "check --column" in run("tag", "evaluate", model, input="the/DET cat/NOUN\n").stderr


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CONLLU.format(*GOLD).replace("\tNN\t_", ""), [], "line 4: a CoNLL-U row has 10 fields"),
        (CONLLU.format(*GOLD), ["--column", "form"], "no column of labels called 'form'"),
        ("a D\nb N\nc V\nd\n", [], "line 4: the other rows have 2 columns"),
        ("# sent_id = 1\n1;the;_;_;_;_;_;_;_;_\n", [], "line 2: a CoNLL-U row has 10 fields"),
        ("My text\n\nthe\tD\ncat\tN\nruns\tV\n", [], "line 1: 'My text' looks like a title"),
        ("My text\n" + "the\ncat\n\n" * 10, [], "line 1: 'My text' looks like a title"),
        ("the;x;D\ncat;x;N\n", [], "this looks like CSV"),
        ("D\tthe\nN\tcat\nV\truns\n", [], "the first column holds tags"),
        ("(S (D the) (N cat))\n", [], "these are trees"),
        ("the cat\n", ["--column", "xpos"], "this is not CoNLL-U"),
        (ARPA, [], "this is an ARPA language model"),
        (b"caf\xe9 noir\n", [], "--encoding"),
    ],
)
def test_bad_text_is_named(run, model, write, text, options, message):
    error = run("tag", "run", model, write(text), *options, exit_code=1).stderr
    assert message in error
    assert "data.txt" in error


def test_wrong_files_are_named(run, model, write, tmp_path):
    assert "not a saved tagger" in run("tag", "run", write(ARPA), input="a", exit_code=1).stderr
    assert "empty" in run("tag", "train", write(""), "-o", tmp_path / "new", exit_code=1).stderr
    assert "would be lost" in run("tag", "train", model, "-o", model, exit_code=1).stderr


def test_help_loads_no_numerical_library():
    code = "import sys, likeliest.cli.tag; sys.exit('numpy' in sys.modules or 'numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
