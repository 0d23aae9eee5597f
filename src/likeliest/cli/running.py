"""What every program does around its work: UTF-8 streams, progress, warnings, errors and exit codes."""

import atexit
import gc
import io
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from likeliest import _progress
from likeliest.errors import LikeliestError, LikeliestWarning


@contextmanager
def running() -> Iterator[None]:
    """Turn our errors into a line on standard error and exit code 1."""
    gc.set_threshold(200_000)  # Batches make many short-lived lists, and a collection scans all Numba's heap.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # We have threads of our own, and its idle ones spin.
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    if threading.current_thread() is threading.main_thread():
        # Unwinding, where the default is to die, lets a half-written file be removed.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        # Windows has no hang-up, and under nohup it is ignored.
        if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
            signal.signal(signal.SIGHUP, signal.getsignal(signal.SIGTERM))
    _progress.show(sys.stderr.isatty())
    with warnings.catch_warnings():
        warnings.simplefilter("default", LikeliestWarning)
        warnings.showwarning = lambda message, *_, **__: click.echo(f"Warning: {message}", err=True)
        try:
            yield
            sys.stdout.flush()
        except BrokenPipeError:
            raise
        except LikeliestError as error:
            raise click.ClickException(str(error)) from error
        except MemoryError as error:
            raise click.ClickException("there is not enough memory for this input") from error
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or Python flushes it again.
            raise click.ClickException(f"cannot write the results: {error.strerror or error}") from error


class Program(click.Command):
    """A top-level command, whose work happens inside `running`."""

    def invoke(self, ctx: click.Context) -> Any:
        with running():
            return super().invoke(ctx)
