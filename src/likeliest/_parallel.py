"""Spreads calls of kernels, which release the GIL, over the machine's cores."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from itertools import pairwise
from typing import TypeVar

import numpy as np

from likeliest._arrays import Integers
from likeliest.errors import InputError, quoted

Item = TypeVar("Item")
Result = TypeVar("Result")

_worker = threading.local()
_most_threads = ContextVar("most_threads", default=2**30)

# A shorter piece of work is not worth waking a thread for; a longer one keeps Ctrl-C waiting.
_SHORTEST_NANOSECONDS = 2e5
_LONGEST_NANOSECONDS = 1e8


def thread_count() -> int:
    return min(_threads_wanted(), _most_threads.get())


@contextmanager
def at_most(threads: int) -> Iterator[None]:
    """Use no more threads than this, for work that must stay within some memory."""
    token = _most_threads.set(threads)
    try:
        yield
    finally:
        _most_threads.reset(token)


def _threads_wanted() -> int:
    """`LIKELIEST_THREADS`, or else the number of cores that this process may use."""
    if setting := os.environ.get("LIKELIEST_THREADS"):
        if not setting.isdecimal() or int(setting) < 1:
            raise InputError(f"LIKELIEST_THREADS is {quoted(setting)}", "set it to 1 or more")
        return int(setting)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """Keyed by process, because a forked child inherits the pool but not its threads."""
    return ThreadPoolExecutor(threads, "likeliest")


def is_cancelled() -> bool:
    """Whether this thread works for a `parallel_map` whose results are no longer wanted, as after Ctrl-C."""
    return hasattr(_worker, "stop") and _worker.stop.is_set()


def parallel_map(
    function: Callable[[Item], Result], items: Iterable[Item], ahead: int = 2
) -> Iterator[Result]:
    """Like `map`, on all cores: results in order, reading only `ahead` items ahead for each thread."""
    threads, stop = thread_count(), threading.Event()

    def call(item: Item) -> Result:
        _worker.stop = stop
        return function(item)

    if threads == 1 or hasattr(_worker, "stop") or (isinstance(items, list) and len(items) < 2):
        yield from map(function, items)
        return
    pool = _pool(threads, os.getpid())
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(call, item))
            if len(pending) > ahead * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        stop.set()
        wait([future for future in pending if not future.cancel()])


def over_batch(function: Callable[[int, int], Result], offsets: Integers, cost: float) -> list[Result]:
    """Call `function(first, last)` on runs of a flat batch's items that together cover it, on all cores.

    `cost` is roughly the nanoseconds that one element takes. Results must not depend on where runs end.
    """
    items, work = len(offsets) - 1, float(offsets[-1] - offsets[0]) * cost
    if items < 2 or work < 2 * _SHORTEST_NANOSECONDS:
        return [function(0, items)]
    threads = thread_count()
    wanted = min(4 * threads, work / _SHORTEST_NANOSECONDS) if threads > 1 else 1
    runs = int(max(wanted, work / _LONGEST_NANOSECONDS))
    cuts = np.searchsorted(offsets, np.linspace(offsets[0], offsets[-1], runs + 1)[1:-1].astype(np.int64))
    return list(parallel_map(lambda run: function(*run), list(pairwise(sorted({0, *cuts.tolist(), items})))))
