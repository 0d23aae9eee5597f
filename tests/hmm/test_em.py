"""Inference and one step of EM for each family, against enumeration of every state sequence."""

import math
from itertools import pairwise, product

import numpy as np
import pytest
from pytest import approx

from likeliest import HMM
from likeliest.hmm import Gaussian, LogLikelihoods, Poisson

FAMILIES = ["categorical", "diagonal", "full", "poisson"]
SIZES = [(2, 4), (3, 3), (9, 2)]  # States and steps, for each width of block.


@pytest.fixture(params=["plain", "arcs", "a step a call"])
def route(request, monkeypatch):
    if request.param == "arcs":
        monkeypatch.setattr("likeliest.hmm.markov.Markov.is_sparse", lambda *_: True)
    if request.param == "a step a call":
        monkeypatch.setattr("likeliest.hmm.windows._NANOSECONDS_A_CALL", 1)


def random_case(family, states, steps, seed, spread=1):
    """A model with some zeros and perhaps an end state, and sequences with gaps."""
    rng = np.random.default_rng(seed)
    weights = rng.random((states + 1, states + 1)) + 0.1
    weights[0, 1] *= seed % 2
    weights[:, -1] *= seed % 3 == 0
    weights[-1, -1] = 0
    weights /= weights.sum(axis=1, keepdims=True)
    factors = rng.normal(size=(states, 2, 2))
    emissions = {
        "categorical": rng.dirichlet(np.ones(3), states),
        "diagonal": Gaussian(spread * rng.normal(size=(states, 2)), rng.random((states, 2)) + 0.5),
        "full": Gaussian(spread * rng.normal(size=(states, 2)), covariances=factors @ factors.mT + np.eye(2)),
        "poisson": Poisson(spread**2 * 4 * rng.random((states, 2))),
    }[family]
    end = weights[:-1, -1] if seed % 3 == 0 else None
    hmm = HMM(weights[-1, :-1], weights[:-1, :-1], emissions, end)
    sequences = [hmm.sample(length, seed=rng).observations for length in [steps] * 6 + [1]]
    if family == "categorical":
        sequences[0][1] = None
    else:
        sequences = [sequence.astype(float) for sequence in sequences]
        sequences[0][1], sequences[1][0, 0], sequences[2][1, 1] = np.nan, np.nan, np.nan
    return hmm, sequences


def log_density(emissions, state, value):
    if isinstance(emissions, np.ndarray):
        return 0 if value is None else math.log(emissions[state, value])
    seen = ~np.isnan(value)
    if isinstance(emissions, Poisson):
        pairs = zip(value[seen], emissions.rates[state, seen], strict=True)
        return sum(count * math.log(rate) - rate - math.lgamma(count + 1) for count, rate in pairs)
    gap, covariance = (value - emissions.means[state])[seen], emissions.covariances[state][seen][:, seen]
    return -(gap @ np.linalg.inv(covariance) @ gap + np.linalg.slogdet(2 * np.pi * covariance)[1]) / 2


def log_joints(hmm, sequence, labels=None):
    start, transitions, end, emissions, joints = hmm.start, hmm.transitions, hmm.end, hmm.emissions, {}
    scores = [[log_density(emissions, state, value) for state in hmm.states] for value in sequence]
    for path in product(
        *(hmm.states if label is None else [label] for label in labels or [None] * len(sequence))
    ):
        weight = start[path[0]] * math.prod(transitions[pair] for pair in pairwise(path))
        if weight := weight * (1 if end is None else end[path[-1]]):
            joints[path] = math.log(weight) + sum(row[state] for row, state in zip(scores, path, strict=True))
    return joints


def expectations(hmm, sequence, labels=None):
    joints, size = log_joints(hmm, sequence, labels), len(hmm.states)
    total = np.logaddexp.reduce(list(joints.values()))
    posteriors, moves = np.zeros((len(sequence), size)), np.zeros((size, size))
    for path, joint in joints.items():
        posteriors[range(len(path)), path] += math.exp(joint - total)
        np.add.at(moves, (list(path[:-1]), list(path[1:])), math.exp(joint - total))
    return total, posteriors, moves


@pytest.mark.parametrize("spread", [1, 100])
@pytest.mark.parametrize("family", FAMILIES)
def test_inference(family, spread, route):
    for seed, (states, steps) in product(range(4), SIZES):
        hmm, sequences = random_case(family, states, steps, seed, spread)
        sequences = [
            *sequences[:3],
            sequences[3][::-1],
            sequences[-1],
        ]  # Backwards, it may need a forbidden move.
        totals, tables, _ = zip(*(expectations(hmm, sequence) for sequence in sequences), strict=True)
        assert hmm.log_likelihood_many(sequences) == approx(totals, rel=1e-9)
        assert hmm.posteriors_many(sequences).flat == approx(np.concatenate(tables), abs=1e-9)
        for sequence, best in zip(sequences, hmm.decode_many(sequences), strict=True):
            expected = approx(max(log_joints(hmm, sequence).values()), rel=1e-9)
            assert best.log_probability == expected
            assert hmm.log_probability(sequence, best.states) == expected


def maximised(emissions, values, weights):
    """The textbook M-step for one state's emissions, with gaps filled by their conditional moments."""
    state, weights = weights
    if isinstance(emissions, np.ndarray):
        counts = np.array([weights[[value == symbol for value in values]].sum() for symbol in range(3)])
        return [counts / counts.sum()]
    values = np.array(values)
    if not getattr(emissions, "is_full", False):
        shares = ~np.isnan(values) * weights[:, None]
        mean = np.nansum(shares * values, axis=0) / shares.sum(axis=0)
        variance = np.nansum(shares * (values - mean) ** 2, axis=0) / shares.sum(axis=0)
        return [mean] if isinstance(emissions, Poisson) else [mean, variance]
    old_mean, old, doubt = emissions.means[state], emissions.covariances[state], np.zeros((2, 2))
    weights = weights * ~np.isnan(values).all(axis=1)
    for row, weight in zip(values, weights, strict=True):
        for lost in np.flatnonzero(np.isnan(row)):
            slope = old[0, 1] / old[1 - lost, 1 - lost]
            row[lost] = old_mean[lost] + slope * np.nan_to_num(row[1 - lost] - old_mean[1 - lost])
            doubt[lost, lost] += weight * (old[lost, lost] - slope * old[0, 1])
    mean = weights @ values / weights.sum()
    return [mean, ((values - mean).T * weights @ (values - mean) + doubt) / weights.sum()]


@pytest.mark.parametrize("labelled", [False, True])
@pytest.mark.parametrize("family", FAMILIES)
def test_one_step(family, labelled, route):
    for seed, (states, steps) in product(range(4), SIZES):
        hmm, sequences = random_case(family, states, steps, seed)
        labels = [[None] * len(sequence) for sequence in sequences]
        labels[3][1] = labels[4][0] = 1 if labelled else None
        totals, tables, moves = zip(*map(expectations, [hmm] * 7, sequences, labels), strict=True)
        fit = HMM.fit(sequences, initial=hmm, labels=labels, iterations=1)
        assert fit.log_likelihoods[0] == approx(sum(totals))
        assert fit.log_likelihood == approx(
            sum(expectations(fit.model, *pair)[0] for pair in zip(sequences, labels, strict=True))
        )
        ends = sum(table[-1] for table in tables) * (hmm.end is not None)
        leaving = sum(moves).sum(axis=1) + ends
        assert fit.model.start == approx(np.mean([table[0] for table in tables], axis=0))
        assert fit.model.transitions == approx(sum(moves) / leaving[:, None])
        assert np.array_equal(fit.model.transitions == 0, hmm.transitions == 0)
        assert hmm.end is None or fit.model.end == approx(ends / leaving)
        values, found = [value for sequence in sequences for value in sequence], fit.model.emissions
        arrays = [found] if family == "categorical" else found.arrays().values()
        for state, weights in enumerate(np.concatenate(tables).T):
            for array, expected in zip(
                arrays, maximised(hmm.emissions, values, (state, weights)), strict=True
            ):
                assert array[state] == approx(expected)


def test_a_table_of_log_likelihoods_is_the_model_that_made_it():
    hmm, sequences = random_case("full", 3, 3, 1)
    tables = [
        np.array([[log_density(hmm.emissions, state, x) for state in range(3)] for x in one])
        for one in sequences
    ]
    tabled = HMM(hmm.start, hmm.transitions, LogLikelihoods())
    assert tabled.log_likelihood_many(tables) == approx(hmm.log_likelihood_many(sequences))
    assert tabled.posteriors(tables[0] - 5000) == approx(hmm.posteriors(sequences[0]))
    assert tabled.decode([[0, -np.inf, -np.inf], [-np.inf, -np.inf, 0]]).states.tolist() == [0, 2]
    expected = HMM.fit(sequences, initial=hmm, iterations=1).model.transitions
    assert HMM.fit(tables, initial=tabled, iterations=1).model.transitions == approx(expected)


def test_counts_are_right_when_only_the_backward_pass_underflows():
    hmm = HMM([0.5, 0.5], [[0.9, 0.1], [0, 1]], [[0.5, 0.4, 0.1], [0.01, 0.99, 0]])
    sequences = [[0, 1, 1], [0, *[1] * 1500, 2], [1, 0]]
    both = HMM.fit(sequences, initial=hmm, iterations=1).model.transitions[0]
    moves = expectations(hmm, sequences[0])[2][0] + expectations(hmm, sequences[2])[2][0] + [1501, 0]
    assert both == approx(moves / moves.sum())


def test_many_states_count_alike_abreast_and_alone(monkeypatch):
    rng = np.random.default_rng(0)
    hmm = HMM(
        np.full(100, 0.01), rng.dirichlet(np.ones(100), 100), Gaussian(rng.normal(size=100), np.ones(100))
    )
    sequences = [rng.normal(size=size) for size in rng.integers(1, 30, 40)]
    abreast = HMM.fit(sequences, initial=hmm, iterations=1).model
    monkeypatch.setattr("likeliest.hmm.markov.Markov.is_sparse", lambda *_: True)
    assert abreast.transitions == approx(
        HMM.fit(sequences, initial=hmm, iterations=1).model.transitions, rel=1e-9
    )
