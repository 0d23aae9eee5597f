"""HMM inference beside hmmlearn and dynamax, in nanoseconds a step, all on one core.

python benchmarks/hmm.py [STATES...]
"""

import os
import sys

os.environ["LIKELIEST_THREADS"] = "1"
if hasattr(os, "sched_setaffinity"):  # Before any library counts the cores.
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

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


def timed(tools, steps):
    """Nanoseconds a step for each tool's tasks, and how many times as long each peer takes."""
    times = np.array([[best_time(task, 3) / steps * 1e9 for task in tool] for tool in tools])
    return times, times[1:] / times[0]


def cells(*tables):
    return [
        " / ".join(f"{x:,.1f}" if x < 100 else f"{x:,.0f}" for x in row) for table in tables for row in table
    ]


def dense_rows(sizes, ratios):
    for states in sizes:
        rng = np.random.default_rng(states)
        shapes = [(states, None), (states, states), (SYMBOLS, states)]
        parameters = [rng.dirichlet(np.ones(columns), rows) for columns, rows in shapes]
        steps = SHORT * max(100, min(25_000, 5_000_000 // states**2))
        symbols = rng.integers(SYMBOLS, size=steps)
        for shape, length in [("one long", steps), ("many short", SHORT)]:
            lengths = np.full(steps // length, length)
            tools = [tool(parameters, symbols, lengths) for tool in (ours, hmmlearn, dynamax)]
            check_agreement(*tools[:2])
            times, speedups = timed(tools, steps)
            ratios.append(speedups)
            yield states, shape, *cells(times, speedups)


def left_to_right_rows(steps=200_000):
    for states in (2, 4, 8, 48):
        rng = np.random.default_rng(states)
        transitions = 0.999 * np.eye(states) + 0.001 * np.eye(states, k=1)
        transitions[-1, -1] = 1
        parameters = np.eye(states)[0], transitions, rng.dirichlet(np.ones(SYMBOLS), states)
        symbols = np.concatenate([rng.choice(SYMBOLS, steps // states, p=row) for row in parameters[2]])
        tools = [tool(parameters, symbols, np.array([len(symbols)])) for tool in (ours, hmmlearn)]
        yield states, *cells(*timed(tools, len(symbols)))


def main(*sizes):
    ratios, peers = [], ["hmmlearn", "dynamax"]
    print_table(
        ["states", "input", "likeliest", *peers, *(f"times {peer}" for peer in peers)],
        dense_rows(list(map(int, sizes)) or [2, 4, 8, 16, 48, 256], ratios),
        f"Dense models, in nanoseconds a step: {' / '.join(TASKS)}",
    )
    by_peer = zip(peers, np.swapaxes(ratios, 0, 1), strict=True)
    print_table(
        ["peer", "least", "geometric mean"],
        ([peer, f"{found.min():.1f}", f"{np.exp(np.log(found).mean()):.1f}"] for peer, found in by_peer),
        "Times as fast, over all those cells",
    )
    print_table(
        ["states", "likeliest", "hmmlearn", "times hmmlearn"],
        left_to_right_rows(),
        "The same for one long sequence under a left-to-right model",
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
