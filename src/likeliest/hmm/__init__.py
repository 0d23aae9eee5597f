"""Hidden Markov models. Importing this does not import Numba; the first inference does."""

from likeliest.hmm.classifier import Classification, ClassPath, HMMClassifier
from likeliest.hmm.model import HMM
from likeliest.hmm.results import Batch, Decoding, Outcome

__all__ = ["HMM", "Batch", "ClassPath", "Classification", "Decoding", "HMMClassifier", "Outcome"]
