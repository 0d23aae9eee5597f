"""Which entries of a parse chart are shown, and the arithmetic of each."""

from collections import defaultdict
from itertools import islice

from likeliest.exact.numbers import Number
from likeliest.explain.drawing.document import Block, Picture, Table, Working
from likeliest.explain.drawing.figure import Figure, Line
from likeliest.explain.drawing.lettering import Answer, name_of
from likeliest.explain.notation import Notation, counted, words_of
from likeliest.explain.pictures.chart import Cell, Span, bars, pyramid
from likeliest.grammar.worked import Entry, Parses, Way
from likeliest.trees import Tree

WHOLE_CHART_WORDS = 10  # With more, only the leading entries are shown.
ENTRIES_A_WORD = 2
LABELS_IN_A_CELL = 4
MOST_WAYS = 6


def rule_of(tree: Tree) -> str:
    """With an arrow if it has one level, and else in brackets."""
    if _is_deep(tree):
        return str(tree)
    parts = (
        name_of(child.label) if isinstance(child, Tree) else f"'{name_of(child)}'" for child in tree.children
    )
    return f"{name_of(tree.label)} -> {' '.join(parts)}"


def _is_deep(tree: Tree) -> bool:
    return any(isinstance(child, Tree) and child.children for child in tree.children)


def chart_blocks(work: Parses, notation: Notation) -> list[Block]:
    if not (entries := work.chart):
        return []
    has_sums = entries[0].inside is not None
    whole = has_sums and len(work.words) <= WHOLE_CHART_WORDS
    best = _spans(work.parses[0].tree) if work.parses else set()
    spans = _leading(entries, len(entries) if whole else ENTRIES_A_WORD * len(work.words), best)
    shown = [entry for own in spans.values() for entry in own]
    workings = {entry: _working(work, entry, notation) for entry in shown}
    hidden = len(entries) - len(shown)
    notes = [f"Left out: {counted(hidden, 'less likely entry', 'less likely entries')}."] * bool(hidden)
    meaning = "Beside each label is its " + ("inside probability." if has_sums else "posterior.")
    if any(entry.posterior > 1.001 for entry in shown):
        notes.append("A posterior over 1 counts a label that unary rules repeat.")
    deep = has_sums and work.parses and any(_is_deep(tree) for tree, _ in work.grammar.rules)
    caveat = ["A posterior also counts a label within an elementary tree, which inside does not."] * bool(
        deep
    )

    def figures() -> list[Figure]:
        words = list(map(name_of, work.words))
        cells = {
            span: Cell(
                [
                    Line(
                        Answer(f"{name_of(one.label)}: {notation.number(_value(one))}"),
                        "plain" if whole else "small",
                    )
                    for one in own
                ],
                "best" if span in best else "plain",
                [line for one in own for line in workings[one]],
            )
            for span, own in spans.items()
        }
        drawn = [pyramid(words, cells)] if whole else list(bars(words, cells))
        cut = ["A bar that is cut at the right goes on below."] * (len(drawn) > 1)
        key = [("best", "span of the likeliest parse")] * bool(best) + [
            ("", note) for note in [meaning, *cut, *notes]
        ]
        return [Figure("Chart", items, key=key if items is drawn[-1] else ()) for items in drawn]

    headings = [
        "entry",
        "words",
        *["inside", "best derivation"] * has_sums,
        *["posterior"] * bool(work.parses),
    ]
    rows = [
        [
            Answer(_name(one)),
            Answer(words_of(work.words[one.start : one.end], 8)),
            *(notation.answer(value) for value in (one.inside, one.best) if value is not None),
            *[notation.answer(one.posterior)] * bool(work.parses),
        ]
        for one in shown
    ]
    lines = [line for own in workings.values() for line in own]
    return [
        Picture(figures, [Table(headings, rows, 2), *caveat, *notes], is_answer=not whole),
        *[Working(lines, folded=True)] * has_sums,
    ]


def _leading(entries: list[Entry], most: int, best: set[Span]) -> dict[Span, list[Entry]]:
    chosen = set(sorted(entries, key=lambda one: (-one.posterior, one.start - one.end))[:most])
    chosen |= {
        *{(one.start, one.end): one for one in reversed(entries) if (one.start, one.end) in best}.values()
    }
    spans: dict[Span, list[Entry]] = defaultdict(list)
    for entry in entries:
        if entry in chosen and len(own := spans[entry.start, entry.end]) < LABELS_IN_A_CELL:
            own.append(entry)
    return spans


def _spans(tree: Tree) -> set[Span]:
    starts: list[int] = []
    spans, position = set(), 0
    for part in tree.walk():
        if part is None:
            spans.add((starts.pop(), position))
        elif isinstance(part, Tree):
            starts.append(position)
        else:
            position += 1
    return spans


def _value(entry: Entry) -> Number:
    return entry.posterior if entry.inside is None else entry.inside


def _name(entry: Entry) -> str:
    return f"{name_of(entry.label)}[{entry.start},{entry.end}]"


def _working(work: Parses, entry: Entry, notation: Notation) -> list[str]:
    def line(way: Way) -> str:
        formula = " ".join([f"p({rule_of(way.piece.tree)})", *map(_name, way.parts)])
        return f"{formula} = {notation.equation([way.piece.probability, *map(_value, way.parts)], way.value)}"

    lines = list(map(line, islice(work.ways(entry), MOST_WAYS + 1)))
    if len(lines) < 2:
        return [f"{_name(entry)}: {lines[0] if lines else f'posterior {notation.equals(entry.posterior)}'}"]
    lines[MOST_WAYS:] = ["and more, none greater"] * (len(lines) > MOST_WAYS)
    return [
        f"{_name(entry)}: the sum of",
        *(f"    {text}" for text in [*lines, notation.equals(_value(entry))]),
    ]
