"""Huber's loss, which resists outliers."""

import math
from typing import override

import numpy as np

from gdcli.losses.loss import RobustLoss
from gdcli.problem.rows import Rows, sum_of_squares
from gdcli.problem.space import Array


class Huber(RobustLoss):
    """Past the threshold, a residual costs only its length."""

    tuning_constant = 1.345  # 95% as efficient as least squares where errors are normal

    @override
    def total(self, predicted: Array, rows: Rows) -> float:
        residuals = rows.residuals(predicted)
        clipped = residuals.clip(-self.threshold, self.threshold)
        return float(np.sum(clipped * (residuals - clipped / 2)))

    @override
    def root_curvatures(self, predicted: Array, rows: Rows) -> Array:
        shares = np.minimum(1, self.threshold / abs(rows.residuals(predicted)))
        return rows.weighted(np.sqrt(shares))

    @override
    def dispersion(self, predicted: Array, rows: Rows, freedom: int) -> float:
        """Huber's estimate, with his correction for few rows."""
        residuals = rows.residuals(predicted)
        clipped = residuals.clip(-self.threshold, self.threshold)
        inside = self._share_inside(residuals)
        correction = 1 + (1 - freedom / len(rows)) * (1 - inside) / inside
        return correction**2 * sum_of_squares(clipped) / freedom / inside**2

    @override
    def log_likelihood(self, total: float, rows: Rows, is_scaled: bool) -> float:
        """Under the density whose log this loss is, at the scale that set the threshold."""
        edge = self.tuning_constant
        middle = math.sqrt(math.tau) * math.erf(edge / math.sqrt(2))
        area, scale = middle + 2 * math.exp(-(edge**2) / 2) / edge, self.threshold / edge
        return rows.log_weight() - total / scale**2 - len(rows) * math.log(area * scale)

    @override
    def variance(self, predicted: Array, rows: Rows, freedom: int) -> float:
        """Only the rows within the threshold give the loss its curvature."""
        inside = self._share_inside(rows.residuals(predicted))
        return inside * self.dispersion(predicted, rows, freedom)

    def _share_inside(self, residuals: Array) -> float:
        return max(float(np.mean(abs(residuals) <= self.threshold)), 1 / len(residuals))
