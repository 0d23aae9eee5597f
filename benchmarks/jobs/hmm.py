"""HMMs. The usual input is 100,000 steps: as 5,000 sentences over 12 states and 2,000 words, or as one
series of 3 numbers over 4 states. The small input is 20 steps.
"""

import pickle
import warnings
from functools import partial

import numpy as np
from harness import LIKELIEST

from likeliest import HMM, HMMClassifier
from likeliest.evaluate.cross_validation import cross_validate
from likeliest.hmm import Gaussian

LENGTH = 20


def sticky(states, random):
    return random.dirichlet(np.ones(states), states) / 5 + np.eye(states) * 4 / 5


def word_model(seed, words=2000):
    random = np.random.default_rng(seed)
    return HMM(
        np.full(12, 1 / 12),
        sticky(12, random),
        random.dirichlet(np.full(words, 0.2), 12),
        states=[f"S{n}" for n in range(12)],
        symbols=[f"w{n}" for n in range(words)],
    )


def written(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return path


def command(name, *arguments):
    return f"hmm {name}", [*LIKELIEST, "hmm", *(word for word in name.split() if word[0] != "("), *arguments]


def word_jobs(steps, folder):
    hmm, count = word_model(0), max(steps // LENGTH, 2)
    samples = hmm.sample_many(count, LENGTH, seed=1)
    sentences, states = [one.observations for one in samples], [one.states for one in samples]
    pairs = [list(zip(*one[1::-1], strict=True)) for one in samples]
    long = hmm.sample(steps, seed=2).observations
    classifier = HMMClassifier({"a": hmm, "b": word_model(1)})
    smoothing = {"emission_smoothing": 0.1, "transition_smoothing": 0.1, "unknown": 0}

    for method in (hmm.decode, hmm.log_likelihood, hmm.posteriors, hmm.log_forward, hmm.forecast):
        yield method.__name__, partial(method, long)
    yield "nbest, 10", partial(hmm.nbest, long, 10)
    yield "nbest, 10, of each sentence", lambda: [hmm.nbest(one, 10) for one in sentences[: 1 + count // 10]]
    for method in (hmm.decode_many, hmm.posteriors_many, hmm.filter_many, classifier.classify_many):
        yield method.__name__, lambda method=method: list(method(sentences))
    yield "decode_many, posterior", lambda: list(hmm.decode_many(sentences, decoder="posterior"))
    yield "log_likelihood_many", partial(hmm.log_likelihood_many, sentences)
    yield "log_probability_many", partial(hmm.log_probability_many, sentences, states)
    yield "HMMClassifier.decode_many", partial(classifier.decode_many, sentences)
    yield "Stream.update, a tenth", lambda: list(map(hmm.stream().update, long[: steps // 10]))
    yield "sample_many", partial(hmm.sample_many, count, LENGTH, seed=0)
    yield "extreme_outcome", partial(hmm.extreme_outcome, steps)
    yield "train", partial(HMM.train, pairs)
    yield "cross_validate", partial(cross_validate, pairs, min(count, 10), **smoothing)

    hmm.save(model := folder / "words.hmm")
    classifier.save(folder / "classes.hmm")
    text = written(folder / "text", map(" ".join, sentences))
    corpus = written(folder / "corpus", (" ".join(map("/".join, one)) for one in pairs))
    for name in ("decode", "likelihood", "posteriors --json"):
        yield command(name, model, text)
    yield command("nbest -n 3", model, text)
    yield command("classify", "-m", folder / "classes.hmm", text)
    yield command("stream", model, written(folder / "steps", long))
    yield command("sample", model, "-n", count, "--length", LENGTH)
    yield command("extreme", model, "--length", steps)
    yield command("next", model, "S0")
    yield command("score", model, corpus)
    yield command("train", corpus, "-o", folder / "trained.json")
    yield command("cross-validate", corpus, "--folds", min(count, 10), "--unknown", 1)


def file_jobs(steps, folder):
    hmm = word_model(2, words=max(steps // 12, 2))
    for name in ("model.json", "model.hmm"):
        yield f"save {name}", partial(hmm.save, folder / name)
        hmm.save(folder / name)
        yield f"load {name}", partial(HMM.load, folder / name)
    yield command("convert", folder / "model.hmm")
    yield "pickle", lambda: pickle.loads(pickle.dumps(hmm))


def number_jobs(steps, folder):
    random = np.random.default_rng(3)
    emissions = Gaussian(2 * random.normal(size=(4, 3)), np.ones((4, 3)))
    hmm = HMM(np.full(4, 1 / 4), sticky(4, random), emissions, columns=["x", "y", "z"])
    values = hmm.sample(steps, seed=0).observations
    yield "decode, Gaussian", partial(hmm.decode, values)
    yield "posteriors, Gaussian", partial(hmm.posteriors, values)
    yield "fit, Gaussian", partial(HMM.fit, values, 4)

    hmm.save(model := folder / "numbers.json")
    rows = (f"{n // 1000},{x:.4f},{y:.4f},{z:.4f}" for n, (x, y, z) in enumerate(values.tolist()))
    table = written(folder / "table.csv", ["sequence,x,y,z", *rows])
    yield command("decode (CSV)", model, table)
    yield command("posteriors (CSV)", model, table)
    yield command("forecast (CSV)", model, table)
    yield command("fit (CSV)", table, "--sequence-column=sequence", "--states=4", "-o", folder / "fitted")


def jobs(scale, folder):
    warnings.simplefilter("ignore")  # The small input is too little to learn from.
    for group in (word_jobs, file_jobs, number_jobs):
        yield from group(100_000 * scale or LENGTH, folder)
