"""How well the data pins each parameter down."""

import math
from typing import NamedTuple

import numpy as np

from gdcli.core.space import Point
from gdcli.objectives.least_squares import LeastSquares
from gdcli.objectives.linearization import resolved

_NORMAL_95 = 1.959963984540054


class Uncertainty(NamedTuple):
    root: np.ndarray  # the covariance is root·rootᵀ; kept in this form, it loses no digits
    determined: np.ndarray
    freedom: int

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
        return Uncertainty(np.zeros((len(x), 0)), free & False, rows - len(x))
    singular, _, basis = linear.modes(free)
    known = resolved(singular)
    lengths = np.where(linear.lengths > 1e-300, linear.lengths, 1)
    determined = free & (abs(basis[:, ~known] * lengths[:, None]).max(axis=1, initial=0) < 1e-6)
    freedom = rows - int(known.sum())
    variance = 2 * plain.evaluate(x)[0] * rows / freedom if freedom > 0 else math.nan
    if objective.huber and freedom > 0:
        variance = _huber_variance(plain.residuals(x), objective.huber, freedom)
    elif absolute:
        variance = 1.0
    root = basis[:, known] / singular[known] * math.sqrt(variance / rows)
    return Uncertainty(root, determined, freedom)


def _huber_variance(residuals: np.ndarray, threshold: float, freedom: int) -> float:
    """Huber's estimate, with his correction for few rows."""
    clipped = residuals.clip(-threshold, threshold)
    inside = max(float(np.mean(abs(residuals) <= threshold)), 1 / len(residuals))
    correction = 1 + (1 - freedom / len(residuals)) * (1 - inside) / inside
    return correction**2 * float(clipped @ clipped) / freedom / inside**2


def t_95(freedom: float) -> float:
    """How many standard errors span a 95% interval on each side (Student's t)."""
    if freedom < 1:
        return math.nan
    if freedom > 300:
        z = _NORMAL_95
        return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
    low, high = 0.0, math.pi / 2
    for _ in range(50):
        angle = (low + high) / 2
        low, high = (angle, high) if _t_coverage(angle, int(freedom)) < 0.95 else (low, angle)
    return math.sqrt(freedom) * math.tan(low)


def _t_coverage(angle: float, freedom: int) -> float:
    """P(|t| < √freedom·tan(angle)), by its finite series."""
    odd, cosine = freedom % 2, math.cos(angle)
    term, total = cosine**odd, 0.0
    for power in range(odd, freedom - 1, 2):
        total += term
        term *= cosine * cosine * (power + 1) / (power + 2)
    return (angle + math.sin(angle) * total) * 2 / math.pi if odd else math.sin(angle) * total
