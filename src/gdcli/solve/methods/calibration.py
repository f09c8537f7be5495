"""Measure noise and curvature, so that stochastic approximation needs no gains from the user."""

import math
from typing import NamedTuple

from gdcli.problem.errors import InputError
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import Point, axis, each, like, listed
from gdcli.solve.methods.measured import Gauge

_SHARE = 0.3  # of the budget, at most


class Calibration(NamedTuple):
    curvature: Point  # along each axis
    spread: Point  # a length that is large for each variable


def check_budget(budget: int, variables: int) -> None:
    if budget < (least := 4 * variables + 12):
        raise InputError(f"--budget must be at least {least}, to measure noise and curvature.")


def finite(values: list[float]) -> list[float]:
    return [value for value in values if math.isfinite(value)]


def repeats_for(budget: int) -> int:
    """How many times to measure one point, for its mean and its noise."""
    return min(max(budget // 30, 4), 12)


def calibrate(oracle: Oracle, gauge: Gauge, x: Point, centre: float) -> Calibration:
    """Fit a parabola along each axis, at a width where it stands clear of the noise.

    `centre` is the mean value at x.
    """
    spread = oracle.size(x) / 2
    if box := oracle.box:
        spread = each(lambda s, span: span / 4 if span < math.inf else s, spread, box[1] - box[0])
    widths, curvatures = listed(spread), [0.0] * len(oracle.problem.names)
    pending = [index for index, width in enumerate(widths) if width > 0]
    reserve = (1 - _SHARE) * gauge.remaining
    for attempt in range(6):
        if attempt and gauge.remaining - 2 * len(pending) < reserve:
            break
        offsets = [_offsets(oracle, gauge, x, index, widths[index]) for index in pending]
        pairs = zip(pending, offsets, strict=True)
        values = gauge.measure([oracle.clip(x + t * axis(x, i)) for i, ts in pairs for t in ts])
        noise, unsettled = gauge.noise, []
        for index, (a, b), at_a, at_b in zip(
            pending, offsets, values[::2], values[1::2], strict=True
        ):
            slopes = (at_a - centre) / a, (at_b - centre) / b
            curvature = 2 * (slopes[1] - slopes[0]) / (b - a)
            rise, reach = abs(curvature * a * b) / 2, max(abs(a), abs(b))
            # A steep wall far out, as an exponential has, says little of the curvature here.
            shrinking = not attempt or abs(curvature) < curvatures[index] / 2
            if math.isfinite(curvature):
                # Never so low that noise, or a straight slope, would send a step far away.
                floor = max(2 * noise / abs(a * b), abs(sum(slopes)) / (8 * reach) * (not attempt))
                curvatures[index] = max(abs(curvature), floor)
            if rise < 2.5 * noise and reach > 0.99 * widths[index]:
                widths[index] *= 2.5
            elif not math.isfinite(rise):  # it failed, perhaps only by chance
                widths[index] /= 1.2 * 1.5**attempt
            elif rise > 60 * noise and shrinking:
                widths[index] /= 4
            else:
                continue
            unsettled.append(index)
        pending = unsettled
    spread = each(lambda s, width: s if box else max(s, width), spread, like(x, widths))
    typical = max(c * s * s for c, s in zip(curvatures, listed(spread), strict=True)) or 1.0
    filled = each(lambda c, s: c or typical / (s * s or 1), like(x, curvatures), spread)
    return Calibration(filled, spread)


def _offsets(
    oracle: Oracle, gauge: Gauge, x: Point, index: int, width: float
) -> tuple[float, float]:
    """Two places along an axis, on both sides of x unless a bound is in the way."""

    def reached(offset: float) -> float:
        return listed(gauge.snapped(oracle.clip(x + offset)) - x)[index]

    width = max(width, 2 * listed(gauge.grain(x))[index])
    low, high = reached(-width), reached(width)
    if min(-low, high) < max(-low, high) / 4:
        far = max(low, high, key=abs)
        return reached(far / 2) if 0 < reached(far / 2) / far < 1 else far / 2, far
    return low, high
