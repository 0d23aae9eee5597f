"""The limits on the size of lattices and of work on them. `docs/lattices.md` lists them."""

ARCS = 50_000_000
ARCS_RESCORED_AT_ONCE = 40_000
CYCLIC_NODES = 2_000
LARGEST_SCORE = 1e100
NBEST_WORDS = 20_000_000
ALIGNMENT_CELLS = 50_000_000
SEARCH_BYTES = 2**28
