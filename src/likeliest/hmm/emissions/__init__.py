"""Emission families: how a state scores, produces and learns from observations."""

from likeliest.hmm.emissions.categorical import Categorical
from likeliest.hmm.emissions.family import Family, Floor, LogLikelihoods, Numeric
from likeliest.hmm.emissions.gaussian import Gaussian
from likeliest.hmm.emissions.poisson import Poisson

NUMERIC: dict[str, type[Numeric]] = {family.name: family for family in (Gaussian, Poisson, LogLikelihoods)}

__all__ = ["NUMERIC", "Categorical", "Family", "Floor", "Gaussian", "LogLikelihoods", "Numeric", "Poisson"]
