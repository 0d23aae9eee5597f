"""Limits on n-gram models. `docs/ngram.md` states them."""

ORDER = 100
WORDS = 2**29 - 1
COUNT = 10**15
GOOD_TURING_COUNT = 10**6
LEAST_MEMORY = 350 * 2**20
KEYS = 2**63
"""In partitions: the n-grams of any order but the top one, times the words."""
