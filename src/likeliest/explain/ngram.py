"""What is shown of an n-gram model, and of its work on a sentence."""

import math
from collections.abc import Iterator
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from likeliest.exact.backoff import Backoffs, Lookup, Word
from likeliest.exact.numbers import from_log
from likeliest.explain.drawing.document import Block, Document, Picture, Section, Table, Working
from likeliest.explain.drawing.figure import Figure, Item, Line, Link, Node, bands, size_of
from likeliest.explain.drawing.lettering import Answer, name_of
from likeliest.explain.drawing.marks import Text
from likeliest.explain.drawing.page import fragment_of
from likeliest.explain.explanation import Explanation
from likeliest.explain.notation import Notation, counted, words_of

if TYPE_CHECKING:
    from likeliest.ngram import NgramModel

MOST_WORDS = 100

_ROW, _HEIGHT, _GAP = 74, 50, 14


def explain(
    model: "NgramModel", sentence: Any, bos: bool = True, eos: bool = True, **options: Any
) -> Explanation:
    return Explanation(Backoffs.of(model, sentence, bos, eos), _document, **options)


def summary_html(model: "NgramModel") -> str:
    """For a notebook."""
    sizes = Table(["order", "n-grams"], [[str(n), f"{size:,}"] for n, size in enumerate(model.sizes, 1)])
    rows = [[name_of(word), f"{chance:.4g}"] for word, chance in model.next_words((), 10)]
    sections = [
        Section("sizes", "Size", lambda: [sizes]),
        Section("words", "Likeliest first words", lambda: [Table(["word", "probability"], rows)]),
    ]
    return fragment_of(Document(f"N-gram model of order {model.order}", sections))


def _document(work: Backoffs, notation: Notation) -> Document:
    shown = work.tokens[:MOST_WORDS]
    notes = [f"The first {MOST_WORDS} of {len(work.tokens):,} words are shown."] * (
        len(shown) < len(work.tokens)
    )

    def answer() -> list[Block]:
        total, number = work.log10_probability, notation._replace(decimals=True).answer
        rows = [["log10 probability", _log(total)], ["Probability", number(from_log(total * math.log(10)))]]
        if count := len(work.tokens):
            perplexity = (
                Answer("inf") if total == -math.inf else number(from_log(-total * math.log(10) / count))
            )
            rows.append([f"Perplexity over {counted(count, 'token')}", perplexity])
        return [Table((), rows, 2)]

    def words() -> list[Block]:
        meaning = (
            "A word takes the longest n-gram that the model has, and pays a back-off weight b(context) "
            "for each longer one that is missing. All numbers are log10."
        )
        lines = [line for word in shown for line in _working(word)]
        picture = Picture(lambda: list(_figures(shown, notes)))
        return [meaning, picture, _table(shown), *notes, Working(lines, folded=True)] if shown else []

    sections = [Section("answer", "Answer", answer), Section("words", "Word by word", words)]
    return Document(words_of([token.word for token in work.tokens], 20), sections)


def _log(value: float) -> Answer:
    return Answer(f"{value + 0:.4f}" if value else "0")


def _name(word: Word) -> str:
    return name_of(word.word) + " (unknown)" * word.oov


def _chance(ngram: list[Any]) -> str:
    return f"p({name_of(ngram[-1])}{'|' * (len(ngram) > 1)}{words_of(ngram[:-1])})"


def _weight(lookup: Lookup) -> str:
    return f"b({words_of(lookup.ngram[:-1])})"


def _table(words: list[Word]) -> Table:
    rows = [
        [
            _name(word),
            Answer(words_of(word.matched.ngram)),
            Answer(", ".join(f"{_weight(one)} = {_log(one.log10)}" for one in word.missed if one.log10)),
            _log(word.matched.log10),
            _log(word.log10_probability),
        ]
        for word in words
    ]
    return Table(["word", "n-gram matched", "back-off weights paid", "n-gram", "total"], rows, 3)


def _working(word: Word) -> list[str]:
    lookups = [*word.missed, word.matched]
    line = f"{_name(word)}: log {_chance(lookups[0].ngram)} = "
    if word.missed:
        line += " + ".join(
            f"log {part}" for part in [*map(_weight, word.missed), _chance(word.matched.ngram)]
        )
        line += " = " + " + ".join(_log(one.log10) for one in lookups).replace("+ -", "- ") + " = "
    return [line + _log(word.log10_probability)]


def _figures(words: list[Word], notes: list[str]) -> Iterator[Figure]:
    """A column for each word, which steps down from the longest n-gram to the one that matched."""
    columns = [_boxes(word) for word in words]
    widths = [max(size_of(lines)[0] for lines in column.values()) + _GAP for column in columns]
    for band in bands(widths, shared=0):
        orders = {order for n in band for order in columns[n] if 0 < order < math.inf}
        ys = {order: _ROW * (max(orders) - order) for order in orders}
        ys |= {math.inf: -_HEIGHT / 2 - 20, 0: max(ys.values()) + _HEIGHT / 2 + 22}
        items: list[Item] = [
            Text(-6, ys[order], f"{order}-gram" if order else "log10", 12, "muted", anchor="end")
            for order in [*orders, 0]
        ]
        for n, left in zip(band, accumulate((widths[n] for n in band), initial=0.0), strict=False):
            x, matched = left + widths[n] / 2, len(words[n].matched.ngram)
            for order, lines in columns[n].items():
                if order not in orders:
                    items.append(
                        Node(
                            (n, order),
                            x,
                            ys[order],
                            widths[n] - _GAP,
                            30,
                            lines,
                            "bare",
                            None if order else n + 1,
                        )
                    )
                    continue
                role = "best" if order == matched else "zero"
                items.append(
                    Node(
                        (n, order),
                        x,
                        ys[order],
                        widths[n] - _GAP,
                        _HEIGHT,
                        lines,
                        role,
                        n + 1,
                        _working(words[n]),
                    )
                )
                if order > matched:
                    points = [(x, ys[order] + _HEIGHT / 2), (x, ys[order - 1] - _HEIGHT / 2)]
                    items.append(Link((n, order), (n, order - 1), points, "pointer", n + 1))
        key = [("best", "matched"), ("pointer", "missing, so back off"), *(("", note) for note in notes)]
        yield Figure("Back-off", items, key=key if band.stop == len(words) else ())


def _boxes(word: Word) -> dict[float, list[Line]]:
    """By the n-gram's order. The word stands above all orders, and its total below them."""
    boxes: dict[float, list[Line]] = {math.inf: [Line(_name(word), "title")]}
    for one in word.missed:
        boxes[len(one.ngram)] = [
            Line(words_of(one.ngram), "small"),
            Line(f"back-off {_log(one.log10)}", "small"),
        ]
    boxes[len(word.matched.ngram)] = [
        Line(words_of(word.matched.ngram), "small"),
        Line(f"{word.matched.log10:.4f}", "title"),
    ]
    return boxes | {0: [Line(_log(word.log10_probability))]}
