"""Profile intervals of a fit with many parameters that is nearly linear within its errors.

An end is where its quantity is greatest on a contour of the loss. Newton's method finds it with
the best fit's covariance in place of each Hessian, so a step costs one gradient and no solving.
"""

import math
from collections.abc import Sequence

import numpy as np

from gdcli.inference.summary import Summary
from gdcli.objectives.fit import fit_in
from gdcli.problem.space import Array, Flags, vector
from gdcli.solve.solution import Solution
lazy from gdcli.inference.constrained import Wall
lazy from gdcli.inference.tether import Quantity

_STEPS = 4
_NEAR = 0.02  # of the reach: after so short a step, what is left is about its square
_MOST_BENT = 0.3  # of the reach: a longer step says that the covariance is no guide out there


def chord_ends(
    solution: Solution, summary: Summary, reach: float, derived: Sequence[Quantity], asked: Flags
) -> Array:
    """For each quantity its two ends, or NaN where they need a profile in full."""
    ends = np.full(summary.intervals.shape, np.nan)
    with np.errstate(all="ignore"):
        contour = _Contour(solution, summary, reach, derived)
        for index in np.flatnonzero(asked & np.isfinite(summary.directions).all(axis=1)):
            if not math.isnan(lower := contour.end(int(index), -1)):
                ends[index] = lower, contour.end(int(index), 1)
    return ends


class _Contour:
    """Its steps are in standard errors, so that the loss's height is about half their square."""

    def __init__(
        self, solution: Solution, summary: Summary, reach: float, derived: Sequence[Quantity]
    ) -> None:
        problem, self._centre = solution.problem, vector(solution.x)
        self._fit, self._summary, self._reach = fit_in(problem), summary, reach
        self._derived, self._floor = derived, self._fit.evaluate(self._centre)[0]
        is_limited = problem.box is not None or problem.constraints is not None
        self._wall = Wall(solution.oracle(), self._centre) if is_limited else None

    def end(self, index: int, side: int) -> float:
        root, scale = self._summary.root, len(self._fit.rows) / self._summary.variance
        x = self._centre + root @ (side * self._reach * self._summary.directions[index])
        for _ in range(_STEPS):
            value, gradient = self._fit.evaluate(x)
            slope, normal = scale * gradient @ root, side * self._quantity(index, x)[1]
            along = normal @ root
            room = slope @ slope + self._reach**2 - 2 * scale * (value - self._floor)
            pull = float(np.sqrt(room / (along @ along)))
            step = pull * along - slope
            length, x = np.linalg.norm(step) / self._reach, x + root @ step
            if not length < _MOST_BENT:
                break
            if length < _NEAR:
                is_kept = not self._wall or self._wall.holds(x, scale * gradient - pull * normal)
                return self._quantity(index, x)[0] if is_kept else math.nan
        return math.nan

    def _quantity(self, index: int, x: Array) -> tuple[float, Array]:
        if index < len(x):
            return float(x[index]), 1.0 * (np.arange(len(x)) == index)
        table = np.array(np.broadcast_arrays(*self._derived[index - len(x)](x[:, None])))[:, 0]
        return float(table[0]), table[1:]
