import math
import pickle
import random
import unicodedata

import numpy as np
import pytest

from likeliest import InputError
from likeliest.tagging import Lexicon
from likeliest.tagging.forms import character_table
from likeliest.tagging.tables import ABSENT, find, make_table, rows_of

STEMS = ["".join(random.Random(seed).choices("бвгдклмнпрст", k=7)) for seed in range(120)]


def best(lexicon, *words):
    return [next(iter(tags)) for tags in lexicon.probabilities(words)]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (lambda stem: stem + "ой", lambda stem: stem + "ую"),
        (lambda stem: "по" + stem, lambda stem: "за" + stem),
        (str.title, str.lower),
        (lambda stem: f"{stem[:4]}-{stem}", lambda stem: f"{stem[:4]}а{stem}"),
    ],
    ids=["suffix", "prefix", "case", "shape"],
)
def test_new_words_are_guessed_from_their_form(first, second):
    counts = {(first(stem), "X"): 1 for stem in STEMS[:50]} | {
        (second(stem), "Y"): 1 for stem in STEMS[50:100]
    }
    lexicon = Lexicon.train(counts)
    assert best(lexicon, *map(first, STEMS[100:])) == ["X"] * 20
    assert best(lexicon, *map(second, STEMS[100:])) == ["Y"] * 20


@pytest.mark.parametrize("change", [str.upper, lambda stem: stem + "ы"], ids=["casing", "stem"])
def test_new_words_are_guessed_from_related_words(change):
    counts = {(stem, "XY"[i % 2]): 1 for i, stem in enumerate(STEMS)}
    counts |= {(change(stem), "PQ"[i % 2]): 1 for i, stem in enumerate(STEMS[:100])}
    guesses = best(Lexicon.train(counts), *map(change, STEMS[100:]))
    assert guesses[::2].count("P") + guesses[1::2].count("Q") >= 18


def test_common_words_follow_their_counts_and_rare_words_may_gain_a_tag():
    counts = {(stem, tag): count for stem in STEMS[:50] for tag, count in (("N", 3), ("V", 1))}
    lexicon = Lexicon.train(
        counts | {("run", "V"): 3000, ("run", "N"): 1000, ("rare", "N"): 1, ("the", "D"): 500}
    )
    run, rare, the = lexicon.probabilities(["run", "rare", "the"])
    assert run == pytest.approx({"V": 0.75, "N": 0.25}, abs=1e-3)
    assert rare["N"] > rare["V"] > 0.1
    assert the == {"D": 1}
    assert lexicon.tags == ("V", "N", "D")
    assert lexicon.priors == pytest.approx(np.array([3050, 1151, 500]) / 4701)


def test_width_cutoff_and_anchor():
    counts = {("a", tag): 1000.0 * 2**-rank for rank, tag in enumerate("PQRST")} | {("a", "never"): 0}
    for options, kept in ({}, "PQRST"), ({"width": 2}, "PQ"), ({"cutoff": 0.2}, "PQR"):
        assert "".join(Lexicon.train(counts, **options).probabilities(["a"])[0]) == kept
    lexicon = pickle.loads(pickle.dumps(Lexicon.train(counts, width=1, anchor="T")))
    known, new = lexicon.probabilities(["a", "b"])
    assert known == pytest.approx({"P": 16 / 17, "T": 1 / 17}, abs=1e-3)
    assert list(new) == ["P", "T"]
    assert lexicon.probabilities([]) == []


@pytest.mark.parametrize("count", [-1, math.nan, math.inf, "3", 0])
def test_bad_counts_are_refused(count):
    with pytest.raises(InputError, match="count"):
        Lexicon.train({("a", "N"): count})


def test_capitals_of_every_script_are_lowered():
    table = character_table()
    for code in range(len(table)):
        if unicodedata.category(chr(code)) in ("Lu", "Lt"):
            assert chr(code + table[code, 0]) == chr(code).lower()[0]


@pytest.mark.parametrize(
    "keys", [[], [0], [2**62 - 1], range(50), range(2**62 - 50, 2**62), range(0, 2**62, 2**55)]
)
def test_a_table_finds_its_keys_however_they_crowd(keys):
    rows = np.array([[key, i] for i, key in enumerate(keys)], np.int64).reshape(-1, 2)
    table, find_slot = make_table(rows, 2), getattr(find, "py_func", find)
    assert [table[find_slot(table, key), 1] for key in keys] == list(range(len(rows)))
    assert find_slot(table, 77) == find_slot(table, 2**62 - 77) == ABSENT
    assert np.array_equal(rows_of(table), rows)
