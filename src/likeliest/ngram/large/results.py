"""A trained model, in memory or in files, on its way to the user."""

import mmap
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, NamedTuple

import numpy as np

from likeliest import _progress
from likeliest._arrays import Array, Integers, frozen
from likeliest._files import PathLike
from likeliest.ngram import files, storage
from likeliest.ngram.large.columns import Column, discard
from likeliest.ngram.large.finishing import Arrays
from likeliest.ngram.lexicon import Lexicon
from likeliest.ngram.listing import Paging, has_weight, write_arpa
from likeliest.ngram.reading import Reading
from likeliest.ngram.tables import Tables
from likeliest.ngram.trie import Trie

_BLOCK = 2**20
_BATCHES_A_RELEASE = 16
"""About 10 MB of pages. Giving them back more often only makes threads wait for one another."""


class InMemory(NamedTuple):
    lexicon: Lexicon
    tables: Tables
    reading: Reading

    def parts(self) -> tuple[Lexicon, Tables, Reading]:
        return self.lexicon, self.tables.frozen(), self.reading

    def save(self, path: PathLike) -> None:
        files.save(path, *self.parts())


class OnDisk:
    """Either method uses up the files."""

    def __init__(
        self, folder: str, lexicon: Lexicon, arrays: Arrays, starts: Integers, reading: Reading
    ) -> None:
        self.folder, self.arrays, self.starts = folder, arrays, starts
        self.lexicon, self.reading = lexicon, reading
        self._maps: list[mmap.mmap] = []
        self._batches = count()

    def parts(self) -> tuple[Lexicon, Tables, Reading]:
        """The arrays map files without a name, which last as long as they do."""
        arrays = []
        for column in self.arrays:
            arrays.append(self._mapped((column[span] for span in _spans(column)), column.dtype))
            discard([column])
        words, first_child, directory, *numbers = arrays
        trie = Trie(words, first_child, directory, frozen(self.starts), 2**32 // len(self.lexicon))
        return self.lexicon, Tables(trie, *numbers), self.reading

    def save(self, path: PathLike) -> None:
        """Without ever holding much of the model."""
        if not files.is_arpa_name(path):
            sizes = np.diff(self.starts[1:]).tolist()
            with _progress.task("Writing"):
                storage.save_arrays(path, self.lexicon, sizes, self.arrays._asdict(), self.reading)
            return
        first_child, backoffs = self.arrays.first_child, self.arrays.backoffs
        marks = (
            has_weight(first_child[span.start : span.stop + 1], backoffs[span]) for span in _spans(backoffs)
        )
        paging = Paging(self._mapped(marks, np.dtype(bool)), self._release)
        lexicon, tables, reading = self.parts()
        write_arpa(path, lexicon, tables, reading.preamble(), paging=paging)
        self._maps.clear()

    def _mapped(self, blocks: Iterable[Array], dtype: np.dtype[Any]) -> Array:
        # Beside the folder, which Windows could not remove with a mapped file in it.
        with TemporaryFile(dir=Path(self.folder).parent) as file:
            for block in blocks:
                file.write(block.data)
            file.flush()
            self._maps.append(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        return frozen(np.frombuffer(self._maps[-1], dtype))

    def _release(self) -> None:
        if next(self._batches) % _BATCHES_A_RELEASE:
            return
        with suppress(AttributeError):  # Windows has no such call.
            for pages in self._maps:
                pages.madvise(mmap.MADV_DONTNEED)


def _spans(column: Column) -> Iterator[slice]:
    return (slice(start, start + _BLOCK) for start in range(0, len(column), _BLOCK))
