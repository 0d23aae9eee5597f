"""A log-linear model of a word's tag given its features, and its training.

A feature has weights only for the tags that it was seen with, so memory follows the data, however many
tags there are. Training is AdaGrad (Duchi and others, 2011) with dropout, a word type an example.
"""

from typing import NamedTuple

import numpy as np

from likeliest._arrays import Floats, Integers, frozen, offsets_from
from likeliest._jit import inline, kernel
from likeliest.tagging.features import FIRST, LAST
from likeliest.tagging.tables import ABSENT, find, make_table, mix

FEATURE_COLUMNS = 3

# A small vocabulary needs more passes, and can afford them.
_UPDATES, _FEWEST_EPOCHS, _MOST_EPOCHS = 100_000, 5, 20
_LEARNING_RATE = 0.25
_INITIAL_SQUARES = 0.1
_DROP_ONE_IN = 4


class Guesser(NamedTuple):
    """`features` is a table that gives each feature's run, `FIRST` to `LAST`, in `tags` and `weights`."""

    features: Integers
    tags: Integers
    weights: Floats


class Runs(NamedTuple):
    """A sparse matrix: row i has `values` for `tags`, from `offsets[i]` up to `offsets[i + 1]`."""

    offsets: Integers
    tags: Integers
    values: Floats


@kernel
def guess(guesser: Guesser, keys: Integers, scores: Floats) -> None:
    """Fill `scores` with log P(tag | features), up to a constant."""
    features, tags, weights = guesser
    for tag in range(len(scores)):
        scores[tag] = 0
    for key in keys:
        slot = ABSENT if key == ABSENT else find(features, key)
        if slot != ABSENT:
            for i in range(np.uint64(features[slot, FIRST]), np.uint64(features[slot, LAST])):
                scores[np.uint32(tags[i])] += weights[i]


@inline
def largest(scores: Floats) -> float:
    best = scores[0]
    for score in scores:
        best = score if score > best else best
    return best  # type: ignore[no-any-return]


@inline
def softmax(scores: Floats) -> None:
    best, total = largest(scores), 0.0
    for tag in range(len(scores)):
        scores[tag] = np.exp(scores[tag] - best)
        total += scores[tag]
    for tag in range(len(scores)):
        scores[tag] /= total


@inline
def _is_used(feature: int, template: int, step: int) -> bool:
    """Dropout, by a hash so that training needs no random state. The bias always stays."""
    return feature != ABSENT and (template == 0 or (mix(mix(0, step), template) >> 32) % _DROP_ONE_IN != 0)


@kernel
def _descend(
    examples: Integers,
    targets: Runs,
    order: Integers,
    step: int,
    model: Runs,
    squares: Floats,
    errors: Floats,
) -> None:
    """One update for each word of `order`. `errors` is scratch space, a cell a tag."""
    offsets, tags, weights = model
    for word in order:
        step += 1
        for tag in range(len(errors)):
            errors[tag] = 0
        for template, feature in enumerate(examples[word]):
            if _is_used(feature, template, step):
                for i in range(offsets[feature], offsets[feature + 1]):
                    errors[tags[i]] += weights[i]
        softmax(errors)
        for i in range(targets.offsets[word], targets.offsets[word + 1]):
            errors[targets.tags[i]] -= targets.values[i]
        for template, feature in enumerate(examples[word]):
            if _is_used(feature, template, step):
                for i in range(offsets[feature], offsets[feature + 1]):
                    error = errors[tags[i]]
                    squares[i] += error * error
                    weights[i] -= _LEARNING_RATE * error / np.sqrt(squares[i])


def train_guesser(keys: Integers, targets: Runs, tag_count: int) -> Guesser:
    """Fit P(tag | word), the rows of `targets`, from the words' features, the rows of `keys`."""
    present = keys != ABSENT
    examples = np.full_like(keys, ABSENT)
    features, examples[present] = np.unique(keys[present], return_inverse=True)
    model = _seen_pairs(examples, targets, tag_count)
    squares, errors = np.full_like(model.values, _INITIAL_SQUARES), np.empty(tag_count)
    epochs = min(max(_UPDATES // len(keys), _FEWEST_EPOCHS), _MOST_EPOCHS)
    shuffle = np.random.RandomState(0).permutation  # The one generator whose stream NumPy never changes.
    order = np.concatenate([shuffle(len(keys)) for _ in range(epochs)])
    for step in range(0, len(order), 4096):
        _descend(examples, targets, order[step : step + 4096], step, model, squares, errors)
    rows = np.column_stack([features, model.offsets[:-1], model.offsets[1:]])
    return Guesser(make_table(rows, FEATURE_COLUMNS), frozen(model.tags), frozen(model.values, np.float32))


def _seen_pairs(examples: Integers, targets: Runs, tag_count: int) -> Runs:
    """A weight of zero for each feature and tag that share a word."""
    features = np.repeat(examples, np.diff(targets.offsets), axis=0)
    pairs = np.sort((features * tag_count + targets.tags[:, None])[features != ABSENT])
    owners, tags = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], tag_count)
    return Runs(offsets_from(np.bincount(owners)), tags.astype(np.int16), np.zeros(len(tags)))
