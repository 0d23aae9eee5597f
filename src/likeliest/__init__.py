"""Find the likeliest reading of ambiguous input."""

from importlib import import_module
from typing import TYPE_CHECKING

from likeliest.errors import InputError, LikeliestError, LikeliestWarning, NoPathError, OutputError

__all__ = [
    "HMM",
    "Grammar",
    "HMMClassifier",
    "InputError",
    "Lattice",
    "LikeliestError",
    "LikeliestWarning",
    "Mixture",
    "NgramCounts",
    "NgramModel",
    "NoPathError",
    "OutputError",
    "Tagger",
    "Tree",
]

if TYPE_CHECKING:
    from likeliest.grammar import Grammar
    from likeliest.hmm import HMM, HMMClassifier
    from likeliest.lattice import Lattice
    from likeliest.ngram import Mixture, NgramCounts, NgramModel
    from likeliest.tagging import Tagger
    from likeliest.trees import Tree

    __version__: str
else:
    # Models load NumPy and Numba, so each is imported when it is first named.
    _HOMES = {
        "Grammar": "grammar",
        "HMM": "hmm",
        "HMMClassifier": "hmm",
        "Lattice": "lattice",
        "Mixture": "ngram",
        "NgramCounts": "ngram",
        "NgramModel": "ngram",
        "Tagger": "tagging",
        "Tree": "trees",
    }

    def __getattr__(name):
        if name == "__version__":
            return import_module("importlib.metadata").version(__name__)
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__():
        return sorted({*globals(), *_HOMES})
