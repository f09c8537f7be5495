"""Levenberg–Marquardt on the exact Jacobian, and what `auto` makes of it."""

import math
from collections.abc import Callable
from itertools import islice
from typing import Any

import numpy as np

from gdcli.core.objective import Sample, Steps
from gdcli.objectives.least_squares import LeastSquares
from gdcli.problem.space import largest, length

_EFFORT = 2_000_000  # what auto spends on one descent, in the units of an objective's cost
_MOST_STEPS = 3_000  # past this it is creeping along a valley that has no end


def lm(objective: LeastSquares, here: Sample, radius: float | None = None) -> Steps:
    """Gauss–Newton steps, damped so as to stay within a region where the linear model holds."""
    lengths = np.zeros(len(here.x))
    for _ in range(_MOST_STEPS):
        linear, free = objective.linearize(here.x), ~objective.held(here)
        if not linear.is_finite:
            return
        if linear.full_step(free)[1] ** 2 / 2 <= objective.noise(here.x):
            break
        lengths = np.maximum(lengths, linear.lengths)
        singular, residuals, basis = linear.modes(free, lengths)
        radius = radius or max(length(lengths * here.x), 1e-3 * length(residuals))
        while True:
            moves = _within(radius, singular, residuals)
            x = objective.clip(here.x + basis @ moves)
            change = linear.triangle @ (x - here.x)
            promised = -float(change @ (linear.projected + change / 2))
            if largest(x - here.x) == 0 or radius < 1e-12 * length(residuals):
                yield from _finish(objective, here)
                return
            there = objective.sample(x)
            gain = here.value - there.value if objective.is_valid(there) else -math.inf
            if not gain > 0.25 * promised > 0:
                radius = min(radius, length(moves)) / 3
            elif gain > 0.75 * promised:
                radius = max(radius, 2.5 * length(moves))
            if gain > max(1e-4 * promised, 0):
                break
        here = there
        yield *here, 1.0
    yield from _finish(objective, here)


def _within(radius: float, singular: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """The best step that is no longer than about `radius`."""
    pulls = np.where(singular > 1e-15 * singular[0], -singular * residuals, 0)
    squares, damping = singular**2 + 1e-300, 0.0
    for _ in range(30):
        moves = pulls / (squares + damping)
        if not (size := length(moves)) > 1.1 * radius:
            return moves
        damping += (size / radius - 1) / np.sum((moves / size) ** 2 / (squares + damping))
    return moves * (radius / size)


def _finish(objective: LeastSquares, here: Sample) -> Steps:
    """Plain Gauss–Newton for as long as its steps shrink: the value can no longer judge them."""
    previous = math.inf
    for _ in range(200):
        step, remaining = objective.linearize(here.x, True).full_step(~objective.held(here))
        enough = 1e-8 if objective.is_large else 1e-15  # far below any error bar
        if not remaining < previous or largest(step / objective.size(here.x)) < enough:
            return
        there = objective.sample(objective.clip(here.x + step))
        if not (there.value <= here.value + objective.noise(here.x) and objective.is_valid(there)):
            return
        here, previous = there, remaining
        yield *here, 1.0


def direct(objective: LeastSquares, here: Sample) -> Steps:
    """A linear model's first full step is its solution, and any further ones refine it."""
    return lm(objective, here, math.inf)


def thorough(objective: LeastSquares, here: Sample) -> Steps:
    """Levenberg–Marquardt, and then a step in the linear parameters where the model has kinks."""
    for step in islice(lm(objective, here), max(30, _EFFORT // objective.cost)):
        here = Sample(*step[:3])
        yield step
    if objective.formula.kinks and objective.linear:
        # A corner on a row stops every step that moves it, though the rest can still improve.
        linear = np.isin(objective.names, objective.linear) & ~objective.held(here)
        move, _ = objective.linearize(here.x).full_step(linear)
        there = objective.sample(objective.clip(here.x + move))
        if there.value < here.value:
            yield *there, 1.0


def choose_for_data(objective: Any) -> tuple[str, Callable[..., Steps]]:
    return ("direct", direct) if objective.is_linear else ("lm", thorough)
