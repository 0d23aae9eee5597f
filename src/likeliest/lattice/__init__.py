"""Word lattices: read them, rescore them, and find their likeliest sentences.

Names load when they are first used, so that the command line can show its help without NumPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from likeliest.lattice.results import Arc, BestPath, Candidate, Consensus, Hypothesis, Oracle, Scales

if TYPE_CHECKING:
    from likeliest.lattice.formats.symbols import Symbols
    from likeliest.lattice.formats.writing import write_lattices
    from likeliest.lattice.model import Lattice

__all__ = [
    "Arc",
    "BestPath",
    "Candidate",
    "Consensus",
    "Hypothesis",
    "Lattice",
    "Oracle",
    "Scales",
    "Symbols",
    "write_lattices",
]

_HOMES = {"Lattice": "model", "Symbols": "formats.symbols", "write_lattices": "formats.writing"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
