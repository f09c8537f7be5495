"""The gains of stochastic approximation: what a gradient is multiplied by, before any decay."""

import math
from typing import override

from gdcli.problem.space import Point, any_true, dot, each, where
from gdcli.solve.methods.stochastic.calibration import Calibration
from gdcli.solve.methods.stochastic.estimators import Estimator

_SIGNIFICANT_DROP = 3  # times the noise
_SMALLEST_CORRECTION, _LARGEST_CORRECTION = 0.3, 2.0  # that one noisy step can argue for
_SIGNIFICANT_RUN = 3.2  # standard deviations of a sum of random signs
_ACCELERATION = 3  # of the gain of a variable that keeps its direction
_SUM_MEMORY, _VARIANCE_MEMORY = 0.99, 0.98  # about 100 signs; a variance fades as the square


class Gains:
    """As they are here, they learn nothing from the steps."""

    def __init__(self, calibration: Calibration) -> None:
        self.curvature = calibration.curvature

    @property
    def base(self) -> Point:
        """Spall's a, for each variable."""
        raise NotImplementedError

    def limited(self, step: Point, perturbation: Point) -> Point:
        return step

    def predict(self, value: float, drop: float) -> None:
        """Note the value before a step, and how far the gradient says that it will fall."""

    def review_last_step(self, value: float, perturbation: Point, noise: float) -> float:
        """The reduction ratio: its actual drop over the predicted one, or NaN if unknown."""
        return math.nan

    def accelerate(self, signs: Point) -> bool:
        """Take the sign of each variable's slope, and return whether any gain was raised."""
        return False


class FixedGains(Gains):
    def __init__(self, calibration: Calibration, rate: Point) -> None:
        super().__init__(calibration)
        self._rate = rate

    @property
    @override
    def base(self) -> Point:
        return self._rate


class AdaptiveGains(Gains):
    """Newton's, at first. The curvature changes along the way, so the steps correct them."""

    def __init__(self, calibration: Calibration, estimator: Estimator) -> None:
        super().__init__(calibration)
        self._scale, self._estimator = calibration.scale, estimator
        self._multiplier = 1.0
        self._value_before, self._predicted_drop = math.nan, 0.0
        self._sign_sum = self._sign_variance = 0 * self.curvature

    @property
    @override
    def base(self) -> Point:
        return self._estimator.gain * self._multiplier / self.curvature

    @override
    def limited(self, step: Point, perturbation: Point) -> Point:
        longest = each(min, self._scale, self._estimator.longest_step * perturbation)
        return each(lambda move, most: min(max(move, -most), most), step, longest)

    @override
    def predict(self, value: float, drop: float) -> None:
        self._value_before, self._predicted_drop = value, drop

    @override
    def review_last_step(self, value: float, perturbation: Point, noise: float) -> float:
        """As a trust region does: all gains follow how well the last step kept its promise."""
        drop, predicted = self._value_before - value, self._predicted_drop
        self._predicted_drop = 0.0
        # A value is the mean over a perturbation, and so too high by half of c·H·c. Half of that
        # again may change from one step to the next.
        bias = dot(self.curvature, perturbation * perturbation) / 4 / max(self._multiplier, 1)
        is_significant = max(predicted, -drop) > _SIGNIFICANT_DROP * noise + bias
        if not (predicted > 0 and is_significant) or math.isnan(drop):
            return math.nan
        ratio = drop / predicted
        self._multiplier *= _best_step(ratio) ** 0.5  # half way there, on a log scale
        return ratio

    @override
    def accelerate(self, signs: Point) -> bool:
        """After Kesten: a variable whose slope keeps its sign is moving too slowly."""
        total, variance = self._sign_sum + signs, self._sign_variance + signs * signs
        by_chance = _SIGNIFICANT_RUN * variance**0.5
        is_slow = (total > by_chance) | (total < -by_chance)
        self.curvature = where(is_slow, self.curvature / _ACCELERATION, self.curvature)
        self._sign_sum = where(is_slow, 0.0, total * _SUM_MEMORY)
        self._sign_variance = where(is_slow, 0.0, variance * _VARIANCE_MEMORY)
        return any_true(is_slow)


def sign(value: float) -> float:
    return math.copysign(1.0, value) if value else value


def _best_step(ratio: float) -> float:
    """Where a parabola through a step with this reduction ratio is lowest, in lengths of it."""
    lowest = 0.5 / (1 - ratio) if ratio < 1 else math.inf
    return min(max(lowest, _SMALLEST_CORRECTION), _LARGEST_CORRECTION)
