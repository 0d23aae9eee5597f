"""What is shown of an HMM, and of its work on a sequence."""

from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from likeliest.exact.numbers import quotient
from likeliest.exact.sequences import trellis_of
from likeliest.exact.trellis import Trellis
from likeliest.exact.weights import Weights
from likeliest.explain.cells import START, Cells, formula_of, zeros_of
from likeliest.explain.drawing.document import Block, Document, Picture, Section, Table, Working
from likeliest.explain.drawing.lettering import Answer, name_of
from likeliest.explain.explanation import Explanation
from likeliest.explain.notation import MOST_WORDS, Notation, counted, words_of
from likeliest.explain.parameters import ModelView
from likeliest.explain.pictures.plot import posterior_figure
from likeliest.explain.pictures.trellis import trellis_figures

if TYPE_CHECKING:
    from likeliest.hmm import HMM

MOST_LISTED = 12

_TRELLISES = {
    "viterbi": (
        "Viterbi trellis",
        "the probability of the best path to its state, with the observations so far",
    ),
    "forward": (
        "Forward trellis",
        "the probability of its state and the observations so far, over all paths",
    ),
    "backward": ("Backward trellis", "the probability of all that follows, given its state"),
}


def explain(hmm: "HMM", observations: Any, states: Any = None, **options: Any) -> Explanation:
    return Explanation(trellis_of(hmm, observations, states), _sequence_document, **options)


def draw(hmm: "HMM", observations: Any = None, **options: Any) -> Explanation:
    if observations is None:
        return Explanation(ModelView(Weights(hmm)), _model_document, **options)
    from likeliest.explain.posteriors import plot

    return plot(hmm, observations, **options)


def _model_document(view: ModelView, notation: Notation) -> Document:
    return Document(
        f"Hidden Markov model of {counted(len(view.weights.states), 'state')}", view.sections(notation)
    )


def _sequence_document(trellis: Trellis, notation: Notation) -> Document:
    states = trellis.given_states or trellis.path
    symbols = list(dict.fromkeys(trellis.symbols))
    leading = list(
        dict.fromkeys(states or [state for symbol in symbols for state in trellis.weights.emitting(symbol)])
    )
    sections = [
        Section(
            "answer",
            "Answer",
            lambda: _answer(trellis, notation) if trellis.total else _no_path(trellis, notation),
        ),
        trellis_section(trellis, "viterbi", notation),
        Section("joint", "Joint probability", lambda: _joint(trellis, notation)),
        trellis_section(trellis, "forward", notation),
        trellis_section(trellis, "backward", notation),
        Section("posteriors", "Posteriors", lambda: _posteriors(trellis, notation) if trellis.total else []),
        Section("paths", "Leading paths", lambda: _ranked(trellis, notation) if trellis.total else []),
        *ModelView(trellis.weights, leading, symbols).sections(notation),
    ]
    return Document(words_of(trellis.observations, 20), sections)


def _answer(trellis: Trellis, notation: Notation) -> list[Block]:
    best = trellis.best
    paths = [Answer(words_of(path)) for path in best.all[:MOST_LISTED]]
    if best.ties and best.ties > 1:
        paths = [Answer(f"{_count(best.ties)} paths tie:"), *paths, *[Answer("…")] * (best.ties > len(paths))]
    rows = [["Best path" if n == 0 else "", path] for n, path in enumerate(paths)] + [
        ["P(path and observations)", notation.with_decimal(best.probability)],
        ["P(observations)", notation.with_decimal(trellis.total)],
        ["P(path given observations)", notation.with_decimal(quotient(best.probability, trellis.total))],
    ]
    rounding = [
        "This is too much to work in exact fractions, so the numbers are rounded and ties are not counted."
    ]
    return [Table((), rows, 2), *([] if trellis.exact else rounding)]


def _count(count: int) -> str:
    return f"{count:,}" if count < 10**15 else f"About {Notation(decimals=True).number(Fraction(count))}"


def _no_path(trellis: Trellis, notation: Notation) -> list[Block]:
    cells, ends, lines = Cells(trellis, "viterbi", notation), trellis.last_dead_ends, []
    for position, state, zeros in ends[:MOST_LISTED]:
        lines.append(f"Paths end at {cells.name(position - 1, state) if position else START}, because")
        for kind in ("transition", "emission"):
            if factors := [factor for factor in zeros if factor.kind == kind]:
                lines.append(f"    {zeros_of(factors)}")
    lines += [f"Left out: {counted(len(ends) - MOST_LISTED, 'more dead end')}."] * (len(ends) > MOST_LISTED)
    rows = [["Best path", Answer(f"None: {trellis.failure}")], ["P(observations)", Answer("0")]]
    return [Table((), rows, 2), Working(lines)]


def trellis_section(trellis: Trellis, table: str, notation: Notation, label: str = "") -> Section:
    title, meaning = _TRELLISES[table]
    title += f": {name_of(label)}" if label else ""

    def blocks() -> list[Block]:
        cells = Cells(trellis, table, notation)
        picture = Picture(lambda: trellis_figures(cells, title), [_grid(cells), *cells.left_out()])
        return [f"A cell is {meaning}.", picture, Working(list(cells.all_working()), folded=True)]

    return Section(f"{label} {table}".lstrip(), title, blocks)


def _grid(cells: Cells) -> Table:
    """States down the side or, if only the leading ones are shown, observations down the side."""
    trellis = cells.trellis

    def text(position: int, state: Any) -> str:
        value, pointers = cells.notation.number(cells.value(position, state)), cells.pointers(position, state)
        return value + (f" <- {cells.names(position - 1, pointers, ', ')}" if pointers and position else "")

    words = {t: f"{t + 1} {name_of(trellis.observations[t])}" for t in cells.positions}
    if cells.whole:
        rows = [[name_of(state), *(Answer(text(t, state)) for t in words)] for state in trellis.states]
        return Table(["", *words.values()], rows)
    rows = [
        [words[t] * (n == 0), name_of(state), Answer(text(t, state))]
        for t in words
        for n, state in enumerate(cells.rows(t))
    ]
    return Table(["observation", "state", "value"], rows, 3)


def _joint(trellis: Trellis, notation: Notation) -> list[Block]:
    if not trellis.joint:
        return []
    states, factors, value = trellis.joint
    chances = [factor.probability for factor in factors]
    more = f" … ({len(factors):,} factors)" * (len(factors) > 2 * MOST_WORDS + 1)
    lines = [
        f"P({words_of(states)}, {words_of(trellis.observations)})",
        f"    = {' '.join(map(formula_of, factors[: 2 * MOST_WORDS + 1]))}{more}",
        f"    = {notation.product(chances[: 2 * MOST_WORDS + 1])}{more}",
        f"    {notation.equals(value)}",
    ]
    if trellis.total:
        ratio = f"({notation.number(value)}) / ({notation.number(trellis.total)})"
        lines.append(
            f"P(these states | observations) = {ratio} {notation.equals(quotient(value, trellis.total))}"
        )
    return [Working(lines, question=lines[0] if trellis.given_states else "")]


def _posteriors(trellis: Trellis, notation: Notation) -> list[Block]:
    cells, ids = Cells(trellis, "posteriors", notation), trellis.weights.hmm.parameters.states.ids

    def figures() -> Any:
        path = np.array([ids[state] for state in trellis.path])
        return [posterior_figure(trellis.states, trellis.posterior_array(), path, trellis.observations)]

    meaning = f"P(state at a step | observations) = forward {notation.times} backward / P(observations)."
    table: list[Block] = [_grid(cells), *cells.left_out()]
    if trellis.length > MOST_LISTED:
        return [meaning, Picture(figures, table)]
    lines = [
        _posterior(cells, t, state)
        for t in cells.positions
        for state in cells.rows(t)
        if cells.value(t, state)
    ]
    return [meaning, *table, Working(lines, folded=True)]


def _posterior(cells: Cells, position: int, state: Any) -> str:
    trellis, notation = cells.trellis, cells.notation
    both = notation.product(trellis.cell(table, position, state) for table in ("forward", "backward"))
    ratio = f"({both}) / ({notation.number(trellis.total)})"
    return f"{cells.name(position, state)}: {ratio} {notation.equals(cells.value(position, state))}"


def _ranked(trellis: Trellis, notation: Notation) -> list[Block]:
    rows = [
        [Answer(words_of(path, 20)), notation.answer(value), notation.answer(quotient(value, trellis.total))]
        for path, value in trellis.ranked
    ]
    return [Table(["path", "with the observations", "given the observations"], rows)]
