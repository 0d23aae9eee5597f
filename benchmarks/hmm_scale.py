"""HMMs on dice and proteins, and at their edges: ten million steps, 472 tags and a chain of 10,000 states.

python benchmarks/hmm_scale.py
"""

import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
from harness import LIKELIEST, SHARED, best_time, print_table, run_process

from likeliest import HMM
from likeliest.corpus import read_labelled
from likeliest.evaluate.cross_validation import cross_validate
from likeliest.hmm import Gaussian

DECODE = """
import numpy as np, sys
from likeliest import HMM
states, rng = int(sys.argv[1]), np.random.default_rng(0)
start, *transitions = rng.dirichlet(np.ones(states), states + 1)
hmm = HMM(start, transitions, rng.dirichlet(np.ones(6), states))
hmm.decode(rng.integers(6, size=int(sys.argv[2])))
"""


def large(folder):
    brown, model, text = SHARED / "data/tagged/brown.txt.xz", folder / "brown.hmm", folder / "brown.txt"
    text.write_text("".join(" ".join(one.observations) + "\n" for one in read_labelled(brown)))
    commands = {
        f"decode {steps:,} steps, {states} states": [sys.executable, "-c", DECODE, states, steps]
        for states, steps in [(2, 10**7), (8, 10**7), (48, 10**7)]
    }
    commands["`hmm train` on Brown, 472 tags"] = [*LIKELIEST, "hmm", "train", brown, "-o", model]
    commands["`hmm decode` of all Brown"] = [*LIKELIEST, "hmm", "decode", model, text]
    commands["`--help`"] = [*LIKELIEST, "--help"]
    for name, command in commands.items():
        run_process(command)
        usage = run_process(command)
        yield name, f"{usage.seconds:.2f}", f"{usage.megabytes:.0f}"


def accuracy(folder):
    with tarfile.open(SHARED / "data/tagged/dice_dataset.tar.xz") as archive:
        archive.extractall(dice := folder / "dice", filter="data")
    proteins = SHARED / "data/tagged/bio_dataset.txt.xz"
    for name, corpus, state in [("the loaded die", dice, "W"), ("the membrane state", proteins, "M")]:
        results = (cross_validate(corpus, decoder=decoder) for decoder in ("viterbi", "posterior"))
        scores = " / ".join(f"{result.states[state].f1:.3f}" for result in results)
        yield f"F1 of {name} over 10 folds, Viterbi / posterior decoding", scores
    rolls = [list(one.observations) for one in read_labelled(dice)]
    loaded = np.array([label == "W" for one in read_labelled(dice) for label in one.labels])
    models = (HMM.fit(rolls, 2, seed=seed).model for seed in range(10))
    right = [
        np.mean((hmm.decode_many(rolls).flat == hmm.emissions.max(axis=1).argmax()) == loaded)
        for hmm in models
    ]
    yield (
        "Rolls right after fitting with no labels, worst / best of 10 seeds",
        f"{min(right):.1%} / {max(right):.1%}",
    )


def chain(steps=2000):
    for size in (1000, 10_000):
        transitions = {i: {i: 0.5, i + 1: 0.5} for i in range(size - 1)} | {size - 1: {size - 1: 1}}
        hmm = HMM(np.full(size, 1 / size), transitions, Gaussian(np.arange(size), np.ones(size)))
        values = hmm.sample(steps, seed=0).observations
        tasks = (
            hmm.decode,
            hmm.log_likelihood,
            hmm.posteriors,
            lambda x, hmm=hmm: HMM.fit(x, initial=hmm, frozen="variances", iterations=1),
        )
        yield f"{size:,}", *(f"{best_time(lambda f=f, x=values: f(x), 2) / steps * 1e6:.1f}" for f in tasks)


def main():
    with tempfile.TemporaryDirectory() as folder:
        print_table(["measure", "result"], accuracy(Path(folder)), "Dice and proteins")
        print_table(["task", "seconds", "peak MB"], large(Path(folder)), "Whole processes")
    print_table(
        ["states", "decode", "likelihood", "posteriors", "EM"],
        chain(),
        "A left-to-right chain, in microseconds a step",
    )


if __name__ == "__main__":
    main()
