"""`HMM.fit`: checks what is asked, sets up EM, and names what it finds."""

import math
import warnings
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from likeliest._arrays import Integers, offsets_from
from likeliest.errors import InputError, LikeliestWarning, NoPathError, checked_count, quoted
from likeliest.hmm.data_files import Reading
from likeliest.hmm.emissions import Categorical, Floor, Gaussian, Numeric
from likeliest.hmm.fitting.em import NO_LABEL, Data, Guess, Rules, Run, improve, log_likelihoods
from likeliest.hmm.fitting.families import VARIANCE_FLOOR, scales_of, warn_of_collapse
from likeliest.hmm.fitting.sources import sequences_from
from likeliest.hmm.fitting.starts import best_start
from likeliest.hmm.fitting.template import Shape, label_ids, template_for
from likeliest.hmm.frames import Choice, Gathered
from likeliest.hmm.markov import Markov
from likeliest.hmm.model import HMM
from likeliest.hmm.observations import Reader, choice_of
from likeliest.hmm.parameters import Parameters, Tables, validated
from likeliest.hmm.steps import Steps
from likeliest.hmm.table import Table

_PARTS = ("start", "transitions", "emissions", "means", "variances")


class Fit(NamedTuple):
    """A fitted model. `log_likelihoods` runs from EM's start to `model`, and never falls.

    `converged` is false if the cap on iterations ended it. `observations` counts the steps that are not
    missing. With labels, a likelihood is that of the observations and the labels together.
    """

    model: HMM
    converged: bool
    log_likelihoods: list[float]
    free_parameters: int
    observations: int

    @property
    def log_likelihood(self) -> float:
        """The log likelihood of the data under `model`."""
        return self.log_likelihoods[-1]

    @property
    def iterations(self) -> int:
        """How many steps of EM were taken."""
        return len(self.log_likelihoods) - 1

    @property
    def aic(self) -> float:
        """Akaike's information criterion; lower is better."""
        return 2 * self.free_parameters - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        """The Bayesian information criterion; lower is better."""
        return self.free_parameters * math.log(self.observations) - 2 * self.log_likelihood

    def __repr__(self) -> str:
        ending = "converged" if self.converged else "not converged"
        return f"<Fit of {self.model!r}: log likelihood {self.log_likelihood:.6g}, {ending}>"


def fit(
    sequences: Any,
    states: int | Sequence[Any] | None = None,
    emissions: str | None = None,
    *,
    covariance: str = "diagonal",
    end_state: bool = False,
    forbidden: Any = None,
    initial: HMM | None = None,
    frozen: Collection[str] = (),
    labels: Any = None,
    lengths: Any = None,
    columns: Sequence[str | int] | None = None,
    sequence_column: str | int | None = None,
    label_column: str | int | None = None,
    restarts: int = 10,
    iterations: int = 1000,
    tolerance: float = 1e-6,
    variance_floor: float = VARIANCE_FLOOR,
    seed: int | None = 0,
    **reading: Any,
) -> Fit:
    """Learn an HMM by Baum-Welch. `docs/fitting.md` describes each option.

    `sequences` is one sequence, a list of them, a data frame, or paths; `reading` holds the options of
    files (format, characters, decimal, encoding). `states` is a number or a list of names. `emissions` is
    "categorical", "gaussian" or "poisson", by default whichever the data plainly are.
    """
    shape = Shape(states, emissions, covariance, end_state, forbidden)
    given = None if initial is None else _checked_initial(initial, shape)
    frozen = _checked_frozen(frozen, given)
    for name, value, most in [("tolerance", tolerance, math.inf), ("variance floor", variance_floor, 1)]:
        if not (isinstance(value, int | float | np.floating) and 0 <= value < most):
            raise InputError(f"the {name} is {quoted(value)}", "give a small number, 0 or more")
    usual = (
        choice_of(given, columns)
        if given
        else Choice(columns or None, numeric=None if emissions is None else emissions != Categorical.name)
    )
    choice = usual._replace(sequence_column=sequence_column, label_column=label_column)
    for name in reading.keys() - set(Reading._fields):
        raise InputError(f"fit has no option {quoted(name)}", "see docs/fitting.md, or docs/from-hmmlearn.md")
    if columns or sequence_column or label_column:
        reading["format"] = reading.get("format") or "table"
    reading.setdefault("characters", bool(given and given.characters))
    found = sequences_from(sequences, lengths, labels, choice, Reading(**reading))
    template = _for_data(given, found) if given else template_for(shape, found)
    data = _data_of(template, found)
    guess = _guess_of(template)
    rules = _rules_for(guess, data, frozen, variance_floor, is_given=given is not None)
    if not given:
        seed = None if seed is None else checked_count(seed, "seed", most=2**64)
        restarts = 1 if data.labels is not None and data.labels.min() != NO_LABEL else restarts
        guess = best_start(
            guess, data, rules, checked_count(restarts, "restarts", 1, 10_000), tolerance, seed
        )
    run = improve(guess, data, rules, checked_count(iterations, "iterations"), tolerance, shown=True)
    if run.log_likelihoods[0] == -math.inf:
        raise _impossible(template, guess, data, found)
    if not given and isinstance(states, int | np.integer) and data.labels is None and forbidden is None:
        run = _in_canonical_order(run)
    _warn(run, rules, template, data, chose_start=not given)
    model = HMM._of(_parameters_of(run.guess, template))
    return Fit(
        model, run.converged, run.log_likelihoods, _free_parameters(run.guess, frozen), _observed(guess, data)
    )


def _checked_initial(initial: HMM, shape: Shape) -> Parameters:
    if not isinstance(initial, HMM):
        raise InputError(f"initial is {quoted(initial)}", "give an HMM")
    given = initial.parameters
    states = shape.states if isinstance(shape.states, int | np.integer | None) else tuple(shape.states)
    is_full = getattr(given.numeric, "is_full", False)
    agrees = states in (None, len(initial.states), initial.states) and shape.emissions in (
        None,
        given.family.name,
    )
    if (
        not agrees
        or (shape.end_state and initial.end is None)
        or (shape.covariance == "full" and not is_full)
    ):
        raise InputError("the options ask for another kind of model than the initial one", "leave them out")
    return shape.without_forbidden(given)


def _checked_frozen(frozen: Collection[str], given: Parameters | None) -> set[str]:
    parts = {frozen} if isinstance(frozen, str) else set(frozen or ())
    known = _PARTS if given is None or isinstance(given.numeric, Gaussian) else _PARTS[:3]
    for part in parts - set(known):
        raise InputError(f"there is no part {quoted(part)} to freeze", f"choose from {', '.join(known)}")
    if parts and given is None:
        raise InputError("frozen parameters need values", "give an initial model")
    return parts


def _for_data(given: Parameters, found: Gathered) -> Parameters:
    return given._replace(
        columns=found.columns or given.columns, sequence_column=found.sequence_column or given.sequence_column
    )


def _data_of(template: Parameters, found: Gathered) -> Data:
    values = found.values
    if (
        not template.numeric
        and isinstance(values, list | str)
        and str not in set(map(type, template.symbols.names))
    ):
        values = template.symbols.from_text(values)  # A file holds integers as text.
    rows = Reader(template).many(values, found.lengths).steps.rows
    steps = Steps(rows, offsets_from(found.lengths[found.lengths > 0]))
    return Data(steps, label_ids(template, found.labels))


def _guess_of(parameters: Parameters) -> Guess:
    family = parameters.numeric or Categorical(parameters.probabilities.emissions.spelt_out())
    return Guess(Markov.of(parameters.probabilities), family)


def _rules_for(guess: Guess, data: Data, frozen: set[str], share: float, is_given: bool) -> Rules:
    if not _observed(guess, data):
        raise InputError("there are no observations", "give at least one that is not missing")
    is_gaussian = isinstance(guess.family, Gaussian)
    rows = data.steps.rows
    floor = Floor(share, scales_of(rows) if is_gaussian or (rows.ndim == 2 and not is_given) else np.ones(1))
    if not is_given:
        # One sequence says little about where others start, so part of the start is spread over all states.
        return Rules(floor, frozen, 1 / (guess.markov.states * len(data.steps.offsets)))
    if isinstance(guess.family, Gaussian):  # The start must respect the floor, or the first step could lose.
        floor = floor._replace(share=min(share, float(guess.family._least_shares(floor.scales).min()) / 2))
    return Rules(floor, frozen)


def _observed(guess: Guess, data: Data) -> int:
    rows = data.steps.rows
    if isinstance(guess.family, Categorical):
        return int(np.count_nonzero(rows != guess.family.missing))
    return len(rows) - int(np.isnan(rows).all(axis=1).sum() if np.isnan(rows).any() else 0)


def _impossible(template: Parameters, guess: Guess, data: Data, found: Gathered) -> NoPathError:
    n = int(np.concatenate(log_likelihoods(guess, data.parts(guess))).argmin())
    first, last = data.steps.offsets[n : n + 2]
    alone = HMM._of(_parameters_of(guess, template)).decode_many(
        found.values[first:last], [last - first], strict=False
    )[0]
    reason = (
        alone
        if isinstance(alone, NoPathError)
        else "its labels need a transition or an emission that is zero"
    )
    number = np.flatnonzero(found.lengths)[n]
    cause = f"sequence {number} is impossible from the start, and zeros stay zero: {reason}"
    return NoPathError(cause, getattr(alone, "position", None))


def _in_canonical_order(run: Run) -> Run:
    """Numeric states by their means, and those of symbols with the most visited first."""
    markov, family = run.guess
    order: Integers = (
        np.lexsort(family.means.T[::-1])
        if hasattr(family, "means")
        else np.argsort(-run.visits, kind="stable")
    )
    arcs, places = markov.transitions, order.argsort()
    moved = Table.of(arcs.shape, places[arcs.rows], places[arcs.columns], arcs.values)
    markov = Markov(markov.start[order], moved, markov.end[order] if markov.has_end else None)
    return run._replace(guess=Guess(markov, family._reordered(order)), visits=run.visits[order])


def _warn(run: Run, rules: Rules, template: Parameters, data: Data, chose_start: bool) -> None:
    family, rows = run.guess.family, data.steps.rows
    if not {"emissions", "variances"} & set(rules.frozen) and family._collapsed(rules.floor):
        warn_of_collapse(family, rules.floor, template.states.names)
    elif chose_start and len(run.visits) > 1 and (run.visits.min() < 0.5 or (rows == rows[0]).all()):
        message = f"the data do not tell {len(run.visits)} states apart; use fewer"
        warnings.warn(message, LikeliestWarning, stacklevel=4)


def _parameters_of(guess: Guess, template: Parameters) -> Parameters:
    markov, family = guess
    emissions = family.table if isinstance(family, Categorical) else template.probabilities.emissions
    end = Table.of_dense(markov.end[None]) if markov.has_end else None
    tables = Tables(Table.of_dense(markov.start[None]), markov.transitions, emissions, end)
    numeric = family if isinstance(family, Numeric) else None
    return validated(template._replace(probabilities=tables, training=None, numeric=numeric))


def _free_parameters(guess: Guess, frozen: set[str]) -> int:
    markov = guess.markov
    ends = np.flatnonzero(markov.end) if markov.has_end else np.empty(0, np.int64)
    leaving = np.append(markov.transitions.rows, ends)
    counts = {
        "start": int(np.count_nonzero(markov.start)) - 1,
        "transitions": len(leaving) - int(np.count_nonzero(np.bincount(leaving))),
        "emissions": guess.family._free_parameters(frozen),
    }
    return sum(count for part, count in counts.items() if part not in frozen)
