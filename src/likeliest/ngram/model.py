"""The n-gram model that users hold."""

from collections.abc import Iterable

from likeliest._arrays import Integers
from likeliest._files import PathLike
from likeliest.ngram import files, storage
from likeliest.ngram.arpa import Dialect
from likeliest.ngram.estimation import estimate
from likeliest.ngram.lexicon import Lexicon
from likeliest.ngram.listing import write_arpa
from likeliest.ngram.methods import MODIFIED_KNESER_NEY, recipe_for
from likeliest.ngram.scoring import by_sentence, score_stream
from likeliest.ngram.stepping import step
from likeliest.ngram.tables import Tables
from likeliest.ngram.text import Marks, Reading, Sentence, Text, Token, stream_of
from likeliest.ngram.training import Limit, count_text, require_sentences


class NgramModel:
    """A back-off language model. Scores are log10."""

    def __init__(self, lexicon: Lexicon, tables: Tables, reading: Reading) -> None:
        self.lexicon, self.tables, self.reading = lexicon, tables.frozen(), reading
        self.order, self.state_count = tables.trie.order, tables.trie.contexts
        self.end_word, self.unknown_word = lexicon.end, lexicon.unknown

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
    ) -> "NgramModel":
        recipe = recipe_for(order, smoothing, interpolate, amount, prune)
        reading = Reading(lowercase, characters)
        counted, reading = count_text(text, order, reading, encoding, vocabulary, recipe.rules[0].least_count)
        require_sentences(counted, text)
        return NgramModel(counted.lexicon, estimate(counted, recipe), reading)

    @staticmethod
    def load(path: PathLike, encoding: str = "utf-8") -> "NgramModel":
        return NgramModel(*files.load(path, encoding, Dialect()))

    def save(self, path: PathLike) -> None:
        if files.is_arpa_name(path):
            write_arpa(path, self.lexicon, self.tables, self.reading.preamble())
        else:
            storage.save(path, self.lexicon, self.tables, self.reading)

    def score(self, sentence: Sentence) -> float:
        tokens = self.lexicon.encode(self.reading.padded_batch([sentence]))
        stream = stream_of(tokens, Marks(self.lexicon.begin, self.lexicon.end, True))
        scores = score_stream(self.tables, stream).log_probabilities
        return float(by_sentence(stream, scores, self.lexicon).log_probabilities[0])

    @property
    def begin_state(self) -> int:
        return step(self.tables, 0, self.lexicon.begin)[1]

    def word_ids(self, words: Iterable[Token]) -> Integers:
        """The int32 id of each word, or that of <unk>."""
        return self.lexicon.ids([self.reading.joined([word if word != "" else "<unk>" for word in words])])
