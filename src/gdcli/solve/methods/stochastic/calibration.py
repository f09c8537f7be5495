"""Measure noise and curvature, so that stochastic approximation needs no gains from the user."""

import math
from dataclasses import dataclass
from itertools import batched
from typing import NamedTuple

from gdcli.problem.errors import InputError
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import Point, axis, each, like, listed
from gdcli.solve.methods.stochastic.experiment import Experiment

# The least budget: a parabola and a difference for each variable, and repeats at both ends.
_PER_VARIABLE, _FOR_REPEATS = 4, 12
_BUDGET_PER_REPEAT = 30
_FEWEST_REPEATS, _MOST_REPEATS = 4, 12  # for a deviation at all; past which it gains little

_SHARE = 0.3  # of the budget, at most
_ROUNDS = 6  # which can change a width a thousandfold
_SCALE_OF_SIZE, _SCALE_OF_SPAN = 0.5, 0.25  # without bounds and with: the probes stay well inside
# A parabola's rise, in units of the noise, is lost below the first and may be far from local
# above the second.
_LEAST_RISE, _MOST_RISE = 2.5, 60
_WIDENING, _NARROWING = 2.5, 4
_RETREAT, _RETREAT_GROWTH = 1.2, 1.5  # from a failure: little at first, since it may be chance
_UNHINDERED = 0.99  # of its width: a probe that got so far met no bound
_LONGEST_NEWTON_STEP = 4  # in widths, on a straight slope
_LOPSIDED = 4  # one side of a parabola is useless where it is so many times shorter


class Calibration(NamedTuple):
    curvature: Point  # along each axis
    scale: Point  # a length that is large for each variable


def least_budget(variables: int) -> int:
    return _PER_VARIABLE * variables + _FOR_REPEATS


def check_budget(budget: int, variables: int) -> None:
    if budget < (least := least_budget(variables)):
        raise InputError(f"--budget must be at least {least}, to measure noise and curvature.")


def repeats_for(budget: int) -> int:
    """How many times to measure one point, for its mean and its noise."""
    return min(max(budget // _BUDGET_PER_REPEAT, _FEWEST_REPEATS), _MOST_REPEATS)


def calibrate(oracle: Oracle, experiment: Experiment, x: Point, mean: float) -> Calibration:
    """Fit a parabola along each axis, at a width where it stands clear of the noise.

    `mean` is the mean value at x.
    """
    scale = _SCALE_OF_SIZE * oracle.size(x)
    if oracle.box:
        scale = each(_bounded_scale, scale, oracle.box.span)
    axes = [_Axis(index, width) for index, width in enumerate(listed(scale))]
    unsettled = [line for line in axes if line.width > 0]
    reserve = (1 - _SHARE) * experiment.remaining
    for attempt in range(_ROUNDS):
        if attempt > 0 and experiment.remaining - 2 * len(unsettled) < reserve:
            break
        parabolas = _measure_parabolas(oracle, experiment, x, mean, unsettled)
        for line, parabola in zip(unsettled, parabolas, strict=True):
            line.learn(parabola, experiment.noise, attempt)
        unsettled = [line for line in unsettled if not line.is_settled]
    if not oracle.box:
        scale = each(max, scale, like(x, [line.width for line in axes]))
    return Calibration(_filled_in(like(x, [line.curvature for line in axes]), scale), scale)


class _Parabola(NamedTuple):
    """Through the centre and two more points on one axis."""

    offsets: tuple[float, float]
    slopes: tuple[float, float]  # from the centre to each

    @property
    def curvature(self) -> float:
        """Its size, whichever way it bends."""
        return abs(2 * (self.slopes[1] - self.slopes[0]) / (self.offsets[1] - self.offsets[0]))

    @property
    def rise(self) -> float:
        """Of the line through the two points, above the centre."""
        return abs(self.curvature * self.offsets[0] * self.offsets[1]) / 2

    @property
    def reach(self) -> float:
        return max(map(abs, self.offsets))


@dataclass
class _Axis:
    index: int
    width: float
    curvature: float = 0.0
    is_settled: bool = False

    def learn(self, parabola: _Parabola, noise: float, attempt: int) -> None:
        """Take a parabola's curvature, and choose the width of the next."""
        # A steep wall far out, as an exponential has, says little of the curvature here.
        may_be_wall = attempt == 0 or parabola.curvature < self.curvature / 2
        if math.isfinite(parabola.curvature):
            self.curvature = max(parabola.curvature, _least_curvature(parabola, noise, attempt))
        if parabola.rise < _LEAST_RISE * noise and parabola.reach > _UNHINDERED * self.width:
            self.width *= _WIDENING
        elif not math.isfinite(parabola.rise):
            self.width /= _RETREAT * _RETREAT_GROWTH**attempt
        elif parabola.rise > _MOST_RISE * noise and may_be_wall:
            self.width /= _NARROWING
        else:
            self.is_settled = True


def _bounded_scale(scale: float, span: float) -> float:
    return _SCALE_OF_SPAN * span if span < math.inf else scale


def _least_curvature(parabola: _Parabola, noise: float, attempt: int) -> float:
    """Any less, and noise or a straight slope would send a step far away."""
    of_noise = 2 * noise / abs(math.prod(parabola.offsets))
    if attempt > 0:
        return of_noise
    return max(of_noise, abs(sum(parabola.slopes)) / 2 / (_LONGEST_NEWTON_STEP * parabola.reach))


def _filled_in(curvature: Point, scale: Point) -> Point:
    """An axis that showed no curvature gets that of the stiffest, relative to their scales."""
    stiffest = max(listed(curvature * scale * scale)) or 1.0
    return each(lambda known, size: known or stiffest / (size * size or 1), curvature, scale)


def _measure_parabolas(
    oracle: Oracle, experiment: Experiment, x: Point, mean: float, axes: list[_Axis]
) -> list[_Parabola]:
    """All in one batch, so that they can be measured at the same time."""
    offsets = [_offsets(oracle, experiment, x, line) for line in axes]
    points = [
        oracle.clip(x + offset * axis(x, line.index))
        for line, pair in zip(axes, offsets, strict=True)
        for offset in pair
    ]
    values = batched(experiment.measure(points), 2, strict=True)
    return [
        _Parabola((a, b), ((at_a - mean) / a, (at_b - mean) / b))
        for (a, b), (at_a, at_b) in zip(offsets, values, strict=True)
    ]


def _offsets(oracle: Oracle, experiment: Experiment, x: Point, line: _Axis) -> tuple[float, float]:
    """Two places along an axis, on both sides of x unless a bound is in the way."""

    def reached(offset: float) -> float:
        return listed(experiment.rounded(oracle.clip(x + offset)) - x)[line.index]

    width = max(line.width, 2 * listed(experiment.spacing(x))[line.index])
    low, high = reached(-width), reached(width)
    if min(-low, high) < max(-low, high) / _LOPSIDED:
        far = max(low, high, key=abs)
        near = reached(far / 2)
        return (near if 0 < near / far < 1 else far / 2), far
    return low, high
