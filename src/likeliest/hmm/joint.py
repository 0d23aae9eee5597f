"""The probability of observations together with given states: a product of parameters, with no search."""

import numpy as np

from likeliest._arrays import Floats, Integers
from likeliest.hmm.observations import Steps
from likeliest.hmm.parameters import Tables


def log_joint(tables: Tables, steps: Steps, states: Integers) -> Floats:
    """One natural log for each sequence. A row past the model's symbols is an impossible observation."""
    filled = steps.offsets[1:] > steps.offsets[:-1]
    firsts, lasts = steps.offsets[:-1][filled], steps.offsets[1:][filled] - 1
    seen = steps.rows < tables.emissions.shape[1]
    emitting = tables.emissions.at(states, steps.rows * seen) * seen
    entering = tables.transitions.at(np.roll(states, 1), states)
    entering[firsts] = tables.start.row(0)[states[firsts]]
    totals = np.full(len(filled), 0.0 if tables.end is None else -np.inf)
    with np.errstate(divide="ignore"):
        logs = np.log(emitting) + np.log(entering)
        if tables.end is not None:
            logs[lasts] += np.log(tables.end.row(0)[states[lasts]])
    totals[filled] = np.add.reduceat(logs, firsts)
    return totals
