"""What a function does along a ray, over many orders of magnitude and with no unit assumed."""

import math
from collections.abc import Callable, Iterable
from enum import Enum, auto
from itertools import pairwise

from gdcli.core.objective import Objective
from gdcli.problem.space import Point, each, largest, listed


class Course(Enum):
    """The first thing that is surely not rounding."""

    FALLS = auto()
    RISES = auto()
    LEVEL = auto()
    BOUND = auto()
    UNDEFINED = auto()


def follow(
    objective: Objective,
    x: Point,
    value: float,
    direction: Point,
    slack: float,
    correct: Callable[[Point], Point] | None = None,
) -> tuple[Course, Point]:
    """Walk out until the value changes by more than `slack`, and on for as long as it falls."""
    size = objective.size(x)
    direction = direction / largest(direction / size)
    felt = each(lambda v, d: (abs(v / d) or 1e-14) if d else math.inf, x, direction)
    finest = 1e-9 if objective.has_data else 1e-16  # a sum of squares hides anything finer
    distance = max(finest * min(listed(felt)), 1e-300)
    lowest, fallen = value - slack, None
    while distance < 1e30:
        trial = objective.clip(x + distance * direction)
        if correct and (distance > 1e-6 or not objective.has_data):
            trial = correct(trial)
        reached = objective.value(trial)
        if reached < lowest and (fallen is not None or value - reached > objective.noise(trial)):
            lowest, fallen = reached, trial
            if distance > 1e3:
                break
        elif fallen is not None:
            break
        elif math.isnan(reached):
            return (Course.UNDEFINED if distance < 1e-6 else Course.LEVEL), x
        elif reached > value + slack and not reached - value < objective.noise(trial):
            return Course.RISES, x
        elif objective.box and distance > 1e-6 and largest((trial - x) / size) < 1e-9:
            return Course.BOUND, x
        distance *= 16 if distance < 1e-16 or distance > 1e3 else 2 if distance > 0.01 else 4
    return (Course.LEVEL, x) if fallen is None else (Course.FALLS, fallen)


def floorless_direction(objective: Objective, x: Point, heading: Point) -> Point | None:
    """A direction near `heading` in which the value falls without limit."""
    relative = abs(heading) / objective.size(x)
    # Its lesser parts would grow to matter, so try it without them, and each main part alone.
    mains = sorted(listed(relative), reverse=True)[:3]
    masks = [relative >= share * largest(relative) for share in (0.01, 0.0)]
    for mask in [relative == main for main in mains] + masks * (len(mains) > 1):
        direction = heading * mask
        if 0 < largest(direction) < math.inf and _falls_for_ever(objective, x, direction):
            return direction
    return None


def _falls_for_ever(objective: Objective, x: Point, direction: Point) -> bool:
    direction = direction / largest(direction / objective.size(x))
    value, distance, drops = objective.value(x), 1.0, []
    while distance < 1e120:
        trial = x + distance * direction
        if largest(objective.clip(trial) - trial) > 0:
            return False
        reached = objective.value(trial)
        if not math.isfinite(reached):
            overflows = math.isnan(reached) and objective.undefined_step(trial) is None
            if reached == -math.inf:  # unless it is finite again beyond, as past a pole
                return not math.isfinite(objective.value(trial + 1e-6 * distance * direction))
            return overflows and distance > 1e6
        if not reached < value:
            return False
        drops.append(value - reached)
        value, distance = reached, distance * (2 if distance < 1e9 else 1e3)
    return drops[-1] > 0.9 * drops[-2]  # a curve that levels off gives ever smaller drops


def is_pole(objective: Objective, x: Point, uphill: Point) -> bool:
    """Whether x is as near to a pole as floats can get."""
    direction = each(lambda v, up: math.copysign(v, up) if up else 0.0, x, uphill)
    return any(
        _sinks(objective, (x + 10.0**-power * direction for power in powers))
        for powers in ((7, 9, 11, 13), (4, 6, 8, 10))
    )


def nears_pole(objective: Objective, x: Point, pole: Point) -> bool:
    """Whether there is a pole where the vanishing coordinates of x reach 0."""
    gap = x - pole
    count = max(4, int(math.log10(largest(gap)) + 280) // 10)
    return _sinks(objective, (pole + gap * 1e-10**power for power in range(count)))


def _sinks(objective: Objective, approach: Iterable[Point]) -> bool:
    """Whether each stage of an approach loses as much as the one before, as only a pole's do."""
    drop = 0.0
    for before, after in pairwise(map(objective.value, approach)):
        if after == -math.inf:
            return True
        if not before - after > max(0.9 * drop, 1e-12 * abs(before)):
            return False
        drop = before - after
    return True
