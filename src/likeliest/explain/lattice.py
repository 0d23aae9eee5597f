"""What is shown of a lattice: its graph with posteriors, and its best path beside its likeliest sentence."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from likeliest.errors import NoPathError
from likeliest.exact.numbers import from_log
from likeliest.exact.readings import Reading, Readings
from likeliest.explain.drawing.document import Block, Document, Picture, Section, Table
from likeliest.explain.drawing.figure import Figure, Line
from likeliest.explain.drawing.lettering import Answer, name_of
from likeliest.explain.explanation import Explanation
from likeliest.explain.notation import Notation, words_of
from likeliest.explain.pictures.layers import Arc, layered

if TYPE_CHECKING:
    from likeliest.lattice import Lattice

FURTHER_ARCS = 24  # Beyond those of the paths that are marked.
LONGEST_PATH = 150
NO_WORD = "ε"


def explain(lattice: "Lattice", time_limit: float | None, **options: Any) -> Explanation:
    return Explanation(Readings(lattice, time_limit), _document, **options)


def draw(lattice: "Lattice", **options: Any) -> Explanation:
    return Explanation(Drawing(lattice, 0), _graph_document, **options)


def svg(lattice: "Lattice") -> str | None:
    """For a notebook, which prints a lattice that has no picture."""
    try:
        return draw(lattice).render("svg")
    except NoPathError:
        return None


class Drawing(Readings):
    """The graph alone, with no search for a sentence."""

    def to_dict(self) -> dict[str, Any]:
        return self.graph_record()


def _title(work: Readings) -> str:
    return "Lattice" if work.lattice.id is None else f"Lattice {work.lattice.id}"


def _graph_document(work: Readings, _: Notation) -> Document:
    return Document(_title(work), [Section("graph", "Graph", lambda: _graph(work, []))])


def _document(work: Readings, _: Notation) -> Document:
    def graph() -> list[Block]:
        differs = work.best_sentence.words != work.best_path.words
        return _graph(work, [route.arcs for route in work.best_sentence.paths] if differs else [])

    sections = [
        Section("answer", "Answer", lambda: _answer(work)),
        Section("graph", "Graph", graph),
        Section("paths", "The paths of each sentence", lambda: _paths(work)),
    ]
    return Document(_title(work), sections)


def _number(log: float) -> Answer:
    return Notation(decimals=True).answer(from_log(log))


def _weights(work: Readings, log: float) -> list[str]:
    return [Answer(f"{log:.4f}"), _number(work.share(log))]


def _answer(work: Readings) -> list[Block]:
    path, search, own = work.best_path, work.search, work.sentence_of_best_path
    rows = [
        ["Best path", Answer(words_of(path.words)), *_weights(work, path.log_probability)],
        ["  with all its sentence's paths", "", *_weights(work, own.log_probability)],
        ["Likeliest sentence", Answer(words_of(search.words)), *_weights(work, search.log_probability)],
    ]
    verdict = "The best path spells the likeliest sentence."
    if search.words != path.words:
        tie = math.isclose(search.log_probability, own.log_probability, rel_tol=1e-12, abs_tol=1e-12)
        reason = "the two tie" if tie else "this one's paths weigh more together"
        verdict = f"The best path spells another sentence, but {reason}."
    if not search.proved:
        most = _number(work.share(search.upper_bound))
        verdict = f"The search stopped before it proved its answer. No sentence's posterior is over {most}."
    return [Table(["", "words", "ln weight", "posterior"], rows, 2), Answer(verdict)]


def _paths(work: Readings) -> list[Block]:
    readings = {tuple(one.words): one for one in (work.best_sentence, work.sentence_of_best_path)}
    return [block for reading in readings.values() for block in _sum(work, reading)]


def _sum(work: Readings, reading: Reading) -> list[Block]:
    rows = [
        [
            Answer(words_of([0, *work.graph.target[route.arcs].tolist()], 24)),
            *_weights(work, route.log_probability),
        ]
        for route in reading.paths
    ]
    rest = 1 - math.fsum(math.exp(route.log_probability - reading.log_probability) for route in reading.paths)
    if rest > 1e-9:
        rows.append(
            [
                "all other paths" if rows else "too many to rank",
                *_weights(work, reading.log_probability + math.log(rest)),
            ]
        )
    rows.append(["sum", *_weights(work, reading.log_probability)])
    return [
        Answer(f"“{words_of(reading.words)}”"),
        Table(["through the nodes", "ln weight", "posterior"], rows),
    ]


def _graph(work: Readings, rivals: list[list[int]]) -> list[Block]:
    graph, best = work.graph, work.best_path.arcs
    shown = _leading(work, [best, *rivals])
    notes = []
    if hidden := len(graph.label) - len(shown):
        most = np.delete(work.posteriors, shown).max()
        notes.append(f"Left out: {hidden:,} of {len(graph.label):,} arcs, with posteriors up to {most:.2g}.")
    if len(best) > LONGEST_PATH:
        notes.append(f"The picture stops after {LONGEST_PATH} of the best path's {len(best):,} arcs.")
    if work.posteriors[shown].max(initial=0) > 1.001:
        notes.append("On a cycle, a posterior is the expected number of passes.")
    on_best, on_rival = set(best), {arc for path in rivals for arc in path}
    roles = {arc: [["plain", "rival"], ["best", "shared"]][arc in on_best][arc in on_rival] for arc in shown}
    marks = {"plain": "", "best": "best path", "rival": "likeliest sentence", "shared": "both"}
    rows = [
        [*map(str, _ends(work, arc)), _word(work, arc), Answer(marks[roles[arc]]), *_numbers(work, arc)]
        for arc in sorted(shown, key=lambda arc: _ends(work, arc))
    ]
    key = [(role, text) for role, text in marks.items() if text and role in roles.values()]
    key += [("", note) for note in ["Under each word is its arc's posterior.", *notes]]
    table = Table(["from", "to", "word", "on", "ln weight", "posterior"], rows, 4)
    return [Picture(lambda: _figures(work, roles, key), [table, *notes])]


def _ends(work: Readings, arc: int) -> tuple[int, int]:
    return work.graph.source.item(arc), work.graph.target.item(arc)


def _word(work: Readings, arc: int) -> str:
    label = work.graph.label[arc]
    return NO_WORD if label < 0 else name_of(work.content.words[label])


def _numbers(work: Readings, arc: int) -> tuple[str, Answer]:
    return f"{work.content.log_weights[arc]:.4f}", Answer(f"{work.posteriors[arc]:.3g}")


def _figures(work: Readings, roles: dict[int, str], key: Sequence[tuple[str, str]]) -> list[Figure]:
    graph, times, arcs = work.graph, work.content.times, []
    for arc, role in roles.items():
        (source, target), word, (weight, posterior) = _ends(work, arc), _word(work, arc), _numbers(work, arc)
        when = "" if times is None else f", {times[source]:.2f} s to {times[target]:.2f} s"
        scales = work.lattice.scales
        parts = f"{scales.acoustic_scale:g} × {graph.acoustic[arc]:.4f} (acoustic)"
        parts += f" + {scales.lm_scale:g} × {graph.language[arc]:.4f} (language)"
        parts += (
            f" - {scales.word_penalty:g} (word penalty)"
            if scales.word_penalty and graph.label[arc] >= 0
            else ""
        )
        note = [
            f"{word}: from node {source} to node {target}{when}",
            f"ln weight = {parts} = {weight}",
            f"posterior = {posterior}",
        ]
        arcs.append(Arc(source, target, [Line(word), Line(posterior, "small")], role, note))
    drawn = list(
        layered(arcs, {node: str(node) for node in sorted({0, *(node for arc in arcs for node in arc[:2])})})
    )
    return [Figure(_title(work), items, "LR", key if items is drawn[-1] else ()) for items in drawn]


def _leading(work: Readings, paths: list[list[int]]) -> list[int]:
    """These paths, then the arcs of greatest posterior, each joined to the rest by the likeliest arcs."""
    graph, posteriors = work.graph, work.posteriors
    last = graph.target[paths[0][LONGEST_PATH - 1]] if len(paths[0]) > LONGEST_PATH else graph.node_count
    shown = dict.fromkeys(
        arc for path in paths for arc in path[: 2 * LONGEST_PATH] if graph.target[arc] <= last
    )
    nodes, most = {0, *graph.target[list(shown)].tolist()}, len(shown) + FURTHER_ARCS
    near = np.flatnonzero(graph.target <= last)
    for arc in near[np.argsort(-posteriors[near], kind="stable")[: 4 * most]].tolist():
        detour = [arc]
        while (node := graph.source.item(detour[0])) not in nodes and len(detour) <= FURTHER_ARCS:
            arriving = np.flatnonzero(graph.target == node)
            detour.insert(0, arriving.item(posteriors[arriving].argmax()))
        while (
            (node := graph.target.item(detour[-1])) not in nodes
            and len(detour) <= FURTHER_ARCS
            and len(work.leaving[node])
        ):
            detour.append(work.leaving[node].item(0))
        if len(shown.keys() | detour) <= most:
            shown |= dict.fromkeys(detour)
            nodes |= set(graph.target[detour].tolist())
    return list(range(len(posteriors))) if len(posteriors) <= most else list(shown)
