"""The probability of observations together with given states: a product of parameters, with no search."""

import numpy as np

from likeliest._arrays import Floats, Integers
from likeliest.hmm.parameters import Parameters
from likeliest.hmm.steps import Steps


def log_joint(parameters: Parameters, steps: Steps, states: Integers) -> Floats:
    """One natural log for each sequence."""
    tables, (firsts, lasts) = parameters.probabilities, steps.edges()
    entering = tables.transitions.at(np.roll(states, 1), states)
    entering[firsts] = tables.start.row(0)[states[firsts]]
    totals = np.full(len(steps.offsets) - 1, 0.0 if tables.end is None else -np.inf)
    with np.errstate(divide="ignore"):
        logs = parameters.family._log_scores_at(steps.rows, states) + np.log(entering)
        if tables.end is not None:
            logs[lasts] += np.log(tables.end.row(0)[states[lasts]])
    totals[steps.offsets[1:] > steps.offsets[:-1]] = np.add.reduceat(logs, firsts)
    return totals
