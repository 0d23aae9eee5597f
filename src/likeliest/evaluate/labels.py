"""Accuracy, and each label's precision, recall and F1, from a confusion matrix."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple


class Scores(NamedTuple):
    """Precision, recall and F1, and the number of true items.

    Each share is between 0 and 1, and 0 where its divisor is.
    """

    precision: float
    recall: float
    f1: float
    support: int

    @classmethod
    def from_counts(cls, correct: int, predicted: int, true: int) -> "Scores":
        """The scores that follow from three counts of items."""
        return cls(
            ratio(correct, predicted), ratio(correct, true), ratio(2 * correct, predicted + true), true
        )


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


@dataclass(frozen=True)
class Confusion:
    """How often each (true label, predicted label) occurred. A prediction of None is no answer.

    >>> confusion = Confusion.of("NNVV", "NVVV")
    >>> confusion.accuracy, confusion.scores["N"].recall
    (0.75, 0.5)
    """

    counts: Counter[tuple[Any, Any]]

    @classmethod
    def of(cls, true: Iterable[Hashable], predicted: Iterable[Hashable]) -> "Confusion":
        """Count the pairs of two equally long sequences of labels."""
        return cls(Counter(zip(true, predicted, strict=True)))

    def __add__(self, other: "Confusion") -> "Confusion":
        return Confusion(self.counts + other.counts)

    @property
    def labels(self) -> list[Any]:
        """Every label that was true or predicted, sorted."""
        found = {label for pair in self.counts for label in pair} - {None}
        return sorted(found, key=lambda label: (isinstance(label, str), label))

    @property
    def accuracy(self) -> float:
        """The share of predictions that were right."""
        return ratio(sum(self.counts[label, label] for label in self.labels), self.counts.total())

    @property
    def scores(self) -> dict[Any, Scores]:
        """The precision, recall and F1 of each label."""
        true: Counter[Any] = Counter()
        predicted: Counter[Any] = Counter()
        for (truth, prediction), count in self.counts.items():
            true[truth] += count
            predicted[prediction] += count
        return {
            label: Scores.from_counts(self.counts[label, label], predicted[label], true[label])
            for label in self.labels
        }
