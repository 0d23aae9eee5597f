"""Each smoothing method, mixing and pruning, beside our default training, and `ngram-count`."""

import sys
import tempfile
from pathlib import Path

from harness import duration, print_table, run_process
from ngram import LM, fresh, unpack

from likeliest.ngram import methods

SCRIPTS = Path(sys.executable).parent
SRILM_CPU_SECONDS, SRILM_PERPLEXITY = 28, 131.2641  # A stated baseline: SRILM is in no package registry.


def jobs(folder):
    """Each name and command. The first is the yardstick."""
    train = [*LM, "train", text := folder / "train.txt"]
    for method in methods.METHODS:
        yield method, [*train, "--smoothing", method]
        if method in methods.EITHER_FORM:
            yield f"{method}, backed off", [*train, "--smoothing", method, "--backoff"]
    yield "cutoffs, `--prune 1`", [*train, "--prune", 1]
    lines, whole, halves = text.read_bytes().splitlines(True), folder / "whole", [folder / "a", folder / "b"]
    run_process([*train, "-o", whole])
    for half, part in zip(halves, [lines[: len(lines) // 2], lines[len(lines) // 2 :]], strict=True):
        (folder / "half.txt").write_bytes(b"".join(part))
        run_process([*LM, "train", folder / "half.txt", "-o", half])
    yield "mixing the two halves, tuned", [*LM, "mix", *halves, "--tune", folder / "test.txt"]
    yield "pruning at 1e-8", [*LM, "prune", whole, "--threshold", 1e-8]
    yield "pruning to a million", [*LM, "prune", whole, "--size", 10**6]


def timings(folder):
    output = folder / "output"
    times = {name: fresh([*command, "-o", output], output, 2).seconds for name, command in jobs(folder)}
    for name, seconds in [*times.items(), ("the slowest", max(times.values()))]:
        yield name, duration(seconds), f"{seconds / times[methods.METHODS[0]]:.1f}x"


def srilm(folder):
    model, report = folder / "srilm.arpa", folder / "report"
    flags = ["-text", folder / "train.txt", "-order", 3, "-kndiscount", "-interpolate", "-lm", model]
    seconds = fresh([SCRIPTS / "ngram-count", *flags], model, 2).cpu_seconds
    run_process([SCRIPTS / "ngram", "-lm", model, "-ppl", folder / "test.txt"], stdout=report)
    yield "CPU time", duration(SRILM_CPU_SECONDS), duration(seconds), f"{SRILM_CPU_SECONDS / seconds:.1f}x"
    yield "test perplexity", SRILM_PERPLEXITY, report.read_text().split()[-3], ""


def main():
    with tempfile.TemporaryDirectory() as scratch:
        unpack(folder := Path(scratch))
        print_table(["job", "time", "over the default's"], timings(folder), "Methods, at order 3")
        title = "`ngram-count -order 3 -kndiscount -interpolate`"
        print_table(["", "SRILM, as stated", "likeliest", "ratio"], srilm(folder), title)


if __name__ == "__main__":
    main()
