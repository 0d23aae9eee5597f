"""N-gram counts as an object of their own: count once, then add to them and estimate as often as needed."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from likeliest._arrays import frozen
from likeliest._files import PathLike, files_in
from likeliest.errors import InputError, checked_count, quoted
from likeliest.ngram.count_files import read_counts
from likeliest.ngram.counting import Counted, added, up_to
from likeliest.ngram.estimation import estimate
from likeliest.ngram.lexicon import BREAK, Lexicon
from likeliest.ngram.listing import rows_of, spelt_rows, write_counts
from likeliest.ngram.methods import MODIFIED_KNESER_NEY, recipe_for, whole_order
from likeliest.ngram.model import NgramModel
from likeliest.ngram.reading import Reading, Sentence, Token, common_reading
from likeliest.ngram.text import Text
from likeliest.ngram.training import chosen_words, count_text, limit_of, require_sentences
from likeliest.vocabulary import as_sequence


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
    def load(
        path: PathLike | Iterable[PathLike], order: int | None = None, *, encoding: str = "utf-8"
    ) -> "NgramCounts":
        """Read a count file, or add up several or a folder of them, up to an order or else whole."""
        paths, order = files_in(path), None if order is None else whole_order(order)
        counts = _sum_of([NgramCounts(*read_counts(file, order, encoding)) for file in paths])
        trie = counts.counted.trie
        # Where no sentence is long enough for the top order, all the longest n-grams are whole sentences.
        longest = trie.level(sum(size > 0 for size in trie.sizes()))
        if not trie.sizes()[-1] and (trie.words[longest] != counts.counted.lexicon.end).any():
            raise InputError(
                f"there are no counts of order {order}",
                "count again, or ask for less",
                paths[0] if len(paths) == 1 else None,
            )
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
        names = self.reading.names(lexicon)
        seen = (rows.where(counts[rows.nodes] > 0) for rows in rows_of(trie, order, order))
        return chain.from_iterable(
            zip(spelt_rows(names, rows), counts[rows.nodes].tolist(), strict=True) for rows in seen
        )

    def add(self, text: Text, *, encoding: str = "utf-8") -> "NgramCounts":
        """Add the counts of more text, with the same result as counting it all at once."""
        return self + NgramCounts(*count_text(text, self.order, self.reading, encoding))

    def __add__(self, other: "NgramCounts") -> "NgramCounts":
        return NgramCounts.merge([self, other]) if isinstance(other, NgramCounts) else NotImplemented

    @staticmethod
    def merge(parts: Iterable["NgramCounts"]) -> "NgramCounts":
        """Add up any number of counts of one order."""
        listed = as_sequence(parts, "counts")
        if not all(isinstance(part, NgramCounts) for part in listed):
            raise InputError("only counts can be merged", "load them first, with `NgramCounts.load`")
        if len(orders := sorted({part.order for part in listed})) != 1:
            raise InputError(f"the counts to merge have the orders {orders}", "give counts of one order")
        return _sum_of(listed)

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
        _require_whole(self.counted)
        limit, rarest = limit_of(vocabulary, vocabulary_size), recipe.rules[0].least_count
        if limit is not None or rarest > 1:
            frequencies = counted.counts[counted.trie.level(1)]
            words = chosen_words(counted.lexicon.words, frequencies, self.reading, limit, rarest)
            counted = added([counted], Lexicon.of(words))
        return NgramModel(counted.lexicon, estimate(counted, recipe), self.reading)


def _sum_of(parts: Sequence[NgramCounts]) -> NgramCounts:
    if not parts:
        raise InputError("there are no counts", "give at least one file")
    if len(parts) == 1:
        return parts[0]
    lexicon = Lexicon.of(word for part in parts for word in part.counted.lexicon.words)
    reading = common_reading([part.reading for part in parts], "counts")
    return NgramCounts(added([part.counted for part in parts], lexicon), reading)


def _require_whole(counted: Counted) -> None:
    """A count file has no mark at its end, but one that is cut lacks the 1-grams of the later words."""
    lexicon, trie, counts = counted
    counted_words, pairs = counts[trie.level(1)] > 0, trie.level(min(trie.order, 2))
    lacking = trie.words[pairs][(counts[pairs] > 0) & ~counted_words[trie.words[pairs]]]
    if len(lacking) and not counted_words[lacking.min() :].any():
        cause = f"the word {quoted(lexicon.words[lacking.min()])} and all after it have no count of their own"
        raise InputError(cause, "a count file is cut short, so get a whole copy")
