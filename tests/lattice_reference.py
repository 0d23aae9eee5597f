"""Small lattices, and their answers by listing every path in exact fractions."""

import math
from collections import defaultdict
from fractions import Fraction

from hypothesis import strategies as st

from likeliest import Lattice
from likeliest.lattice.results import content_of

# Few weights and words, so that ties and several paths for one sentence are common.
WEIGHTS = st.sampled_from([Fraction(n, 10) for n in (1, 2, 3, 5, 5, 7, 10, 30)])
WORDS = st.sampled_from(["a", "b", "c", None])


@st.composite
def arc_lists(draw, words=WORDS, most_nodes=7):
    """Arcs and the final node. There is a path; nodes are not in order, and some are dead ends."""
    size = draw(st.integers(2, most_nodes))
    final = draw(st.integers(max(size - 2, 1), size - 1))
    pairs = [(node, node + 1) for node in range(final)]
    for source in draw(st.lists(st.integers(0, size - 2), max_size=12)):
        pairs.append((source, draw(st.integers(source + 1, min(source + 3, size - 1)))))
    names = [0, *draw(st.permutations(range(1, size)))]
    return [(names[source], names[target], draw(words), draw(WEIGHTS)) for source, target in pairs], names[
        final
    ]


def paths(arcs, final, node=0):
    """Each path's words, its weight and the indices of its arcs."""
    if node == final:
        yield (), 1, ()
    for index, (source, target, word, weight) in enumerate(arcs):
        if source == node:
            for words, rest, indices in paths(arcs, final, target):
                yield (word,) * (word is not None) + words, weight * rest, (index, *indices)


def sentences(arcs, final, combine=sum):
    weights = defaultdict(list)
    for words, weight, _ in paths(arcs, final):
        weights[words].append(weight)
    return {words: combine(each) for words, each in weights.items()}


def arcs_of(lattice: Lattice):
    """A lattice's own arcs with their scaled weights, and its final node."""
    weights = map(math.exp, content_of(lattice).log_weights)
    arcs = [(*arc[:3], weight) for arc, weight in zip(lattice.arcs(), weights, strict=True)]
    return arcs, lattice.node_count - 1


def edit_distance(first, second):
    row = list(range(len(second) + 1))
    for i, word in enumerate(first, 1):
        above, row = row, [i]
        for j, other in enumerate(second):
            row.append(min(above[j] + (word != other), above[j + 1] + 1, row[j] + 1))
    return row[-1]


def tangle(random, length, width=4, words="ab"):
    """Layers of nodes that are all joined, by very few words: hard for the sentence search."""
    layers = [[0], *(range(1 + width * n, 1 + width * (n + 1)) for n in range(length)), [1 + width * length]]
    steps = [(i, j) for n in range(length + 1) for i in layers[n] for j in layers[n + 1]]
    return [(i, j, random.choice(words), random.random() ** 3) for i, j in steps], layers[-1][0]
