"""Each smoothing method, mixing and pruning, beside our default training. Whole processes, to a binary file.

python benchmarks/ngram_methods.py [--orders 3 5]
"""

import argparse
import sys
import tempfile
from pathlib import Path

from harness import print_table, run_process
from ngram import LM, fresh, unpack

from likeliest.ngram import methods

SCRIPTS = Path(sys.executable).parent
SRILM_CPU_SECONDS = 28  # A stated baseline: SRILM is in no package registry.


def jobs(folder, text, order):
    """Each name and command. The first is the yardstick."""
    train = [*LM, "train", text, "--order", order]
    for method in methods.METHODS:
        yield method, [*train, "--smoothing", method]
        if method in methods.EITHER_FORM:
            yield f"{method}, backed off", [*train, "--smoothing", method, "--backoff"]
    yield "cutoffs, `--prune 1`", [*train, "--prune", 1]
    lines, whole, halves = (
        text.read_bytes().splitlines(keepends=True),
        folder / "whole",
        [folder / "a", folder / "b"],
    )
    run_process([*train, "-o", whole])
    for half, part in zip(halves, [lines[: len(lines) // 2], lines[len(lines) // 2 :]], strict=True):
        (folder / "half.txt").write_bytes(b"".join(part))
        run_process([*LM, "train", folder / "half.txt", "--order", order, "-o", half])
    yield "mixing the two halves, tuned", [*LM, "mix", *halves, "--tune", folder / "test.txt"]
    yield "mixing the whole and a half", [*LM, "mix", whole, halves[0]]
    yield "pruning at 1e-8", [*LM, "prune", whole, "--threshold", 1e-8]
    yield "pruning to a million", [*LM, "prune", whole, "--size", 10**6]


def timings(folder, text, order):
    output = folder / "output"
    return {
        name: fresh([*command, "-o", output], output, 2).seconds
        for name, command in jobs(folder, text, order)
    }


def srilm(folder):
    model, report = folder / "srilm.arpa", folder / "report"
    flags = ["-text", folder / "train.txt", "-order", 3, "-kndiscount", "-interpolate", "-lm", model]
    usage = fresh([SCRIPTS / "ngram-count", *flags], model, 2)
    run_process([SCRIPTS / "ngram", "-lm", model, "-ppl", folder / "test.txt"], stdout=report)
    ratio = f"{SRILM_CPU_SECONDS / usage.cpu_seconds:.1f}x"
    return f"{usage.seconds:.2f} s", f"{usage.cpu_seconds:.2f} s", ratio, report.read_text().split()[-3]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--orders", nargs="+", type=int, default=[3, 5])
    orders = parser.parse_args().orders
    with tempfile.TemporaryDirectory() as scratch:
        unpack(folder := Path(scratch))
        columns = [timings(folder, folder / "train.txt", order) for order in orders]
        rows = [
            [
                name,
                *(
                    f"{times[name]:.2f} s ({times[name] / times[methods.METHODS[0]]:.1f}x)"
                    for times in columns
                ),
            ]
            for name in columns[0]
        ]
        print_table(["job", *(f"order {order}" for order in orders)], rows, "Methods")
        if 3 in orders:
            print_table(
                ["time", "CPU time", "SRILM's CPU time over ours", "ppl"], [srilm(folder)], "ngram-count"
            )


if __name__ == "__main__":
    main()
