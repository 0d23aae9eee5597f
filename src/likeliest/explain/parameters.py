"""An HMM itself: its state diagram, and its parameters with the counts that they came from."""

from collections.abc import Hashable, Sequence
from itertools import chain
from typing import Any

from likeliest.exact.numbers import as_record
from likeliest.exact.weights import Estimate, Weights
from likeliest.explain.cells import END, START, formula_of
from likeliest.explain.drawing.document import Block, Picture, Section, Table
from likeliest.explain.drawing.figure import Figure, Line
from likeliest.explain.drawing.lettering import Answer, name_of
from likeliest.explain.notation import Notation, counted
from likeliest.explain.pictures.diagram import ring

MOST_STATES = 8
MOST_ARROWS = 22
MOST_SYMBOLS = 30

_SYMBOLS_IN_A_BOX = 6
_LARGEST_DENOMINATOR = 999  # Past it, nobody sees at a glance which arrow is stronger.


class ModelView:
    """The leading states of a model and their likeliest symbols, or else the given ones."""

    def __init__(
        self, weights: Weights, states: Sequence[Any] = (), symbols: Sequence[int] | None = None
    ) -> None:
        self.weights, self._symbols = weights, symbols
        few = len(weights.states) <= MOST_STATES
        self.states = (
            list(states[:MOST_STATES]) if states and not few else weights.leading_states(MOST_STATES)
        )

    def symbols_of(self, state: Any) -> list[int]:
        symbols = self.weights.likeliest_symbols(state)
        if self._symbols is None:
            return symbols
        possible = set(symbols)
        return [symbol for symbol in self._symbols if symbol in possible]

    def transitions(self) -> list[Estimate]:
        """Those that are not zero."""
        targets = [*self.states, *[None] * self.weights.has_end]
        pairs = [(a, b) for a in [None, *self.states] for b in targets if (a, b) != (None, None)]
        return [one for pair in pairs if (one := self.weights.transition(*pair)).factor.probability]

    def emissions(self, state: Any, most: int = MOST_SYMBOLS) -> list[Estimate]:
        return [self.weights.emission(state, symbol) for symbol in self.symbols_of(state)[:most]]

    def to_dict(self) -> dict[str, Any]:
        emissions = list(chain.from_iterable(map(self.emissions, self.states)))
        record: dict[str, Any] = {
            "states": self.states,
            "states_left_out": len(self.weights.states) - len(self.states),
        }
        if self.weights.hmm.parameters.numeric:
            record["moments"] = {state: self.weights.moments(state) for state in self.states}
        return as_record(record | {"transitions": self.transitions(), "emissions": emissions})

    def sections(self, notation: Notation) -> list[Section]:
        """Beside a sequence the model is given; by itself, it is what is to be worked out."""
        given = self._symbols is not None
        return [
            Section("diagram", "State diagram", lambda: [Picture(lambda: [self._diagram(notation)])], given),
            Section("parameters", "Parameters", lambda: self._tables(notation), given),
        ]

    def _states_left_out(self) -> list[str]:
        total = len(self.weights.states)
        return [f"Of {total:,} states, the leading {len(self.states)} are shown."] * (
            total > len(self.states)
        )

    def _tables(self, notation: Notation) -> list[Block]:
        emissions = list(chain.from_iterable(map(self.emissions, self.states)))
        hidden = sum(len(self.symbols_of(state)) for state in self.states) - len(emissions)
        notes = ["Parameters that are not listed are 0."] if self._symbols is None and not hidden else []
        if self._symbols is not None:
            notes = ["These are the transitions, and the emissions of these observations, that are not 0."]
        notes += self._states_left_out() + [f"Left out: {counted(hidden, 'more emission')}."] * bool(hidden)
        tables = [_table(estimates, notation) for estimates in (self.transitions(), emissions) if estimates]
        if names := list(self.weights.moments(self.states[0])):
            rows = [
                [
                    name_of(state),
                    *(Answer(_listed(values, 8)) for values in self.weights.moments(state).values()),
                ]
                for state in self.states
            ]
            tables.append(Table(["state", *names], rows))
        return [" ".join(notes), *tables]

    def _diagram(self, notation: Notation) -> Figure:
        if any(one.factor.probability.denominator > _LARGEST_DENOMINATOR for one in self.transitions()):
            notation = notation._replace(decimals=True)
        boxes: dict[Hashable, list[Line]] = {("edge", START): [Line(START)]}
        boxes |= {state: self._box(state, notation) for state in self.states}
        boxes |= {("edge", END): [Line(END)]} if self.weights.has_end else {}
        factors = sorted((one.factor for one in self.transitions()), key=lambda factor: -factor.probability)
        arrows = [
            (
                ("edge", START) if given is None else given,
                ("edge", END) if outcome is None else outcome,
                notation.answer(chance),
            )
            for _, outcome, given, chance in factors[:MOST_ARROWS]
        ]
        notes = self._states_left_out()
        if hidden := factors[MOST_ARROWS:]:
            most = notation._replace(decimals=True).number(hidden[0].probability)
            notes.append(f"Left out: {counted(len(hidden), 'arrow')} between them, of at most {most}.")
        return Figure("State diagram", ring(boxes, arrows), "LR", [("", note) for note in notes])

    def _box(self, state: Any, notation: Notation) -> list[Line]:
        total = len(self.weights.likeliest_symbols(state))
        most = _SYMBOLS_IN_A_BOX if total <= _SYMBOLS_IN_A_BOX else _SYMBOLS_IN_A_BOX - 2
        factors = [one.factor for one in self.emissions(state, most)]
        lines = [Answer(f"{name_of(one.outcome)}: {notation.number(one.probability)}") for one in factors]
        lines += [Answer(f"{name} {_listed(values)}") for name, values in self.weights.moments(state).items()]
        more = [f"and {total - len(lines):,} more" if lines else counted(total, "symbol")] * (
            total > len(lines)
        )
        return [Line(name_of(state), "title"), *(Line(text, "small") for text in [*lines, *more])]


def _listed(values: list[float], most: int = 3) -> str:
    return ", ".join([f"{value:.4g}" for value in values[:most]] + ["…"] * (len(values) > most))


def _table(estimates: list[Estimate], notation: Notation) -> Table:
    trained = any(one.count is not None for one in estimates)
    rows = [
        [
            formula_of(one.factor),
            *(_counts(one, notation) if trained else []),
            notation.answer(one.factor.probability),
        ]
        for one in estimates
    ]
    return Table(
        [estimates[0].factor.kind, *(["count", "out of", "estimate"] if trained else []), "probability"], rows
    )


def _counts(estimate: Estimate, notation: Notation) -> list[str]:
    _, count, total, smoothing, outcomes = estimate
    if count is None:
        return ["", "", "as given"]
    added = notation._replace(decimals=True).number(smoothing)
    ratio = (
        f"({count} + {added}) / ({total} + {added} {notation.times} {outcomes})"
        if smoothing
        else f"{count} / {total}"
    )
    return [Answer(text) for text in (count, total, ratio)]
