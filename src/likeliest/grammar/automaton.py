"""The one representation of every grammar: a weighted tree automaton over binarised trees.

A tree's nodes are *symbols*, and each symbol has one or more hidden *states*. State s is the plain state of
symbol s, which is all that a PCFG needs. In a tree-substitution grammar plain states are roots and
substitution sites, and each further state is an inner node of an elementary tree. A derivation is a choice
of states, and each tree has only one form in symbols.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from likeliest._arrays import Floats, Integers, frozen, offsets_from
from likeliest.grammar.rules import Rule
from likeliest.trees import Tree
from likeliest.vocabulary import Vocabulary

UNARY = -1
LEXICAL = -2
_ONE = Fraction(1)


class Transitions(NamedTuple):
    """Rules over states, with log weights. `right` may be `UNARY`, or `LEXICAL` if `left` is a word."""

    parent: Integers
    left: Integers
    right: Integers
    weight: Floats

    @classmethod
    def of(cls, *columns: Any) -> "Transitions":
        return cls(*map(frozen, columns, [np.int32, np.int32, np.int32, np.float64]))

    def take(self, chosen: Any) -> "Transitions":
        return Transitions.of(*(column[chosen] for column in self))


@dataclass(frozen=True, eq=False)
class Automaton:
    labels: tuple[str | None, ...]
    """What each symbol shows in a tree. None is for those that binarising adds."""
    symbol: Integers
    """Of each state."""
    start: int
    rules: Transitions
    words: Vocabulary[str]
    fractions: tuple[Fraction, ...] | None = None
    """Each rule's weight, where it was given exactly."""

    @cached_property
    def state_labels(self) -> list[str | None]:
        return [self.labels[symbol] for symbol in self.symbol.tolist()]

    @cached_property
    def is_context_free(self) -> bool:
        """Whether each tree has only one derivation, because no symbol uses two states."""
        used = np.unique(self.rules.parent)
        return len(np.unique(self.symbol[used])) == len(used)

    @cached_property
    def _by_word(self) -> tuple[list[int], list[tuple[int, float, int]]]:
        parent, left, right, weight = self.rules
        lexical = np.flatnonzero(right == LEXICAL)
        lexical = lexical[np.argsort(left[lexical], kind="stable")]
        offsets = offsets_from(np.bincount(left[lexical], minlength=len(self.words)))
        columns = parent[lexical].tolist(), weight[lexical].tolist(), lexical.tolist()
        return offsets.tolist(), list(zip(*columns, strict=True))

    def rules_of(self, word: str) -> list[tuple[int, float, int]]:
        """The state, log weight and number of each rule that gives this word."""
        (offsets, rules), number = self._by_word, self.words.ids.get(word)
        return [] if number is None else rules[offsets[number] : offsets[number + 1]]

    @cached_property
    def _by_parent(self) -> tuple[Integers, Integers]:
        parent = self.rules.parent
        return offsets_from(np.bincount(parent, minlength=len(self.symbol))), np.argsort(
            parent, kind="stable"
        )

    def rules_from(self, state: int) -> Integers:
        """The numbers of the rules that have this parent."""
        offsets, numbers = self._by_parent
        return numbers[offsets[state] : offsets[state + 1]]

    def fraction(self, rule: int) -> Fraction:
        return self.fractions[rule] if self.fractions else fraction_of(self.rules.weight.item(rule))

    def coarse(self) -> "Automaton":
        """The PCFG of the rules among plain states. It has the same symbols, and no words of its own."""
        parent, left, right, _ = self.rules
        plain = len(self.labels)
        rules = self.rules.take((np.maximum(np.maximum(parent, left), right) < plain) & (right != LEXICAL))
        totals = np.bincount(rules.parent, np.exp(rules.weight), plain)
        rules = Transitions.of(*rules[:3], rules.weight - np.log(totals[rules.parent]))
        return Automaton(self.labels, frozen(self.symbol[:plain]), self.start, rules, Vocabulary([]))


def log_of(number: Fraction) -> float:
    """Right even where the number is too small for a float."""
    if number and abs(number.numerator.bit_length() - number.denominator.bit_length()) < 990:
        return math.log(number.numerator / number.denominator)
    return math.log(number.numerator) - math.log(number.denominator) if number else -math.inf


@lru_cache(2**15)
def fraction_of(log: float) -> Fraction:
    """The number that was meant by a rounded log: a short decimal or a simple fraction, if one fits."""
    exponent = math.floor(log / math.log(10)) if abs(log) > 600 else 0
    value, scale = math.exp(log - exponent * math.log(10)), Fraction(10) ** exponent
    slack = 4e-15 * max(1.0, abs(log)) * value
    simple = Fraction(f"{value:.9e}"), Fraction(value).limit_denominator(10**6)
    return (
        next((number for number in simple if abs(number - Fraction(value)) <= slack), Fraction(value)) * scale
    )


class _Compiler:
    """Right-factors each rule. Equal parts of different rules share their states."""

    def __init__(self, rules: Sequence[Rule], start: str) -> None:
        self.labels: list[str | None] = []
        self.symbols: dict[Hashable, int] = {}
        self.words: dict[str, int] = {}
        # Until the symbols are counted, a state is (symbol, None) if plain, or else (symbol, its number).
        self.states: dict[Hashable, tuple[int, int | None]] = {}
        self.rows: list[tuple[Any, Any, Any, Fraction]] = []
        self.symbol(start, start)
        for tree, probability in rules:
            if probability:
                parts = [
                    child.fold(self.inner) if isinstance(child, Tree) else child for child in tree.children
                ]
                self.rows.append((self.site(tree.label), *self.factored(parts), probability))

    def symbol(self, key: Hashable, label: str | None) -> int:
        if key not in self.symbols:
            self.symbols[key] = len(self.labels)
            self.labels.append(label)
        return self.symbols[key]

    def site(self, label: str) -> tuple[int, None]:
        return self.symbol(label, label), None

    def state(self, symbol: int, left: Any, right: Any) -> tuple[int, int | None]:
        if (key := (symbol, left, right)) not in self.states:
            self.states[key] = symbol, len(self.states)
            self.rows.append((self.states[key], left, right, _ONE))
        return self.states[key]

    def inner(self, node: Tree, parts: list[Any]) -> tuple[int, int | None]:
        site = self.site(node.label)
        return self.state(site[0], *self.factored(parts)) if parts else site

    def factored(self, parts: list[Any]) -> tuple[Any, Any]:
        if len(parts) == 1:
            return (self.word(parts[0]), LEXICAL) if isinstance(parts[0], str) else (parts[0], UNARY)
        first, *middle, rest = [self.bare(part) if isinstance(part, str) else part for part in parts]
        for part in reversed(middle):
            rest = self.state(self.symbol((part[0], rest[0]), None), part, rest)
        return first, rest

    def word(self, word: str) -> int:
        return self.words.setdefault(word, len(self.words))

    def bare(self, word: str) -> tuple[int, int | None]:
        return self.state(self.symbol((word,), None), self.word(word), LEXICAL)


def compile_rules(rules: Sequence[Rule], start: str) -> Automaton:
    built = _Compiler(rules, start)
    plain = len(built.labels)

    def number(part: Any) -> int:
        return part if isinstance(part, int) else part[0] if part[1] is None else plain + part[1]

    columns = [[number(row[i]) for row in built.rows] for i in range(3)]
    fractions = tuple(row[3] for row in built.rows)
    symbol = frozen([*range(plain), *(symbol for symbol, _ in built.states.values())], np.int32)
    transitions = Transitions.of(*columns, list(map(log_of, fractions)))
    return Automaton(tuple(built.labels), symbol, 0, transitions, Vocabulary(built.words), fractions)
