"""Which tokens are words. Nothing here imports Numba."""

from collections.abc import Iterable, Sequence

from likeliest.corpus.text import split_tokens
from likeliest.errors import InputError, quoted
from likeliest.vocabulary import as_sequence

START_MARKS = frozenset({"!SENT_START", "!ENTER", "<s>"})
END_MARKS = frozenset({"!SENT_END", "!EXIT", "</s>"})
NON_WORDS = START_MARKS | END_MARKS | {"!NULL", "<sil>", "<eps>", "*DELETE*"}

_PLAIN = {str, type(None)}


def checked_words(words: Iterable[str | None], what: str = "words") -> Sequence[str | None]:
    listed = as_sequence(words, what)
    for word in () if _PLAIN.issuperset(map(type, listed)) else listed:
        if word is not None and not isinstance(word, str):
            raise InputError(f"{quoted(word)} is not a word", "give a string, or None for no word")
    return listed


def spoken(words: Iterable[str]) -> list[str]:
    return [word for word in checked_words(words) if word and word not in NON_WORDS]


def id_token(name: object) -> str:
    """An id as a line of text holds it: one token."""
    return "_".join(split_tokens(str(name)))
