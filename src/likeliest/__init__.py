"""Find the likeliest reading of ambiguous input."""

from importlib import import_module
from typing import TYPE_CHECKING

from likeliest._lazy import names_of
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
    _find, __dir__ = names_of(
        __name__,
        Grammar="grammar",
        HMM="hmm",
        HMMClassifier="hmm",
        Lattice="lattice",
        Mixture="ngram",
        NgramCounts="ngram",
        NgramModel="ngram",
        Tagger="tagging",
        Tree="trees",
    )

    def __getattr__(name):
        return import_module("importlib.metadata").version(__name__) if name == "__version__" else _find(name)
