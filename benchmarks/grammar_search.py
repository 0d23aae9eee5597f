"""How often the NP-hard objectives are proved with treebank grammars, and how often approximations miss.

Usage: python benchmarks/grammar_search.py [derivation,kbest,sampling] [pcfg:BEAM] [dop:BEAM] ...
"""

import sys
import tempfile
import time
from statistics import median

from grammar import short_trees, treebank, unpacked
from harness import print_table

from likeliest import Grammar, Lattice

ACOUSTIC_SCALE = 0.07
METHODS = "derivation,kbest,sampling"


def timed(grammar, source, objective):
    start = time.perf_counter()
    return grammar.parse(source, objective), time.perf_counter() - start


def summary(results):
    seconds = [taken for _, taken in results]
    proved = sum(found.proved for found, _ in results)
    return f"{proved} of {len(results)}", f"{median(seconds):.2f}", f"{max(seconds):.2f}"


def sentences(data, methods):
    grammar, gold = Grammar.train(data / "train"), short_trees(data / "test")
    grammar.parse(gold[0].words, "parse")
    exact = [timed(grammar, tree.words, "parse") for tree in gold]
    misses = {
        method: [
            found.log_probability < best.log_probability - 1e-9
            for found, (best, _) in zip(
                grammar.parse_many([tree.words for tree in gold], "parse", method=method, seed=0),
                exact,
                strict=True,
            )
        ]
        for method in methods
    }
    rows = []
    for most in (25, 40):
        chosen = [i for i, tree in enumerate(gold) if len(tree.words) <= most]
        shares = (f"{sum(misses[method][i] for i in chosen) / len(chosen):.1%}" for method in methods)
        rows.append((most, *summary([exact[i] for i in chosen]), *shares))
    headings = ["words", "proved", "median, s", "longest, s", *(f"{method} misses" for method in methods)]
    print_table(headings, rows, "The most probable parse")


def lattices(data, kind, beam):
    grammar, folder = (
        Grammar.train(data / "train", kind),
        unpacked("lattices/lattices.tar.xz", data) / "clean",
    )
    pruned = [lattice.prune(beam) for lattice in Lattice.read(folder, acoustic_scale=ACOUSTIC_SCALE)]
    sizes = [
        f"{median(sizes):.0f} / {max(sizes)}"
        for sizes in zip(*[(one.node_count, one.arc_count) for one in pruned], strict=True)
    ]
    rows = []
    for objective in ("parse", "sentence"):
        grammar.parse(pruned[1], objective)
        rows.append(
            (kind, beam, *sizes, objective, *summary([timed(grammar, one, objective) for one in pruned]))
        )
    headings = [
        "grammar",
        "beam",
        "nodes, median / most",
        "arcs",
        "objective",
        "proved",
        "median, s",
        "longest, s",
    ]
    print_table(headings, rows, "Speech lattices")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        penn = treebank("ptb_sample", scratch)
        for part in sys.argv[1:] or [METHODS, "pcfg:5", "dop:2"]:
            name, _, nats = part.partition(":")
            lattices(penn, name, float(nats)) if nats else sentences(penn, name.split(","))
