"""K-fold cross-validation of an HMM that is trained by counting."""

import warnings
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from likeliest import _progress
from likeliest._arrays import Integers
from likeliest.corpus.labelled import Corpus
from likeliest.errors import InputError, LikeliestWarning, checked_count
from likeliest.evaluate.labels import Confusion, Scores
from likeliest.hmm.answers import Decoder
from likeliest.hmm.examples import Examples
from likeliest.hmm.model import HMM
from likeliest.hmm.training import estimate, options_from


class CrossValidation(NamedTuple):
    """What each fold's model said of the sequences that it had not seen.

    `failed` counts the sequences that had no path. Each of their states counts as missed.
    """

    folds: list[Confusion]
    sequences: int
    failed: int

    @property
    def confusion(self) -> Confusion:
        """The confusion matrix of all folds together."""
        return sum(self.folds, Confusion(Counter()))

    @property
    def accuracy(self) -> float:
        """The share of all steps that got their true state."""
        return self.confusion.accuracy

    @property
    def states(self) -> dict[Any, Scores]:
        """The precision, recall and F1 of each state."""
        return self.confusion.scores


def cross_validate(
    corpus: Corpus, folds: int = 10, decoder: Decoder = "viterbi", **options: Any
) -> CrossValidation:
    """Train and decode on each fold of a labelled corpus.

    Sequence n is held out in fold n modulo `folds`. `options` are those of `HMM.train`.
    """
    settings, source = options_from(options)
    examples = settings.examples(corpus, source)
    if checked_count(folds, "folds", 2) > (sequences := len(examples.lengths)):
        cause = f"{sequences:,} sequences cannot make {folds:,} folds"
        raise InputError(cause, "use no more folds than there are sequences")
    confusions, failed = [], 0
    with _progress.task("Cross-validating", folds) as advance:
        for held in (np.arange(sequences) % folds == fold for fold in range(folds)):
            model, held_out = HMM._of(estimate(examples.part(~held), settings)), examples.part(held)
            paths = model.decode_many(held_out.observations, held_out.lengths, decoder=decoder, strict=False)
            confusions.append(_confusion(held_out, paths.flat, model.states))
            failed += int(np.count_nonzero(paths.flat[paths.offsets[:-1]] < 0))
            advance(1)
    if failed:
        cure = "--transition-smoothing 0.1" + " and --unknown 1" * (not settings.is_numeric)
        message = f"{failed:,} of {sequences:,} sequences had no path, and count as wrong throughout"
        warnings.warn(f"{message}; try {cure}", LikeliestWarning, stacklevel=2)
    return CrossValidation(confusions, sequences, failed)


def _confusion(truth: Examples, predicted: Integers, states: tuple[Any, ...]) -> Confusion:
    names = [None, *states]  # No answer is state -1.
    keys, counts = np.unique(truth.labels.astype(np.int64) * len(names) + predicted + 1, return_counts=True)
    pairs = ((truth.states.names[key // len(names)], names[key % len(names)]) for key in keys.tolist())
    return Confusion(Counter(dict(zip(pairs, counts.tolist(), strict=True))))
