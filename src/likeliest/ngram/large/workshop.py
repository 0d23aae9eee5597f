"""Where steps run, and how large they may be."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeVar

from likeliest import _memory, _progress, limits
from likeliest._files import PathLike
from likeliest._parallel import is_cancelled, parallel_map, thread_count
from likeliest.errors import InputError, quoted
from likeliest.ngram.reading import Reading

Result = TypeVar("Result")
Step = Callable[[], Any]
Advance = Callable[[float], None]

_RESERVE = 110 * 2**20
"""For compiling kernels, for blocks on their way to and from files, and for what malloc holds on to."""
_SLACK = 32 * 2**20
"""The part of the reserve that must still be free, even once kernels have been compiled."""
_LEAST_STEP_BYTES, _MOST_STEP_BYTES = 48 * 2**20, 2**31
_STEP_WORD_BYTES = 64
"""A step may meet a context that every word follows."""
_THREAD_BYTES = 96 * 2**20
"""The room for each thread that is used. Its blocks in flight and its own heap take a part of it."""
_LEAST_SHARE = 2**16
_DEFAULT_SHARE = 0.8


class Resources(NamedTuple):
    memory: int | str | None = None
    temp_dir: PathLike | None = None
    client: Any = None


class Budget:
    """The most that this process may have resident."""

    def __init__(self, memory: int | str | None) -> None:
        self.given = memory is not None
        if memory is None:
            self.limit = _memory.resident() + int(_DEFAULT_SHARE * _memory.available())
        else:
            self.limit = bytes_in(memory)
            self.require(_LEAST_STEP_BYTES, "training")

    def room(self) -> int:
        return max(self.limit - _memory.resident() - _RESERVE, _LEAST_STEP_BYTES)

    def threads(self) -> int:
        return max(self.room() // _THREAD_BYTES, 2)

    def longest_line(self, reading: Reading) -> int:
        """The characters that can be decoded, folded and spelt out before any other check is made."""
        character_bytes = 128 if reading.characters else 24 if reading.lowercase else 16
        return min(self.room() // character_bytes, limits.LINE_CHARACTERS)

    def require(self, size: int, what: str) -> None:
        if (need := _memory.resident() + _SLACK + size) > self.limit:
            cause = f"{what} needs about {need / 2**20:,.0f}M of memory, but the process may use only"
            cure = "raise --memory" if self.given else "free some, or use a larger machine"
            raise InputError(f"{cause} {self.limit / 2**20:,.0f}M", cure)


def bytes_in(size: int | str) -> int:
    """From a number of bytes, or text such as 700M or 1.5GB. Units are powers of 1024, as in `lmplz -S`."""
    match = re.fullmatch(r"(\d{1,18}(?:\.\d*)?|\.\d+) ?(?:([kmgt])i?)?b?", str(size).strip().lower())
    if not match or (count := float(match[1]) * 1024 ** " kmgt".index(match[2] or " ")) < limits.LEAST_MEMORY:
        least = f"{limits.LEAST_MEMORY // 2**20}M"
        raise InputError(
            f"the memory is {quoted(size)}", f"give a size of at least {least}, such as 700M or 2G"
        )
    return int(count)


@dataclass(frozen=True)
class Workshop:
    folder: str
    step_bytes: int
    lanes: int
    """The number of steps that run at once."""
    run: Callable[[Sequence[Step], Advance], list[Any]]

    def map(self, title: str, step: Callable[..., Result], *arguments: Iterable[Any]) -> list[Result]:
        """Like the built-in. The step gets the folder as its first argument."""
        steps = [partial(step, self.folder, *row) for row in zip(*arguments, strict=False)]
        with _progress.task(title, len(steps)) as advance:
            return self.run(steps, advance)

    def share(self, elements: int, element_bytes: int) -> int:
        """How many of these elements one step takes: as many as fit, but leaving work for every lane."""
        return max(min(self.step_bytes // element_bytes, max(elements // (2 * self.lanes), _LEAST_SHARE)), 1)


def workshop_for(folder: str, budget: Budget, words: int, client: Any) -> Workshop:
    for_words = _STEP_WORD_BYTES * words
    if client is None:
        lanes = max(min(thread_count(), budget.room() // (2 * _LEAST_STEP_BYTES + for_words)), 1)
        room, run = budget.room() // lanes, partial(_run_here, lanes)
    else:
        from likeliest import _cluster

        _cluster.require_shared(client, folder)
        lanes, room = _cluster.capacity(client, budget.limit if budget.given else None)
        run = partial(_cluster.run_all, client)
    return Workshop(folder, min(max(room - for_words, _LEAST_STEP_BYTES // 2), _MOST_STEP_BYTES), lanes, run)


def _run_here(lanes: int, steps: Sequence[Step], advance: Advance) -> list[Any]:
    results: list[Any] = [None] * len(steps)
    waiting = iter(range(len(steps)))

    def work(_: int) -> None:
        for number in waiting:
            if is_cancelled():
                return
            results[number] = steps[number]()
            advance(1)

    list(parallel_map(work, list(range(lanes))))
    return results
