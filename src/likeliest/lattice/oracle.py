"""The path with the least word edit distance to a reference."""

import numpy as np

from likeliest import limits
from likeliest._arrays import Integers, frozen
from likeliest._jit import kernel
from likeliest.errors import InputError
from likeliest.lattice.graph import NO_WORD, Graph


def nearest_path(graph: Graph, reference: Integers) -> tuple[list[int], int]:
    """Its labels, and its errors."""
    check_alignment_size(graph.node_count, len(reference) + 1)
    errors = np.full((graph.node_count, len(reference) + 1), 2**30, np.int32)
    errors[0, 0] = 0
    _count_errors(graph, frozen(reference, np.int32), errors)
    return _trace_back(graph, reference, errors), int(errors[-1, -1])


def check_alignment_size(rows: int, columns: int) -> None:
    if rows * columns > limits.ALIGNMENT_CELLS:
        cause = f"aligning needs {rows * columns:,} cells, and the limit is {limits.ALIGNMENT_CELLS:,}"
        raise InputError(cause, "prune the lattice, or split it into utterances")


@kernel
def _count_errors(graph: Graph, reference: Integers, errors: Integers) -> None:
    """`errors[n, j]` is the least distance from a path that ends at node n to the first j words."""
    for node in range(len(errors)):
        row = errors[node]
        for arc in range(graph.first[node], graph.first[node + 1]):
            before, label = errors[graph.source[arc]], graph.label[arc]
            for j in range(len(row)):
                row[j] = min(row[j], before[j] + (label != NO_WORD))
            if label != NO_WORD:
                for j in range(len(reference)):
                    row[j + 1] = min(row[j + 1], before[j] + (label != reference[j]))
        for j in range(len(reference)):
            row[j + 1] = min(row[j + 1], row[j] + 1)


def _trace_back(graph: Graph, reference: Integers, errors: Integers) -> list[int]:
    node, j, labels = graph.node_count - 1, len(reference), []
    while node > 0:
        arcs = slice(graph.first[node], graph.first[node + 1])
        source, label = graph.source[arcs], graph.label[arcs]
        fits, used = errors[source, j] + (label != NO_WORD) == errors[node, j], 0
        if not fits.any():
            paired = errors[source, j - 1] + (label != reference[j - 1]) == errors[node, j]
            fits, used = paired & (label != NO_WORD), 1
        if fits.any():
            node = source[fits.argmax()]
            labels.append(int(label[fits.argmax()]))
        j -= used
    return [label for label in reversed(labels) if label != NO_WORD]
