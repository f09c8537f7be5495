"""What a fit asks of a loss."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from gdcli.losses.links import Link
from gdcli.problem.rows import Rows, sum_of_squares
from gdcli.problem.space import Array, Flags

type Faults = Iterator[tuple[Flags, str]]  # rows that cannot be fitted, and what is wrong with each


class Loss:
    """Minimized by reweighted least squares: a row's slope is its curvature times its miss."""

    is_quadratic: ClassVar[bool] = False
    link: ClassVar[Link | None] = None  # the scale on which it wants its predictions
    has_dispersion: ClassVar[bool] = True  # a scatter that is estimated, and scales the errors

    def total(self, predicted: Array, rows: Rows) -> float:
        """The sum over the rows. It is 0 where they are all matched."""
        raise NotImplementedError

    def root_curvatures(self, predicted: Array, rows: Rows) -> Array | None:
        """For each row, the root of slope/(predicted − observed). None stands for all 1."""
        raise NotImplementedError

    def linearized(self, predicted: Array, rows: Rows) -> tuple[Array | None, Array]:
        """Those roots, and the residuals that they multiply to give each row's slope."""
        misses, roots = predicted - rows.observed, self.root_curvatures(predicted, rows)
        return roots, misses if roots is None else misses * roots

    def dispersion(self, predicted: Array, rows: Rows, freedom: int) -> float:
        """What the covariance is scaled by. This is Pearson's estimate."""
        return sum_of_squares(self.linearized(predicted, rows)[1]) / freedom

    def variance(self, predicted: Array, rows: Rows, freedom: int) -> float:
        """Twice the rise of the total that is worth one standard error."""
        return self.dispersion(predicted, rows, freedom)

    def log_likelihood(self, total: float, rows: Rows, is_scaled: bool) -> float | None:
        """With all its constants. If the scatter is estimated, it is at its best value too."""
        return None

    def faults(self, rows: Rows) -> Faults:
        return iter(())


@dataclass(frozen=True)
class RobustLoss(Loss):
    """An M-estimator. Its threshold is set from the scatter of its own fit's residuals, and its
    covariance is that of least squares, with its own dispersion."""

    tuning_constant: ClassVar[float]  # the threshold, in standard deviations
    threshold: float = float("inf")
