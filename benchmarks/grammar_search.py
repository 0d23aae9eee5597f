"""How often the NP-hard objectives are proved with treebank grammars, and how often approximations miss.

Usage: python benchmarks/grammar_search.py [sentences] [lattices]
"""

import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from statistics import median

from grammar import short_trees, treebank, unpacked
from harness import print_table

from likeliest import Grammar, Lattice

ACOUSTIC_SCALE = 0.07
METHODS = {"derivation": "best derivation", "kbest": "1,000 best", "sampling": "1,000 samples"}
# The problem, grammar and objective, a beam in nats for the lattices, and the step between those taken.
PROBLEMS = [
    ("MPPWG", "dop", "parse", None, 1),
    ("MPS-SCFG", "pcfg", "sentence", None, 1),
    ("MPS", "dop", "sentence", None, 2),
    ("MPS", "dop", "sentence", 2, 1),
]


def timed(grammar, source, objective):
    start = time.perf_counter()
    return grammar.parse(source, objective), time.perf_counter() - start


def summary(results):
    seconds = [taken for _, taken in results]
    proved = sum(found.proved for found, _ in results)
    return f"{proved} of {len(results)}", f"{median(seconds):.2f}", f"{max(seconds):.2f}"


def sentences(data):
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
        for method in METHODS
    }
    rows = []
    for most in (25, 40):
        chosen = [i for i, tree in enumerate(gold) if len(tree.words) <= most]
        shares = (f"{sum(misses[method][i] for i in chosen) / len(chosen):.1%}" for method in METHODS)
        rows.append((most, *summary([exact[i] for i in chosen]), *shares))
    headings = [
        "words, at most",
        "proved",
        "median, s",
        "longest, s",
        *(f"{method} miss" for method in METHODS.values()),
    ]
    print_table(headings, rows, "The most probable parse of the Penn test sentences, on one core")


def lattice_rows(data):
    speech = unpacked("lattices/lattices.tar.xz", data) / "clean"
    whole = list(Lattice.read(speech, acoustic_scale=ACOUSTIC_SCALE))
    grammars = {kind: Grammar.train(data / "train", kind) for kind in ("dop", "pcfg")}
    for problem, kind, objective, beam, step in PROBLEMS:
        chosen, grammar = [one if beam is None else one.prune(beam) for one in whole[::step]], grammars[kind]
        grammar.parse(whole[15].prune(3), objective)
        with ThreadPoolExecutor(2) as pool:
            results = list(pool.map(timed, repeat(grammar), chosen, repeat(objective)))
        arcs = [one.arc_count for one in chosen]
        gaps = [found.upper_bound - found.log_probability for found, _ in results if not found.proved]
        yield (
            f"{problem}: `{kind}`, `{objective}`",
            "as distributed" if beam is None else f"pruned to {beam} nats",
            f"{median(arcs):,.0f} / {max(arcs):,}",
            *summary(results),
            f"{median(gaps):.1f} / {max(gaps):.1f}" if gaps else "",
        )


def lattices(data):
    headings = ["problem", "lattices", "arcs, median / most", "proved", "median, s", "longest, s"]
    title = "Speech lattices, two at a time, with 10 s for each"
    print_table([*headings, "nats left open if not, median / most"], lattice_rows(data), title)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (sentences, lattices)}
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or parts:
            parts[name](treebank("ptb_sample", scratch))
