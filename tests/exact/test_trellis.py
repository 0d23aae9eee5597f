"""The exact trellis against enumeration, and the compiled kernels against the exact trellis."""

import json
import math
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from likeliest import HMM, InputError, NoPathError, limits
from likeliest.exact.numbers import as_json, log_of
from likeliest.exact.rounded import RoundedTrellis
from likeliest.exact.sequences import trellis_of


@st.composite
def problems(draw):
    """Small counts make zeros and ties common."""

    def row(names):
        counts = draw(st.lists(st.integers(0, 2), min_size=len(names), max_size=len(names)).filter(any))
        return {name: Fraction(count, sum(counts)) for name, count in zip(names, counts, strict=True)}

    states, has_end = list("CAB")[: draw(st.integers(1, 3))], draw(st.booleans())
    rows = {state: row([*states, *["end"] * has_end]) for state in states}
    end = {state: rows[state].pop("end") for state in states} if has_end else None
    model = {
        "start": row(states),
        "transitions": rows,
        "emissions": {s: row("xy") for s in states},
        "end": end,
    }
    return model, draw(st.lists(st.sampled_from("xy"), min_size=1, max_size=5))


def enumerated(model, words):
    def weight(path):
        factors = [model["start"][path[0]], model["end"][path[-1]] if model["end"] else 1]
        factors += [model["transitions"][a][b] for a, b in pairwise(path)]
        return math.prod(factors + [model["emissions"][s][w] for s, w in zip(path, words, strict=True)])

    weights = {path: weight(path) for path in product(model["start"], repeat=len(words))}
    return sorted(
        ((list(path), value) for path, value in weights.items() if value), key=lambda one: (-one[1], one[0])
    )


def term_values(trellis, *cell):
    sources = trellis.sources(*cell)
    values = [trellis.term(*cell, other).value for other in sources]
    assert list(map(log_of, values)) == approx(list(sources.values()))
    return values


def logs(table):
    return np.array([[log_of(value) for value in column.values()] for column in table])


@settings(max_examples=150)
@given(problems())
def test_answers_and_ties_equal_enumeration(problem):
    model, words = problem
    trellis, paths = trellis_of(HMM(**model), words), enumerated(model, words)
    assert (trellis.total, trellis.ranked) == (sum(value for _, value in paths), paths[:5])
    best = [path for path, value in paths if value == paths[0][1]]
    assert (trellis.best.all, trellis.best.ties) == (best, len(best))
    steps = {(t, *pair) for path in best for t, pair in enumerate(pairwise([None, *path, None]))}
    assert trellis.best_steps(len(words)) == steps
    for t, state in product(range(len(words)) if paths else [], trellis.states):
        assert trellis.posteriors[t][state] * trellis.total == sum(
            value for path, value in paths if path[t] == state
        )


@settings(max_examples=100)
@given(problems())
def test_each_cell_is_what_its_terms_make(problem):
    trellis = trellis_of(HMM(**problem[0]), problem[1])
    for table, t, state in product(["viterbi", "forward", "backward"], range(trellis.length), trellis.states):
        values = term_values(trellis, table, t, state)
        assert trellis.cell(table, t, state) == (
            max(values, default=0) if table == "viterbi" else sum(values)
        )
    assert sum(term_values(trellis, "backward", -1, None)) == trellis.total


@settings(max_examples=150)
@given(problems())
def test_the_kernels_agree(problem):
    hmm, words = HMM(**problem[0]), problem[1]
    trellis = trellis_of(hmm, words)
    for table in ("viterbi", "forward", "backward"):
        assert getattr(hmm, f"log_{table}")(words) == approx(logs(getattr(trellis, table)))
    assert hmm.log_likelihood(words) == approx(log_of(trellis.total))
    if trellis.total:
        assert hmm.decode(words).states in trellis.best.all
        assert hmm.posteriors(words) == approx(trellis.posterior_array())
        return
    with pytest.raises(NoPathError) as error:
        hmm.decode(words)
    assert error.value.position == trellis.no_path_at == trellis.last_dead_ends[0].position
    assert not any(zero.probability for end in trellis.last_dead_ends for zero in end.zeros)


@settings(max_examples=60)
@given(problems())
def test_a_rounded_trellis_is_close_to_the_exact_one(problem):
    exact = trellis_of(HMM(**problem[0]), problem[1])
    rounded = RoundedTrellis(exact.weights, exact.observations, exact.symbols, None)
    record, expected = rounded.to_dict(), exact.to_dict()
    assert record.keys() == expected.keys()
    assert (record["back_pointers"], rounded.no_path_at) == (expected["back_pointers"], exact.no_path_at)
    assert logs(rounded.forward) == approx(logs(exact.forward))
    assert not exact.total or rounded.path in exact.best.all


def test_more_ties_than_can_be_listed_are_counted():
    half = {"a": "1/2", "b": "1/2"}
    hmm = HMM(half, {"a": half, "b": half}, {"a": {"x": 1}, "b": {"x": 1}})
    best = trellis_of(hmm, ["x"] * 80).to_dict()["best"]
    assert (best["ties"], len(best["all"]), best["probability"]) == (2**80, limits.LISTED_TIES, f"1/{2**80}")


def test_a_long_sequence_is_rounded_and_does_not_underflow(examples):
    hmm, sounds = HMM.load(examples / "machine.json"), ["hum", "rattle", "squeal"] * 1000
    record = json.loads(json.dumps(trellis_of(hmm, sounds).to_dict()))
    assert record["exact"] is False
    assert log_of(Fraction(record["total"])) == approx(hmm.log_likelihood(sounds))
    assert record["states"] == hmm.decode(sounds).states
    for t in range(1, len(sounds)):
        assert record["states"][t - 1] in record["back_pointers"][t][record["states"][t]]
    with pytest.raises(InputError, match="JSON lists at most"):
        trellis_of(hmm, sounds * 100).to_dict()


def test_a_fraction_of_any_length_can_be_written():
    assert as_json(Fraction(1, 10**6000)) == "1/1" + "0" * 6000
    for power in range(700, 9000, 211):
        assert as_json(Fraction(7**power)) == str(Decimal(7**power))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([[]], "no observations"),
        (["hum hum"], "got a string"),
        ([["hum"], ["sound", "worn"]], "1 observations have 2 states"),
        ([["hum"], ["new"]], "no state 'new'"),
        ([["hum"] * (limits.TRELLIS_CELLS // 2 + 1)], "draw its posteriors"),
    ],
)
def test_bad_input_is_named(examples, arguments, message):
    with pytest.raises(InputError, match=message):
        trellis_of(HMM.load(examples / "machine.json"), *arguments)
