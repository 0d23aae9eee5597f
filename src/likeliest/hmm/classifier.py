"""Chooses among classes that each have an HMM."""

import math
from collections.abc import Mapping, Sized
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from likeliest import _store
from likeliest._arrays import Array, Floats
from likeliest._files import PathLike
from likeliest.corpus.labelled import Corpus
from likeliest.errors import InputError, NoPathError, quoted
from likeliest.hmm import documents, files
from likeliest.hmm.given import ratio_of
from likeliest.hmm.model import HMM
from likeliest.hmm.parameters import TOLERANCE
from likeliest.hmm.training import estimate, options_from
from likeliest.vocabulary import as_sequence

if TYPE_CHECKING:
    from likeliest.explain.explanation import Explanation

FORMAT = _store.Format("HMM classifier", 1)


class Classification(NamedTuple):
    """The likeliest class, log P(class and observations), and P(class | observations) for every class."""

    label: str
    log_probability: float
    posteriors: dict[str, float]


class ClassPath(NamedTuple):
    """The likeliest class and state sequence together, and the log of their joint probability."""

    label: str
    states: Any
    log_probability: float


class HMMClassifier:
    """An HMM and a prior for each class. Of classes that tie, the first wins.

    The likeliest class sums over its paths, and so need not be the class with the best single path.
    """

    def __init__(self, models: Mapping[str, HMM], priors: Mapping[str, Any] | None = None) -> None:
        """With no `priors`, each class's share of the training sequences; equal, if a model has no counts."""
        if not (isinstance(models, Mapping) and models) or not all(
            isinstance(label, str) and isinstance(model, HMM) for label, model in models.items()
        ):
            raise InputError("a classifier needs a mapping from the name of each class to its HMM")
        self._models = dict(models)
        _check_columns(self._models)
        self._ratios = _shares(self._models) if priors is None else _checked_priors(priors, list(models))
        with np.errstate(divide="ignore"):
            self._log_priors = np.log(list(self.priors.values()))

    @classmethod
    def train(
        cls, corpora: Mapping[str, Corpus], priors: Mapping[str, Any] | None = None, **options: Any
    ) -> Self:
        """Train each class with the options of `HMM.train`, smoothing all over the same symbols."""
        settings, source = options_from(options)
        if not isinstance(corpora, Mapping):
            raise InputError("a classifier needs a mapping from the name of each class to its corpus")
        examples = {label: settings.examples(corpus, source) for label, corpus in corpora.items()}
        symbols = [name for own in examples.values() for name in own.symbols.names]
        trained = {label: estimate(own.with_symbols(symbols), settings) for label, own in examples.items()}
        return cls({label: HMM._of(parameters) for label, parameters in trained.items()}, priors)

    @property
    def models(self) -> Mapping[str, HMM]:
        """The HMM of each class."""
        return MappingProxyType(self._models)

    @property
    def priors(self) -> dict[str, float]:
        """The prior probability of each class."""
        return {label: top / bottom for label, (top, bottom) in self._ratios.items()}

    def classify(self, observations: Any) -> Classification:
        """The class with the most probability, summed over its state sequences."""
        return self.classify_many([observations])[0]

    def classify_many(
        self, sequences: Any, lengths: Any = None, *, strict: bool = True
    ) -> list[Classification]:
        """Classify each sequence of a batch."""
        sequences = _readable_again(sequences, lengths)
        weights = self._with_priors(
            [model.log_likelihood_many(sequences, lengths) for model in self._models.values()]
        )
        with np.errstate(invalid="ignore"):
            posteriors = np.exp(weights - np.logaddexp.reduce(weights, axis=1, keepdims=True)).tolist()
        labels, errors = list(self._models), self._errors(weights, sequences, lengths, strict)
        return [
            errors.get(n)
            or Classification(
                labels[best], weights.item(n, best), dict(zip(labels, posteriors[n], strict=True))
            )
            for n, best in enumerate(weights.argmax(axis=1).tolist())
        ]

    def decode(self, observations: Any) -> ClassPath:
        """The class and state sequence with the most probability together."""
        return self.decode_many([observations])[0]

    def decode_many(self, sequences: Any, lengths: Any = None, *, strict: bool = True) -> list[ClassPath]:
        """The likeliest class and path of each sequence of a batch."""
        sequences = _readable_again(sequences, lengths)
        batches = [model.decode_many(sequences, lengths, strict=False) for model in self._models.values()]
        weights = self._with_priors(
            [[getattr(path, "log_probability", -math.inf) for path in paths] for paths in batches]
        )
        labels, errors = list(self._models), self._errors(weights, sequences, lengths, strict)
        return [
            errors.get(n) or ClassPath(labels[best], batches[best][n].states, weights.item(n, best))
            for n, best in enumerate(weights.argmax(axis=1).tolist())
        ]

    def explain(self, observations: Any, **options: Any) -> "Explanation":
        """Each class's trellises in exact fractions, and the comparison of the classes."""
        from likeliest.explain.classifier import explain

        return explain(self._models, self._ratios, observations, **options)

    def _with_priors(self, by_class: Any) -> Floats:
        weights: Floats = np.array(by_class).T + self._log_priors
        return weights

    def _errors(self, weights: Floats, sequences: Any, lengths: Any, strict: bool) -> dict[int, Any]:
        """For each sequence that no class allows, the error of the class that gets furthest."""
        failed = np.flatnonzero(weights.max(axis=1) == -np.inf).tolist()
        labels = [label for label, prior in self.priors.items() if prior and failed]
        batches: dict[str, Any] = {
            label: self._models[label].decode_many(sequences, lengths, strict=False) for label in labels
        }
        errors = {}
        for n in failed:
            label = max(labels, key=lambda label: batches[label][n].position)
            error, place = batches[label][n], f"sequence {n}: " if strict and len(weights) > 1 else ""
            errors[n] = NoPathError(
                f"{place}no class allows this; in {quoted(label)}, {error}", error.position
            )
            if strict:
                raise errors[n]
        return errors

    def save(self, path: PathLike) -> None:
        """Write the classifier: as JSON if the name ends in `.json`, and else in binary."""
        priors = {label: documents.spell_probability(*ratio) for label, ratio in self._ratios.items()}
        if files.is_json(path):
            models = {label: documents.to_document(model.parameters) for label, model in self._models.items()}
            files.save_json(path, FORMAT, {"priors": priors, "models": models})
            return
        settings, arrays = zip(
            *(files.to_arrays(model.parameters) for model in self._models.values()), strict=True
        )
        joined = {f"{n}/{name}": array for n, own in enumerate(arrays) for name, array in own.items()}
        _store.save(path, FORMAT, {"priors": list(priors.items()), "models": settings}, joined)

    @classmethod
    def load(cls, path: PathLike, *, encoding: str = "utf-8") -> Self:
        """Read a classifier from a JSON or a binary file."""
        return cls(*files.load(path, FORMAT, _from_document, _from_arrays, encoding))


def _from_document(document: dict[str, Any]) -> tuple[dict[str, HMM], Any]:
    documents.check_keys(document, "the classifier", ("models",), ("priors",))
    if not isinstance(models := document["models"], dict):
        raise InputError("models is not a JSON object", "give one with a model for each class")
    return {label: HMM._of(documents.from_document(own)) for label, own in models.items()}, document.get(
        "priors"
    )


def _from_arrays(settings: dict[str, Any], arrays: dict[str, Array]) -> tuple[dict[str, HMM], Any]:
    priors, models = dict(settings["priors"]), {}
    for n, label in enumerate(priors):
        own = {name.partition("/")[2]: array for name, array in arrays.items() if name.startswith(f"{n}/")}
        models[label] = HMM._of(files.from_arrays(settings["models"][n], own))
    return models, priors


def _readable_again(sequences: Any, lengths: Any) -> Any:
    """Every class reads the batch, so generators are run once, here."""
    if lengths is not None or isinstance(sequences, np.ndarray):
        return sequences if isinstance(sequences, Sized) else list(sequences)
    return [
        item if isinstance(item, Sized | int) else list(item) for item in as_sequence(sequences, "sequences")
    ]


def _shares(models: Mapping[str, HMM]) -> dict[str, tuple[float, float]]:
    records = [model.parameters.training for model in models.values()]
    counts = [float(record.counts.start.sums()[0]) if record else 0.0 for record in records]
    counts = counts if all(counts) else [1.0] * len(counts)
    return {label: (count, sum(counts)) for label, count in zip(models, counts, strict=True)}


def _checked_priors(priors: Mapping[str, Any], labels: list[str]) -> dict[str, tuple[float, float]]:
    if not isinstance(priors, Mapping) or set(priors) != set(labels):
        raise InputError(
            "the priors do not name the classes", f"give one for each of {', '.join(map(quoted, labels))}"
        )
    ratios = {label: ratio_of(priors[label], f"the prior of {quoted(label)}") for label in labels}
    values = [top / bottom for top, bottom in ratios.values()]
    if not (min(values) >= 0 and abs(sum(values) - 1) <= TOLERANCE):
        cure = 'give numbers between 0 and 1 that sum to 1, or fractions such as "1/3"'
        raise InputError(f"the priors are {', '.join(f'{value:g}' for value in values)}", cure)
    return ratios


def _check_columns(models: Mapping[str, HMM]) -> None:
    """All the classes are given the same features, in one order."""
    places: dict[str, int] = {}
    for model in models.values():
        for place, name in enumerate(model.parameters.columns or ()):
            if places.setdefault(name.lower(), place) != place:
                cure = "fit them all with the same --columns (in Python, columns=)"
                raise InputError(f"the classes have the column {quoted(name)} in different places", cure)
