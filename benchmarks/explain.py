"""How long an HMM's explanation takes, from the start of the command to the written file.

python benchmarks/explain.py
"""

import tempfile
from pathlib import Path

from harness import LIKELIEST, SHARED, print_table, run_process

from likeliest import HMM

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
SENTENCE = "The old man said that they can fish in the river near the bank when it is not too cold ."
REPEATS = 3
FORMATS = {
    "text": [],
    "HTML": ["--to", "html"],
    "JSON": ["--json"],
    "JSON, decimals": ["--json", "--decimals"],
}


def commands(folder: Path) -> dict[str, list[object]]:
    treebank = SHARED / "data/tagged/en_ewt-ud-train.conllu.xz"
    smoothing = {"transition_smoothing": 1, "emission_smoothing": 0.1}
    HMM.train(EXAMPLES / "reports.txt", end_state=True).save(small := folder / "small.json")
    HMM.train(treebank, column="xpos", unknown=1).save(sparse := folder / "sparse.hmm")
    HMM.train(treebank, column="xpos", unknown=1, **smoothing).save(dense := folder / "dense.hmm")
    (dice := HMM.train(EXAMPLES / "casino.txt")).save(casino := folder / "casino.json")
    thrown = "".join(dice.sample(5000, seed=0).observations)
    return {
        "4 states, 4 words": [small, "people water the plants"],
        "49 tags, 21 words": [sparse, SENTENCE],
        "The same, smoothed": [dense, SENTENCE],
        "Smoothed, 210 words (rounded)": [dense, *[SENTENCE] * 10],
        "500 dice": [casino, thrown[:500]],
        "5,000 dice (rounded)": [casino, thrown],
    }


def seconds(command: list[object]) -> str:
    return f"{min(run_process([*LIKELIEST, 'hmm', 'explain', *command]).seconds for _ in range(REPEATS)):.2f}"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        rows = (
            [name, *(seconds([*command, *options]) for options in FORMATS.values())]
            for name, command in commands(Path(folder)).items()
        )
        print_table(["`hmm explain`, seconds", *FORMATS], rows)


if __name__ == "__main__":
    main()
