"""The `Grammar` class: what users call. The algorithms are in the modules beside it."""

import math
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from likeliest import limits
from likeliest._files import PathLike
from likeliest._parallel import parallel_map
from likeliest.corpus.brackets import Treebank, as_trees, cleaned
from likeliest.errors import InputError, LikeliestError, NoPathError, checked_count, quoted
from likeliest.grammar import objectives, storage, training
from likeliest.grammar.budget import Budget
from likeliest.grammar.derivations import generated_trees, seeded
from likeliest.grammar.objectives import Request
from likeliest.grammar.parser import Input, Parser
from likeliest.grammar.results import (
    BRACKET_COST,
    COUNT,
    Decision,
    Derivation,
    Parse,
    Span,
    default_objective,
)
from likeliest.grammar.rules import Rule, as_fraction, check_word
from likeliest.grammar.search import solving
from likeliest.grammar.treebank import Markov
from likeliest.grammar.words import Tags
from likeliest.limits import TIME_LIMIT
from likeliest.trees import Tree, as_tree
from likeliest.vocabulary import as_sequence

if TYPE_CHECKING:
    from likeliest.explain.explanation import Explanation
    from likeliest.lattice import Lattice

Source: TypeAlias = "Iterable[str] | Iterable[tuple[str, Any]] | Lattice"
Result = TypeVar("Result")


class Grammar:
    """A probabilistic context-free or tree-substitution grammar, written or learned. Logs are natural.

    >>> grammar = Grammar.from_string("S -> S 'and' S [0.25] | 'this' [0.5] | 'that' [0.25]")
    >>> print(grammar.parse(["this", "and", "that"]).tree)
    (S (S this) and (S that))

    A `source` is a list of words or of (word, tag), or a `Lattice`, whose weights multiply the grammar's.
    `tags` has a tag, {tag: probability} or None for each word. `prune` matters only to a learned grammar:
    True is faster, False is exact, and None is exact unless the chart would not fit.
    """

    def __init__(self, content: storage.Content) -> None:
        if not isinstance(content, storage.Content):
            raise InputError("a Grammar is not built directly", "use train, load, from_string or from_rules")
        self._content, self._parser = content, Parser(content.automaton, content.smoothing)
        _ = self._parser.tables.sum_steps  # Refuses unary cycles that do not converge.

    @classmethod
    def train(
        cls,
        treebank: Treebank,
        kind: str = "dop",
        *,
        parents: bool = True,
        siblings: int = 1,
        encoding: str = "utf-8",
    ) -> "Grammar":
        """Learn recurring fragments ("dop") or single rules ("pcfg") from trees, or from files of them.

        Each node knows its parent's label if `parents`, and each child that many earlier `siblings`.
        """
        return cls(
            storage.Content(*training.train(as_trees(treebank, encoding), kind, Markov(parents, siblings)))
        )

    @classmethod
    def from_string(cls, text: str, weights: str = "check") -> "Grammar":
        """Read rules as in a .pcfg or .stsg file.

        Where a symbol's rules do not sum to 1, `weights` may "normalise" or "accept" them.
        """
        return cls(storage.from_lines(enumerate(text.split("\n"), 1), weights))

    @classmethod
    def from_rules(
        cls, rules: Iterable[tuple[Any, Any]], start: str | None = None, weights: str = "check"
    ) -> "Grammar":
        """Build from (elementary tree, probability). By default `start` is the first root."""
        pairs = as_sequence(rules, "rules")
        if wrong := [pair for pair in pairs if not isinstance(pair, tuple | list) or len(pair) != 2]:
            raise InputError(f"{quoted(wrong[0])} is not a rule", "give (tree, probability)")
        return cls(
            storage.written(
                [Rule(as_tree(tree), as_fraction(weight)) for tree, weight in pairs], start, weights
            )
        )

    @classmethod
    def load(cls, path: PathLike, weights: str = "check", *, encoding: str = "utf-8") -> "Grammar":
        """Read a .pcfg, .stsg or binary file. `weights` is as in `from_string`."""
        try:
            return cls(storage.load(path, weights, encoding))
        except InputError as error:
            raise error.at(path) from None

    def save(self, path: PathLike) -> None:
        """Write text if the name ends in .pcfg or .stsg, and otherwise a binary form that loads faster."""
        storage.save(self._content, path)

    @property
    def is_learned(self) -> bool:
        """Whether the grammar comes from a treebank, and so takes any word."""
        return self._content.smoothing is not None

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        """The rules, with exact weights. Learned ones are binarised, and their symbols are numbered."""
        return self._content.rules or storage.learned_rules(self._content.automaton)

    def parse(
        self,
        source: Source,
        objective: str | None = None,
        time_limit: float | None = TIME_LIMIT,
        *,
        tags: Tags | None = None,
        prune: bool | None = None,
        method: str = "exact",
        count: int = COUNT,
        seed: int | None = None,
        bracket_cost: float = BRACKET_COST,
    ) -> Parse:
        """Find the best answer by an objective.

        The default is "brackets" if the grammar is learned, and otherwise "parse".

        - "derivation": the tree of the likeliest derivation, and that derivation's probability.
        - "parse": the likeliest tree, summed over its derivations.
        - "sentence": a lattice's likeliest words, summed over their trees.
        - "brackets": the tree with the most expected correct brackets, less `bracket_cost` for each.

        "parse" and "sentence" search for `time_limit` seconds, unless `method` names an approximation:
        "derivation", or "kbest" or "sampling" with a `count` of derivations and a `seed`.
        """
        request = self._request(
            objective, time_limit, method, count=count, seed=seed, prune=prune, bracket_cost=bracket_cost
        )
        return objectives.answer(self._input(source, tags), request)

    def parse_many(
        self,
        sources: Iterable[Source],
        objective: str | None = None,
        time_limit: float | None = TIME_LIMIT,
        *,
        tags: Iterable[Tags | None] | None = None,
        strict: bool = True,
        **options: Any,
    ) -> list[Parse]:
        """Run `parse` on all cores, with the time limit for each source.

        A source with no answer raises its error or, unless `strict`, has the error in its place.
        """
        request = self._request(objective, time_limit, **options)
        return self._each(lambda source: objectives.answer(source, request), sources, tags, strict)

    def decide(
        self,
        source: Source,
        threshold: Fraction | float | str,
        objective: str = "parse",
        time_limit: float | None = TIME_LIMIT,
        *,
        tags: Tags | None = None,
    ) -> Decision:
        """Decide in exact arithmetic whether some "parse" or "sentence" reaches a probability."""
        if objective not in ("parse", "sentence"):
            raise InputError(f"cannot decide the objective {quoted(objective)}", "choose parse or sentence")
        given, budget = self._input(source, tags), Budget(time_limit)
        return solving.decide(given, objective, as_fraction(threshold), budget)

    def nbest(
        self, source: Source, count: int, *, tags: Tags | None = None, prune: bool | None = None
    ) -> list[Derivation]:
        """List the likeliest derivations, best first. Under a PCFG each has a tree of its own."""
        return _first(count, objectives.derivations(self._input(source, tags), prune, None))

    def sample_parses(
        self,
        source: Source,
        count: int = 1,
        *,
        seed: int | None = None,
        tags: Tags | None = None,
        prune: bool | None = None,
    ) -> list[Derivation]:
        """Draw derivations of the source, each in proportion to its probability."""
        return _first(count, objectives.derivations(self._input(source, tags), prune, seeded(seed)))

    def sample(self, *, seed: int | None = None) -> Tree:
        """Draw a new tree from the grammar."""
        return self.sample_many(1, seed=seed)[0]

    def sample_many(self, count: int, *, seed: int | None = None) -> list[Tree]:
        """Draw new trees from the grammar."""
        return _first(count, generated_trees(self._content.automaton, seeded(seed).random))

    def log_likelihood(self, source: Source, *, tags: Tags | None = None, prune: bool = False) -> float:
        """Sum over all derivations. None gives minus infinity, and `prune` loses a little."""
        return objectives.log_likelihood(self._input(source, tags), prune)

    def log_likelihood_many(
        self,
        sources: Iterable[Source],
        *,
        tags: Iterable[Tags | None] | None = None,
        prune: bool = False,
        strict: bool = True,
    ) -> list[float]:
        """Run `log_likelihood` on all cores. `strict` is as in `parse_many`."""
        return self._each(lambda source: objectives.log_likelihood(source, prune), sources, tags, strict)

    def log_probability(self, tree: Any) -> float:
        """Sum over a tree's derivations. A learned grammar ignores traces and function tags."""
        tree = as_tree(tree)
        if not (words := (tree := cleaned(tree) or tree if self.is_learned else tree).words):
            return -math.inf
        for word in words:
            check_word(word)
        return self._input(()).tree_log_probability(tree, words)  # The work is linear, so any length will do.

    def posteriors(
        self,
        source: Source,
        min_posterior: float = 0.0,
        *,
        tags: Tags | None = None,
        prune: bool | None = None,
    ) -> dict[Span, float]:
        """Give the probability of each label over each span. On a unary cycle it is an expected count."""
        return objectives.posteriors(self._input(source, tags), min_posterior, prune)

    def explain(self, source: Source, time_limit: float | None = TIME_LIMIT, **options: Any) -> "Explanation":
        """Show the chart, the likeliest parse, and the derivations whose sum makes it so."""
        from likeliest.explain.grammar import explain

        return explain(self, source, time_limit, **options)

    def _repr_html_(self) -> str:
        from likeliest.explain.grammar import summary_html

        return summary_html(self)

    def _input(self, source: Source, tags: Tags | None = None) -> Input:
        return Input(self._parser, source, tags)

    def _request(
        self, objective: str | None, time_limit: float | None, method: str = "exact", **options: Any
    ) -> Request:
        chosen = default_objective(self.is_learned, method) if objective is None else objective
        return Request(chosen, time_limit, method, **options)

    def _each(self, work: Callable[[Input], Result], sources: Any, tags: Any, strict: bool) -> list[Result]:
        batch = as_sequence(sources, "sentences")
        given = [None] * len(batch) if tags is None else as_sequence(tags, "tags")
        if len(given) != len(batch):
            raise InputError(f"there are {len(batch)} sentences but {len(given)} lists of tags")

        def attempt(number: int) -> Any:
            try:
                return work(self._input(batch[number], given[number]))
            except LikeliestError as error:
                if strict:
                    raise _numbered(error, number) from None
                return error.with_traceback(None)  # Its frames hold a chart.

        return list(parallel_map(attempt, list(range(len(batch))), ahead=16))

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, storage.to_parts(self._content)

    def __repr__(self) -> str:
        automaton = self._content.automaton
        size = len(self._content.rules or ()) or int((automaton.rules.parent < len(automaton.labels)).sum())
        kind = "rules" if automaton.is_context_free else "elementary trees"
        return f"<Grammar of {size:,} {'learned ' * self.is_learned}{kind}>"


def _first(count: int, results: Iterator[Result]) -> list[Result]:
    return list(islice(results, checked_count(count, "count", most=limits.DERIVATIONS)))


def _numbered(error: LikeliestError, number: int) -> LikeliestError:
    if isinstance(error, InputError):
        return InputError(f"sentence {number}: {error.cause}", error.cure)
    return NoPathError(f"sentence {number}: {error}", getattr(error, "position", None))


def _unpickled(settings: dict[str, Any], arrays: dict[str, Any]) -> Grammar:
    return Grammar(storage.from_parts(settings, arrays))
