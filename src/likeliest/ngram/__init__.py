"""N-gram language models: counting, smoothing, scoring, mixing and pruning. Scores are log10."""

from typing import TYPE_CHECKING

from likeliest._lazy import names_of

if TYPE_CHECKING:
    from likeliest.ngram.comparison import compare
    from likeliest.ngram.counts import NgramCounts
    from likeliest.ngram.mixing import Mixture
    from likeliest.ngram.model import NgramModel

__all__ = ["Mixture", "NgramCounts", "NgramModel", "compare"]

__getattr__, __dir__ = names_of(
    __name__, Mixture="mixing", NgramCounts="counts", NgramModel="model", compare="comparison"
)
