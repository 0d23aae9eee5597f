"""Every search and sum, against the list of all paths."""

import math
import random
from collections import Counter
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lattice_reference import arc_lists, arcs_of, edit_distance, paths, sentences, tangle

from likeliest import InputError, Lattice, limits
from likeliest.lattice import bounds, nbest, sentence
from likeliest.lattice.results import content_of


def log(weight):
    return pytest.approx(math.log(weight), abs=1e-9)


@given(arc_lists())
def test_graph_is_trimmed_and_in_topological_order(case):
    graph = content_of(Lattice.from_arcs(*case)).graph
    assert len(graph.label) == len({index for *_, indices in paths(*case) for index in indices})
    assert (graph.source < graph.target).all()
    assert graph.target.tolist() == np.repeat(range(graph.node_count), np.diff(graph.first)).tolist()


@settings(max_examples=200)
@given(arc_lists(), st.integers(0, 12))
def test_best_path_and_nbest(case, count):
    lattice, best = Lattice.from_arcs(*case), sentences(*case, max)
    found = lattice.best_path()
    assert found.log_probability == log(max(best.values())) == math.log(best[tuple(found.words)])
    listed = lattice.nbest(count)
    assert [each.log_probability for each in listed] == list(map(log, sorted(best.values())[::-1][:count]))
    assert [each.log_probability for each in listed] == [log(best[tuple(each.words)]) for each in listed]
    assert len({tuple(each.words) for each in listed}) == len(listed)


@given(arc_lists())
def test_masses_and_posteriors(case):
    lattice, masses = Lattice.from_arcs(*case), sentences(*case)
    assert lattice.log_likelihood() == log(sum(masses.values()))
    assert [lattice.log_likelihood(words) for words in masses] == list(map(log, masses.values()))
    assert lattice.log_likelihood(["stranger"]) == lattice.log_likelihood(["a"] * 9) == -math.inf
    through = Counter()
    for _, weight, indices in paths(*arcs_of(lattice)):
        through.update(dict.fromkeys(indices, weight / sum(masses.values())))
    assert lattice.posteriors().tolist() == pytest.approx([through[arc] for arc in range(len(through))])


@settings(max_examples=300)
@given(arc_lists(most_nodes=9))
def test_best_sentence(case):
    found, masses = Lattice.from_arcs(*case).best_sentence(), sentences(*case)
    assert masses[tuple(found.words)] == max(masses.values())
    assert (found.log_probability, found.proved) == (log(max(masses.values())), True)


def likeliest_mass(arcs, final):
    """Determinises a layered lattice: the mass at each node, for every prefix."""
    prefixes, best = [{0: 1.0}], 0.0
    while prefixes:
        masses, onward = prefixes.pop(), {}
        best = max(best, masses.get(final, 0.0))
        for source, target, word, weight in arcs:
            if source in masses:
                onward.setdefault(word, Counter())[target] += masses[source] * weight
        prefixes += onward.values()
    return best


@pytest.mark.parametrize("seed", range(30))
def test_best_sentence_where_prefixes_dominate_each_other(seed):
    case = tangle(random.Random(seed), length=9, width=2 + seed % 4)
    found = Lattice.from_arcs(*case).best_sentence()
    assert (found.log_probability, found.proved) == (log(likeliest_mass(*case)), True)


@pytest.mark.parametrize("seed", range(20))
def test_best_sentence_of_a_mixture_whose_parts_never_meet(seed):
    draw, arcs = random.Random(seed), []
    for chain in range(12):
        for source, target in pairwise([0, *range(2 + 10 * chain, 11 + 10 * chain), 1]):
            p = draw.uniform(0.3, 0.7)
            arcs += [(source, target, "a", p), (source, target, "b", 1 - p)]
    found = Lattice.from_arcs(arcs, 1).best_sentence()
    assert (found.log_probability, found.proved) == (log(likeliest_mass(arcs, 1)), True)


@given(arc_lists(most_nodes=9))
def test_loose_bounds_are_still_bounds(case):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bounds, "_SLIGHT", 0.3)
        assert Lattice.from_arcs(*case).best_sentence().log_probability == log(max(sentences(*case).values()))


@pytest.mark.parametrize("seed", range(5))
def test_a_search_that_is_stopped_encloses_the_truth(seed, monkeypatch):
    lattice = Lattice.from_arcs(*tangle(random.Random(seed), length=40, width=8))
    truth = lattice.best_sentence(time_limit=None)
    stopped = [lattice.best_sentence(time_limit=0)]
    monkeypatch.setattr(limits, "SEARCH_BYTES", 1000)
    stopped.append(lattice.best_sentence(time_limit=None))
    assert truth.proved
    for found in stopped:
        assert not found.proved
        assert found.log_probability == lattice.log_likelihood(found.words)
        assert found.log_probability - sentence.TIE <= truth.log_probability < found.upper_bound
    assert stopped[1].upper_bound < stopped[0].upper_bound == lattice.log_likelihood()


@given(arc_lists(), st.lists(st.sampled_from("abcd"), max_size=6))
def test_oracle(case, reference):
    found, spelled = Lattice.from_arcs(*case).oracle(reference), sentences(*case)
    assert found.errors == min(edit_distance(words, reference) for words in spelled)
    assert (tuple(found.words) in spelled, edit_distance(found.words, reference)) == (True, found.errors)


@given(arc_lists(), st.sampled_from([1e-9, 0.5, 1.5]))
def test_beam_keeps_the_arcs_of_good_paths(case, beam):
    lattice, listed = Lattice.from_arcs(*case), list(paths(*case))
    least = max(weight for _, weight, _ in listed) * Fraction(math.exp(-beam))
    kept = {index for _, weight, indices in listed if weight >= least for index in indices}
    pruned = lattice.prune(beam)
    assert len(pruned.arcs()) == len(kept)
    assert pruned.log_likelihood() == log(sum(sentences([case[0][i] for i in kept], case[1]).values()))


def test_pruning_by_posterior_keeps_the_best_path():
    lattice = Lattice.from_choices([{"a": 0.5, "b": 0.3, "c": 0.2}])
    assert [arc.word for arc in lattice.prune(min_posterior=0.25).arcs()] == ["a", "b"]
    assert [arc.word for arc in lattice.prune(min_posterior=1).arcs()] == ["a"]


def test_dead_ends_are_harmless():
    lattice = Lattice.from_arcs(
        [(0, 1, "a", 1), (1, 2, "b", 3), (1, 2, "c", 1), (1, 3, "d", 9), (3, 3, "e", 9)], 2
    )
    assert lattice.posteriors().tolist() == pytest.approx([1, 0.75, 0.25])


def test_the_best_of_very_many_tied_paths():
    lattice = Lattice.from_choices([{"a": 0.1, "b": 0.1}] * 50)
    assert len({tuple(found.words) for found in lattice.nbest(10)}) == 10
    assert lattice.best_sentence().proved


def test_long_lattices_do_not_underflow():
    lattice = Lattice.from_arcs(
        [(n, n + 1, *arc) for n in range(20_000) for arc in [("a", 0.3), ("a", 0.3), ("b", 0.4)]]
    )
    found = lattice.best_sentence()
    assert (set(found.words), found.proved, set(lattice.mbr().words)) == ({"a"}, True, {"a"})
    assert found.log_probability == pytest.approx(20_000 * math.log(0.6))
    assert lattice.log_likelihood() == pytest.approx(0, abs=1e-6)


@given(arc_lists(), st.integers(1, 12))
def test_beams_change_no_nbest_list(case, count):
    lattice = Lattice.from_arcs(*case).scale(4)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(nbest, "_FEW_ARCS_A_SENTENCE", 0)
        found = lattice.nbest(count)
    assert found == lattice.nbest(count)


def test_too_many_sentences_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "NBEST_WORDS", 1000)
    assert len(Lattice.from_choices([["a", "b"]] * 3).nbest(10**18)) == 8
    with pytest.raises(InputError, match="limit of 1,000 words"):
        Lattice.from_choices([["a", "b"]] * 50).nbest(10**9)


def test_a_cycle_is_solved():
    lattice = Lattice.from_arcs([(0, 1, "a", 0.5), (1, 0, "b", 0.4), (1, 2, None, 0.6)])
    assert [(found.words, found.log_probability) for found in lattice.nbest(2)] == [
        (["a"], log(0.3)),
        (["a", "b", "a"], log(0.06)),
    ]
    assert lattice.log_likelihood() == log(0.3 / (1 - 0.2))
    counts = {arc.word: count for arc, count in zip(lattice.arcs(), lattice.posteriors(), strict=True)}
    assert (counts["a"], counts["b"]) == pytest.approx((1.25, 0.25))
    assert (lattice.best_sentence().words, lattice.best_sentence().proved) == (["a"], True)


@pytest.mark.parametrize(
    ("loops", "ask", "message"),
    [
        ([("b", 0.5)], Lattice.mbr, "a cycle through 'b', and this needs one without"),
        ([("b", 1)], Lattice.best_path, "some cycle weighs 1 or more"),
        ([("b", 0.6), ("c", 0.6)], Lattice.log_likelihood, "mass of its paths is infinite"),
        ([("b", 0.5), ("c", 0.5)], Lattice.log_likelihood, "mass of its paths is infinite"),
        ([(None, 0.5)], Lattice.best_path, "a cycle of arcs without words"),
    ],
)
def test_a_cycle_that_cannot_be_solved_is_named(loops, ask, message):
    with pytest.raises(InputError, match=message):
        ask(Lattice.from_arcs([(0, 1, "a", 1), *((1, 1, *loop) for loop in loops)]))
