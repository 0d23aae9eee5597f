"""Probabilistic context-free and tree-substitution grammars: learn them, and parse sentences and lattices.

`Grammar` loads when it is first used, so that the command line can show its help without NumPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from likeliest.grammar.results import Decision, Derivation, Parse, Span
from likeliest.grammar.rules import Rule
from likeliest.trees import Tree

if TYPE_CHECKING:
    from likeliest.grammar.model import Grammar

__all__ = ["Decision", "Derivation", "Grammar", "Parse", "Rule", "Span", "Tree"]


def __getattr__(name: str) -> Any:
    if name != "Grammar":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(f"{__name__}.model").Grammar
