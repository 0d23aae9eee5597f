"""Fills a trellis exactly, as a hypergraph, unless that would take too long."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from fractions import Fraction
from functools import cache, cached_property
from itertools import accumulate, chain, islice
from operator import mul
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from likeliest import limits
from likeliest.errors import InputError
from likeliest.exact.hypergraph import Derivation, Edge, Hypergraph
from likeliest.exact.numbers import ONE, ZERO, Number, log_of, readable
from likeliest.exact.rounded import RoundedTrellis
from likeliest.exact.trellis import Ties, Trellis
from likeliest.exact.weights import Chances, Weights
from likeliest.hmm.observations import Reader
from likeliest.vocabulary import as_sequence

if TYPE_CHECKING:
    from likeliest.hmm import HMM

_ARRIVED, _LEFT = range(2)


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


class _Step(NamedTuple):
    """The moves into one position, in whole numbers: each weighs leaving x moving x emitting / denominator.

    `moving` has for each state the previous states that lead to it. Its numbers are the many, and are short.
    """

    denominator: int
    leaving: dict[Any, int]
    moving: dict[Any, dict[Any, int]]
    emitting: dict[Any, int]


class ExactTrellis(Trellis):
    """A cell is the node (position, state). Other nodes lie before its emission, and after its leaving.

    The weights of each step are scaled to whole numbers. That changes no comparison, and spares the engine
    a greatest common divisor of long numbers at each edge.
    """

    exact = True

    def __init__(
        self, weights: Weights, observations: list[Any], symbols: list[int], states: list[Any] | None
    ) -> None:
        super().__init__(weights, observations, symbols, states)
        self._readable, self._logs = cache(self._readable_cell), cache(self._column_logs)
        self._steps, self._moves, self._best_edges = (
            cache(self._step),
            cache(self._moves_into),
            cache(self._edges_back),
        )

    def is_quick(self) -> bool:
        """Whether the work is within the limits. The cheaper tests come first."""
        if self.length > limits.EXACT_STEPS:
            return False
        columns, into = list(map(self.emitting, range(self.length))), self.weights.transitions_into()
        if sum(into[state] for column in columns[1:] for state in column) > limits.EXACT_TRANSITIONS:
            return False
        digits = sum(map(math.log10, self.denominators))
        return digits <= limits.EXACT_DIGITS and digits * sum(map(len, columns)) <= limits.EXACT_CELL_DIGITS

    def _step(self, symbol: int | None, first: bool) -> _Step:
        """The symbol None is the end."""
        chances = {None: ONE} if symbol is None else self.weights.emitting(symbol)
        common, emitting = _whole(chances)
        moves = self._moves(tuple(chances), first)
        return moves._replace(denominator=moves.denominator * common, emitting=emitting)

    def _moves_into(self, states: tuple[Any, ...], first: bool) -> _Step:
        weights, bottoms = self.weights, defaultdict[Any, int](lambda: 1)
        columns = {
            state: {None: weights.start.get(state, ZERO)} if first else weights.into(state)
            for state in states
        }
        for column in columns.values():
            for other, chance in column.items():
                bottoms[other] = math.lcm(bottoms[other], chance.denominator)
        moving = {
            state: {
                other: chance.numerator * (bottoms[other] // chance.denominator)
                for other, chance in column.items()
            }
            for state, column in columns.items()
        }
        common = math.lcm(*bottoms.values())
        return _Step(common, {other: common // bottom for other, bottom in bottoms.items()}, moving, {})

    @cached_property
    def denominators(self) -> list[int]:
        return [self._steps(symbol, t == 0).denominator for t, symbol in enumerate([*self.symbols, None])]

    @cached_property
    def _scales(self) -> list[int]:
        return list(accumulate(self.denominators, mul))

    @cached_property
    def graph(self) -> Hypergraph:
        edges = (
            self._edges(t, self._steps(symbol, t == 0)) for t, symbol in enumerate([*self.symbols, None])
        )
        return Hypergraph(chain.from_iterable(edges), (self.length, None), whole=True)

    def _edges(self, t: int, step: _Step) -> list[Edge]:
        left = {other: ((t - 1, other, _LEFT),) for other in step.leaving}
        edges = [
            Edge(left[other][0], ((t - 1, other),) if t else (), weight)
            for other, weight in step.leaving.items()
        ]
        for state, column in step.moving.items():
            arrived = t, state, _ARRIVED
            edges += [Edge(arrived, left[other], weight) for other, weight in column.items()]
            edges.append(Edge((t, state), (arrived,), step.emitting[state]))
        return edges

    def _ratio(self, table: str, position: int, state: Any) -> tuple[Any, Any]:
        graph, node = self.graph, (position, state)
        if node not in graph.incoming:
            return 0, 1
        if table == "posteriors":
            return graph.inside[node] * graph.outside[node], graph.total
        if table == "backward":
            return graph.outside[node], self._scales_after[position]
        return (graph.best if table == "viterbi" else graph.inside)[node], self._scales[position]

    @cached_property
    def _scales_after(self) -> list[int]:
        return list(accumulate(reversed(self.denominators[1:]), mul, initial=1))[::-1]

    def _readable_cell(self, table: str, position: int, state: Any) -> Number:
        return readable(*self._ratio(table, position, state))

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
        return self._readable(table, position, state)

    def whole_cell(self, table: str, position: int, state: Any) -> Number:
        return Fraction(*self._ratio(table, position, state))

    def logs(self, table: str, position: int) -> dict[Any, float]:
        return self._logs(table, position)

    def pointers(self, position: int, state: Any) -> list[Any]:
        edges: list[Any] = self._best_edges((position, state, _ARRIVED))
        return [edge.tails[0][1] for edge in edges]

    def _edges_back(self, node: Hashable) -> list[Edge]:
        return self.graph.best_edges(node) if node in self.graph.incoming else []

    @cached_property
    def total(self) -> Number:
        return self.whole_cell("forward", self.length, None)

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
        last, goal = self.length - 1, self.graph.goal
        if before_end:
            values = {state: self.graph.best[last, state] for state in self.logs("viterbi", last)}
            top = max(values.values(), default=ZERO)
            ends = [Edge(goal, ((last, state),), 1) for state, value in values.items() if value == top]
        else:
            ends, top = self._best_edges(goal), self.graph.best[goal]
        counting = Hypergraph((edge._replace(weight=1) for edge in self._behind(ends)), goal, whole=True)
        paths = map(_states_of, islice(counting.derivations(), limits.LISTED_TIES))
        return Ties(
            Fraction(top, self._scales[-1 - before_end]), sorted(paths, key=_spelling), int(counting.total)
        )

    def _behind(self, edges: list[Edge]) -> Iterator[Edge]:
        """These edges, and all that their back-pointers lead to."""
        while edges:
            yield from edges
            tails = dict.fromkeys(tail for edge in edges for tail in edge.tails)
            edges = [edge for tail in tails for edge in self._best_edges(tail)]


def _whole(chances: Chances) -> tuple[int, dict[Any, int]]:
    """A common denominator, and the numerators over it."""
    common = math.lcm(*(chance.denominator for chance in chances.values()))
    return common, {key: chance.numerator * (common // chance.denominator) for key, chance in chances.items()}


def _states_of(derivation: Derivation) -> list[Any]:
    heads: list[Any] = [edge.head for edge in derivation.edges[:0:-1]]
    return [head[1] for head in heads if len(head) == 2]


def _spelling(states: Iterable[Any]) -> list[str]:
    return list(map(str, states))
