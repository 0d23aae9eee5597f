"""A plain reading of ARPA files, and the back-off rule as the textbook states it."""

import gzip
import math

import pytest


def read(path):
    """{n-gram: (log10 probability, log10 weight or None)}, with -99 as minus infinity."""
    text = (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()).decode()
    entries, order = {}, 0
    for line in text[text.rindex("\\data\\") :].split("\n"):
        fields = [field.decode() for field in line.encode().split()]
        if line.startswith("\\"):
            order = int(line[1 : line.index("-")]) if "-grams" in line else 0
        elif order and fields:
            numbers = [-math.inf if float(x) == -99 else float(x) for x in [fields[0], *fields[order + 1 :]]]
            assert tuple(fields[1 : order + 1]) not in entries
            entries[tuple(fields[1 : order + 1])] = (*numbers, None)[:2]
    return entries


def score(entries, history, word):
    history = tuple(history)
    if (*history, word) in entries:
        return entries[(*history, word)][0]
    if not history:
        return -100
    return (entries.get(history, (0, 0))[1] or 0) + score(entries, history[1:], word)


def sums(entries):
    """The total probability after each n-gram of the file, and after none."""
    words = [ngram[0] for ngram in entries if len(ngram) == 1]
    order = max(map(len, entries))
    histories = [(), *(ngram for ngram in entries if len(ngram) < order)]
    return [sum(10 ** score(entries, history, word) for word in words) for history in histories]


def assert_same(ours, theirs, tolerance=1e-5):
    assert ours.keys() == theirs.keys()
    for ngram, (probability, weight) in theirs.items():
        for mine, wanted in [(ours[ngram][0], probability), (ours[ngram][1] or 0, weight or 0)]:
            if mine != wanted and not abs(mine - wanted) <= tolerance:
                pytest.fail(f"{ngram}: {ours[ngram]} should be {theirs[ngram]}")
