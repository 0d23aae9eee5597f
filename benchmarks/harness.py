"""What the benchmarks share: the data folder, timers and Markdown tables."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

SHARED = Path(os.environ.get("LIKELIEST_DATA", Path(__file__).resolve().parents[2] / "shared"))
LIKELIEST = [sys.executable, "-m", "likeliest"]

# A child starts with its parent's peak memory on record, so a small go-between starts and measures it.
_GO_BETWEEN = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[2:]).pid, 0)
seconds = time.perf_counter() - start
megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 976.6)
with open(sys.argv[1], "w") as report:
    print(seconds, usage.ru_utime + usage.ru_stime, megabytes, file=report)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def best_time(function: Callable[[], object], repeats: int = 5, warm_up: bool = True) -> float:
    """The least wall time of several calls, in seconds, after one that is not timed."""
    if warm_up:
        function()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def run_process(
    command: Sequence[object],
    stdin: Path | str = os.devnull,
    stdout: Path | str = os.devnull,
    environment: dict[str, str] | None = None,
) -> Usage:
    """Time and peak resident memory of a whole process, which must succeed."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Path(stdin).open("rb") as source,
        Path(stdout).open("wb") as sink,
    ):
        report = Path(folder, "usage")
        words = [sys.executable, "-S", "-c", _GO_BETWEEN, str(report), *map(str, command)]
        done = subprocess.run(
            words, stdin=source, stdout=sink, stderr=subprocess.PIPE, env=os.environ | (environment or {})
        )
        if done.returncode:
            raise RuntimeError(f"{command} failed:\n{done.stderr.decode(errors='replace')}")
        return Usage(*map(float, report.read_text().split()))


def duration(seconds: float) -> str:
    """Three digits, in the unit that suits them."""
    unit, size = ("s", 1) if seconds >= 0.1 else ("ms", 1e-3) if seconds >= 1e-3 else ("µs", 1e-6)
    return f"{float(f'{seconds / size:.3g}'):g} {unit}"


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    print(f"\n{title}\n" if title else "")
    for row in (headings, ["---"] * len(headings)):
        print("| " + " | ".join(row) + " |")
    for cells in rows:
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)
