"""What is shown of a grammar, and of its work on a sentence or a lattice."""

from itertools import accumulate
from typing import TYPE_CHECKING, Any

from likeliest.exact.numbers import from_log, product, quotient
from likeliest.explain.chart import chart_blocks, rule_of
from likeliest.explain.drawing.document import Block, Document, Picture, Section, Table, Working
from likeliest.explain.drawing.lettering import Answer
from likeliest.explain.drawing.page import fragment_of
from likeliest.explain.explanation import Explanation
from likeliest.explain.notation import Notation, counted, words_of
from likeliest.explain.trees import outline, row_of_trees
from likeliest.grammar.worked import HIDDEN, Analysis, Derived, Parses

if TYPE_CHECKING:
    from likeliest.grammar import Grammar

MOST_RULES = 60
MOST_PIECES = 24  # Derivations after the first are drawn while they have no more than this in all.


def explain(grammar: "Grammar", source: Any, time_limit: float | None, **options: Any) -> Explanation:
    return Explanation(Parses(grammar, source, time_limit), _document, **options)


def summary_html(grammar: "Grammar") -> str:
    """For a notebook."""
    section = Section("rules", "Rules", lambda: _rules(grammar, Notation()))
    return fragment_of(Document(repr(grammar).strip("<>"), [section]))


def _rules(grammar: "Grammar", notation: Notation) -> list[Block]:
    if grammar.is_learned:
        return []
    rows = [[rule_of(tree), notation.number(probability)] for tree, probability in grammar.rules[:MOST_RULES]]
    hidden = len(grammar.rules) - len(rows)
    return [
        Table(["rule", "probability"], rows),
        *[f"Left out: {counted(hidden, 'more rule')}."] * bool(hidden),
    ]


def _document(work: Parses, notation: Notation) -> Document:
    sections = [
        Section("answer", "Answer", lambda: _answer(work, notation)),
        Section("tree", "Tree", lambda: _trees(work, notation) if work.parses else []),
        Section("chart", "Chart", lambda: chart_blocks(work, notation)),
        Section(
            "derivations",
            "Derivations",
            lambda: [block for pair in _compared(work) for block in _sum(*pair, notation)],
        ),
        Section("parses", "Leading parses", lambda: _ranked(work, notation) if len(work.parses) > 1 else []),
        Section("rules", "Rules", lambda: _rules(work.grammar, notation), given=True),
    ]
    return Document(words_of(work.words, 20), sections)


def _compared(work: Parses) -> list[tuple[Analysis, tuple[str, str]]]:
    """The likeliest parse, and the parse of the best derivation if that is another; with role and name."""
    compared = [(parse, ("best", "The likeliest parse")) for parse in work.parses[:1]]
    if (rival := work.best_derivation) and rival is not work.parses[0]:
        compared.append((rival, ("rival", "The parse of the best derivation")))
    return compared


def _answer(work: Parses, notation: Notation) -> list[Block]:
    if not work.search:
        return [Table((), [["Likeliest parse", Answer(f"None: {work.failure}")]], 2)]
    best, *rivals = (parse for parse, _ in _compared(work))
    rows = [
        ["Likeliest parse", Answer(best.tree)],
        ["P(parse)", notation.with_decimal(best.probability)],
        ["P(words)", notation.with_decimal(total := product(work.total, best.lattice_weight))],
        ["P(parse given words)", notation.with_decimal(quotient(best.probability, total))],
    ]
    notes = []
    if tied := [parse for parse in work.parses[1:] if parse.probability == best.probability]:
        notes = [f"Another parse ties with it: {tied[0].tree}"]
    elif rivals:
        notes = ["Another parse has the best derivation, but this one's derivations weigh more together."]
    if not work.search.proved:
        most = notation.number(from_log(work.search.upper_bound)) if work.search.upper_bound < 1e6 else "1"
        notes = [f"The search stopped before it proved its answer. No parse's probability is over {most}."]
    return [Table((), rows, 2), *map(Answer, notes)]


def _trees(work: Parses, notation: Notation) -> list[Block]:
    trees = [
        (parse.tree, role, f"{name}: {notation.number(parse.probability)}")
        for parse, (role, name) in _compared(work)
    ]
    text = [Working([heading, *outline(tree)]) for tree, _, heading in trees]
    return [Picture(lambda: list(row_of_trees("Tree", trees)), text, is_answer=True)]


def _sum(parse: Analysis, look: tuple[str, str], notation: Notation) -> list[Block]:
    blocks: list[Block] = [Answer(f"{look[1]} has {counted(parse.count, 'derivation')}.")]
    sizes = accumulate(len(derived.pieces) for derived in parse.derivations)
    pictured = max(sum(size <= MOST_PIECES for size in sizes), 1)
    blocks += [
        _derivation(derived, n, look[0], notation)
        for n, derived in enumerate(parse.derivations[:pictured], 1)
    ]
    terms = [derived.probability for derived in parse.derivations]
    text, hidden = " + ".join(map(notation.number, terms)), parse.count - len(terms)
    text += f" + {counted(hidden, 'more term')}" if hidden else ""
    if parse.lattice_weight != 1:
        text = f"({text}) {notation.times} {notation.number(parse.lattice_weight)} (its words in the lattice)"
    result = f" {notation.equals(parse.probability)}" if parse.count > 1 or parse.lattice_weight != 1 else ""
    if pictured < parse.count:
        blocks.append(
            Answer(f"Left out: {counted(parse.count - pictured, 'more derivation')}, none greater.")
        )
    if any(piece.tree.label == HIDDEN for derived in parse.derivations for piece in derived.pieces):
        blocks.append(f"The label {HIDDEN} stands for the rest of a long phrase, or for the start.")
    return [*blocks, Working([f"P(parse) = {text}{result}"])]


def _derivation(derived: Derived, number: int, role: str, notation: Notation) -> Picture:
    trees = [(tree, role, notation.number(probability)) for tree, probability in derived.pieces]
    factors = [piece.probability for piece in derived.pieces]
    arithmetic = (
        notation.equation(factors, derived.probability)
        if len(factors) <= 12
        else notation.number(derived.probability)
    )
    caption = f"Derivation {number}: {arithmetic}"
    text = Working([caption, *(f"    {rule_of(tree)}  [{weight}]" for tree, _, weight in trees)])
    return Picture(lambda: list(row_of_trees("Derivation", trees, caption)), [text], is_answer=True)


def _ranked(work: Parses, notation: Notation) -> list[Block]:
    rows = [
        [
            notation.answer(parse.probability),
            notation.answer(parse.top),
            Answer(f"{parse.count:,}"),
            Answer(parse.tree),
        ]
        for parse in work.parses
    ]
    return [
        "Beside the likeliest parse stand those that have the best derivations.",
        Table(["probability", "best derivation", "derivations", "parse"], rows, 4),
    ]
