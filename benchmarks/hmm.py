"""HMM inference beside hmmlearn and dynamax, in nanoseconds a step, all on one core.

python benchmarks/hmm.py [--states 2 8 48 256] [--no-dynamax]
"""

import argparse
import os
import statistics

os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])  # Before any library counts the cores.

import numpy as np
from harness import best_time, print_table
from hmmlearn.hmm import CategoricalHMM

from likeliest import HMM

TASKS = ("decode", "likelihood", "posteriors")
SYMBOLS, SHORT = 32, 20


def ours(parameters, symbols, lengths):
    hmm = HMM(*parameters)
    if len(lengths) == 1:
        return [lambda f=f: f(symbols) for f in (hmm.decode, hmm.log_likelihood, hmm.posteriors)]
    return [
        lambda f=f: f(symbols, lengths)
        for f in (hmm.decode_many, hmm.log_likelihood_many, hmm.posteriors_many)
    ]


def hmmlearn(parameters, symbols, lengths):
    hmm = CategoricalHMM(len(parameters[0]), n_features=SYMBOLS, implementation="scaling")
    hmm.startprob_, hmm.transmat_, hmm.emissionprob_ = parameters
    return [lambda f=f: f(symbols[:, None], lengths) for f in (hmm.decode, hmm.score, hmm.predict_proba)]


def dynamax(parameters, symbols, lengths):
    import jax

    jax.config.update("jax_enable_x64", True)
    from dynamax.hidden_markov_model import hmm_filter, hmm_posterior_mode, hmm_smoother

    start, transitions, emissions = map(jax.numpy.asarray, parameters)
    scores, batch = jax.numpy.log(emissions.T), jax.numpy.asarray(symbols.reshape(len(lengths), -1))
    tasks = (
        lambda x: hmm_posterior_mode(start, transitions, scores[x]),
        lambda x: hmm_filter(start, transitions, scores[x]).marginal_loglik,
        lambda x: hmm_smoother(start, transitions, scores[x]).smoothed_probs,
    )
    compiled, data = (tasks, batch[0]) if len(lengths) == 1 else (map(jax.vmap, tasks), batch)
    return [lambda f=f: f(data).block_until_ready() for f in map(jax.jit, compiled)]


def check_agreement(mine, theirs):
    decoded, likelihood, posteriors = (task() for task in mine)
    total = (
        decoded.log_probability if isinstance(decoded, tuple) else sum(one.log_probability for one in decoded)
    )
    np.testing.assert_allclose([total, np.sum(likelihood)], [theirs[0]()[0], theirs[1]()], rtol=1e-9)
    np.testing.assert_allclose(np.reshape(posteriors.flat, (-1,))[:], theirs[2]().ravel(), atol=1e-9)


def rows(arguments, ratios):
    for states in arguments.states:
        rng = np.random.default_rng(states)
        parameters = [
            rng.dirichlet(np.ones(n), m) for n, m in [(states, None), (states, states), (SYMBOLS, states)]
        ]
        steps = SHORT * max(100, min(25_000, 5_000_000 // states**2))
        symbols = rng.integers(SYMBOLS, size=steps)
        for shape, lengths in [
            ("one long", np.array([steps])),
            ("many short", np.full(steps // SHORT, SHORT)),
        ]:
            tools = [
                tool(parameters, symbols, lengths)
                for tool in [ours, hmmlearn] + [dynamax] * arguments.dynamax
            ]
            check_agreement(*tools[:2])
            times = [[best_time(task, 3) / steps * 1e9 for task in tool] for tool in tools]
            speedups = [
                [theirs / mine for mine, theirs in zip(times[0], peer, strict=True)] for peer in times[1:]
            ]
            for found, peer in zip(ratios, speedups, strict=False):
                found += peer
            cells = [
                " / ".join(f"{t:,.1f}" if t < 100 else f"{t:,.0f}" for t in group)
                for group in times + speedups
            ]
            yield states, shape, *cells


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--states", type=int, nargs="+", default=[2, 4, 8, 16, 48, 256])
    parser.add_argument("--no-dynamax", dest="dynamax", action="store_false")
    arguments = parser.parse_args()
    peers = ["hmmlearn"] + ["dynamax"] * arguments.dynamax
    ratios = [[] for _ in peers]
    headings = ["states", "input", "likeliest", *peers, *(f"times {peer}" for peer in peers)]
    print_table(headings, rows(arguments, ratios), f"Nanoseconds a step: {' / '.join(TASKS)}")
    for peer, found in zip(peers, ratios, strict=True):
        print(
            f"\nTimes {peer}: least {min(found):.1f}, geometric mean {statistics.geometric_mean(found):.1f}"
        )


if __name__ == "__main__":
    main()
