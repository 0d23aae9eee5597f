"""Keeps the memory of a batch that is rescored from growing with the number of cores."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from likeliest import limits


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
