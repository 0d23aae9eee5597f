"""The hidden Markov model that users hold. It checks and names things; `inference` does the work."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from likeliest import _store, limits
from likeliest._arrays import Floats, frozen, offsets_of
from likeliest._files import PathLike
from likeliest.corpus.labelled import Corpus
from likeliest.errors import InputError, checked_count
from likeliest.hmm import documents, files
from likeliest.hmm.answers import Answers, Decoder
from likeliest.hmm.examples import Source
from likeliest.hmm.given import parameters_from, with_reading
from likeliest.hmm.joint import log_joint
from likeliest.hmm.observations import Reader
from likeliest.hmm.parameters import Parameters
from likeliest.hmm.results import Batch, Decoding, Forecast, Outcome
from likeliest.hmm.table import Table
from likeliest.hmm.training import Options, estimate
from likeliest.vocabulary import as_sequence

if TYPE_CHECKING:
    from likeliest.explain.explanation import Explanation
    from likeliest.hmm.fitting import Fit
    from likeliest.hmm.inference import Inference
    from likeliest.hmm.stream import Stream


class HMM:
    """A first-order hidden Markov model over named or numbered states and symbols. It never changes.

    Logs are natural logs. Tables have a row for each step and a column for each of `states`. A method
    named `..._many` takes a list of sequences, or one flat sequence and `lengths`, and uses all cores.
    Where an answer is impossible it raises `NoPathError`; with `strict=False` the error takes its place.
    None or NaN is a missing observation, which says nothing of the state.

    >>> coin = HMM(
    ...     start={"fair": 0.5, "bent": 0.5},
    ...     transitions={"fair": {"fair": 0.9, "bent": 0.1}, "bent": {"bent": 1}},
    ...     emissions={"fair": {"heads": 0.5, "tails": 0.5}, "bent": {"heads": 1}},
    ... )
    >>> coin.decode(["tails", "heads"]).states
    ['fair', 'fair']
    """

    def __init__(
        self,
        start: Any,
        transitions: Any,
        emissions: Any,
        end: Any = None,
        *,
        states: Iterable[Any] | None = None,
        symbols: Iterable[Any] | None = None,
        columns: Iterable[str] | None = None,
        lowercase: bool = False,
        characters: bool = False,
    ) -> None:
        """Each part is a mapping by name, in which what is missing is zero, or an array.

        Arrays number their states and symbols from 0 unless `states` and `symbols` name them. With
        `characters`, a string is a sequence of observations; with `lowercase`, they are lower-cased.

        For observations that are not symbols, `emissions` is a `Gaussian`, a `Poisson` or
        `LogLikelihoods()`. `columns` names what to read from a data frame.
        """
        given = {"start": start, "transitions": transitions, "emissions": emissions, "end": end}
        reading = {"lowercase": bool(lowercase), "characters": bool(characters), "columns": columns}
        self._parameters = with_reading(parameters_from(given, states, symbols), reading)

    @classmethod
    def _of(cls, parameters: Parameters) -> Self:
        model = cls.__new__(cls)
        model._parameters = parameters
        return model

    @classmethod
    def train(
        cls,
        sequences: Corpus,
        end_state: bool = False,
        *,
        emissions: str = "categorical",
        covariance: str = "diagonal",
        order: int = 1,
        transition_smoothing: float = 0,
        emission_smoothing: float = 0,
        unknown: int | None = None,
        lowercase: bool = False,
        characters: bool = False,
        format: str | None = None,
        column: str | int | None = None,
        encoding: str = "utf-8",
        label_column: str | int | None = None,
        columns: Sequence[str | int] | None = None,
        sequence_column: str | int | None = None,
        decimal: str | None = None,
    ) -> Self:
        """Estimate a model from lists of (observation, state), labelled files or tables.

        Smoothing adds that much to each count: of starts, transitions and ends, or of emissions of the
        symbols that occur. `unknown=n` counts the symbols seen at most n times as `<unk>`, which then
        stands for every unseen one. Order 0 ignores the previous state, and so decodes each observation
        as its most frequent state. With "gaussian" or "poisson" `emissions`, an observation is a number or
        a vector. With `label_column`, the input is CSV files or data frames, read as `fit` reads them.
        """
        smoothing = transition_smoothing, emission_smoothing
        options = Options(end_state, emissions, covariance, order, *smoothing, unknown, lowercase, characters)
        source = Source(format, column, encoding, label_column, columns, sequence_column, decimal)
        return cls._of(estimate(options.examples(sequences, source), options))

    @staticmethod
    def fit(sequences: Any, states: Any = None, emissions: str | None = None, **options: Any) -> "Fit":
        """Learn from sequences with few labels or none, by Baum-Welch. See `likeliest.hmm.fitting.fit`."""
        from likeliest.hmm.fitting import fit

        return fit(sequences, states, emissions, **options)

    @classmethod
    def load(cls, path: PathLike, *, encoding: str = "utf-8") -> Self:
        """Read a model from a JSON or a binary file."""
        return cls._of(files.load(path, files.FORMAT, documents.from_document, files.from_arrays, encoding))

    def save(self, path: PathLike) -> None:
        """Write the model: as JSON that people can edit if the name ends in `.json`, and else in binary."""
        if files.is_json(path):
            files.save_json(path, files.FORMAT, documents.to_document(self._parameters))
        else:
            _store.save(path, files.FORMAT, *files.to_arrays(self._parameters))

    def __getstate__(self) -> Any:
        return files.to_arrays(self._parameters)

    def __setstate__(self, state: Any) -> None:
        self._parameters = files.from_arrays(*state)

    def __repr__(self) -> str:
        ending = ", an end state" if self.end is not None else ""
        numeric = self._parameters.numeric
        emitted = f"{numeric.name} emissions" if numeric else f"{len(self.symbols):,} symbols"
        return f"<HMM of {len(self.states):,} states, {emitted}{ending}>"

    # Parameters

    @property
    def parameters(self) -> Parameters:
        """Everything that defines the model, with exact values and any counts that it came from."""
        return self._parameters

    @property
    def states(self) -> tuple[Any, ...]:
        """The names of the states, in the order of every table."""
        return self._parameters.states.names

    @property
    def symbols(self) -> tuple[Any, ...]:
        """The names of the symbols; empty if the observations are numbers."""
        return self._parameters.symbols.names

    @property
    def start(self) -> Floats:
        """The probability of starting in each state."""
        return frozen(self._parameters.probabilities.start.row(0))

    @property
    def transitions(self) -> Floats:
        """The probability of going from each state (a row) to each."""
        return self._parameters.probabilities.transitions.dense()

    @property
    def emissions(self) -> Any:
        """A table of states by symbols, or the `Gaussian`, `Poisson` or `LogLikelihoods`."""
        return self._parameters.numeric or self._parameters.probabilities.emissions.dense()

    @property
    def end(self) -> Floats | None:
        """The probability of ending after each state, or None with no end state."""
        end = self._parameters.probabilities.end
        return None if end is None else frozen(end.row(0))

    def transition(self, state: Any, following: Any) -> Fraction:
        """P(following | state), exactly."""
        return self._parameters.probabilities.transitions.exactly_at(*self._reader.states([state, following]))

    def emission(self, state: Any, observation: Any) -> Fraction:
        """P(observation | state), exactly."""
        table = self._symbol_table()
        (row,), (symbol,) = self._reader.states([state]), self._reader.one([observation]).steps.rows
        return (
            table.exactly_at(row, symbol)
            if symbol < table.shape[1]
            else Fraction(int(symbol > table.shape[1]))
        )

    # Given observations

    def decode(self, observations: Any, decoder: Decoder = "viterbi") -> Decoding:
        """The most probable state sequence. Of states that tie, the first in `states` wins.

        The "posterior" decoder gives instead the possible sequence with the most expected correct states.
        """
        return self._answers.decodings(self._reader.one(observations), decoder, True)[0]

    def decode_many(
        self, sequences: Any, lengths: Any = None, *, decoder: Decoder = "viterbi", strict: bool = True
    ) -> Batch[Decoding]:
        """Decode each sequence of a batch."""
        return self._answers.decodings(self._reader.many(sequences, lengths), decoder, strict)

    def nbest(self, observations: Any, count: int) -> list[Decoding]:
        """The `count` most probable state sequences, best first; fewer if no more are possible."""
        observed = self._reader.one(observations)
        count, length = checked_count(count, "count", 1), len(observed.steps.rows)
        if (
            count > 1
            and min(count, len(self.states) ** min(length, 64)) * (length + 100) > limits.NBEST_STEPS
        ):
            cause = f"{count:,} paths of {length:,} steps are too many to hold"
            raise InputError(cause, f"ask for at most {max(limits.NBEST_STEPS // (length + 100), 1):,}")
        if not (paths := self._inference.ranked_paths(observed.steps, count)):
            raise self._answers.no_path(observed, 0)
        name = self._answers.naming(observed)
        return [Decoding(name(states), weight) for states, weight in paths]

    def log_likelihood(self, observations: Any) -> float:
        """log P(observations), summed over all state sequences; minus infinity if there is none."""
        return float(self._inference.log_likelihoods(self._reader.one(observations).steps)[0])

    def log_likelihood_many(self, sequences: Any, lengths: Any = None) -> Floats:
        """The log likelihood of each sequence of a batch."""
        return self._inference.log_likelihoods(self._reader.many(sequences, lengths).steps)

    def posteriors(self, observations: Any) -> Floats:
        """P(state at a step | all the observations)."""
        return self._answers.tables(self._reader.one(observations), self._inference.posteriors, True)[0]

    def posteriors_many(self, sequences: Any, lengths: Any = None, *, strict: bool = True) -> Batch[Floats]:
        """The posteriors of each sequence of a batch."""
        return self._answers.tables(self._reader.many(sequences, lengths), self._inference.posteriors, strict)

    def filter(self, observations: Any) -> Floats:
        """P(state at a step | the observations up to that step)."""
        return self._answers.tables(self._reader.one(observations), self._inference.filtered, True)[0]

    def filter_many(self, sequences: Any, lengths: Any = None, *, strict: bool = True) -> Batch[Floats]:
        """Filter each sequence of a batch."""
        return self._answers.tables(self._reader.many(sequences, lengths), self._inference.filtered, strict)

    def stream(self) -> "Stream":
        """A filter that takes one observation at a time."""
        from likeliest.hmm.stream import Stream

        return Stream(self._inference, self._reader)

    def forecast(self, observations: Any, steps: int = 1) -> Forecast:
        """The states and observations that will follow these, given that the sequence goes on."""
        stream = self.stream()
        stream.extend(observations)
        return stream.forecast(steps)

    def log_forward(self, observations: Any) -> Floats:
        """log P(the observations up to a step, and the state there)."""
        return self._inference.log_table(self._reader.one(observations).steps, backward=False)

    def log_backward(self, observations: Any) -> Floats:
        """log P(the observations after a step, and any end | the state there)."""
        return self._inference.log_table(self._reader.one(observations).steps, backward=True)

    def log_viterbi(self, observations: Any) -> Floats:
        """Like `log_forward`, for the best path to each state alone."""
        return self._inference.log_viterbi(self._reader.one(observations).steps)[1][:, : len(self.states)]

    # Given states too

    def log_probability(self, observations: Any, states: Any) -> float:
        """log P(observations and states)."""
        return float(self.log_probability_many([observations], [states])[0])

    def log_probability_many(self, sequences: Any, states: Iterable[Any]) -> Floats:
        """log P(observations and states) for each sequence of a batch and its sequence of `states`."""
        steps = self._reader.many(sequences).steps
        spelt = str if self._parameters.characters else ()
        paths = [
            path if isinstance(path, spelt) else as_sequence(path, "states")
            for path in as_sequence(states, "paths")
        ]
        if len(paths) != len(steps.offsets) - 1:
            raise InputError(f"{len(steps.offsets) - 1} sequences have {len(paths)} sequences of states")
        for n in np.flatnonzero(offsets_of(paths) != steps.offsets)[:1] - 1:
            cause = (
                f"sequence {n}: " * (len(paths) > 1)
                + f"{len(steps.sequence(n))} observations have {len(paths[n])} states"
            )
            raise InputError(cause, "give each observation one state")
        return log_joint(self._parameters, steps, self._reader.states(list(chain(*paths))))

    def log_posterior(self, observations: Any, states: Any) -> float:
        """log P(states | observations)."""
        observed = self._reader.one(observations)
        if (total := self.log_likelihood(observed.given)) == -math.inf:
            raise self._answers.no_path(observed, 0)
        return min(self.log_probability(observed.given, states) - total, 0.0)

    # Showing the work

    def explain(self, observations: Any, states: Any = None, **options: Any) -> "Explanation":
        """Every trellis in exact fractions, and the factors of the best path or of `states`."""
        from likeliest.explain.hmm import explain

        return explain(self, observations, states, **options)

    def draw(self, observations: Any = None, **options: Any) -> "Explanation":
        """The state diagram with the counts and estimates, or a plot of a sequence's posteriors."""
        from likeliest.explain.hmm import draw

        return draw(self, observations, **options)

    def _repr_html_(self) -> str:
        return self.draw(show="diagram")._repr_html_()

    # Given nothing

    def extreme_states(self, length: int, *, least: bool = False) -> Decoding:
        """The most probable states of a length, or the `least` that are possible, whatever they emit."""
        states, _, weight = self._extreme(length, least, None)
        return Decoding(states, weight)

    def extreme_outcome(self, length: int, *, least: bool = False) -> Outcome:
        """The most probable states and symbols of a length, or the `least` that are possible."""
        states, symbols, weight = self._extreme(length, least, self._symbol_table())
        return Outcome(states, self._parameters.symbols.decode(symbols), weight)

    def next_observation(self, state: Any) -> dict[Any, float]:
        """P(next symbol | state) where not zero, likeliest first. What is short of 1 is the end."""
        following = self._parameters.probabilities.transitions.row(self._reader.states([state])[0])
        chances = self._symbol_table().mixture(following)
        order = np.argsort(-chances, kind="stable")[: np.count_nonzero(chances)]
        return dict(zip(self._parameters.symbols.decode(order), chances[order].tolist(), strict=True))

    def sample(self, length: int | None = None, *, seed: int | np.random.Generator | None = None) -> Outcome:
        """A random sequence that runs until the end state or, with `length`, given that it is that long."""
        return self.sample_many(1, length, seed=seed)[0]

    def sample_many(
        self, count: int, length: int | None = None, *, seed: int | np.random.Generator | None = None
    ) -> list[Outcome]:
        """Draw `count` random sequences, as `sample` does."""
        from likeliest.hmm.unobserved import sample_outcomes

        if not isinstance(seed, np.random.Generator | None):
            seed = checked_count(seed, "seed", most=2**128)
        return sample_outcomes(
            self._parameters, self._inference.markov, count, length, np.random.default_rng(seed)
        )

    @cached_property
    def _inference(self) -> "Inference":
        from likeliest.hmm.inference import Inference
        from likeliest.hmm.markov import Markov

        return Inference(Markov.of(self._parameters.probabilities), self._parameters.family)

    @cached_property
    def _reader(self) -> Reader:
        return Reader(self._parameters)

    @cached_property
    def _answers(self) -> Answers:
        return Answers(self._parameters, self._inference)

    def _symbol_table(self) -> Table:
        if numeric := self._parameters.numeric:
            raise InputError(f"this needs emissions of symbols, and the model's are {numeric.name}")
        return self._parameters.probabilities.emissions

    def _extreme(self, length: int, least: bool, emissions: Table | None) -> tuple[list[Any], Any, float]:
        from likeliest.hmm.unobserved import extreme_path

        length, sign = checked_count(length, "length"), -1 if least else 1
        states, symbols, weight = extreme_path(self._inference.markov, length, sign, emissions)
        return self._parameters.states.decode(states), symbols, weight
