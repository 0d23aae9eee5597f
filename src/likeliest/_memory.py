"""How much memory this process has, and how much more it can get before it is killed."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from likeliest.errors import InputError

# The folder of the hierarchy, then the names of the limit, the use, and the cached files within that use.
_VERSION_1 = ("sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_")
_VERSION_2 = ("sys/fs/cgroup", "memory.max", "memory.current", "")

_MARGIN = 2**26
"""Kept free for the arrays that are too small to ask about."""


def resident() -> int:
    import psutil  # Programs that only score need not wait for it.

    return int(psutil.Process().memory_info().rss)


def available(root: Path = Path("/")) -> int:
    """The least of what the machine has free and what each control group around this process allows."""
    import psutil

    return max(min([psutil.virtual_memory().available, *_left_in_groups(root)]), 0)


def require(size: int) -> None:
    """Refuse to fill this many more bytes, if the system would grant them and then kill the process."""
    if size > _MARGIN // 4 and size + _MARGIN > (free := available()):
        raise shortage(free)


def shortage(free: int) -> InputError:
    cause = f"this job works in memory, and needs more than the {free / 2**20:,.0f}M that are free"
    return InputError(
        cause, "free some, lower the order, or give the text to `lm train`, which uses the disk"
    )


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
