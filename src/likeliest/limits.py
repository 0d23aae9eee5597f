"""Every limit on the size of input. Past one, input is refused at once. `docs/input.md` lists them."""

LINE_CHARACTERS = 2**28
MODEL_HEADER_BYTES = 10**8
