"""Emission families: how a state scores, produces and learns from observations."""

from likeliest.errors import InputError, quoted
from likeliest.hmm.emissions.categorical import Categorical
from likeliest.hmm.emissions.family import Family, Floor, LogLikelihoods, Numeric
from likeliest.hmm.emissions.gaussian import Gaussian
from likeliest.hmm.emissions.poisson import Poisson

NUMERIC: dict[str, type[Numeric]] = {family.name: family for family in (Gaussian, Poisson, LogLikelihoods)}

__all__ = [
    "NUMERIC",
    "Categorical",
    "Family",
    "Floor",
    "Gaussian",
    "LogLikelihoods",
    "Numeric",
    "Poisson",
    "check_family",
]


def check_family(name: str, covariance: str) -> None:
    """Check the options that choose the family to be learnt."""
    if name not in (Categorical.name, Gaussian.name, Poisson.name):
        raise InputError(f"there are no emissions {quoted(name)}", "choose categorical, gaussian or poisson")
    if covariance not in ("diagonal", "full"):
        raise InputError(f"there is no covariance {quoted(covariance)}", "choose diagonal or full")
    if covariance == "full" and name != Gaussian.name:
        raise InputError(f"{name} emissions have no covariance", "ask for gaussian emissions")
