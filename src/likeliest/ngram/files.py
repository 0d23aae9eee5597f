"""Opens a model in either form, by its content, and saves it in the form that its name asks for."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from likeliest import _store
from likeliest._files import PathLike, plain_suffix, reading
from likeliest._kinds import ARPA, MODEL, kind_of
from likeliest.corpus.text import read_blocks
from likeliest.errors import InputError
from likeliest.ngram import storage
from likeliest.ngram.arpa import Dialect, read_arpa
from likeliest.ngram.arpa_lines import is_plain, raw_blocks
from likeliest.ngram.lexicon import Lexicon
from likeliest.ngram.listing import write_arpa
from likeliest.ngram.reading import Reading, encoded
from likeliest.ngram.selection import truncated
from likeliest.ngram.tables import Tables

_HEAD_BYTES = 8192


def is_arpa_name(path: PathLike) -> bool:
    return plain_suffix(path) == ".arpa" or os.fspath(path) == "-"


def save(path: PathLike, lexicon: Lexicon, tables: Tables, how: Reading) -> None:
    if is_arpa_name(path):
        write_arpa(path, lexicon, tables, how.preamble())
    else:
        storage.save(path, lexicon, tables, how)


def load(path: PathLike, encoding: str, dialect: Dialect) -> tuple[Lexicon, Tables, Reading]:
    try:
        with _twice_readable(path) as file:
            return _load(file, os.fspath(path), encoding, dialect)
    except InputError as error:
        # In other commands, --encoding is that of the text.
        cure = error.cure and error.cure.replace("with --encoding", "with `likeliest lm convert --encoding`")
        raise InputError(error.cause, cure, path, error.line) from None


def _load(path: PathLike, name: str, encoding: str, dialect: Dialect) -> tuple[Lexicon, Tables, Reading]:
    with reading(path) as stream:
        head = stream.read(_HEAD_BYTES)
        if (kind := kind_of(head)) == MODEL:
            with _store.loading(path, storage.FORMAT) as stored:
                lexicon, tables, how = storage.parts_of(stored)
            return lexicon, truncated(tables, dialect.highest_order), how
        if kind not in (None, ARPA):
            raise InputError(f"this is {kind}, not an n-gram model", "give an ARPA file or a saved model")
        decoded = (encoded(block.text) for block in read_blocks(path, encoding))
        blocks = raw_blocks(stream, head) if is_plain(head, encoding) else decoded
        return *read_arpa(blocks, name, dialect), Reading.from_preamble(head)


@contextmanager
def _twice_readable(path: PathLike) -> Iterator[PathLike]:
    """The file itself, or a copy of what comes through a pipe."""
    if os.fspath(path) != "-" and Path(path).is_file():
        yield path
        return
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        with reading(path) as source, Path(folder, "model").open("wb") as copy:
            shutil.copyfileobj(source, copy)
        yield copy.name
