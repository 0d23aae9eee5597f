"""The n-gram model that users hold."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from likeliest._arrays import Integers
from likeliest._files import PathLike
from likeliest.errors import InputError, quoted
from likeliest.ngram import files
from likeliest.ngram.arpa import Dialect
from likeliest.ngram.intrinsics import bound
from likeliest.ngram.lexicon import PADDING, Lexicon
from likeliest.ngram.listing import lacks_unknown, rows_of
from likeliest.ngram.methods import MODIFIED_KNESER_NEY, recipe_for, whole_number
from likeliest.ngram.prediction import Sampler, best_first, distribution, never_predicted
from likeliest.ngram.pruning import entropy_worth, most_worthy
from likeliest.ngram.scorer import Scorer
from likeliest.ngram.scoring import SHORT_LINE, LineScorer, Scores, score_line, score_stream
from likeliest.ngram.selection import selected
from likeliest.ngram.stepping import bound_step
from likeliest.ngram.tables import Tables, powers
from likeliest.ngram.text import Reading, Sentence, Text, Token, stream_of
from likeliest.ngram.training import Limit
from likeliest.ngram.trie import ROOT
from likeliest.ngram.weights import context_sums, normalised, reweighted
from likeliest.vocabulary import as_sequence

if TYPE_CHECKING:
    from likeliest.explain.explanation import Explanation

_LINE_END = b"\n" + PADDING


class Normalisation(NamedTuple):
    """The context whose probabilities are furthest from summing to 1, of all that the model has."""

    error: float
    total: float
    context: tuple[Token, ...]
    contexts: int


class NgramModel(Scorer):
    """A back-off language model. Scores are log10, as in ARPA files.

    >>> model = NgramModel.train(["time flies", "fruit flies"], order=2, smoothing="mle")
    >>> round(10 ** model.score("time flies"), 6)
    0.5
    """

    def __init__(self, lexicon: Lexicon, tables: Tables, reading: Reading) -> None:
        """Use `train` or `load`."""
        self.lexicon, self.tables, self.reading = lexicon, tables.frozen(), reading
        self.order, self.state_count = tables.trie.order, tables.trie.contexts
        self.end_word, self.unknown_word = lexicon.end, lexicon.unknown
        self._as_written = not (reading.lowercase or reading.characters)

    @staticmethod
    def train(
        text: Text,
        order: int = 3,
        *,
        smoothing: str = MODIFIED_KNESER_NEY,
        interpolate: bool | None = None,
        amount: float | None = None,
        prune: Iterable[int] | int = (),
        vocabulary: Limit = None,
        lowercase: bool = False,
        characters: bool = False,
        encoding: str = "utf-8",
        memory: int | str | None = None,
        temp_dir: PathLike | None = None,
        client: Any = None,
    ) -> "NgramModel":
        """From a path, a list of `Path`s, or any iterable of strings or of lists of tokens.

        `smoothing` is one of `methods.METHODS`, interpolated where it can be, and `amount` is its discount
        or delta. `prune` gives, for each order, the count up to which n-grams are left out; the last holds
        for higher orders, and a single number for all but unigrams. `vocabulary` is a list of words, or the
        number of commonest words to keep. `characters` makes each character of a string a token.

        A text that might take the process past `memory` (such as "2G"; by default, most of what is free) is
        trained in partitions in `temp_dir`, and the model maps files there. With a Dask `client`, its workers
        do that, and must share `temp_dir`. The model is the same in each case.
        """
        # Imported here, so that programs that only score do not wait for them.
        from likeliest.ngram.large.training import Job, trained
        from likeliest.ngram.large.workshop import Resources

        recipe = recipe_for(order, smoothing, interpolate, amount, prune)
        job = Job(text, recipe, Reading(bool(lowercase), bool(characters)), encoding, vocabulary)
        with trained(job, Resources(memory, temp_dir, client)) as result:
            return NgramModel(*result.parts())

    @staticmethod
    def load(path: PathLike, encoding: str = "utf-8") -> "NgramModel":
        """Read an ARPA file, or map a binary one. The content decides, not the name."""
        return NgramModel(*files.load(path, encoding, Dialect()))

    def save(self, path: PathLike) -> None:
        """As ARPA if the name ends in .arpa, before any .gz, .bz2 or .xz; else in binary form."""
        files.save(path, self.lexicon, self.tables, self.reading)

    def __reduce__(self) -> tuple[Any, ...]:
        return NgramModel, (self.lexicon, self.tables, self.reading)

    def __repr__(self) -> str:
        return f"<NgramModel of order {self.order} with {sum(self.sizes):,} n-grams>"

    @cached_property
    def vocabulary(self) -> tuple[Token, ...]:
        """The word of each id, with <s>, </s> and <unk>."""
        return tuple(map(self.reading.token, self.lexicon.words))

    def __contains__(self, word: Token) -> bool:
        return bool(self._id(word) != self.unknown_word)

    @property
    def open_vocabulary(self) -> bool:
        """Whether the model has <unk>. If not, an unknown word scores -100, as in KenLM."""
        return not lacks_unknown(self.lexicon, self.tables)

    @property
    def sizes(self) -> tuple[int, ...]:
        """The number of n-grams of each order."""
        words, *longer = self.tables.trie.sizes()
        return (words - (not self.open_vocabulary), *longer)

    def ngrams(self, order: int) -> Iterator[tuple[tuple[Token, ...], float, float]]:
        """Each n-gram of one order, with its log10 probability and back-off weight."""
        order = whole_number(order, "the order", 1, self.order)
        absent = ROOT if self.open_vocabulary else self.unknown_word + 1
        for rows in rows_of(self.tables.trie, order, order):
            nodes, words = rows.where(rows.nodes != absent)
            ngrams = (tuple(self.vocabulary[word] for word in row) for row in words.tolist())
            weights = self.tables.backoffs[nodes] if order < self.order else np.zeros(len(nodes))
            scores = self.tables.log_probabilities[nodes]
            yield from zip(ngrams, scores.tolist(), weights.tolist(), strict=True)

    def score_stream(self, stream: Integers) -> Scores:
        return score_stream(self.tables, stream)

    def score(self, sentence: Sentence, bos: bool = True, eos: bool = True) -> float:
        if type(sentence) is str and self._as_written and sentence.isascii() and "\n" not in sentence:
            text = sentence.encode() + _LINE_END
        else:
            text = self.reading.padded_batch([sentence])
        if len(text) > SHORT_LINE:
            return float(self.score_blocks([text], self.marks(bos, eos)).log10_probabilities[0])
        return self._score_line(bos, eos, text)

    @cached_property
    def _score_line(self) -> Callable[[bool, bool, bytes], float]:
        lexicon = self.lexicon
        return bound(
            score_line,
            LineScorer(self.tables, lexicon.table, lexicon.begin, lexicon.end, lexicon.unknown),
            True,
            True,
            b"",
        )

    @cached_property
    def begin_state(self) -> int:
        """The state after <s>. State 0 is the empty history."""
        return self._step(ROOT, self.lexicon.begin)[1]

    def step(self, state: int, word: Token) -> tuple[float, int]:
        """log10 of the probability of a word, and the next state. `stepping` has the same for kernels."""
        if type(state) is not int or not 0 <= state < self.state_count:
            state = whole_number(state, "the state", 0, self.state_count - 1)
        return self._step(state, self._id(word))

    @cached_property
    def _step(self) -> Callable[[int, int], tuple[float, int]]:
        return bound(bound_step, self.tables, 0, 0)

    def word_ids(self, words: Iterable[Token]) -> Integers:
        """The int32 id of each word, or that of <unk>."""
        tokens = [self.lexicon.unknown_word if word == "" else word for word in as_sequence(words, "words")]
        return self.lexicon.ids([self.reading.joined(tokens)])

    def _id(self, word: Token) -> int:
        known = self._ids.get(word) if type(word) is str and not self.reading.lowercase else None
        return int(self.word_ids([word])[0]) if known is None else known

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.lexicon.words)}

    def state_after(self, context: Sentence, bos: bool = True) -> int:
        """The state after these words, which open a sentence unless `bos` is false."""
        tokens = self.lexicon.encode(self.reading.padded_prefix(context))
        state = ROOT
        for word in stream_of(tokens, self.marks(bos, eos=False))[-1 - self.order : -1].tolist():
            _, state = self._step(state, word)
        return state

    def next_words(
        self, context: Sentence = (), count: int | None = None, bos: bool = True
    ) -> list[tuple[Token, float]]:
        """The `count` likeliest words after a context, or all, with their probabilities. Ties go by id."""
        scores = distribution(self.tables, self.state_after(context, bos))
        barred = never_predicted(self.lexicon, self.tables)
        scores[barred] = np.nan if count is None else -np.inf
        words = best_first(scores, len(scores) if count is None else whole_number(count, "the count", 0) or 1)
        if count is not None:
            words = words[scores[words] > -np.inf][:count]
        return list(
            zip(map(self.vocabulary.__getitem__, words.tolist()), powers(scores[words]).tolist(), strict=True)
        )

    def sample(
        self, count: int = 1, *, seed: int | None = None, context: Sentence = (), max_words: int = 1000
    ) -> list[list[Token]]:
        """Sentences drawn from the model, or endings for a context, without <s> and </s>."""
        return list(self.samples(count, seed=seed, context=context, max_words=max_words))

    def samples(
        self, count: int, *, seed: int | None = None, context: Sentence = (), max_words: int = 1000
    ) -> Iterator[list[Token]]:
        """`sample`, one sentence at a time."""
        sampler = Sampler(
            self.lexicon, self.tables, None if seed is None else whole_number(seed, "the seed", 0)
        )
        state, most = self.state_after(context), whole_number(max_words, "max_words", 0)
        for _ in range(whole_number(count, "the count", 0)):
            yield [self.vocabulary[word] for word in sampler.sentence(state, most)]

    def pruned(self, threshold: float | None = None, *, size: int | None = None) -> "NgramModel":
        """Drop n-grams whose loss raises perplexity by less than a fraction, or keep the best `size`."""
        if (threshold is None) == (size is None):
            raise InputError("pruning needs either a threshold or a size", "give one of them")
        if threshold is not None and not (isinstance(threshold, Real) and 0 <= threshold < np.inf):
            raise InputError(f"the threshold is {quoted(threshold)}", "give a small number, such as 1e-7")
        if size is not None:
            size = whole_number(size, "the size, which includes all 1-grams,", self.sizes[0])
        worth, unlisted = entropy_worth(self.lexicon, self.tables), self.tables.trie.size - sum(self.sizes)
        keep = most_worthy(worth, size + unlisted) if size else worth >= (threshold or 0)
        return NgramModel(self.lexicon, reweighted(selected(self.tables, keep), srilm=False), self.reading)

    def normalised(self) -> "NgramModel":
        """With the 1-grams scaled, and the back-off weights worked out anew, so that all sums are 1."""
        return NgramModel(self.lexicon, normalised(self.tables.editable()), self.reading)

    def explain(
        self, sentence: Sentence, bos: bool = True, eos: bool = True, **options: Any
    ) -> "Explanation":
        """For each word, the n-gram that matched and the back-off weights that were paid."""
        from likeliest.explain.ngram import explain

        return explain(self, sentence, bos, eos, **options)

    def _repr_html_(self) -> str:
        from likeliest.explain.ngram import summary_html

        return summary_html(self)

    def check(self) -> Normalisation:
        """How far the model is from summing to 1 in every context."""
        sums = context_sums(self.tables)
        errors = np.nan_to_num(np.abs(sums - 1), nan=np.inf)
        worst = int(errors.argmax())
        context = tuple(self.vocabulary[word] for word in self.tables.trie.spell(worst))
        return Normalisation(float(errors[worst]), float(sums[worst]), context, len(sums))
