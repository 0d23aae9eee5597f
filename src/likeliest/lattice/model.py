"""The `Lattice` class: what users call. The algorithms are in the modules beside it."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from likeliest._arrays import Floats
from likeliest._files import PathLike
from likeliest.errors import InputError, LikeliestError, NoPathError, checked_count, quoted
from likeliest.lattice import building, oracle
from likeliest.lattice.batches import Admission, over_lattices, without_errors
from likeliest.lattice.content import Content
from likeliest.lattice.formats import reading, writing
from likeliest.lattice.formats.symbols import Symbols
from likeliest.lattice.results import (
    Arc,
    BestPath,
    Candidate,
    Consensus,
    Hypothesis,
    Oracle,
    Scales,
    check_objective,
    content_of,
    overridden,
    records,
)
from likeliest.lattice.words import spoken
from likeliest.limits import TIME_LIMIT
from likeliest.vocabulary import require_tokens

if TYPE_CHECKING:
    from likeliest.explain.explanation import Explanation
    from likeliest.ngram import NgramModel
    from likeliest.tagging import Tagger


class Lattice:
    """A graph of alternative words, each arc with an acoustic and a language score.

    >>> lattice = Lattice.from_arcs([(0, 1, "a", 0.3), (0, 1, "a", 0.3), (0, 1, "b", 0.4)], final=1)
    >>> lattice.best_path().words, lattice.best_sentence().words
    (['b'], ['a'])

    Logs are natural. A lattice with no path can be built. Asking it for an answer raises `NoPathError`.
    """

    __slots__ = ("_content", "_id")

    def __init__(self, content: Content, id: str | None = None) -> None:
        if not isinstance(content, Content):
            raise InputError("a Lattice is not built directly", "use from_choices, from_arcs or load")
        self._content, self._id = content, id

    # Building

    @classmethod
    def from_choices(cls, choices: Iterable[building.Choices]) -> "Lattice":
        """Build a lattice that takes one word of each set in turn.

        A set is a dict of weights, or a list whose words weigh 1. None is no word.
        """
        try:
            return cls(Content.of(building.from_choices(choices)))
        except NoPathError as error:
            return cls(Content(error, Scales()))

    @classmethod
    def from_arcs(
        cls, arcs: Iterable[tuple[int, int, str | None, float]], final: int | None = None
    ) -> "Lattice":
        """Build a lattice from arcs (source, target, word, weight).

        Paths lead from node 0 to `final`, or else to the highest node that no arc leaves. None is no word.
        """
        return cls(Content.of(building.from_arcs(arcs, final)))

    @classmethod
    def from_tagger(cls, tagger: "Tagger", words: Sequence[str]) -> "Lattice":
        """Build a lattice of the tags that each word may have, weighted by their posteriors."""
        return cls.from_choices(
            [{str(tag): p for tag, p in tags.items()} for tags in tagger.alternatives(words)]
        )

    # Files

    @classmethod
    def read(cls, paths: PathLike | Iterable[PathLike], **options: Any) -> Iterator["Lattice"]:
        """Read every lattice of some files or folders, as it is needed.

        The options are `format`, `encoding`, `symbols` for the numbers of Kaldi and OpenFst, further
        `non_words`, `frame_shift` in seconds, and the three of `scale`, which replace a file's own.
        """
        settings = reading.Settings.of(**options)
        return over_lattices(
            lambda entry: cls(*entry.read(settings)),
            reading.entries(paths, settings),
            reading.Entry.rough_arcs,
        )

    @classmethod
    def load(cls, path: PathLike, **options: Any) -> "Lattice":
        """Read the only lattice of a file, with the options of `read`."""
        settings = reading.Settings.of(**options)
        first, *others = islice(reading.entries(path, settings), 2)
        if others:
            raise InputError("this holds several lattices", "use Lattice.read, which gives them all", path)
        return cls(*first.read(settings))

    def save(
        self, path: PathLike, *, format: str | None = None, symbols: PathLike | Symbols | None = None
    ) -> None:
        """Write SLF, unless the format or the name (.kaldi, .ark, .fst, .mesh) says otherwise."""
        writing.write_lattices([self], path, format=format, symbols=symbols)

    # What it holds

    @property
    def id(self) -> str | None:
        """The name that the lattice has in its file."""
        return self._id

    @property
    def scales(self) -> Scales:
        """The scales that combine each arc's scores."""
        return self._content.scales

    @property
    def node_count(self) -> int:
        """The number of nodes that lie on a path."""
        return self._content.any_graph.node_count if self._content.has_path else 0

    @property
    def arc_count(self) -> int:
        """The number of arcs that lie on a path."""
        return len(self._content.any_graph.label) if self._content.has_path else 0

    def arcs(self) -> list[Arc]:
        """List the arcs that lie on a path, from node 0 to the last node."""
        content = self._content
        graph, words = content.any_graph, np.array([*content.words, None], object)
        times = np.full(graph.node_count, None) if content.times is None else content.times.astype(object)
        ends = graph.source, graph.target
        columns = *ends, words[graph.label], graph.acoustic, graph.language, *(times[nodes] for nodes in ends)
        return records(Arc, *(column.tolist() for column in columns))

    def __repr__(self) -> str:
        name = "Lattice" if self.id is None else f"Lattice {self.id!r}"
        if not self._content.has_path:
            return f"<{name} with no path>"
        return f"<{name} of {self.node_count:,} nodes and {self.arc_count:,} arcs>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._content, self._id)

    # New lattices

    def scale(
        self,
        acoustic_scale: float | None = None,
        lm_scale: float | None = None,
        word_penalty: float | None = None,
    ) -> "Lattice":
        """Give the same arcs other scales. The penalty is a cost a word, in nats."""
        scales = overridden(self.scales, acoustic_scale, lm_scale, word_penalty)
        return Lattice(self._content.with_scales(scales), self._id)

    def rescore(
        self,
        lm: "NgramModel",
        acoustic_scale: float | None = None,
        lm_scale: float | None = None,
        word_penalty: float | None = None,
    ) -> "Lattice":
        """Replace each path's language score by an n-gram model's.

        That is ln P(words </s> | <s>). The scales are those of `scale`.
        """
        from likeliest.lattice.rescoring import rescored

        scales = overridden(self.scales, acoustic_scale, lm_scale, word_penalty)
        return Lattice(rescored(self._content, lm, scales), self._id)

    def prune(self, beam: float | None = None, min_posterior: float | None = None) -> "Lattice":
        """Drop the arcs that are unlikely, but never those of the best path.

        An arc stays if it is on a path within `beam` nats of the best, and has `min_posterior` or more.
        """
        beam = None if beam is None else _at_least_zero(beam, "the beam")
        least = None if min_posterior is None else _at_least_zero(min_posterior, "the least posterior")
        return Lattice(self._content.pruned(beam, least), self._id)

    # Answers

    def best_path(self) -> BestPath:
        """Find the single path of greatest weight."""
        return self._content.best_path()

    def nbest(self, count: int) -> list[Hypothesis]:
        """List the best distinct sentences, best first, each at the weight of its best path."""
        return self._content.nbest(checked_count(count, "count", most=10**18))

    def best_sentence(self, time_limit: float | None = TIME_LIMIT) -> Hypothesis:
        """Find the sentence whose paths weigh most together.

        Unless it is `proved`, time or memory ran out first.
        """
        if (seconds := _seconds(time_limit)) < math.inf:
            _load_search()
        return self._content.best_sentence(seconds)

    def mbr(self) -> Consensus:
        """Find words with few expected errors (minimum Bayes risk).

        The search is local, from the best path, and proves nothing.
        """
        found = [(piece, piece.consensus()) for piece in self._content.aligned.pieces()]
        words = [str(word.word) for piece, alignment in found for word in piece.sentence(alignment)]
        errors = sum(alignment.expected_errors for _, alignment in found)
        return Consensus(words, self.log_likelihood(words), False, self.log_likelihood(), errors)

    def decode(self, objective: str = "path", time_limit: float | None = TIME_LIMIT) -> Hypothesis:
        """Find the best words under an objective: "path", "sentence" or "mbr"."""
        check_objective(objective)
        if objective == "sentence":
            return self.best_sentence(time_limit)
        return self.best_path() if objective == "path" else self.mbr()

    @staticmethod
    def decode_many(
        lattices: Iterable["Lattice"],
        objective: str = "path",
        time_limit: float | None = TIME_LIMIT,
        lm: "NgramModel | None" = None,
        *,
        strict: bool = True,
    ) -> list[Any]:
        """Decode on all cores, after rescoring if there is a model.

        The time limit is for each lattice. With `strict=False`, an error stands in place of a missing answer.
        """
        check_objective(objective)
        _seconds(time_limit)
        require_tokens(lattices, "lattices")
        admission = Admission()

        def decode(lattice: Lattice) -> Hypothesis | LikeliestError:
            try:
                if lm is None:
                    return lattice.decode(objective, time_limit)
                with admission.of(lattice._content.rough_arcs):
                    return lattice.rescore(lm).decode(objective, time_limit)
            except (NoPathError, InputError) as error:
                return error

        found = over_lattices(decode, lattices, lambda lattice: content_of(lattice).rough_arcs)
        return list(without_errors(found) if strict else found)

    def log_likelihood(self, words: Iterable[str] | None = None) -> float:
        """Give the log of the total mass: of all paths, or of those that spell these words."""
        return self._content.log_likelihood(words)

    def posteriors(self) -> Floats:
        """Give the probability that a path takes each of `arcs()`.

        On a cycle, it is how often a path is expected to.
        """
        return self._content.posteriors()

    def confusion_network(self) -> list[list[Candidate]]:
        """Align all paths with a row of slots, in each of which words compete.

        A slot's words come likeliest first, and their posteriors sum to 1.
        """
        return [slot for piece in self._content.aligned.pieces() for slot in piece.network()]

    def confidences(self, words: Iterable[str] | None = None) -> list[Candidate]:
        """Give each word, by default of the best path, its posterior at its place."""
        return self._content.aligned.confidences(self.best_path().words if words is None else spoken(words))

    def explain(self, time_limit: float | None = TIME_LIMIT, **options: Any) -> "Explanation":
        """Show the best path beside the likeliest sentence, and the paths that each sums."""
        from likeliest.explain.lattice import explain

        return explain(self, time_limit, **options)

    def draw(self, **options: Any) -> "Explanation":
        """Draw the leading arcs with their posteriors, and the best path."""
        from likeliest.explain.lattice import draw

        return draw(self, **options)

    def _repr_svg_(self) -> str | None:
        from likeliest.explain.lattice import svg

        return svg(self)

    def oracle(self, reference: Iterable[str]) -> Oracle:
        """Find the sentence with the fewest word errors against a reference, whatever its weight."""
        labels, errors = oracle.nearest_path(self._content.graph, self._content.labels(reference))
        return Oracle(self._content.spell(labels), errors)


@cache
def _load_search() -> None:
    """Compiling must not use up the time limit of the first search."""
    Lattice.from_arcs([(0, 1, "a", 3), (0, 1, "a", 3), (0, 1, "b", 4)]).best_sentence(time_limit=None)


def _seconds(time_limit: float | None) -> float:
    return math.inf if time_limit is None else _at_least_zero(time_limit, "the time limit")


def _at_least_zero(value: float, what: str) -> float:
    if not isinstance(value, float | Real) or not value >= 0:
        raise InputError(f"{what} is {quoted(value)}", "give a number from 0 up")
    return float(value)
