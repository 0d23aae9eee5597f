"""What a model's hidden chain does when nothing is observed: its extreme paths, and random ones."""

from typing import NamedTuple

import numpy as np

from likeliest import limits
from likeliest._arrays import Floats, Integers, offsets_from
from likeliest._jit import inline, kernel
from likeliest.errors import InputError, NoPathError, checked_count
from likeliest.hmm.joint import log_joint
from likeliest.hmm.layout import NO_TABLE, dense_scores, log, padded
from likeliest.hmm.markov import Markov
from likeliest.hmm.parameters import TOLERANCE, Parameters
from likeliest.hmm.results import Outcome
from likeliest.hmm.steps import steps_of
from likeliest.hmm.sums import log_table
from likeliest.hmm.table import Table
from likeliest.hmm.viterbi import best_paths
from likeliest.hmm.windows import windows


def extreme_path(
    markov: Markov, length: int, sign: int, emissions: Table | None
) -> tuple[Integers, Integers, float]:
    """The most (`sign` 1) or least (-1) probable states that are possible, their symbols and log probability.

    With `emissions`, each state also emits its own most or least probable symbol.
    """
    symbols, scores = np.zeros(markov.states, np.int64), np.zeros(markov.states)
    for state in range(markov.states if emissions else 0):
        assert emissions is not None
        row = emissions.row(state)
        symbols[state] = np.where(row > 0, sign * row, -np.inf).argmax()
        scores[state] = sign * np.log(row[symbols[state]])
    logs = markov.logs(lambda probabilities: sign * log(probabilities), markov.is_sparse(markov.blocks))
    steps = steps_of(np.zeros(length, np.int64))
    paths = best_paths(
        logs.chain, logs.arcs, dense_scores(padded(scores[None], -np.inf)), steps, markov.arc_cost
    )
    if paths.weights[0] == -np.inf or (markov.has_end and not length):
        raise _no_such_length(length)
    return paths.states, symbols[paths.states], sign * paths.weights.item() + 0.0


def _no_such_length(length: int) -> NoPathError:
    return NoPathError(f"the model has no sequence of length {length:,}")


class _Moves(NamedTuple):
    """The arcs out of state i are `starts[i]:starts[i + 1]`. A last state, the boundary, starts and ends."""

    starts: Integers
    targets: Integers
    weights: Floats


def _moves(markov: Markov, ending: bool) -> _Moves:
    arcs, boundary = markov.transitions, markov.states
    firsts, lasts = np.flatnonzero(markov.start), np.flatnonzero(markov.end * ending)
    sources = np.concatenate([arcs.rows, lasts, np.full_like(firsts, boundary)])
    targets = np.concatenate([arcs.columns, np.full_like(lasts, boundary), firsts])
    weights, order = (
        np.concatenate([arcs.values, markov.end[lasts], markov.start[firsts]]),
        sources.argsort(kind="stable"),
    )
    return _Moves(offsets_from(np.bincount(sources)), targets[order], weights[order])


def sample_outcomes(
    parameters: Parameters, markov: Markov, count: int, length: int | None, random: np.random.Generator
) -> list[Outcome]:
    if length is None and not markov.has_end:
        raise InputError("the model has no end state, so a sample would never stop", "give a length")
    steps = checked_count(count, "count", most=limits.SAMPLED_STEPS // 10) * (
        1 if length is None else checked_count(length, "length")
    )
    checked_count(steps, "count times length", most=limits.SAMPLED_STEPS)
    states, offsets = _sample_states(markov, count, length, random)
    rows = parameters.family._sample(states, random)
    weights = log_joint(parameters, steps_of(rows, offsets), states).tolist()
    names = parameters.states.decode(states)
    observations = rows if parameters.numeric else parameters.symbols.decode(rows)
    spans = map(slice, offsets.tolist(), offsets[1:].tolist())
    return [
        Outcome(names[span], observations[span], weight) for span, weight in zip(spans, weights, strict=True)
    ]


def _sample_states(
    markov: Markov, count: int, length: int | None, random: np.random.Generator
) -> tuple[Integers, Integers]:
    """Flat states and their offsets. With a `length`, sequences are drawn given that they are that long."""
    moves = _moves(markov, ending=length is None)
    if length is None:
        return _sample_until_ends(moves, count, random)
    ahead, states, state = _chances_of_finishing(markov, length), np.empty(count * length, np.int64), 0
    for first, last in windows(0, len(states), 20 + 10 * len(moves.targets) / markov.states):
        _walk(moves, ahead, length, first, state, random.random(last - first), states[first:last])
        state = states.item(last - 1)
    return states, np.arange(count + 1) * length


def _chances_of_finishing(markov: Markov, length: int) -> Floats:
    """By step and state, the log chance that the sequence gets its length. No rows if it is sure to."""
    if not markov.has_end and (not length or (markov.transitions.sums() > 1 - TOLERANCE).all()):
        return NO_TABLE
    table = padded(np.broadcast_to(0.0, (length, markov.states)), -np.inf)
    if not length or (log_table(markov, table, backward=True)[0] + log(markov.start)).max() == -np.inf:
        raise _no_such_length(length)
    return table


def _sample_until_ends(moves: _Moves, count: int, random: np.random.Generator) -> tuple[Integers, Integers]:
    """Walk on through the boundary state, which ends one sequence and starts the next."""
    boundary = len(moves.starts) - 2
    parts, state, ended, size = [np.empty(0, np.int64)], boundary, 0, 64
    while ended < count:
        if sum(map(len, parts)) > limits.SAMPLED_STEPS:
            cause = f"the sequences have not ended within the limit of {limits.SAMPLED_STEPS:,} steps"
            raise InputError(cause, "give a length, or check that every state leads to the end")
        parts.append(part := np.empty(size, np.int64))
        _walk(moves, NO_TABLE, 0, 0, state, random.random(size), part)
        state, ended, size = part.item(-1), ended + int(np.sum(part == boundary)), min(2 * size, 2**17)
    walk = np.concatenate(parts)
    stops = np.flatnonzero(walk == boundary)[:count]
    walk = walk[: stops.max(initial=0)]
    return walk[walk != boundary], offsets_from(np.diff(stops, prepend=-1) - 1)


@kernel
def _walk(
    moves: _Moves, ahead: Floats, length: int, first: int, state: int, draws: Floats, states: Integers
) -> None:
    """Continue a walk from flat step `first`. With a `length`, it goes back to the boundary that often."""
    for n in range(len(states)):
        step = (first + n) % length if length else 1
        state = len(moves.starts) - 2 if step == 0 else state
        arcs, peak, total = range(moves.starts[state], moves.starts[state + 1]), -np.inf, 0.0
        if len(ahead):
            for arc in arcs:
                peak = max(peak, ahead[step, moves.targets[arc]])
        for arc in arcs:
            total += _chance(moves, ahead, step, arc, peak)
        remaining = draws[n] * total
        for arc in arcs:
            # Rounding can leave a remainder, which then goes to the last possible state.
            chance = _chance(moves, ahead, step, arc, peak)
            if chance > 0:
                state, remaining = moves.targets[arc], remaining - chance
                if remaining < 0:
                    break
        states[n] = state


@inline
def _chance(moves: _Moves, ahead: Floats, step: int, arc: int, peak: float) -> float:
    return float(moves.weights[arc] * (np.exp(ahead[step, moves.targets[arc]] - peak) if len(ahead) else 1.0))
