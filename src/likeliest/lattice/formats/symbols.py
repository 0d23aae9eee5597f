"""The symbol tables of OpenFst and Kaldi: a word and its number on each line. Number 0 is no word."""

from collections.abc import Iterable, Mapping

from likeliest._files import PathLike, writing
from likeliest.corpus.text import read_lines, split_tokens
from likeliest.errors import InputError, quoted

EPSILON = "<eps>"


class Symbols:
    """The numbers of words, as in the `words.txt` of Kaldi and OpenFst.

    A table that `grows` numbers the words that it lacks when lattices are written with it.
    """

    def __init__(self, numbers: Mapping[str, int] | None = None, grows: bool = False) -> None:
        self.numbers = dict(numbers or {EPSILON: 0})
        self.words = {number: word for word, number in self.numbers.items()}
        self._next = max(self.words) + 1 if grows else None

    @classmethod
    def load(cls, path: PathLike, *, encoding: str = "utf-8") -> "Symbols":
        """Read a word and its number from each line."""
        numbers: dict[str, int] = {}
        taken: set[int] = set()
        for line_number, line in read_lines(path, encoding):
            if not (fields := split_tokens(line)):
                continue
            if len(fields) != 2 or not is_number(fields[1]):
                raise InputError(f"{quoted(line)} is not a word and its number", None, path, line_number)
            word, number = fields[0], int(fields[1])
            if numbers.get(word) != number and (word in numbers or number in taken):
                raise InputError(
                    f"{quoted(word)} or its number {number} is listed twice", None, path, line_number
                )
            numbers[word] = number
            taken.add(number)
        if not numbers:
            raise InputError("the symbol table is empty", None, path)
        return cls(numbers)

    def save(self, path: PathLike) -> None:
        """Write a word and its number on each line."""
        with writing(path) as stream:
            stream.write("".join(f"{word} {number}\n" for word, number in self.numbers.items()).encode())

    def number_of(self, word: str) -> int:
        """The number of a word."""
        if word not in self.numbers:
            if self._next is None:
                raise InputError(
                    f"the symbol table lacks {quoted(word)}", "write a new one with --write-symbols"
                )
            self.numbers[one_token(word)], self.words[self._next] = self._next, word
            self._next += 1
        if not self.numbers[word]:
            raise InputError(f"the symbol table gives {quoted(word)} the number 0, which is no word")
        return self.numbers[word]


def symbols_of(given: PathLike | Symbols | None, encoding: str = "utf-8") -> Symbols | None:
    return given if given is None or isinstance(given, Symbols) else Symbols.load(given, encoding=encoding)


def is_number(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 19


def one_token(word: str) -> str:
    if split_tokens(word) != [word]:
        raise InputError(
            f"{quoted(word)} holds white space, which this format cannot", "write SLF, which can"
        )
    return word


def spell_labels(labels: Iterable[str], symbols: Symbols | None, prefer_numbers: bool) -> list[str | None]:
    """The words of a file's labels, which are all numbers or all words. Raises `KeyError` for a stranger."""
    labels = list(labels)
    numbered = all(map(is_number, labels))
    if symbols is None:
        return [None if label == "<epsilon>" or (numbered and label == "0") else label for label in labels]
    if numbered and (prefer_numbers or not all(label in symbols.numbers for label in labels)):
        for label in labels:
            if int(label) and int(label) not in symbols.words:
                raise KeyError(label)
        return [symbols.words[int(label)] if int(label) else None for label in labels]
    return [label if label != EPSILON and symbols.numbers[label] else None for label in labels]
