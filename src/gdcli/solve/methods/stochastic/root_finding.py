"""Robbins and Monro's own problem: where is the mean of a noisy measurement 0?"""

import math
from collections.abc import Generator
from dataclasses import dataclass
from itertools import count
from statistics import fmean
from typing import NamedTuple

from gdcli.problem.box import Box
from gdcli.problem.objective import Sample, Step, Steps
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import Point, listed
from gdcli.solve.methods.stochastic.approximation import STEP_DECAY
from gdcli.solve.methods.stochastic.experiment import Experiment, successful

_SURE_SIGN = 3  # times the noise: a smaller value could send bisection into the wrong half
_SURE_DIFFERENCE = 4  # standard errors of one mean, or nearly 3 of the difference of two
_BUDGET_PER_REPEAT = 10  # at the bounds, which so take a fifth of it at most
_BISECTION_RATE = 0.5  # as the trace shows it


class _Measured(NamedTuple):
    x: float
    value: float


@dataclass
class _Bracket:
    left: _Measured
    right: _Measured

    @property
    def has_root(self) -> bool:
        return self.left.value * self.right.value < 0

    @property
    def slope(self) -> float:
        return (self.right.value - self.left.value) / (self.right.x - self.left.x or 1)

    def narrow(self, inner: _Measured) -> None:
        if (inner.value > 0) == (self.left.value > 0):
            self.left = inner
        else:
            self.right = inner


def robbins_monro(oracle: Oracle, start: Sample, experiment: Experiment) -> Steps:
    """For one bounded variable. Bisection goes on for as long as the noise lets it, and so finds
    the slope near the root, which sets the gain."""
    assert oracle.box
    first = _Measured(_number(start.x), start.value)
    bracket = _first_bracket(oracle.box, first, experiment)
    if last := (yield from _bisect(bracket, first, experiment)):
        yield from _iterate(oracle.box, last, bracket.slope, experiment)


def _first_bracket(box: Box, start: _Measured, experiment: Experiment) -> _Bracket:
    """The bounds, with the start in place of one at which measurements fail."""
    left, right = (start if math.isnan(end.value) else end for end in _at_bounds(box, experiment))
    crosses_twice = left.value * right.value > 0 and left.value * start.value < 0
    return _Bracket(left, start if crosses_twice else right)


def _at_bounds(box: Box, experiment: Experiment) -> tuple[_Measured, _Measured]:
    """The mean at each bound, measured until it is plain which is the higher."""
    pairs = []
    for repeats in range(1, 2 + experiment.remaining // _BUDGET_PER_REPEAT):
        pairs.append(experiment.measure([box.lower, box.upper]))
        lower, upper = (fmean(successful(side) or [math.nan]) for side in zip(*pairs, strict=True))
        if not abs(upper - lower) < _SURE_DIFFERENCE * experiment.deviation / math.sqrt(repeats):
            break
    return _Measured(_number(box.lower), lower), _Measured(_number(box.upper), upper)


def _bisect(
    bracket: _Bracket, here: _Measured, experiment: Experiment
) -> Generator[Step, None, _Measured | None]:
    """Returns where noise or the budget stopped it, or None if no point is left to try."""
    while (
        experiment.remaining
        and bracket.has_root
        and abs(here.value) > _SURE_SIGN * experiment.noise
    ):
        bracket.narrow(here)
        middle = _number(experiment.rounded((bracket.left.x + bracket.right.x) / 2))
        if middle in (bracket.left.x, bracket.right.x):
            nearest = min(bracket.left, bracket.right, key=lambda end: abs(end.value))
            yield _step(nearest.x, 0.0, experiment)
            return None
        value = math.nan
        while math.isnan(value) and experiment.remaining:
            (value,) = experiment.measure([middle])
        here = _Measured(middle, value)
        yield _step(middle, _BISECTION_RATE, experiment)
    return here


def _iterate(box: Box, start: _Measured, slope: float, experiment: Experiment) -> Steps:
    """Newton's step with a decaying gain, and an average that weighs the k-th iterate by k."""
    x: Point = start.x
    average, value = x, start.value
    for k in count():
        is_exact_root = value == 0 and not experiment.deviation
        if experiment.remaining < 1 or not abs(slope) > 0 or is_exact_root:
            return
        values = successful(experiment.measure([x] * min(experiment.jobs, experiment.remaining)))
        value = fmean(values) if values else 0.0
        gain = (k + 1) ** -STEP_DECAY / slope
        x = box.clip(x - gain * value)
        average = average + (x - average) * 2 / (k + 2)
        yield _step(average, abs(gain), experiment)


def _step(x: Point, rate: float, experiment: Experiment) -> Step:
    return x, experiment.value_to_show(x), 0.0, rate


def _number(x: Point) -> float:
    (only,) = listed(x)
    return only
