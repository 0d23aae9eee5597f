"""Minimum Bayes risk, confusion networks and confidences."""

import random
from collections import Counter

import pytest
from hypothesis import given, settings
from lattice_reference import arc_lists, edit_distance, sentences

from likeliest import InputError, Lattice, limits
from likeliest.lattice import confusion
from likeliest.lattice.results import content_of


def of_sentences(weights):
    arcs = []
    for text, weight in weights.items():
        words = text.split()
        nodes = [0, *range(len(arcs) + 2, len(arcs) + 1 + len(words)), 1]
        arcs += [(nodes[n], nodes[n + 1], word, 1 if n else weight) for n, word in enumerate(words)]
    return Lattice.from_arcs(arcs, final=1)


def posteriors(network):
    return [{word.word: round(word.posterior, 9) for word in slot} for slot in network]


def test_the_consensus_need_not_be_a_path():
    lattice = of_sentences({"a b x": 0.4, "a y c": 0.3, "z b c": 0.3})
    found = lattice.mbr()
    assert (found.words, found.log_probability, found.proved) == (["a", "b", "c"], float("-inf"), False)
    assert found.expected_errors == pytest.approx(1.0)
    assert posteriors(lattice.confusion_network()) == [
        {"a": 0.7, "z": 0.3},
        {"b": 0.7, "y": 0.3},
        {"c": 0.6, "x": 0.4},
    ]
    assert [word.posterior for word in lattice.confidences()] == pytest.approx([0.7, 0.7, 0.4])
    assert [word.posterior for word in lattice.confidences(["a", "new", "c"])] == pytest.approx([0.7, 0, 0.6])


def test_words_are_inserted_and_deleted():
    lattice = of_sentences({"a x b c e": 0.4, "a b c d e": 0.35, "a b c d e f": 0.25})
    assert lattice.mbr().words == ["a", "b", "c", "d", "e"]


@settings(max_examples=200)
@given(arc_lists())
def test_expected_errors_bound_the_true_risk(case):
    masses, found = sentences(*case), Lattice.from_arcs(*case).mbr()
    risk = sum(mass * edit_distance(words, found.words) for words, mass in masses.items()) / sum(
        masses.values()
    )
    assert found.expected_errors >= risk - 1e-9


@settings(max_examples=200)
@given(arc_lists())
def test_a_network_keeps_each_words_expected_count(case):
    masses, expected, found = sentences(*case), Counter(), Counter()
    for words, mass in masses.items():
        for word in words:
            expected[word] += mass / sum(masses.values())
    for slot in Lattice.from_arcs(*case).confusion_network():
        assert sum(word.posterior for word in slot) == pytest.approx(1)
        found.update({word.word: word.posterior for word in slot if word.word})
    assert dict(found) == pytest.approx(dict(expected), abs=1e-4)


def test_a_long_row_of_choices_is_its_own_network():
    draw = random.Random(0)
    rows = [{f"a{n}": (p := round(draw.uniform(0.51, 0.9), 3)), f"b{n}": round(1 - p, 3)} for n in range(700)]
    lattice = Lattice.from_choices(rows)
    assert len(list(content_of(lattice).aligned.pieces())) == 10
    assert posteriors(lattice.confusion_network()) == rows
    words = [f"b{n}" for n in range(700)]
    assert [word.posterior for word in lattice.confidences(words)] == pytest.approx(
        [row[word] for row, word in zip(rows, words, strict=True)]
    )


def test_thinning_hardly_changes_a_real_lattice(shared, monkeypatch):
    path = shared / "conformance" / "lattice" / "real" / "LJ001-0028.slf.gz"
    thinned = Lattice.load(path, acoustic_scale=0.1)
    found = [word.posterior for word in thinned.confidences()]
    assert len(content_of(thinned).aligned.graph.label) < thinned.arc_count
    monkeypatch.setattr(confusion, "_ALIGNED_WHOLE", 10**9)
    assert found == pytest.approx([word.posterior for word in thinned.scale().confidences()], abs=0.02)


def test_too_large_an_alignment_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "ALIGNMENT_CELLS", 10)
    for ask in (Lattice.mbr, lambda lattice: lattice.oracle(["a"] * 5)):
        with pytest.raises(InputError, match="the limit is 10;"):
            ask(Lattice.from_choices([["a", "b"]] * 5))
