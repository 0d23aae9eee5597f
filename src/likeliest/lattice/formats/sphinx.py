"""The lattices of Sphinx-3 and PocketSphinx: words on nodes, and whole-number scores in a small log base."""

import math
import re

import numpy as np

from likeliest.corpus.text import Block
from likeliest.errors import InputError
from likeliest.lattice.draft import Draft
from likeliest.lattice.formats.fields import Lines, number, split_lines
from likeliest.lattice.formats.nodes import CUT_SHORT, NodeList, check_count, words_onto_arcs
from likeliest.lattice.graph import NO_WORD, Arcs

_HEADINGS = ("Nodes", "Initial", "Final", "Edges", "End")
_LOG_BASE = re.compile(r"#\s*-logbase\s+(\S+)")
_NOISE = re.compile(r"\[.*\]|\+\+.*\+\+")
_VARIANT = re.compile(r"(?<=.)\(\d+\)$")


def parse(block: Block, frame_shift: float) -> Draft:
    lines = split_lines(block)
    lines = lines.take(lines.fields.data[lines.column(0).start] != ord("#"))
    first_bytes = lines.fields.data[lines.column(0).start]
    headings = np.flatnonzero((first_bytes < ord("0")) | (first_bytes > ord("9"))).tolist()
    at = {lines.fields.text(lines.first[line]): line for line in headings}
    if missing := [heading for heading in _HEADINGS if heading not in at]:
        raise InputError(f"the lattice has no line {missing[0]!r}", CUT_SHORT)
    named = _with_fields(lines.take(np.array([at["Nodes"], at["Initial"], at["Final"]])), 2).column(1)
    nodes = _with_fields(lines.take(slice(at["Nodes"] + 1, at["Initial"])), 3)
    edges = _with_fields(lines.take(slice(at["Edges"] + 1, at["End"])), 3)
    check_count(named.take(slice(1)), len(nodes.first), "nodes")
    if not len(nodes.first):
        raise InputError("the lattice has no nodes", CUT_SHORT)
    listed = NodeList.of(nodes.column(0))
    start, final = listed.find(named.take(slice(1, None)))
    labels, spellings = nodes.column(1).words(_plain)
    scores = edges.column(2).numbers() * _log_of_base(block.text)
    arcs = Arcs.of(listed.find(edges.column(0)), listed.find(edges.column(1)), NO_WORD, scores)
    draft = Draft(arcs, spellings, start, final, len(labels), nodes.column(2).numbers() * frame_shift)
    return words_onto_arcs(draft, labels, timed_at_start=True)


def starts(text: str) -> list[int]:
    return [end.end() for end in re.finditer(r"\n[ \t]*End[ \t]*\n", text)]


def _with_fields(lines: Lines, count: int) -> Lines:
    lines.column(0).require(lines.width >= count, f"the line that starts with {{}} needs {count} fields")
    return lines


def _plain(word: str) -> str:
    return "<sil>" if _NOISE.fullmatch(word) else _VARIANT.sub("", word)


def _log_of_base(text: str) -> float:
    base = number(found[1]) if (found := _LOG_BASE.search(text, 0, 10_000)) else 1.0001
    if not 1 < base < math.inf:
        raise InputError(f"-logbase {base} is not the base of a logarithm")
    return math.log(base)
