"""Posteriors along a sequence: a lane for each state, with the best path marked under it."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

import numpy as np

from likeliest._arrays import Array, Floats
from likeliest.explain.drawing.figure import Figure, Item
from likeliest.explain.drawing.lettering import name_of, width_of
from likeliest.explain.drawing.marks import Box, Path, Pen, Point, Text
from likeliest.explain.notation import counted

MOST_LANES = 8

_WIDTH = 900
_LANE_GAP = 30


def posterior_figure(states: Sequence[Any], posteriors: Floats, path: Array, observations: Any) -> Figure:
    """`path` has state numbers. Where steps outnumber pixels, each pixel shows their mean."""
    steps, mass = len(posteriors), posteriors.sum(axis=0)
    lanes = sorted(np.argsort(-mass, kind="stable")[:MOST_LANES].tolist())
    edges = np.linspace(0, steps, min(steps, _WIDTH) + 1).round().astype(int)
    height = 84 if len(lanes) <= 3 else 52
    items: list[Item] = list(_observations(observations, edges))
    for n, state in enumerate(lanes):
        top = n * (height + _LANE_GAP)
        items += _frame(name_of(states[state]), top, height, ("1", "0"))
        items += _curve(posteriors[:, state], edges, top, height, filled=True)
        items += _stretches(path == state, edges, top + height + 8)
    items += _axis(steps, len(lanes) * (height + _LANE_GAP) - 10)
    key = [("best", "P(state at this step | all the observations)"), ("rival", "on the best path")]
    if steps > _WIDTH:
        key.append(("", f"Each point is the mean of about {counted(round(steps / _WIDTH), 'step')}."))
    if hidden := len(states) - len(lanes):
        share = max(1 - mass[lanes].sum() / steps, 0)
        key.append(("", f"Left out: {counted(hidden, 'state')}, with {share:.1%} of the probability."))
    return Figure("Posteriors", items, key=key)


def _frame(name: str, top: float, height: float, limits: tuple[str, str]) -> list[Item]:
    room = max(width_of(text, 12) for text in limits) + 18
    return [
        Box(_WIDTH / 2, top + height / 2, _WIDTH, height, Pen("faint", "panel"), 0),
        Text(-room, top + height / 2, name, 15, bold=True, anchor="end"),
        Text(-6, top + 4, limits[0], 12, "muted", anchor="end"),
        Text(-6, top + height - 4, limits[1], 12, "muted", anchor="end"),
    ]


def _curve(values: Floats, edges: Array, top: float, height: float, filled: bool) -> Iterator[Item]:
    """The values lie between 0 and 1."""
    xs = edges * (_WIDTH / edges[-1])

    def points(levels: Floats) -> list[Point]:
        ys = top + height * (1 - levels)
        if len(levels) <= _WIDTH / 6:
            return list(zip(np.repeat(xs, 2)[1:-1].tolist(), np.repeat(ys, 2).tolist(), strict=True))
        return list(zip(((xs[1:] + xs[:-1]) / 2).tolist(), ys.tolist(), strict=True))

    mean = points(np.add.reduceat(values, edges[:-1]) / np.diff(edges))
    if filled:
        yield Path([(mean[0][0], top + height), *mean, (mean[-1][0], top + height)], Pen(fill="paleblue"))
    else:
        low, high = (points(extreme.reduceat(values, edges[:-1])) for extreme in (np.minimum, np.maximum))
        yield Path([*low, *high[::-1]], Pen(fill="faint"))
    yield Path(mean, Pen("blue" if filled else "muted", width=1.4))


def _stretches(chosen: Array, edges: Array, y: float) -> Iterator[Item]:
    mostly = 2 * np.add.reduceat(chosen.astype(int), edges[:-1]) >= np.diff(edges)
    changes = edges[np.flatnonzero(np.diff(mostly, prepend=False, append=False))] * (_WIDTH / edges[-1])
    for left, right in changes.reshape(-1, 2).tolist():
        yield Path([(left, y), (right, y)], Pen("orange", width=5))


def _observations(observations: Any, edges: Array) -> Iterator[Item]:
    """Measurements get a lane of their own, and symbols are written out if they fit."""
    if isinstance(observations, np.ndarray) and observations.dtype.kind == "f":
        values = observations.reshape(len(observations), -1)[:, 0]
        if len(known := np.flatnonzero(np.isfinite(values))):
            values = np.interp(np.arange(len(values)), known, values[known])
            low, high, top = values.min(), values.max(), -84 - _LANE_GAP
            yield from _frame(
                "observed" if observations.size == len(values) else "first feature",
                top,
                84,
                (f"{high:.3g}", f"{low:.3g}"),
            )
            yield from _curve((values - low) / (high - low or 1), edges, top, 84, filled=False)
        return
    room = _WIDTH / edges[-1]
    names = list(map(name_of, observations)) if room >= 8 else []
    for rows in (1, 2, 3):
        if all(width_of(name, 12) + (len(name) > 1) * 6 <= rows * room for name in names):
            yield from (
                Text((n + 0.5) * room, -12 - 15 * (n % rows), name, 12) for n, name in enumerate(names)
            )
            return


def _axis(steps: int, y: float) -> Iterator[Item]:
    spacings = (digit * 10**power for power in count() for digit in (1, 2, 5))
    spacing = next(spacing for spacing in spacings if steps / spacing <= 12)
    yield Text(-24, y + 12, "step", 12, "muted", anchor="end")
    for step in range(spacing, steps + 1, spacing):
        x = (step - 0.5) * _WIDTH / steps
        yield from (Path([(x, y - 3), (x, y + 3)], Pen("line")), Text(x, y + 12, f"{step:,}", 12, "muted"))
