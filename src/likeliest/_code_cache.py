"""Keeps compiled kernels on disk, one file for each signature.

Numba's own cache misses a changed callee or constant in another file, lets processes that compile at once
swap its entries, is not read from a read-only folder, and loads all of the compiler first.
"""

import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core import caching, compiler, serialize
from numba.core.runtime import rtsys
from xxhash import xxh3_64, xxh3_64_digest, xxh3_64_hexdigest

from likeliest._files import writing

_UNUSABLE = (OSError, RuntimeError)  # The second is for a user with no home.


class CodeCache(caching.NullCache):  # type: ignore[misc]
    """What a Numba dispatcher asks for code. A file that cannot be read or written means compiling again."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__.removeprefix('likeliest.')}.{function.__name__}"

    def _path(self, signature: Any, codegen: Any) -> Path:
        key = repr((signature, codegen.magic_tuple(), numba.config.BOUNDSCHECK))
        return _folder() / f"{self._name}.{xxh3_64_hexdigest(key.encode())}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            content = self._path(signature, context.codegen()).read_bytes()
        except _UNUSABLE:
            return None
        if content[:8] != xxh3_64_digest(content[8:]):
            return None
        rtsys.initialize(context)
        found = compiler.CompileResult._rebuild(context, *pickle.loads(content[8:]))
        return found if found.signature.args == tuple(signature) else None  # Two types can share a name.

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # The code holds an address in this process.
            return
        content = serialize.dumps(result._reduce())
        with suppress(*_UNUSABLE):
            path = self._path(signature, result.codegen)
            path.parent.mkdir(parents=True, exist_ok=True)
            with writing(path) as stream:
                stream.write(xxh3_64_digest(content) + content)


@cache
def _folder() -> Path:
    """Named by the versions, and by every file that imports `_jit` or holds what kernels may read."""
    digest = xxh3_64(f"{numba.__version__} {sys.version}".encode())
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        if b"likeliest._jit" in (source := path.read_bytes()) or path.name in ("_jit.py", "limits.py"):
            digest.update(source)
    return Path(
        os.environ.get("LIKELIEST_CACHE") or platformdirs.user_cache_dir("likeliest"), digest.hexdigest()
    )
