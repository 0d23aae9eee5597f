"""Cut and altered corpora, texts and models end in a valid result or in one of our errors."""

import math
import os
import random

import pytest
from damage import altered, outcomes, resealed

from likeliest import Tagger
from likeliest.corpus import as_labelled, read_blocks, split_tokens
from likeliest.corpus.sequence import paragraphs, whole_paragraphs
from likeliest.corpus.text import splitter_for
from likeliest.evaluate.tagging import evaluate_tagger
from likeliest.tagging.layouts import read_batches

CASES = int(os.environ.get("LIKELIEST_CASES", 150))
SENTENCES = [
    [("The", "O"), ("café", "B-X"), (",", "O"), ("1/2", "B-Y"), ("#", "I-Y")],
    [("Dogs", "B-X"), ("run", "O"), (".", "O")],
    [("a", "O"), ("dog", "B-X"), ("barks", "I-X")],
]


def rows(row, before="", after="\n"):
    lines = ("".join(row.format(n, *pair) for n, pair in enumerate(pairs, 1)) for pairs in SENTENCES)
    return "".join(before + text + after for text in lines)


TEXTS = {
    "slash": rows("{1}/{2} "),
    "columns": rows("{1} x {2}\n", "-DOCSTART- x O\n\n"),
    "named": "Title\nid\tword\ttag\n" + rows("{0}\t{1}\t{2}\n"),
    "csv": "word;tag\n" + rows('"{1}";{2}\n'),
    "conllu": rows("{0}\t{1}\t_\t{2}\t_\t_\t0\t_\t_\t_\n", "# text = x\n1-2\tx" + "\t_" * 8 + "\n"),
    "paired": "".join(" ".join(line) + "\n" for pairs in SENTENCES for line in zip(*pairs, strict=True)),
    "brackets": rows("({2} {1}) ", "(S ", ")\n"),
}


@pytest.fixture(scope="module")
def tagger():
    return Tagger.train(SENTENCES)


def check(tagger):
    words = ["The", "dog", "zzz", "Café", "1/2", ""]
    tags, alternatives = tagger.tag(words), tagger.alternatives(words)
    assert len(tags) == len(words)
    assert all(math.isclose(sum(choices.values()), 1) for choices in alternatives)
    assert all(0 < chance <= 1 for _, chance in tagger.tag_with_confidence(words))
    scores = [tagging.log_posterior for tagging in tagger.nbest(words, 3)]
    assert -math.inf < scores[-1] <= scores[0] <= 0
    assert tagger.conllu_column


@pytest.mark.parametrize("format", TEXTS)
def test_damaged_corpora(tagger, format, tmp_path, write):
    assert [list(zip(*one[:2], strict=True)) for one in as_labelled(write(TEXTS[format]))] == SENTENCES

    def use(path):
        text = path.read_bytes().decode(errors="replace").replace('""', '"')
        for sequence in as_labelled(path):
            assert all(item and (item in text or '"' in item) for item in [*sequence[0], *sequence[1]])
        check(Tagger.train(path))
        assert 0 <= evaluate_tagger(tagger, path).accuracy <= 1

    counts = outcomes(use, altered(TEXTS[format].encode(), CASES), tmp_path / "damaged")
    assert counts["result"]
    assert counts["error"]


@pytest.mark.parametrize("format", ["slash", "columns", "named", "csv", "conllu", "paired"])
def test_damaged_text_to_tag(tagger, format, tmp_path):
    def use(path):
        for batch in read_batches(path, tagger, None, None, "utf-8"):
            tags = [["@@"] * len(words) for words in batch.sentences]
            written = batch.write(tags)
            assert written.count("@@") == sum(map(len, tags))
            assert all(
                word and (word in written or '"' in word) for words in batch.sentences for word in words
            )
            assert len(batch.lines) == len(tagger.tag_many(batch.sentences))

    counts = outcomes(use, altered(TEXTS[format].encode(), CASES), tmp_path / "damaged")
    assert counts["result"]
    assert counts["error"]


def test_damaged_models(tagger, tmp_path):
    def use(path):
        check(Tagger.load(path))

    tagger.save(model := tmp_path / "model")
    assert outcomes(use, altered(model.read_bytes(), CASES), tmp_path / "damaged")["error"]
    counts = outcomes(use, resealed(model, tmp_path / "scratch", 3 * CASES), tmp_path / "damaged")
    assert counts["result"]
    assert counts["error"]


def test_paragraphs_do_not_depend_on_where_blocks_end(write):
    chance = random.Random(0)
    for _ in range(CASES):
        path = write("".join(chance.choices(["a", " ", "\t", "\n", "\n", "\xa0"], k=20)))
        expected = list(paragraphs(line for block in read_blocks(path) for line in block.numbered()))
        found = whole_paragraphs(read_blocks(path, size=chance.randint(1, 9)))
        assert [paragraph.numbered() for some in found for paragraph in some] == expected


def test_the_quick_splitter_knows_all_white_space():
    for space in filter(str.isspace, map(chr, range(0x110000))):
        assert splitter_for(text := f"a{space}b")(text) == split_tokens(text)
