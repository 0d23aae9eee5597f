"""Runs the estimator on one partition at a time, as a small trie of its contexts and their n-grams."""

from functools import partial
from itertools import repeat
from typing import NamedTuple

import numpy as np

from likeliest._arrays import Integers, frozen
from likeliest.ngram import methods
from likeliest.ngram.discounts import Discount
from likeliest.ngram.estimation import Estimator, Predicted, Tallied, discounts_of, keeps_counts, tally
from likeliest.ngram.large.columns import Column, chained, discard, written
from likeliest.ngram.large.merging import Level
from likeliest.ngram.large.partitions import Order, Partition
from likeliest.ngram.large.workshop import Workshop
from likeliest.ngram.methods import Recipe
from likeliest.ngram.tables import Tables, over_order
from likeliest.ngram.trie import Trie, index_type


class Smoothed(NamedTuple):
    """Of one partition."""

    log_probabilities: Column
    backoffs: Column
    """For its contexts."""
    kept: Column
    size: int
    """The number of n-grams that are kept."""


class _Stage(NamedTuple):
    """What the partitions of one order share."""

    number: int
    recipe: Recipe
    predicted: Predicted
    level: Level
    context_words: Column
    openers: slice


def smoothed(
    workshop: Workshop, orders: list[Order], recipe: Recipe, predicted: Predicted
) -> list[list[Smoothed]]:
    """For each order, each of its partitions."""
    stages = [
        _Stage(i + 1, recipe, predicted, order.level, orders[max(i - 1, 0)].level.words, order.openers)
        for i, order in enumerate(orders)
    ]
    tallies = [
        workshop.map(f"Tallying order {stage.number}", _tally, repeat(stage), order.partitions)
        for stage, order in zip(stages, orders, strict=True)
    ]
    frequencies = [np.sum([part for _, part in parts], axis=0) for parts in tallies]
    discounts = discounts_of(recipe, frequencies, predicted.words)
    results: list[list[Smoothed]] = []
    lower = [written(workshop.folder, np.zeros(0, np.float32))]
    for stage, order, parts, discount in zip(stages, orders, tallies, discounts, strict=True):
        counts = [column for column, _ in parts]
        arguments = repeat(stage), order.partitions, counts, repeat(discount), lower
        done = workshop.map(f"Smoothing order {stage.number}", _smooth, *arguments)
        discard([*lower, chained(counts), order.level.counts])
        results.append([part for part, _ in done])
        lower = order.answers([answers for _, answers in done])
    return results


def _tally(folder: str, stage: _Stage, partition: Partition) -> tuple[Column, Integers]:
    """A partition's share of `estimation.modified_counts`, and how many of its n-grams have each count."""
    counts, rule = stage.level.counts[partition.nodes], stage.recipe.rules[stage.number - 1]
    if not keeps_counts(stage.recipe, stage.number):
        raw, counts = counts, np.zeros_like(counts)
        if rule.method != methods.ADD:
            counts[:] = np.bincount(partition.suffixes_here(), minlength=len(counts))
        first = partition.nodes.start
        openers = slice(max(stage.openers.start - first, 0), max(stage.openers.stop - first, 0))
        counts[openers] = raw[openers]
    frequencies = tally(frozen(stage.level.words[partition.nodes]), stage.predicted.events(), counts, rule)
    return written(folder, counts), frequencies


def _smooth(
    folder: str, stage: _Stage, partition: Partition, counts: Column, discount: Discount, lower: Column
) -> tuple[Smoothed, Column]:
    """Also answers the next order with the probabilities of its suffixes."""
    tables = _tables(stage, partition, lower)
    nodes = tables.trie.level(stage.number)
    raw = np.pad(stage.level.counts[partition.nodes], (nodes.start, 0))
    estimator = Estimator(raw, stage.predicted, stage.recipe, tables)
    order = Tallied(stage.number, stage.recipe.rules[stage.number - 1], counts[:], discount)
    over_order(tables, stage.number, partial(estimator.estimate_run, order))
    own, kept = tables.log_probabilities[nodes], estimator.kept[nodes] | (stage.number == 1)
    columns = written(folder, own), written(folder, tables.backoffs), written(folder, kept)
    return Smoothed(*columns, int(np.count_nonzero(kept))), written(folder, own[partition.suffixes_here()])


def _tables(stage: _Stage, partition: Partition, lower: Column) -> Tables:
    """The contexts, then their n-grams, and then, past the end of the trie, the suffixes of those."""
    words = np.concatenate([stage.context_words[partition.contexts], stage.level.words[partition.nodes]])
    contexts, size, node_type = len(partition.children), len(words), index_type(2 * len(words))
    starts = np.array([0] * stage.number + [contexts, size])
    first_child = (partition.bounds() + contexts).astype(node_type)
    trie = Trie(words, first_child, np.zeros(0, node_type), starts, 0).frozen()
    suffixes = np.zeros(size, node_type)
    suffixes[contexts:][partition.senders[:]] = np.arange(size, size + len(lower), dtype=node_type)
    log_probabilities = np.concatenate([np.full(size, np.nan, np.float32), lower[:]])
    return Tables(trie, suffixes, log_probabilities, np.zeros(contexts, np.float32))
