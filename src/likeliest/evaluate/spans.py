"""Precision, recall and F1 of labelled spans, counted as the CoNLL shared tasks count them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

import numpy as np

from likeliest._arrays import Integers
from likeliest.errors import InputError
from likeliest.evaluate.labels import Scores
from likeliest.tagging.schemes import parse_labels


class Span(NamedTuple):
    """The words from `start` up to, but not including, `end`."""

    start: int
    end: int
    kind: str


def find_spans(tags: Iterable[object]) -> list[Span]:
    """The spans that labels of any scheme mark. A label that continues nothing opens a span.

    >>> find_spans(["B-PER", "I-PER", "O", "I-LOC"])
    [Span(start=0, end=2, kind='PER'), Span(start=3, end=4, kind='LOC')]
    """
    starts, ends, kinds = _spans(list(tags))
    return list(map(Span, starts.tolist(), ends.tolist(), kinds))


def _spans(tags: Sequence[object]) -> tuple[Integers, Integers, list[str]]:
    labels = parse_labels([None, *dict.fromkeys(tags)])
    numbers, kinds = {tag: n for n, tag in enumerate(labels)}, [label.kind for label in labels.values()]
    ids = np.fromiter(map(numbers.__getitem__, chain([None], tags, [None])), np.intp, len(tags) + 2)
    kind = np.array([-1 if name is None else kinds.index(name) for name in kinds])[ids]
    opens, goes_on = (
        np.array([label.role in roles for label in labels.values()])[ids] for roles in ("BI", "IE")
    )
    joined, inside = opens[:-1] & goes_on[1:] & (kind[:-1] == kind[1:]), kind[1:-1] >= 0
    starts, ends = np.flatnonzero(inside & ~joined[:-1]), np.flatnonzero(inside & ~joined[1:]) + 1
    return starts, ends, np.array(kinds, object)[ids[starts + 1]].tolist()


@dataclass
class SpanCounts:
    """Spans by kind. A predicted span is correct if its kind and both its ends are."""

    correct: Counter[str] = field(default_factory=Counter)
    predicted: Counter[str] = field(default_factory=Counter)
    true: Counter[str] = field(default_factory=Counter)

    def add(self, true_tags: Sequence[object], predicted_tags: Sequence[object]) -> None:
        """Count a sentence, or several with None between them."""
        if len(true_tags) != len(predicted_tags):
            raise InputError(f"{len(true_tags)} true tags are paired with {len(predicted_tags)} predicted")
        true, predicted = (
            set(zip(starts.tolist(), ends.tolist(), kinds, strict=True))
            for starts, ends, kinds in map(_spans, (true_tags, predicted_tags))
        )
        for counts, spans in (self.correct, true & predicted), (self.predicted, predicted), (self.true, true):
            counts.update([kind for _, _, kind in spans])

    @property
    def overall(self) -> Scores:
        return Scores.from_counts(self.correct.total(), self.predicted.total(), self.true.total())

    @property
    def by_kind(self) -> dict[str, Scores]:
        return {
            kind: Scores.from_counts(self.correct[kind], self.predicted[kind], self.true[kind])
            for kind in sorted(self.true | self.predicted)
        }
