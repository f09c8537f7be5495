"""Stochastic approximation: descent on gradients estimated from noisy measurements.

The methods differ only in their estimate. They share Spall's gains, a/(k+1+A)^0.602 for the step
and c/(k+1)^0.101 for the probe, and report the average of their later iterates.
"""

import math

from gdcli.problem.objective import Sample, Steps
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import Point, dot, each, is_finite, largest, magnitude, where
from gdcli.solve.methods.calibration import Calibration
from gdcli.solve.methods.estimators import Estimator
from gdcli.solve.methods.measured import Gauge

STEP_DECAY, PROBE_DECAY = 0.602, 0.101
_DRIFT = 3.2  # standard deviations


def approximate(
    oracle: Oracle,
    start: Sample,
    gauge: Gauge,
    estimator: Estimator,
    calibration: Calibration,
    rate: Point | None = None,
    max_iter: int | None = None,
) -> Steps:
    """A `rate` is taken as it is. Without one, the gains follow the measured curvature."""
    x = average = before = start.x
    gains, spread = _Gains(calibration.curvature), calibration.spread
    total = min(gauge.remaining // estimator.evaluations, max_iter or gauge.remaining)
    pressure, weight, failures = 0 * x, 0, 0
    for k in range(total):
        if gauge.remaining < estimator.evaluations:
            return
        # Every variable is probed to the same height, so that a step runs along its probe. Wide
        # probes beat the noise, and narrow ones the bias of a lopsided valley.
        units = gains.curvature**-0.5
        height = max(gauge.noise**0.5, estimator.least_width / largest(units / spread))
        width = each(min, height / (k + 1) ** PROBE_DECAY * units, 1.5 * spread)
        centre, width = _inside(oracle, gauge, x, width)
        # A slope against a bound or between whole numbers never fades, and would drown the others.
        pinned = magnitude(oracle.clip(x - width * each(_sign, pressure)) - x) < width / 2
        gradient, value = estimator.estimate(
            centre, width, pressure * where(pinned | (gauge.grain(x) > 0), 1.0, 0.0)
        )
        blur = 3 * gauge.noise + float(dot(gains.curvature, width * width)) / 4 / max(
            gains.trust, 1
        )
        outcome = gains.judge(value, blur) if rate is None else math.nan
        decay = (1 + k / (1 + total / 2)) ** -STEP_DECAY
        gain = decay * (estimator.gain * gains.trust / gains.curvature if rate is None else rate)
        failures = 0 if is_finite(gradient) else failures + 1
        if failures or outcome < -1:
            x = x if failures == 1 else before  # one failure may be chance
        else:
            pressure = pressure + (gradient - pressure) * estimator.gain / 2
            pull = gradient + gains.curvature * (x - centre)
            step = gain * pull
            if rate is None:
                limit = each(lambda s, w: min(s, estimator.longest_step * w), spread, width)
                step = each(lambda move, most: min(max(move, -most), most), step, limit)
            before, x = x, oracle.clip(x - step)
            move = centre - _inside(oracle, gauge, x, width)[0]
            gains.expect(value, estimator.seen * float(dot(gradient, move)))
            # Only where values are measured can a gain that was raised too far be caught.
            is_free = (1.0 - pinned) * (step == gain * pull)
            if rate is None and math.isfinite(value) and gains.hasten(each(_sign, pull) * is_free):
                outcome = 1.0
        # Averaging cancels noise, but lags behind steps that still make clear progress.
        weight = 1 if k < total / 3 or not gauge.scatter else weight + 1
        weight = min(weight, max(total // 10, 1)) if outcome > 0.3 else weight
        average = oracle.clip(average + (x - average) / weight)
        yield average, gauge.value_to_show(average), gradient, largest(gain)


class _Gains:
    """The curvature changes along the way, so the calibration is corrected by what steps do."""

    def __init__(self, curvature: Point) -> None:
        self.curvature, self.trust = curvature, 1.0
        self._earlier, self._promised = math.nan, 0.0
        self._sum = self._squares = 0 * curvature

    def expect(self, value: float, promised: float) -> None:
        self._earlier, self._promised = value, promised

    def judge(self, value: float, blur: float) -> float:
        """The share of its promised drop that the last step gave, or NaN if noise hides it."""
        drop, promised = self._earlier - value, self._promised
        self._promised = 0.0
        if not (promised > 0 and max(promised, -drop) > blur) or math.isnan(drop):
            return math.nan
        self.trust *= min(max(0.5 / max(1 - drop / promised, 0.01), 0.3), 2) ** 0.5
        return drop / promised

    def hasten(self, pull: Point) -> bool:
        """A variable that is pulled one way again and again is moving too slowly. Takes signs."""
        self._sum, self._squares = self._sum + pull, self._squares + pull * pull
        drifts = where(magnitude(self._sum) > _DRIFT * self._squares**0.5, 1.0, 0.0)
        self.curvature = self.curvature / (1 + 2 * drifts)
        self._sum, self._squares = (
            self._sum * (1 - drifts) * 0.99,
            self._squares * (1 - drifts) * 0.98,
        )
        return largest(drifts) > 0


def _sign(value: float) -> float:
    return math.copysign(bool(value), value)


def _inside(oracle: Oracle, gauge: Gauge, x: Point, width: Point) -> tuple[Point, Point]:
    """A centre and widths whose probes stay in bounds: first narrower, then moved inward."""
    if not (box := oracle.box):
        return x, width
    room = each(min, x - box.lower, box.upper - x)
    width = each(lambda w, r, span: min(max(r, w / 2), w, span / 2), width, room, box[1] - box[0])
    grain = gauge.grain(x)
    width = each(max, width, 0.501 * grain)
    centre = each(min, each(max, x, box.lower + width), box.upper - width)
    if not largest(grain):
        return centre, width
    low, high = (gauge.snapped(centre + side * width) for side in (-1, 1))
    return (low + high) / 2, (high - low) / 2
