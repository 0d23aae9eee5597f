"""Input long or lopsided enough to underflow, against closed forms and a plain log-space recurrence."""

import math
import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from pytest import approx

from likeliest import HMM

HALF = [0.5, 0.5]


def random_model(states, seed=0):
    rng = np.random.default_rng(seed)
    return HMM(
        *(
            rng.dirichlet(np.ones(size), rows)
            for size, rows in [(states, None), (states, states), (5, states)]
        )
    )


def plain_forward(hmm, observations, combine):
    with np.errstate(divide="ignore"):
        start, transitions, emissions = map(np.log, (hmm.start, hmm.transitions, hmm.emissions))
    rows = [start + emissions[:, observations[0]]]
    for symbol in observations[1:]:
        rows.append(combine(rows[-1][:, None] + transitions, axis=0) + emissions[:, symbol])
    return np.array(rows)


def test_a_million_steps_do_not_underflow():
    hmm, observations = HMM(HALF, [HALF, HALF], [[0.2, 0.8], [0.6, 0.4]]), np.zeros(10**6, int)
    assert hmm.log_likelihood(observations) == approx(1e6 * math.log(0.4), rel=1e-12)
    assert hmm.decode(observations).log_probability == approx(1e6 * math.log(0.3), rel=1e-9)
    assert np.allclose(hmm.posteriors(observations), [0.25, 0.75], rtol=1e-12)


@pytest.mark.parametrize("steps", [50, 140, 160, 290, 310, 400, 5000])
@pytest.mark.parametrize("direction", [1, -1])
def test_a_state_far_behind_still_counts_when_the_other_dies(steps, direction):
    hmm = HMM(HALF, np.eye(2), [[1, 0], [0.1, 0.9]])
    observations = ([0] * steps + [1])[::direction]
    expected = approx(math.log(0.5 * 0.9) + steps * math.log(0.1))
    assert hmm.log_likelihood(observations) == expected
    assert hmm.decode(observations) == ([1] * (steps + 1), expected)
    assert hmm.posteriors(observations).tolist() == [[0, approx(1)]] * (steps + 1)
    assert hmm.filter(observations)[-1].tolist() == [0, approx(1)]
    assert hmm.decode(observations, "posterior").states == [1] * (steps + 1)


@pytest.mark.parametrize("tiny", [1e-30, 1e-100, 1e-200, 1e-320])
def test_the_only_path_may_be_made_of_tiny_weights(tiny):
    hmm = HMM([1, tiny], [[1, 0], [1, tiny]], [[1, 0], [1, tiny]])
    assert hmm.log_likelihood([1, 1, 1]) == approx(6 * math.log(tiny))
    assert hmm.posteriors([1, 1, 1]) == approx(np.array([[0, 1]] * 3))


def test_a_left_to_right_chain():
    rng = np.random.default_rng(1)
    transitions = np.diag([0.9] * 11 + [1]) + np.diag([0.1] * 11, 1)
    hmm = HMM(np.eye(12)[0], transitions, rng.dirichlet(np.ones(5), 12))
    observations = rng.integers(5, size=3000)
    expected = plain_forward(hmm, observations, np.logaddexp.reduce)
    assert np.allclose(hmm.log_forward(observations), expected, rtol=1e-12)
    assert hmm.log_likelihood(observations) == approx(np.logaddexp.reduce(expected[-1]))


@pytest.mark.parametrize("states", [2, 7, 48, 256, 300])
def test_many_states(states):
    hmm, observations = (
        random_model(states),
        np.random.default_rng(2).integers(5, size=60_000 // (20 + states)),
    )
    total = np.logaddexp.reduce(plain_forward(hmm, observations, np.logaddexp.reduce)[-1])
    assert hmm.log_likelihood(observations) == approx(total, rel=1e-12)
    best = hmm.decode(observations)
    assert best.log_probability == approx(plain_forward(hmm, observations, np.max)[-1].max(), rel=1e-12)
    assert hmm.log_probability(observations, best.states) == approx(best.log_probability, rel=1e-12)
    both = np.exp(hmm.log_forward(observations) + hmm.log_backward(observations) - total)
    assert np.allclose(hmm.posteriors(observations), both, rtol=1e-8)


@pytest.mark.parametrize("nanoseconds", [1, 1e9])
def test_a_batch_with_many_states_equals_its_members_exactly(monkeypatch, nanoseconds):
    monkeypatch.setattr("likeliest.hmm.windows._NANOSECONDS_A_CALL", nanoseconds)
    monkeypatch.setenv("LIKELIEST_THREADS", "1")
    plain, rng = random_model(131), np.random.default_rng(4)
    hmm = HMM(plain.start, plain.transitions, plain.emissions, symbols=list("abcde"))
    sequences = [
        rng.choice(list("abcde"), size).tolist() for size in [0, 1, 600, *rng.integers(90, size=40), 0]
    ]
    sequences[9] = ["a", "unseen", "b", "c"]
    assert hmm.log_likelihood_many(sequences).tolist() == [hmm.log_likelihood(one) for one in sequences]
    del sequences[9]
    for many, one in [(hmm.posteriors_many, hmm.posteriors), (hmm.filter_many, hmm.filter)]:
        assert np.array_equal(many(sequences).flat, np.concatenate([one(sequence) for sequence in sequences]))


def test_results_are_the_same_on_any_threads_and_in_a_child(monkeypatch):
    batch, shared_model = np.random.default_rng(3).integers(5, size=(4000, 30)), random_model(8)
    monkeypatch.setenv("LIKELIEST_THREADS", "1")
    expected = random_model(8).log_likelihood_many(batch)
    monkeypatch.setenv("LIKELIEST_THREADS", "3")
    with ThreadPoolExecutor(4) as threads:
        assert (np.array(list(threads.map(shared_model.log_likelihood_many, [batch] * 4))) == expected).all()
    with multiprocessing.Pool(1) as processes:
        assert (processes.apply_async(shared_model.log_likelihood_many, [batch]).get(60) == expected).all()


@pytest.mark.parametrize("states", [2, 4, 7, 20])
def test_log_space_sums_very_many_equal_paths(states):
    """Beside states that all tie is one that falls behind, so that scaling gives up."""
    transitions = np.eye(states + 1)
    transitions[1:, 1:] = 1 / states
    hmm = HMM(np.full(states + 1, 1 / (states + 1)), transitions, [[0.01, 0.99]] + [[0.5, 0.5]] * states)
    observations = np.zeros(2000, int)
    expected = math.log(states / (states + 1)) + 2000 * math.log(0.5)
    assert hmm.log_likelihood(observations) == approx(expected, rel=1e-12)
    assert np.allclose(hmm.posteriors(observations), [0] + [1 / states] * states, rtol=1e-10)
    fitted = HMM.fit(observations, initial=hmm, iterations=1).model
    assert np.allclose(fitted.transitions[1:, 1:], 1 / states, rtol=1e-10)


@pytest.mark.parametrize("mixing", [0, 1e-29, 0.01])
def test_a_stream_keeps_a_state_that_is_far_behind(mixing):
    transitions = np.eye(11) * (1 - 11 * mixing) + mixing
    hmm = HMM(np.full(11, 1 / 11), transitions, [[1, 0]] * 10 + [[0.1, 0.9]])
    observations, stream = [0] * 500 + [1, 0], hmm.stream()
    assert np.allclose([stream.update(symbol) for symbol in observations], hmm.filter(observations))
    total = np.logaddexp.reduce(plain_forward(hmm, observations, np.logaddexp.reduce)[-1])
    assert stream.log_likelihood == approx(total, rel=1e-11)
