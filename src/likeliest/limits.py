"""Every limit on the size of input. Past one, input is refused at once. `docs/input.md` lists them."""

LINE_CHARACTERS = 2**28
MODEL_HEADER_BYTES = 10**8
JSON_CHARACTERS = 2**30

HMM_STATES = 10**6
HMM_DENSE_STATES = 10_000  # In training, and where fitting chooses its own start.
HMM_EMISSIONS = 2**31  # States times symbols.
HMM_FEATURES = 1000
SAMPLED_STEPS = 10**8
