"""How both programs read text and word lists, and write a model."""

import re
from collections.abc import Iterable, Iterator

import click

from likeliest._files import writing
from likeliest.cli.options import check_output
from likeliest.cli.srilm.flags import Given
from likeliest.corpus.text import read_blocks, split_tokens
from likeliest.ngram.estimation import events_of
from likeliest.ngram.lexicon import BEGIN, BREAK, END, UNKNOWN, Lexicon
from likeliest.ngram.listing import write_arpa
from likeliest.ngram.pruning import entropy_worth
from likeliest.ngram.selection import selected
from likeliest.ngram.tables import Tables
from likeliest.ngram.text import Marks, file_blocks
from likeliest.ngram.weights import reweighted, share_spare_mass

PAUSE = "-pau-"
_COMMENT = re.compile(r"^##.*", re.MULTILINE)


class Conventions:
    """What the flags say about words."""

    def __init__(self, given: Given, texts: Iterable[str], outputs: Iterable[str]) -> None:
        """No file that one of the flags `outputs` names may be one that `texts` names."""
        _check_files(given, texts, outputs)
        self.given, self.order = given, given.get("-order", 3)
        self.encoding, self.folds = given.get("-encoding", "utf-8"), "-tolower" in given
        self.unknown = self.folded(given.get("-map-unk", UNKNOWN))
        if self.unknown in (BEGIN, END, PAUSE):
            raise click.UsageError(f"-map-unk cannot be {self.unknown}")
        self.listed = self._words("-vocab")
        self.non_events = (PAUSE, *self._words("-nonevents"), *[self.unknown] * ("-unk" not in given))

    def folded(self, text: str) -> str:
        return text.encode().lower().decode() if self.folds else text

    def _words(self, flag: str) -> list[str]:
        texts = map(self.folded, self.texts(flag, check=False)) if flag in self.given else ()
        return [tokens[0] for text in texts for tokens in map(split_tokens, text.split("\n")) if tokens]

    def texts(self, flag: str, check: bool = True) -> Iterator[str]:
        """A flag's file in blocks of lines, with comments blanked."""
        for block in (file_blocks if check else read_blocks)(self.given[flag], self.encoding):
            yield _COMMENT.sub("", block.text) if "#" in block.text else block.text

    def lexicon(self, words: Iterable[str]) -> Lexicon:
        return Lexicon.of([*words, *self.non_events], self.unknown)

    def marks(self, lexicon: Lexicon) -> Marks:
        return Marks.of(lexicon, "-no-sos" not in self.given, "-no-eos" not in self.given, keep_blank=False)

    def renormalised(self, lexicon: Lexicon, tables: Tables) -> Tables:
        """The tables must be editable."""
        share_spare_mass(tables, events_of(lexicon, self.non_events), srilm=True)
        return reweighted(tables, srilm=True)

    def pruned(self, lexicon: Lexicon, tables: Tables) -> Tables:
        if not (threshold := self.given.get("-prune")):
            return tables
        worth = entropy_worth(lexicon, tables, self.given.get("-minprune", 2), srilm=True)
        return self.renormalised(lexicon, selected(tables, worth >= threshold))

    def write_model(self, path: str, lexicon: Lexicon, tables: Tables, preamble: bytes = b"") -> None:
        ids = lexicon.ids(self.non_events, BREAK).tolist()
        write_arpa(
            path,
            lexicon,
            tables,
            preamble,
            True,
            [word for word in ids if word not in (BREAK, lexicon.begin)],
        )

    def write_vocabulary(self, lexicon: Lexicon) -> None:
        if path := self.given.get("-write-vocab"):
            with writing(path) as stream:
                stream.write(self.lexicon(lexicon.words).spellings)


def _check_files(given: Given, texts: Iterable[str], outputs: Iterable[str]) -> None:
    written = [flag for flag in (*outputs, "-write-vocab") if flag in given]
    read = [flag for flag, value in given.items() if value == "-" and flag not in (*written, "-map-unk")]
    if len(read) > 1:
        raise click.UsageError(f"{' and '.join(read)} cannot both read standard input")
    for flag in written:
        protected = [*texts, "-nonevents", *["-vocab"] * (flag != "-write-vocab")]
        check_output(given[flag], [given[text] for text in protected if text in given])
