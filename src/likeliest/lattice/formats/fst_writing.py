"""Writes the text forms of OpenFst and of Kaldi's lattices."""

from collections.abc import Iterator

import numpy as np

from likeliest import limits
from likeliest._arrays import Integers
from likeliest.lattice.content import Content
from likeliest.lattice.formats.rows import Spelled, rows
from likeliest.lattice.formats.symbols import EPSILON, Symbols, one_token
from likeliest.lattice.graph import NO_WORD, Arcs, grouped

# Times beyond so many frames, which is a day's, are not written.


def write_kaldi(lattice: Content, name: str, symbols: Symbols | None, frame_shift: float) -> Iterator[bytes]:
    """A compact lattice. The format has no scales, so they are applied; times become alignments of ones."""
    graph, (acoustic_scale, lm_scale, penalty) = lattice.any_graph, lattice.scales
    order = grouped(graph.source, graph.node_count)[1]
    source, target, label, acoustic, language = Arcs(*graph[1:]).take(order)
    costs = penalty * (label != NO_WORD) - lm_scale * language, -acoustic_scale * acoustic
    words, alignments = (
        Spelled(label, _labels(lattice, symbols)),
        _alignments(lattice, source, target, frame_shift),
    )
    yield f"{name}\n".encode()
    yield from rows("{}\t{}\t{}\t{},{},{}\n", source, target, words, *costs, alignments)
    yield _ending(lattice, symbols, f"{EPSILON}\t0,0,") + b"\n"


def _alignments(lattice: Content, source: Integers, target: Integers, frame_shift: float) -> Spelled:
    if lattice.times is not None and np.abs(lattice.times).max() <= limits.KALDI_FRAMES * frame_shift:
        counts = np.rint(lattice.times / frame_shift).astype(np.int64)
        if len(frames := counts[target] - counts[source]) and frames.min() >= 0:
            lengths, labels = np.unique(frames, return_inverse=True)
            if lengths.sum() <= limits.KALDI_FRAMES:
                return Spelled(labels, [("1_" * length)[:-1] for length in lengths.tolist()])
    return Spelled(np.zeros(len(source), np.int64), [""])


def write_openfst(lattice: Content, symbols: Symbols | None) -> Iterator[bytes]:
    """A transducer whose two labels are the same, with one cost on each arc."""
    graph = lattice.any_graph
    order = grouped(graph.source, graph.node_count)[1]
    words, costs = Spelled(graph.label[order], _labels(lattice, symbols)), -lattice.log_weights[order]
    yield from rows("{}\t{}\t{}\t{}\t{}\n", graph.source[order], graph.target[order], words, words, costs)
    yield _ending(lattice, symbols, f"{EPSILON}\t{EPSILON}\t0")


def _labels(lattice: Content, symbols: Symbols | None) -> list[str]:
    if symbols is None:
        return [*map(one_token, lattice.words), EPSILON]
    return [*(str(symbols.number_of(word)) for word in lattice.words), "0"]


def _ending(lattice: Content, symbols: Symbols | None, empty_arc: str) -> bytes:
    """If the word "0" could be taken for number 0, which is no word, an arc shows that labels are words."""
    final = lattice.any_graph.node_count - 1
    if symbols is None and "0" in lattice.words:
        return f"{final}\t{final + 1}\t{empty_arc}\n{final + 1}\n".encode()
    return f"{final}\n".encode()
