"""Hidden Markov models. Importing this does not import Numba; the first inference does."""

from likeliest.hmm.classifier import Classification, ClassPath, HMMClassifier
from likeliest.hmm.emissions import Gaussian, LogLikelihoods, Poisson
from likeliest.hmm.model import HMM
from likeliest.hmm.results import Batch, Decoding, Forecast, Outcome

__all__ = [
    "HMM",
    "Batch",
    "ClassPath",
    "Classification",
    "Decoding",
    "Forecast",
    "Gaussian",
    "HMMClassifier",
    "LogLikelihoods",
    "Outcome",
    "Poisson",
]
