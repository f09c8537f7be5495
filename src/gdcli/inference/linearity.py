"""A cheap check that a symmetric interval is as good as the profile's, as on most large files."""

from collections.abc import Sequence

import numpy as np

from gdcli.inference.summary import Summary
from gdcli.losses.loss import RobustLoss
from gdcli.losses.squared import SQUARED
from gdcli.objectives.blocks import BLOCK
from gdcli.objectives.fit import FitObjective, fit_in
from gdcli.problem.problem import Problem
from gdcli.problem.space import Array, Flags, vector
from gdcli.solve.solution import Solution
lazy from gdcli.inference.tether import Quantity

MANY_PARAMETERS = 40  # with fewer, on few rows, the profile's first stride costs little more
_MISFIT = 0.01  # of the loss's rise at an end, which moves that end by 0.25% of the width
_FEW_ROWS = 500  # with fewer the check seldom passes, and a profile is cheap
_SAMPLED_FAIRLY = 2  # the sample's curvature is within this factor of the whole's
_ALONG_CONSTRAINT = 1e-9  # of a step's effect on one


def is_symmetric(
    solution: Solution, summary: Summary, derived: Sequence[Quantity], asked: Flags
) -> Flags:
    """For each `asked` quantity: at the two points where the quadratic approximation puts its
    ends, are the loss and the quantity as it predicts, and the limits kept?"""
    problem, x = solution.problem, vector(solution.x)
    objective = fit_in(problem)
    passes = np.isfinite(summary.intervals).all(axis=1) & asked
    if len(objective.rows) * objective.rounding(x) > _MISFIT * summary.variance:
        return passes  # the rows are matched so well that a profile would follow only rounding
    is_robust = isinstance(objective.loss, RobustLoss)
    if summary.held.any() or (is_robust and len(objective.rows) <= BLOCK):
        return np.zeros_like(passes)
    steps = summary.reach * summary.directions @ summary.root.T
    for index, quantity in enumerate(derived, len(x)):
        ends = np.asarray(quantity(np.column_stack([x - steps[index], x + steps[index]]))[0])
        width = np.ptp(summary.intervals[index])
        passes[index] &= (abs(ends - summary.intervals[index]) <= _MISFIT * width / 4).all()
    if problem.box or problem.constraints:
        passes &= [
            _is_feasible(problem, x, step) and _is_feasible(problem, x, -step) for step in steps
        ]
    if objective.is_quadratic:
        return passes
    few = _FEW_ROWS if solution.converged else BLOCK  # a profile also mends an end off the centre
    if len(objective.rows) <= few and len(x) <= MANY_PARAMETERS:
        return np.zeros_like(passes)
    sample = (objective.with_loss(SQUARED) if is_robust else objective).sampled(BLOCK)
    whole = objective.with_loss(sample.loss)
    if passes.any():
        tried = steps[passes]
        rises, in_whole = (
            np.vecdot(tried @ fit.curvature(x), tried) / 2 for fit in (sample, whole)
        )
        is_fair = (in_whole / _SAMPLED_FAIRLY < rises) & (rises < _SAMPLED_FAIRLY * in_whole)
        trials = zip(is_fair, tried, rises, strict=True)
        passes[passes] = [fair and _is_quadratic(sample, x, *trial) for fair, *trial in trials]
    return passes


def _is_quadratic(sample: FitObjective, x: Array, step: Array, rise: float) -> bool:
    value, gradient = sample.evaluate(x)
    misfits = (sample.value(x + way) - value - gradient @ way - rise for way in (step, -step))
    return all(abs(misfit) < _MISFIT * rise for misfit in misfits)


def _is_feasible(problem: Problem, x: Array, step: Array) -> bool:
    """Only a linear equality can bind, since a fit may leave any other constraint."""
    if np.any(problem.clip(x + step) != x + step):
        return False
    if not (constraints := problem.constraints):
        return True
    is_kept = constraints.is_equality & constraints.is_linear
    slack = _ALONG_CONSTRAINT * abs(constraints.jacobian(x).dense()) @ abs(step)
    is_clear = ~constraints.is_equality & (constraints.values(x + step) < -slack)
    return bool((is_kept | is_clear).all())
