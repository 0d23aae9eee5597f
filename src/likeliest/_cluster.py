"""Runs work on Dask Distributed, which is optional, and so is imported only once a cluster is named.

Dask runs a lost worker's tasks again on another. Work must therefore be safe to repeat.
"""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from likeliest import _progress
from likeliest.errors import InputError, LikeliestError, quoted

Item = TypeVar("Item")
Result = TypeVar("Result")

CONNECT_SECONDS = 10
WORKERLESS_SECONDS = 60
"""How long a cluster may be without workers before its work is given up."""

_POLL_SECONDS = 1
_USUAL_WORKER_BYTES = 2**32
_WORKER_SHARE = 0.5
"""Dask pauses a worker at 80% of its limit, and the worker itself needs some."""


class ClusterError(LikeliestError):
    """The cluster cannot finish the work."""


@contextmanager
def connected(address: str | None) -> Iterator[Any]:
    """A client of the scheduler at an address, or None if there is no address."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask", "run pip install 'likeliest[cluster]'") from None
    cure = "give the address that `dask scheduler` prints"
    if not address.strip():  # Dask would start a cluster of its own.
        raise InputError("the scheduler's address is empty", cure)
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"no Dask scheduler answers at {quoted(address)} ({error})", cure) from error
    try:
        yield client
    finally:
        with suppress(OSError):
            client.close()


def capacity(client: Any, most_bytes: int | None) -> tuple[int, int]:
    """The threads of all the workers, and the memory that a task may use on any of them."""
    _await_workers(client)
    workers = client.scheduler_info(n_workers=-1)["workers"].values()
    limits = [worker["memory_limit"] or most_bytes or _USUAL_WORKER_BYTES for worker in workers]
    rooms = [
        min(limit, most_bytes or limit) / worker["nthreads"]
        for limit, worker in zip(limits, workers, strict=True)
    ]
    return max(sum(worker["nthreads"] for worker in workers), 1), int(_WORKER_SHARE * min(rooms, default=0))


def require_shared(client: Any, folder: str) -> None:
    _await_workers(client)
    answers = client.run(Path(folder).is_dir, on_error="ignore")
    if blind := [worker for worker, sees in answers.items() if not sees]:
        cure = "give --temp-dir a folder that all the machines have under the same name"
        raise InputError(f"the worker {blind[0]} does not share this folder", cure, Path(folder).parent)


def run_all(
    client: Any, steps: Sequence[Callable[[], Result]], advance: Callable[[float], None]
) -> list[Result]:
    results = []
    for result in _in_order(client, ((step,) for step in steps), len(steps)):
        results.append(result)
        advance(1)
    return results


def spread(
    client: Any, model: Any, function: Callable[..., Result], items: Iterable[Any], *shared: Any
) -> Iterator[Result]:
    """`function(model, *shared, item)` for each item, in order. The model goes to each worker once."""
    threads = _await_workers(client)
    with _reporting():
        [copy] = client.scatter([model], broadcast=True, hash=False)
    # Inside a `partial`, Dask does not search an item for tasks of its own.
    calls = ((partial(_on_model, function, (*shared, item)), copy) for item in items)
    try:
        yield from _in_order(client, calls, 4 * threads)
    finally:
        copy.release()


def runs_of(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Several items to a task, since each task costs the scheduler about a millisecond."""
    remaining = iter(items)
    while run := list(islice(remaining, size)):
        yield run


def _on_model(function: Callable[..., Result], arguments: tuple[Any, ...], model: Any) -> Result:
    return function(model, *arguments)


def _in_order(client: Any, calls: Iterable[tuple[Any, ...]], ahead: int) -> Iterator[Any]:
    pending: deque[Any] = deque()
    try:
        for call in calls:
            with _reporting():
                pending.append(client.submit(*call, pure=False))
            if len(pending) > ahead:
                yield _result(client, pending.popleft())
        while pending:
            yield _result(client, pending.popleft())
    finally:
        for future in pending:
            future.release()


def _result(client: Any, future: Any) -> Any:
    with _reporting():
        while True:
            with suppress(TimeoutError):
                return future.result(_POLL_SECONDS)
            if future.done():
                return future.result()
            _await_workers(client)


def _await_workers(client: Any) -> int:
    """The number of their threads, once there are any. Dask itself would wait for ever."""
    deadline = time.monotonic() + WORKERLESS_SECONDS
    with _reporting():
        while not (threads := sum(client.nthreads().values())):
            if time.monotonic() > deadline:
                raise ClusterError(
                    f"the cluster has had no workers for {WORKERLESS_SECONDS} s; run `dask worker`"
                )
            _progress.notice("Waiting for a worker to join the cluster.")
            time.sleep(0.1)
    return int(threads)


@contextmanager
def _reporting() -> Iterator[None]:
    from distributed import KilledWorker
    from distributed.client import ClosedClientError
    from distributed.comm import CommClosedError

    try:
        yield
    except KilledWorker as error:
        raise ClusterError(
            "one step ended several workers; give them more memory, or lower --memory"
        ) from error
    except (CancelledError, CommClosedError, ClosedClientError) as error:
        raise ClusterError("the scheduler, or every worker with the model, was lost; run it again") from error
