import math
from fractions import Fraction

import numpy as np
from gallery import explanation, tangle
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from likeliest import Lattice
from likeliest.exact import Edge, Hypergraph

ARCS = st.tuples(st.integers(0, 4), st.integers(1, 2), st.sampled_from(["a", "b", None]), st.integers(1, 4))


def test_the_best_path_stands_beside_the_likeliest_sentence():
    lines = [" ".join(line.split()) for line in str(explanation("lattice")).splitlines()]
    assert {"Best path ice cream -0.9163 0.4", "Likeliest sentence I scream -0.6162 0.54"} <= {*lines}
    assert [line.split()[-1] for line in lines if line.startswith(("0 2 4", "0 3 4", "sum"))][:3] == [
        "0.3",
        "0.24",
        "0.54",
    ]


@settings(max_examples=60)
@given(st.lists(ARCS, max_size=8))
def test_the_kernels_agree_with_the_exact_engine(extra):
    chain = [(n, n + 1, "a", 1) for n in range(6)]
    lattice = Lattice.from_arcs([*chain, *((n, n + step, word, weight) for n, step, word, weight in extra)])
    edges = [
        Edge(arc.target, (arc.source,), Fraction(round(math.exp(arc.acoustic))), arc.word)
        for arc in lattice.arcs()
    ]
    graph = Hypergraph([Edge(0, (), Fraction(1)), *edges], lattice.node_count - 1)
    sentences = {}
    for weight, path in graph.derivations():
        sentences.setdefault(tuple(edge.label for edge in path[::-1] if edge.label), []).append(weight)
    work = lattice.explain()
    uses = [graph.inside[tail] * weight * graph.outside[head] for head, (tail,), weight, _ in edges]
    assert work.posteriors == approx([float(use / graph.total) for use in uses])
    assert math.exp(work.best_sentence.log_probability) == approx(max(map(sum, sentences.values())))
    for reading in (work.best_sentence, work.sentence_of_best_path):
        assert [math.exp(path.log_probability) for path in reading.paths] == approx(
            sentences[tuple(reading.words)][:5]
        )


def test_sentences_that_tie_are_said_to():
    arcs = [(0, 3, "a", 2), (0, 1, "b", 1), (0, 2, "b", 1), (1, 3, None, 1), (2, 3, None, 1)]
    assert "weigh more" not in str(Lattice.from_arcs(arcs).explain())
    assert "weigh more" in str(Lattice.from_arcs([*arcs, (0, 3, "b", 0.1)]).explain())


def test_a_large_lattice_says_what_it_left_out():
    work = explanation("large lattice")
    table = str(work.options(show="graph"))
    shown = sum(line[:1].isdigit() for line in table.splitlines())
    assert f"Left out: {len(work.posteriors) - shown} of {len(work.posteriors)} arcs" in table
    assert "all other paths" in str(work)


def test_a_search_that_was_cut_short_says_so():
    assert "stopped before it proved" in str(tangle(400).explain(time_limit=0))


def test_a_long_lattice_is_drawn_in_part():
    lattice = Lattice.from_choices([{"a": 2, "b": 1}] * 5000)
    assert "stops after 150 of the best path's 5,000 arcs" in str(lattice.draw())
    assert len(lattice._repr_svg_()) < 500_000


def test_paths_that_would_take_long_to_rank_are_summed_all_the_same():
    work = Lattice.from_choices([{"a": 6, None: 1}] * 600).explain()
    assert [path.arcs for path in work.sentence_of_best_path.paths] == [work.best_path.arcs]
    assert "too many to rank" in str(work)


def test_scores_beyond_the_range_of_floats():
    lattice = Lattice.from_choices([{"a": 1e-200, "b": 1e-201}] * 3).scale(acoustic_scale=1e6)
    assert np.isfinite(lattice.explain().best_sentence.paths[0].log_probability)


def test_lattices_with_no_path_or_no_word_do_not_break_a_notebook():
    assert Lattice.from_choices([[]])._repr_svg_() is None
    assert Lattice.from_choices([])._repr_svg_().startswith("<svg")
    assert "Best path" in str(Lattice.from_choices([]).explain())
