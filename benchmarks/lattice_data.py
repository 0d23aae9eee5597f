"""Unpacks the speech lattices and makes the trigram that the lattice benchmarks use, once, in a folder."""

import lzma
import re
import tarfile
from collections.abc import Iterator
from pathlib import Path

from harness import SHARED

SPLITS = ("dev", "test", "clean")
_SHARED_RUN = 7
_WORD = re.compile(r"[a-z]+(?:['-][a-z]+)*")


def reference_file(split: str) -> Path:
    return SHARED / "data" / "lattices" / f"{split}.ref.txt"


def prepare(folder: Path) -> None:
    """Leaves `dev/`, `test/`, `clean/`, `books.arpa` and `books.lm` in the folder."""
    from likeliest import NgramModel

    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "clean").is_dir():
        with tarfile.open(SHARED / "data" / "lattices" / "lattices.tar.xz") as archive:
            archive.extractall(folder, filter="data")
    if not (folder / "books.lm").exists():
        with (folder / "books.txt").open("w", encoding="utf-8") as text:
            text.writelines(_training_lines())
        model = NgramModel.train(folder / "books.txt", order=3)
        model.save(folder / "books.arpa")
        model.save(folder / "books.lm")
        (folder / "books.txt").unlink()


def _runs(words: list[str]) -> Iterator[tuple[str, ...]]:
    return zip(*(words[skipped:] for skipped in range(_SHARED_RUN)), strict=False)


def _training_lines() -> Iterator[str]:
    """The books' words in lower case, less each line that shares seven words with a reference."""
    references = [line for split in SPLITS for line in reference_file(split).read_text("utf-8").splitlines()]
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
    print(f"Training text: {kept:,} words, after removing {removed} lines that overlap a reference.")
