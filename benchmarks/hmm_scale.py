"""HMMs at their edges: start-up, single calls, ten million steps, 472 tags and a chain of 10,000 states.

python benchmarks/hmm_scale.py
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from harness import LIKELIEST, SHARED, best_time, print_table, run_process

from likeliest import HMM
from likeliest.corpus import read_labelled
from likeliest.hmm import Gaussian

EXAMPLES = Path(__file__).parent.parent / "examples"
DECODE = """
import numpy as np, sys
from likeliest import HMM
states, rng = int(sys.argv[1]), np.random.default_rng(0)
start, *transitions = rng.dirichlet(np.ones(states), states + 1)
hmm = HMM(start, transitions, rng.dirichlet(np.ones(6), states))
hmm.decode(rng.integers(6, size=int(sys.argv[2])))
"""


def start_up(folder):
    model, fitted = folder / "casino.json", folder / "pump.json"
    commands = {
        "--help": ["--help"],
        "hmm train": ["hmm", "train", EXAMPLES / "casino.txt", "-o", model],
        "hmm decode --json": ["hmm", "decode", model, EXAMPLES / "rolls.txt", "--json"],
        "hmm fit": [
            "hmm",
            "fit",
            EXAMPLES / "pumps.csv",
            "--sequence-column=pump",
            "--states=3",
            "-o",
            fitted,
        ],
    }
    for number, (name, words) in enumerate(commands.items()):
        cache = {"LIKELIEST_CACHE": str(folder / f"cache{number}")}
        cold, *warm = (run_process([*LIKELIEST, *words], environment=cache).seconds for _ in range(4))
        yield f"`{name}`", f"{cold:.2f}", f"{min(warm):.2f}"


def large(folder):
    brown, model, text = SHARED / "data/tagged/brown.txt.xz", folder / "brown.hmm", folder / "brown.txt"
    text.write_text("".join(" ".join(one.observations) + "\n" for one in read_labelled(brown)))
    commands = {
        f"decode {steps:,} steps, {states} states": [sys.executable, "-c", DECODE, states, steps]
        for states, steps in [(2, 10**7), (8, 10**6), (8, 10**7), (48, 10**7)]
    }
    commands["`hmm train` on Brown, 472 tags"] = [*LIKELIEST, "hmm", "train", brown, "-o", model]
    commands["`hmm decode` of all Brown"] = [*LIKELIEST, "hmm", "decode", model, text]
    for name, command in commands.items():
        run_process(command)
        usage = run_process(command)
        yield name, f"{usage.seconds:.2f}", f"{usage.megabytes:.0f}"


def calls():
    hmm = HMM.load(EXAMPLES / "machine.json")
    words, stream = hmm.sample(20, seed=0).observations, hmm.stream()
    tasks = {
        f"`{name}`": partial(getattr(hmm, name), words) for name in ("decode", "log_likelihood", "posteriors")
    }
    for name, task in (tasks | {"`Stream.update`": partial(stream.update, "hum")}).items():
        yield name, f"{best_time(lambda task=task: [task() for _ in range(1000)]) * 1000:.0f}"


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
        print_table(["command", "first use", "afterwards"], start_up(Path(folder)), "Start-up, in seconds")
        print_table(["task", "seconds", "peak MB"], large(Path(folder)), "Whole processes")
    print_table(["call", "microseconds"], calls(), "One call on 20 words, or one update")
    print_table(
        ["states", "decode", "likelihood", "posteriors", "EM"],
        chain(),
        "A left-to-right chain, in microseconds a step",
    )


if __name__ == "__main__":
    main()
