"""Hidden Markov models. Importing this does not import Numba; the first inference does."""

from typing import TYPE_CHECKING

from likeliest._lazy import names_of
from likeliest.hmm.classifier import Classification, ClassPath, HMMClassifier
from likeliest.hmm.emissions import Gaussian, LogLikelihoods, Poisson
from likeliest.hmm.model import HMM
from likeliest.hmm.results import Batch, Decoding, Forecast, Outcome

if TYPE_CHECKING:
    from likeliest.hmm.fitting import Fit
    from likeliest.hmm.stream import Stream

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


__getattr__, __dir__ = names_of(__name__, Fit="fitting", Stream="stream")
