"""How high each thing of a layered graph stands. A run that does not branch is a lane, and is drawn level."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import combinations
from random import Random

_GAP = 10
_STARTS, _ROUNDS = 12, 10


def heights_of(
    layers: Mapping[Hashable, int],
    sizes: Mapping[Hashable, float],
    links: Sequence[tuple[Hashable, Hashable]],
) -> dict[Hashable, float]:
    """Of several layouts, that with the fewest crossings, and then the shortest links."""
    lanes, random = _Lanes(layers, sizes, links), Random(0)
    ys = min((ys for _ in range(_STARTS) for ys in lanes.relaxed(random)), key=lanes.cost)
    return {key: ys[lane] for key, lane in lanes.lane_of.items()}


class _Lanes:
    def __init__(
        self,
        layers: Mapping[Hashable, int],
        sizes: Mapping[Hashable, float],
        links: Sequence[tuple[Hashable, Hashable]],
    ) -> None:
        links = [(a, b) if layers[a] < layers[b] else (b, a) for a, b in links]
        leaving, entering = Counter(a for a, _ in links), Counter(b for _, b in links)
        before = {b: a for a, b in links if leaving[a] == entering[b] == 1}
        self.lane_of: dict[Hashable, int] = {}
        self.room: list[
            list[tuple[int, float]]
        ] = []  # The layers that a lane crosses, and half its height there.
        for key in sorted(layers, key=layers.__getitem__):
            if key not in before:
                self.room.append([])
            self.lane_of[key] = self.lane_of[before[key]] if key in before else len(self.room) - 1
            self.room[self.lane_of[key]].append((layers[key], (sizes[key] + _GAP) / 2))
        self.touching: list[list[int]] = [[] for _ in self.room]
        self.gaps: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for first, second in links:
            a, b = self.lane_of[first], self.lane_of[second]
            self.gaps[layers[first]].append((a, b))
            if a != b:
                self.touching[a].append(b)
                self.touching[b].append(a)

    def cost(self, ys: list[float]) -> tuple[int, float]:
        pairs = (pair for links in self.gaps.values() for pair in combinations(links, 2))
        crossings = sum((ys[a] - ys[c]) * (ys[b] - ys[d]) < 0 for (a, b), (c, d) in pairs)
        return crossings, sum((ys[a] - ys[b]) ** 2 for links in self.gaps.values() for a, b in links)

    def relaxed(self, random: Random) -> Iterator[list[float]]:
        """From a depth-first order, each lane moves towards those it touches, again and again."""
        order: dict[int, None] = {}
        waiting = list(range(len(self.room)))[::-1]
        while waiting:
            if (lane := waiting.pop()) not in order:
                order[lane] = None
                waiting += sorted((n for n in self.touching[lane] if n > lane), key=lambda _: random.random())
        ys = self._parted(list(order), [0.0] * len(order))
        for round in range(_ROUNDS):
            wanted = [
                (y + sum(ys[n] for n in others)) / (1 + len(others))
                for y, others in zip(ys, self.touching, strict=True)
            ]
            # The first rounds only settle the order that was given.
            order = dict.fromkeys(sorted(order, key=wanted.__getitem__)) if round >= _ROUNDS // 2 else order
            yield (ys := self._parted(list(order), wanted))

    def _parted(self, order: list[int], wanted: list[float]) -> list[float]:
        """Halfway between pushing lanes down, and pushing them up, until none overlap."""
        ys = [0.0] * len(order)
        for sign in (1, -1):
            reached: dict[int, float] = defaultdict(lambda: -math.inf)
            for lane in order[::sign]:
                y = max(sign * wanted[lane], *(reached[layer] + half for layer, half in self.room[lane]))
                reached.update((layer, y + half) for layer, half in self.room[lane])
                ys[lane] += sign * y / 2
        return ys
