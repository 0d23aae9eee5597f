"""Arrays on disk, in pieces that different steps wrote.

They are read, not mapped, because mapped pages count as resident memory.
"""

import os
import shutil
import tempfile
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from likeliest._arrays import Array, Integers, offsets_from
from likeliest._files import PathLike
from likeliest.errors import OutputError


@dataclass(frozen=True)
class Column:
    """Elements `offsets[i]` to `offsets[i + 1]` are in the file `paths[i]`, from its element `places[i]`."""

    dtype: np.dtype[Any]
    paths: Sequence[str]
    places: Integers
    offsets: Integers

    def __len__(self) -> int:
        return int(self.offsets[-1])

    def __getitem__(self, span: slice) -> Array:
        start, stop, _ = span.indices(len(self))
        values = np.empty(stop - start, self.dtype)
        first, last = self.offsets.searchsorted(start, "right") - 1, self.offsets.searchsorted(stop)
        for i in range(first, last):
            low, high = max(start, self.offsets[i]), min(stop, self.offsets[i + 1])
            if low < high:
                _read(
                    self.paths[i], self.places[i] + low - self.offsets[i], values[low - start : high - start]
                )
        return values

    def at(self, index: int) -> int:
        return int(self[index : index + 1][0])

    def search(self, value: int) -> int:
        """The number of smaller elements, in a sorted column."""
        return bisect_left(range(len(self)), value, key=self.at)


def _read(path: str, place: int, values: Array) -> None:
    with Path(path).open("rb") as file:
        file.seek(place * values.itemsize)
        if file.readinto(values.data) != values.nbytes:
            raise OSError(f"{path} is cut short")


def written(folder: str, values: Array) -> Column:
    """Each file has a new name, so that two attempts at one step cannot meet."""
    path = Path(folder, os.urandom(10).hex())
    with path.open("xb") as file:
        file.write(np.ascontiguousarray(values).data)
    return Column(values.dtype, [str(path)], np.zeros(1, np.int64), offsets_from([len(values)]))


def chained(columns: Sequence[Column]) -> Column:
    """One or more columns of one type, end to end."""
    paths = list(chain.from_iterable(column.paths for column in columns))
    places = np.concatenate([column.places for column in columns])
    lengths = np.concatenate([np.diff(column.offsets) for column in columns])
    return Column(columns[0].dtype, paths, places, offsets_from(lengths))


def dealt(sent: Sequence[Column], cuts: Sequence[Integers]) -> list[Column]:
    """What each receiver j gets: from every sender i, the elements `cuts[i][j]` to `cuts[i][j + 1]`.

    Each sent column is one file. Nothing is copied.
    """
    paths, table = [column.paths[0] for column in sent], np.array(cuts, np.int64).T
    return [
        Column(sent[0].dtype, paths, table[j], offsets_from(table[j + 1] - table[j]))
        for j in range(len(table) - 1)
    ]


def returned(answers: Sequence[Column], questions: Sequence[Column]) -> list[Column]:
    """Deal back an answer to each element that was dealt, so senders get them in the order they asked."""
    return dealt(answers, [column.offsets for column in questions])


def discard(columns: Iterable[Column]) -> None:
    for path in {path for column in columns for path in column.paths}:
        Path(path).unlink(missing_ok=True)


@contextmanager
def scratch_folder(parent: PathLike | None) -> Iterator[str]:
    """A new folder, which is removed however the block ends."""
    place = Path(tempfile.gettempdir() if parent is None else parent).resolve()
    folder = place / f".likeliest-{os.urandom(6).hex()}"
    try:
        folder.mkdir(0o700)
        yield str(folder)
    except (OutputError, BrokenPipeError):
        raise
    except OSError as error:
        cause = f"{place}: cannot keep temporary files here: {error.strerror or error}"
        raise OutputError(f"{cause}; name another folder with --temp-dir") from error
    finally:
        # Under another name, steps that are still running on a cluster can add nothing to it.
        with suppress(OSError):
            folder = folder.rename(folder.with_name(f"{folder.name}.old"))
        shutil.rmtree(folder, ignore_errors=True)
