"""Makes the data of the lattice benchmarks in the current folder: lattices, and a trigram for each tool."""

import lzma
import re
import subprocess
import tarfile
from collections.abc import Iterator
from pathlib import Path

from harness import SHARED
from lattice_pynini import read_slf

from likeliest import NgramModel

SPLITS = ("dev", "test", "clean")
_SHARED_RUN = 7
_WORD = re.compile(r"[a-z]+(?:['-][a-z]+)*")


def transcript_file(split: str, kind: str = "ref") -> Path:
    return SHARED / "data" / "lattices" / f"{split}.{kind}.txt"


def prepare() -> list[Path]:
    """Leaves `dev/`, `test/`, `clean/` and `books.lm`, and returns the lattices' files."""
    with tarfile.open(SHARED / "data" / "lattices" / "lattices.tar.xz") as archive:
        archive.extractall(filter="data")
    with Path("books.txt").open("w", encoding="utf-8") as text:
        text.writelines(_training_lines())
    NgramModel.train("books.txt", order=3).save("books.lm")
    return [file for split in SPLITS for file in sorted(Path(split).iterdir())]


def prepare_peers(files: list[Path], acoustic_scale: float) -> None:
    """Kaldi gets binary lattices whose acoustic scale is applied, and each peer a binary model."""
    model = NgramModel.load("books.lm")
    ids = {word: number for number, word in enumerate(["<eps>", *model.vocabulary])}
    Path("words.txt").write_text("".join(f"{word} {number}\n" for word, number in ids.items()), "utf-8")
    model.save("books.arpa")
    with Path("lattices.txt").open("w") as archive:
        for file in files:
            start, end, arcs = read_slf(file, ids)
            arcs.sort(key=lambda arc, start=start: arc[0] != start)
            lines = (f"{i} {j} {word} 0,{-acoustic_scale * score}," for i, j, word, score in arcs)
            print(file.stem, *lines, end, "", sep="\n", file=archive)
    with subprocess.Popen(
        ["arpa2fst", "--read-symbol-table=words.txt", "books.arpa", "G.fst"], stderr=subprocess.DEVNULL
    ):
        _number_words({word: str(number) for word, number in ids.items()})
        marks = [f"--bos-symbol={ids['<s>']}", f"--eos-symbol={ids['</s>']}", f"--unk-symbol={ids['<unk>']}"]
        for command in (
            ["arpa-to-const-arpa", *marks, "numbered.arpa", "books.carpa"],
            ["lattice-copy", "ark,t:lattices.txt", "ark:lattices.ark"],
        ):
            subprocess.run(command, check=True, capture_output=True)


def _number_words(ids: dict[str, str]) -> None:
    with Path("books.arpa").open(encoding="utf-8") as arpa, Path("numbered.arpa").open("w") as numbered:
        for line in arpa:
            if len(fields := line[:-1].split("\t")) > 1:
                fields[1] = " ".join(map(ids.__getitem__, fields[1].split()))
            numbered.write("\t".join(fields) + "\n")


def _runs(words: list[str]) -> Iterator[tuple[str, ...]]:
    return zip(*(words[skipped:] for skipped in range(_SHARED_RUN)), strict=False)


def _training_lines() -> Iterator[str]:
    """The books' words in lower case, less each line that shares seven words with a reference."""
    references = [line for split in SPLITS for line in transcript_file(split).read_text("utf-8").splitlines()]
    spoken = {run for line in references for run in _runs(line.split()[1:])}
    kept = removed = 0
    for part in sorted((SHARED / "data" / "text").glob("train.part*.txt.xz")):
        with lzma.open(part, "rt", encoding="utf-8") as lines:
            for line in lines:
                words = _WORD.findall(line.lower())
                if not spoken.isdisjoint(_runs(words)):
                    removed += 1
                elif words:
                    kept += len(words)
                    yield " ".join(words) + "\n"
    print(f"The trigram's text has {kept:,} words, without {removed} lines that overlap a reference.")
