"""Parsing: exhaustive speed beside NLTK, and the accuracy, speed and memory of learned grammars.

Usage: python benchmarks/grammar.py [exhaustive] [learned] [dev] [long]
"""

import json
import os
import sys
import tarfile
import tempfile
from pathlib import Path

from harness import LIKELIEST, SHARED, best_time, print_table, run_process

from likeliest import Grammar
from likeliest.corpus.brackets import as_trees, cleaned
from likeliest.evaluate.brackets import evaluate_brackets

# Stated figures, from the same kind of machine.
DISCO_DOP_EXHAUSTIVE_SECONDS = 4.9
DISCO_DOP_RATE, DISCO_DOP_TRAINING_SECONDS = 6.7, 46
STATED = [
    (
        "Penn, disco-dop's Double-DOP, stated",
        80.7,
        "",
        1,
        23.1,
        DISCO_DOP_RATE,
        "",
        DISCO_DOP_TRAINING_SECONDS,
    ),
    ("Penn, the Berkeley parser, stated", 84.5, "", "", 22.6, 19, "", 130),
]


def unpacked(archive, folder):
    with tarfile.open(SHARED / "data" / archive) as members:
        members.extractall(folder, filter="data")
    return Path(folder)


def treebank(name, folder):
    return unpacked(f"trees/{name}.tar.xz", folder) / name


def short_trees(path, most=40):
    return [tree for tree in map(cleaned, as_trees(path)) if len(tree.words) <= most]


def on_threads(count, function):
    os.environ["LIKELIEST_THREADS"] = str(count)
    try:
        return best_time(function, 1, warm_up=False)
    finally:
        del os.environ["LIKELIEST_THREADS"]


def exhaustive(_):
    import nltk

    folder = SHARED / "conformance/parse"
    cases = [json.loads(line) for line in (folder / "viterbi.jsonl").read_text().splitlines()]
    grammar = Grammar.load(folder / "grammar.pcfg")
    peer = nltk.ViterbiParser(nltk.PCFG.fromstring((folder / "grammar.pcfg").read_text()), max_time=None)
    every = [case["tokens"].split() for case in cases]
    short = [case["tokens"].split() for case in cases if case.get("nltk_logprob") is not None]
    ours = [
        best_time(lambda batch=batch: [grammar.parse(words, "derivation") for words in batch])
        for batch in (every, short)
    ]
    theirs = (
        DISCO_DOP_EXHAUSTIVE_SECONDS,
        best_time(lambda: [list(peer.parse(words)) for words in short], 1, False),
    )
    names = f"all {len(every)}; disco-dop, as stated", f"the {len(short)} short ones; NLTK"
    rows = [
        (name, f"{a:.4f}", f"{b:.1f}", f"{b / a:,.0f}x")
        for name, a, b in zip(names, ours, theirs, strict=True)
    ]
    print_table(["sentences; peer", "ours, s", "peer, s", "ratio"], rows, "Exhaustive parsing, one core")


def trained(name, kind, folder):
    """A row of the table, the sentences a second on one core, and the seconds of training."""
    data, model, found = treebank(name, folder), Path(folder, f"{name}.{kind}"), []
    gold = short_trees(data / "test")
    sentences = [tree.words for tree in gold]
    Grammar.train(gold[:20], kind).parse(sentences[0])
    training = run_process([*LIKELIEST, "grammar", "train", data / "train", "-o", model, "--kind", kind])

    def rate(threads):
        grammar = Grammar.load(model)
        grammar.parse(sentences[0])
        return len(gold) / on_threads(threads, lambda: found.append(grammar.parse_many(sentences)))

    one, two = rate(1), rate(2)
    scores, title = evaluate_brackets(gold, found[0]), "GUM" if name == "gum" else "Penn"
    failed = f"{scores.failed} of {len(gold):,}, {sum(parse.fallback for parse in found[0])} fallbacks"
    f1, with_failures, exact = (
        f"{100 * x:.1f}" for x in (scores.f1, scores.f1_with_failures, scores.exact_match)
    )
    speeds = f"{one:.0f}", f"{two:.0f} ({two / one:.2f}x)", f"{training.seconds:.1f}"
    return (f"{title}, `{kind}`", f1, with_failures, failed, exact, *speeds), one, training.seconds


def learned(folder):
    runs = [trained(name, kind, folder) for name in ("ptb_sample", "gum") for kind in ("dop", "pcfg")]
    headings = [
        "grammar",
        "F1",
        "with failures",
        "failed",
        "exact match",
        "sentences a second",
        "on two cores",
    ]
    rows = [run[0] for run in runs]
    print_table(
        [*headings, "training, s"], [*rows[:2], *STATED, *rows[2:]], "Learned grammars, on the test splits"
    )
    _, rate, training = runs[0]
    print(
        f"\nAgainst disco-dop, Penn `dop` parses {rate / DISCO_DOP_RATE:.0f}x as fast on one core,"
        f" and trains {DISCO_DOP_TRAINING_SECONDS / training:.0f}x as fast."
    )


def dev(folder):
    data = treebank("ptb_sample", folder)
    gold, grammar, rows = short_trees(data / "dev"), Grammar.train(data / "train"), []
    for objective in ("brackets", "parse", "derivation"):
        found = grammar.parse_many([tree.words for tree in gold], objective, prune=True)
        scores = evaluate_brackets(gold, found)
        rows.append((objective, f"{100 * scores.f1:.1f}", f"{100 * scores.exact_match:.1f}"))
    print_table(["objective", "F1", "exact"], rows, "Objectives on the Penn sample's dev split, pruned")


def long(folder):
    data, model, text, rows = treebank("ptb_sample", folder), Path(folder, "model"), Path(folder, "text"), []
    Grammar.train(data / "train").save(model)
    words = [word for tree in short_trees(data / "test") for word in tree.words if word != "."]
    for size, objective in ((250, "brackets"), (250, "parse"), (500, "brackets")):
        text.write_text(" ".join(words[:size]), "utf-8")
        output = Path(folder, "out")
        usage = run_process(
            [*LIKELIEST, "grammar", "parse", model, text, "--objective", objective, "--json"], stdout=output
        )
        rows.append(
            (
                size,
                objective,
                "yes" if json.loads(output.read_text("utf-8"))["fallback"] else "no",
                f"{usage.seconds:.1f}",
                f"{usage.megabytes:.0f}",
            )
        )
    print_table(["words", "objective", "fallback", "s", "MB"], rows, "One long sentence, the whole command")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (exhaustive, learned, dev, long)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](scratch)
