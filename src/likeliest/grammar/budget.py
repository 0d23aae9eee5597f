"""Ends work that has run out of time or memory."""

import math
import time
from numbers import Real

from likeliest._parallel import is_cancelled
from likeliest.errors import InputError, quoted


class Exhausted(InputError):
    """A search catches this and answers with what it has. Anything else reports it."""


class Budget:
    def __init__(self, seconds: float | None = None) -> None:
        if seconds is not None and not (isinstance(seconds, Real) and seconds >= 0):
            raise InputError(f"the time limit is {quoted(seconds)}", "give a number of seconds from 0 up")
        self._deadline = time.monotonic() + (math.inf if seconds is None else seconds)

    @property
    def left(self) -> float:
        return max(0.0, self._deadline - time.monotonic())

    def check(self) -> None:
        if not self.left or is_cancelled():
            raise Exhausted("time ran out")


UNLIMITED = Budget()
