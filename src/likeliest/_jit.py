"""The one place that sets Numba's options.

Numba's disk cache does not notice a changed callee or constant in another file, so ours is named by a
hash of every file that imports this module. Keep the constants that kernels read in such files.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numba.extending
import platformdirs
import xxhash
from numba.core import caching, event
from numba.core.runtime import rtsys

from likeliest import _progress

Function = TypeVar("Function", bound=Callable[..., Any])

# `parallel=True` breaks forked children, so kernels release the GIL and `_parallel` supplies the threads.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile on first call and keep the code on disk. Arithmetic is done exactly as written."""
    return _cached(numba.njit(**_OPTIONS)(function))  # type: ignore[no-any-return]


def inline(function: Function) -> Function:
    """A helper that only kernels call. LLVM copies it into each caller."""
    return cast(Function, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


def borrowing(dispatcher: Function) -> Function:
    """Goes above `kernel` or `inline`. Code that allocates nothing need not count references to arrays."""
    getattr(dispatcher, "targetoptions", {})["_nrt"] = False
    return dispatcher


def same_types(function: Function) -> Function:
    """For a kernel whose caller vouches that the argument types never change: match them only once."""
    dispatcher, entry = cast(Any, function), None

    def call(*arguments: Any) -> Any:
        nonlocal entry
        if entry is None:
            entry = dispatcher.compile(tuple(map(numba.typeof, arguments)))
        return entry(*arguments)

    return function if numba.config.DISABLE_JIT else cast(Function, call)


def intrinsic(function: Callable[..., Any]) -> Callable[..., Any]:
    """A helper for kernels that gives its signature and writes its own LLVM instructions."""
    return cast(Callable[..., Any], numba.extending.intrinsic(function))


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """Loads code without first registering all that Numba can compile, which is a third of start-up."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            found = self._load_overload(signature, context)
            # Processes that compile at once can give one file to two signatures, and Numba would run it.
            return found if found and found.signature.args == tuple(signature) else None


def _cached(dispatcher: Any) -> Any:
    if numba.config.DISABLE_JIT or (folder := _cache_folder()) is None:
        return dispatcher
    # Numba reads the folder from its global settings, which the user's own kernels share.
    shared, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder
    try:
        dispatcher._cache = _Cache(dispatcher.py_func)
    finally:
        numba.config.CACHE_DIR = shared
    return dispatcher


@cache
def _cache_folder() -> str | None:
    """A writable folder for this version of the kernels, or None if there is none."""
    digest = xxhash.xxh3_64(numba.__version__.encode())
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        if b"likeliest._jit" in (source := path.read_bytes()) or path.name == "_jit.py":
            digest.update(source)
    root = os.environ.get("LIKELIEST_CACHE") or platformdirs.user_cache_dir("likeliest")
    folder = Path(root, digest.hexdigest())
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return str(folder) if os.access(folder, os.W_OK) else None


class _CompilingNotice(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        _progress.notice("Compiling for this machine. This takes some seconds, the first time only.")

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _CompilingNotice())
