"""What a function does along a ray, over many orders of magnitude and with no unit assumed."""

import math

from gdcli.problem.oracle import Oracle
from gdcli.problem.space import Point, largest, listed, magnitude, where

PAST_A_POLE = 1e-6  # of the step that reached it
_SHORTEST, _LONGEST = 1e-6, 1e3  # of the variables' sizes, on a level stretch


def level_then_lower(oracle: Oracle, x: Point, way: Point) -> Point | None:
    """A lower point on either side, past a stretch on which the value does not change."""
    value, way = oracle.value(x), way / largest(way / oracle.size(x))
    for side in (1, -1):
        distance = _SHORTEST
        while distance < _LONGEST:
            trial = oracle.clip(x + side * distance * way)
            drop, noise = value - oracle.value(trial), oracle.noise(x) + oracle.noise(trial)
            if drop > noise:
                return trial
            if not abs(drop) <= noise:
                break
            distance *= 2
    return None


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
