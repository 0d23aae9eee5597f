"""Reads a corpus once, and estimates a tagger's parts from it."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from likeliest import limits
from likeliest._arrays import Array, Integers
from likeliest.corpus import Labelled
from likeliest.errors import InputError
from likeliest.tagging.context import Tokens, estimate_context
from likeliest.tagging.forms import text_and_forms
from likeliest.tagging.lexicon import Lexicon, Tag, check_tags
from likeliest.tagging.schemes import Scheme, find_anchor, find_scheme, marks_spans, parse_labels
from likeliest.tagging.trellis import Context


class Trained(NamedTuple):
    lexicon: Lexicon
    context: Context
    scheme: str | None
    column: str | int | None


class _Numbered:
    """A corpus as numbers, so that it takes eight bytes a token."""

    def __init__(self) -> None:
        self.word_ids: dict[str, int] = defaultdict(count().__next__)
        self.tag_ids: dict[Tag, int] = defaultdict(count().__next__)
        self.words, self.tags, self.ends = array("i"), array("i"), array("q")
        self.column: str | int | None = None

    def add(self, sentence: Labelled) -> None:
        try:
            self.words.extend(map(self.word_ids.__getitem__, sentence.observations))
            self.tags.extend(map(self.tag_ids.__getitem__, sentence.labels))
        except TypeError as error:
            raise InputError(f"words and tags must be strings ({error})") from None
        self.ends.append(len(self.words))
        self.column = self.column or sentence.column
        if len(self.tag_ids) > limits.TAGS:
            check_tags(self.tag_ids)

    def tag_names(self) -> list[Tag]:
        return [tag.item() if isinstance(tag, np.generic) else tag for tag in self.tag_ids]

    def tokens(self, tag_ids: Integers) -> Tokens:
        """With tag i renamed `tag_ids[i]`."""
        tags, ends = tag_ids.astype(np.int16)[np.array(self.tags)], np.array(self.ends)
        before, after = np.roll(tags, 1), np.roll(tags, -1)
        before[ends % len(tags)] = after[ends - 1] = len(tag_ids)
        return Tokens(np.array(self.words), tags, before, after)


def train(sentences: Iterable[Labelled]) -> Trained:
    corpus = _Numbered()
    for sentence in sentences:
        corpus.add(sentence)
    check_tags(dict.fromkeys(corpus.tag_names()))
    scheme = _scheme_of(corpus)
    anchor = scheme and find_anchor(scheme, sorted(corpus.tag_names(), key=str))
    if anchor is not None and anchor not in corpus.tag_ids:
        corpus.add(Labelled([""], [anchor]))  # Or a sentence of one word would have no legal tagging.
    words, tags = list(corpus.word_ids), corpus.tag_names()
    counts = _count_pairs(words, corpus.words, tags, corpus.tags)
    lexicon = Lexicon.train(counts, anchor=anchor, family=_span_kinds(tags).get if scheme else None)
    tokens = corpus.tokens(lexicon.vocabulary.encode(tags))
    context = estimate_context(
        tokens, text_and_forms(words)[1], lexicon.priors, _allowed(scheme, lexicon.tags)
    )
    return Trained(lexicon, context, scheme.name if scheme else None, corpus.column)


def _span_kinds(tags: Iterable[Tag]) -> dict[Tag, tuple[str | None, Tag]]:
    return {tag: (kind, tag if kind is None else None) for tag, (_, kind) in parse_labels(tags).items()}


def _count_pairs(
    left_names: Sequence[Any], lefts: Any, right_names: Sequence[Any], rights: Any
) -> dict[tuple[Any, Any], int]:
    size = len(right_names)
    pairs, counts = np.unique(np.array(lefts, np.int64) * size + np.array(rights), return_counts=True)
    names = [(left_names[pair // size], right_names[pair % size]) for pair in pairs.tolist()]
    return dict(zip(names, counts.tolist(), strict=True))


def _scheme_of(corpus: _Numbered) -> Scheme | None:
    if not marks_spans(corpus.tag_names()):
        return None
    names, edge = [*corpus.tag_names(), None], len(corpus.tag_ids)
    tags = np.insert(np.array(corpus.tags), [0, *corpus.ends], edge)
    return find_scheme(_count_pairs(names, tags[:-1], names, tags[1:]))


def _allowed(scheme: Scheme | None, tags: Sequence[Tag]) -> Array:
    if scheme is None:
        return np.ones((len(tags) + 1, len(tags) + 1), bool)
    labels = parse_labels([*tags, None]).values()
    return np.array([[scheme.allows(before, after) for after in labels] for before in labels])
