"""The n-gram model that users hold."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain, repeat
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from likeliest import limits
from likeliest._arrays import Array, Integers
from likeliest._files import PathLike
from likeliest.errors import InputError, checked_count, quoted
from likeliest.ngram import files
from likeliest.ngram.arpa import Dialect
from likeliest.ngram.binding import bound
from likeliest.ngram.lexicon import BEGIN, END, Lexicon
from likeliest.ngram.listing import Rows, rows_of, spelt_rows
from likeliest.ngram.methods import MODIFIED_KNESER_NEY, recipe_for
from likeliest.ngram.prediction import best_words, possible_words, unigram_ranking
from likeliest.ngram.pruning import entropy_worth, most_worthy
from likeliest.ngram.reading import Reading, Sentence, Token, encoded
from likeliest.ngram.sampling import Sampler
from likeliest.ngram.scorer import Scorer, TokenScore, as_token_scores, score_blocks, token_columns
from likeliest.ngram.scoring import Scores, score_stream
from likeliest.ngram.selection import selected
from likeliest.ngram.short_lines import Parts, line_tokens, line_total
from likeliest.ngram.stepping import bound_step
from likeliest.ngram.tables import Tables, lacks_unknown, powers
from likeliest.ngram.text import Marks, Text, stream_of
from likeliest.ngram.training import limit_of
from likeliest.ngram.trie import ROOT
from likeliest.ngram.weights import context_sums, normalised, reweighted

if TYPE_CHECKING:
    from likeliest.explain.explanation import Explanation


class Normalisation(NamedTuple):
    """Of all a model's contexts, this one is furthest from summing to 1."""

    error: float
    total: float
    context: tuple[Token, ...]
    contexts: int


class NgramModel(Scorer):
    """A back-off language model scores text in log10, as ARPA files do.

    >>> model = NgramModel.train(["time flies", "fruit flies"], order=2, smoothing="mle")
    >>> round(10 ** model.score("time flies"), 6)
    0.5
    """

    def __init__(self, lexicon: Lexicon, tables: Tables, reading: Reading) -> None:
        """Use `train` or `load`."""
        self.lexicon, self.tables, self.reading = lexicon, tables.frozen(), reading
        self.order, self.state_count = tables.trie.order, tables.trie.contexts
        self._as_written = not (reading.lowercase or reading.characters)
        # Not a `cached_property`, which is slower to read.
        self._score_line: Callable[[object, bool, bool], float] | None = None

    @staticmethod
    def train(
        text: Text,
        order: int = 3,
        *,
        smoothing: str = MODIFIED_KNESER_NEY,
        interpolate: bool | None = None,
        amount: float | None = None,
        prune: Iterable[int] | int = (),
        vocabulary: Iterable[Token] | None = None,
        vocabulary_size: int | None = None,
        lowercase: bool = False,
        characters: bool = False,
        encoding: str = "utf-8",
        memory: int | str | None = None,
        temp_dir: PathLike | None = None,
        client: Any = None,
    ) -> "NgramModel":
        """Train on a path, a list of `Path`s, or any iterable of strings or of lists of tokens.

        `smoothing` is one of `methods.METHODS`, interpolated where it can be, and `amount` is its discount
        or delta. `prune` gives, for each order, the count up to which n-grams are left out; the last holds
        for higher orders, and a single number for all but unigrams. `vocabulary` lists the words to keep, or
        `vocabulary_size` keeps the commonest. `characters` makes each character of a string a token.

        A text that might take the process past `memory` (such as "2G"; by default, most of what is free) is
        trained in partitions in `temp_dir`, and the model maps files there. With a Dask `client`, its workers
        do that, and must share `temp_dir`. The model is the same in each case.
        """
        # Imported here, so that programs that only score do not wait for them.
        from likeliest.ngram.large.training import Job, trained
        from likeliest.ngram.large.workshop import Resources

        recipe = recipe_for(order, smoothing, interpolate, amount, prune)
        job = Job(
            text,
            recipe,
            Reading(bool(lowercase), bool(characters)),
            encoding,
            limit_of(vocabulary, vocabulary_size),
        )
        with trained(job, Resources(memory, temp_dir, client)) as result:
            return NgramModel(*result.parts())

    @staticmethod
    def load(path: PathLike, *, encoding: str = "utf-8") -> "NgramModel":
        """Read an ARPA file, or map a binary one, whatever its name."""
        return NgramModel(*files.load(path, encoding, Dialect()))

    def save(self, path: PathLike) -> None:
        """Write an ARPA file if the name ends in .arpa (or .arpa.gz), and else a binary one."""
        files.save(path, self.lexicon, self.tables, self.reading)

    def __reduce__(self) -> tuple[Any, ...]:
        return NgramModel, (self.lexicon, self.tables, self.reading)

    def __repr__(self) -> str:
        return f"<NgramModel of order {self.order} with {sum(self.sizes):,} n-grams>"

    @cached_property
    def vocabulary(self) -> tuple[Token, ...]:
        """The words, in the order of their ids, with <s>, </s> and <unk>."""
        return tuple(self._names.tolist())

    @cached_property
    def _names(self) -> Array:
        return self.reading.names(self.lexicon)

    def __contains__(self, word: Token) -> bool:
        return bool(self._id(word) != self.lexicon.unknown)

    @property
    def open_vocabulary(self) -> bool:
        """Whether the model has <unk>.

        If not, an unknown word scores -100, as in KenLM.
        """
        return not lacks_unknown(self.lexicon, self.tables)

    @property
    def sizes(self) -> tuple[int, ...]:
        """The numbers of n-grams of each order."""
        words, *longer = self.tables.trie.sizes()
        return (words - (not self.open_vocabulary), *longer)

    def ngrams(self, order: int) -> Iterator[tuple[tuple[Token, ...], float, float]]:
        """Yield each n-gram of one order, with its log10 probability and back-off weight."""
        order = checked_count(order, "the order", 1, self.order)
        absent = ROOT if self.open_vocabulary else self.lexicon.unknown + 1
        listed = (rows.where(rows.nodes != absent) for rows in rows_of(self.tables.trie, order, order))
        return chain.from_iterable(map(self._entries, listed))

    def _entries(self, rows: Rows) -> Iterator[tuple[tuple[Token, ...], float, float]]:
        top, scores = rows.words.shape[1] == self.order, self.tables.log_probabilities[rows.nodes]
        weights = repeat(0.0) if top else self.tables.backoffs[rows.nodes].tolist()
        return zip(spelt_rows(self._names, rows), scores.tolist(), weights, strict=False)

    def _score_stream(self, stream: Integers) -> Scores:
        return score_stream(self.tables, stream)

    def score(self, sentence: Sentence, bos: bool = True, eos: bool = True) -> float:
        """Give log10 of the probability of a sentence.

        A fragment is scored without <s> (`bos`) or without </s> (`eos`).
        """
        score_line = self._score_line or self._bind()
        # The kernel gives NaN for all but short strings, and this is the quickest test for that.
        if self._as_written and (total := score_line(sentence, bos, eos)) == total:
            return total
        line = self.reading.line(sentence)
        if not math.isnan(total := score_line(line, bos, eos)):
            return total
        return float(score_blocks(self, [encoded(line)], Marks.of(self.lexicon, bos, eos))[0][0])

    def _bind(self) -> Callable[[object, bool, bool], float]:
        self._score_line = bound(line_total, self._parts(), object, bool, bool)
        return self._score_line

    def _parts(self) -> Parts:
        lexicon = self.lexicon
        return Parts(self.tables, lexicon.table, lexicon.begin, lexicon.end, lexicon.unknown)

    def token_scores(self, sentence: Sentence, bos: bool = True, eos: bool = True) -> list[TokenScore]:
        """Score each token of a sentence, </s> included."""
        words = self.reading.tokens(line := self.reading.line(sentence))
        rows = np.empty(3 * len(words) + 3)
        if (size := self._line_tokens(line, bos, eos, rows)) < 0:
            return as_token_scores(*token_columns(self, encoded(line), Marks.of(self.lexicon, bos, eos)))
        words, numbers = (
            [word for word in words if word != BEGIN] if BEGIN in line else words,
            rows[:size].tolist(),
        )
        return as_token_scores([*words, END], numbers[::3], map(int, numbers[1::3]), map(bool, numbers[2::3]))

    @cached_property
    def _line_tokens(self) -> Callable[[str, bool, bool, Array], int]:
        return bound(line_tokens, self._parts(), object, bool, bool, np.ndarray)

    @cached_property
    def begin_state(self) -> int:
        """The state after <s>. State 0 is the empty history."""
        return self._step(ROOT, self.lexicon.begin)[1]

    def step(self, state: int, word: Token) -> tuple[float, int]:
        """Give log10 of the probability of a word in a state, and the next state.

        `likeliest.ngram.stepping` has the same for kernels.
        """
        if type(state) is not int or not 0 <= state < self.state_count:
            state = checked_count(state, "the state", 0, self.state_count - 1)
        known = self._ids.get(word) if type(word) is str else None
        return self._step(state, self._id(word) if known is None else known)

    @cached_property
    def _step(self) -> Callable[[int, int], tuple[float, int]]:
        return bound(bound_step, self.tables, int, int)

    def _id(self, word: Token) -> int:
        plain = type(word) is int or (isinstance(word, str) and not word)
        return self._ids.get(str(word) if plain else self.reading.joined([word]), self.lexicon.unknown)

    @cached_property
    def _ids(self) -> dict[str, int]:
        return dict(zip(self.lexicon.words, range(len(self.lexicon)), strict=True))

    def state_after(self, context: Sentence, bos: bool = True) -> int:
        """Give the state after some words, which open a sentence unless `bos` is false."""
        tokens = self.lexicon.encode(self.reading.padded_prefix(context))
        state = ROOT
        for word in stream_of(tokens, Marks.of(self.lexicon, bos, eos=False))[-1 - self.order : -1].tolist():
            _, state = self._step(state, word)
        return state

    def next_words(
        self, context: Sentence = (), count: int | None = None, bos: bool = True
    ) -> list[tuple[Token, float]]:
        """List the `count` likeliest words after a context, or all, with their probabilities.

        Ties go by id.
        """
        size = len(self.lexicon)
        most = size if count is None else min(checked_count(count, "the count", 0, limits.NGRAM_COUNT), size)
        state, possible = self.state_after(context, bos), self._sampler.possible
        words, scores = best_words(self.tables, possible, self._ranking, state, max(most, 1))
        if count is not None:
            words = words[scores > -np.inf][:count]
        return list(zip(self._names.take(words).tolist(), powers(scores).tolist(), strict=False))

    @cached_property
    def _ranking(self) -> Integers:
        return unigram_ranking(self.tables)

    @cached_property
    def _sampler(self) -> Sampler:
        return Sampler.of(self.tables, possible_words(self.lexicon, self.tables), self.lexicon.end)

    def sample(
        self, *, seed: int | None = None, context: Sentence = (), max_words: int = 1000
    ) -> list[Token]:
        """Draw a sentence from the model, or an ending for a context, without <s> and </s>."""
        return next(samples(self, 1, seed, context, max_words))

    def sample_many(
        self, count: int, *, seed: int | None = None, context: Sentence = (), max_words: int = 1000
    ) -> list[list[Token]]:
        """Draw `count` sentences, as `sample` draws one."""
        return list(samples(self, count, seed, context, max_words))

    def prune(self, threshold: float | None = None, *, size: int | None = None) -> "NgramModel":
        """Drop the n-grams that matter least, by relative entropy.

        Those go whose loss raises perplexity by less than the fraction `threshold`, or all but `size`.
        """
        if (threshold is None) == (size is None):
            raise InputError("pruning needs either a threshold or a size", "give one of them")
        if threshold is not None and not (isinstance(threshold, Real) and 0 <= threshold < np.inf):
            raise InputError(f"the threshold is {quoted(threshold)}", "give a small number, such as 1e-7")
        if size is not None:
            size = checked_count(
                size, "the size, which includes all 1-grams,", self.sizes[0], limits.NGRAM_COUNT
            )
        worth, unlisted = entropy_worth(self.lexicon, self.tables), self.tables.trie.size - sum(self.sizes)
        keep = most_worthy(worth, size + unlisted) if size else worth >= min(threshold or 0, 1e38)
        return NgramModel(self.lexicon, reweighted(selected(self.tables, keep), srilm=False), self.reading)

    def normalise(self) -> "NgramModel":
        """Make every context sum to 1, by scaling the 1-grams and working out new back-off weights."""
        return NgramModel(self.lexicon, normalised(self.tables.editable()), self.reading)

    def explain(
        self, sentence: Sentence, bos: bool = True, eos: bool = True, **options: Any
    ) -> "Explanation":
        """Show, for each word, the n-gram that matched and the back-off weights that were paid."""
        from likeliest.explain.ngram import explain

        return explain(self, sentence, bos, eos, **options)

    def _repr_html_(self) -> str:
        from likeliest.explain.ngram import summary_html

        return summary_html(self)

    def check(self) -> Normalisation:
        """Find how far the model is from summing to 1 in every context."""
        sums = context_sums(self.tables)
        errors = np.nan_to_num(np.abs(sums - 1), nan=np.inf, posinf=np.inf)
        worst = int(errors.argmax())
        context = tuple(self.vocabulary[word] for word in self.tables.trie.spell(worst))
        return Normalisation(float(errors[worst]), float(sums[worst]), context, len(sums))


def samples(
    model: NgramModel, count: int, seed: int | None, context: Sentence, max_words: int
) -> Iterator[list[Token]]:
    """`sample_many`, a sentence at a time."""
    count, most = checked_count(count, "the count"), checked_count(max_words, "max_words")
    seed = None if seed is None else checked_count(seed, "the seed", 0, 2**64 - 1)
    return model._sampler.sentences(model._names, count, seed, model.state_after(context), most)
