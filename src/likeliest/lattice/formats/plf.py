"""The Python Lattice Format of Moses: a lattice a line, as a tuple of nodes, each a tuple of arcs.

An arc is `('word', score, distance)`. Scores are natural logs; several on one arc are added. Where
all are positive and each node's sum to 1, they can only be meant as probabilities, and are read so.
"""

import re
from contextlib import suppress

import numpy as np

from likeliest._arrays import Floats
from likeliest.corpus.text import Block
from likeliest.errors import InputError, quoted
from likeliest.lattice.draft import Draft
from likeliest.lattice.formats.fields import number
from likeliest.lattice.graph import Arcs

_ARC = re.compile(
    r"""\(\s*+u?(?:'((?:[^'\\]++|\\.)*+)'|"((?:[^"\\]++|\\.)*+)")\s*+,([^()]+),\s*+(\d{1,15}+)\s*+,?\s*+\)\s*+,?"""
)
# What is left of a lattice once each arc is a NUL, which no text holds, and white space is gone.
_NODES = re.compile(r"\((?:\(\0*+\),?)*+")
_OUTLINE = re.compile(_NODES.pattern + r"\),?")
_ESCAPE = re.compile(r"""\\(['"\\])""")


def starts(text: str) -> list[int]:
    return [end.end() for end in re.finditer("\n", text)]


def parse(block: Block) -> Draft:
    pieces = _ARC.split(block.text)
    sizes = _node_sizes("".join("\0".join(pieces[::5]).split()))
    words = [single or double for single, double in zip(pieces[1::5], pieces[2::5], strict=True)]
    if "\\" in block.text or "*EPS*" in block.text:
        words = [None if word in (None, "*EPS*") else _ESCAPE.sub(r"\1", word) for word in words]
    sources, scores = np.arange(len(sizes)).repeat(sizes), _scores(pieces[3::5])
    targets = sources + np.array(list(map(int, pieces[4::5])), np.int64)
    for arc in ((targets == sources) | (targets > len(sizes)) | ~(scores < np.inf)).nonzero()[0][:1]:
        fault = (
            "does not lead to a later node of the lattice"
            if scores[arc] < np.inf
            else f"has the score {scores[arc]}"
        )
        raise InputError(f"the arc {quoted(words[arc])} of node {sources[arc]} {fault}")
    if (scores > 0).all() and (abs(np.bincount(sources, scores)[sources] - 1) < 0.02).all():
        scores = np.log(scores)
    return Draft(
        Arcs.of(sources, targets, np.arange(len(words)), scores), words, 0, len(sizes), len(sizes) + 1
    )


def _node_sizes(outline: str) -> list[int]:
    if not (whole := _OUTLINE.match(outline)):
        rest = (
            outline[nodes.end() if (nodes := _NODES.match(outline)) else 0 :].lstrip("(\0").partition("\0")[0]
        )
        cause = f"{quoted(rest, 40)} is not PLF" if rest else "the line ends before its brackets close"
        raise InputError(cause, "write a lattice as ((('word', -0.5, 1),),)")
    if whole.end() < len(outline):
        raise InputError("more text follows the lattice", "put each lattice on a line of its own")
    return [node.count("\0") for node in outline.split("(")[2:]]


def _scores(texts: list[str]) -> Floats:
    with suppress(ValueError):
        if "_" not in "".join(texts):
            return np.array(list(map(float, texts)))
    return np.array([sum(map(number, text.split(","))) for text in texts])
