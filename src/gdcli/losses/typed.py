"""A typed log-likelihood: the formula gives each row's own, and nothing is observed."""

from typing import override

import numpy as np

from gdcli.losses.loss import Loss
from gdcli.problem.rows import Rows
from gdcli.problem.space import Array


class Typed(Loss):
    has_dispersion = False

    @override
    def total(self, predicted: Array, rows: Rows) -> float:
        return -rows.total(predicted)

    @override
    def linearized(self, predicted: Array, rows: Rows) -> tuple[Array | None, Array]:
        """So that the curvature is the outer product of the rows' scores."""
        return rows.weights, rows.weighted(np.where(np.isfinite(predicted), -1.0, np.nan))

    @override
    def log_likelihood(self, total: float, rows: Rows, is_scaled: bool) -> float:
        return -total


TYPED: Loss = Typed()
