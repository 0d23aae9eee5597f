"""Parsing: exhaustive speed beside NLTK, and the accuracy, speed and memory of learned grammars.

Usage: python benchmarks/grammar.py [exhaustive] [ptb_sample] [gum] [dev] [long]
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

DISCO_DOP_EXHAUSTIVE_SECONDS = 4.9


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


def learned(folder, name):
    data, rows = treebank(name, folder), []
    gold, model, text = short_trees(data / "test"), Path(folder, "model"), Path(folder, "text")
    sentences = [tree.words for tree in gold]
    text.write_text("".join(" ".join(words) + "\n" for words in sentences))
    for kind in ("pcfg", "dop"):
        Grammar.train(gold[:20], kind).parse(sentences[0])
        training = run_process([*LIKELIEST, "grammar", "train", data / "train", "-o", model, "--kind", kind])
        grammar, found = Grammar.load(model), []
        grammar.parse(sentences[0])
        seconds = [
            on_threads(count, lambda g=grammar, f=found: f.append(g.parse_many(sentences)))
            for count in (1, 2)
        ]
        seconds.append(run_process([*LIKELIEST, "grammar", "parse", model, text]).seconds)
        scores = evaluate_brackets(gold, [parse.tree for parse in found[0]])
        shares = (f"{100 * share:.2f}" for share in (scores.f1, scores.f1_with_failures, scores.exact_match))
        rates = (f"{len(gold) / time:.0f}" for time in seconds)
        rows.append(
            (
                kind,
                *shares,
                scores.failed,
                sum(p.fallback for p in found[0]),
                *rates,
                f"{training.seconds:.1f}",
            )
        )
    headings = [
        "kind",
        "F1",
        "with failures",
        "exact",
        "failed",
        "fallbacks",
        "a second, one core",
        "two cores",
    ]
    print_table([*headings, "the command", "training, s"], rows, f"{name}: {len(gold)} test sentences")


def dev(folder):
    data = treebank("ptb_sample", folder)
    gold, grammar, rows = short_trees(data / "dev"), Grammar.train(data / "train"), []
    for objective in ("brackets", "parse", "derivation"):
        found = grammar.parse_many([tree.words for tree in gold], objective, prune=True)
        scores = evaluate_brackets(gold, [parse.tree for parse in found])
        rows.append((objective, f"{100 * scores.f1:.2f}", f"{100 * scores.exact_match:.2f}"))
    print_table(["objective", "F1", "exact"], rows, "Objectives on the Penn sample's dev split, pruned")


def long(folder):
    data, model, text, rows = treebank("ptb_sample", folder), Path(folder, "model"), Path(folder, "text"), []
    Grammar.train(data / "train").save(model)
    words = [word for tree in short_trees(data / "test") for word in tree.words if word != "."]
    for size, objective in ((100, "brackets"), (250, "brackets"), (250, "parse"), (500, "brackets")):
        text.write_text(" ".join(words[:size]))
        output = Path(folder, "out")
        usage = run_process(
            [*LIKELIEST, "grammar", "parse", model, text, "--objective", objective, "--json"], stdout=output
        )
        rows.append(
            (
                size,
                objective,
                json.loads(output.read_text())["fallback"],
                f"{usage.seconds:.1f}",
                f"{usage.megabytes:.0f}",
            )
        )
    print_table(["words", "objective", "fallback", "s", "MB"], rows, "One long sentence, the whole command")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["exhaustive", "ptb_sample", "gum", "dev", "long"]:
        with tempfile.TemporaryDirectory() as scratch:
            parts = {"exhaustive": exhaustive, "dev": dev, "long": long}
            parts[part](scratch) if part in parts else learned(scratch, part)
