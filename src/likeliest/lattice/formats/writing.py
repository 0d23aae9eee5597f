"""Writes lattices to a file, in a format that is given or that the file's name suggests."""

import os
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import TYPE_CHECKING

from likeliest._files import PathLike, writing
from likeliest.errors import InputError, quoted
from likeliest.lattice.formats import fst_writing, mesh, slf
from likeliest.lattice.formats.symbols import Symbols, symbols_of
from likeliest.lattice.results import FRAME_SHIFT, WRITTEN_FORMATS, content_of

if TYPE_CHECKING:
    from likeliest.lattice.model import Lattice

_BY_SUFFIX = {".kaldi": "kaldi", ".ark": "kaldi", ".fst": "openfst", ".mesh": "mesh", ".plf": "plf"}
SUFFIXES = {"slf": ".slf", "kaldi": ".kaldi.txt", "openfst": ".fst.txt", "mesh": ".mesh"}


def format_for(path: PathLike, given: str | None) -> str:
    named = [
        _BY_SUFFIX[suffix] for suffix in PurePath(os.fspath(path).lower()).suffixes if suffix in _BY_SUFFIX
    ]
    format = given or (named[-1] if named else "slf")
    if format not in WRITTEN_FORMATS:
        raise InputError(
            f"lattices cannot be written as {quoted(format)}", f"choose from {', '.join(WRITTEN_FORMATS)}"
        )
    return format


def write_lattices(
    lattices: Iterable["Lattice"],
    path: PathLike,
    *,
    format: str | None = None,
    symbols: PathLike | Symbols | None = None,
    frame_shift: float = FRAME_SHIFT,
) -> None:
    """Write many lattices to one file.

    With symbols, Kaldi's and OpenFst's labels are numbers. An OpenFst file holds only one lattice.
    """
    format, symbols = format_for(path, format), symbols_of(symbols)
    with writing(path) as stream:
        for count, lattice in enumerate(lattices, 1):
            if format == "openfst" and count > 1:
                raise InputError("an OpenFst file holds one lattice", "write to a folder", path)
            for text in _texts(lattice, lattice.id or f"lattice-{count}", format, symbols, frame_shift):
                stream.write(text)


def _texts(
    lattice: "Lattice", name: str, format: str, symbols: Symbols | None, shift: float
) -> Iterator[bytes]:
    if format == "kaldi":
        return fst_writing.write_kaldi(content_of(lattice), name, symbols, shift)
    if format == "openfst":
        return fst_writing.write_openfst(content_of(lattice), symbols)
    return slf.write(content_of(lattice), name) if format == "slf" else mesh.write(lattice, name)
