"""K-fold cross-validation of an HMM that is trained by counting."""

import warnings
from collections import Counter
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from likeliest import _progress
from likeliest.corpus.labelled import Corpus, as_labelled
from likeliest.errors import InputError, LikeliestWarning, checked_count
from likeliest.evaluate.labels import Confusion, Scores
from likeliest.hmm.answers import Decoder
from likeliest.hmm.model import HMM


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
    reading = {key: options[key] for key in ("format", "column", "characters", "encoding") if key in options}
    sequences = list(as_labelled(corpus, **reading))
    if checked_count(folds, "folds", 2) > len(sequences):
        cause = f"{len(sequences):,} sequences cannot make {folds:,} folds"
        raise InputError(cause, "use no more folds than there are sequences")
    confusions, failed = [], 0
    with _progress.task("Cross-validating", folds) as advance:
        for fold in range(folds):
            model = HMM.train(
                [sequence for n, sequence in enumerate(sequences) if n % folds != fold], **options
            )
            held_out = sequences[fold::folds]
            paths = model.decode_many(
                [list(sequence.observations) for sequence in held_out], decoder=decoder, strict=False
            )
            predicted = np.array([*model.states, None], object)[paths.flat]  # No answer is state -1.
            confusions.append(
                Confusion.of(chain.from_iterable(sequence.labels for sequence in held_out), predicted)
            )
            failed += int(np.count_nonzero(paths.flat[paths.offsets[:-1]] < 0))
            advance(1)
    if failed:
        message = f"{failed:,} of {len(sequences):,} sequences had no path, and count as wrong throughout"
        warnings.warn(
            f"{message}; try --unknown 1 and --transition-smoothing 0.1", LikeliestWarning, stacklevel=2
        )
    return CrossValidation(confusions, len(sequences), failed)
