import json
import subprocess
import sys

import pytest

from likeliest import NgramModel
from likeliest.cli.lm import lm, streaming
from likeliest.ngram import Mixture


@pytest.fixture(scope="module")
def path(run, examples, tmp_path_factory):
    path = tmp_path_factory.mktemp("lm") / "model.lm"
    run("lm", "train", examples / "text.txt", "-o", path)
    return path


@pytest.fixture(scope="module")
def model(path):
    return NgramModel.load(path)


def test_help_has_examples_and_imports_no_numpy(run):
    for name in list(lm.commands):
        assert f"likeliest lm {name} " in run("lm", name, "--help").stdout.partition("Example")[2]
    program = "import sys, likeliest.cli.lm; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_training_from_standard_input_and_json_lines(run, path, examples, tmp_path):
    text = (examples / "text.txt").read_text()
    records = json.dumps({"body": {"text": text}}) + '\n\n{"body": {"text": ""}}\n'
    for arguments, given in [([], text), (["--field", "body.text"], records)]:
        run("lm", "train", "-o", tmp_path / "again", *arguments, input=given)
        assert (tmp_path / "again").read_bytes() == path.read_bytes()


def test_training_options(run, examples, tmp_path, write):
    words = write("the 12\nCAT\n\nzebra\n", "words.txt")
    options = [
        "--order",
        2,
        "--prune",
        "0,1",
        "--vocabulary",
        words,
        "--lowercase",
        "--smoothing",
        "witten-bell",
    ]
    run("lm", "train", examples / "text.txt", "-o", tmp_path / "m", *options)
    assert run("lm", "vocabulary", tmp_path / "m").stdout.split() == [
        "</s>",
        "<s>",
        "<unk>",
        "cat",
        "the",
        "zebra",
    ]
    (facts,) = run("lm", "info", tmp_path / "m", "--json").records
    assert (facts["order"], facts["sizes"][0], facts["lowercase"]) == (2, 6, True)
    assert "2-grams" in run("lm", "info", tmp_path / "m").stdout


def test_a_tiny_text_trains_with_one_warning(run, tmp_path):
    assert run("lm", "train", "-o", tmp_path / "m", input="a b").stderr.count("Warning") == 1


def test_conversion_there_and_back(run, path, tmp_path):
    run("lm", "convert", "-", tmp_path / "back", input=run("lm", "convert", path, "-").stdout)
    assert (tmp_path / "back").read_bytes() == path.read_bytes()
    assert "also an input" in run("lm", "convert", path, path, exit_code=1).stderr


def test_score_gives_a_result_for_each_line(run, path, model, write, monkeypatch):
    monkeypatch.setattr(streaming, "_BLOCK_BYTES", 50)
    lines = ["the cat slept .", "", "the quokka", *["a bird sang ."] * 40]
    printed = run("lm", "score", path, write("\r\n".join(lines))).stdout.split()
    assert list(map(float, printed)) == pytest.approx(model.score_many(lines), abs=1e-6)
    record = run("lm", "score", path, "--json", input="the quokka").records[0]
    total = model.score("the quokka")
    assert record == pytest.approx(
        {"log10_probability": total, "perplexity": 10 ** (-total / 3), "words": 2, "oovs": 1}
    )


def test_scores_by_token(run, path, model):
    (record,) = run("lm", "score", path, "--json", "--per-token", "--no-eos", input="the quokka\n").records
    assert record["tokens"] == [token._asdict() for token in model.token_scores("the quokka", eos=False)]
    assert (
        run("lm", "score", path, "--per-token", input="the quokka").stdout.split("\n")[1].endswith("\t1\tOOV")
    )


def test_an_impossible_sentence_is_null_in_json(run, tmp_path):
    run("lm", "train", "-o", tmp_path / "m", "--smoothing", "mle", input="a b")
    assert run("lm", "score", tmp_path / "m", "--json", input="b a").records[0]["log10_probability"] is None
    assert run("lm", "perplexity", tmp_path / "m", "--json", input="b a").records[0]["perplexity"] is None


def test_filtering_prints_the_lines_unchanged(run, path):
    good, bad = "the  cat slept . \n", "slept the . cat\n"
    assert run("lm", "score", path, "--max-perplexity", 20, input=bad + good).stdout == good
    assert run("lm", "score", path, "--min-perplexity", 20, input=bad + good).stdout == bad


def test_json_lines(run, path, model):
    lines = ['{"n": 1.50, "t": "the cat slept .\\n\\na bird sang ."}', "", "{oops", '{"u": 1}', '{"t": null}']
    given = "\n".join([*lines, '{"t": ["cat", "cat"]}', '{"t": "the \\ud83d the"}'])
    records = run("lm", "score", path, "--field", "t", "--json", input=given, exit_code=1).records
    assert records[0]["log10_probability"] == pytest.approx(
        model.score("the cat slept .") + model.score("a bird sang .")
    )
    assert [record.get("words") for record in records] == [8, None, None, None, 2, 3]
    assert "line 4: there is no field 't'" in records[2]["error"]
    options = ["--field", "t", "--max-perplexity", 20, "--annotate", "ppl"]
    kept = run("lm", "score", path, *options, input=given, exit_code=1)
    assert kept.stdout == f'{lines[0][:-1]}, "ppl": {records[0]["perplexity"]}}}\n'
    assert kept.stderr.count("Error") == 3
    assert run("lm", "score", path, *options, input="\n").stdout == ""
    assert "--field" in run("lm", "score", path, input=given, exit_code=1).stderr


def test_a_pipe_gets_each_answer_before_the_next_line(path, model):
    command = [sys.executable, "-m", "likeliest", "lm", "score", path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for line in ("the cat slept .", "the"):
            print(line, file=process.stdin, flush=True)
            assert float(process.stdout.readline()) == pytest.approx(model.score(line))


def test_perplexity(run, path, model, examples):
    wanted = model.perplexity(examples / "text-test.txt")
    assert run("lm", "perplexity", path, examples / "text-test.txt", "--json").records == [wanted._asdict()]
    result = run("lm", "perplexity", path, input="THE CAT")
    assert "2 OOVs" in result.stdout
    assert "2 of 2 words are unknown" in result.stderr


def test_next_and_sample(run, path, model):
    records = run("lm", "next", path, "the", "-n", 0, "--json").records
    assert [tuple(record.values()) for record in records] == model.next_words("the")
    printed = run("lm", "sample", path, "-n", 3, "--seed", 5, "--context", "my").stdout.splitlines()
    assert printed == [" ".join(["my", *words]) for words in model.sample_many(3, seed=5, context="my")]


def test_check(run, path, write):
    assert run("lm", "check", path, "--json").records[0]["normalised"]
    odd = write("\\data\\\nngram 1=2\n\\1-grams:\n-1 a\n-1 </s>\n\\end\\\n")
    assert "of the 1-grams sum to 0.2" in run("lm", "check", odd, exit_code=1).stderr


@pytest.mark.parametrize(
    "arguments",
    [
        "train -o m --order 0",
        "train -o m --prune x",
        "train -o m --vocabulary v --vocabulary-size 5",
        "score -",
        "score m --annotate key",
        "score m --min-perplexity 9 --max-perplexity 1",
        "score m --max-perplexity 9 --per-token",
    ],
)
def test_wrong_usage(run, arguments):
    run("lm", *arguments.split(), exit_code=2)


def test_counts_add_up_to_the_same_model(run, path, examples, tmp_path):
    lines = (examples / "text.txt").read_text().splitlines(keepends=True)
    first, second = tmp_path / "first", tmp_path / "second"
    run("lm", "count", "-o", first, "--order", 4, input="".join(lines[:50]))
    run("lm", "count", "-", "--counts", first, "-o", second, input="".join(lines[50:]))
    run("lm", "train", "--counts", second, "-o", tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == path.read_bytes()
    assert (
        "--lowercase"
        in run("lm", "count", "--counts", first, "-o", second, "--lowercase", exit_code=1).stderr
    )


def test_mixing(run, path, model, examples, tmp_path):
    other, mixed, text = tmp_path / "other", tmp_path / "mixed", examples / "text-test.txt"
    run("lm", "train", examples / "text-kitchen.txt", "-o", other)
    mixture = Mixture([model, NgramModel.load(other)]).tune(text)
    (record,) = run("lm", "mix", path, other, "--tune", text, "-o", mixed, "--json").records
    assert record["weights"] == pytest.approx(mixture.weights)
    assert NgramModel.load(mixed).perplexity(text) == mixture.merge().perplexity(text)
    weights = ",".join(run("lm", "mix", path, other, "--tune", text).stdout.split()[::2])
    result = run("lm", "perplexity", path, text, "--mix", other, "--weights", weights, "--json")
    assert result.records[0] == pytest.approx(mixture.perplexity(text)._asdict())


def test_pruning_and_normalising(run, path, tmp_path, write):
    run("lm", "prune", path, "--size", 300, "-o", tmp_path / "small")
    assert sum(NgramModel.load(tmp_path / "small").sizes) == 300
    odd = write("\\data\\\nngram 1=2\n\\1-grams:\n-1 a\n-1 </s>\n\\end\\\n")
    run("lm", "convert", odd, tmp_path / "mended", "--normalise")
    run("lm", "check", tmp_path / "mended")


def test_compare(run, model, examples):
    arguments = ["lm", "compare", examples / "text.txt", "--held-out", examples / "text-test.txt"]
    wanted = model.perplexity(examples / "text-test.txt")
    records = run(*arguments, "--json", "--smoothing", "modified-kneser-ney", "--interpolate").records
    assert records[2] == {
        "smoothing": "modified-kneser-ney",
        "interpolated": True,
        "order": 3,
        **wanted._asdict(),
    }
    table = run(*arguments, "--orders", "3,2").stdout.splitlines()
    assert (len(table), table[1].split()[-1]) == (14, f"{wanted.perplexity_without_oovs:.2f}")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("the,12\ncat,3\ndog,1\n", "commas or quotes"),
        ("word;count\n" + "the;12\ncat;3\n" * 3, "commas or quotes"),
        ('"the"\t"12"\n"cat"\t"3"\n', "commas or quotes"),
        ("     12 the\n      3 cat\n", "start with a number"),
    ],
)
def test_a_vocabulary_whose_first_column_is_no_words_is_refused(content, message, run, write):
    result = run("lm", "train", "--vocabulary", write(content), "-o", "-", input="the cat", exit_code=1)
    assert message in result.stderr


@pytest.mark.parametrize(
    "content", ["My words\n\nword\tcount\nthe\t12\n,\t5\n7\t1\n", "the DH AH\n, K\n7 S EH\n", "the\n,\n7"]
)
def test_a_vocabulary_may_have_headings_and_more_columns(content, run, write):
    options = ["--order", 1, "-o", "-"]
    found, wanted = (
        run("lm", "train", "--vocabulary", write(text), *options, input="the cat").stdout
        for text in (content, "7\nthe\n,\n")
    )
    assert found == wanted


def test_a_vocabulary_that_lacks_nearly_all_the_text_gets_a_warning(run, write):
    result = run("lm", "train", "--vocabulary", write("THE\nCAT"), "-o", "-", input="the cat the")
    assert "lacks 3 of 3 words" in result.stderr


def test_token_scores_of_a_block_are_those_of_its_lines(run, path, model):
    lines = ['<s> the "cat" </s>', "", "a\\b <unk> </s> é", "the <s> cat"]
    wanted = [[token._asdict() for token in model.token_scores(line)] for line in lines]
    assert [token["word"] for token in wanted[2]] == ["a\\b", "<unk>", "</s>", "é", "</s>"]
    records = run("lm", "score", path, "--json", "--per-token", input="\n".join(lines)).records
    assert [record["tokens"] for record in records] == wanted
    given = "".join(json.dumps({"t": text}) + "\n" for text in [f"{lines[0]}\n{lines[2]}", lines[3]])
    records = run("lm", "score", path, "--json", "--per-token", "--field", "t", input=given).records
    assert [record["tokens"] for record in records] == [wanted[0] + wanted[2], wanted[3]]
