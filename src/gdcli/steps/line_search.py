"""How far to go along a direction."""

import math
from functools import cache

from gdcli.problem.objective import Sample
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import Point, dot, largest, where

LOST_IN_NOISE = 10  # times the noise: a smaller promised drop cannot be told from the values
_MAX_TRIALS = 80
_MAX_GROWTH = 1e6  # of the first step; a function that falls further is the guard's concern
_CLOSED = 1e-15  # the relative width of a bracket that holds no more floats
_JUST_PAST = 1 + 1e-12  # so that a step to a bound reaches it in spite of rounding
_MOST_EXTRAPOLATED = 0.275  # makes a step grow at most fourfold, so as not to leap over a valley
_WIDE = 100  # the ratio of a bracket's ends past which it is halved on a log scale


def line_search(
    oracle: Oracle,
    here: Sample,
    direction: Point,
    step: float = 1.0,
    flatness: float = 0.9,
    decrease: float = 0.1,
) -> tuple[float, Sample] | None:
    """A step that meets the strong Wolfe conditions, or else the best one found, or None.

    The value must fall by `decrease` of what the slope promises, and the slope must shrink to
    `flatness` of itself. Once the value is lost in rounding, the slope decides alone, which is
    what takes a method from 8 correct digits to 16.
    """
    initial = _slope(oracle, here, direction)
    if not -math.inf < initial < 0:
        return None
    noise = cache(lambda: oracle.noise(here.x))
    corner = oracle.box.reach(here.x, direction) * _JUST_PAST if oracle.box else math.inf
    limit, found = step * _MAX_GROWTH, None

    def falls(there: Sample, promised: float) -> bool:
        gain = here.value - there.value
        is_enough = gain >= decrease * promised or (
            promised <= LOST_IN_NOISE * noise() and gain >= -noise()
        )
        if found and there.value > found[1].value:
            is_enough = is_enough and there.value <= found[1].value + noise()
        return is_enough

    bracket = _Bracket(initial)
    for trial in range(_MAX_TRIALS):
        x = oracle.clip(here.x + step * direction)
        if largest(x - (found[1] if found else here).x) == 0 and bracket.high < math.inf:
            break
        there = oracle.sample(x)
        slope = _slope(oracle, there, direction)
        has_fallen = oracle.is_valid(there) and falls(there, -initial * min(step, corner))
        if has_fallen and (abs(slope) <= -flatness * initial or step == corner):
            return step, there
        if has_fallen and slope < 0:
            bracket.low, bracket.low_slope, found = step, slope, (step, there)
        else:
            bracket.high, bracket.high_slope = step, slope
            if has_fallen and there.value < min(here.value, (found[1] if found else here).value):
                found = step, there
        if bracket.low >= limit or bracket.high - bracket.low <= _CLOSED * bracket.low:
            break
        step = bracket.narrowed(trial) if bracket.high < math.inf else bracket.extended(trial)
        if bracket.low == 0 and step < corner < bracket.high:
            step = corner
    return found if found and largest(found[1].x - here.x) > 0 else None


def _slope(oracle: Oracle, at: Sample, direction: Point) -> float:
    """Along the direction, in the variables that can follow it."""
    if oracle.box is None:
        return dot(at.gradient, direction)
    blocked = oracle.box.blocks(at.x, direction) | (direction == 0)
    return dot(where(blocked, 0.0, at.gradient), direction)


class _Bracket:
    """The longest step known to be too short, and the shortest known to be too long."""

    def __init__(self, initial_slope: float) -> None:
        self.initial_slope = initial_slope
        self.low, self.low_slope = 0.0, initial_slope
        self.high, self.high_slope = math.inf, math.nan

    def extended(self, trial: int) -> float:
        """A tenth past where the slope is heading for 0, and ever faster if it is not."""
        to_zero = 1.1 / max(1 - self.low_slope / self.initial_slope, _MOST_EXTRAPOLATED)
        return self.low * max(to_zero, 1.3 + trial / 4)

    def narrowed(self, trial: int) -> float:
        """The secant's zero, kept off both ends, with a bisection every third time."""
        low, high = self.low, self.high
        if low == 0 and trial > 3:  # far too long: come back by ever more orders of magnitude
            return high * 0.25 ** (trial - 3)
        if low > 0 and high > _WIDE * low:
            return math.sqrt(low) * math.sqrt(high)
        if trial % 3 == 2 or not 0 < self.high_slope < math.inf:
            return low + (high - low) / 2
        secant = self.low_slope / (self.low_slope - self.high_slope)
        least, most = 0.02 if low == 0 else 1e-6, 0.98
        return low + min(max(secant, least), most) * (high - low)
