"""Binary model files: versioned, checksummed, written atomically and memory-mapped.

The layout is safetensors': eight bytes of header length, a JSON header, then the arrays end to end. It is
written here, not by that library, because a model must stream to disk and be read without a copy.
"""

import io
import json
import math
import mmap
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import IO, Any, NamedTuple, Protocol

import numpy as np
import xxhash

from likeliest import limits
from likeliest._arrays import Array, frozen
from likeliest._files import PathLike, reading, writing
from likeliest._kinds import MODEL, kind_of
from likeliest._parallel import parallel_map
from likeliest.errors import InputError

_DTYPES = {f"{kind.upper()}{8 * size}": np.dtype(f"<{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)}
_DTYPES |= {"F32": np.dtype("<f4"), "F64": np.dtype("<f8"), "BOOL": np.dtype(bool)}
_DTYPE_NAMES = {dtype: name for name, dtype in _DTYPES.items()}
_ALIGNMENT = 64
_CHECKSUM_BLOCK = 2**24
# A smaller file is read. A map holds its file open, and Windows cannot replace a file that is mapped.
_MAPPED_FROM = 2**23


class Format(NamedTuple):
    """A kind of model, named as a message would name it, and the newest version of its layout."""

    kind: str
    version: int

    def check_version(self, version: object) -> None:
        if not isinstance(version, int) or not 1 <= version <= self.version:
            cause = f"this {self.kind} has format version {version}, and we read up to {self.version}"
            raise InputError(cause, "upgrade likeliest")


class Stored(NamedTuple):
    version: int
    settings: dict[str, Any]
    arrays: dict[str, Array]


class Sliced(Protocol):
    """An array, or a flat one that is kept elsewhere and read a slice at a time."""

    @property
    def dtype(self) -> np.dtype[Any]: ...
    def __len__(self) -> int: ...
    def __getitem__(self, span: slice, /) -> Array: ...


def save(path: PathLike, format: Format, settings: Mapping[str, Any], arrays: Mapping[str, Sliced]) -> None:
    """Write JSON settings and named arrays. The same content always gives the same bytes."""
    # Widest first, so that every array is aligned with no padding, which safetensors forbids.
    names = sorted(arrays, key=lambda name: (-arrays[name].dtype.itemsize, name))
    contents = [np.ascontiguousarray(a) if isinstance(a := arrays[name], np.ndarray) else a for name in names]
    table, position = {}, 0
    for name, array in zip(names, contents, strict=True):
        shape = array.shape if isinstance(array, np.ndarray) else (len(array),)
        span = [position, position := position + math.prod(shape) * array.dtype.itemsize]
        table[name] = {"dtype": _DTYPE_NAMES[array.dtype], "shape": shape, "data_offsets": span}
    about = _json({"kind": format.kind, "version": format.version, "settings": settings})
    metadata = {"likeliest": about, "checksum": _checksum(about, table, contents)}
    header = json.dumps({"__metadata__": metadata, **table}, separators=(",", ":")).encode()
    header += b" " * (-(8 + len(header)) % _ALIGNMENT)
    with writing(path) as stream:
        stream.write(len(header).to_bytes(8, "little") + header)
        for block in _blocks(contents):
            stream.write(block)


@contextmanager
def loading(path: PathLike, format: Format) -> Iterator[Stored]:
    """The verified content of a model file, with read-only arrays that map it if it is large.

    Build and validate the model inside the block: a missing or misshapen part is reported as damage.
    """
    with reading(path) as stream:
        content = _mapped(stream)
    try:
        yield _parse(content, format)
    except InputError as error:
        raise error.at(path) from None
    except (KeyError, IndexError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise damaged(f"{type(error).__name__}: {error}").at(path) from error


def damaged(detail: str) -> InputError:
    return InputError(f"the model file is damaged ({detail})", "copy it or train it again")


def _mapped(stream: IO[bytes]) -> bytes | mmap.mmap:
    on_disk = isinstance(stream, io.BufferedReader) and isinstance(stream.raw, io.FileIO)
    if on_disk and os.fstat(stream.fileno()).st_size >= _MAPPED_FROM:
        return mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
    return stream.read()


def _parse(content: bytes | mmap.mmap, format: Format) -> Stored:
    if (kind := kind_of(content[:8192])) != MODEL:
        found = f"is {kind}, not" if kind else "is not" if len(content) else "is empty, so it is not"
        raise InputError(f"this {found} a saved {format.kind}", "give a file that training wrote")
    start = 8 + int.from_bytes(content[:8], "little")
    if start > min(len(content), limits.MODEL_HEADER_BYTES):
        raise damaged("its header is cut short")
    table = json.loads(content[8:start])
    metadata = table.pop("__metadata__")
    if (size := start + max((at["data_offsets"][1] for at in table.values()), default=0)) != len(content):
        raise damaged(f"it has {len(content):,} bytes and should have {size:,}")
    arrays = {name: _view(content, start, entry) for name, entry in table.items()}
    if _checksum(metadata["likeliest"], table, list(arrays.values())) != metadata["checksum"]:
        raise damaged("its checksum does not match")
    about = json.loads(metadata["likeliest"])
    if about["kind"] != format.kind:
        raise InputError(f"this is a saved {about['kind']}", f"give a saved {format.kind}")
    format.check_version(about["version"])
    return Stored(about["version"], about["settings"], arrays)


def _view(content: bytes | mmap.mmap, start: int, entry: dict[str, Any]) -> Array:
    dtype, shape, first = _DTYPES[entry["dtype"]], entry["shape"], start + entry["data_offsets"][0]
    if not 0 <= math.prod(shape) <= len(content):
        raise damaged("an array is larger than the file")
    return frozen(np.frombuffer(content, dtype, math.prod(shape), first).reshape(shape))


def _checksum(about: str, table: Mapping[str, Any], arrays: Sequence[Sliced]) -> str:
    """A hash of the header and of the hashes of fixed blocks, which can be taken in any order."""
    # Threads would each hold blocks that had to be read.
    mapped: Any = parallel_map if all(isinstance(array, np.ndarray) for array in arrays) else map
    blocks = _blocks(arrays)
    digests = b"".join(mapped(xxhash.xxh3_64_digest, list(blocks) if mapped is parallel_map else blocks))
    return xxhash.xxh3_64_hexdigest((about + _json(table)).encode() + digests)


def _blocks(arrays: Sequence[Sliced]) -> Iterator[memoryview]:
    for array in arrays:
        flat = array.reshape(-1) if isinstance(array, np.ndarray) else array
        step = _CHECKSUM_BLOCK // array.dtype.itemsize
        for first in range(0, len(flat), step):
            yield flat[first : first + step].view(np.uint8).data


def _json(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"), allow_nan=False)
