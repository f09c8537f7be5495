"""Least squares."""

import math
from typing import override

import numpy as np

from gdcli.losses.loss import Loss
from gdcli.problem.rows import Rows, sum_of_squares
from gdcli.problem.space import Array


class Squared(Loss):
    """Half the squared residual."""

    is_quadratic = True

    @override
    def total(self, predicted: Array, rows: Rows) -> float:
        return sum_of_squares(rows.residuals(predicted)) / 2

    @override
    def root_curvatures(self, predicted: Array, rows: Rows) -> Array | None:
        return rows.weights

    @override
    def log_likelihood(self, total: float, rows: Rows, is_scaled: bool) -> float | None:
        if rows.input_errors:  # each row's true input would be a parameter too
            return None
        if not is_scaled:
            return rows.log_weight() - total - len(rows) * math.log(math.tau) / 2
        variance = 2 * total / len(rows)
        return rows.log_weight() - len(rows) * float(1 + np.log(math.tau * variance)) / 2


SQUARED: Loss = Squared()
