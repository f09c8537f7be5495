"""What a fit asks of a loss."""

from dataclasses import dataclass
from typing import ClassVar

from gdcli.problem.rows import Rows, sum_of_squares
from gdcli.problem.space import Array


class Loss:
    """Minimized by reweighted least squares: a row's slope is its curvature times its miss."""

    is_quadratic: ClassVar[bool] = False

    def total(self, predicted: Array, rows: Rows) -> float:
        """The sum over the rows. It is 0 where they are all matched."""
        raise NotImplementedError

    def root_curvatures(self, predicted: Array, rows: Rows) -> Array | None:
        """For each row, the root of slope/(predicted − observed). None stands for all 1."""
        raise NotImplementedError

    def dispersion(self, predicted: Array, rows: Rows, freedom: int) -> float:
        """What the covariance is scaled by. This is Pearson's estimate."""
        misses, roots = predicted - rows.observed, self.root_curvatures(predicted, rows)
        return sum_of_squares(misses if roots is None else misses * roots) / freedom


@dataclass(frozen=True)
class RobustLoss(Loss):
    """An M-estimator. Its threshold is set from the scatter of its own fit's residuals, and its
    covariance is that of least squares, with its own dispersion."""

    tuning_constant: ClassVar[float]  # the threshold, in standard deviations
    threshold: float = float("inf")
