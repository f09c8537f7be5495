"""How far to go along a direction."""

import math
from functools import cache

from gdcli.core.objective import Objective, Sample
from gdcli.problem.space import Point, dot, each, largest

_MAX_TRIALS = 80
_MAX_GROWTH = 1e6


def line_search(
    objective: Objective,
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
    box = objective.box

    def slope_at(sample: Sample) -> float:
        if box is None:
            return float(dot(sample.gradient, direction))
        blocked = box.blocks(sample.x, direction) | (direction == 0)
        return float(dot(each(lambda g, b: 0.0 if b else g, sample.gradient, blocked), direction))

    initial = slope_at(here)
    if not -math.inf < initial < 0:
        return None
    noise = cache(lambda: objective.noise(here.x))
    corner = box.reach(here.x, direction) * (1 + 1e-12) if box else math.inf
    limit, found = step * _MAX_GROWTH, None
    low, low_slope, high, high_slope = 0.0, initial, math.inf, math.nan
    for trial in range(_MAX_TRIALS):
        x = objective.clip(here.x + step * direction)
        if largest(x - (found[1] if found else here).x) == 0 and high < math.inf:
            break
        there = objective.sample(x)
        slope = slope_at(there)
        promised = -initial * min(step, corner)
        gain = here.value - there.value
        falls = objective.is_valid(there) and (
            gain >= decrease * promised or (promised <= 10 * noise() and gain >= -noise())
        )
        if falls and found and there.value > found[1].value:
            falls = there.value <= found[1].value + noise()
        if falls and (abs(slope) <= -flatness * initial or step == corner):
            return step, there
        if falls and slope < 0:
            low, low_slope, found = step, slope, (step, there)
        else:
            high, high_slope = step, slope
            if falls and gain > 0 and (not found or there.value < found[1].value):
                found = step, there
        if low >= limit or high - low <= 1e-15 * low:
            break
        if high < math.inf:
            step = _next_trial(low, low_slope, high, high_slope, trial)
        else:  # little past where the slope is heading for 0, so as not to leap over a valley
            step = low * max(1.1 / max(1 - low_slope / initial, 0.275), 1.3 + trial / 4)
        if low == 0 and step < corner < high:
            step = corner
    return found if found and largest(found[1].x - here.x) > 0 else None


def _next_trial(low: float, low_slope: float, high: float, high_slope: float, trial: int) -> float:
    if low == 0 and trial > 3:  # far too long: come back by ever more orders of magnitude
        return high * 0.25 ** (trial - 3)
    if low > 0 and high > 100 * low:
        return math.sqrt(low) * math.sqrt(high)
    secant = low_slope / (low_slope - high_slope) if 0 < high_slope < math.inf else 0.5
    share = 0.5 if trial % 3 == 2 else min(max(secant, 0.02 if low == 0 else 1e-6), 0.98)
    return low + share * (high - low)
