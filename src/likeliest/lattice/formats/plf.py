"""The Python Lattice Format of Moses: a lattice a line, as a tuple of nodes, each a tuple of arcs.

An arc is `('word', score, distance)`. Scores are natural logs; several on one arc are added. Where
all are positive and each node's sum to 1, they can only be meant as probabilities, and are read so.
"""

import math
import re

import numpy as np

from likeliest.corpus.text import Block
from likeliest.errors import InputError, quoted
from likeliest.lattice.draft import Draft
from likeliest.lattice.formats.fields import number
from likeliest.lattice.graph import Arcs

_OPEN = re.compile(r"\s*\(")
_CLOSE = re.compile(r"\s*\)\s*,?")
_ARC = re.compile(
    r"""\s*\(\s*u?('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")\s*,([^()]+),\s*(\d{1,15})\s*,?\s*\)\s*,?"""
)
_ESCAPE = re.compile(r"""\\(['"\\])""")


def starts(text: str) -> list[int]:
    return [end.end() for end in re.finditer("\n", text)]


def parse(block: Block) -> Draft:
    text = block.text.strip()
    words: list[str | None] = []
    rows: list[tuple[int, int, float]] = []
    at, node = _expect(_OPEN, text, 0), 0
    while opening := _OPEN.match(text, at):
        at = opening.end()
        while arc := _ARC.match(text, at):
            words.append(None if arc[1][1:-1] == "*EPS*" else _ESCAPE.sub(r"\1", arc[1][1:-1]))
            rows.append((node, node + int(arc[3]), sum(map(number, arc[2].split(",")))))
            at = arc.end()
        at, node = _expect(_CLOSE, text, at), node + 1
    if rest := text[_expect(_CLOSE, text, at) :]:
        raise InputError(f"{quoted(rest)} follows the lattice", "put each lattice on a line of its own")
    for word, (source, target, score) in zip(words, rows, strict=True):
        if not source < target <= node:
            raise InputError(
                f"the arc {quoted(word)} of node {source} does not lead to a later node of the lattice"
            )
        if not score < math.inf:
            raise InputError(f"the arc {quoted(word)} of node {source} has the score {score}")
    sources, targets, scores = np.array(rows).reshape(-1, 3).T
    sources = sources.astype(np.int64)
    if (scores > 0).all() and (abs(np.bincount(sources, scores)[sources] - 1) < 0.02).all():
        scores = np.log(scores)
    return Draft(Arcs.of(sources, targets, np.arange(len(rows)), scores), words, 0, node, node + 1)


def _expect(bracket: re.Pattern[str], text: str, at: int) -> int:
    if found := bracket.match(text, at):
        return found.end()
    cause = f"{quoted(text[at:], 40)} is not PLF" if text[at:] else "the line ends before its brackets close"
    raise InputError(cause, "write a lattice as ((('word', -0.5, 1),),)")
