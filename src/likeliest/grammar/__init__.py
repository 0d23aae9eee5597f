"""Probabilistic context-free and tree-substitution grammars: learn them, and parse sentences and lattices."""

from typing import TYPE_CHECKING

from likeliest._lazy import names_of
from likeliest.grammar.results import Decision, Derivation, Parse, Span
from likeliest.grammar.rules import Rule
from likeliest.trees import Tree

if TYPE_CHECKING:
    from likeliest.grammar.model import Grammar

__all__ = ["Decision", "Derivation", "Grammar", "Parse", "Rule", "Span", "Tree"]


__getattr__, __dir__ = names_of(__name__, Grammar="model")
