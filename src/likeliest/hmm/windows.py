"""Runs a kernel over a batch: sequences spread over the cores, and a bounded number of steps a call."""

from collections.abc import Callable, Iterator

from likeliest._arrays import Integers
from likeliest._parallel import over_batch
from likeliest.hmm.layout import Chain, Scores
from likeliest.hmm.observations import Steps

_NANOSECONDS_A_CALL = 5e7  # Ctrl-C waits for the kernel.


def step_cost(chain: Chain, scores: Scores) -> float:
    """Roughly the nanoseconds that a step takes."""
    blocks = min(len(chain.tiles), 1.5 * len(scores.blocks) / max(len(scores.starts) - 1, 1))
    return 5 + 2 * blocks**2


def windows(offsets: Integers, cost: float) -> Iterator[tuple[int, int]]:
    """Ranges of flat steps that cover these sequences. A kernel resumes where the last range ended."""
    size = max(int(_NANOSECONDS_A_CALL / cost), 1)
    for first in range(offsets[0], offsets[-1], size):
        yield first, min(first + size, int(offsets[-1]))


def over_sequences(work: Callable[[Steps, slice], None], steps: Steps, cost: float) -> None:
    """Call `work` on parts of the batch, with the slice of the sequences that each part holds."""
    if len(steps.offsets) == 2:
        work(steps, slice(1))
    else:
        rows, offsets = steps
        over_batch(
            lambda first, last: work(Steps(rows, offsets[first : last + 1]), slice(first, last)),
            offsets,
            cost,
        )
