"""Grammars. The usual input is 1,000 GUM trees to learn from, read, write or score, and 20 sentences of 10
to 25 words, or two pruned speech lattices, under those trees' grammar. Lists and samples have 100 results.
"""

import pickle
from functools import cache
from itertools import islice
from tempfile import TemporaryDirectory

from grammar import treebank, unpacked
from harness import LIKELIEST

from likeliest import Grammar, Lattice, Tree
from likeliest.corpus.brackets import as_trees, cleaned
from likeliest.evaluate.brackets import evaluate_brackets
from likeliest.grammar.sat import Reduction

TINY = "S -> S 'and' S [0.25] | 'this' [0.5] | 'that' [0.25]"


@cache
def data():
    with TemporaryDirectory() as folder:
        trees = list(as_trees(treebank("gum", folder) / "train"))
        speech = Lattice.read(unpacked("lattices/lattices.tar.xz", folder) / "clean", acoustic_scale=0.07)
        return trees, [lattice.prune(2) for lattice in speech]


def jobs(scale, folder):
    every, speech = data()
    trees, count, lattices = every[: 1000 * scale or 10], 100 * scale or 1, speech[: 2 * scale or 1]
    unseen = (cleaned(tree).words for tree in reversed(every))
    sentences = list(islice((words for words in unseen if 10 <= len(words) <= 25), 20 * scale or 1))
    gold, text, binary, stsg, out, slf, cnf = (
        folder / name for name in ("gold", "text", "dop", "dop.stsg", "out", "slf", "cnf")
    )
    gold.write_text("".join(f"{tree}\n" for tree in trees), "utf-8")
    text.write_text("".join(" ".join(words) + "\n" for words in sentences), "utf-8")
    slf.mkdir()
    for number, lattice in enumerate(lattices):
        lattice.save(slf / f"{number}.slf")
    formula = [
        [1 + i % 4, -1 - (i + 1) % 4, (-1) ** (i // 4) * (1 + (i + 2) % 4)] for i in range(3 * scale or 1)
    ]
    cnf.write_text("".join("{} {} {} 0\n".format(*clause) for clause in formula))

    def each(function, items):
        return lambda: list(map(function, items))

    yield "read trees", lambda: list(as_trees(gold))
    yield "write trees", each(str, trees)
    yield "Tree.from_string", each(Tree.from_string, gold.read_text("utf-8").split("\n")[:-1])
    yield "evaluate_brackets", lambda: evaluate_brackets(trees, trees)
    yield "train, pcfg", lambda: Grammar.train(trees, "pcfg")
    yield "train, dop", lambda: Grammar.train(trees)
    learned = Grammar.train(trees)
    learned.save(binary)
    yield "save", lambda: learned.save(out)
    yield "load", lambda: Grammar.load(binary)
    yield "pickle", lambda: pickle.loads(pickle.dumps(learned))
    usual = Grammar.train(every[:1000])
    usual.save(usual_file := folder / "usual")
    smaller = Grammar.train(trees[: len(trees) // 10])
    smaller.save(stsg)
    yield "save as text, a tenth", lambda: smaller.save(stsg)
    yield "load text, a tenth", lambda: Grammar.load(stsg)

    tiny = Grammar.from_string(TINY)
    yield "parse, three rules", each(tiny.parse, [["this", "and", "that"]] * count)
    yield "parse", each(usual.parse, sentences)
    for objective in ("brackets", "derivation", "parse"):
        yield f"parse_many, {objective}", lambda objective=objective: usual.parse_many(sentences, objective)
    for objective in ("parse", "sentence"):
        yield f"lattices, {objective}", lambda objective=objective: usual.parse_many(lattices, objective, 0.5)
    yield "log_likelihood_many", lambda: usual.log_likelihood_many(sentences)
    yield "posteriors", each(usual.posteriors, sentences)
    yield "decide", each(lambda words: usual.decide(words, "1e-50"), sentences)
    yield "log_probability", each(usual.log_probability, trees)
    yield "nbest", lambda: usual.nbest(sentences[0], count)
    yield "sample_parses", lambda: usual.sample_parses(sentences[0], count, seed=0)
    yield "sample_many", lambda: usual.sample_many(count, seed=0)
    yield "Reduction.solve", lambda: Reduction(formula).solve(2)

    commands = {
        "train": [gold, "-o", out],
        "parse": [usual_file, text],
        "parse --lattice": [usual_file, slf, "--objective", "parse", "--time-limit", 0.5],
        "nbest": [usual_file, text],
        "score --trees": [usual_file, gold],
        "sample": [usual_file, "-n", count, "--seed", 0],
        "evaluate": [gold, gold],
    }
    for name, arguments in commands.items():
        yield f"grammar {name}", [*LIKELIEST, "grammar", *name.split(), *arguments]
    yield "sat", [*LIKELIEST, "sat", cnf]
