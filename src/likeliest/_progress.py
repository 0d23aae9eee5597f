"""Progress of long work. Silent unless a command has found standard error to be a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_shown = False
_said: set[str] = set()


def show(on: bool) -> None:
    global _shown
    _shown = on


def notice(message: str) -> None:
    """Say something once."""
    if _shown and message not in _said:
        _said.add(message)
        print(message, file=sys.stderr, flush=True)


@contextmanager
def task(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """A bar that lasts as long as the block. Call what it yields with each amount of work done."""
    if not _shown:
        yield lambda _: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        bar = progress.add_task(escape(description), total=total)
        yield lambda amount: progress.advance(bar, amount)
