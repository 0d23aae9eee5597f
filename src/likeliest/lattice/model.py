"""The `Lattice` class: what users call. The algorithms are in the modules beside it."""

import math
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np

from likeliest._arrays import Floats, frozen
from likeliest._files import PathLike
from likeliest._parallel import parallel_map
from likeliest.errors import InputError, NoPathError, quoted
from likeliest.lattice import building, cycles, nbest, oracle, paths, sentence
from likeliest.lattice.admission import Admission
from likeliest.lattice.content import Content, spoken
from likeliest.lattice.draft import Draft, Finished, finish
from likeliest.lattice.formats import reading, writing
from likeliest.lattice.formats.fields import as_rows
from likeliest.lattice.formats.symbols import Symbols
from likeliest.lattice.graph import NO_WORD, subgraph
from likeliest.lattice.results import (
    AHEAD,
    BestPath,
    Candidate,
    Consensus,
    Hypothesis,
    Oracle,
    check_objective,
)
from likeliest.limits import TIME_LIMIT

if TYPE_CHECKING:
    from likeliest.explain.explanation import Explanation
    from likeliest.ngram import NgramModel
    from likeliest.tagging import Tagger


class Lattice(Content):
    """A graph of alternative words, each arc with an acoustic and a language score. Logs are natural.

    >>> lattice = Lattice.from_arcs([(0, 1, "a", 0.3), (0, 1, "a", 0.3), (0, 1, "b", 0.4)], final=1)
    >>> lattice.best_path().words, lattice.best_sentence().words
    (['b'], ['a'])

    A lattice with no path can be built. Asking it for an answer raises `NoPathError`.
    """

    # Building

    @classmethod
    def from_choices(cls, choices: Iterable[building.Choices]) -> "Lattice":
        """One of each set in turn: a dict of weights, or a list whose words weigh 1. None is no word."""
        try:
            return cls._of(building.from_choices(choices))
        except NoPathError as error:
            return cls(error)

    @classmethod
    def from_arcs(
        cls, arcs: Iterable[tuple[int, int, str | None, float]], final: int | None = None
    ) -> "Lattice":
        """Arcs are (source, target, word, weight). Paths lead from 0 to `final`, or the highest node."""
        return cls._of(building.from_arcs(arcs, final))

    @classmethod
    def from_tagger(cls, tagger: "Tagger", words: Sequence[str]) -> "Lattice":
        """The tags that each word may have, weighted by their posteriors."""
        return cls.from_choices(
            [{str(tag): p for tag, p in tags.items()} for tags in tagger.alternatives(words)]
        )

    @classmethod
    def _of(cls, draft: Draft, non_words: Collection[str] = ()) -> "Lattice":
        try:
            return cls(finish(draft, non_words), draft.scales, draft.id)
        except NoPathError as error:
            return cls(error, draft.scales, draft.id)

    # Files

    @classmethod
    def read(
        cls,
        paths: PathLike | Iterable[PathLike],
        format: str | None = None,
        symbols: PathLike | Symbols | None = None,
        **options: Any,
    ) -> Iterator["Lattice"]:
        """Every lattice of some files or folders, as it is needed.

        `symbols` names the numbers of Kaldi and OpenFst. The options are `encoding`, further `non_words`,
        `frame_shift` in seconds, and `acoustic_scale`, `lm_scale` and `word_penalty` to replace a file's own.
        """
        settings = reading.Settings.of(format, symbols, **options)
        return parallel_map(lambda entry: cls.from_entry(entry, settings), reading.entries(paths, settings))

    @classmethod
    def load(
        cls,
        path: PathLike,
        format: str | None = None,
        symbols: PathLike | Symbols | None = None,
        **options: Any,
    ) -> "Lattice":
        """The only lattice of a file. The options are those of `read`."""
        settings = reading.Settings.of(format, symbols, **options)
        first, *others = islice(reading.entries(path, settings), 2)
        if others:
            raise InputError("this holds several lattices", "use Lattice.read, which gives them all", path)
        return cls.from_entry(first, settings)

    @classmethod
    def from_entry(cls, entry: reading.Entry, settings: reading.Settings) -> "Lattice":
        try:
            return cls._of(entry.draft(settings), settings.non_words).scaled(*settings.scales)
        except NoPathError as error:
            return cls(error, id=entry.name)
        except InputError as error:
            raise error.at(entry.path, entry.line) from None

    def save(
        self, path: PathLike, format: str | None = None, symbols: PathLike | Symbols | None = None
    ) -> None:
        """SLF, unless the format or the name (.kaldi, .ark, .fst, .mesh) says otherwise."""
        writing.write_lattices([self], path, format, Symbols.of(symbols))

    # New lattices

    def scaled(
        self,
        acoustic_scale: float | None = None,
        lm_scale: float | None = None,
        word_penalty: float | None = None,
    ) -> "Lattice":
        """The same arcs, with these scales in place of the lattice's own. The penalty is in nats."""
        return replace(self, scales=self.scales.overridden(acoustic_scale, lm_scale, word_penalty))

    def rescore(
        self,
        lm: "NgramModel",
        acoustic_scale: float | None = None,
        lm_scale: float | None = None,
        word_penalty: float | None = None,
    ) -> "Lattice":
        """With each path's language score replaced by ln P(words </s> | <s>); scales as in `scaled`."""
        from likeliest.lattice.rescoring import rescored

        scales = self.scales.overridden(acoustic_scale, lm_scale, word_penalty)
        try:
            return Lattice(rescored(Finished(self.graph, self.words, self.times), lm), scales, self.id)
        except NoPathError as error:
            return Lattice(error, scales, self.id)

    def prune(self, beam: float | None = None, min_posterior: float | None = None) -> "Lattice":
        """The best path, and the arcs on paths within `beam` nats of it that have this posterior."""
        graph, chosen = self.graph, np.ones(len(self.graph.label), bool)
        if beam is not None:
            chosen &= paths.within_beam(
                graph, self.log_weights, self._viterbi, _at_least_zero(beam, "the beam")
            )
        if min_posterior is not None:
            chosen &= self.posteriors() >= _at_least_zero(min_posterior, "the least posterior")
        chosen[self._best_arcs] = True
        graph, nodes = subgraph(graph, chosen)
        times = None if self.times is None else frozen(self.times[nodes])
        return replace(self, _content=Finished(graph, self.words, times))

    # Answers

    def best_path(self) -> BestPath:
        """The single path of greatest weight."""
        graph, arcs, score = self.any_graph, self._best_arcs, float(self._viterbi.scores[-1])
        spoken, times = arcs[graph.label[arcs] != NO_WORD], None
        if self.times is not None:
            times = list(as_rows(self.times[graph.source[spoken]], self.times[graph.target[spoken]]))
        return BestPath(self._spell(graph.label[spoken].tolist()), score, True, score, arcs.tolist(), times)

    def nbest(self, count: int) -> list[Hypothesis]:
        """The best distinct sentences, best first, each at the weight of its best path."""
        if not isinstance(count, Integral) or count < 0:
            raise InputError(f"cannot list {quoted(count)} sentences", "give a whole number from 0")
        found = nbest.nbest(
            self.any_graph, self.log_weights, self._viterbi.scores, len(self.words), int(count)
        )
        return [Hypothesis(self._spell(labels), score, True, score) for labels, score in found]

    def best_sentence(self, time_limit: float | None = TIME_LIMIT) -> Hypothesis:
        """The sentence whose paths weigh most together. Unless `proved`, time or memory ran out first."""
        seconds = math.inf if time_limit is None else _at_least_zero(time_limit, "the time limit")
        if seconds < math.inf:
            _load_search()
        deadline = time.monotonic() + seconds
        graph, weights = self.any_graph, self.log_weights
        if self._finished.cycle:
            found = cycles.best_sentence(
                graph, weights, self._viterbi, self.log_likelihood(), len(self.words), deadline
            )
        else:
            guess = graph.label[self._best_arcs]
            found = sentence.best_sentence(
                graph, weights, self._forward, len(self.words), guess[guess != NO_WORD], deadline
            )
        labels, score, bound = found
        proved = bound <= score + sentence.TIE
        return Hypothesis(self._spell(labels.tolist()), score, proved, score if proved else bound)

    def mbr(self) -> Consensus:
        """Words with few expected errors, by a local search from the best path, which proves nothing."""
        found = [(piece, piece.consensus()) for piece in self._aligned.pieces()]
        words = [str(word.word) for piece, alignment in found for word in piece.sentence(alignment)]
        errors = sum(alignment.expected_errors for _, alignment in found)
        return Consensus(words, self.log_likelihood(words), False, self.log_likelihood(), errors)

    def decode(self, objective: str = "path", time_limit: float | None = TIME_LIMIT) -> Hypothesis:
        """`best_path` for "path", `best_sentence` for "sentence", and `mbr` for "mbr"."""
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
    ) -> list[Hypothesis]:
        """Decode on all cores, after rescoring if there is a model. The time limit is for each lattice."""

        admission = Admission()

        def decode(lattice: Lattice) -> Hypothesis:
            if lm is None:
                return lattice.decode(objective, time_limit)
            with admission.of(lattice.arc_count):
                return lattice.rescore(lm).decode(objective, time_limit)

        return list(parallel_map(decode, lattices, ahead=AHEAD))

    def log_likelihood(self, words: Iterable[str] | None = None) -> float:
        """The log of the total mass: of all paths, or of those that spell these words."""
        if isinstance(self._content, NoPathError):
            return -math.inf
        if words is not None:
            return paths.sentence_mass(self.any_graph, self.log_weights, self._labels(words))
        return self._cyclic_sums[0] if self._content.cycle else float(self._forward.scores[-1])

    def posteriors(self) -> Floats:
        """The probability that a path takes each of `arcs()`. On a cycle, how often it is expected to."""
        return (
            self._cyclic_sums[1].copy()
            if self._finished.cycle
            else paths.posteriors(self.graph, self._forward.shares)
        )

    def confusion_network(self) -> list[list[Candidate]]:
        """A row of slots, each with its competing words, likeliest first. A slot's posteriors sum to 1."""
        return [slot for piece in self._aligned.pieces() for slot in piece.network()]

    def confidences(self, words: Iterable[str] | None = None) -> list[Candidate]:
        """For each word, by default of the best path, the mass of the paths that have it at that place."""
        return self._aligned.confidences(self.best_path().words if words is None else spoken(words))

    def explain(self, time_limit: float | None = TIME_LIMIT, **options: Any) -> "Explanation":
        """The best path beside the likeliest sentence, and the paths that each sums."""
        from likeliest.explain.lattice import explain

        return explain(self, time_limit, **options)

    def draw(self, **options: Any) -> "Explanation":
        """The leading arcs with their posteriors, and the best path."""
        from likeliest.explain.lattice import draw

        return draw(self, **options)

    def _repr_svg_(self) -> str | None:
        from likeliest.explain.lattice import svg

        return svg(self)

    def oracle(self, reference: Iterable[str]) -> Oracle:
        """The sentence with the fewest word errors against a reference, whatever its weight."""
        labels, errors = oracle.nearest_path(self.graph, self._labels(reference))
        return Oracle(self._spell(labels), errors)


@cache
def _load_search() -> None:
    """Compiling must not use up the time limit of the first search."""
    Lattice.from_arcs([(0, 1, "a", 3), (0, 1, "a", 3), (0, 1, "b", 4)]).best_sentence(time_limit=None)


def _at_least_zero(value: float, what: str) -> float:
    if not isinstance(value, Real) or not value >= 0:
        raise InputError(f"{what} is {quoted(value)}", "give a number from 0 up")
    return float(value)
