"""How much is worked exactly, and how much is shown. `docs/explain.md` lists these."""

# Past any of these four, a trellis is worked in floating point, and says so.
EXACT_STEPS = 500
EXACT_TRANSITIONS = 150_000
EXACT_DIGITS = 12_000  # Of the common denominator of all paths.
EXACT_CELL_DIGITS = 8_000_000  # Those digits times the cells whose state can emit their observation.

TRELLIS_CELLS = 2_000_000  # Steps times states. More is refused.
LISTED_TIES = 1_000
RANKED = 5
SENTENCE_WORDS = 10_000  # For an n-gram model. More is refused.

CHART_WORK = 500_000  # Rules times ways to split a span. Past it, a chart holds rounded posteriors.
DRAWN_NODES = 2_000  # Of a tree. More is refused.
