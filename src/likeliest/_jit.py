"""The one place that sets Numba's options.

Keep the constants that kernels read in files that import this module: `_code_cache` watches those.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numba.extending
from numba.core import event

from likeliest import _progress
from likeliest._code_cache import CodeCache

Function = TypeVar("Function", bound=Callable[..., Any])

# `parallel=True` breaks forked children, so kernels release the GIL and `_parallel` supplies the threads.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile on first call and keep the code on disk. Arithmetic is done exactly as written."""
    assert not function.__closure__, "the cache knows a kernel by its name"
    dispatcher = numba.njit(**_OPTIONS)(function)
    dispatcher._cache = CodeCache(function)
    return cast(Function, dispatcher)


def inline(function: Function) -> Function:
    """A helper that only kernels call. LLVM copies it into each caller."""
    return cast(Function, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


def borrowing(dispatcher: Function) -> Function:
    """Goes above `kernel` or `inline`. Code that allocates nothing need not count references to arrays."""
    getattr(dispatcher, "targetoptions", {})["_nrt"] = False
    return dispatcher


def holding(dispatcher: Function) -> Function:
    """Goes above `kernel`, which then keeps the GIL. That is quicker, and lets it read Python's objects."""
    getattr(dispatcher, "targetoptions", {})["nogil"] = False
    return dispatcher


def inlined(dispatcher: Function) -> Function:
    """Goes above `kernel`, which is then copied into the kernels that call it, as if it were `inline`."""
    getattr(dispatcher, "targetoptions", {})["forceinline"] = True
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


class _CompilingNotice(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        _progress.notice("Compiling for this machine. This takes some seconds, the first time only.")

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _CompilingNotice())
