"""How much memory this process has, and how much more it can get before it is killed."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

# The folder of the hierarchy, then the names of the limit, the use, and the cached files within that use.
_VERSION_1 = ("sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_")
_VERSION_2 = ("sys/fs/cgroup", "memory.max", "memory.current", "")


def resident() -> int:
    return int(psutil.Process().memory_info().rss)


def available(root: Path = Path("/")) -> int:
    """The least of what the machine has free and what each control group around this process allows."""
    return max(min([psutil.virtual_memory().available, *_left_in_groups(root)]), 0)


def _left_in_groups(root: Path) -> Iterator[int]:
    listing = root / "proc/self/cgroup"
    lines = listing.read_text() if listing.exists() else ""
    for controllers, group in re.findall(r"(?m)^\d+:(|[^:\n]*\bmemory\b[^:\n]*):/(.*)", lines):
        top, limit, usage, prefix = _VERSION_1 if controllers else _VERSION_2
        # A container sees its own group at the top, whatever the path is called outside.
        for folder in (root / top / name for name in (Path(group), *Path(group).parents)):
            with suppress(OSError, ValueError):  # No such group, or its limit is "max".
                left = int((folder / limit).read_text()) - int((folder / usage).read_text())
                cached = re.findall(
                    rf"(?m)^{prefix}(?:in)?active_file (\d+)", (folder / "memory.stat").read_text()
                )
                yield left + sum(map(int, cached))
