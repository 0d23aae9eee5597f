"""Linear mixtures of models: token by token, or merged into one back-off model."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from likeliest import _progress
from likeliest._arrays import Floats, Integers
from likeliest.errors import InputError, quoted
from likeliest.ngram.building import union
from likeliest.ngram.lexicon import BREAK, Lexicon
from likeliest.ngram.model import NgramModel
from likeliest.ngram.reading import common_reading
from likeliest.ngram.scorer import Scorer, over_pieces, stream_scores
from likeliest.ngram.scoring import Scores
from likeliest.ngram.tables import Tables, powers, suffix_links
from likeliest.ngram.text import Marks, Text, padded_blocks, place_of, stream_of
from likeliest.ngram.trie import over_slices
from likeliest.ngram.weights import carried_over, filled, reweighted
from likeliest.vocabulary import as_sequence

_WEIGHT_ROUNDING = 1e-6
_CLOSE_ENOUGH = 1e-7
_MOST_ROUNDS = 1000
_LONGEST_FALL = 0.99


class Mixture(Scorer):
    """A mixture gives each token the weighted sum of several models' probabilities.

    By default the weights are equal. The vocabulary is the union of the models'. A word that a model lacks
    has probability 0 there, and <unk> stands for the words that all lack, so that the mixture sums to 1.
    """

    def __init__(self, models: Iterable[NgramModel], weights: Iterable[float] | None = None) -> None:
        self.models = tuple(as_sequence(models, "n-gram models"))
        if not self.models or not all(isinstance(model, NgramModel) for model in self.models):
            raise InputError("a mixture needs a list of n-gram models", "load or train them first")
        self.weights = _checked(weights, len(self.models))
        self.reading = common_reading([model.reading for model in self.models], "models")
        lexicons = [model.lexicon for model in self.models]
        words = (word for part in lexicons for word in part.words if word != part.unknown_word)
        self.lexicon = Lexicon.of(words, lexicons[0].unknown_word)
        self._new_ids = [self.lexicon.ids(part.words) for part in lexicons]
        # The extra element is the one that `BREAK` indexes.
        self._own_ids = np.full((len(lexicons), len(self.lexicon) + 1), BREAK, np.int32)
        for own, new in zip(self._own_ids, self._new_ids, strict=True):
            own[new] = np.arange(len(new))

    def __repr__(self) -> str:
        return f"<Mixture with the weights {', '.join(f'{weight:.4g}' for weight in self.weights)}>"

    @property
    def open_vocabulary(self) -> bool:
        """Whether any of the models has <unk>."""
        return any(model.open_vocabulary for model in self.models)

    def _score_stream(self, stream: Integers) -> Scores:
        parts = _own_scores(self, stream)
        lengths = np.maximum.reduce([scores.lengths for scores in parts])
        return Scores(_mixed(self.weights, [scores.log_probabilities for scores in parts]), lengths)

    def tune(self, held_out: Text, *, encoding: str = "utf-8") -> "Mixture":
        """Make the mixture whose weights give a text the lowest perplexity."""
        marks = Marks.of(self.lexicon, keep_blank=False)

        def probabilities(text: bytes) -> Floats:
            stream = stream_of(self.lexicon.encode(text), marks)
            logs = np.array([scores.log_probabilities for scores in _own_scores(self, stream)])
            possible = (logs > -np.inf).any(axis=0) & (stream != self.lexicon.begin)
            if not self.open_vocabulary:
                possible &= stream != self.lexicon.unknown
            return powers(logs[:, possible] - logs[:, possible].max(axis=0))

        parts = list(over_pieces(probabilities, padded_blocks(held_out, self.reading, encoding)))
        if not sum(part.size for part in parts):
            cause = "there is no text to tune on that the models allow"
            raise InputError(cause, "give held-out sentences", place_of(held_out))
        return Mixture(self.models, _best_weights(np.concatenate(parts, axis=1)).tolist())

    def merge(self) -> NgramModel:
        """Make one back-off model of the mixture.

        Its n-grams, those of all the models, get exactly the mixture's probability.
        """
        return NgramModel(self.lexicon, reweighted(mixed_tables(self), srilm=False), self.reading)


def own_streams(mixture: Mixture, stream: Integers) -> list[Integers]:
    """The stream in each model's ids. A word that it lacks is a `BREAK`, which scores -inf."""
    return [ids.take(stream) for ids in mixture._own_ids]


def _own_scores(mixture: Mixture, stream: Integers) -> list[Scores]:
    return list(map(stream_scores, mixture.models, own_streams(mixture, stream)))


def _mixed(weights: Iterable[float], logs: list[Floats]) -> Floats:
    with np.errstate(divide="ignore"):
        mixed: Floats = np.log10(
            sum(weight * powers(part) for weight, part in zip(weights, logs, strict=True))
        )
    return mixed


def mixed_tables(mixture: Mixture) -> Tables:
    """Without their weights. Until those are set, they are log 0 only where all the models' are."""
    with _progress.task("Mixing", len(mixture.models) + 1) as advance:
        trie, moved = union(
            [model.tables.trie for model in mixture.models], mixture._new_ids, len(mixture.lexicon)
        )
        suffixes, logs, possible = suffix_links(trie), [], np.zeros(trie.contexts, bool)
        advance(1)
        for model in mixture.models:
            tables = filled(carried_over(model.tables, trie, suffixes, moved.pop(0)))
            logs.append(tables.log_probabilities)
            possible |= tables.backoffs > -np.inf
            del tables
            advance(1)

    def mix(run: slice) -> None:
        logs[0][run] = _mixed(mixture.weights, [part[run] for part in logs])

    over_slices(mix, trie.size)
    del logs[1:]
    return Tables(trie, suffixes, logs[0], np.where(possible, np.float32(0), np.float32(-np.inf)))


def _checked(weights: Iterable[Any] | None, models: int) -> tuple[float, ...]:
    try:
        given = [1 / models] * models if weights is None else [float(weight) for weight in weights]
    except (TypeError, ValueError):
        raise InputError(f"the weights are {quoted(weights)}", "give a number for each model") from None
    if len(given) != models:
        raise InputError(f"there are {len(given)} weights for {models} models", "give one for each")
    if not all(0 <= weight <= 1 for weight in given):
        raise InputError(f"the weights are {given}", "each must be from 0 to 1")
    if abs((total := math.fsum(given)) - 1) > _WEIGHT_ROUNDING:
        raise InputError(f"the weights sum to {total:.7g}", "make them sum to 1")
    return tuple(weight / total for weight in given)


def _best_weights(probabilities: Floats) -> Floats:
    """From a row for each model. The largest factor bounds how much perplexity could still fall.

    Expectation-maximisation always gains, but crawls where the models are alike. So each round also tries
    Newton's step, with a barrier that keeps the weights above 0.
    """
    models, tokens = probabilities.shape
    weights = np.full(models, 1 / models)
    for _ in range(_MOST_ROUNDS):
        ratios = probabilities / (weights @ probabilities)
        factors = ratios.mean(axis=1)
        if (gap := factors.max() - 1) < _CLOSE_ENOUGH:
            break
        barrier = gap / (10 * models)
        curvature = ratios @ ratios.T / tokens * np.outer(weights, weights) + barrier * np.eye(models)
        change = np.linalg.solve(curvature, weights * (factors - 1) + barrier)
        newton = weights * (1 + change / max(-change.min() / _LONGEST_FALL, 1))
        weights = max(
            [weights * factors, newton / newton.sum()], key=lambda tried: np.log(tried @ probabilities).sum()
        )
    return weights / weights.sum()  # type: ignore[no-any-return]
