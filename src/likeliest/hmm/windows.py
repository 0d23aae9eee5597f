"""Runs a kernel over a batch: sequences spread over the cores, and a bounded number of steps a call."""

from collections.abc import Callable, Iterator

from likeliest._parallel import is_cancelled, over_batch
from likeliest.hmm.steps import Steps

_NANOSECONDS_A_CALL = 5e7  # Ctrl-C waits for the kernel.


def windows(first: int, last: int, cost: float) -> Iterator[tuple[int, int]]:
    """Ranges that cover these steps, each of which takes `cost` nanoseconds."""
    size = max(int(_NANOSECONDS_A_CALL / cost), 1)
    for begin in range(first, last, size):
        if is_cancelled():
            return
        yield begin, min(begin + size, int(last))


def over_sequences(work: Callable[[Steps, slice], None], steps: Steps, cost: float) -> None:
    """Call `work` on parts of the batch, with the slice of the sequences that each part holds."""
    rows, offsets = steps
    if len(offsets) == 2:
        work(steps, slice(1))
    else:
        over_batch(
            lambda first, last: work(Steps(rows, offsets[first : last + 1]), slice(first, last)),
            offsets,
            cost,
        )
