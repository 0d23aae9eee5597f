"""Precision, recall and F1 of labelled spans, counted as the CoNLL shared tasks count them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from likeliest.errors import InputError
from likeliest.evaluate.labels import Scores
from likeliest.tagging.schemes import OUTSIDE, Label, parse_label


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
    spans: list[Span] = []
    previous = Label(OUTSIDE)
    for position, label in enumerate(map(parse_label, tags)):
        if label.kind is not None:
            start = spans.pop().start if label.continues(previous) else position
            spans.append(Span(start, position + 1, label.kind))
        previous = label
    return spans


@dataclass
class SpanCounts:
    """Spans by kind. A predicted span is correct if its kind and both its ends are."""

    correct: Counter[str] = field(default_factory=Counter)
    predicted: Counter[str] = field(default_factory=Counter)
    true: Counter[str] = field(default_factory=Counter)

    def add(self, true_tags: Sequence[object], predicted_tags: Sequence[object]) -> None:
        """Count one sentence."""
        if len(true_tags) != len(predicted_tags):
            raise InputError(f"{len(true_tags)} true tags are paired with {len(predicted_tags)} predicted")
        true, predicted = set(find_spans(true_tags)), set(find_spans(predicted_tags))
        for counts, spans in (self.correct, true & predicted), (self.predicted, predicted), (self.true, true):
            counts.update(span.kind for span in spans)

    @property
    def overall(self) -> Scores:
        return Scores.from_counts(self.correct.total(), self.predicted.total(), self.true.total())

    @property
    def by_kind(self) -> dict[str, Scores]:
        return {
            kind: Scores.from_counts(self.correct[kind], self.predicted[kind], self.true[kind])
            for kind in sorted(self.true | self.predicted)
        }
