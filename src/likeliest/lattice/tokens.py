"""A graph seen forwards, with the arcs that leave one node with one word gathered into a token."""

from typing import NamedTuple

import numpy as np

from likeliest._arrays import Integers, frozen
from likeliest.lattice.graph import Graph, grouped


class Tokens(NamedTuple):
    """Node n has tokens `of_node[n]:of_node[n + 1]`, the one with no word first.

    Token t has arcs `first[t]:first[t + 1]`. Those lead to `target`, and are number `arc` in the graph.
    """

    of_node: Integers
    node: Integers
    label: Integers
    first: Integers
    target: Integers
    arc: Integers


def tokens_of(graph: Graph) -> Tokens:
    _, by_label = grouped(graph.label + 1, 1)
    arcs = by_label[grouped(graph.source[by_label], graph.node_count)[1]]
    del by_label
    source, label = graph.source[arcs], graph.label[arcs]
    is_new = np.ones(len(arcs) + 1, bool)
    is_new[1:-1] = (source[1:] != source[:-1]) | (label[1:] != label[:-1])
    first = np.flatnonzero(is_new)
    node = source[first[:-1]]
    of_node = np.searchsorted(node, np.arange(graph.node_count + 1, dtype=node.dtype))
    return Tokens(*map(frozen, (of_node, node, label[first[:-1]], first, graph.target[arcs], arcs)))
