"""Runs the benchmarks and writes their tables into `docs/performance.md`.

    python benchmarks/run.py [PATTERN]

The page is the list of benchmarks: what a script prints goes between a comment that holds its command line
and the next `<!-- end -->`. With a pattern, only the command lines that match it are run.
"""

import compileall
import re
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SECTION = re.compile(r"(<!-- (benchmarks/[^\n]+) -->\n).*?(<!-- end -->)", re.DOTALL)


def update(page: Path, pattern: str = "") -> list[str]:
    """Gives the commands that failed, whose tables stay. The page is saved after each of the others."""
    commands = [found[2] for found in SECTION.finditer(page.read_text("utf-8"))]
    if not (chosen := [command for command in commands if re.search(pattern, command)]):
        sys.exit(f"No benchmark matches {pattern!r}. There are:\n" + "\n".join(commands))
    failed = []
    for command in chosen:
        start, words = time.perf_counter(), [sys.executable, "-X", "utf8", *command.split()]
        done = subprocess.run(words, cwd=page.parent.parent, stdout=subprocess.PIPE, encoding="utf-8")
        print(f"{command}: {time.perf_counter() - start:.0f} s", file=sys.stderr)
        if done.returncode:
            failed.append(command)
        else:
            page.write_text(filled(page.read_text("utf-8"), command, done.stdout), "utf-8", newline="\n")
    return failed


def filled(text: str, command: str, output: str) -> str:
    return SECTION.sub(
        lambda at: f"{at[1]}\n{output.strip()}\n\n{at[3]}" if at[2] == command else at[0], text
    )


if __name__ == "__main__":
    compileall.compile_dir(ROOT / "src", quiet=1)  # As installing does, even where Python may not write.
    if failures := update(ROOT / "docs/performance.md", *sys.argv[1:]):
        sys.exit("These failed, and their tables are unchanged:\n" + "\n".join(failures))
