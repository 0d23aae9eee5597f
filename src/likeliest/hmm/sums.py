"""Likelihoods, state probabilities and expected transitions: by scaled sweeps, or else in log space."""

import math
from typing import NamedTuple

import numpy as np

from likeliest._arrays import Array, Floats, aligned_zeros, frozen
from likeliest.hmm.abreast import sweep_abreast, tracks_for
from likeliest.hmm.evidence import Evidence, Scaled
from likeliest.hmm.layout import NO_TABLE, Chain, Scores, dense_scores, padded, places_in_tiles, typed
from likeliest.hmm.logspace import ARRIVALS, LogPass, log_sweep
from likeliest.hmm.markov import Logs, Markov
from likeliest.hmm.steps import Steps, steps_of
from likeliest.hmm.sweep import BOTTOM, FILTER, KEEP, SMOOTH, SUM, TOP, Pass, advance
from likeliest.hmm.windows import over_sequences, windows


class Sums(NamedTuple):
    """Each sequence's log likelihood, flat steps by padded states, and the expected uses of each arc."""

    totals: Floats
    table: Floats
    counts: Floats | None


def sum_paths(markov: Markov, evidence: Evidence, mode: int, counting: bool = False) -> Sums:
    """The table holds P(state | past) for FILTER and P(state | everything) for SMOOTH, and is empty for SUM.

    FILTER leaves out the end. An empty sequence gets 0. `counting` goes with SMOOTH.
    """
    offsets = evidence.offsets
    table = NO_TABLE if mode == SUM else aligned_zeros(offsets[-1], markov.lanes)
    counts = np.zeros(len(markov.transitions.values)) if counting else None
    sums = Sums(np.zeros(len(offsets) - 1), table, counts)
    if markov.is_sparse(evidence.filled) or not _by_scaling(
        markov, evidence.scaled(markov, mode != FILTER), mode, sums
    ):
        sums.totals[offsets[1:] > offsets[:-1]] = np.nan
    if (left := np.isnan(sums.totals)).any():
        _in_log_space(markov, evidence, mode, left, sums)
    return sums


def _by_scaling(markov: Markov, scaled: Scaled, mode: int, sums: Sums) -> bool:
    """Leaves NaN for each sequence that needs log space, or returns False if all do."""
    folded = scaled.shifts is not None
    floor = BOTTOM - math.log2(markov.least[0] if folded else min(markov.least)) - math.log2(scaled.least)
    if floor > TOP:
        return False

    def bare(chain: Chain) -> Chain:
        if not folded and mode != FILTER:
            return chain
        ones = frozen(padded(np.ones(markov.states), 0))
        return chain._replace(start=ones if folded else chain.start, end=ones)

    passes = [
        Pass(
            bare(markov.forward),
            scaled.scores,
            2.0**floor,
            KEEP if mode == SMOOTH else mode,
            sums.table,
            NO_TABLE,
        )
    ]
    if mode == SMOOTH:
        tiles = (
            NO_TABLE
            if sums.counts is None
            else aligned_zeros(markov.blocks**2, len(markov.forward.width) ** 2)
        )
        passes.append(passes[0]._replace(chain=bare(markov.backward), mode=SMOOTH, counts=tiles))
    if scaled.shifts is not None:
        sums.totals[np.isnan(scaled.shifts)] = np.nan
    cost = markov.tile_cost(scaled.scores.filled)
    if sums.counts is None:
        over_sequences(lambda part, span: _sweep(passes, part, sums.totals[span], cost), scaled.steps, cost)
    else:
        _count(passes, scaled.steps, sums.totals, cost)
        arcs = markov.transitions
        sums.counts[:] = tiles.take(places_in_tiles(markov.states, arcs.columns, arcs.rows)) * arcs.values
    if scaled.shifts is not None:
        sums.totals[:] += scaled.shifts
    return True


def _sweep(passes: list[Pass], steps: Steps, totals: Floats, cost: float) -> None:
    tracks, values, scale = (
        tracks_for(passes[0], steps.offsets),
        aligned_zeros(3 * len(passes[0].chain.start)),
        0,
    )
    for sweep in passes:
        if tracks is not None:
            sweep_abreast(sweep, steps, tracks, cost, totals)
            continue
        for window in windows(steps.offsets.item(0), steps.offsets.item(-1), cost):
            scale = typed(advance, sweep.chain.width)(sweep, steps, window, values, scale, totals, None)


def _count(passes: list[Pass], steps: Steps, totals: Floats, cost: float) -> None:
    """A sequence that is given up on the way back has been counted in part, so count again without it."""
    _sweep(passes[:1], steps, totals, cost)
    given_up = np.isnan(totals).sum()
    _sweep(passes[1:], steps, totals, 3 * cost)
    if np.isnan(totals).sum() > given_up:
        passes[1].counts[:] = 0
        _sweep(passes, steps, totals, 3 * cost)


def _in_log_space(markov: Markov, evidence: Evidence, mode: int, wanted: Array, sums: Sums) -> None:
    scores, steps = evidence.logs()
    forward = markov.log_arcs
    if mode == FILTER:
        forward = forward._replace(chain=forward.chain._replace(end=frozen(np.zeros_like(forward.chain.end))))
    log_sweep(
        _pass(forward, scores, KEEP if mode == SMOOTH else mode, sums.table),
        steps,
        wanted,
        sums.totals,
        markov.arc_cost,
    )
    if mode == SMOOTH:
        sweep = _pass(markov.log_arcs_backward, scores, SMOOTH, sums.table)
        if sums.counts is not None:
            sweep = sweep._replace(counts=aligned_zeros(*sweep.arcs.weights.shape))
        log_sweep(sweep, steps, wanted, sums.totals, 2 * markov.arc_cost)
        if sums.counts is not None:
            sums.counts[:] += sweep.counts.reshape(-1)[markov.log_arcs_backward.places]


def _pass(logs: Logs, scores: Scores, mode: int, table: Floats) -> LogPass:
    assert logs.arcs is not None
    return LogPass(logs.chain, logs.arcs, scores, mode, table, NO_TABLE)


def log_table(markov: Markov, table: Floats, backward: bool = False) -> Floats:
    """Replace one sequence's log scores by its log forward or backward weights, and leave out the padding."""
    logs = markov.log_arcs_backward if backward else markov.log_arcs
    sweep = _pass(logs, dense_scores(table), ARRIVALS if backward else KEEP, table)
    log_sweep(sweep, steps_of(np.arange(len(table))), np.ones(1, bool), np.zeros(1), markov.arc_cost)
    return table[:, : markov.states]
