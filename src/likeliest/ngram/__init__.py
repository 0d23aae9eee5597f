"""N-gram language models: counting, smoothing, scoring, mixing and pruning. Scores are log10."""

from likeliest.ngram.model import NgramModel

__all__ = ["NgramModel"]
