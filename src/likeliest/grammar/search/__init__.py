"""The NP-hard objectives: the likeliest parse and the likeliest sentence, with proof or bounds."""
