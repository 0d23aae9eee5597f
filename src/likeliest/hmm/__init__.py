"""Hidden Markov models. Importing this does not import Numba; the first inference does."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from likeliest.hmm.classifier import Classification, ClassPath, HMMClassifier
from likeliest.hmm.emissions import Gaussian, LogLikelihoods, Poisson
from likeliest.hmm.model import HMM
from likeliest.hmm.results import Batch, Decoding, Forecast, Outcome

if TYPE_CHECKING:
    from likeliest.hmm.fitting import Fit
    from likeliest.hmm.stream import Stream

_WITH_KERNELS = {"Fit": "fitting", "Stream": "stream"}

__all__ = [
    "HMM",
    "Batch",
    "ClassPath",
    "Classification",
    "Decoding",
    "Fit",
    "Forecast",
    "Gaussian",
    "HMMClassifier",
    "LogLikelihoods",
    "Outcome",
    "Poisson",
    "Stream",
]


def __getattr__(name: str) -> Any:
    if name not in _WITH_KERNELS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_WITH_KERNELS[name]}"), name)
