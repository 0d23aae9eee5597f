"""Numbers the words, tags or states of a model."""

import json
import os
from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any, Generic, TypeVar

import numpy as np

from likeliest._arrays import Array, Integers
from likeliest.errors import InputError

Name = TypeVar("Name", bound=str | int)

UNKNOWN = -1


class Vocabulary(Generic[Name]):
    """Distinct names, numbered from 0 in order of first appearance.

    >>> vocabulary = Vocabulary(["to", "be", "or", "not", "to", "be"])
    >>> vocabulary.encode(["not", "seen"]).tolist()
    [3, -1]
    """

    def __init__(self, names: Iterable[Name]) -> None:
        self.names: tuple[Name, ...] = tuple(dict.fromkeys(names))
        self.ids: dict[Name, int] = dict(zip(self.names, range(len(self.names)), strict=True))
        self._objects = np.array(self.names, dtype=object)

    def __len__(self) -> int:
        return len(self.names)

    def __contains__(self, name: object) -> bool:
        return name in self.ids

    def encode(self, names: Iterable[Name], count: int = -1) -> Integers:
        """The int32 id of each name, or `UNKNOWN`. Knowing their `count` saves time."""
        return np.fromiter(map(self.ids.get, names, repeat(UNKNOWN)), np.int32, count)

    def decode(self, ids: Integers) -> list[Name]:
        names: list[Name] = self._objects.take(ids).tolist()
        return names

    def from_text(self, tokens: Iterable[Any]) -> list[Any]:
        """Text holds no integers, so each token that spells the name of one becomes that integer."""
        integers = {str(name): name for name in self.names if not isinstance(name, str)}
        return [integers.get(token, token) for token in tokens] if integers else list(tokens)

    def to_array(self) -> Array:
        """The names as bytes, for a model file."""
        return np.frombuffer(json.dumps(self.names, separators=(",", ":")).encode(), np.uint8)

    @staticmethod
    def from_array(array: Array) -> "Vocabulary[Any]":
        return Vocabulary(json.loads(array.tobytes()))


def require_tokens(tokens: object, what: str = "words") -> None:
    """Refuse a string where its tokens are expected, since it would be read a character at a time."""
    if isinstance(tokens, str | bytes):
        is_path = os.path.exists(tokens) and len(tokens) > 2  # noqa: PTH110
        cure = f"read the {what} from it first" if is_path else "split it into tokens first"
        raise InputError(f"expected a list of {what}, but got {'a path' if is_path else 'a string'}", cure)


def as_sequence(items: Iterable[Any], what: str, ordered: bool = True) -> Sequence[Any]:
    """Any iterable but a string, as something that can be measured and read twice.

    Where the order matters, a set has none to give, and a dict would lose its values.
    """
    if isinstance(items, list | tuple):
        return items
    require_tokens(items, what)
    if not isinstance(items, Iterable) or (ordered and isinstance(items, set | frozenset | dict)):
        raise InputError(f"expected a list of {what}, but got {type(items).__name__}")
    return items.tolist() if isinstance(items, np.ndarray) else list(items)
