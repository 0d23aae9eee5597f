"""Training under a memory cap and on a cluster, beside KenLM's `lmplz` and `build_binary` from PATH.

It needs 20 GB of disk, and the `cluster` extra.
"""

import filecmp
import math
import os
import string
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from distributed import LocalCluster
from harness import duration, print_table, run_process
from ngram import LM, fresh, unpack

from likeliest import NgramModel, _progress
from likeliest.cli import main as likeliest
from likeliest.ngram.large.columns import Column

GOAL_TOKENS, GOAL_CORES, STORAGE_BYTES_A_SECOND = 10**11, 64, 1e9
ON_THE_COMMAND = ("reading", "writing")


def peak(usage):
    return f"{usage.megabytes / 1.048576:.0f}M"


def train(text, output, order, *options):
    return fresh([*LM, "train", text, "--order", order, "-o", output, *options], output)


def lmplz(text, arpa, order, memory):
    return run_process(["lmplz", "-o", order, "-S", memory, "-T", text.parent], stdin=text, stdout=arpa)


def capped(folder):
    """Leaves the model as `free.lm`."""
    text, arpa, probing, free, other = (folder / name for name in ("train.txt", "a", "b", "free.lm", "c"))
    peers = lmplz(text, arpa, 5, "700M"), fresh(["build_binary", arpa, probing], probing)
    for path in (arpa, probing):
        path.unlink()
    theirs = sum(usage.seconds for usage in peers)
    yield "`lmplz -S 700M`, then `build_binary`", duration(theirs), "", ", ".join(map(peak, peers)), ""

    def ours(name, output, *options):
        usage = train(text, output, 5, *options)
        same = "" if output == free else "yes" if filecmp.cmp(free, output, shallow=False) else "NO"
        return name, duration(usage.seconds), f"{theirs / usage.seconds:.1f}x", peak(usage), same

    yield ours("in memory", free)
    yield ours("`--memory 700M`", other, "--memory", "700M")
    with LocalCluster(
        n_workers=2, threads_per_worker=1, memory_limit="1GiB", dashboard_address=None
    ) as local:
        yield ours("two Dask workers of 1G", other, "--scheduler", local.scheduler_address)


def tenfold(folder):
    """Gives our growth in time. Each copy has its letters rotated, so that its words are new."""
    texts, cases = (
        [folder / "train.txt", folder / "ten.txt"],
        (string.ascii_lowercase, string.ascii_uppercase),
    )
    with texts[1].open("wb") as file:
        for turn in range(10):
            rotated = "".join(letters[turn:] + letters[:turn] for letters in cases)
            file.write(
                texts[0].read_bytes().translate(bytes.maketrans("".join(cases).encode(), rotated.encode()))
            )
    runs = {
        "`--memory 2G`": [train(text, folder / "c", 3, "--memory", "2G") for text in texts],
        "`lmplz -S 2G`": [lmplz(text, os.devnull, 3, "2G") for text in texts],
    }
    rows = [
        (name, duration(one.seconds), duration(ten.seconds), f"{ten.seconds / one.seconds:.1f}x", peak(ten))
        for name, (one, ten) in runs.items()
    ]
    print_table(
        ["job", "the text", "ten times", "growth", "its peak memory"], rows, "Ten times the text, order 3"
    )
    one, ten = runs["`--memory 2G`"]
    return ten.cpu_seconds / one.cpu_seconds


class Stages:
    """Runs the command in this process, and measures what its progress bars cover."""

    def __init__(self, folder):
        self.folder, self.seconds, self.cpu_seconds, self.disk = folder, Counter(), Counter(), Counter()
        self.sizes_read, read = [], Column.__getitem__

        def counted(column, span):
            self.sizes_read.append((values := read(column, span)).nbytes)
            return values

        words = ["lm", "train", folder / "train.txt", "-o", folder / "d", "--order", 5, "--memory", "700M"]
        with patch.object(_progress, "task", self.timed), patch.object(Column, "__getitem__", counted):
            likeliest(list(map(str, words)), standalone_mode=False)

    @contextmanager
    def timed(self, title, _=None):
        stage, start, cpu_start = title.split()[0].lower(), time.perf_counter(), time.process_time()
        yield lambda _: None
        self.seconds[stage] += time.perf_counter() - start
        self.cpu_seconds[stage] += time.process_time() - cpu_start
        sizes = (file.stat().st_size for file in self.folder.glob(".likeliest-*/*"))
        self.disk[stage] = max(self.disk[stage], sum(sizes))

    def rows(self):
        for stage, seconds in self.seconds.items():
            place = "the command" if stage in ON_THE_COMMAND else "workers"
            times = map(duration, (seconds, self.cpu_seconds[stage]))
            yield stage, place, *times, f"{self.disk[stage] / 1e9:.2f} GB"


def estimate(folder, stages, growth):
    """Each tenfold step is taken to cost the workers as much over its share as the one that was measured."""
    factor = GOAL_TOKENS / len((folder / "train.txt").read_bytes().split())
    excess = max(growth / 10, 1) ** math.log10(factor)
    tables, size = NgramModel.load(folder / "free.lm").tables, (folder / "free.lm").stat().st_size
    wider = 1 + sum(array.nbytes for array in (tables.suffixes, *tables.trie[1:3])) / size
    work = (
        sum(cpu for stage, cpu in stages.cpu_seconds.items() if stage not in ON_THE_COMMAND) * factor * excess
    )
    yield "the measured figures are multiplied by", f"{factor:,.0f}"
    yield "the workers' time also by", f"{excess:.1f}"
    yield "bytes also by, since offsets past 2^32 take 8", f"{wider:.1f}"
    for stage in ON_THE_COMMAND:
        yield f"{stage}, by the command", f"{stages.seconds[stage] * factor / 60:.0f} minutes"
    yield (
        "the workers' stages",
        f"{work / 3600:.0f} core-hours, or {work / 60 / GOAL_CORES:.0f} minutes on {GOAL_CORES} cores",
    )
    yield "the model", f"{size * factor * wider / 1e12:.1f} TB"
    yield "temporary files at their peak", f"{max(stages.disk.values()) * factor * wider / 1e12:.1f} TB"
    hours = sum(stages.sizes_read) * factor * wider / STORAGE_BYTES_A_SECOND / 3600
    yield f"reading those back at {STORAGE_BYTES_A_SECOND / 1e9:.0f} GB/s", f"{hours:.0f} hours"


def main():
    with tempfile.TemporaryDirectory() as scratch:
        unpack(folder := Path(scratch))
        train(folder / "test.txt", folder / "c", 5, "--memory", "350M")
        stages = Stages(folder)  # First, while this process holds little of the memory that it may use.
        headings = ["job", "time", "KenLM's over ours", "peak memory", "the same bytes"]
        print_table(headings, capped(folder), "The 5-gram, from text to a binary file")
        growth = tenfold(folder)
        headings = ["stage", "runs on", "time", "CPU time", "temporary files"]
        print_table(headings, stages.rows(), "Each stage of the 5-gram at `--memory 700M`")
        title = "An estimate for the unpruned 5-gram of 100 billion tokens: **extrapolated, not measured**"
        print_table(["what", "estimate"], estimate(folder, stages, growth), title)


if __name__ == "__main__":
    main()
