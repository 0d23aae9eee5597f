"""Word lattices: read them, rescore them, and find their likeliest sentences."""

from typing import TYPE_CHECKING

from likeliest._lazy import names_of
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

__getattr__, __dir__ = names_of(
    __name__, Lattice="model", Symbols="formats.symbols", write_lattices="formats.writing"
)
