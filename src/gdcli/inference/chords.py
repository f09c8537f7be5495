"""Profile intervals of a fit with many parameters that is nearly linear within its errors.

An end is where its quantity is greatest on a contour of the loss. Newton's method finds it with
the best fit's Hessian in place of each new one, so a step costs little more than a gradient.
Steps are in standard errors, so that the loss's height is about half their square.
"""

import math
from collections.abc import Sequence

import numpy as np

from gdcli.inference.summary import Summary
from gdcli.objectives.fit import fit_in
from gdcli.problem.space import TINY, Array, Flags, vector
from gdcli.solve.solution import Solution
from gdcli.steps.constrained.iterate import Iterate
from gdcli.steps.constrained.program import NonlinearProgram
lazy from gdcli.inference.tether import Quantity

_STEPS, _PIVOTS = 5, 20
_NEAR = 0.02  # of the reach: after so short a step, what is left is about its square
_MOST_BENT = 0.3  # of the reach: a longer correction says that the Hessian is no guide out there
_LEAST_CURVATURE = 1e-6  # with a diagonal of 1; a flatter fit has errors too unlike to compare
_MOST_PULL = 1e6  # on a quantity that a limit holds
_ROUNDING = 1e-8  # of a standard error


def chord_ends(
    solution: Solution, summary: Summary, reach: float, derived: Sequence[Quantity], asked: Flags
) -> Array:
    """For each quantity its two ends, or NaN where they need a profile in full."""
    ends = np.full(summary.intervals.shape, np.nan)
    with np.errstate(all="ignore"):
        contour = _Contour(solution, summary, reach, derived)
        for index in np.flatnonzero(asked).tolist():
            if not math.isnan(lower := contour.end(index, -1)):
                ends[index] = lower, contour.end(index, 1)
    return ends


class _Contour:
    def __init__(
        self, solution: Solution, summary: Summary, reach: float, derived: Sequence[Quantity]
    ) -> None:
        self._fit, self._centre = fit_in(solution.problem), vector(solution.x)
        self._reach, self._derived = reach, derived
        self._scale = len(self._fit.rows) / summary.variance
        self._program, self._root = NonlinearProgram(solution.oracle()), summary.root
        centre = Iterate(self._program, self._centre)
        if len(centre.rows):  # the summary's leaves out what a limit holds
            self._root = _root(self._scale * self._fit.curvature(self._centre), centre)
        self._walls = _Walls(centre, self._root)
        self._floor, gradient = self._fit.evaluate(self._centre)
        self._first_slope = self._scale * gradient @ self._root

    def end(self, index: int, side: int) -> float:
        x, slope, height, binding = self._centre, self._first_slope, 0.0, self._walls.active
        for count in range(_STEPS):
            normal, room = side * self._normal(index, x), self._reach**2 - 2 * height
            error = np.linalg.norm(normal)
            step, binding = self._walls.step(x, slope, normal / error, room, binding)
            length = np.linalg.norm(step) / self._reach
            x = self._program.clip(x + self._root @ step)
            if not length < (_MOST_BENT if count else np.inf):
                break
            if count and length < _NEAR:
                end = self._value(index, x)
                return 0.0 if abs(end) < _ROUNDING * error else end
            value, gradient = self._fit.evaluate(x)
            height, slope = self._scale * (value - self._floor), self._scale * gradient @ self._root
        return math.nan

    def _value(self, index: int, x: Array) -> float:
        return float(x[index] if index < len(x) else self._derived_at(index, x)[0])

    def _normal(self, index: int, x: Array) -> Array:
        if index < len(x):
            return self._root[index, :]
        return np.asarray(self._derived_at(index, x)[1:] @ self._root)

    def _derived_at(self, index: int, x: Array) -> Array:
        return np.array(np.broadcast_arrays(*self._derived[index - len(x)](x[:, None])))[:, 0]


class _Walls:
    """The bounds and constraints, as rows of length 1. A step can follow only a linear one."""

    def __init__(self, centre: Iterate, root: Array) -> None:
        self._program, self.active = centre.program, centre.active
        normals = centre.jacobian.dense() @ root
        self._units = np.linalg.norm(normals, axis=1) + TINY
        self._normals = normals / self._units[:, None]
        self._overlaps = self._normals @ self._normals.T
        self._is_curved = np.full(len(normals), False)
        if constraints := self._program.constraints:
            self._is_curved[: self._program.typed] = ~constraints.is_linear

    def step(
        self, x: Array, slope: Array, aim: Array, room: float, binding: Flags
    ) -> tuple[Array, Flags]:
        """The farthest along `aim` that raises twice the height by `room`, and the rows that bind
        there, by block pivoting from a guess at them. NaN if that finds none."""
        gaps, pull = self._program.rows(x) / self._units, 1.0
        for _ in range(_PIVOTS):
            normals = self._normals[binding]
            targets = np.column_stack([gaps[binding] - normals @ slope, normals @ aim])
            try:
                pushes = np.linalg.solve(self._overlaps[np.ix_(binding, binding)], targets).T
            except np.linalg.LinAlgError:
                break
            back, blocked = pushes @ normals
            left, free = room + slope @ slope - back @ back, aim - blocked
            pull = min(np.sqrt(left / (free @ free)), _MOST_PULL) if left > 0 else pull / 2
            step = pull * free - slope - back
            is_wrong = gaps + self._normals @ step > _ROUNDING
            is_wrong[binding] = pushes[0] + pull * pushes[1] < -_ROUNDING
            is_wrong &= ~self._program.is_equality
            if np.isnan(left):
                break
            if not is_wrong.any() and left > 0 and not self._is_curved[binding].any():
                return step, binding
            binding = binding ^ is_wrong
        return np.full(len(slope), np.nan), binding


def _root(hessian: Array, centre: Iterate) -> Array:
    """Of its inverse, with a stiffness across each equality, which changes nothing along them."""
    units = (hessian.diagonal() + TINY) ** -0.5
    across = centre.jacobian.dense()[centre.program.is_equality] * units
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    scaled = hessian * units * units[:, None] + across.T @ across
    curvatures, axes = np.linalg.eigh(np.nan_to_num(scaled))
    roots = np.sqrt(np.where(curvatures > _LEAST_CURVATURE, curvatures, np.nan))
    return np.asarray(units[:, None] * axes / roots)
