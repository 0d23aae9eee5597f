"""Writes lattices to a file, in a format that is given or that the file's name suggests."""

import os
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import TYPE_CHECKING

from likeliest._files import PathLike, writing
from likeliest.errors import InputError, quoted
from likeliest.lattice.formats import fst_writing, mesh, slf
from likeliest.lattice.formats.symbols import Symbols, symbols_of
from likeliest.lattice.results import FRAME_SHIFT, WRITTEN_FORMATS, check_frame_shift, content_of
from likeliest.lattice.words import id_token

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
    check_frame_shift(frame_shift)
    with writing(path) as stream:
        for count, lattice in enumerate(lattices, 1):
            if format == "openfst" and count > 1:
                raise InputError("an OpenFst file holds one lattice", "write to a folder", path)
            try:
                for text in _texts(lattice, f"lattice-{count}", format, symbols, frame_shift):
                    stream.write(text)
            except UnicodeEncodeError:
                raise InputError("a word or an id is not valid Unicode", "rename it", path) from None


def _texts(
    lattice: "Lattice", unnamed: str, format: str, symbols: Symbols | None, shift: float
) -> Iterator[bytes]:
    content, name = content_of(lattice), lattice.id or unnamed
    if format == "slf":
        return slf.write(content, name)
    if format == "openfst":
        return fst_writing.write_openfst(content, symbols)
    if format == "kaldi":
        return fst_writing.write_kaldi(content, id_token(name), symbols, shift)
    return mesh.write(lattice.confusion_network(), id_token(name))
