"""Newton's method."""

import math

from gdcli.problem.objective import Sample, Steps
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import Point, dot, largest, magnitude, where
from gdcli.steps.curvature import quadratic_model
from gdcli.steps.line_search import line_search

_PATIENCE = 3  # steps in a row with no progress
_PROGRESS = 0.9  # of the least Newton decrement so far
_FLATNESS = 0.3  # tighter than usual, since a Hessian costs more than a few trial steps
_CUT_SHORT, _BLOCKED = 0.5, 1e-6  # one step's rate at an edge, and the product of those in a row
_VANISHED = 1e-9  # of a variable's scale


def newton(oracle: Oracle, here: Sample) -> Steps:
    """x ← x − t·H⁻¹g, with negative curvature flipped and t from a line search."""
    least_decrement, idle = math.inf, 0
    while idle < _PATIENCE:
        model, size = quadratic_model(oracle, here, oracle.held(here)), oracle.size(here.x)
        direction = model.newton(size) if model else _scaled_downhill(oracle, here, size)
        found = line_search(oracle, here, direction, flatness=_FLATNESS)
        if found is None:
            return
        # Once the value is lost in rounding, only a shrinking gradient shows progress.
        decrement, gain = dot(oracle.downhill(here), direction), here.value - found[1].value
        if decrement < _PROGRESS * least_decrement or gain > oracle.noise(here.x):
            least_decrement, idle = decrement, 0
        else:
            idle += 1
        rate, here = found
        yield *here, rate
        if zeroed := _zeroed(oracle, here):
            here = zeroed
            yield *here, 1.0


def until_blocked(oracle: Oracle, here: Sample, steps: Steps) -> Steps:
    """A line search only creeps along the edge of the domain, which the inspection can follow."""
    before, progress = here.x, 1.0
    for step in steps:
        yield step
        x, rate = step[0], largest(step[3])
        is_blocked = rate < _CUT_SHORT and math.isnan(oracle.objective.value(2 * x - before))
        before, progress = x, progress * rate if is_blocked else 1.0
        if progress < _BLOCKED:
            return


def _zeroed(oracle: Oracle, here: Sample) -> Sample | None:
    """A minimum at 0 can be neared for hundreds of orders of magnitude, so try 0 itself."""
    x = oracle.clip(where(magnitude(here.x) > _VANISHED * oracle.scale, here.x, 0.0))
    if largest(x - here.x) == 0:
        return None
    there = oracle.sample(x)
    is_level = there.value == here.value and not largest(there.gradient) > largest(here.gradient)
    return there if -math.inf < there.value < here.value or is_level else None


def _scaled_downhill(oracle: Oracle, here: Sample, size: Point) -> Point:
    direction = oracle.downhill(here) * size
    return direction / (largest(direction) or 1) * size
