"""Word error rate: the edit distance between words and their references, and files of transcripts."""

import re
import warnings
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import starmap
from operator import add
from typing import Any

from rapidfuzz.distance import Levenshtein

from likeliest._files import PathLike, files_in
from likeliest._kinds import kind_of
from likeliest.corpus.text import read_lines, split_tokens
from likeliest.errors import InputError, LikeliestWarning, quoted
from likeliest.lattice.words import id_token, spoken
from likeliest.vocabulary import as_sequence

Transcripts = Mapping[str, Sequence[str]]

_BRACKETED = re.compile(r"\((.+)\)")
# What `decode --confidence` and `nbest` print.
_SCORED = re.compile(r"\S+(( \S+ [01]\.[0-9]{3})+| [0-9]+ -?[0-9]+\.[0-9]{4}( .*)?)")


@dataclass(frozen=True)
class WordErrors:
    """The counts of an alignment with the fewest errors.

    `words` are those of the references.

    >>> errors = WordErrors.of("the cat sat down".split(), "a cat sat".split())
    >>> errors.substitutions, errors.deletions, errors.word_error_rate
    (1, 1, 0.5)
    """

    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0
    words: int = 0
    sentences: int = 0
    wrong_sentences: int = 0

    @classmethod
    def of(cls, reference: Iterable[str], hypothesis: Iterable[str]) -> "WordErrors":
        """Align one sentence with its reference."""
        return cls(*error_counts(as_sequence(reference, "words"), as_sequence(hypothesis, "words")))

    def __add__(self, other: "WordErrors") -> "WordErrors":
        return WordErrors(*map(add, vars(self).values(), vars(other).values()))

    @property
    def errors(self) -> int:
        """All substitutions, deletions and insertions."""
        return self.substitutions + self.deletions + self.insertions

    @property
    def word_error_rate(self) -> float:
        """Errors over reference words. It can pass 1, and is infinite for errors against no words."""
        return self.errors / self.words if self.words else float("inf") if self.errors else 0.0

    def as_dict(self) -> dict[str, float]:
        """Give the rate and every count by name."""
        return {"word_error_rate": self.word_error_rate, "errors": self.errors, **asdict(self)}


def error_counts(reference: Sequence[Hashable], hypothesis: Sequence[Hashable]) -> tuple[int, ...]:
    """The fields of `WordErrors`, for one sentence."""
    edits = [edit[0] for edit in Levenshtein.editops(reference, hypothesis).as_list()]
    return (
        edits.count("replace"),
        edits.count("delete"),
        edits.count("insert"),
        len(reference),
        1,
        int(bool(edits)),
    )


def word_errors(references: Transcripts, hypotheses: Transcripts, *, subset: bool = False) -> WordErrors:
    """Count the errors of all utterances, matched by id.

    With `subset`, references may lack a hypothesis.
    """
    if not (isinstance(references, Mapping) and isinstance(hypotheses, Mapping)):
        raise InputError("transcripts are dicts from ids to words", "for one sentence, use WordErrors.of")
    pairs = [(reference_of(name, references), spoken(words)) for name, words in hypotheses.items()]
    if not subset and (missing := references.keys() - hypotheses.keys() - set(map(id_token, hypotheses))):
        cause = f"{len(missing):,} of the references, such as {quoted(min(missing))}, have no hypothesis"
        raise InputError(cause, "add them, or leave them out of the rate with --subset")
    _warn_of_case(
        {word for true, _ in pairs for word in true}, {word for _, found in pairs for word in found}
    )
    return WordErrors(*map(sum, zip(*starmap(error_counts, pairs), strict=True)))


def _warn_of_case(true: Collection[str], found: Collection[str]) -> None:
    folded = set(map(str.lower, true)).intersection(map(str.lower, found))
    if 2 * len(set(true).intersection(found)) < len(folded):
        warnings.warn(
            "the references and the hypotheses differ in case, which counts as errors", LikeliestWarning, 3
        )


def reference_of(name: str | None, references: Transcripts) -> Sequence[str]:
    """Without the tokens that lattices drop too, such as the <s> and </s> of Sphinx's transcripts."""
    key: Any = name if name in references else id_token(name)
    if key in references:
        return spoken(references[key])
    raise InputError(
        f"there is no reference for {quoted(name)}", "start each line of the references with its id"
    )


def read_transcripts(
    paths: PathLike | Iterable[PathLike], *, encoding: str = "utf-8"
) -> dict[str, list[str]]:
    """Read the words of each utterance, by its id, from some files or folders.

    Lines are `id word ...` as in Kaldi or, if every line of a file ends so, `word ... (id)` as in sclite.
    """
    transcripts: dict[str, list[str]] = {}
    for path in files_in(paths):
        lines = _lines(path, encoding)
        id_is_last = all(_BRACKETED.fullmatch(tokens[-1]) for _, tokens in lines)
        for number, tokens in lines:
            name, words = (tokens[-1][1:-1], tokens[:-1]) if id_is_last else (tokens[0], tokens[1:])
            if name in transcripts:
                cause = f"the id {quoted(name)} is used twice"
                raise InputError(cause, "start each line with its own id", path, number)
            transcripts[name] = words
    return transcripts


def _lines(path: str, encoding: str) -> list[tuple[int, list[str]]]:
    lines = [
        (number, tokens) for number, line in read_lines(path, encoding) if (tokens := split_tokens(line))
    ]
    head = [" ".join(tokens) for _, tokens in lines[:20]]
    spoken_head = [line for line in head if " " in line]
    scored = spoken_head and all(map(_SCORED.fullmatch, spoken_head))
    kind = "a list of words with scores" if scored else kind_of("\n".join(head).encode())
    if kind or not lines:
        cause = f"this is {kind}, not transcripts" if kind else "the file holds no transcripts"
        raise InputError(cause, "give a line of `id word ...` for each utterance", path)
    return lines
