"""Scores a tagger against sentences whose tags are known."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, compress, islice
from operator import eq
from typing import Any, NamedTuple

from likeliest.corpus import Labelled
from likeliest.corpus.labelled import Corpus, as_labelled
from likeliest.errors import LikeliestWarning, quoted
from likeliest.evaluate.labels import Confusion, Scores
from likeliest.evaluate.spans import SpanCounts
from likeliest.tagging import Tagger

_SENTENCES_A_BATCH = 2000


class TaggingScores(NamedTuple):
    """How well a tagger did, with every score between 0 and 1.

    A word is known if the tagger was trained on it. An accuracy over no words is None, and so are the span
    scores unless the tags mark spans.
    """

    sentences: int
    words: int
    unknown_words: int
    accuracy: float
    known_accuracy: float | None
    unknown_accuracy: float | None
    span_precision: float | None
    span_recall: float | None
    span_f1: float | None
    spans: dict[str, Scores]
    """The scores of each kind of span."""
    tags: dict[Any, Scores]
    """The scores of each tag."""
    confusion: Confusion


def evaluate_tagger(
    tagger: Tagger,
    gold: Corpus,
    *,
    format: str | None = None,
    column: str | int | None = None,
    encoding: str = "utf-8",
) -> TaggingScores:
    """Score a tagger on tagged sentences.

    `gold` is as for `Tagger.train`. A file is read from the column that the tagger learnt, by default.
    """
    learnt = {
        "conllu": tagger.conllu_column,
        "columns": tagger.column if isinstance(tagger.column, int) else None,
    }
    corpus = as_labelled(gold, format=format, column=learnt if column is None else column, encoding=encoding)
    pairs: Counter[tuple[Any, Any]] = Counter()
    spans = SpanCounts()
    sentences = known = known_correct = 0
    for batch in _batches(corpus):
        words, true = [sentence.observations for sentence in batch], [sentence.labels for sentence in batch]
        predicted, is_known = tagger.tag_many(words), tagger.knows(chain(*words))
        pairs.update(zip(chain(*true), chain(*predicted), strict=True))
        sentences, known = sentences + len(batch), known + sum(is_known)
        known_correct += sum(compress(map(eq, chain(*true), chain(*predicted)), is_known))
        if tagger.scheme:
            spans.add(_joined(true), _joined(predicted))
    _warn_of_foreign_tags(pairs, tagger)
    total, correct = pairs.total(), sum(count for (truth, tag), count in pairs.items() if truth == tag)
    accuracies = correct / total, _share(known_correct, known), _share(correct - known_correct, total - known)
    overall: tuple[Any, Any, Any] = spans.overall[:3] if tagger.scheme else (None, None, None)
    confusion = Confusion(pairs)
    return TaggingScores(
        sentences, total, total - known, *accuracies, *overall, spans.by_kind, confusion.scores, confusion
    )


def _batches(corpus: Iterator[Labelled]) -> Iterator[list[Labelled]]:
    return iter(lambda: list(islice(corpus, _SENTENCES_A_BATCH)), [])


def _joined(sentences: Iterable[Iterable[Any]]) -> list[Any]:
    return list(chain.from_iterable([*tags, None] for tags in sentences))


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _warn_of_foreign_tags(pairs: Counter[tuple[Any, Any]], tagger: Tagger) -> None:
    tags = set(tagger.tags)
    foreign = Counter({pair: n for pair, n in pairs.items() if pair[0] not in tags})
    if 2 * foreign.total() > pairs.total():
        example = quoted(foreign.most_common(1)[0][0][0])
        message = f"most of the true tags, such as {example}, are not among the tagger's; check --column"
        warnings.warn(message, LikeliestWarning, stacklevel=3)
