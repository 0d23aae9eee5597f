"""Likelihoods and state probabilities of a batch, by scaled sweeps."""

import math
from typing import NamedTuple

import numpy as np

from likeliest._arrays import Floats, aligned_zeros
from likeliest.hmm.abreast import sweep_abreast, tracks_for
from likeliest.hmm.layout import NO_TABLE, Chain, Scores
from likeliest.hmm.observations import Steps
from likeliest.hmm.sweep import BOTTOM, KEEP, SMOOTH, SUM, TOP, Pass, advance
from likeliest.hmm.windows import over_sequences, step_cost, windows


class Sweeps(NamedTuple):
    """A chain of probabilities in both directions, with what `Pass` needs and the cost of a step."""

    forward: Chain
    backward: Chain
    scores: Scores
    floor: float
    cost: float


def sweeps_of(forward: Chain, backward: Chain, scores: Scores) -> Sweeps:
    def least(*arrays: Floats) -> float:
        return min(float(array.min(where=array > 0, initial=1)) for array in arrays)

    drop = math.log2(least(forward.start, forward.tiles, forward.end)) + math.log2(least(scores.values))
    return Sweeps(forward, backward, scores, 2.0 ** min(BOTTOM - drop, 1000), step_cost(forward, scores))


def sum_paths(sweeps: Sweeps, steps: Steps, mode: int) -> tuple[Floats, Floats]:
    """Each sequence's log likelihood, and a table of flat steps by padded states.

    The table holds P(state | past) for FILTER and P(state | everything) for SMOOTH. It is empty for SUM.
    An empty sequence gets 0, and one that needs log space NaN.
    """
    states, totals = len(sweeps.forward.start), np.zeros(len(steps.offsets) - 1)
    table = NO_TABLE if mode == SUM else aligned_zeros(len(steps.rows) * states).reshape(-1, states)
    if sweeps.floor > 2.0**TOP:
        return np.where(np.diff(steps.offsets), np.nan, 0), table
    passes = [Pass(sweeps.forward, sweeps.scores, sweeps.floor, KEEP if mode == SMOOTH else mode, table)]
    if mode == SMOOTH:
        passes.append(Pass(sweeps.backward, sweeps.scores, sweeps.floor, SMOOTH, table))

    def work(part: Steps, span: slice) -> None:
        tracks, values, scale = tracks_for(passes[0], part.offsets), aligned_zeros(2 * states), 0
        for sweep in passes:
            if tracks is not None:
                sweep_abreast(sweep, part, tracks, sweeps.cost, totals[span])
                continue
            for window in windows(part.offsets, sweeps.cost):
                scale = advance(sweep, part, window, values, scale, totals[span], None)

    over_sequences(work, steps, sweeps.cost)
    return totals, table
