"""Stochastic approximation: descent on gradients estimated from noisy measurements.

The four methods differ only in their estimate. They share Spall's gains, a/(k+1+A)^0.602 for
the step and c/(k+1)^0.101 for the probe, and report the average of their later iterates.
"""

import math
import random
from collections.abc import Callable, Iterator
from itertools import count
from typing import NamedTuple

from gdcli.core.objective import Objective, Sample, Steps
from gdcli.core.space import Point, axis, dot, each, is_finite, largest, like
from gdcli.methods.calibration import calibrate, finite, repeats_for
from gdcli.objectives.measured import Gauge

STEP_DECAY, PROBE_DECAY = 0.602, 0.101

# Given a centre and each variable's probe width: the gradient, and the value there if measured.
Estimate = Callable[[Point, Point], tuple[Point, float]]


class Estimator(NamedTuple):
    estimate: Estimate
    evaluations: int  # for each estimate
    gain: float  # the largest safe step, as a share of Newton's
    least_width: float = 0.01  # of the spread
    longest_step: float = math.inf  # in probe widths


def rm(gauge: Gauge, objective: Objective, rng: random.Random) -> Estimator:
    """Robbins–Monro: the gradient itself is measured."""
    return Estimator(lambda x, _: (gauge.measure_gradient(x), math.nan), 1, 0.5, 0.0)


def kw(gauge: Gauge, objective: Objective, rng: random.Random) -> Estimator:
    """Kiefer–Wolfowitz: a central difference along each axis."""
    size = len(objective.names)

    def estimate(x: Point, width: Point) -> tuple[Point, float]:
        return _differences(gauge, objective, x, width, [axis(x, i) for i in range(size)], 1)

    return Estimator(estimate, 2 * size, 0.8)


def sf(gauge: Gauge, objective: Objective, rng: random.Random) -> Estimator:
    """Katkovnik–Kulchitsky: one measurement at a random offset, against the running mean."""
    mean = math.nan

    def estimate(x: Point, width: Point) -> tuple[Point, float]:
        nonlocal mean
        offset = each(lambda _: rng.gauss(), x)
        (value,) = gauge.measure([objective.clip(x + width * offset)])
        surprise = value - mean
        if math.isfinite(value):
            mean = value if math.isnan(mean) else mean + 0.5 * surprise
        return surprise * offset / width, math.nan

    return Estimator(estimate, 1, 0.3 / len(objective.names), 0.2, 0.5)


def spsa(gauge: Gauge, objective: Objective, rng: random.Random) -> Estimator:
    """Spall: one central difference, with every variable moved up or down at once."""
    size = len(objective.names)
    signs, pairs = _orthogonal_signs(size, rng), max(gauge.jobs // 2, 1)

    def estimate(x: Point, width: Point) -> tuple[Point, float]:
        directions = [like(x, next(signs)) for _ in range(pairs)]
        return _differences(gauge, objective, x, width, directions, pairs)

    return Estimator(estimate, 2 * pairs, min(pairs / size, 1))


def approximate(
    objective: Objective,
    start: Sample,
    gauge: Gauge,
    estimator: Estimator,
    rate: Point | None = None,
    max_iter: int | None = None,
    baseline: list[float] | None = None,
) -> Steps:
    """`baseline` are measurements already made at the start."""
    x = average = start.x
    baseline = baseline or finite(gauge.measure([x] * repeats_for(gauge.remaining)))
    noise, curvature, spread = calibrate(objective, gauge, x, baseline)
    total = min(gauge.remaining // estimator.evaluations, max_iter or gauge.remaining)
    # Every variable is probed to the same height, so that a step runs along its probe. Wide
    # probes beat the noise, and narrow ones the bias of a lopsided valley.
    units = curvature**-0.5
    height = math.sqrt(0.8 * noise / len(objective.names) ** 0.25)
    height = max(height, estimator.least_width / largest(units / spread))
    gains, trust = estimator.gain / curvature if rate is None else rate, 1.0
    before, earlier, promised, weight = x, math.nan, 0.0, 0.0
    for k in range(total):
        if gauge.remaining < estimator.evaluations:
            return
        level = max(height / (k + 1) ** PROBE_DECAY, largest(gauge.grain(x) / units) / 2)
        centre, width = _inside(objective, x, each(min, level * units, 1.5 * spread))
        blur = 3 * noise + float(dot(curvature, width * width)) / 4
        gradient, value = estimator.estimate(centre, width)
        gain = trust * gains * (1 + k / (1 + total / 10)) ** -STEP_DECAY
        # Where a step's effect stands clear of the noise, it shows whether the gain is right.
        ratio = (
            (earlier - value) / promised
            if max(promised, value - earlier) > blur and promised
            else math.nan
        )
        if rate is None and not math.isnan(ratio):
            trust *= min(max(0.5 / max(1 - ratio, 0.01), 0.3), 2) ** 0.5
        if not is_finite(gradient) or (rate is None and ratio < -1):
            x, earlier = before, math.nan
        else:
            step = gain * (gradient + curvature * (x - centre))
            if rate is None:
                limit = each(lambda s, w: min(s, estimator.longest_step * w) or 1.0, spread, width)
                step = step / max(largest(step / limit), 1)
            before, x = x, objective.clip(x - step)
            unhindered = largest(_inside(objective, x, width)[0] - (centre - step)) == 0
            earlier, promised = value, float(dot(gradient, step)) * unhindered
        # Averaging cancels noise, but lags behind steps that still make clear progress.
        weight = 1 if k < 0.25 * total or not noise or ratio > 0.3 else weight + 1
        average = objective.clip(average + (x - average) / weight)
        yield average, gauge.value_to_show(average), gradient, largest(gain)


def robbins_monro(objective: Objective, start: Sample, gauge: Gauge, noise: float) -> Steps:
    """Find where the mean measurement of one bounded variable is 0.

    Bisection goes on for as long as the noise lets it, and so finds the slope near the root.
    """
    assert objective.box
    ends = [list(pair) for pair in zip(objective.box, gauge.measure(objective.box), strict=True)]
    x, (value,) = start.x, gauge.measure([start.x])
    for end in ends:
        if math.isnan(end[1]):
            end[:] = x, value
    while gauge.remaining and ends[0][1] * ends[1][1] < 0 and abs(value) > 3 * noise:
        ends[(value > 0) != (ends[0][1] > 0)] = [x, value]
        x = (ends[0][0] + ends[1][0]) / 2
        if abs(ends[1][0] - ends[0][0]) <= max(gauge.grain(x), 1e-14 * abs(x)):
            x = min(ends, key=lambda end: abs(end[1]))[0]
            yield x, gauge.value_to_show(x), 0.0, 0.0
            return
        (value,) = gauge.measure([x])
        yield x, gauge.value_to_show(x), 0.0, 0.5
    slope = (ends[1][1] - ends[0][1]) / ((ends[1][0] - ends[0][0]) or 1)
    average = x
    for k in count():
        if gauge.remaining < 1 or not abs(slope) > 0 or (value == 0 and not noise):
            return
        values = finite(gauge.measure([x] * min(gauge.jobs, gauge.remaining))) or [0.0]
        value, gain = sum(values) / len(values), (k + 1) ** -STEP_DECAY / slope
        x = objective.clip(x - gain * value)
        average += (x - average) * 2 / (k + 2)
        yield average, gauge.value_to_show(average), 0.0, abs(gain)


def _differences(
    gauge: Gauge, objective: Objective, x: Point, width: Point, directions: list[Point], over: int
) -> tuple[Point, float]:
    values = gauge.measure([objective.clip(x + s * width * d) for d in directions for s in (1, -1)])
    parts = zip(directions, values[::2], values[1::2], strict=True)
    slopes = [(up - down) / 2 * way for way, up, down in parts if math.isfinite(up - down)]
    gradient = sum(slopes) / over / each(lambda w: w or 1.0, width) if slopes else x * math.nan
    return gradient, sum(values) / len(values)


def _inside(objective: Objective, x: Point, width: Point) -> tuple[Point, Point]:
    """A centre and widths whose probes stay in bounds: first narrower, then moved inward."""
    if not (box := objective.box):
        return x, width
    room = each(min, x - box.lower, box.upper - x)
    width = each(lambda w, r, span: min(max(r, w / 2), w, span / 2), width, room, box[1] - box[0])
    return each(min, each(max, x, box.lower + width), box.upper - width), width


def _orthogonal_signs(size: int, rng: random.Random) -> Iterator[list[float]]:
    """Rows of shuffled Hadamard matrices: random signs whose errors cancel within each round."""
    order = 1 << (size - 1).bit_length()
    while True:
        columns = [(column, rng.choice((-1, 1))) for column in rng.sample(range(order), size)]
        for row in rng.sample(range(order), order):
            yield [flip * (-1.0) ** (row & column).bit_count() for column, flip in columns]
