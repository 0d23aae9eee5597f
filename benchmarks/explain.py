"""How long an explanation takes, from the start of the command to the written file.

python benchmarks/explain.py
"""

import tempfile
from pathlib import Path

from harness import LIKELIEST, SHARED, print_table, run_process

from likeliest import HMM, NgramModel

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
SENTENCE = "The old man said that they can fish in the river near the bank when it is not too cold ."
REPEATS = 2


def commands(folder: Path) -> dict[str, list[object]]:
    treebank = SHARED / "data/tagged/en_ewt-ud-train.conllu.xz"
    smoothing = {"transition_smoothing": 1, "emission_smoothing": 0.1}
    HMM.train(EXAMPLES / "reports.txt", end_state=True).save(small := folder / "small.json")
    HMM.train(treebank, column="xpos", unknown=1).save(sparse := folder / "sparse.hmm")
    HMM.train(treebank, column="xpos", unknown=1, **smoothing).save(dense := folder / "dense.hmm")
    (dice := HMM.train(EXAMPLES / "casino.txt")).save(casino := folder / "casino.json")
    (rolls := folder / "rolls.txt").write_text(thrown := "".join(dice.sample(10**6, seed=0).observations))
    NgramModel.train(EXAMPLES / "text.txt").save(words := folder / "words.lm")
    scope = EXAMPLES / "grammars/scope.stsg"
    lattice = SHARED / "conformance/lattice/real/533-1066-0006.slf.gz"
    return {
        "HMM, 4 states, 4 words": ["hmm", "explain", small, "people water the plants"],
        "HMM, 49 tags, 21 words": ["hmm", "explain", sparse, SENTENCE],
        "The same, smoothed": ["hmm", "explain", dense, SENTENCE],
        "Smoothed, 210 words (rounded)": ["hmm", "explain", dense, *[SENTENCE] * 10],
        "500 dice": ["hmm", "explain", casino, thrown[:500]],
        "5,000 dice (rounded)": ["hmm", "explain", casino, thrown[:5000]],
        "Plot of a million dice": ["hmm", "draw", casino, rolls],
        "N-gram model, 21 words": ["lm", "explain", words, SENTENCE],
        "Lattice of 834 arcs": ["lattice", "explain", lattice, "--acoustic-scale", 0.08],
        "Grammar of 8 trees, 4 words": ["grammar", "explain", scope, "old men and women"],
    }


def seconds(command: list[object]) -> str:
    return f"{min(run_process([*LIKELIEST, *command]).seconds for _ in range(REPEATS)):.2f}"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        formats = ("text", "html", "json")
        rows = (
            [name, *(seconds([*command, "--to", format]) for format in formats)]
            for name, command in commands(Path(folder)).items()
        )
        print_table(["input", *formats], rows, "Seconds for the whole command")


if __name__ == "__main__":
    main()
