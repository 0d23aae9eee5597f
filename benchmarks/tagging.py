"""The tagger's accuracy, speed and memory, beside NLTK's TnT and CRFsuite.

python benchmarks/tagging.py [accuracy] [tagging] [command] [training] [memory]
"""

import os
import pickle
import sys
import tempfile
from functools import cache, partial
from pathlib import Path
from unittest.mock import patch

from harness import LIKELIEST, SHARED, best_time, print_table, run_process

from likeliest import Tagger
from likeliest.corpus import read_labelled
from likeliest.evaluate.tagging import evaluate_tagger

DATA = SHARED / "data/tagged"
CORPORA = {
    "EWT UPOS": ("en_ewt-ud-{}.conllu.xz", "upos"),
    "EWT XPOS": ("en_ewt-ud-{}.conllu.xz", "xpos"),
    "Lithuanian UPOS": ("lt_alksnis-ud-{}.conllu.xz", "upos"),
    "Lithuanian XPOS": ("lt_alksnis-ud-{}.conllu.xz", "xpos"),
    "Brown": ("brown.txt.xz", None),
    "WNUT-17": ("wnut17-{}.conll.xz", None),
    "CoNLL-2000": ("conll2000-{}.txt.xz", None),
}
# Of NLTK's TnT, HunPos and CRFsuite on the same splits, measured separately.
PEERS = {
    "EWT UPOS": (92.59, 93.91, 94.59),
    "EWT XPOS": (92.68, 93.55, 94.27),
    "Lithuanian UPOS": (87.22, "87.00", 89.73),
    "Brown": (96.18, 96.45, ""),
    "WNUT-17": (16.0, 9.3, 13.8),
    "CoNLL-2000": (82.3, 83.9, 91.1),
}
ONE_THREAD = {"LIKELIEST_THREADS": "1"}
TNT_COMMAND = """
import pickle, sys
with open(sys.argv[1], "rb") as file:
    tagger = pickle.load(file)
for line in sys.stdin:
    print(*map("/".join, tagger.tag(line.split())))
"""


@cache
def read(files, column):
    return [list(zip(*sentence[:2], strict=True)) for sentence in read_labelled(DATA / files, column=column)]


def split(name, part):
    files, column = CORPORA[name]
    sentences = read(files.format(part), column)
    if name == "Brown":
        return [sentence for i, sentence in enumerate(sentences) if (i % 10 == 9) == (part == "test")]
    return sentences


def words_of(sentences):
    return [[word for word, _ in sentence] for sentence in sentences]


def write_text(path, sentences):
    path.write_text("".join(" ".join(tokens) + "\n" for tokens in sentences), "utf-8")
    return path


@cache
def ours(name):
    return Tagger.train(split(name, "train"))


def train_tnt(sentences):
    from nltk.tag.tnt import TnT

    tagger = TnT()
    tagger.train(sentences)
    return tagger


def train_crfsuite(sentences, path):
    """The usual features of a word and its neighbours, and 100 iterations of L-BFGS."""
    import pycrfsuite

    trainer = pycrfsuite.Trainer(params={"c1": 0.1, "c2": 0.01, "max_iterations": 100}, verbose=False)
    for sentence in sentences:
        padded, rows = ["<s>", *(word.lower() for word, _ in sentence), "</s>"], []
        for (word, _), before, low, after in zip(sentence, padded, padded[1:], padded[2:], strict=False):
            affixes = [f"suffix={low[-n:]}" for n in (1, 2, 3)] + [f"prefix={low[:n]}" for n in (1, 2)]
            shape = f"shape={word.istitle()},{word.isupper()},{word.isdigit()}"
            rows.append(["bias", f"word={low}", f"before={before}", f"after={after}", shape, *affixes])
        trainer.append(rows, [tag for _, tag in sentence])
    trainer.train(str(path))


def accuracy(_):
    rows = []
    for name in CORPORA:
        tagger, test = ours(name), split(name, "test")
        scores = evaluate_tagger(tagger, test)
        chances = [chance for row in tagger.tag_with_confidence_many(words_of(test)) for _, chance in row]
        shares = scores.accuracy, scores.known_accuracy, scores.unknown_accuracy, sum(chances) / len(chances)
        score, peers = (
            scores.accuracy if scores.span_f1 is None else scores.span_f1,
            PEERS.get(name, [""] * 3),
        )
        rows.append([name, len(tagger.tags), *(f"{100 * share:.2f}" for share in (*shares, score)), *peers])
    headings = [
        "",
        "tags",
        "all words",
        "known",
        "unknown",
        "mean confidence",
        "score",
        "TnT",
        "HunPos",
        "CRFsuite",
    ]
    print_table(headings, rows, "Accuracy, in percent")


def tagging(_):
    """One pass over the test text, cut into fresh strings, so that no cache has seen it."""

    def rate(tag_all, sentences, repeats):
        tag_all([["warm", "up"]])
        copies = [pickle.loads(pickle.dumps(sentences)) for _ in range(repeats)]
        return sum(map(len, sentences)) / best_time(lambda: tag_all(copies.pop()), repeats, warm_up=False)

    def one_by_one(tagger):
        return lambda sentences: list(map(tagger.tag, sentences))

    rows, ratios = [], []
    for name in CORPORA:
        tagger, text = ours(name), words_of(split(name, "test"))
        theirs = rate(
            one_by_one(train_tnt(split(name, "train"))), text[: 200 if len(tagger.tags) > 99 else None], 1
        )
        with patch.dict(os.environ, ONE_THREAD):
            rates = [rate(one_by_one(tagger), text, 3), rate(tagger.tag_many, text, 3)]
        rates.append(rate(tagger.tag_many, text, 3))
        ratios.append([each / theirs for each in rates])
        rows.append(
            [name, f"{theirs:,.0f}", *(f"{each / 1e6:.2f}M ({each / theirs:.0f}x)" for each in rates)]
        )
    rows.append(["least ratio", "", *(f"{min(column):.0f}x" for column in zip(*ratios, strict=True))])
    print_table(["", "TnT", "`tag`", "`tag_many`, one thread", "`tag_many`"], rows, "Words a second")


def command(folder):
    """Taggers trained on EWT are given Brown's text, as whole processes."""
    ours("EWT UPOS").save(folder / "model")
    (folder / "tnt").write_bytes(pickle.dumps(train_tnt(split("EWT UPOS", "train"))))
    brown, rows = words_of(read(*CORPORA["Brown"])), []
    run = [*LIKELIEST, "tag", "run", folder / "model"]
    run_process(run, write_text(folder / "text", brown[:1]))
    for sentences in brown[:1], brown[:5000], brown:
        text = write_text(folder / "text", sentences)
        theirs = run_process([sys.executable, "-c", TNT_COMMAND, folder / "tnt"], text).seconds
        usages = [
            run_process(run, text, environment=ONE_THREAD),
            run_process(run, text),
            run_process([*run, "--json"], text),
        ]
        cells = [f"{usage.seconds:.2f} ({theirs / usage.seconds:.1f}x)" for usage in usages]
        rows.append([f"{sum(map(len, sentences)):,}", f"{theirs:.2f}", *cells, f"{usages[1].megabytes:.0f}"])
    print_table(["words", "TnT", "one thread", "all threads", "`--json`", "MB"], rows, "`tag run`, seconds")


def training(folder):
    sentences = split("EWT UPOS", "train")
    train = [*LIKELIEST, "tag", "train", DATA / "en_ewt-ud-train.conllu.xz", "-o", folder / "model"]
    times = {
        "CRFsuite": best_time(partial(train_crfsuite, sentences, folder / "crf"), 1, warm_up=False),
        "TnT": best_time(partial(train_tnt, sentences), 1, warm_up=False),
        "`Tagger.train`": best_time(partial(Tagger.train, sentences), 3),
        "`tag train`, from `.conllu.xz` to a model file": best_time(partial(run_process, train), 1),
    }
    rows = [
        [name, f"{seconds:.2f}", f"{times['CRFsuite'] / seconds:.0f}x"] for name, seconds in times.items()
    ]
    print_table(["", "seconds", "against CRFsuite"], rows, "Training on EWT UPOS")


def memory(folder):
    rows = []
    for name in "EWT UPOS", "Lithuanian XPOS", "Brown":
        files, column = CORPORA[name]
        options = ["--column", column] if column else []
        train = run_process(
            [*LIKELIEST, "tag", "train", DATA / files.format("train"), "-o", folder / "model", *options]
        )
        tag = run_process([*LIKELIEST, "tag", "run", folder / "model", DATA / files.format("test")])
        sizes = train.megabytes, tag.megabytes, (folder / "model").stat().st_size / 1e6
        rows.append([name, f"{train.seconds:.1f}", *(f"{size:.0f}" for size in sizes)])
    print_table(["", "`tag train`, seconds", "`tag train`, MB", "`tag run`, MB", "file, MB"], rows, "Memory")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, tagging, command, training, memory)}
    for chosen in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[chosen](Path(scratch))
