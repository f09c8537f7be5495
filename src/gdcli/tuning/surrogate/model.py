"""A Gaussian process on some of the runs, with outputs warped and outliers set aside."""

import math
from typing import NamedTuple

import numpy as np

from gdcli.problem.space import Array, Flags
from gdcli.tuning.surrogate.process import Prior, Process, Sample, fitted
from gdcli.tuning.surrogate.record import Rows

NO_KNEE = 1e6
_KNEES = (NO_KNEE, 10, 3, 1, 0.3, 0.1)  # in median outputs above the lowest
_OUTLYING = 30.0  # a squared studentized residual that chance does not reach
_MOST_OUTLIERS = 0.15  # of the runs
_LONELY = 10  # times the usual variance: no other run is near enough to contradict such a one
# For the priors, in logarithms: the noise of an exact program, the second-order terms, and the
# doubt in the Matérn part and in each length.
_LOCAL, _GLOBAL = (-12, 0, 3, 0.7), (-8, -1, 2, 1.0)
_NOISE = -4, 3  # and the doubt in it, where twins differ
_REMOTE = -8  # the error that is allowed far from the centre, or far above the lowest
_FIRST_STEPS = 12  # of Newton's, from the prior's centre


class Warp(NamedTuple):
    """Linear up to a knee, and logarithmic above it."""

    lowest: float
    knee: float
    unit: float = 1.0

    @classmethod
    def of(cls, values: Array, knee: float) -> Warp:
        lowest = float(values.min())
        gaps = values[values > lowest] - lowest
        warp = cls(lowest, knee * float(np.median(gaps)) if len(gaps) else 1.0)
        return warp._replace(unit=float(warp(values).std()) or 1.0)

    def __call__(self, values: Array) -> Array:
        return np.log1p((values - self.lowest) / self.knee) / self.unit

    def undone(self, warped: Array) -> Array:
        return self.lowest + self.knee * np.expm1(warped * self.unit)

    def log_slope(self, values: Array) -> float:
        return -float(np.sum(np.log(values - self.lowest + self.knee) + math.log(self.unit)))


class Kind(NamedTuple):
    is_local: bool  # it must be right near its centre, and may be loose far from it
    is_noisy: bool
    knees: tuple[float, ...] = _KNEES

    def prior(self, width: int) -> Prior:
        exact_noise, trend, rough, length = _LOCAL if self.is_local else _GLOBAL
        noise, noise_doubt = _NOISE if self.is_noisy else (exact_noise, 4)
        centre = [0, 0, trend, trend, noise, _REMOTE, *[0] * width]
        deviations = [rough, 2, 2, 2, noise_doubt, 4, *[length] * width]
        covariance = np.diag(np.square(deviations, dtype=float))
        covariance[-width:, -width:] += 1  # the lengths tend to be long or short together
        return Prior(np.array(centre, float), covariance)


class Model:
    """The process sees offsets from `centre`, in the coordinates that `axes` gives them.

    Its hyperparameters move on from those of the `last` model, by at most `steps` of Newton's.
    """

    def __init__(
        self,
        rows: Rows,
        centre: Array,
        kind: Kind,
        last: Model | None = None,
        axes: Array | None = None,
        steps: int = 3,
    ) -> None:
        axes = np.eye(len(centre)) if axes is None else axes
        offsets = (rows.points - centre) @ axes
        self.rows, self.centre, self._kind = rows, centre, kind
        self.axes = axes / (math.sqrt(np.mean(np.sum(offsets**2, axis=1))) or 1.0)
        self._knee: float = last._knee if last else max(1.0, min(kind.knees))
        prior = kind.prior(len(centre))
        guess = prior.clipped(last.process.hyperparameters) if last else prior.centre
        process = Process(self._sample(), guess)
        # Over the whole cube of an exact program, a high output is more likely real.
        if (kind.is_noisy or kind.is_local) and not (
            kept := _inliers(process, kind.is_noisy)
        ).all():
            self.rows = rows.only(kept)
            process = Process(self._sample(), guess)
        knee = max(kind.knees, key=lambda knee: self._likelihood(knee, process))
        if knee != self._knee:
            self._knee = knee
            process = Process(self._sample(), guess)
        self.process: Process = fitted(process, prior, steps if last else _FIRST_STEPS)

    @property
    def deviation(self) -> float:
        """Of one run's output, near the lowest."""
        return math.sqrt(self.process.noise) * self.warp.knee * self.warp.unit

    @property
    def misses(self) -> Array:
        """By how much each row is missed when it is predicted from the others."""
        return np.asarray(self.process.coefficients / self.process.precision.diagonal())

    def lowest_row(self) -> Array:
        return np.asarray(self.rows.points[np.argmin(self.mean(self.rows.points))])

    def placed(self, points: Array) -> Array:
        return np.asarray((points - self.centre) @ self.axes)

    def mean(self, points: Array) -> Array:
        return self.process.mean(self.placed(points))

    def outputs(self, points: Array) -> Array:
        return self.unwarped(self.mean(points))

    def unwarped(self, values: Array) -> Array:
        """No higher than any run, since the warp would magnify a guess beyond them."""
        return self.warp.undone(values.clip(max=self.process.sample.values.max()))

    def derivatives(self, point: Array) -> tuple[Array, Array]:
        gradient, hessian = self.process.derivatives(self.placed(point))
        return self.axes @ gradient, self.axes @ hessian @ self.axes.T

    def believing(self, pending: Array) -> Process:
        """As if runs at these points had given what is predicted: the kriging believer."""
        if not len(pending):
            return self.process
        ones = np.ones(len(pending))
        believed = Sample(self.placed(pending), self.mean(pending), ones, 0 * ones)
        sample = Sample(*map(np.concatenate, zip(self.process.sample, believed, strict=True)))
        return Process(sample, self.process.hyperparameters)

    def _sample(self) -> Sample:
        points, values, counts = self.rows
        self.warp = Warp.of(values, self._knee)
        placed, warped = self.placed(points), self.warp(values)
        remoteness = np.sum(placed**2, axis=1) ** 3 if self._kind.is_local else warped**2
        return Sample(placed, warped, 1 / counts, remoteness)

    def _likelihood(self, knee: float, process: Process) -> float:
        values = self.rows.values
        warp = Warp.of(values, knee)
        misfit = float(np.sum((process.whitener @ warp(values)) ** 2))
        return warp.log_slope(values) - len(values) / 2 * math.log(misfit or 1.0)


def _inliers(process: Process, is_noisy: bool) -> Flags:
    """Rosner's test on the leave-one-out residuals, which one outlier cannot mask another from."""
    values, precision = process.sample.values, process.precision.copy()
    coefficients, misfit = process.coefficients.copy(), process.scale * len(values)
    is_left, kept = np.full(len(values), True), np.full(len(values), True)
    spread = 2 * (np.median(values) - np.quantile(values, _MOST_OUTLIERS))
    least_precision = np.median(precision.diagonal()) / _LONELY
    for _ in range(int(_MOST_OUTLIERS * len(values))):
        diagonal = np.where(is_left, precision.diagonal(), np.inf)
        residuals = coefficients / diagonal
        is_far = (abs(residuals) if is_noisy else residuals) > spread
        is_far &= diagonal > least_precision
        drops = np.where(is_far, coefficients * residuals, 0)
        worst = np.argmax(drops)
        if drops[worst] <= 0:
            break
        column = precision[worst] / diagonal[worst]
        coefficients -= column * coefficients[worst]
        precision -= np.outer(column, precision[worst])
        is_left[worst], misfit = False, misfit - drops[worst]
        if drops[worst] * is_left.sum() > _OUTLYING * misfit:
            kept = is_left.copy()
    return kept
