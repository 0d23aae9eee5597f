"""Opens files for every reader and writer: compression, standard streams, and writes that are atomic."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, TypeAlias, cast

import xopen

from likeliest.errors import InputError, LikeliestError, OutputError

PathLike: TypeAlias = str | os.PathLike[str]

_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
# xopen picks among several libraries for each format, and each has an error class of its own.
_DAMAGE = ("error", "IsalError", "LZMAError", "ZstdError")


def plain_suffix(path: PathLike) -> str:
    """The suffix that names the format, in lower case: ".arpa" for `model.ARPA.gz`."""
    name = Path(os.fspath(path).lower())
    return (name.with_suffix("") if name.suffix in _COMPRESSED else name).suffix


def files_in(paths: PathLike | Iterable[PathLike]) -> list[str]:
    """The given files, each folder replaced by the visible files below it, `2` before `10`."""
    files = []
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        path = os.fspath(given)
        if path == "-" or not Path(path).is_dir():
            files.append(path)
            continue
        found = [str(file) for file in Path(path).rglob("*") if _is_data(file, Path(path))]
        if not found:
            raise InputError("this folder holds no files", "name the folder that holds the data", path)
        files += sorted(found, key=lambda name: (re.sub(r"\d+", lambda run: run[0].zfill(20), name), name))
    return files


def _is_data(file: Path, folder: Path) -> bool:
    hidden = any(part.startswith((".", "~$")) for part in file.relative_to(folder).parts)
    return not hidden and file.name not in ("Thumbs.db", "desktop.ini") and not file.is_dir()


@contextmanager
def reading(path: PathLike) -> Iterator[IO[bytes]]:
    """The bytes of a file, or of standard input for "-", decompressed. Failures become `InputError`."""
    try:
        with ExitStack() as stack:
            name = os.fspath(path)
            raw = sys.stdin.buffer if name == "-" else stack.enter_context(Path(name).open("rb"))
            stream = xopen.xopen(raw, "rb", threads=0)
            yield stream if stream is raw else stack.enter_context(stream)
    except LikeliestError:
        raise
    except Exception as error:
        if not isinstance(error, OSError | EOFError) and type(error).__name__ not in _DAMAGE:
            raise
        if reason := getattr(error, "strerror", None):
            raise InputError(f"cannot be read: {reason}", "check its name and permissions", path) from error
        raise InputError(f"the compressed data is damaged ({error})", "get a whole copy", path) from error


@contextmanager
def writing(path: PathLike) -> Iterator[IO[bytes]]:
    """A stream whose bytes become the file, compressed as its name says, when the block ends well.

    Until then they go to a neighbour, so a failure leaves the old file whole. "-" is standard output.
    """
    name = os.fspath(path)
    if name == "-":
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    suffix = Path(name).suffix.lower()
    try:
        with _replacing(Path(name)) as raw:
            if suffix not in _COMPRESSED:
                yield raw
                return
            with xopen.xopen(raw, "wb", threads=0, format=cast(Any, suffix[1:])) as stream:
                yield stream
    except (BrokenPipeError, LikeliestError):
        raise
    except OSError as error:
        raise OutputError(f"{name}: cannot be written: {error.strerror or error}") from error


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
        with path.open("wb") as device:  # A pipe or a device; a folder or a protected file fails here.
            yield device
        return
    target = path.resolve()
    partial = target.with_name(f".{target.name[:100]}.{os.urandom(6).hex()}.partial")
    try:
        with partial.open("xb") as stream:
            if replaces := target.exists():
                shutil.copymode(target, partial)
            yield stream
            if replaces:
                stream.flush()
                os.fsync(stream.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
