"""The `Grammar` class: what users call. The algorithms are in the modules beside it."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import islice
from random import Random
from typing import TYPE_CHECKING, Any, TypeAlias

from likeliest import limits
from likeliest._files import PathLike
from likeliest._parallel import parallel_map
from likeliest.corpus.brackets import Treebank, as_trees, cleaned
from likeliest.errors import InputError, NoPathError, quoted
from likeliest.exact import Hypergraph
from likeliest.grammar import exactly, objectives, storage, training
from likeliest.grammar.budget import Budget
from likeliest.grammar.derivations import generated_trees
from likeliest.grammar.inside import TOTAL
from likeliest.grammar.objectives import Request, check_count
from likeliest.grammar.parser import Input, Parser, Task
from likeliest.grammar.results import Decision, Derivation, Parse, Span
from likeliest.grammar.rules import Rule, as_fraction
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
        """Rules as in a .pcfg or .stsg file. `weights` may "normalise" or "accept" sums other than 1."""
        return cls(storage.from_lines(enumerate(text.split("\n"), 1), weights))

    @classmethod
    def from_rules(
        cls, rules: Iterable[tuple[Any, Any]], start: str | None = None, weights: str = "check"
    ) -> "Grammar":
        """From (elementary tree, probability). The start symbol is by default the first tree's root."""
        pairs = as_sequence(rules, "rules")
        if wrong := [pair for pair in pairs if not isinstance(pair, tuple | list) or len(pair) != 2]:
            raise InputError(f"{quoted(wrong[0])} is not a rule", "give (tree, probability)")
        return cls(
            storage.written(
                [Rule(as_tree(tree), as_fraction(weight)) for tree, weight in pairs], start, weights
            )
        )

    @classmethod
    def load(cls, path: PathLike, weights: str = "check", encoding: str = "utf-8") -> "Grammar":
        try:
            return cls(storage.load(path, weights, encoding))
        except InputError as error:
            raise error.at(path) from None

    def save(self, path: PathLike) -> None:
        """As text if the name ends in .pcfg or .stsg, and otherwise in a binary form that loads faster."""
        storage.save(self._content, path)

    @property
    def is_learned(self) -> bool:
        return self._content.smoothing is not None

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        """With exact weights. A learned grammar's are binarised, and their symbols are numbered."""
        return self._content.rules or storage.learned_rules(self._content.automaton)

    def default_objective(self, method: str = "exact") -> str:
        return "brackets" if self.is_learned and method == "exact" else "parse"

    def parse(
        self,
        source: Source,
        objective: str | None = None,
        time_limit: float | None = TIME_LIMIT,
        *,
        tags: Tags | None = None,
        **options: Any,
    ) -> Parse:
        """The best answer by an objective: "brackets" by default if the grammar is learned, or else "parse".

        - "derivation": the tree of the likeliest derivation, and that derivation's probability.
        - "parse": the likeliest tree, summed over its derivations.
        - "sentence": a lattice's likeliest words, summed over their trees.
        - "brackets": the tree with the most expected correct brackets, less `bracket_cost` for each.

        "parse" and "sentence" search for `time_limit` seconds, unless `method` names an approximation:
        "derivation", or "kbest" or "sampling" with a `count` of derivations and a `seed`.
        """
        return objectives.answer(self._input(source, tags), self._request(objective, time_limit, options))

    def parse_many(
        self,
        sources: Iterable[Source],
        objective: str | None = None,
        time_limit: float | None = TIME_LIMIT,
        *,
        tags: Iterable[Tags | None] | None = None,
        **options: Any,
    ) -> list[Parse]:
        """`parse` on all cores. The time limit is for each source."""
        request, batch = self._request(objective, time_limit, options), as_sequence(sources, "sentences")
        given = [None] * len(batch) if tags is None else as_sequence(tags, "tags")
        if len(given) != len(batch):
            raise InputError(f"there are {len(batch)} sentences but {len(given)} lists of tags")
        pairs = list(zip(batch, given, strict=True))
        return list(
            parallel_map(lambda pair: objectives.answer(self._input(*pair), request), pairs, ahead=16)
        )

    def decide(
        self,
        source: Source,
        threshold: Fraction | float | str,
        objective: str = "parse",
        time_limit: float | None = TIME_LIMIT,
        *,
        tags: Tags | None = None,
    ) -> Decision:
        """Whether some "parse" or "sentence" reaches the probability `threshold`, in exact arithmetic."""
        if objective not in ("parse", "sentence"):
            raise InputError(f"cannot decide the objective {quoted(objective)}", "choose parse or sentence")
        given, budget = self._input(source, tags), Budget(time_limit)
        return solving.decide(given, objective == "sentence", as_fraction(threshold), budget)

    def nbest(
        self, source: Source, count: int, *, tags: Tags | None = None, prune: bool | None = None
    ) -> list[Derivation]:
        """The likeliest derivations, best first. Under a PCFG each has a tree of its own."""
        return list(
            islice(objectives.derivations(self._input(source, tags), prune, None), check_count(count))
        )

    def sample(
        self,
        source: Source,
        count: int = 1,
        seed: int | None = None,
        *,
        tags: Tags | None = None,
        prune: bool | None = None,
    ) -> list[Derivation]:
        """Derivations of the source, each drawn in proportion to its probability."""
        return list(
            islice(objectives.derivations(self._input(source, tags), prune, Random(seed)), check_count(count))
        )

    def generate(self, count: int = 1, seed: int | None = None) -> list[Tree]:
        """New trees, drawn from the grammar."""
        return list(islice(generated_trees(self._content.automaton, Random(seed).random), check_count(count)))

    def log_likelihood(self, source: Source, *, tags: Tags | None = None, prune: bool = False) -> float:
        """The sum over all derivations, or minus infinity. With `prune`, a little less."""
        try:
            return objectives.charted(self._input(source, tags), TOTAL, bool(prune))[1].score
        except NoPathError:
            return -math.inf

    def log_likelihood_many(self, sources: Iterable[Source], prune: bool = False) -> list[float]:
        batch = as_sequence(sources, "sentences")
        return list(parallel_map(lambda source: self.log_likelihood(source, prune=prune), batch, ahead=16))

    def log_probability(self, tree: Any) -> float:
        """The sum over a tree's derivations. A learned grammar ignores traces and function tags."""
        tree = as_tree(tree)
        if not (words := (tree := cleaned(tree) or tree if self.is_learned else tree).words):
            return -math.inf
        return self._input(words).tree_log_probability(tree, words)

    def posteriors(
        self, source: Source, *, tags: Tags | None = None, prune: bool | None = None
    ) -> dict[Span, float]:
        """How often each label is expected over each span: without unary cycles, its probability."""
        task, chart, _ = objectives.charted(self._input(source, tags), TOTAL, prune)
        start, end, label, counts = self._parser.bracketer.posteriors(chart, math.inf)
        names, nodes = self._parser.bracketer.names, task.graph.nodes
        rows = zip(label.tolist(), start.tolist(), end.tolist(), counts.sum(axis=1).tolist(), strict=True)
        return {
            Span(names[i] or "", nodes[first], nodes[last]): count
            for i, first, last, count in rows
            if i and count > 0
        }

    def explain(self, source: Source, time_limit: float | None = TIME_LIMIT, **options: Any) -> "Explanation":
        """The chart, the likeliest parse, and the derivations whose sum makes it so."""
        from likeliest.explain.grammar import explain

        return explain(self, source, time_limit, **options)

    def _repr_html_(self) -> str:
        from likeliest.explain.grammar import summary_html

        return summary_html(self)

    def exact_chart(self, words: Sequence[str], every_item: bool = False) -> Hypergraph:
        """A sentence's chart in fractions, over `exactly.ChartItem`s: those in a parse, or every one."""
        return exactly.chart_of(self._sentence(words), limits.EXACT_EDGES, every_item)

    def exact_derivations(self, tree: Any) -> Hypergraph:
        """A tree's derivations in fractions. Their `total` is its probability."""
        return exactly.derivations_of(self._sentence((tree := as_tree(tree)).words), tree)

    def _sentence(self, words: Sequence[str]) -> Task:
        return self._input(words).task(summing=True)

    def _input(self, source: Source, tags: Tags | None = None) -> Input:
        return Input(self._parser, source, tags)

    def _request(self, objective: str | None, time_limit: float | None, options: dict[str, Any]) -> Request:
        default = self.default_objective(options.get("method", "exact"))
        return Request(default if objective is None else objective, time_limit, **options)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, storage.to_parts(self._content)

    def __repr__(self) -> str:
        automaton = self._content.automaton
        size = len(self._content.rules or ()) or int((automaton.rules.parent < len(automaton.labels)).sum())
        kind = "rules" if automaton.is_context_free else "elementary trees"
        return f"<Grammar of {size:,} {'learned ' * self.is_learned}{kind}>"


def _unpickled(settings: dict[str, Any], arrays: dict[str, Any]) -> Grammar:
    return Grammar(storage.from_parts(settings, arrays))
