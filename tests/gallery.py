"""One explanation of each kind, small and large, and the same with words that are markup somewhere."""

from functools import cache
from pathlib import Path

import numpy as np

from likeliest import HMM, Grammar, HMMClassifier, Lattice, NgramModel
from likeliest.trees import Tree

EXAMPLES = Path(__file__).parent.parent / "examples"
MARKUP = ["<script>alert(1)</script>", "%_&", "[bold]", r'\input{x}$^~#"', "&lt;", "=1+1"]
SCRIPTS = ["naïve", "žąsis", "слово", "単語", "שלום", "🙂", "a\x1b[31m\x00", "W" * 200]


def reports():
    return HMM.train(EXAMPLES / "reports.txt", end_state=True)


def dense(states, symbols=12):
    """Every transition and emission is possible."""
    random = np.random.default_rng(0)
    pairs = zip(random.integers(symbols, size=3000), random.integers(states, size=3000), strict=True)
    sequence = [(f"w{symbol}", f"S{state}") for symbol, state in pairs]
    return HMM.train([sequence], transition_smoothing=1, emission_smoothing=1)


def spelling(words):
    """A model whose states and symbols are these words."""
    return HMM.train([list(zip(words, words[::step], strict=True)) for step in (1, -1)])


def two_readings():
    arcs = [(0, 1, "ice", 0.4), (1, 4, "cream", 1), (0, 2, "I", 0.3), (0, 3, "I", 0.3)]
    return Lattice.from_arcs([*arcs, (2, 4, "scream", 1), (3, 4, "scream", 0.8), (3, 4, "cream", 0.2)])


def tangle(nodes=60):
    random = np.random.default_rng(0)
    spans = [(n, min(n + step, nodes)) for n in range(nodes) for step in (1, 1, 2, 3)]
    return Lattice.from_arcs([(*span, f"w{random.integers(3)}", random.random()) for span in spans])


def flat(words):
    return Tree("S", [Tree(word, [word]) for word in words])


def written(name):
    return Grammar.load(EXAMPLES / "grammars" / name)


def _with_words(name, words):
    return {
        f"{name} trellis": lambda: spelling(words).explain(words),
        f"{name} model": lambda: spelling(words).draw(),
        f"{name} plot": lambda: spelling(words).draw(words),
        f"{name} classes": lambda: HMMClassifier(dict.fromkeys(words[:2], spelling(words))).explain(words),
        f"{name} back-off": lambda: NgramModel.train([words], smoothing="witten-bell").explain(words[::-1]),
        f"{name} grammar": lambda: Grammar.from_rules([(flat(words), 1)]).explain(words),
        f"{name} lattice": lambda: Lattice.from_choices([words[:3], words[3:]]).explain(),
    }


_MAKERS = {
    "trellis": lambda: reports().explain(["people", "water", "the", "plants"]),
    "blank": lambda: reports().explain(["people", "water", "the", "plants"], blank=True),
    "no path": lambda: reports().explain(["the", "the", "fire"]),
    "large trellis": lambda: dense(20).explain([f"w{n % 12}" for n in range(14)]),
    "model": lambda: reports().draw(),
    "large model": lambda: dense(20, 50).draw(),
    "long plot": lambda: HMM.train(EXAMPLES / "casino.txt").draw("1624366666" * 500),
    "back-off": lambda: NgramModel.train(EXAMPLES / "text.txt").explain(
        "the dog saw a zebra by the kite " * 3
    ),
    "lattice": lambda: two_readings().explain(),
    "large lattice": lambda: tangle().explain(),
    "cycle": lambda: Lattice.from_arcs(
        [(0, 1, "a", 1), (1, 1, "b", 0.2), (1, 0, "c", 0.2), (1, 2, "d", 1)]
    ).draw(),
    "derivations": lambda: written("scope.stsg").explain(["old", "men", "and", "women"]),
    "long chart": lambda: written("telescope.pcfg").explain(
        ("we saw the comet" + " with the telescope" * 9).split()
    ),
    "learned": lambda: Grammar.train(EXAMPLES / "grammars/treebank.mrg").explain(
        ["We", "saw", "the", "crew", "of", "a", "ship", "."]
    ),
    "tree": lambda: Tree.from_string("( (S (NP (D the) (N tide)) (VP (V turned) (ADV early))))").draw(),
    **_with_words("markup", MARKUP),
    **_with_words("scripts", SCRIPTS),
}
KINDS = list(_MAKERS)


@cache
def explanation(kind):
    return _MAKERS[kind]()
