"""Every kind of inference against the sum or the maximum over all state sequences."""

import math
from collections import Counter
from functools import partial

import numpy as np
import pytest
from hmm_oracle import log, random_case
from pytest import approx

from likeliest import NoPathError
from likeliest.hmm import sums, windows

SEEDS = range(150)


@pytest.fixture(params=["plain", "a step a call", "log space", "arcs"])
def route(request, monkeypatch):
    """Also forces the ways in which long input is handled."""
    if request.param == "a step a call":
        monkeypatch.setattr(windows, "_NANOSECONDS_A_CALL", 1)
    if request.param == "arcs":
        monkeypatch.setattr("likeliest.hmm.markov.Markov.is_sparse", lambda *_: True)
    if request.param == "log space":
        monkeypatch.setattr(sums, "BOTTOM", 500)


def floats(table):
    return np.array(table, dtype=float)


def logs(table):
    return np.array([[log(cell) for cell in row] for row in table])


def test_decoding_likelihood_and_posteriors(route):
    answered = 0
    for oracle, observations in map(random_case, SEEDS):
        hmm, paths = oracle.model(), oracle.paths(observations)
        total = sum(paths.values())
        assert hmm.log_likelihood(observations) == approx(log(total), abs=1e-12)
        if not paths:
            continue
        answered += 1
        best = hmm.decode(observations)
        assert paths[tuple(best.states)] == max(paths.values())
        assert best.log_probability == approx(log(max(paths.values())), abs=1e-12)
        assert hmm.log_posterior(observations, best.states) == approx(
            log(max(paths.values()) / total), abs=1e-12
        )
        expected = [oracle.marginal(paths, step) for step in range(len(observations))]
        assert hmm.posteriors(observations) == approx(floats(expected) / float(total), abs=1e-12)
        correct = {path: sum(expected[step][state] for step, state in enumerate(path)) for path in paths}
        chosen = hmm.decode(observations, "posterior")
        assert correct[tuple(chosen.states)] == max(correct.values())
        assert chosen.log_probability == approx(log(paths[tuple(chosen.states)]), abs=1e-12)
    assert answered > len(SEEDS) / 2


def test_prefix_tables_and_the_position_of_failure(route):
    failures = 0
    for oracle, observations in map(random_case, SEEDS):
        hmm = oracle.model()
        prefixes = [oracle.paths(observations[: step + 1], ending=False) for step in range(len(observations))]
        forward = [oracle.marginal(paths, -1) for paths in prefixes]
        assert hmm.log_forward(observations) == approx(logs(forward))
        assert hmm.log_viterbi(observations) == approx(
            logs(oracle.marginal(paths, -1, max) for paths in prefixes)
        )
        if all(prefixes):
            assert hmm.filter(observations) == approx(
                floats([[p / sum(row) for p in row] for row in forward])
            )
        if oracle.paths(observations):
            continue
        failures += 1
        for ask in (
            hmm.decode,
            hmm.posteriors,
            partial(hmm.nbest, count=2),
            partial(hmm.decode, decoder="posterior"),
        ):
            with pytest.raises(NoPathError) as raised:
                ask(observations)
            assert raised.value.position == sum(map(bool, prefixes))
    assert failures > 10


def test_backward_table():
    for oracle, observations in map(random_case, SEEDS):
        table = oracle.model().log_backward(observations)
        for step, state in np.ndindex(table.shape):
            rest = observations[step + 1 :]
            onward = oracle._replace(start=oracle.transitions[state])
            expected = sum(onward.paths(rest).values()) if rest else oracle.end[state] if oracle.end else 1
            assert table[step, state] == approx(log(expected))


@pytest.mark.parametrize("count", [1, 3, 1000])
def test_nbest_and_joint_probabilities(count, route):
    for oracle, observations in map(random_case, SEEDS):
        hmm, paths = oracle.model(), oracle.paths(observations)
        if not paths:
            continue
        ranked = hmm.nbest(observations, count)
        found = [tuple(one.states) for one in ranked]
        assert len(set(found)) == len(found)
        assert [paths[path] for path in found] == sorted(paths.values(), reverse=True)[:count]
        expected = approx([log(paths[path]) for path in found], abs=1e-12)
        assert [one.log_probability for one in ranked] == expected
        assert hmm.log_probability_many([observations] * len(found), found).tolist() == expected


@pytest.mark.parametrize("least", [False, True])
def test_extremes(least):
    choose = min if least else max
    for oracle, observations in map(random_case, SEEDS):
        hmm, length = oracle.model(), len(observations)
        chains = {path: p for path in oracle.all_paths(length) if (p := oracle.chain(path))}
        if not chains:
            with pytest.raises(NoPathError):
                hmm.extreme_states(length, least=least)
            continue
        alone, outcome = hmm.extreme_states(length, least=least), hmm.extreme_outcome(length, least=least)
        assert chains[tuple(alone.states)] == choose(chains.values())
        assert alone.log_probability == approx(log(choose(chains.values())))
        emitting = [choose(filter(None, row)) for row in oracle.emissions]
        expected = choose(p * math.prod(emitting[state] for state in path) for path, p in chains.items())
        assert oracle.joint(outcome.observations, outcome.states) == expected
        assert outcome.log_probability == approx(log(expected))


def test_samples_of_a_length_follow_the_conditional_distribution():
    draws = 4000
    for seed in range(40):
        oracle, _ = random_case(seed)
        hmm, symbols = oracle.model(), range(len(oracle.emissions[0]))
        joints = {(x, y): oracle.paths([x, y]) for x in symbols for y in symbols}
        if not (total := sum(sum(paths.values()) for paths in joints.values())):
            with pytest.raises(NoPathError):
                hmm.sample(2)
            continue
        outcomes = hmm.sample_many(draws, 2, seed=seed)
        first = outcomes[0]
        assert first.log_probability == approx(log(oracle.joint(first.observations, first.states)))
        counts = Counter((tuple(one.observations), tuple(one.states)) for one in outcomes)
        for (observations, path), count in counts.items():
            expected = draws * joints[observations][path] / total
            assert abs(count - expected) < 5 * math.sqrt(expected) + 3


def test_a_batch_equals_its_members(route, monkeypatch):
    monkeypatch.setattr("likeliest._parallel._SHORTEST_NANOSECONDS", 10)
    for seed in range(30):
        hmm, rng = random_case(seed)[0].model(), np.random.default_rng(seed)
        sequences = [rng.integers(len(hmm.symbols), size=size).tolist() for size in rng.integers(6, size=12)]
        flat, lengths = np.array([x for one in sequences for x in one]), list(map(len, sequences))
        totals = [hmm.log_likelihood(one) for one in sequences]
        assert hmm.log_likelihood_many(sequences).tolist() == totals
        assert hmm.log_likelihood_many(flat, lengths=lengths).tolist() == totals
        results = hmm.decode_many(sequences, strict=False), hmm.posteriors_many(flat, lengths, strict=False)
        for one, total, path, table in zip(sequences, totals, *results, strict=True):
            if total == -math.inf:
                assert isinstance(path, NoPathError)
                assert isinstance(table, NoPathError)
            else:
                assert path == hmm.decode(one)
                assert np.array_equal(table, hmm.posteriors(one))
