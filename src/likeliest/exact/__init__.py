"""Sums and maxima over derivations in exact arithmetic, for every structure. Nothing here imports NumPy."""

from likeliest.exact.hypergraph import Derivation, Edge, Hypergraph

__all__ = ["Derivation", "Edge", "Hypergraph"]
