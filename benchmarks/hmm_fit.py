"""One iteration of EM beside hmmlearn and dynamax, in nanoseconds a step, all on one core.

    python benchmarks/hmm_fit.py [STATES...]

Each cell first checks that one step from the same start gives hmmlearn's parameters.
"""

import logging
import os
import statistics
import sys
import time
from itertools import product

os.environ["LIKELIEST_THREADS"] = "1"
if hasattr(os, "sched_setaffinity"):  # Before any library counts the cores.
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

import numpy as np
from harness import best_time, duration, print_table
from hmmlearn import hmm as hmmlearn

from likeliest import HMM
from likeliest.hmm import Gaussian, Poisson

FAMILIES = ("categorical", "diagonal", "full", "poisson")
SYMBOLS, FEATURES, SHORT, ITERATIONS = 32, 3, 20, 10


def random_model(family, states):
    rng = np.random.default_rng(states)
    means, factors = rng.normal(size=(states, FEATURES)), rng.normal(size=(states, FEATURES, FEATURES)) / 2
    emissions = {
        "categorical": rng.dirichlet(np.ones(SYMBOLS), states),
        "diagonal": Gaussian(means, 0.5 + rng.random((states, FEATURES))),
        "full": Gaussian(means, covariances=factors @ factors.mT + np.eye(FEATURES)),
        "poisson": Poisson(5 * np.exp(means / 2)),
    }
    return HMM(rng.dirichlet(np.ones(states)), rng.dirichlet(np.ones(states), states), emissions[family])


def step_of_hmmlearn(family, start, values, lengths):
    options = {"n_components": len(start.states), "n_iter": 1, "init_params": "", "implementation": "scaling"}
    if family == "categorical":
        peer = hmmlearn.CategoricalHMM(n_features=SYMBOLS, **options)
        peer.emissionprob_ = start.emissions.copy()
    elif family == "poisson":
        peer = hmmlearn.PoissonHMM(**options)
        peer.lambdas_ = start.emissions.rates.copy()
    else:
        peer = hmmlearn.GaussianHMM(covariance_type=family[:4], covars_prior=0, **options)
        peer.means_ = start.emissions.means.copy()
        peer.covars_ = start.emissions.covariances if family == "full" else start.emissions.variances
    peer.startprob_, peer.transmat_ = start.start.copy(), start.transitions.copy()
    return peer.fit(values.reshape(len(values), -1), lengths)


def difference(model, peer):
    pairs = [(model.start, peer.startprob_), (model.transitions, peer.transmat_)]
    if isinstance(model.emissions, Gaussian):
        pairs += [(model.emissions.means, peer.means_), (model.emissions.covariances, peer.covars_)]
    elif isinstance(model.emissions, Poisson):
        pairs += [(model.emissions.rates, peer.lambdas_)]
    else:
        pairs += [(model.emissions, peer.emissionprob_)]
    return max(abs(mine - theirs).max() for mine, theirs in pairs)


def expectation_of_dynamax(start, values, lengths):
    """The E-step alone, and from log likelihoods that are computed already."""
    import jax

    jax.config.update("jax_enable_x64", True)
    from dynamax.hidden_markov_model import hmm_two_filter_smoother

    first, transitions = jax.numpy.asarray(start.start), jax.numpy.asarray(start.transitions)
    scores = jax.numpy.asarray(np.log(start.emissions.T)[values].reshape(len(lengths), -1, len(start.states)))

    def expect(table):
        posterior = hmm_two_filter_smoother(first, transitions, table)
        return posterior.smoothed_probs, posterior.trans_probs

    compiled, data = (
        (jax.jit(expect), scores[0]) if len(lengths) == 1 else (jax.jit(jax.vmap(expect)), scores)
    )
    return lambda: jax.block_until_ready(compiled(data))


def measure(family, start, values, lengths):
    def fit(iterations):
        return HMM.fit(
            values, initial=start, lengths=lengths, iterations=iterations, tolerance=0, variance_floor=0
        )

    gap = difference(fit(1).model, step_of_hmmlearn(family, start, values, lengths))
    assert gap < 1e-8, gap
    times = [
        best_time(lambda: fit(ITERATIONS), 2, warm_up=False) / fit(ITERATIONS).iterations,
        best_time(lambda: step_of_hmmlearn(family, start, values, lengths), 2, warm_up=False),
        *([best_time(expectation_of_dynamax(start, values, lengths), 2)] if family == "categorical" else []),
    ]
    return gap, [seconds / len(values) * 1e9 for seconds in times]


def rows(sizes, ratios, gaps):
    for family, states in product(FAMILIES, sizes):
        start, steps = random_model(family, states), SHORT * max(150, min(5000, 1_000_000 // states**2))
        values, cells = np.array(start.sample(steps, seed=1).observations), []
        for lengths in (np.array([steps]), np.full(steps // SHORT, SHORT)):
            gap, times = measure(family, start, values, lengths)
            gaps.append(gap)
            ratios.append(times[1] / times[0])
            cells += [" / ".join(f"{each:,.0f}" for each in times), f"{ratios[-1]:.1f}"]
        yield family, states, *cells


def shortfalls():
    """How far the defaults end below EM that starts at the truth."""
    for states in (4, 12, 20):
        gaps, start = [], time.perf_counter()
        for rng in map(np.random.default_rng, range(1000, 1004)):
            transitions = 0.15 * rng.dirichlet(np.ones(states), states) + 0.85 * np.eye(states)
            emissions = Gaussian(
                2 * rng.normal(size=(states, FEATURES)), rng.uniform(0.5, 1.5, (states, FEATURES))
            )
            truth = HMM(np.full(states, 1 / states), transitions, emissions)
            values = truth.sample(10_000, seed=rng).observations
            gaps.append(
                HMM.fit(values, initial=truth).log_likelihood - HMM.fit(values, states).log_likelihood
            )
        yield (
            states,
            ", ".join(f"{gap:.1f}" for gap in gaps),
            duration((time.perf_counter() - start) / len(gaps)),
        )


def main(*sizes):
    logging.disable(logging.WARNING)
    ratios, gaps = [], []
    print_table(
        ["family", "states", "one long", "times hmmlearn", "many short", "times hmmlearn"],
        rows(list(map(int, sizes)) or [2, 8, 48, 256], ratios, gaps),
        "An iteration of EM, in nanoseconds a step: likeliest / hmmlearn / dynamax",
    )
    print_table(
        ["least ratio", "geometric mean", "greatest difference in a parameter after one step"],
        [[f"{min(ratios):.1f}", f"{statistics.geometric_mean(ratios):.1f}", f"{max(gaps):.0e}"]],
        "Beside hmmlearn, over all those cells",
    )
    print_table(
        ["states", "nats short, on four models", "time a fit"],
        shortfalls(),
        "Default fits, beside EM from the true parameters",
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
