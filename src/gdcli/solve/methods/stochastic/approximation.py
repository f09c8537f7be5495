"""Stochastic approximation: descent on gradients that are estimated from noisy measurements.

The methods differ only in their estimator. They share Spall's gain sequences, a/(k+1+A)^0.602 for
the step and c/(k+1)^0.101 for the perturbation, and Polyak and Ruppert's averaging of the iterates.
"""

import math

from gdcli.problem.objective import Sample, Steps
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import Mask, Point, dot, each, is_finite, largest, where
from gdcli.solve.methods.stochastic.calibration import Calibration
from gdcli.solve.methods.stochastic.estimators import Estimator
from gdcli.solve.methods.stochastic.experiment import Experiment
from gdcli.solve.methods.stochastic.gains import AdaptiveGains, FixedGains, Gains, sign
from gdcli.solve.methods.stochastic.perturbation import (
    Perturbation,
    perturbation_size,
    within_bounds,
)

STEP_DECAY = 0.602  # Spall's α
_STABILITY = 0.5  # Spall's A, as a share of the iterations: it keeps the early steps from falling
# Of the reduction ratio, which is the drop that a step gave over the drop that it predicted:
_BACKFIRED = -1.0  # below this the step is undone
_CLEAR_PROGRESS = 0.3  # above this an average would only lag behind
_BURN_IN_PARTS = 3  # the first of so many parts of a run is not averaged
_WINDOW_PARTS = 10  # during clear progress, the average spans one of so many parts of the run


def approximate(
    oracle: Oracle,
    start: Sample,
    experiment: Experiment,
    estimator: Estimator,
    calibration: Calibration,
    rate: Point | None = None,
    max_iter: int | None = None,
) -> Steps:
    """A `rate` is taken as it is. Without one, the gains follow the measured curvature."""
    total = min(experiment.remaining // estimator.evaluations, max_iter or experiment.remaining)
    gains = AdaptiveGains(calibration, estimator) if rate is None else FixedGains(calibration, rate)
    iterate = _Iterate(oracle, experiment, estimator, gains, start.x)
    average = _Average(oracle, start.x, total)
    for k in range(total):
        if experiment.remaining < estimator.evaluations:
            return
        size = perturbation_size(k, gains.curvature, calibration.scale, experiment, estimator)
        probe = within_bounds(Perturbation(iterate.x, size), oracle.box, experiment)
        at_bound = iterate.at_bound(probe)
        gradient, value = iterate.estimate_gradient(probe, at_bound)
        ratio = gains.review_last_step(value, probe.size, experiment.noise)
        gain = (1 + k / (1 + _STABILITY * total)) ** -STEP_DECAY * gains.base
        is_progressing = ratio > _CLEAR_PROGRESS
        if not is_finite(gradient):
            iterate.note_failure()
        elif ratio < _BACKFIRED:
            iterate.undo_step()
        else:
            has_accelerated = iterate.step(probe, at_bound, gradient, value, gain)
            is_progressing = is_progressing or has_accelerated
        x = average.update(k, iterate.x, experiment.deviation > 0, is_progressing)
        yield x, experiment.value_to_show(x), gradient, largest(gain)


class _Iterate:
    """The point that the steps move, and what it remembers of the earlier ones."""

    def __init__(
        self, oracle: Oracle, experiment: Experiment, estimator: Estimator, gains: Gains, x: Point
    ) -> None:
        self._oracle, self._experiment = oracle, experiment
        self._estimator, self._gains = estimator, gains
        self.x = self._previous = x
        self._mean_gradient = 0 * x
        self._has_just_failed = False

    def estimate_gradient(self, probe: Perturbation, at_bound: Mask) -> tuple[Point, float]:
        """A slope against a bound or between whole numbers never fades, and its share of each
        difference would drown the other variables'. So its mean serves as a control variate."""
        is_lasting = at_bound | (self._experiment.spacing(self.x) > 0)
        known = where(is_lasting, self._mean_gradient, 0.0)
        return self._estimator.estimate(probe.centre, probe.size, known)

    def step(
        self, probe: Perturbation, at_bound: Mask, gradient: Point, value: float, gain: Point
    ) -> bool:
        """Go down the gradient. Returns whether a gain turned out too low, and was raised."""
        gains = self._gains
        slope = gradient + gains.curvature * (self.x - probe.centre)  # at x, off a moved centre
        step = gains.limited(gain * slope, probe.size)
        self._previous, self.x = self.x, self._oracle.clip(self.x - step)
        change = (gradient - self._mean_gradient) * self._estimator.gain / 2
        self._mean_gradient = self._mean_gradient + change  # over about two steps of Newton's
        self._has_just_failed = False
        following = within_bounds(
            Perturbation(self.x, probe.size), self._oracle.box, self._experiment
        )
        predicted_drop = self._estimator.coverage * dot(gradient, probe.centre - following.centre)
        gains.predict(value, predicted_drop)
        if not math.isfinite(value):  # a gain that was raised too far could not be caught
            return False
        is_held_back = at_bound | (step != gain * slope)
        return gains.accelerate(where(is_held_back, 0.0, each(sign, slope)))

    def undo_step(self) -> None:
        self.x, self._has_just_failed = self._previous, False

    def note_failure(self) -> None:
        """One failure may be chance. After two in a row, the place is to blame."""
        if self._has_just_failed:
            self.x = self._previous
        self._has_just_failed = True

    def at_bound(self, probe: Perturbation) -> Mask:
        """Which variables have less than half a perturbation of room to go downhill."""
        downhill = self._oracle.clip(self.x - probe.size * each(sign, self._mean_gradient))
        move, half = downhill - self.x, probe.size / 2
        return (-half < move) & (move < half)


class _Average:
    """Of the later iterates. It cancels noise, but lags behind steps that still make progress."""

    def __init__(self, oracle: Oracle, x: Point, iterations: int) -> None:
        self._oracle, self._mean, self._count = oracle, x, 0
        self._burn_in = iterations / _BURN_IN_PARTS
        self._window = max(iterations // _WINDOW_PARTS, 1)

    def update(self, k: int, x: Point, is_noisy: bool, is_progressing: bool) -> Point:
        self._count = self._count + 1 if is_noisy and k >= self._burn_in else 1
        if is_progressing:
            self._count = min(self._count, self._window)
        self._mean = self._oracle.clip(self._mean + (x - self._mean) / self._count)
        return self._mean
