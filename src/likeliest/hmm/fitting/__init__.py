"""Learning an HMM from sequences with few labels or none."""

from likeliest.hmm.fitting.fit import Fit, fit

__all__ = ["Fit", "fit"]
