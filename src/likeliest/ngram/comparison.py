"""Held-out perplexity across orders and smoothing methods, from one set of counts."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from likeliest.ngram import methods
from likeliest.ngram.counts import NgramCounts
from likeliest.ngram.scorer import Perplexity, blocks_perplexity
from likeliest.ngram.text import Text, padded_blocks


class Trial(NamedTuple):
    """One method, at one order, has this result on the held-out text."""

    smoothing: str
    interpolated: bool
    order: int
    result: Perplexity


def compare(
    counts: NgramCounts,
    held_out: Text,
    *,
    orders: Iterable[int] | None = None,
    smoothing: Iterable[str] = methods.METHODS,
    interpolate: bool | None = None,
    encoding: str = "utf-8",
) -> Iterator[Trial]:
    """Measure held-out perplexity for each smoothing method at each order.

    A method that has two forms is tried in both, unless `interpolate` picks one.
    """
    blocks = list(padded_blocks(held_out, counts.reading, encoding))
    numbers = list(range(1, counts.order + 1) if orders is None else orders)
    for method in [smoothing] if isinstance(smoothing, str) else smoothing:
        forms = (True, False) if interpolate is None else (interpolate,)
        for form in forms if method in methods.EITHER_FORM else (method not in methods.ONLY_BACKED_OFF,):
            for order in numbers:
                model = counts.estimate(order, smoothing=method, interpolate=form)
                yield Trial(method, form, order, blocks_perplexity(model, blocks, held_out))
