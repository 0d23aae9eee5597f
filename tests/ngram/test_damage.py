"""Cut and altered files give one of our errors, or a model that can be used."""

import json
import math

import arpa_reference
import numpy as np
import pytest
from click.testing import CliRunner
from damage import altered, outcomes, resealed

from likeliest import InputError, Mixture, NgramCounts, NgramModel
from likeliest.cli import main
from likeliest.cli.srilm import ngram, ngram_count

CASES = 150
# One context has enough words to need the directory.
TEXT = ["a b c", "b c a é", "a a", *(f"a w{number}" for number in range(18))]
PROBES = ["a b c", "a w7 a", "c z é", ""]


@pytest.fixture(scope="module")
def small(train):
    return train(TEXT, 3)


def exercise(model, folder):
    scores = model.score_many(PROBES)
    assert (scores < np.inf).all()
    assert [model.score(line) for line in PROBES] == scores.tolist()
    assert [len(list(model.ngrams(order + 1))) for order in range(model.order)] == list(model.sizes)
    assert all(chance >= 0 for _, chance in model.next_words("a"))
    assert model.check().error >= 0
    for made in (model, model.prune(1e-3), Mixture([model, model]).merge(), model.normalise()):
        assert (made.score_many(PROBES) < np.inf).all()
        made.save(folder / "again.arpa")
    assert {word for words in model.sample_many(5, seed=0, max_words=9) for word in words} <= set(
        model.vocabulary
    )


def both_occur(counts):
    return counts["result"] > 0 and counts["error"] > 0


def test_arpa_files(small, saved, tmp_path):
    def use(path):
        exercise(model := NgramModel.load(path), tmp_path)
        model.save(tmp_path / "again.arpa")
        entries = arpa_reference.read(tmp_path / "again.arpa")
        if {("a",), ("b",)} <= entries.keys():
            wanted = arpa_reference.score(entries, ["a"], "b")
            assert max(model.token_scores("a b", bos=False)[1][1], -50) == pytest.approx(
                max(wanted, -50), 1e-5
            )

    assert both_occur(outcomes(use, altered(saved(small, "model.arpa"), 2 * CASES), tmp_path / "damaged"))


def test_an_arpa_file_cut_anywhere_is_refused(train, saved, tmp_path):
    content = saved(train(["a b"], 2), "model.arpa").rstrip()
    cuts = (content[:size] for size in range(len(content)))
    assert outcomes(NgramModel.load, cuts, tmp_path / "damaged") == {"error": len(content)}


def test_binary_files(small, saved, tmp_path):
    def use(path):
        assert saved(NgramModel.load(path)) == whole

    whole = saved(small)
    assert outcomes(use, altered(whole, CASES), tmp_path / "damaged")["error"] > CASES / 2


def test_binary_files_with_a_right_checksum(small, tmp_path):
    small.save(tmp_path / "whole")
    contents = resealed(tmp_path / "whole", tmp_path / "scratch", 2 * CASES)
    assert both_occur(
        outcomes(lambda path: exercise(NgramModel.load(path), tmp_path), contents, tmp_path / "m")
    )


@pytest.mark.parametrize("smoothing", ["modified-kneser-ney", "good-turing"])
def test_count_files(smoothing, saved, tmp_path):
    def use(path):
        assert NgramCounts.load(path).estimate(smoothing=smoothing).check().error < 1e-4

    content = saved(NgramCounts.from_text(TEXT), "counts")
    assert both_occur(outcomes(use, altered(content, CASES), tmp_path / "damaged"))


def test_text(small, tmp_path):
    def use(path):
        assert (model := NgramModel.train(path, 3)).check().error < 1e-5
        assert math.isfinite(model.perplexity(path).perplexity + small.perplexity(path).perplexity)

    assert both_occur(outcomes(use, altered("\n".join(TEXT[:5]).encode(), CASES), tmp_path / "damaged"))


@pytest.mark.parametrize(
    ("program", "arguments", "kind"),
    [
        (main, "lm score model {} --field a.b --json --per-token", "records"),
        (main, "lm train {} --field a.b -o -", "records"),
        (main, "lm train text --vocabulary {} -o -", "words"),
        (ngram, "-lm {} -ppl text -debug 2 -renorm -prune 1e-3 -gen 1 -seed 1 -write-lm -", "model"),
        (ngram_count, "-read {} -vocab words -wbdiscount -lm -", "counts"),
    ],
)
def test_commands(program, arguments, kind, small, saved, write, tmp_path, monkeypatch):
    def use(path):
        result = CliRunner().invoke(program, arguments.format(path.name).split(), catch_exceptions=False)
        if "--json" in arguments:
            assert all(
                json.loads(line, parse_constant=pytest.fail) for line in result.stdout.split("\n")[:-1]
            )
        assert result.exit_code in (0, 1)
        if result.exit_code:
            raise InputError(result.output)

    files = {
        "text": "\n".join(TEXT[:3]).encode(),
        "records": b'{"a": {"b": "a b\\nc"}}\n{"a": {"b": ["a", 1]}}\n',
        "words": b"a 2\nb 1\nc 1\n",
        "model": saved(small, "model.arpa"),
        "counts": saved(NgramCounts.from_text(TEXT), "counts"),
    }
    for name, content in files.items():
        write(content, name)
    monkeypatch.chdir(tmp_path)
    assert both_occur(outcomes(use, altered(files[kind], CASES // 2), tmp_path / "damaged"))
