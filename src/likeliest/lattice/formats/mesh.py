"""SRILM's word meshes, which are confusion networks: `align 3 word posterior word posterior ...`."""

import math
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from likeliest._arrays import Floats
from likeliest.corpus.text import Block, split_tokens
from likeliest.errors import InputError, quoted
from likeliest.lattice import building
from likeliest.lattice.draft import Draft
from likeliest.lattice.formats.fields import number
from likeliest.lattice.formats.nodes import CUT_SHORT
from likeliest.lattice.formats.symbols import one_token

if TYPE_CHECKING:
    from likeliest.lattice.model import Lattice

_IGNORED = ("posterior", "reference", "hyps", "time")


class _Mesh:
    def __init__(self) -> None:
        self.name: str | None = None
        self.size: float | None = None
        self.slots: dict[float, dict[str, float]] = {}
        self.spans: dict[tuple[float, str], tuple[float, float]] = {}

    def read(self, key: str, values: list[str]) -> None:
        if key == "name":
            self.name = " ".join(values) or None
        elif key == "numaligns" and len(values) == 1:
            self.size = number(values[0])
        elif key == "align" and len(values) % 2:
            self._align(number(values[0]), values[1::2], values[2::2])
        elif key == "info" and len(values) >= 4:
            self.spans[number(values[0]), values[1]] = number(values[2]), number(values[3])
        elif key in ("numaligns", "align", "info"):
            raise InputError(f"this {key} line lacks a field", CUT_SHORT)
        elif key not in _IGNORED:
            raise InputError(f"{quoted(key)} does not start a line of a word mesh")

    def _align(self, slot: float, words: list[str], posteriors: list[str]) -> None:
        if slot in self.slots:
            raise InputError(f"align {slot:g} is given twice")
        choices = self.slots[slot] = {}
        for word, text in zip(words, posteriors, strict=True):
            if not 0 <= (posterior := number(text)) < math.inf:
                raise InputError(
                    f"{quoted(word)} has the posterior {text}", "give a probability, not its log"
                )
            choices[word] = choices.get(word, 0.0) + posterior

    def times(self) -> Floats | None:
        """Each slot starts with its likeliest timed word, and the last one ends with it."""
        if not self.spans:
            return None
        times = np.zeros(len(self.slots) + 1)
        for slot, choices in sorted(self.slots.items()):
            timed = [word for word in choices if (slot, word) in self.spans]
            start, length = (
                self.spans[slot, max(timed, key=choices.__getitem__)] if timed else (times[int(slot)], 0.0)
            )
            times[int(slot) : int(slot) + 2] = start, start + length
        return np.maximum.accumulate(times)


def starts(text: str) -> list[int]:
    return [name.start() + 1 for name in re.finditer(r"\n[ \t]*name[ \t]", text)]


def parse(block: Block) -> Draft:
    mesh = _Mesh()
    for line_number, line in enumerate(block.lines(), block.first_line):
        if (fields := split_tokens(line)) and not fields[0].startswith("#"):
            try:
                mesh.read(fields[0], fields[1:])
            except InputError as error:
                raise error.at(None, line_number) from None
    size = len(mesh.slots)
    if mesh.size is None and not size:
        raise InputError("the mesh has no numaligns line", CUT_SHORT)
    if mesh.size not in (None, size):
        raise InputError(f"the header promises {mesh.size:g} align lines, but {size:,} follow", CUT_SHORT)
    if missing := [slot for slot in range(size) if slot not in mesh.slots]:
        raise InputError(f"there is no align {missing[0]}", "number the align lines from 0")
    draft = building.from_choices([mesh.slots[slot] for slot in range(size)])
    return draft._replace(id=mesh.name, times=mesh.times())


def write(lattice: "Lattice", name: str) -> Iterator[str]:
    network = lattice.confusion_network()
    yield f"name {'_'.join(name.split())}\nnumaligns {len(network)}\nposterior 1\n"
    for slot, candidates in enumerate(network):
        pairs = [f"{one_token(word or '*DELETE*')} {posterior}" for word, posterior, _, _ in candidates]
        yield f"align {slot} {' '.join(pairs)}\n"
        for word, _, start, end in candidates:
            if start is not None and end is not None:
                yield f"info {slot} {word} {start:.3f} {end - start:.3f} 0 0 : :\n"
