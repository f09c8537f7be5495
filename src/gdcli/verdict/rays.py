"""What a function does along a ray, over many orders of magnitude and with no unit assumed."""

import math
from collections.abc import Callable, Iterable
from enum import Enum, auto
from itertools import pairwise

from gdcli.problem.oracle import Oracle
from gdcli.problem.space import Point, each, largest, listed, magnitude, where

PAST_A_POLE = 1e-6  # of the step that reached it


class Trend(Enum):
    """The first thing that is surely not rounding."""

    FALLS = auto()
    RISES = auto()
    LEVEL = auto()
    BOUND = auto()
    UNDEFINED = auto()


def follow(
    oracle: Oracle,
    x: Point,
    value: float,
    direction: Point,
    slack: float,
    correct: Callable[[Point], Point] | None = None,
) -> tuple[Trend, Point]:
    """Walk out until the value changes by more than `slack`, and on for as long as it falls."""
    size = oracle.size(x)
    direction = direction / largest(direction / size)
    own_steps = each(lambda v, d: (abs(v / d) or 1e-14) if d else math.inf, x, direction)
    finest = 1e-9 if oracle.problem.has_rows else 1e-16  # a sum of squares hides anything finer
    distance = max(finest * min(listed(own_steps)), 1e-300)
    lowest, fallen = value - slack, None
    while distance < 1e30:
        trial = oracle.clip(x + distance * direction)
        if correct and (distance > 1e-6 or not oracle.problem.has_rows):
            trial = correct(trial)
        reached = oracle.value(trial)
        if reached < lowest and (fallen is not None or value - reached > oracle.noise(trial)):
            lowest, fallen = reached, trial
            if distance > 1e3:
                break
        elif fallen is not None:
            break
        elif math.isnan(reached):
            return (Trend.UNDEFINED if distance < 1e-6 else Trend.LEVEL), x
        elif reached > value + slack and not reached - value < oracle.noise(trial):
            return Trend.RISES, x
        elif oracle.box and distance > 1e-6 and largest((trial - x) / size) < 1e-9:
            return Trend.BOUND, x
        distance *= 16 if distance < 1e-16 or distance > 1e3 else 2 if distance > 0.01 else 4
    return (Trend.LEVEL, x) if fallen is None else (Trend.FALLS, fallen)


def floorless_direction(oracle: Oracle, x: Point, heading: Point) -> Point | None:
    """A direction near `heading` in which the value falls without limit."""
    relative = magnitude(heading) / oracle.size(x)
    # Its lesser parts would grow to matter, so try it without them, and each main part alone.
    mains = sorted(listed(relative), reverse=True)[:3]
    masks = [relative >= share * largest(relative) for share in (0.01, 0.0)]
    for mask in [relative == main for main in mains] + masks * (len(mains) > 1):
        direction = where(mask, heading, 0.0)
        if 0 < largest(direction) < math.inf and _falls_for_ever(oracle, x, direction):
            return direction
    return None


def _falls_for_ever(oracle: Oracle, x: Point, direction: Point) -> bool:
    direction = direction / largest(direction / oracle.size(x))
    value, distance, drops = oracle.value(x), 1.0, []
    while distance < 1e120:
        trial = x + distance * direction
        if largest(oracle.clip(trial) - trial) > 0:
            return False
        reached = oracle.value(trial)
        if not math.isfinite(reached):
            overflows = math.isnan(reached) and oracle.objective.undefined_step(trial) is None
            if reached == -math.inf:  # unless it is finite again beyond, as past a pole
                return not math.isfinite(oracle.value(trial + PAST_A_POLE * distance * direction))
            return overflows and distance > 1e6
        if not reached < value:
            return False
        drops.append(value - reached)
        value, distance = reached, distance * (2 if distance < 1e9 else 1e3)
    return drops[-1] > 0.9 * drops[-2]  # a curve that levels off gives ever smaller drops


def is_pole(oracle: Oracle, x: Point, uphill: Point) -> bool:
    """Whether x is as near to a pole as floats can get."""
    direction = each(lambda v, up: math.copysign(v, up) if up else 0.0, x, uphill)
    return any(
        _sinks(oracle, (x + 10.0**-power * direction for power in powers))
        for powers in ((7, 9, 11, 13), (4, 6, 8, 10))
    )


def nears_pole(oracle: Oracle, x: Point, pole: Point) -> bool:
    """Whether there is a pole where the vanishing coordinates of x reach 0."""
    gap = x - pole
    count = max(4, int(math.log10(largest(gap)) + 280) // 10)
    return _sinks(oracle, (pole + gap * 1e-10**power for power in range(count)))


def _sinks(oracle: Oracle, approach: Iterable[Point]) -> bool:
    """Whether each stage of an approach loses as much as the one before, as only a pole's do."""
    drop = 0.0
    for before, after in pairwise(map(oracle.value, approach)):
        if after == -math.inf:
            return True
        if not before - after > max(0.9 * drop, 1e-12 * abs(before)):
            return False
        drop = before - after
    return True
