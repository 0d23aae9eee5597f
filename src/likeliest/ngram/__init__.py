"""N-gram language models: counting, smoothing, scoring, mixing and pruning. Scores are log10."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from likeliest.ngram.comparison import compare
    from likeliest.ngram.counts import NgramCounts
    from likeliest.ngram.mixing import Mixture
    from likeliest.ngram.model import NgramModel

__all__ = ["Mixture", "NgramCounts", "NgramModel", "compare"]

# Imported when first named, so that `--help` can read `methods` and `limits` without NumPy.
_HOMES = {"Mixture": "mixing", "NgramCounts": "counts", "NgramModel": "model", "compare": "comparison"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
