"""What can go wrong, and how it is reported."""

import os
from numbers import Integral

from likeliest import limits


class LikeliestError(Exception):
    """The base of every error that this package raises on purpose."""


class InputError(LikeliestError, ValueError):
    """A file, model or argument cannot be used. The message gives file, line, cause and cure."""

    def __init__(
        self,
        cause: str,
        cure: str | None = None,
        path: str | os.PathLike[str] | None = None,
        line: int | None = None,
    ) -> None:
        super().__init__(cause)
        self.cause, self.cure, self.line = cause, cure, line
        self.path = None if path is None else os.fspath(path)

    def at(self, path: str | os.PathLike[str] | None, line: int | None = None) -> "InputError":
        """The same error, placed in a file unless it has a place already."""
        return InputError(self.cause, self.cure, self.path or path, self.line or line)

    def __str__(self) -> str:
        name = "standard input" if self.path == "-" else self.path
        place = ", ".join(filter(None, [name, f"line {self.line}" if self.line else None]))
        return (f"{place}: " if place else "") + self.cause + (f"; {self.cure}" if self.cure else "")


class OutputError(LikeliestError, OSError):
    """A file could not be written. A file that had the name before is unchanged."""


class NoPathError(LikeliestError):
    """The model gives every reading of the input probability zero.

    `position` is the index, from 0, at which the last reading died, when there is one.
    """

    def __init__(self, message: str, position: int | None = None) -> None:
        super().__init__(message)
        self.position = position


class LikeliestWarning(UserWarning):
    """The result is valid, but probably not what was meant."""


def checked_count(number: object, what: str, least: int = 0, most: int = limits.COUNT) -> int:
    """An argument that must be a whole number in a range."""
    if not isinstance(number, Integral) or not least <= int(number) <= most:
        raise InputError(f"{what} is {quoted(number)}", f"give a whole number from {least} to {most:,}")
    return int(number)


def quoted(value: object, width: int = 60) -> str:
    """A user's word as a message shows it: in quotes, escaped, and cut short if it is long."""
    text = repr(str(value)) if isinstance(value, str) else str(value)
    return text if len(text) <= width else text[: width - 3] + "..."
