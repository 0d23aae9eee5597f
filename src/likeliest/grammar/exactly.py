"""Charts and trees as hypergraphs of fractions, for the exact engine."""

from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

from likeliest import limits
from likeliest.exact import Edge, Hypergraph
from likeliest.grammar.automaton import LEXICAL, UNARY, fraction_of
from likeliest.grammar.budget import Exhausted
from likeliest.grammar.chart import A_WORD, Chart, Item
from likeliest.grammar.inside import BEST
from likeliest.grammar.parser import Task
from likeliest.grammar.words import NO_RULE, Tags
from likeliest.lattice.results import content_of
from likeliest.trees import Tree

if TYPE_CHECKING:
    from likeliest.grammar import Grammar
    from likeliest.lattice import Lattice


class ChartItem(NamedTuple):
    """A node of `chart_of`. `label` is None for the rest of a long rule, and for a word among other children.

    `is_inner` marks a node inside a rule, as opposed to one at which a rule starts.
    """

    start: int
    end: int
    label: str | None
    state: int
    is_inner: bool


def _reading_weight(task: Task, reading: int) -> Fraction:
    automaton, rule, weight = (
        task.parser.automaton,
        task.readings.rule.item(reading),
        task.readings.weight.item(reading),
    )
    if rule == NO_RULE:
        return fraction_of(weight)
    return automaton.fraction(rule) * fraction_of(weight - automaton.rules.weight.item(rule))


def chart_of(task: Task, most_edges: int, every_item: bool = False) -> Hypergraph:
    """The items that some parse uses, or else all of them. An edge from a word has that word as its label."""
    automaton, tables = task.parser.automaton, task.parser.tables
    chart = Chart(tables, task.readings, task.graph.size, BEST)

    def named(item: Item) -> ChartItem:
        return ChartItem(
            item[0], item[1], automaton.state_labels[item[2]], item[2], item[2] >= tables.symbol_count
        )

    items = [item for item, _ in chart.items()] if every_item else [chart.root]
    seen, edges = set(items), list[Edge]()
    for item in items:
        if len(edges) > most_edges:
            raise Exhausted(f"the chart has more than the limit of {most_edges:,} edges", "give fewer words")
        ways = chart.ways(item)
        for rule, split in zip(ways.rule.tolist(), ways.split.tolist(), strict=True):
            if split == A_WORD:
                word = task.graph.arcs[task.readings.arc.item(rule)].word
                edges.append(Edge(named(item), (), _reading_weight(task, rule), word))
                continue
            children = chart.children(item, rule, split)
            edges.append(
                Edge(
                    named(item),
                    tuple(map(named, children)),
                    automaton.fraction(tables.downward.rule.item(rule)),
                )
            )
            items += set(children) - seen
            seen.update(children)
    return Hypergraph(edges, named(chart.root))


def derivations_of(task: Task, tree: Tree) -> Hypergraph:
    """Like `chart_of`, with only the derivations of one tree. A node is a `ChartItem` and a number, which
    tells apart the nodes of a unary chain."""
    automaton, scorer = task.parser.automaton, task.parser.scorer
    if (skeleton := scorer.skeleton(tree)) is None:
        return Hypergraph([], None)
    spans: list[tuple[int, int]] = []
    for left, right in zip(skeleton.left.tolist(), skeleton.right.tolist(), strict=True):
        spans.append(
            (left, left + 1)
            if right == LEXICAL
            else (spans[left][0], spans[left if right == UNARY else right][1])
        )

    def named(node: int, state: int) -> tuple[ChartItem, int]:
        return ChartItem(
            *spans[node], automaton.state_labels[state], state, state >= len(automaton.labels)
        ), node

    edges = [
        Edge(named(*head), tuple(named(*tail) for tail in tails), automaton.fraction(rule))
        if tails
        else Edge(named(*head), (), _reading_weight(task, rule), task.graph.arcs[spans[head[0]][0]].word)
        for head, tails, rule in scorer.edges(skeleton, task.readings)
    ]
    return Hypergraph(edges, named(len(spans) - 1, automaton.start))


def exact_chart(
    grammar: "Grammar", words: Sequence[str], every_item: bool = False, tags: Tags | None = None
) -> Hypergraph:
    return chart_of(grammar._input(words, tags).task(summing=True), limits.EXACT_EDGES, every_item)


def exact_derivations(grammar: "Grammar", tree: Tree, tags: Tags | None = None) -> Hypergraph:
    return derivations_of(grammar._input(tree.words, tags).task(summing=True), tree)


def path_weight(lattice: "Lattice", words: Sequence[str]) -> Fraction:
    """The weight of all paths that spell these words."""
    content = content_of(lattice)
    graph, edges = content.graph, [Edge((0, 0), (), Fraction(1))]
    spoken: dict[int, set[int]] = {0: {0}}
    columns = graph.source, graph.target, graph.label, content.log_weights
    for source, target, label, weight in zip(*(column.tolist() for column in columns), strict=True):
        for count in spoken.get(source, ()):
            if label < 0 or (count < len(words) and words[count] == content.words[label]):
                spoken.setdefault(target, set()).add(count + (label >= 0))
                edges.append(Edge((target, count + (label >= 0)), ((source, count),), fraction_of(weight)))
    return Hypergraph(edges, (graph.node_count - 1, len(words))).total
