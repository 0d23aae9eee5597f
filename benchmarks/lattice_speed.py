"""Times lattice rescoring and decoding beside Kaldi, whose programs must be on PATH, and pynini.

    python benchmarks/lattice_speed.py FOLDER [--prepare]

The folder keeps the lattices and each tool's form of the trigram, about 1.5 GB. Making those is not timed.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

from harness import LIKELIEST, Usage, print_table, run_process
from lattice_data import SPLITS, prepare
from lattice_pynini import read_slf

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


def shell(command: str) -> None:
    subprocess.run(command, shell=True, check=True, capture_output=True)


def prepare_peers(files: list[Path]) -> None:
    """Kaldi gets binary lattices whose acoustic scale is applied, and each peer a binary model."""
    from likeliest import NgramModel

    if Path("G.fst").exists():
        return
    ids = {word: number for number, word in enumerate(["<eps>", *NgramModel.load("books.lm").vocabulary])}
    Path("words.txt").write_text("".join(f"{word} {number}\n" for word, number in ids.items()), "utf-8")
    with Path("books.arpa").open(encoding="utf-8") as arpa, Path("numbered.arpa").open("w") as numbered:
        for line in arpa:
            if len(fields := line.rstrip("\n").split("\t")) > 1:
                fields[1] = " ".join(str(ids[word]) for word in fields[1].split())
            print(*fields, sep="\t", file=numbered)
    with Path("lattices.txt").open("w") as archive:
        for file in files:
            start, end, arcs = read_slf(file, ids)
            arcs.sort(key=lambda arc, start=start: arc[0] != start)
            lines = (f"{i} {j} {word} 0,{-ACOUSTIC_SCALE * score}," for i, j, word, score in arcs)
            print(file.stem, *lines, end, "", sep="\n", file=archive)
    marks = f"--bos-symbol={ids['<s>']} --eos-symbol={ids['</s>']} --unk-symbol={ids['<unk>']}"
    shell(f"arpa-to-const-arpa {marks} numbered.arpa books.carpa && rm numbered.arpa")
    shell("lattice-copy ark,t:lattices.txt ark:lattices.ark")
    shell("arpa2fst --read-symbol-table=words.txt books.arpa G.fst")


def command_usage(task: str, threads: str = "") -> Usage:
    command = [*LIKELIEST, "lattice", *OURS[task], *SPLITS, *OPTIONS]
    environment = {"LIKELIEST_THREADS": threads}
    return min(run_process(command, stdout=f"ours.{task}.txt", environment=environment) for _ in range(2))


def same_answers(task: str) -> int:
    """On how many lattices we and Kaldi chose the same words."""
    numbers = dict(map(str.split, Path("words.txt").read_text("utf-8").splitlines()))
    ours = [line.split() for line in Path(f"ours.{task}.txt").read_text("utf-8").splitlines()]
    theirs = [line.split() for line in Path(f"kaldi.{task}.txt").read_text().splitlines()]
    return sum(
        [name, *(numbers.get(word, numbers["<unk>"]) for word in words)] in theirs for name, *words in ours
    )


def compare_commands(kaldi: dict[str, float], files: list[Path]) -> None:
    pynini = run_process(
        [sys.executable, PYNINI, "G.fst", "words.txt", ACOUSTIC_SCALE, WORD_PENALTY, *files],
        stdout="pynini.txt",
    )
    rows = []
    for task in OURS:
        one, every = command_usage(task, "1"), command_usage(task)
        ours = [task, f"{one.seconds:.2f}", f"{every.seconds:.2f}", f"{every.megabytes:.0f}"]
        peers = {"pynini": pynini.seconds} if task == "path" else {}
        if task in kaldi:
            peers["Kaldi"] = kaldi["prune"] + kaldi["rescore"] + kaldi[task]
            peers["Kaldi, pruning not counted"] = kaldi["rescore"] + kaldi[task]
        for peer, seconds in peers.items():
            rows.append(
                [*ours, peer, f"{seconds:.2f}", *(f"{seconds / us.seconds:.1f}x" for us in (one, every))]
            )
        rows += [[*ours, "", "", "", ""]] * (not peers)
    headings = ["task", "one core, s", "all cores, s", "MB", "peer", "peer, s", "one core", "all cores"]
    print_table(headings, rows, f"Whole commands: read {len(files)} lattices, rescore and decode")
    print(f"\nThe same words as Kaldi: {same_answers('path')} best paths, {same_answers('mbr')} by MBR.")


def stages(files: list[Path]) -> tuple[dict[str, float], list[float], int]:
    """Seconds on one core for what follows rescoring; each sentence search's seconds; how many it proved."""
    from likeliest import Lattice, NgramModel

    model = NgramModel.load("books.lm")
    work = {"nbest": lambda lattice: lattice.nbest(100), "mbr": Lattice.mbr}
    work["sentence"] = lambda lattice: lattice.best_sentence(time_limit=1)
    seconds, proved = {name: [] for name in work}, 0
    for file in [files[0], *files]:
        rescored = Lattice.load(file).rescore(model)
        for name, function in work.items():
            start = time.perf_counter()
            found = function(rescored.scale(ACOUSTIC_SCALE, 1, WORD_PENALTY))
            seconds[name].append(time.perf_counter() - start)
        proved += found.proved and seconds[name][-1] <= 1 and len(seconds[name]) > 1
    return {name: sum(times[1:]) for name, times in seconds.items()}, sorted(seconds["sentence"][1:]), proved


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--prepare", action="store_true", help="only make the data and compile the kernels")
    arguments = parser.parse_args()
    prepare(arguments.folder)
    os.chdir(arguments.folder)
    files = [file for split in SPLITS for file in sorted(Path(split).iterdir())]
    prepare_peers(files)
    for command in OURS.values():
        run_process([*LIKELIEST, "lattice", *command, files[0], *OPTIONS])
    if arguments.prepare:
        return
    kaldi = {name: run_process(["sh", "-c", command]).seconds for name, command in KALDI.items()}
    compare_commands(kaldi, files)
    seconds, searches, proved = stages(files)
    rows = [
        [name, f"{seconds[name]:.2f}", f"{kaldi[name]:.2f}", f"{kaldi[name] / seconds[name]:.1f}x"]
        for name in ("nbest", "mbr")
    ]
    print_table(["task", "seconds", "Kaldi, s", "speed"], rows, "After rescoring, on one core")
    print(f"\nSentences proved within 1 s: {proved} of {len(files)}", end="; ")
    print(f"median {searches[len(searches) // 2]:.3f} s, slowest {searches[-1]:.2f} s.")


if __name__ == "__main__":
    main()
