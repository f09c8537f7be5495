"""Least squares."""

from typing import override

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


SQUARED = Squared()
