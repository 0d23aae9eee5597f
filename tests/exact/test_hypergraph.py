import math
import random
from fractions import Fraction
from itertools import islice, product

import pytest

from likeliest import InputError
from likeliest.exact import Edge, Hypergraph
from likeliest.exact.hypergraph import values_of

HALF = Fraction(1, 2)


def random_edges(seed, cyclic=False):
    rng, edges = random.Random(seed), []
    for head in range(5):
        for _ in range(rng.randint(0, 3)):
            tails = tuple(rng.randrange(head) for _ in range(rng.randint(0, 2) if head else 0))
            if cyclic:
                tails = tuple(rng.choices(range(5), k=rng.randint(0, 1)))
            edges.append(Edge(head, tails, Fraction(rng.randint(0, 3), 10), len(edges)))
    rng.shuffle(edges)
    return edges


def enumerated(edges, node):
    """Every derivation, as its edges in preorder."""
    return [
        [edge, *(below for part in parts for below in part)]
        for edge in edges
        if edge.head == node and edge.weight
        for parts in product(*(enumerated(edges, tail) for tail in edge.tails))
    ]


def weight_of(derivation):
    return math.prod(edge.weight for edge in derivation)


def test_everything_equals_enumeration():
    solvable = 0
    for edges in map(random_edges, range(300)):
        graph, expected = Hypergraph(edges, 4), enumerated(edges, 4)
        weights = sorted(map(weight_of, expected), reverse=True)
        assert (graph.total, graph.best[4]) == (sum(weights), max(weights, default=0))
        found = list(graph.derivations())
        assert [one.weight for one in found] == [weight_of(one.edges) for one in found] == weights
        assert sorted(one.edges for one in found) == sorted(expected)
        if not expected:
            continue
        solvable += 1
        best = [one for one in expected if weight_of(one) == weights[0]]
        assert sorted(one.edges for one in islice(graph.derivations(), len(best))) == sorted(best)
        assert set(graph.best_edges(4)) == {one[0] for one in best}
        for edge in edges:
            uses = sum(weight_of(one) * one.count(edge) for one in expected)
            assert values_of([edge], graph.inside)[0] * graph.outside[edge.head] == uses
        assert graph.posterior(4) == 1
    assert solvable > 100


def test_cycles_satisfy_their_equations():
    for seed in range(200):
        edges = random_edges(seed, cyclic=True)
        graph = Hypergraph(edges, 4)
        for node, incoming in graph.incoming.items():
            assert graph.inside[node] == sum(values_of(incoming, graph.inside))
            assert graph.best[node] == max(values_of(incoming, graph.best), default=0)
            above = sum(edge.weight * graph.outside[edge.head] for edge in edges if edge.tails == (node,))
            assert graph.outside[node] == (node == 4) + above


def test_a_loop_has_endless_derivations_in_order():
    graph = Hypergraph([Edge("S", (), HALF), Edge("S", ("S",), HALF)], "S")
    assert [one.weight for one in islice(graph.derivations(), 3)] == [HALF, HALF**2, HALF**3]
    assert graph.posterior("S") == 2


@pytest.mark.parametrize(
    ("loop", "message"),
    [
        (Edge(0, (0,), Fraction(1)), "no end"),
        (Edge(0, (0,), Fraction(2)), "over 1"),
        (Edge(0, (0, 0), HALF), "branches"),
    ],
)
def test_cycles_with_no_exact_sum_are_refused(loop, message):
    with pytest.raises(InputError, match=message):
        _ = Hypergraph([Edge(0, (), HALF), loop], 0).total


def test_a_deep_graph_of_ties_needs_no_recursion():
    edges = [Edge(n + 1, (n,), Fraction(1), label) for n in range(5000) for label in "ab"]
    graph = Hypergraph([Edge(0, (), Fraction(1)), *edges], 5000)
    assert graph.total == 2**5000
    assert [len(one.edges) for one in islice(graph.derivations(), 3)] == [5001] * 3
