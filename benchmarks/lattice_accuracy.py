"""Word error rates of each objective on the speech lattices, with scales that are tuned on dev.

python benchmarks/lattice_accuracy.py FOLDER
"""

import sys
from pathlib import Path

from harness import print_table
from lattice_data import SPLITS, prepare, reference_file

from likeliest import Lattice, NgramModel
from likeliest.evaluate.tuning import tune
from likeliest.evaluate.word_errors import WordErrors, read_transcripts, word_errors


def main(folder: Path) -> None:
    prepare(folder)
    model = NgramModel.load(folder / "books.lm")
    lattices = {split: list(Lattice.read(folder / split)) for split in SPLITS}
    references = {split: read_transcripts(reference_file(split)) for split in SPLITS}

    def row(name: str, scales: object, transcripts: dict) -> list[object]:
        errors = [word_errors(references[split], transcripts[split]) for split in SPLITS]
        return [
            name,
            scales,
            *(f"{100 * part.word_error_rate:.2f}" for part in [*errors, sum(errors, WordErrors())]),
        ]

    first_pass = {
        split: read_transcripts(reference_file(split).with_name(f"{split}.hyp.txt")) for split in SPLITS
    }
    rows = [row("the recogniser's own", "", first_pass)]
    for objective in ("path", "sentence", "mbr"):
        scales, transcripts = tune(lattices["dev"], references["dev"], model, objective).scales, {}
        for split, group in lattices.items():
            found = Lattice.decode_many([lattice.scale(*scales) for lattice in group], objective, lm=model)
            transcripts[split] = {lattice.id: best.words for lattice, best in zip(group, found, strict=True)}
        rows.append(row(objective, ", ".join(f"{value:g}" for value in scales), transcripts))
    nearest = {
        split: {lattice.id: lattice.oracle(references[split][lattice.id]).words for lattice in group}
        for split, group in lattices.items()
    }
    rows.append(row("oracle", "", nearest))
    print_table(
        ["objective", "acoustic scale, LM scale, penalty", *SPLITS, "all"], rows, "Word error rate, %"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
