"""The limits on the size of grammars, of their input, and of work on them. `docs/grammars.md` lists them."""

WORDS = 500
LATTICE_NODES = 2_000
CHART_BYTES = 400 * 2**20
ANSWERS = 1_000_000  # Derivations listed, or samples drawn, in one call.
GENERATED_NODES = 100_000
CLOSURE_STEPS = 5_000_000  # The work of solving a grammar's unary cycles.
WEIGHT_EXPONENT = 4_000

FOREST_EDGES = 4_000_000
EXACT_EDGES = 200_000  # In a chart of fractions.
REPORTED_EDGES = 20_000  # In one that settles nothing, and only gives a decision's probability.
SEARCH_BYTES = 2**28
SAT_CLAUSES = WORDS // 3
SAT_VARIABLES = 1_000_000
