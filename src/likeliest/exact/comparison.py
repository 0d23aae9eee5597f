"""The work of a classifier: a trellis for each class, weighed by its prior."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple

from likeliest.errors import quoted
from likeliest.exact.numbers import Number, as_record, product, quotient, total_of
from likeliest.exact.sequences import trellis_of
from likeliest.exact.trellis import Trellis
from likeliest.hmm.table import exact

if TYPE_CHECKING:
    from likeliest.hmm import HMM


class Comparison(NamedTuple):
    """Classes that each have an HMM and a prior, on one sequence."""

    priors: dict[str, Fraction]
    trellises: dict[str, Trellis]

    @classmethod
    def of(
        cls, models: Mapping[str, "HMM"], ratios: Mapping[str, tuple[float, float]], observations: Any
    ) -> "Comparison":
        observations = list(observations) if isinstance(observations, Iterator) else observations
        priors = {label: exact(float(top), float(bottom)) for label, (top, bottom) in ratios.items()}
        return cls(priors, {label: trellis_of(model, observations) for label, model in models.items()})

    @property
    def prior_times_best_path(self) -> dict[str, Number]:
        return {
            label: product(self.priors[label], own.best.probability) for label, own in self.trellises.items()
        }

    @property
    def prior_times_total(self) -> dict[str, Number]:
        return {label: product(self.priors[label], own.total) for label, own in self.trellises.items()}

    @property
    def posteriors(self) -> dict[str, Number]:
        """Empty if no class allows the sequence."""
        joint = self.prior_times_total
        total = total_of(list(joint.values()))
        return {label: quotient(value, total) for label, value in joint.items() if total}

    @property
    def failure(self) -> str | None:
        if self.posteriors:
            return None
        label = max(
            filter(self.priors.get, self.priors), key=lambda label: self.trellises[label].no_path_at or 0
        )
        return f"no class allows this; in {quoted(label)}, {self.trellises[label].failure}"

    def to_dict(self) -> dict[str, Any]:
        keys = ("priors", "prior_times_best_path", "prior_times_total", "posteriors")
        record = {key: getattr(self, key) for key in keys}
        record |= {
            "classes": list(self.priors),
            "observations": next(iter(self.trellises.values())).observations,
        }
        record |= {
            "likeliest": winners(self.prior_times_total),
            "best_path": winners(self.prior_times_best_path),
        }
        return as_record(record) | {
            "trellises": {label: own.to_dict() for label, own in self.trellises.items()}
        }


def winners(values: Mapping[str, Number]) -> list[str]:
    top = max(values.values())
    return [label for label, value in values.items() if value == top and top]
