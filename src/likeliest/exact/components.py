"""Orders a graph's nodes, and solves the equations of those that lie on a cycle."""

from collections.abc import Hashable, Iterable, Mapping
from fractions import Fraction

from likeliest.errors import InputError


def components_of(needs: Mapping[Hashable, Iterable[Hashable]]) -> list[list[Hashable]]:
    """Strongly connected components, each after all that it needs (Tarjan 1972, without recursion)."""
    components: list[list[Hashable]] = []
    open_nodes: list[Hashable] = []
    lowest: dict[Hashable, float] = {}
    for root in needs:
        if root in lowest:
            continue
        lowest[root] = 0
        open_nodes.append(root)
        visits = [(root, 0, iter(needs[root]))]
        while visits:
            node, place, remaining = visits[-1]
            for other in remaining:
                if other not in lowest:
                    lowest[other] = len(open_nodes)
                    visits.append((other, len(open_nodes), iter(needs[other])))
                    open_nodes.append(other)
                    break
                if lowest[other] < lowest[node]:
                    lowest[node] = lowest[other]
            else:
                visits.pop()
                if lowest[node] < place:
                    lowest[visits[-1][0]] = min(lowest[visits[-1][0]], lowest[node])
                    continue
                components.append(open_nodes[place:])
                lowest.update(dict.fromkeys(open_nodes[place:], float("inf")))
                del open_nodes[place:]
    return components


def solve(values: dict[Hashable, Fraction], links: Iterable[tuple[Hashable, Hashable, Fraction]]) -> None:
    """Replace each value x by the solution of x[a] = x + the sum of w x[b] over the links (a, b, w)."""
    rows: dict[Hashable, dict[Hashable, Fraction]] = {node: {} for node in values}
    for node, other, weight in links:
        rows[node][other] = rows[node].get(other, 0) + weight
    for pivot, row in rows.items():
        if (loop := row.pop(pivot, Fraction(0))) >= 1:
            raise InputError(
                "a cycle has weight 1 or more, so the sum over it has no end", "lower its weights"
            )
        values[pivot] /= 1 - loop
        row.update({other: weight / (1 - loop) for other, weight in row.items()})
        for node, user in rows.items():
            if share := user.pop(pivot, None):
                values[node] += share * values[pivot]
                user.update({other: user.get(other, 0) + share * weight for other, weight in row.items()})
