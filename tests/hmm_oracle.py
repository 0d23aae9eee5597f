"""Random small HMMs, and their answers by enumerating every state sequence in exact fractions."""

import math
import random
from fractions import Fraction
from itertools import pairwise, product
from typing import NamedTuple

from likeliest import HMM


def log(fraction):
    fraction = Fraction(fraction)
    return math.log(fraction.numerator) - math.log(fraction.denominator) if fraction else -math.inf


class Oracle(NamedTuple):
    start: list
    transitions: list
    emissions: list
    end: list | None

    def model(self):
        return HMM(*self)

    def chain(self, path, ending=True):
        steps = math.prod(self.transitions[i][j] for i, j in pairwise(path))
        return self.start[path[0]] * steps * (self.end[path[-1]] if self.end and ending else 1)

    def joint(self, observations, path, ending=True):
        emitted = math.prod(self.emissions[i][x] for i, x in zip(path, observations, strict=True))
        return emitted and emitted * self.chain(path, ending)

    def all_paths(self, length):
        return product(range(len(self.start)), repeat=length)

    def paths(self, observations, ending=True):
        """The possible paths, with their joint probabilities."""
        joints = {path: self.joint(observations, path, ending) for path in self.all_paths(len(observations))}
        return {path: joint for path, joint in joints.items() if joint}

    def marginal(self, paths, step, combine=sum):
        states = range(len(self.start))
        return [combine([0, *(p for path, p in paths.items() if path[step] == state)]) for state in states]


def random_case(seed):
    """An oracle and observations. Sizes cover every block width, with and without padding and zeros."""
    rng = random.Random(seed)
    states, longest = rng.choice([(1, 4), (2, 6), (3, 5), (4, 4), (5, 3), (8, 3), (9, 3), (19, 2)])
    symbols, zeros, has_end = rng.randint(1, 4), rng.choice([0, 0.3, 0.7]), rng.random() < 0.4

    def row(size):
        weights = [0 if rng.random() < zeros else rng.randint(1, 5) for _ in range(size)]
        weights[rng.randrange(size)] += not any(weights)
        return [Fraction(weight, sum(weights)) for weight in weights]

    leaving = [row(states + has_end) for _ in range(states)]
    end = [cells.pop() for cells in leaving] if has_end else None
    if not has_end and rng.random() < 0.2:
        leaving[0] = [0] * states
    oracle = Oracle(row(states), leaving, [row(symbols) for _ in range(states)], end)
    return oracle, [rng.randrange(symbols) for _ in range(rng.randint(1, longest))]
