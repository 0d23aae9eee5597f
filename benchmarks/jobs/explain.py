"""Explanations. The usual input is 20 words (40 dice, 50,000 in a plot), and the small one 2.

The tag models learnt the 49 tags of the English Web Treebank. Each call makes an explanation and writes it
as a page, unless it names another format.
"""

import pickle
from functools import cache, partial
from pathlib import Path

from harness import LIKELIEST, SHARED

from likeliest import HMM, Grammar, HMMClassifier, Lattice, NgramModel
from likeliest.corpus import read_labelled

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
TREEBANK = str(SHARED / "data/tagged/en_ewt-ud-{}.conllu.xz")


@cache
def models():
    train = partial(HMM.train, list(read_labelled(TREEBANK.format("train"), column="xpos")), unknown=1)
    text = [word for sentence in read_labelled(TREEBANK.format("dev")) for word in sentence.observations]
    return train(), train(transition_smoothing=1, emission_smoothing=0.1), text


def written(explain, *arguments, to="html"):
    return lambda: explain(*arguments).render(to)


def jobs(scale, folder):
    (plain, smoothed, text), size = models(), 20 * scale or 2
    words, dice = text[:size], HMM.train(EXAMPLES / "casino.txt")
    rolls = "".join(dice.sample(2500 * size if scale else size, seed=0).observations)
    ngrams, grammar = (
        NgramModel.train(EXAMPLES / "text.txt"),
        Grammar.load(EXAMPLES / "grammars/telescope.pcfg"),
    )
    lattice = Lattice.from_choices(
        [dict(zip(text[n : n + 8], range(8, 0, -1), strict=True)) for n in range(size)]
    )
    sentence = ("we saw the comet" + " with the telescope" * (size // 7)).split()
    tree = grammar.parse(sentence).tree

    for to in "text", "html", "svg", "latex", "dot", "json":
        yield f"HMM.explain, dice, {to}", written(dice.explain, rolls[: 2 * size], to=to)
    yield "HMM.explain, tags", written(plain.explain, words)
    yield "HMM.explain, smoothed tags", written(smoothed.explain, words)
    yield "HMMClassifier.explain", written(HMMClassifier({"a": plain, "b": plain}).explain, words)
    yield "HMM.draw, a plot", written(dice.draw, rolls)
    yield "HMM.draw, the tag model", written(plain.draw)
    yield "NgramModel.explain", written(ngrams.explain, words)
    yield "Lattice.explain, 8 choices a word", written(lattice.explain)
    yield "Lattice.draw", written(lattice.draw)
    yield "Grammar.explain, a third as many words", written(grammar.explain, sentence)
    yield "Tree.draw", written(tree.draw)
    yield "Explanation, pickled and back", lambda: pickle.loads(pickle.dumps(plain.explain(words)))

    for model, name in (plain, "tags.hmm"), (dice, "dice.json"), (ngrams, "words.lm"), (lattice, "words.slf"):
        model.save(folder / name)
    plain.save(folder / "same.hmm")
    (folder / "rolls.txt").write_text(rolls, "utf-8")
    (folder / "tree.mrg").write_text(str(tree), "utf-8")
    for name, arguments in {
        "hmm explain": [folder / "tags.hmm", "--", *words],
        "hmm explain-class": ["-m", folder / "tags.hmm", "-m", folder / "same.hmm", "--", *words],
        "hmm draw": [folder / "dice.json", folder / "rolls.txt"],
        "lm explain": [folder / "words.lm", "--", *words],
        "lattice explain": [folder / "words.slf"],
        "lattice draw": [folder / "words.slf"],
        "grammar explain": [EXAMPLES / "grammars/telescope.pcfg", *sentence],
        "grammar draw": [folder / "tree.mrg"],
    }.items():
        yield name, [*LIKELIEST, *name.split(), "--to", "html", *arguments]
