"""How well the data pins each parameter down."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gdcli.formula.compiled import Formula
from gdcli.objectives.least_squares import BLOCK, LeastSquares, squares
from gdcli.objectives.linearization import resolved
from gdcli.problem.space import Point


class Uncertainty(NamedTuple):
    root: np.ndarray  # the covariance is root·rootᵀ; kept in this form, it loses no digits
    undetermined: np.ndarray  # each column is a direction that changes no prediction
    determined: np.ndarray
    freedom: int
    distance: float = math.inf  # to the minimum, in standard errors

    @property
    def errors(self) -> np.ndarray:
        return np.where(self.determined, np.hypot.reduce(self.root, axis=1, initial=0), np.nan)

    def correlations(self) -> np.ndarray:
        directions = self.root / self.errors[:, None]
        return (directions @ directions.T).clip(-1, 1)


def estimate(objective: LeastSquares, x: Point, absolute: bool) -> Uncertainty:
    """From the Jacobian. Errors are scaled by the residuals, unless the weights are `absolute`."""
    plain, rows = objective.with_huber(None), objective.rows
    linear, free = plain.linearize(x), ~objective.held(objective.sample(x))
    if not linear.is_finite:
        return Uncertainty(
            np.full((len(x), 1), np.nan), np.zeros((len(x), 0)), free & False, rows - len(x)
        )
    singular, _, basis = linear.modes(free)
    known = resolved(singular)
    lengths = np.where(linear.lengths > 1e-300, linear.lengths, 1)
    undetermined = basis[:, ~known] * (abs(basis[:, ~known] * lengths[:, None]) > 1e-6)
    determined = free & ~undetermined.any(axis=1)
    freedom = rows - int(known.sum())
    variance = 2 * plain.evaluate(x)[0] * rows / freedom if freedom > 0 else math.nan
    if objective.huber and freedom > 0:
        variance = _huber_variance(plain.residuals(x), objective.huber, freedom)
    elif absolute:
        variance = 1.0
    root = basis[:, known] / singular[known] * math.sqrt(variance / rows)
    if not objective.is_linear and singular[known].min(initial=1) < 1e-5:
        determined &= ~(np.hypot.reduce(root, axis=1, initial=0) > 1e3 * abs(x))
    remaining = objective.linearize(x).full_step(free)[1]
    at_best = (
        variance
        if absolute or objective.huber
        else variance - remaining**2 * rows / max(freedom, 1)
    )
    blur = objective.noise(x) / 1e-6  # data with no scatter is never matched more closely
    distance = remaining / math.sqrt(max(at_best / rows, blur))
    return Uncertainty(root, undetermined, determined, freedom, distance)


def _huber_variance(residuals: np.ndarray, threshold: float, freedom: int) -> float:
    """Huber's estimate, with his correction for few rows."""
    clipped = residuals.clip(-threshold, threshold)
    inside = max(float(np.mean(abs(residuals) <= threshold)), 1 / len(residuals))
    correction = 1 + (1 - freedom / len(residuals)) * (1 - inside) / inside
    return correction**2 * squares(clipped) / freedom / inside**2


def band(
    formula: Formula,
    values: np.ndarray,
    inputs: Sequence[np.ndarray],
    root: np.ndarray,
    undetermined: np.ndarray,
) -> np.ndarray:
    """A model's predictions and their standard errors, with NaN where there is none."""
    found = np.empty((2, len(inputs[0])))
    for start in range(0, len(inputs[0]), BLOCK):
        rows = slice(start, start + BLOCK)
        with np.errstate(all="ignore"):
            outputs = formula.gradient.on_arrays(*values, *(column[rows] for column in inputs))
            table = np.array(np.broadcast_arrays(*outputs)).T
            slopes = np.nan_to_num(table[:, 1:], posinf=np.inf, neginf=-np.inf)
            errors = np.hypot.reduce(slopes @ root, axis=1, initial=0)
            # A row unlike the fitted ones can depend on what they left open.
            loose = abs(slopes @ undetermined) > 1e-6 * (abs(slopes) @ abs(undetermined))
        found[:, rows] = table[:, 0], np.where(loose.any(axis=1), np.nan, errors)
    return np.where(np.isfinite(found), found, np.nan)
