"""P(tag | word) for any word, known, rare or new."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice, pairwise
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from likeliest import limits
from likeliest._arrays import Array, Floats, frozen
from likeliest.errors import InputError, quoted
from likeliest.tagging.choices import Dictionary, Pruning, are_known, look_up, rank_shares
from likeliest.tagging.dictionary import build_dictionary
from likeliest.tagging.features import FIRST, LAST, WORD_COLUMNS
from likeliest.tagging.forms import character_table, text_and_forms
from likeliest.tagging.guesser import FEATURE_COLUMNS, Guesser, Runs
from likeliest.tagging.tables import ABSENT, make_table, require, require_array, rows_of, within
from likeliest.vocabulary import Vocabulary, as_sequence

Tag: TypeAlias = Any  # A string, or an integer.

LARGEST_SCORE = 1e4


@dataclass(frozen=True, eq=False, repr=False)
class Lexicon:
    """A tag dictionary, smoothed by a guesser that also answers for the words that it lacks.

    >>> counts = {("walked", "V"): 2, ("talked", "V"): 1, ("cats", "N"): 3, ("dogs", "N"): 1}
    >>> [max(tags, key=tags.get) for tags in Lexicon.train(counts).probabilities(["rats", "baked"])]
    ['N', 'V']
    """

    vocabulary: Vocabulary[Tag]
    priors: Floats
    """P(tag), in the order of `tags`. P(word | tag) is proportional to P(tag | word) / P(tag)."""
    dictionary: Dictionary

    @classmethod
    def train(
        cls,
        counts: Mapping[tuple[str, Tag], float],
        *,
        width: int = 10,
        cutoff: float = 0.002,
        anchor: Tag | None = None,
        family: Callable[[Tag], Any] | None = None,
    ) -> "Lexicon":
        """Learn from how often each (word, tag) was seen.

        A word keeps its `width` likeliest tags, of those at least `cutoff` times as likely as the best.
        It also keeps the tag `anchor`, however unlikely. `family` names a tag's family: a word that was
        seen with one member may take the others.
        """
        if width < 1 or not 0 < cutoff <= 1:
            raise InputError("width must be 1 or more, and cutoff above 0 and at most 1")
        totals = _tag_totals(counts)
        if anchor is not None and anchor not in totals:
            raise InputError(f"the anchor {quoted(anchor)} is not among the tags")
        vocabulary = Vocabulary(sorted(totals, key=lambda tag: (-totals[tag], repr(tag))))
        size = len(vocabulary)
        pruning = Pruning(size, int(min(width, size)), -math.log(cutoff), vocabulary.ids.get(anchor, ABSENT))
        words, tags = zip(*(pair for pair, count in counts.items() if count), strict=True)
        amounts = np.array([count for count in counts.values() if count], np.float64)
        priors = np.array([totals[tag] for tag in vocabulary.names]) / amounts.sum()
        kin = [family(tag) if family else tag for tag in vocabulary.names]
        families = Vocabulary(kin).encode(kin)
        dictionary = build_dictionary(words, vocabulary.encode(tags), amounts, families, pruning)
        return cls(vocabulary, frozen(priors), dictionary)

    @property
    def tags(self) -> tuple[Tag, ...]:
        """Every tag, the commonest first."""
        return self.vocabulary.names

    def probabilities(self, words: Iterable[str]) -> list[dict[Tag, float]]:
        """For each word, {tag: P(tag | word)}, likeliest first, summing to 1."""
        offsets, tags, scores = look_up(self.dictionary, *text_and_forms(as_sequence(words, "words")))
        weights = np.exp(scores[: offsets[-1]], dtype=np.float64)
        return self.distributions(rank_shares(Runs(offsets, tags, weights)))

    def knows(self, words: Iterable[str]) -> list[bool]:
        """Whether each word was seen in training, in this very casing."""
        _, forms = text_and_forms(as_sequence(words, "words"))
        answers = np.empty(len(forms), bool)
        are_known(self.dictionary.known, forms, answers)
        return answers.tolist()

    def distributions(self, shares: Runs) -> list[dict[Tag, float]]:
        """Each row as {tag: probability}, without zeros."""
        offsets = shares.offsets.tolist()
        values = shares.values[: offsets[-1]].tolist()
        pairs = zip(self.vocabulary.decode(shares.tags[: offsets[-1]]), values, strict=True)
        rows = [dict(islice(pairs, last - first)) for first, last in pairwise(offsets)]
        return rows if all(values) else [{tag: p for tag, p in row.items() if p} for row in rows]

    def to_arrays(self) -> dict[str, Array]:
        """The whole lexicon, for the file of a model that holds one. Every name starts with `lexicon.`."""
        _, known, tags, scores, guesser, pruning = self.dictionary
        arrays = {
            "names": self.vocabulary.to_array(),
            "priors": self.priors,
            "pruning": np.array(pruning[1:], np.float64),
            "words": rows_of(known),
            "word_tags": tags,
            "word_scores": scores,
            "features": rows_of(guesser.features),
            "feature_tags": guesser.tags,
            "feature_weights": guesser.weights,
        }
        return {f"lexicon.{name}": array for name, array in arrays.items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "Lexicon":
        """Check and put together what `to_arrays` gave. Other names are ignored."""
        parts = {name.removeprefix("lexicon."): frozen(array) for name, array in arrays.items()}
        vocabulary = Vocabulary.from_array(parts["names"])
        size, (width, beam, anchor) = len(vocabulary), parts["pruning"].tolist()
        require(1 <= width <= size <= limits.TAGS and beam >= 0 and ABSENT <= anchor < size, "the pruning")
        check_tags(vocabulary.ids)
        require_array(parts["priors"], np.float64, (size,), "the priors")
        require(within(parts["priors"], math.ulp(0), 1), "the priors")
        pruning = Pruning(size, int(width), float(beam), int(anchor))
        words = _checked(parts["words"], WORD_COLUMNS, parts["word_tags"], parts["word_scores"], size)
        _check_runs(parts["words"], parts["word_tags"], pruning)
        features = parts["features"], FEATURE_COLUMNS, parts["feature_tags"], parts["feature_weights"]
        guesser = Guesser(*_checked(*features, size))
        return cls(vocabulary, parts["priors"], Dictionary(character_table(), *words, guesser, pruning))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_arrays, (self.to_arrays(),)


def _checked(
    rows: Array, width: int, tags: Array, scores: Array, tag_count: int
) -> tuple[Array, Array, Array]:
    """A table, and the tags and scores in which its rows have their runs."""
    table = make_table(rows, width)
    require_array(tags, np.int16, (None,), "a list of tags")
    require_array(scores, np.float32, tags.shape, "a list of scores")
    require(within(rows[:, FIRST : LAST + 1], 0, len(tags)), "a run of tags")
    require(
        within(tags, 0, tag_count - 1) and within(scores, -LARGEST_SCORE, LARGEST_SCORE), "a tag or score"
    )
    return table, tags, scores


def _check_runs(rows: Array, tags: Array, pruning: Pruning) -> None:
    """The words' runs follow each other, and each holds a few different tags, the anchor among them."""
    sizes = rows[:, LAST] - rows[:, FIRST]
    require(within(sizes, 1, pruning.width + 1) and (sizes.cumsum() == rows[:, LAST]).all(), "a word's tags")
    pairs = np.repeat(np.arange(len(rows)) * pruning.tag_count, sizes) + tags
    steps = range(1, sizes.max(initial=1))
    require(not any((pairs[step:] == pairs[:-step]).any() for step in steps), "a word's tags")
    require(
        pruning.anchor == ABSENT or np.count_nonzero(tags == pruning.anchor) == len(rows), "a word's tags"
    )


def _tag_totals(counts: Mapping[tuple[str, Tag], float]) -> dict[Tag, float]:
    totals: dict[Tag, float] = defaultdict(float)
    for (word, tag), count in counts.items():
        if not isinstance(count, int | Real) or not 0 <= count < math.inf:
            raise InputError(f"the count of {quoted((word, tag))} is {count}", "give a number from 0 up")
        if count:
            totals[tag] += count
    if not totals:
        raise InputError("there are no counts to learn from", "give at least one (word, tag)")
    check_tags(totals)
    return totals


def check_tags(tags: Mapping[Tag, object]) -> None:
    if len(tags) > limits.TAGS:
        cause = f"there are {len(tags):,} different tags, and the limit is {limits.TAGS:,}"
        raise InputError(cause, "check that the tags come from the right column")
    for tag in tags:
        if not isinstance(tag, str | int) or tag == "" or not set(str(tag)).isdisjoint("\t\n\r"):
            cure = "give integers, or strings that are not empty and hold no tab or line break"
            raise InputError(f"{quoted(tag)} cannot be a tag", cure)
