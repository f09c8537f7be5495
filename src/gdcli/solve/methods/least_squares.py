"""Levenberg–Marquardt on the exact Jacobian, and what `auto` makes of it."""

import math
from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

import numpy as np

from gdcli.objectives.fit import FitObjective, fit_in
from gdcli.problem.linearization import Modes
from gdcli.problem.objective import Sample, Steps
from gdcli.problem.oracle import Oracle
from gdcli.problem.problem import Problem
from gdcli.problem.space import TINY, Array, Flags, Point, largest, length, vector

_EFFORT, _LEAST_STEPS = 2_000_000, 30  # of one descent by auto; steps times an evaluation's cost
_MOST_STEPS = 3_000  # past this it is creeping along a valley that has no end
_STRETCH = 50  # steps, over which it asks whether it is doing so already:
_IDLE = 1e-3  # of one row's share of the loss, a gain that no statistic can tell from none…
_NO_NEARER = 0.98  # …with so much left of what a full step promised
_FIRST_RADIUS, _COLLAPSED = 1e-3, 1e-12  # of the residuals, at the least
# Moré's rule, on the share of its promised drop that a step gives.
_ACCEPTED, _POOR, _GOOD = 1e-4, 0.25, 0.75
_SHRINKING, _GROWTH = 3, 2.5
_NUMERICAL_ZERO = 1e-15  # of the greatest singular value
_RADIUS_SLACK, _DAMPING_STEPS = 1.1, 30
_FINISHING_STEPS = 200  # on large residuals they converge only linearly
# The shortest step worth taking, of a parameter. On many rows, it is far below any error bar.
_FINISHED, _FINISHED_IF_LARGE = 1e-15, 1e-8


class _Progress(NamedTuple):
    value: float
    promise: float  # of a full Gauss–Newton step

    def leads_nowhere(self, earlier: _Progress, rows: int) -> bool:
        """As when two terms merge while their factors grow apart for ever."""
        is_idle = earlier.value - self.value < _IDLE * abs(self.value) / rows
        return is_idle and self.promise > _NO_NEARER * earlier.promise


def lm(oracle: Oracle[FitObjective], here: Sample, radius: float | None = None) -> Steps:
    """Gauss–Newton steps, damped so as to stay within a region where the linear model holds."""
    lengths = np.zeros(len(oracle.problem.names))
    earlier = _Progress(math.inf, math.inf)
    for count in range(_MOST_STEPS):
        linear, free = oracle.objective.linearize(here.x), _free(oracle, here)
        if not linear.is_finite:
            return
        now = _Progress(here.value, linear.full_step(free)[1] ** 2 / 2)
        if now.promise <= oracle.noise(here.x):
            break
        if count % _STRETCH == 0:
            if now.leads_nowhere(earlier, len(oracle.objective.rows)):
                break
            earlier = now
        lengths = np.maximum(lengths, linear.lengths)
        modes = linear.modes(free, lengths)
        radius = radius or max(length(lengths * here.x), _FIRST_RADIUS * length(modes.residuals))
        while True:
            moves = _within(radius, modes)
            x = oracle.clip(here.x + modes.basis @ moves)
            change = linear.triangle @ vector(x - here.x)
            promised = -float(change @ (linear.projected + change / 2))
            if largest(x - here.x) == 0 or radius < _COLLAPSED * length(modes.residuals):
                yield from _finish(oracle, here)
                return
            there = oracle.sample(x)
            gain = here.value - there.value if oracle.is_valid(there) else -math.inf
            if not gain > _POOR * promised > 0:
                radius = min(radius, length(moves)) / _SHRINKING
            elif gain > _GOOD * promised:
                radius = max(radius, _GROWTH * length(moves))
            if gain > max(_ACCEPTED * promised, 0):
                break
        here = there
        yield *here, 1.0
    yield from _finish(oracle, here)


def direct(oracle: Oracle[FitObjective], here: Sample) -> Steps:
    """A linear model's first full step is its solution, and any further ones refine it."""
    return lm(oracle, here, math.inf)


def thorough(oracle: Oracle[FitObjective], here: Sample) -> Steps:
    """Levenberg–Marquardt, and then a step in the linear parameters where the model has kinks."""
    objective, model = oracle.objective, oracle.objective.model
    for step in islice(lm(oracle, here), max(_LEAST_STEPS, _EFFORT // objective.cost)):
        here = Sample(*step[:3])
        yield step
    if model.has_kinks and model.linear.any():
        # A corner on a row stops every step that moves it, though the rest can still improve.
        move, _ = objective.linearize(here.x).full_step(model.linear & _free(oracle, here))
        there = oracle.sample(oracle.clip(here.x + move))
        if there.value < here.value:
            yield *there, 1.0


def descended(
    oracle: Oracle[FitObjective], x: Point, steps: int, radius: float | None = None
) -> Array:
    """Where at most so many steps lead."""
    for reached, _, _, _ in islice(lm(oracle, oracle.sample(x), radius), steps):
        x = reached
    return vector(x)


def choose(problem: Problem) -> tuple[str, Callable[..., Steps]]:
    if not (fit := fit_in(problem)).is_linear:
        return "lm", thorough
    return "irls" if fit.loss.link else "direct", direct


def _free(oracle: Oracle, here: Sample) -> Flags:
    return ~np.asarray(oracle.held(here))


def _within(radius: float, modes: Modes) -> Array:
    """The best step that is no longer than about `radius`, by Hebden's iteration on the damping."""
    singular, residuals, _ = modes
    pulls = np.where(singular > _NUMERICAL_ZERO * singular[0], -singular * residuals, 0)
    squares, damping = singular**2 + TINY, 0.0
    for _ in range(_DAMPING_STEPS):
        moves: Array = pulls / (squares + damping)
        if not (size := length(moves)) > _RADIUS_SLACK * radius:
            return moves
        damping += (size / radius - 1) / np.sum((moves / size) ** 2 / (squares + damping))
    return moves * (radius / size)


def _finish(oracle: Oracle[FitObjective], here: Sample) -> Steps:
    """Plain Gauss–Newton for as long as its steps shrink: the value can no longer judge them."""
    objective, previous = oracle.objective, math.inf
    enough = _FINISHED_IF_LARGE if objective.is_large else _FINISHED
    for _ in range(_FINISHING_STEPS):
        if not (linear := objective.linearize(here.x, precise=True)).is_finite:
            return
        step, remaining = linear.full_step(_free(oracle, here))
        if not remaining < previous or largest(step / oracle.size(here.x)) < enough:
            return
        there = oracle.sample(oracle.clip(here.x + step))
        if not (there.value <= here.value + oracle.noise(here.x) and oracle.is_valid(there)):
            return
        here, previous = there, remaining
        yield *here, 1.0
