"""Robbins and Monro's own problem: where is the mean of a noisy measurement 0?"""

import math
import statistics
from itertools import count

from gdcli.problem.box import Box
from gdcli.problem.objective import Sample, Steps
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import largest
from gdcli.solve.methods.approximation import STEP_DECAY
from gdcli.solve.methods.calibration import finite
from gdcli.solve.methods.measured import Gauge


def robbins_monro(oracle: Oracle, start: Sample, gauge: Gauge) -> Steps:
    """For one bounded variable. Bisection goes on for as long as the noise lets it, and so finds
    the slope near the root, which sets the gain."""
    assert oracle.box
    x, value = start.x, start.value
    measured = zip(oracle.box, _at_ends(oracle.box, gauge), strict=True)
    ends = [(x, value) if math.isnan(at) else (side, at) for side, at in measured]
    if ends[0][1] * ends[1][1] > 0 > ends[0][1] * value:  # it crosses twice
        ends[1] = x, value
    while gauge.remaining and ends[0][1] * ends[1][1] < 0 and abs(value) > 3 * gauge.noise:
        ends[(value > 0) != (ends[0][1] > 0)] = x, value
        x = gauge.snapped((ends[0][0] + ends[1][0]) / 2)
        if x in (ends[0][0], ends[1][0]):
            x = min(ends, key=lambda end: abs(end[1]))[0]
            yield x, gauge.value_to_show(x), 0.0, 0.0
            return
        value = math.nan
        while math.isnan(value) and gauge.remaining:
            (value,) = gauge.measure([x])
        yield x, gauge.value_to_show(x), 0.0, 0.5
    slope = (ends[1][1] - ends[0][1]) / ((ends[1][0] - ends[0][0]) or 1)
    average = x
    for k in count():
        if gauge.remaining < 1 or not largest(slope) > 0 or (value == 0 and not gauge.scatter):
            return
        values = finite(gauge.measure([x] * min(gauge.jobs, gauge.remaining))) or [0.0]
        value, gain = statistics.fmean(values), (k + 1) ** -STEP_DECAY / slope
        x = oracle.clip(x - gain * value)
        average += (x - average) * 2 / (k + 2)
        yield average, gauge.value_to_show(average), 0.0, abs(gain)


def _at_ends(box: Box, gauge: Gauge) -> list[float]:
    """The mean at each bound, measured until it is plain which is the higher."""
    values: list[float] = []
    for repeats in range(1, 2 + gauge.remaining // 10):
        values += gauge.measure(box)
        low, high = (statistics.fmean(finite(values[side::2]) or [math.nan]) for side in (0, 1))
        if not abs(high - low) < 4 * gauge.scatter / math.sqrt(repeats):
            break
    return [low, high]
