"""Fills a trellis exactly, as a hypergraph, unless that would take too long."""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cache, cached_property
from itertools import accumulate, islice
from operator import mul
from typing import TYPE_CHECKING, Any

import numpy as np

from likeliest import limits
from likeliest.errors import InputError
from likeliest.exact.hypergraph import Derivation, Edge, Hypergraph
from likeliest.exact.numbers import ONE, ZERO, Number, log_of
from likeliest.exact.rounded import RoundedTrellis
from likeliest.exact.trellis import Ties, Trellis
from likeliest.exact.weights import Weights
from likeliest.hmm.observations import Reader
from likeliest.vocabulary import as_sequence

if TYPE_CHECKING:
    from likeliest.hmm import HMM


def trellis_of(hmm: "HMM", observations: Any, states: Any = None) -> Trellis:
    """`states` are those whose joint probability is wanted, if not the best path's."""
    if family := hmm.parameters.numeric:
        cause = f"a model with {family.name} emissions has no exact fractions to show"
        raise InputError(cause, "draw its diagram or its posteriors instead")
    reader = Reader(hmm.parameters)
    observed = reader.one(observations)
    symbols = observed.steps.rows.tolist()
    if len(symbols) * len(hmm.states) > limits.TRELLIS_CELLS:
        cause = (
            f"{len(symbols):,} steps times {len(hmm.states):,} states is over {limits.TRELLIS_CELLS:,} cells"
        )
        raise InputError(cause, "explain a part of the sequence, or draw its posteriors")
    if not symbols:
        raise InputError("there are no observations to explain", "give at least one")
    given = [item.item() if isinstance(item, np.generic) else item for item in observed.given]
    if states is not None:
        states = list(states) if hmm.parameters.characters else as_sequence(states, "states")
        states = hmm.parameters.states.decode(reader.states(states))
        if len(states) != len(symbols):
            raise InputError(
                f"{len(symbols)} observations have {len(states)} states", "give each observation one state"
            )
    exact = ExactTrellis(weights := Weights(hmm), given, symbols, states)
    return exact if exact.is_quick() else RoundedTrellis(weights, given, symbols, states)


class ExactTrellis(Trellis):
    """A node is (position, state). The weights of each step are scaled to whole numbers.

    That changes no comparison, and spares the engine a greatest common divisor of long numbers at each edge.
    """

    exact = True

    def __init__(
        self, weights: Weights, observations: list[Any], symbols: list[int], states: list[Any] | None
    ) -> None:
        super().__init__(weights, observations, symbols, states)
        self._cell, self._logs = cache(self._reduced), cache(self._column_logs)
        self._steps = cache(self._step)

    def is_quick(self) -> bool:
        """Whether the work is within the limits. The cheaper tests come first."""
        if self.length > limits.EXACT_STEPS:
            return False
        columns, into = list(map(self.emitting, range(self.length))), self.weights.transitions_into()
        if sum(into[state] for column in columns[1:] for state in column) > limits.EXACT_TRANSITIONS:
            return False
        digits = sum(map(math.log10, self.denominators))
        return digits <= limits.EXACT_DIGITS and digits * sum(map(len, columns)) <= limits.EXACT_CELL_DIGITS

    def _step(self, symbol: int | None, first: bool) -> tuple[int, list[tuple[Any, Any, Fraction]]]:
        """A common denominator, and (state, previous state, numerator) for each move. None is the end."""
        weights = self.weights
        if symbol is None:
            moves = [(None, other, chance) for other, chance in weights.end.items()]
        else:
            moves = [
                (state, other, chance * emitted)
                for state, emitted in weights.emitting(symbol).items()
                for other, chance in (
                    {None: weights.start.get(state, ZERO)} if first else weights.into(state)
                ).items()
            ]
        common = math.lcm(*{weight.denominator for _, _, weight in moves})
        return common, [(state, other, weight * common) for state, other, weight in moves]

    @cached_property
    def denominators(self) -> list[int]:
        return [self._steps(symbol, t == 0)[0] for t, symbol in enumerate([*self.symbols, None])]

    @cached_property
    def _scales(self) -> list[int]:
        return list(accumulate(self.denominators, mul))

    @cached_property
    def graph(self) -> Hypergraph:
        edges = [
            Edge((t, state), ((t - 1, other),) if t else (), weight, other)
            for t, symbol in enumerate([*self.symbols, None])
            for state, other, weight in self._steps(symbol, t == 0)[1]
        ]
        return Hypergraph(edges, (self.length, None))

    def _ratio(self, table: str, position: int, state: Any) -> tuple[int, int]:
        graph, node = self.graph, (position, state)
        if node not in graph.incoming:
            return 0, 1
        if table == "posteriors":
            return graph.inside[node].numerator * graph.outside[node].numerator, graph.total.numerator
        if table == "backward":
            return graph.outside[node].numerator, self._scales_after[position]
        return (graph.best if table == "viterbi" else graph.inside)[node].numerator, self._scales[position]

    @cached_property
    def _scales_after(self) -> list[int]:
        return list(accumulate(reversed(self.denominators[1:]), mul, initial=1))[::-1]

    def _reduced(self, table: str, position: int, state: Any) -> Fraction:
        return Fraction(*self._ratio(table, position, state))

    def _column_logs(self, table: str, position: int) -> dict[Any, float]:
        if table == "posteriors":  # Adding logs spares a product of two long numbers for each cell.
            after, total = self.logs("backward", position), log_of(self.total)
            return {
                state: log + after[state] - total
                for state, log in self.logs("forward", position).items()
                if state in after
            }
        ratios = {state: self._ratio(table, position, state) for state in self.states}
        return {state: math.log(top) - math.log(bottom) for state, (top, bottom) in ratios.items() if top}

    def cell(self, table: str, position: int, state: Any) -> Number:
        return self._cell(table, position, state)

    def logs(self, table: str, position: int) -> dict[Any, float]:
        return self._logs(table, position)

    def pointers(self, position: int, state: Any) -> list[Any]:
        known = (position, state) in self.graph.incoming
        return [edge.label for edge in self.graph.best_edges((position, state))] if known else []

    @property
    def total(self) -> Number:
        return self.cell("forward", self.length, None)

    @cached_property
    def no_path_at(self) -> int | None:
        dead = (t for t in range(self.length) if not self.logs("viterbi", t))
        return None if self.total else next(dead, self.length)

    @cached_property
    def path(self) -> list[Any]:
        return next(map(_states_of, self.graph.derivations()), [])

    @cached_property
    def ranked(self) -> list[tuple[list[Any], Number]]:
        found: list[Derivation] = []
        for derivation in islice(self.graph.derivations(), limits.LISTED_TIES):
            if len(found) >= limits.RANKED and derivation.weight < found[-1].weight:
                break
            found.append(derivation)
        found.sort(key=lambda derivation: (-derivation.weight, _spelling(_states_of(derivation))))
        return [(_states_of(one), one.weight / self._scales[-1]) for one in found[: limits.RANKED]]

    def ties(self, before_end: bool) -> Ties:
        graph, last = self.graph, self.length - 1
        ends = [Edge(graph.goal, ((last, state),), ONE, state) for state in self.logs("viterbi", last)]
        if before_end:
            top = max((graph.best[edge.tails[0]] for edge in ends), default=ZERO)
            ends, best = [edge for edge in ends if graph.best[edge.tails[0]] == top], top / self._scales[last]
        else:
            ends, best = graph.best_edges(graph.goal), graph.best[graph.goal] / self._scales[-1]
        counting = Hypergraph((edge._replace(weight=ONE) for edge in _behind(graph, ends)), graph.goal)
        paths = map(_states_of, islice(counting.derivations(), limits.LISTED_TIES))
        return Ties(best, sorted(paths, key=_spelling), int(counting.total))


def _behind(graph: Hypergraph, edges: list[Edge]) -> Iterator[Edge]:
    """These edges, and all that their back-pointers lead to."""
    while edges:
        yield from edges
        tails = dict.fromkeys(tail for edge in edges for tail in edge.tails)
        edges = [edge for tail in tails for edge in graph.best_edges(tail)]


def _states_of(derivation: Derivation) -> list[Any]:
    return [edge.label for edge in derivation.edges[-2::-1]]


def _spelling(states: Iterable[Any]) -> list[str]:
    return list(map(str, states))
