"""The usual input is one random lattice of 20,000 arcs, or 1,000 tiny ones of 10 words with 3 choices each.

The model is a trigram of 100,000 random words.
"""

import random

from harness import LIKELIEST

from likeliest import Lattice, NgramModel, Tagger
from likeliest.evaluate.transcripts import read_transcripts, word_errors
from likeliest.evaluate.tuning import tune
from likeliest.lattice import write_lattices

WORDS = [f"w{int(3000 ** (n / 20_000))}" for n in range(20_000)]  # Zipf's law.


def random_arcs(draw, nodes):
    """Ten arcs leave each node, with four words between them. Every twentieth node is on all paths."""
    return [
        (node, min(node + draw.randint(1, 5), node // 20 * 20 + 20, nodes), word, draw.random() ** 8)
        for node in range(nodes)
        for word in draw.choices(draw.choices(WORDS, k=4), k=10)
    ]


def as_plf(arcs, nodes):
    rows = [[] for _ in range(nodes)]
    for source, target, word, weight in arcs:
        rows[source].append((word, round(weight - 1, 5), target - source))
    return repr(tuple(map(tuple, rows)))


def as_sphinx(arcs, nodes):
    lines = [
        "Frames 1",
        f"Nodes {nodes + 1}",
        *(f"{n} {WORDS[n * 77 % 20_000]} {n}" for n in range(nodes + 1)),
    ]
    lines += ["Initial 0", f"Final {nodes}", "Edges", *(f"{i} {j} {-int(1e4 * p)}" for i, j, _, p in arcs)]
    return "\n".join([*lines, "End"])


def one_lattice(draw, nodes, lm, folder):
    arcs = random_arcs(draw, nodes)
    lattice = Lattice.from_arcs(arcs)
    new, reference = lattice.scale, draw.choices(WORDS, k=20)  # A new lattice remembers no earlier pass.
    yield "from_arcs", lambda: Lattice.from_arcs(arcs)
    yield "arcs", lattice.arcs
    (folder / "plf").write_text(as_plf(arcs, nodes))
    (folder / "sphinx").write_text(as_sphinx(arcs, nodes))
    for format in ("slf", "kaldi", "openfst", "mesh"):
        lattice.save(folder / format, format=format)
        yield f"save {format}", lambda format=format: new().save(folder / f"new.{format}", format=format)
    for format in ("slf", "kaldi", "openfst", "mesh", "plf", "sphinx"):
        yield f"load {format}", lambda format=format: Lattice.load(folder / format)
    for method in ("best_path", "best_sentence", "mbr", "posteriors", "confidences", "confusion_network"):
        yield method, lambda method=method: getattr(new(), method)()
    yield "nbest 100", lambda: new().nbest(100)
    yield "prune", lambda: new().prune(5)
    yield "oracle", lambda: lattice.oracle(reference)
    yield "rescore, best_path", lambda: lattice.rescore(lm).best_path()
    yield "rescore, log_likelihood", lambda: lattice.rescore(lm).log_likelihood()
    for command in ("nbest", "posteriors", "network"):
        yield f"lattice {command}", [*LIKELIEST, "lattice", command, folder / "slf"]


def tiny_lattices(draw, count, lm, folder):
    rows = [
        [{word: draw.random() for word in draw.choices(WORDS, k=3)} for _ in range(10)] for _ in range(count)
    ]
    built = list(map(Lattice.from_choices, rows))
    yield "tiny: from_choices", lambda: list(map(Lattice.from_choices, rows))
    for objective in ("path", "sentence", "mbr"):
        yield f"tiny: decode_many {objective}", lambda goal=objective: Lattice.decode_many(built, goal, lm=lm)
    archive, files, true = folder / "tiny.ark", folder / "tiny", folder / "references"
    write_lattices(built, archive)
    yield "tiny: write_lattices", lambda: write_lattices(built, folder / "new.ark")
    yield "tiny: read an archive", lambda: list(Lattice.read(archive))
    named = list(Lattice.read(archive))
    files.mkdir()
    for lattice in named:
        lattice.save(files / f"{lattice.id}.slf")
    yield "tiny: read files", lambda: list(Lattice.read(files))
    guesses = {lattice.id: lattice.best_path().words for lattice in named}
    references = {
        lattice.id: [min(choices) for choices in row] for lattice, row in zip(named, rows, strict=True)
    }
    true.write_text("".join(f"{name} {' '.join(words)}\n" for name, words in references.items()))
    yield "tiny: read_transcripts", lambda: read_transcripts(true)
    yield "tiny: word_errors", lambda: word_errors(references, guesses)
    yield "tiny: tune", lambda: tune(named, references, lm)
    tagger = Tagger.train([[(word, word[-1]) for word in draw.choices(WORDS, k=10)] for _ in range(100)])
    yield "tiny: from_tagger", lambda: [Lattice.from_tagger(tagger, words) for words in references.values()]
    lattice, model = [*LIKELIEST, "lattice"], ["--lm", folder / "model"]
    yield "tiny: lattice decode --lm", [*lattice, "decode", files, *model]
    yield "tiny: lattice convert", [*lattice, "convert", archive]
    yield "tiny: lattice evaluate", [*lattice, "evaluate", true, archive]
    yield "tiny: lattice tune", [*lattice, "tune", true, archive]
    yield "tiny: lattice wer", [*lattice, "wer", true, true]


def jobs(scale, folder):
    draw = random.Random(scale)
    lm = NgramModel.train([draw.choices(WORDS, k=10) for _ in range(10_000)], order=3)
    lm.save(folder / "model")
    yield from one_lattice(draw, 2000 * scale or 3, lm, folder)
    yield from tiny_lattices(draw, 1000 * scale or 1, lm, folder)
