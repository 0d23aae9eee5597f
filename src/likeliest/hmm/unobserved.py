"""What a model does when nothing is observed: its extreme outcomes, and random ones."""

import numpy as np

from likeliest import limits
from likeliest._arrays import Floats, Integers, frozen, offsets_from
from likeliest._jit import kernel
from likeliest.errors import InputError, NoPathError
from likeliest.hmm.inference import Inference
from likeliest.hmm.layout import chain_of, dense_scores, log
from likeliest.hmm.logspace import log_sweep
from likeliest.hmm.observations import steps_of
from likeliest.hmm.parameters import TOLERANCE
from likeliest.hmm.table import Table
from likeliest.hmm.viterbi import best_paths
from likeliest.hmm.windows import windows


def extreme_path(model: Inference, length: int, sign: int, emit: bool) -> tuple[Integers, Integers, float]:
    """The most (`sign` 1) or least (-1) probable states that are possible, their symbols and log probability.

    Each state's symbol is its own extreme, and counts only if `emit` is set.
    """

    def signed(probabilities: Floats) -> Floats:
        return np.where(probabilities > 0, sign * log(probabilities), -np.inf)

    symbols, scores = np.zeros(len(model.start), np.int64), np.zeros(len(model.start))
    for state in range(len(symbols) if emit else 0):
        row = signed(model.emissions.row(state))
        symbols[state], scores[state] = row.argmax(), row.max()
    chain = chain_of(signed(model.start), signed(model.transitions), signed(model.end), -np.inf)
    paths = best_paths(chain, dense_scores(scores[None], -np.inf), steps_of(np.zeros(length, np.int64)))
    if paths.weights[0] == -np.inf or (model.has_end and not length):
        raise _no_such_length(length)
    return paths.states, symbols[paths.states], sign * paths.weights.item() + 0.0


def _no_such_length(length: int) -> NoPathError:
    return NoPathError(f"the model has no sequence of length {length:,}")


def sample_states(
    model: Inference, count: int, length: int | None, random: np.random.Generator
) -> tuple[Integers, Integers]:
    """Flat states and their offsets. With a `length`, sequences are drawn given that they are that long."""
    moves = frozen(np.block([[model.transitions, model.end[:, None]], [model.start, 0]]))
    if length is None:
        return _sample_until_ends(moves, count, random)
    ahead = _chances_of_finishing(model, length)
    states, state = np.empty(count * length, np.int64), len(model.start)
    for first, last in windows(np.array([0, len(states)]), 20 + 2 * len(moves)):
        part = states[first:last]
        _walk(moves, ahead, length, first, state, random.random(len(part)), part)
        state = part[-1]
    return states, np.arange(count + 1) * length


def _chances_of_finishing(model: Inference, length: int) -> Floats:
    """By step and state, the log chance that the sequence gets its length. No rows if it is sure to."""
    states = len(model.start)
    if not model.has_end and (model.transitions.sum(axis=1) > 1 - TOLERANCE).all():
        return np.empty((0, states))
    table = np.empty((length, states))
    total = log_sweep(
        model.backward, dense_scores(np.zeros((1, states)), -np.inf), np.zeros(length, np.int64), table
    )
    if total == -np.inf or (model.has_end and not length):
        raise _no_such_length(length)
    return table[::-1].copy()


def _sample_until_ends(moves: Floats, count: int, random: np.random.Generator) -> tuple[Integers, Integers]:
    """Walk on through the boundary state, which ends one sequence and starts the next."""
    boundary = len(moves) - 1
    parts, state, ended, size = [np.empty(0, np.int64)], boundary, 0, 64
    while ended < count:
        if sum(map(len, parts)) > limits.SAMPLED_STEPS:
            cause = f"the sequences have not ended within the limit of {limits.SAMPLED_STEPS:,} steps"
            raise InputError(cause, "give a length, or check that every state leads to the end")
        parts.append(part := np.empty(size, np.int64))
        _walk(moves, np.empty((0, boundary)), 0, 0, state, random.random(size), part)
        state, ended, size = part[-1], ended + int(np.sum(part == boundary)), min(2 * size, 2**17)
    walk = np.concatenate(parts)
    stops = np.flatnonzero(walk == boundary)[:count]
    walk = walk[: stops.max(initial=0)]
    return walk[walk != boundary], offsets_from(np.diff(stops, prepend=-1) - 1)


@kernel
def _walk(
    moves: Floats, ahead: Floats, length: int, first: int, state: int, draws: Floats, states: Integers
) -> None:
    """Continue a walk from flat step `first`. With a `length`, it restarts that often, and only then."""
    boundary = len(moves) - 1
    choices = boundary if length else boundary + 1
    for n in range(len(states)):
        step = (first + n) % length if length else 1
        state = boundary if step == 0 else state
        peak, total = -np.inf, 0.0
        for j in range(choices if len(ahead) else 0):
            peak = max(peak, ahead[step, j] if moves[state, j] > 0 else -np.inf)
        for j in range(choices):
            total += (
                moves[state, j] * np.exp(min(ahead[step, j] - peak, 0)) if len(ahead) else moves[state, j]
            )
        remaining, chosen = draws[n] * total, 0
        for j in range(choices):
            weight = (
                moves[state, j] * np.exp(min(ahead[step, j] - peak, 0)) if len(ahead) else moves[state, j]
            )
            if weight > 0:  # Rounding can leave a remainder, which then goes to the last possible state.
                chosen, remaining = j, remaining - weight
                if remaining < 0:
                    break
        states[n] = state = chosen


def sample_symbols(emissions: Table, states: Integers, random: np.random.Generator) -> Integers:
    symbols, draws = np.empty(len(states), np.int64), random.random(len(states))
    order = np.argsort(states.astype(np.uint16), kind="stable")
    edges = offsets_from(np.bincount(states))
    for state in np.flatnonzero(np.diff(edges)).tolist():
        steps, totals = order[edges[state] : edges[state + 1]], emissions.row(state).cumsum()
        symbols[steps] = (totals / totals[-1]).searchsorted(draws[steps], side="right")
    return symbols
