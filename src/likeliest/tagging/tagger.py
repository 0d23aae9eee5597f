"""The tagger: training, tagging, confidences and files."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from likeliest import _cluster, _store, limits
from likeliest._arrays import Array, Integers, offsets_of
from likeliest._files import PathLike
from likeliest._parallel import over_batch
from likeliest.corpus.conllu import COLUMNS
from likeliest.corpus.labelled import Corpus, as_labelled
from likeliest.errors import InputError, checked_count
from likeliest.tagging import decoding, training
from likeliest.tagging.context import checked_context, context_arrays
from likeliest.tagging.forms import encode_words
from likeliest.tagging.lexicon import Lexicon, Tag
from likeliest.tagging.tables import require
from likeliest.tagging.trellis import Context
from likeliest.vocabulary import as_sequence

Item = TypeVar("Item")


_SENTENCES_A_TASK = 2**13
_FORMAT = _store.Format("tagger", 1)
_UNIVERSAL_TAGS = {"ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM", "PART", "PRON", "PROPN"}
_UNIVERSAL_TAGS |= {"PUNCT", "SCONJ", "SYM", "VERB", "X"}
# Well above the true cost of a word, because short runs keep their arrays in the cache.
_NANOSECONDS_A_WORD = 5000


class Tagging(NamedTuple):
    """A tag for each word, and the natural log of P(tags | words)."""

    tags: list[Tag]
    log_posterior: float


@dataclass(frozen=True, eq=False, repr=False)
class Tagger:
    """Gives each word of a sentence a tag: a part of speech, or a label such as B-PER that marks a span.

    >>> tagger = Tagger.train([[("the", "D"), ("cat", "N"), ("runs", "V")]])
    >>> tagger.tag(["the", "fox", "runs"])
    ['D', 'N', 'V']
    """

    _lexicon: Lexicon
    _context: Context
    scheme: str | None
    """The span scheme that every tagging obeys, such as "BIO", "IOB1" or "BIOES", or None."""
    column: str | int | None
    """The column that the tags were learnt from: a name in CoNLL-U, or a number."""

    @classmethod
    def train(
        cls,
        sentences: Corpus,
        *,
        format: str | None = None,
        column: str | int | None = None,
        encoding: str = "utf-8",
    ) -> "Tagger":
        """Learn from lists of (word, tag), or from files, which the keywords describe if need be."""
        return cls(*training.train(as_labelled(sentences, format=format, column=column, encoding=encoding)))

    @property
    def tags(self) -> tuple[Tag, ...]:
        """Every tag, the commonest first."""
        return self._lexicon.tags

    @property
    def conllu_column(self) -> str:
        """Where these tags belong in CoNLL-U: where they were learnt, or else by their names."""
        if isinstance(self.column, str):
            return self.column
        return "upos" if 2 * len(_UNIVERSAL_TAGS.intersection(self.tags)) > len(self.tags) else "xpos"

    def tag(self, words: Iterable[str]) -> list[Tag]:
        """The likeliest sequence of tags."""
        words = as_sequence(words, "words")
        return self._best(words, np.array([len(words)], np.int64))

    def tag_many(self, sentences: Iterable[Iterable[str]], *, client: Any = None) -> list[list[Tag]]:
        """`tag` for each sentence, on all cores, or on the workers of a Dask `client`."""
        if client is None:
            return _each_sentence(self._best, sentences)
        listed = (as_sequence(sentence, "words") for sentence in as_sequence(sentences, "sentences"))
        runs = _cluster.runs_of(listed, _SENTENCES_A_TASK)
        return list(chain.from_iterable(_cluster.spread(client, self, Tagger.tag_many, runs)))

    def tag_with_confidence(self, words: Iterable[str]) -> list[tuple[Tag, float]]:
        """The tags that `tag` gives, each with its probability given the whole sentence."""
        words = as_sequence(words, "words")
        return self._confident(words, np.array([len(words)], np.int64))

    def tag_with_confidence_many(self, sentences: Iterable[Iterable[str]]) -> list[list[tuple[Tag, float]]]:
        """`tag_with_confidence` for each sentence, on all cores."""
        return _each_sentence(self._confident, sentences)

    def alternatives(self, words: Iterable[str]) -> list[dict[Tag, float]]:
        """For each word, {tag: P(tag | sentence)}, likeliest first, summing to 1."""
        words = as_sequence(words, "words")
        return self._alternatives(words, np.array([len(words)], np.int64))

    def alternatives_many(self, sentences: Iterable[Iterable[str]]) -> list[list[dict[Tag, float]]]:
        """`alternatives` for each sentence, on all cores."""
        return _each_sentence(self._alternatives, sentences)

    def nbest(self, words: Iterable[str], count: int) -> list[Tagging]:
        """The `count` likeliest taggings, best first, or all of them if there are fewer."""
        count = checked_count(count, "the count", most=limits.TAGGINGS)
        words = as_sequence(words, "words")
        if count * len(words) > limits.NBEST_WORDS:
            cause = f"{count:,} taggings of {len(words):,} words are over {limits.NBEST_WORDS:,} tags"
            raise InputError(cause, "ask for fewer, or split the sentence")
        if not count:
            return []
        tags, costs = np.empty((count, len(words)), np.int16), np.empty(count)
        found = decoding.best_taggings(
            self._lexicon.dictionary, self._context, encode_words(words), tags, costs
        )
        return list(map(Tagging, self._lexicon.vocabulary.decode(tags[:found]), (0 - costs[:found]).tolist()))

    def knows(self, words: Iterable[str]) -> list[bool]:
        """Whether each word was seen in training, in this very casing."""
        return self._lexicon.knows(words)

    def _best_ids(self, text: Integers, lengths: Integers, words: int) -> Integers:
        tags = np.empty(words, np.int64)
        decoding.best_tags(self._lexicon.dictionary, self._context, text, lengths, tags)
        return tags

    def _best(self, words: Sequence[str], lengths: Integers) -> list[Tag]:
        return self._lexicon.vocabulary.decode(self._best_ids(encode_words(words), lengths, len(words)))

    def _alternatives(self, words: Sequence[str], lengths: Integers) -> list[dict[Tag, float]]:
        text = encode_words(words)
        rows = decoding.posteriors(self._lexicon.dictionary, self._context, text, lengths, len(words))
        return self._lexicon.distributions(rows)

    def _confident(self, words: Sequence[str], lengths: Integers) -> list[tuple[Tag, float]]:
        best = self._best_ids(text := encode_words(words), lengths, len(words))
        offsets, tags, values = decoding.posteriors(
            self._lexicon.dictionary, self._context, text, lengths, len(words)
        )
        chosen = tags[: len(values)] == best.repeat(offsets[1:] - offsets[:-1])
        return list(zip(self._lexicon.vocabulary.decode(best), values[chosen].tolist(), strict=True))

    def save(self, path: PathLike) -> None:
        """Write the tagger to a file."""
        _store.save(path, _FORMAT, *self._parts())

    @classmethod
    def load(cls, path: PathLike) -> "Tagger":
        """Read a tagger that `save` wrote."""
        with _store.loading(path, _FORMAT) as stored:
            return cls._from_parts(stored.settings, stored.arrays)

    def _parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        settings = {"scheme": self.scheme, "column": self.column}
        return settings, self._lexicon.to_arrays() | context_arrays(self._context)

    @classmethod
    def _from_parts(cls, settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> "Tagger":
        lexicon, scheme, column = Lexicon.from_arrays(arrays), settings["scheme"], settings["column"]
        require(
            isinstance(scheme, str | None) and (isinstance(column, int | None) or column in COLUMNS),
            "a setting",
        )
        return cls(
            lexicon,
            checked_context(arrays, len(lexicon.tags), lexicon.dictionary.pruning.anchor),
            scheme,
            column,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self)._from_parts, self._parts()

    def __repr__(self) -> str:
        return f"<Tagger with {len(self.tags)} tags{f' in the {self.scheme} scheme' if self.scheme else ''}>"


def _each_sentence(
    function: Callable[[Sequence[str], Integers], list[Item]], sentences: Iterable[Iterable[str]]
) -> list[list[Item]]:
    """Apply a function that gives an item a word to runs of sentences, on all cores."""
    batch: Sequence[Any] = as_sequence(sentences, "sentences")
    if not {list, tuple}.issuperset(map(type, batch)):
        batch = [as_sequence(sentence, "words") for sentence in batch]
    offsets = offsets_of(batch)

    def run(first: int, last: int) -> list[list[Item]]:
        bounds = offsets[first : last + 1] - offsets[first]
        items = function(list(chain.from_iterable(batch[first:last])), np.diff(bounds))
        return [items[start:end] for start, end in pairwise(bounds.tolist())]

    return list(chain.from_iterable(over_batch(run, offsets, _NANOSECONDS_A_WORD)))
