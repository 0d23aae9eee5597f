"""Ends work that has run out of time or memory."""

import math
import time
from numbers import Real

from numba.core import event

from likeliest._parallel import is_cancelled
from likeliest.errors import InputError, quoted


class Exhausted(InputError):
    """A search catches this and answers with what it has. Anything else reports it."""


# Compiling must not use up the time limit of the first search.
_COMPILING = event.TimingListener()
event.register("numba:compile", _COMPILING)


def _now() -> float:
    return time.monotonic() - (_COMPILING.duration if _COMPILING.done else 0.0)


class Budget:
    def __init__(self, seconds: float | None = None) -> None:
        if seconds is not None and not (isinstance(seconds, Real) and seconds >= 0):
            raise InputError(f"the time limit is {quoted(seconds)}", "give a number of seconds from 0 up")
        self._deadline = _now() + (math.inf if seconds is None else seconds)

    @property
    def left(self) -> float:
        return max(0.0, self._deadline - _now())

    def check(self) -> None:
        if not self.left or is_cancelled():
            raise Exhausted("time ran out before there was any answer", "raise the time limit")


UNLIMITED = Budget()
