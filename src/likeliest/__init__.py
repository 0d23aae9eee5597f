"""Find the likeliest reading of ambiguous input."""

from importlib import import_module
from typing import Any

from likeliest.errors import InputError, LikeliestError, LikeliestWarning, NoPathError

# Models load NumPy and Numba, so each is imported when it is first named.
_HOMES = {
    "Grammar": "grammar",
    "HMM": "hmm",
    "HMMClassifier": "hmm",
    "Lattice": "lattice",
    "NgramCounts": "ngram",
    "NgramModel": "ngram",
    "Tagger": "tagging",
}

__all__ = ["InputError", "LikeliestError", "LikeliestWarning", "NoPathError"]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
