"""Why an input has no parse."""

import numpy as np

from likeliest import limits
from likeliest.errors import NoPathError, quoted
from likeliest.grammar.chart import Chart
from likeliest.grammar.graph import WordGraph
from likeliest.grammar.inside import BASE, HIGH, LOW, NEVER, STATE
from likeliest.grammar.words import Tags


def no_parse(chart: Chart, graph: WordGraph, tags: Tags | None) -> NoPathError:
    """Names a word that blocks every path, or else the place where the last analysis stops."""
    arcs, known, reached = graph.arcs, set(chart.readings.arc.tolist()), {0}
    reached.update(arc.target for i, arc in enumerate(arcs) if arc.source in reached and i in known)
    is_blocked = graph.size not in reached
    if not is_blocked and graph.size > limits.PARSED_WORDS:  # Finding the place would take minutes.
        return NoPathError("no path of the lattice has a parse")
    position = max(reached) if is_blocked else _viable_prefix(chart)
    if position == graph.size:
        return NoPathError("there is no parse: the input ends before any tree is complete", position)
    word = quoted(next(arc.word for arc in arcs if arc.source == position))
    if not is_blocked:
        return NoPathError(
            f"there is no parse: every analysis stops at {word}, position {position}", position
        )
    tag = f" with the tag {quoted(tags[position])}" if tags and tags[position] is not None else ""
    return NoPathError(f"the grammar lacks the word {word}{tag}, at position {position}", position)


def _viable_prefix(chart: Chart) -> int:
    """The last node up to which the input can begin a sentence, by Earley's predictions over the chart."""
    rules, cells, count = chart.tables.downward, chart.cells, chart.tables.state_count
    wanted, last = np.zeros((chart.size + 1, count), bool), 0
    wanted[0, chart.root[2]] = True
    for node in range(chart.size + 1):
        rows = cells.rows[cells.column[node] : cells.column[node + 1]]
        for start in np.flatnonzero(wanted[:node].any(axis=1)).tolist():
            spanning, found = rows[(rows[:, LOW] <= start) & (start < rows[:, HIGH])], np.zeros(count, bool)
            found[spanning[:, STATE]] = cells.values[spanning[:, BASE] + start] > NEVER
            if (found & wanted[start]).any():
                last, begun = node, wanted[start, rules.parent] & found[rules.left] & (rules.right >= 0)
                wanted[node, rules.right[begun]] = True
        while (corners := wanted[node, rules.parent] & ~wanted[node, rules.left]).any():
            wanted[node, rules.left[corners]] = True
    return last
