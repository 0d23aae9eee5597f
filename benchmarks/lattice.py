"""Word error rates on speech lattices, and speed beside pynini and Kaldi, whose programs must be on PATH.

    python benchmarks/lattice.py

It needs about 2 GB of temporary files.
"""

import contextlib
import statistics
import sys
import tempfile
import time
from pathlib import Path

from harness import LIKELIEST, Usage, duration, print_table, run_process
from lattice_data import SPLITS, prepare, prepare_peers, transcript_file

from likeliest import Lattice, NgramModel
from likeliest.evaluate.transcripts import WordErrors, read_transcripts, word_errors
from likeliest.evaluate.tuning import tune

ACOUSTIC_SCALE, WORD_PENALTY = 0.07, 1.5
PYNINI = Path(__file__).resolve().with_name("lattice_pynini.py")
OPTIONS = ["--lm", "books.lm", "--acoustic-scale", ACOUSTIC_SCALE, "--word-penalty", WORD_PENALTY]
OURS = {
    "path": ["decode"],
    "nbest": ["nbest", "-n", 100],
    "mbr": ["decode", "--objective", "mbr"],
    "sentence": ["decode", "--objective", "sentence"],
}
# Kaldi's rescoring determinises, which does not end on some of these lattices unless they are pruned first.
KALDI = {
    "prune": "lattice-determinize-pruned --beam=12 ark:lattices.ark ark:pruned.ark",
    "rescore": "lattice-lmrescore-const-arpa ark:pruned.ark books.carpa ark:- "
    f"| lattice-add-penalty --word-ins-penalty={WORD_PENALTY} ark:- ark:rescored.ark",
    "path": "lattice-best-path ark:rescored.ark ark,t:kaldi.path.txt",
    "nbest": "lattice-to-nbest --n=100 ark:rescored.ark ark:/dev/null",
    "mbr": "lattice-mbr-decode ark:rescored.ark ark,t:kaldi.mbr.txt",
}


def accuracy() -> None:
    model = NgramModel.load("books.lm")
    lattices = {split: list(Lattice.read(split)) for split in SPLITS}
    references = {split: read_transcripts(transcript_file(split)) for split in SPLITS}

    def row(name: str, scales: str, transcripts: dict) -> list[str]:
        errors = [word_errors(references[split], transcripts[split]) for split in SPLITS]
        return [
            name,
            scales,
            *(f"{part.word_error_rate:.2%}" for part in [*errors, sum(errors, WordErrors())]),
        ]

    rows = [
        row(
            "the recogniser's own",
            "",
            {split: read_transcripts(transcript_file(split, "hyp")) for split in SPLITS},
        )
    ]
    for objective in ("path", "sentence", "mbr"):
        scales, transcripts = tune(lattices["dev"], references["dev"], model, objective).scales, {}
        for split, group in lattices.items():
            found = Lattice.decode_many([lattice.scale(*scales) for lattice in group], objective, lm=model)
            transcripts[split] = {lattice.id: best.words for lattice, best in zip(group, found, strict=True)}
        rows.append(row(f"`{objective}`", ", ".join(f"{value:g}" for value in scales), transcripts))
    nearest = {
        split: {lattice.id: lattice.oracle(references[split][lattice.id]).words for lattice in group}
        for split, group in lattices.items()
    }
    headings = ["objective", "acoustic scale, LM scale, penalty", *SPLITS, "all"]
    print_table(headings, [*rows, row("oracle", "", nearest)], "Word error rates, with scales tuned on dev")


def command_usage(task: str, threads: str) -> Usage:
    """The better of two runs, of which the first may compile."""
    command = [*LIKELIEST, "lattice", *OURS[task], *SPLITS, *OPTIONS]
    environment = {"LIKELIEST_THREADS": threads}
    return min(run_process(command, stdout=f"ours.{task}.txt", environment=environment) for _ in range(2))


def same_answers(task: str) -> int:
    """On how many lattices we and Kaldi chose the same words."""
    numbers = dict(map(str.split, Path("words.txt").read_text("utf-8").splitlines()))
    ours, theirs = (read_transcripts(f"{tool}.{task}.txt") for tool in ("ours", "kaldi"))
    return sum(
        [numbers.get(word, numbers["<unk>"]) for word in ours[name]] == theirs[name] for name in theirs
    )


def whole_commands(kaldi: dict[str, float], files: list[Path]) -> None:
    pynini = run_process([sys.executable, PYNINI, "G.fst", "words.txt", ACOUSTIC_SCALE, WORD_PENALTY, *files])
    rows = []
    for task in OURS:
        one, every = command_usage(task, "1"), command_usage(task, "")
        ours = [f"`{task}`", duration(one.seconds), duration(every.seconds), f"{every.megabytes:.0f}"]
        peers = {"pynini": pynini.seconds} if task == "path" else {}
        if task in kaldi:
            peers["Kaldi"] = kaldi["prune"] + kaldi["rescore"] + kaldi[task]
            peers["Kaldi, pruning not counted"] = kaldi["rescore"] + kaldi[task]
        for peer, seconds in peers.items():
            rows.append(
                [*ours, peer, duration(seconds), *(f"{seconds / us.seconds:.1f}x" for us in (one, every))]
            )
        rows += [[*ours, "", "", "", ""]] * (not peers)
    headings = [
        "task",
        "one core",
        "all cores",
        "MB",
        "peer",
        "its time",
        "speed, one core",
        "speed, all cores",
    ]
    print_table(headings, rows, f"Whole commands: read {len(files)} lattices, rescore and decode")
    print(
        f"\nThe same words as Kaldi: {same_answers('path')} best paths, and {same_answers('mbr')} by `mbr`."
    )


def after_rescoring(kaldi: dict[str, float], files: list[Path]) -> None:
    model, work = (
        NgramModel.load("books.lm"),
        {"nbest": lambda lattice: lattice.nbest(100), "mbr": Lattice.mbr},
    )
    work["sentence"] = lambda lattice: lattice.best_sentence(time_limit=1).proved
    seconds, proved, arcs = {name: [] for name in work}, [], []
    for file in [files[0], *files]:  # The first loads the kernels, and is not counted.
        rescored = Lattice.load(file).rescore(model)
        arcs.append(rescored.arc_count)
        for name, function in work.items():
            start = time.perf_counter()
            found = function(rescored.scale(ACOUSTIC_SCALE, 1, WORD_PENALTY))
            seconds[name].append(time.perf_counter() - start)
        proved.append(found and seconds["sentence"][-1] <= 1)
    totals, searches = {name: sum(seconds[name][1:]) for name in ("nbest", "mbr")}, seconds["sentence"][1:]
    rows = [
        [f"`{name}`", duration(ours), duration(kaldi[name]), f"{kaldi[name] / ours:.1f}x"]
        for name, ours in totals.items()
    ]
    title = f"After rescoring, on one core, with all {sum(arcs[1:]):,} arcs made"
    print_table(["task", "time", "Kaldi", "speed"], rows, title)
    print(f"\nLikeliest sentences proved within 1 s: {sum(proved[1:])} of {len(files)},", end=" ")
    print(f"in a median of {duration(statistics.median(searches))} and {duration(max(searches))} at most.")


def speed(files: list[Path]) -> None:
    kaldi = {name: run_process(["sh", "-c", command]).seconds for name, command in KALDI.items()}
    whole_commands(kaldi, files)
    after_rescoring(kaldi, files)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        files = prepare()
        accuracy()
        prepare_peers(files, ACOUSTIC_SCALE)
        speed(files)


if __name__ == "__main__":
    main()
