"""Times every public function and command on a small input, a usual one, and ten times that.

    python benchmarks/sweep.py PART [PATTERN]

`jobs/PART.py` has a docstring that gives the usual input, and a generator `jobs(scale, folder)`. The scale is
0 for a small input, 1 for the usual, or 10. It yields pairs: a name, and a function or a command line.
"""

import gc
import re
import sys
import tempfile
from collections import defaultdict
from importlib import import_module
from pathlib import Path

from harness import best_time, duration, print_table, run_process

SCALES = (0, 1, 10)


def time_function(function):
    """The best of the calls that start within a third of a second, up to 100."""
    function()  # Loads compiled code, and touches fresh memory, which can cost more than the job.
    gc.freeze()  # The other jobs' inputs are no part of this one's work.
    times = []
    while sum(times) < 1 / 3 and len(times) < 100:
        times.append(best_time(function, 1, warm_up=False))
    gc.unfreeze()
    return min(times)


def measure(part, pattern):
    calls, commands = defaultdict(list), defaultdict(list)
    for scale in SCALES:
        with tempfile.TemporaryDirectory() as folder:
            for name, job in part.jobs(scale, Path(folder)):
                if not re.search(pattern, name):
                    continue
                if callable(job):
                    calls[name].append(time_function(job))
                    continue
                if scale == 0:
                    with tempfile.TemporaryDirectory() as empty:
                        cold = run_process(job, environment={"LIKELIEST_CACHE": empty})
                    commands[name].append(cold)
                    run_process(job)
                commands[name].append(run_process(job))
    return calls, commands


def main(name, pattern=""):
    part = import_module(f"jobs.{name}")
    calls, commands = measure(part, pattern)
    print(part.__doc__.strip())
    print_table(
        ["call", "small", "usual", "ten times", "growth"],
        (
            [f"`{name}`", *map(duration, times), f"{times[2] / times[1]:.0f}x"]
            for name, times in calls.items()
        ),
    )
    print_table(
        ["command", "first use", "small", "usual", "ten times", "its MB"],
        (
            [f"`{name}`", *(duration(usage.seconds) for usage in usages), f"{usages[-1].megabytes:.0f}"]
            for name, usages in commands.items()
        ),
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
