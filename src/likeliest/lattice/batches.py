"""Spreads a batch of lattices over the cores, where that pays, and in bounded memory."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, groupby, islice
from typing import TypeVar

from likeliest import limits
from likeliest._parallel import parallel_map
from likeliest.errors import InputError, NoPathError

Item = TypeVar("Item")
Result = TypeVar("Result")

# Lattices differ a hundredfold in size, so a batch runs this many ahead on each core, or one would stall it.
_AHEAD = 8
# Work on fewer arcs than this is nearly all Python's, and threads would only fight for its lock.
_TINY_ARCS = 150


def over_lattices(
    work: Callable[[Item], Result], items: Iterable[Item], arcs: Callable[[Item], float]
) -> Iterator[Result]:
    """Like `map`. `arcs` says roughly how many an item has."""
    remaining = iter(items)
    runs = iter(lambda: list(islice(remaining, _AHEAD)), [])
    for is_tiny, alike in groupby(runs, lambda run: max(map(arcs, run)) < _TINY_ARCS):
        stretch = chain.from_iterable(alike)
        yield from map(work, stretch) if is_tiny else parallel_map(work, stretch, ahead=_AHEAD)


def without_errors(results: Iterable[Result]) -> Iterator[Result]:
    """Raises the first error among a batch's results, with its index."""
    for index, result in enumerate(results):
        if isinstance(result, NoPathError):
            raise NoPathError(f"lattice {index}: {result}", result.position)
        if isinstance(result, InputError):
            raise InputError(f"lattice {index}: {result.cause}", result.cure)
        yield result


class Admission:
    """Any two lattices may be worked on at once, and more while their arcs together are few."""

    def __init__(self) -> None:
        self._sizes: list[int] = []
        self._changed = threading.Condition()

    @contextmanager
    def of(self, arcs: int) -> Iterator[None]:
        """Wait for room for a lattice that has so many arcs before it is rescored."""
        with self._changed:
            self._changed.wait_for(
                lambda: len(self._sizes) < 2 or sum(self._sizes) + arcs <= limits.ARCS_RESCORED_AT_ONCE
            )
            self._sizes.append(arcs)
        try:
            yield
        finally:
            with self._changed:
                self._sizes.remove(arcs)
                self._changed.notify_all()
