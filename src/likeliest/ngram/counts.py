"""N-gram counts as an object of their own: count once, then add to them and estimate as often as needed."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from likeliest._arrays import frozen
from likeliest._files import PathLike
from likeliest.errors import InputError, checked_count
from likeliest.ngram.count_files import read_counts
from likeliest.ngram.counting import Counted, added, up_to
from likeliest.ngram.estimation import estimate
from likeliest.ngram.lexicon import BREAK, Lexicon
from likeliest.ngram.listing import rows_of, write_counts
from likeliest.ngram.methods import MODIFIED_KNESER_NEY, recipe_for, whole_order
from likeliest.ngram.model import NgramModel
from likeliest.ngram.text import Reading, Sentence, Text, Token, common_reading
from likeliest.ngram.training import chosen_words, count_text, limit_of, require_sentences


class NgramCounts:
    """Counts say how often each n-gram occurs, with <s> and </s> around each sentence.

    >>> counts = NgramCounts.from_text(["to be or not to be"], order=2).add(["let it be"])
    >>> counts["to be"], counts["be </s>"], counts["be to"]
    (2, 2, 0)
    """

    def __init__(self, counted: Counted, reading: Reading) -> None:
        """Use `from_text` or `load`."""
        self.counted = Counted(counted.lexicon, counted.trie.frozen(), frozen(counted.counts))
        self.reading, self.order = reading, counted.trie.order

    @staticmethod
    def from_text(
        text: Text,
        order: int = 3,
        *,
        lowercase: bool = False,
        characters: bool = False,
        encoding: str = "utf-8",
    ) -> "NgramCounts":
        """Count the n-grams of a text, which is given as for `NgramModel.train`."""
        return NgramCounts(*count_text(text, whole_order(order), Reading(lowercase, characters), encoding))

    @staticmethod
    def load(path: PathLike, order: int | None = None, *, encoding: str = "utf-8") -> "NgramCounts":
        """Read a count file, up to an order or else whole."""
        counts = NgramCounts(*read_counts(path, None if order is None else whole_order(order), encoding))
        trie = counts.counted.trie
        # Where no sentence is long enough for the top order, all the longest n-grams are whole sentences.
        longest = trie.level(sum(size > 0 for size in trie.sizes()))
        if not trie.sizes()[-1] and (trie.words[longest] != counts.counted.lexicon.end).any():
            raise InputError(f"there are no counts of order {order}", "count again, or ask for less", path)
        return counts

    def save(self, path: PathLike) -> None:
        """Write a sorted count file, as SRILM does: on each line the words, a tab and the count."""
        write_counts(path, self.counted, self.reading.preamble())

    def __reduce__(self) -> tuple[Any, ...]:
        return NgramCounts, (self.counted, self.reading)

    def __repr__(self) -> str:
        return f"<NgramCounts of order {self.order}>"

    def __getitem__(self, ngram: Sentence) -> int:
        lexicon, trie, counts = self.counted
        words = lexicon.encode(self.reading.padded_batch([ngram]), BREAK)[:-1].tolist()
        if not 1 <= len(words) <= self.order:
            raise InputError(f"this n-gram has {len(words)} tokens", f"the counts have 1 to {self.order}")
        return int(counts[trie.find(words)])

    def items(self, order: int) -> Iterator[tuple[tuple[Token, ...], int]]:
        """Yield each n-gram of one order with its count, sorted by its words."""
        lexicon, trie, counts = self.counted
        order = checked_count(order, "the order", 1, self.order)
        words = [*map(self.reading.token, lexicon.words)]
        for rows in rows_of(trie, order, order):
            for row, count in zip(rows.words.tolist(), counts[rows.nodes].tolist(), strict=True):
                if count:
                    yield tuple(words[word] for word in row), count

    def add(self, text: Text, *, encoding: str = "utf-8") -> "NgramCounts":
        """Add the counts of more text, with the same result as counting it all at once."""
        return self + NgramCounts(*count_text(text, self.order, self.reading, encoding))

    def __add__(self, other: "NgramCounts") -> "NgramCounts":
        return NgramCounts.merge([self, other]) if isinstance(other, NgramCounts) else NotImplemented

    @staticmethod
    def merge(parts: Iterable["NgramCounts"]) -> "NgramCounts":
        """Add up any number of counts of one order."""
        listed: Sequence[NgramCounts] = list(parts)
        if len(orders := sorted({part.order for part in listed})) != 1:
            raise InputError(f"the counts to merge have the orders {orders}", "give counts of one order")
        if len(listed) == 1:
            return listed[0]
        lexicon = Lexicon.of(word for part in listed for word in part.counted.lexicon.words)
        reading = common_reading([part.reading for part in listed], "counts")
        return NgramCounts(added([part.counted for part in listed], lexicon), reading)

    def estimate(
        self,
        order: int | None = None,
        *,
        smoothing: str = MODIFIED_KNESER_NEY,
        interpolate: bool | None = None,
        amount: float | None = None,
        prune: Iterable[int] | int = (),
        vocabulary: Iterable[Token] | None = None,
        vocabulary_size: int | None = None,
    ) -> NgramModel:
        """Make the model that `NgramModel.train` would, at this order or a lower one."""
        order = self.order if order is None else checked_count(order, "the order", 1, self.order)
        recipe, counted = recipe_for(order, smoothing, interpolate, amount, prune), up_to(self.counted, order)
        require_sentences(counted)
        limit, rarest = limit_of(vocabulary, vocabulary_size), recipe.rules[0].least_count
        if limit is not None or rarest > 1:
            frequencies = counted.counts[counted.trie.level(1)]
            words = chosen_words(counted.lexicon.words, frequencies, self.reading, limit, rarest)
            counted = added([counted], Lexicon.of(words))
        return NgramModel(counted.lexicon, estimate(counted, recipe), self.reading)
