"""Sums and maxima over derivations in exact arithmetic, for every structure. Nothing here imports NumPy."""

from likeliest.exact.hypergraph import Edge as Edge
from likeliest.exact.hypergraph import Hypergraph as Hypergraph
