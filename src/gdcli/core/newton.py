"""Newton's method, and its extension to kinks. The verdict needs both, as do the methods."""

from collections.abc import Iterator
from itertools import islice

from gdcli.core.line_search import line_search
from gdcli.core.objective import MANY_VARIABLES, Objective, Sample, Steps
from gdcli.problem.space import Point, dot, each, largest


def newton(objective: Objective, here: Sample) -> Steps:
    """x ← x − t·H⁻¹g, with negative curvature flipped and t from a line search."""
    least_promise, idle = float("inf"), 0
    while idle < 3:
        model = objective.quadratic(here, objective.held(here))
        size = objective.size(here.x)
        direction = model.newton(size) if model else _scaled_downhill(objective, here, size)
        found = line_search(objective, here, direction, flatness=0.3)
        if found is None:
            return
        # Once the value is lost in rounding, only a shrinking gradient shows progress.
        promise = float(dot(objective.downhill(here), direction))
        advances = promise < 0.9 * least_promise or (
            here.value - found[1].value > objective.noise(here.x)
        )
        least_promise, idle = (promise, 0) if advances else (least_promise, idle + 1)
        rate, here = found
        yield *here, rate
        if zeroed := _zeroed(objective, here):
            here = zeroed
            yield *here, 1.0


def follow_kinks(objective: Objective, x: Point, widest: int) -> Iterator[Point]:
    """Minima of the function with its kinks rounded ever less, from a width of 10^-widest."""
    for exponent in range(widest, 19, 1 if len(objective.names) <= MANY_VARIABLES else 3):
        smooth = objective.smoothed(x, 10.0**-exponent)
        here, value = smooth.sample(x), objective.value(x)
        for step in islice(_past_saddles(smooth, here), 60):
            reached = objective.value(step[0])
            if reached == value and here.value - step[1] > smooth.noise(x):
                break  # on a level floor, where only the rounded corner still pushes
            here, value = Sample(*step[:3]), reached
            x = here.x
        objective.evaluations += smooth.evaluations
        yield x


def _past_saddles(objective: Objective, here: Sample) -> Steps:
    """Newton's method, which goes on where it stops at a summit along a curved kink."""
    while True:
        for step in newton(objective, here):
            here = Sample(*step[:3])
            yield step
        model = objective.quadratic(here, objective.held(here))
        if not model or model.lowest() > -100 * model.resolution or model.lowest() >= 0:
            return
        way = model.mode(0) / largest(model.mode(0) / objective.size(here.x))
        trials = (objective.clip(here.x + side * way / 3**k) for k in range(20) for side in (1, -1))
        level = here.value - objective.noise(here.x)
        if not (lower := next((s for s in map(objective.sample, trials) if s.value < level), None)):
            return
        here = lower
        yield *here, 1.0


def vanished(objective: Objective, x: Point, below: float) -> Point:
    """x with 0 for each coordinate that has shrunk below a share of its scale."""
    zeroed = each(lambda v, scale: v if abs(v) > below * scale else 0.0, x, objective.scale)
    return objective.clip(zeroed)


def _zeroed(objective: Objective, here: Sample) -> Sample | None:
    """A minimum at 0 can be neared for hundreds of orders of magnitude, so try 0 itself."""
    x = vanished(objective, here.x, 1e-9)
    if largest(x - here.x) == 0:
        return None
    there = objective.sample(x)
    level = there.value == here.value and not largest(there.gradient) > largest(here.gradient)
    return there if -float("inf") < there.value < here.value or level else None


def _scaled_downhill(objective: Objective, here: Sample, size: Point) -> Point:
    direction = objective.downhill(here) * size
    return direction / (largest(direction) or 1) * size
