"""Training under a memory cap and on a cluster, beside KenLM's `lmplz` and `build_binary` from PATH.

    python benchmarks/ngram_scale.py [--folder DIR] [capped] [tenfold] [tenfold-kenlm] [stages] [cluster]

It needs 20 GB of disk. `cluster` needs the extra of that name.
"""

import argparse
import filecmp
import os
import string
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from harness import LIKELIEST, print_table, run_process
from ngram import fresh, unpack

HEADINGS = ["job", "time", "CPU time", "peak memory"]


def row(name, usage):
    return name, f"{usage.seconds:.1f} s", f"{usage.cpu_seconds:.1f} s", f"{usage.megabytes / 1.048576:.0f}M"


def train(text, output, order, *options):
    return fresh([*LIKELIEST, "lm", "train", text, "--order", order, "-o", output, *options], output)


def lmplz(text, arpa, order, memory):
    return run_process(["lmplz", "-o", order, "-S", memory, "-T", text.parent], stdin=text, stdout=arpa)


def require_same(first, second):
    if not filecmp.cmp(first, second, shallow=False):
        raise SystemExit(f"{first} and {second} differ")


def tenfold_text(folder):
    """Each copy has its letters rotated, so its words and n-grams are new, punctuation and numbers apart."""
    if not (path := folder / "tenfold.txt").exists():
        text, cases = (folder / "train.txt").read_bytes(), (string.ascii_lowercase, string.ascii_uppercase)
        with path.open("wb") as file:
            for turn in range(10):
                rotated = "".join(letters[turn:] + letters[:turn] for letters in cases)
                file.write(text.translate(bytes.maketrans("".join(cases).encode(), rotated.encode())))
    return path


def capped(folder):
    text, arpa, probing = folder / "train.txt", folder / "kenlm.arpa", folder / "kenlm.probing"
    yield row("order 5 in memory", train(text, folder / "free.lm", 5))
    for memory in ("700M", "350M"):
        yield row(f"`--memory {memory}`", train(text, folder / "capped.lm", 5, "--memory", memory))
        require_same(folder / "free.lm", folder / "capped.lm")
    yield row("`lmplz -S 700M`", lmplz(text, arpa, 5, "700M"))
    yield row("`build_binary`", fresh(["build_binary", arpa, probing], probing))
    for name in ("free.lm", "capped.lm", arpa.name, probing.name):
        (folder / name).unlink()


def tenfold(folder):
    for name, text in [("1x", folder / "train.txt"), ("10x", tenfold_text(folder))]:
        yield row(f"{name}, order 3, `--memory 2G`", train(text, folder / "capped.lm", 3, "--memory", "2G"))
    (folder / "capped.lm").unlink()


def tenfold_kenlm(folder):
    """The ARPA text is thrown away, which favours `lmplz`."""
    for name, text in [("1x", folder / "train.txt"), ("10x", tenfold_text(folder))]:
        yield row(f"{name}, order 3, `lmplz -S 2G`", lmplz(text, os.devnull, 3, "2G"))


def stages(folder):
    """In this process, by timing what the progress bars cover."""
    from likeliest import _progress
    from likeliest.ngram.large.training import Job, trained
    from likeliest.ngram.large.workshop import Resources
    from likeliest.ngram.methods import MODIFIED_KNESER_NEY, recipe_for
    from likeliest.ngram.text import Reading

    seconds, cpu_seconds, disk = Counter(), Counter(), Counter()

    @contextmanager
    def timed(title, _=None):
        stage, start, cpu_start = title.split()[0].lower(), time.perf_counter(), time.process_time()
        yield lambda _: None
        seconds[stage] += time.perf_counter() - start
        cpu_seconds[stage] += time.process_time() - cpu_start
        disk[stage] = max(disk[stage], sum(file.stat().st_size for file in folder.glob(".likeliest-*/*")))

    _progress.task = timed
    job = Job(
        folder / "train.txt", recipe_for(5, MODIFIED_KNESER_NEY, None, None, ()), Reading(), "utf-8", None
    )
    with trained(job, Resources("700M", folder)) as result, timed("writing"):
        result.save(folder / "capped.lm")
    (folder / "capped.lm").unlink()
    for stage, wall in seconds.items():
        yield stage, f"{wall:.2f} s", f"{cpu_seconds[stage]:.2f} s", f"{disk[stage] / 1e9:.2f} GB"


def cluster(folder):
    """Memory and CPU time are those of the command alone."""
    from distributed import LocalCluster

    text = folder / "train.txt"
    train(text, folder / "free.lm", 5)
    with LocalCluster(
        n_workers=2, threads_per_worker=1, memory_limit="1GiB", dashboard_address=None
    ) as local:
        usage = train(text, folder / "cluster.lm", 5, "--scheduler", local.scheduler_address)
    require_same(folder / "free.lm", folder / "cluster.lm")
    yield row("order 5 on two workers of one thread and 1G", usage)


JOBS = {job.__name__.replace("_", "-"): job for job in (capped, tenfold, tenfold_kenlm, stages, cluster)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(JOBS))
    parser.add_argument("--folder", type=Path, help="Keeps the texts from one run to the next.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.folder or Path(temporary)
        if not (folder / "test.txt").exists():
            unpack(folder)
        train(folder / "test.txt", folder / "warm.lm", 5, "--memory", "350M")
        for name in arguments.jobs:
            headings = ["stage", "time", "CPU time", "temporary files"] if name == "stages" else HEADINGS
            print_table(headings, JOBS[name](folder), name)


if __name__ == "__main__":
    main()
