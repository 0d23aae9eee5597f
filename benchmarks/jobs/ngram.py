"""The usual input is 15,000 generated sentences of 20 words on average, and their 4-gram model.

A call that takes one sentence is made for a tenth of them, and `step` for each word of those.
"""

import json
import pickle
import sys
import warnings
from collections import deque
from functools import partial
from pathlib import Path

import numpy as np
from harness import LIKELIEST

from likeliest import LikeliestWarning, Mixture, NgramCounts, NgramModel
from likeliest.ngram import compare

ORDER = 4


def sentences(count, seed):
    """Words follow Zipf's law, and half of them depend on the word before."""
    random = np.random.default_rng(seed)
    ends = random.integers(1, 40, count).cumsum()
    ranks = random.zipf(1.2, ends[-1]) % 10**6
    ranks[1::2] = (31 * ranks[:-1:2] + random.zipf(1.6, len(ranks) // 2)) % 5000
    words = [f"wé{rank}" if rank % 50 == 49 else f"w{rank}" for rank in ranks.tolist()]
    return [" ".join(words[start:end]) for start, end in zip([0, *ends], ends, strict=False)]


def each(function, items, *arguments):
    return lambda: deque((function(item, *arguments) for item in items), 0)


def walk(model, words):
    state = model.begin_state
    for word in words:
        _, state = model.step(state, word)


def jobs(scale, folder):
    warnings.simplefilter("ignore", LikeliestWarning)
    lines, unseen = (sentences(15_000 * scale or 200, seed) for seed in (0, 1))
    text, test, records = folder / "train.txt", folder / "test.txt", folder / "test.jsonl"
    for path, rows in [(text, lines), (test, unseen), (records, (json.dumps({"t": row}) for row in unseen))]:
        path.write_text("\n".join(rows), "utf-8")
    binary, arpa, other, listed = (folder / name for name in ("m.lm", "m.arpa", "other.lm", "m.counts"))
    counts, model = NgramCounts.from_text(text, ORDER), NgramModel.train(text, ORDER)
    mixture = Mixture([model, NgramModel.train(sentences(len(lines), 2), ORDER)])
    for saved, path in [(model, binary), (model, arpa), (mixture.models[1], other), (counts, listed)]:
        saved.save(path)
    some, tokens = unseen[::10], [line.split() for line in unseen]
    starts = [" ".join(line.split()[:2]) for line in some]
    yield "train, a file", partial(NgramModel.train, text, ORDER)
    yield "train, token lists", partial(NgramModel.train, tokens, ORDER)
    yield "train, characters", partial(NgramModel.train, some, 8, characters=True)
    yield "train, vocabulary_size", partial(NgramModel.train, text, ORDER, vocabulary_size=1000)
    for name, path in [("binary", binary), ("ARPA", arpa)]:
        yield f"save, {name}", partial(model.save, folder / f"out{path.suffix}")
        yield f"load, {name}", partial(NgramModel.load, path)
    yield "pickle", lambda: pickle.loads(pickle.dumps(model))
    yield "score", each(model.score, some)
    yield "score, token lists", each(model.score, tokens[::10])
    yield "score_many", partial(model.score_many, unseen)
    yield "score_many, token lists", partial(model.score_many, tokens)
    yield "perplexity", partial(model.perplexity, test)
    yield "token_scores", each(model.token_scores, some)
    yield "step", each(partial(walk, model), tokens[::10])
    yield "state_after", each(model.state_after, starts)
    yield "next_words, 10 best, 100 calls", each(model.next_words, (starts * 5)[:100], 10)
    yield "next_words, all, one call", partial(model.next_words, starts[0])
    yield "sample", each(lambda seed: model.sample(seed=seed), range(len(some)))
    yield "sample_many", partial(model.sample_many, len(lines), seed=0)
    yield "ngrams", lambda: deque(model.ngrams(ORDER), 0)
    yield "check", model.check
    yield "normalise", model.normalise
    yield "prune", partial(model.prune, 1e-6)
    yield "Mixture", partial(Mixture, mixture.models)
    yield "Mixture.score", each(mixture.score, some)
    yield "Mixture.score_many", partial(mixture.score_many, unseen)
    yield "Mixture.tune", partial(mixture.tune, test)
    yield "Mixture.merge", mixture.merge
    yield "NgramCounts.from_text", partial(NgramCounts.from_text, text, ORDER)
    yield "NgramCounts.add", partial(counts.add, test)
    yield "NgramCounts.save", partial(counts.save, folder / "out.counts")
    yield "NgramCounts.load", partial(NgramCounts.load, listed)
    yield "NgramCounts.items", lambda: deque(counts.items(ORDER), 0)
    yield "NgramCounts[ngram]", each(counts.__getitem__, starts)
    yield "NgramCounts.estimate", counts.estimate
    yield "compare, order 2", lambda: list(compare(counts, some, orders=[2]))
    names = {"TEXT": text, "TEST": test, "JSONL": records, "COUNTS": listed, "OUT": folder / "out"}
    names |= {"LM": binary, "ARPA": arpa, "OTHER": other, "N": len(lines)}
    for line in COMMANDS:
        program, *words = line.split()
        start = [*LIKELIEST, "lm"] if program == "lm" else [Path(sys.executable).with_name(program)]
        yield line, [*start, *(names.get(word, word) for word in words)]


COMMANDS = [
    "lm train TEXT -o OUT",
    "lm count TEXT --counts COUNTS -o OUT",
    "lm compare TEXT --held-out TEST --orders 2",
    "lm convert ARPA OUT",
    "lm mix LM OTHER --tune TEST -o OUT",
    "lm prune LM --threshold 1e-6 -o OUT",
    "lm perplexity LM TEST",
    "lm score LM TEST --json",
    "lm score LM TEST --per-token",
    "lm score LM JSONL --field t --annotate p",
    "lm next LM w1",
    "lm sample LM -n N",
    "lm info LM",
    "lm check LM",
    "ngram-count -text TEXT -tolower -lm OUT",
    "ngram -lm ARPA -ppl TEST -debug 2 -gen N",
]
