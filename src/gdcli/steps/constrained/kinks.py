"""Kinks in the objective or the constraints: round them off, then sharpen them step by step."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from gdcli.problem.objective import Kinked
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import Array
from gdcli.steps.constrained.anchor import Anchor, Anchored
from gdcli.steps.constrained.descent import descend, last_of
from gdcli.steps.constrained.iterate import Iterate
from gdcli.steps.constrained.program import NonlinearProgram
from gdcli.steps.constrained.restoration import restore

_STEPS_PER_WIDTH = 40
_NEAR_KINK = 1e-9  # of the variables' sizes
_SAME_SLOPE = 1e-6


def rounded(here: Iterate, width: float) -> Iterate:
    """The same point, in the problem with its kinks rounded over a share of the variables."""
    program = here.program
    problem, size = program.oracle.problem, np.maximum(abs(here.x), program.scale)
    objective, constraints = problem.objective, problem.constraints
    if isinstance(objective, Kinked):
        objective = objective.smoothed(program.point(here.x), program.point(size), width)
    if constraints is not None and constraints.has_kinks:
        constraints = constraints.smoothed(here.x, size, width)
    problem = replace(problem, objective=objective, constraints=constraints)
    return Iterate(NonlinearProgram(Oracle(problem, program.oracle.scale)), here.x)


def anchored(here: Iterate, width: float) -> Iterate:
    """With a slight pull to the point, since a rounded max(0, x) has no minimum."""
    oracle, size = here.program.oracle, np.maximum(abs(here.x), here.program.scale)
    slope = float((abs(here.gradient) * size).max()) or here.scales.unit
    objective = Anchored(here.program, Anchor(here.x, width**2 * slope / size**2))
    return Iterate(NonlinearProgram(Oracle(oracle.problem.on(objective), oracle.scale)), here.x)


def sharpened(
    here: Iterate, widths: Iterable[float], is_anchored: bool = False
) -> Iterator[Iterate]:
    """The minimum at each width, as a point of the rounded problem."""
    program, kept = here.program, here.program.is_equality
    path: list[tuple[float, Array]] = []
    for width in widths:
        near = rounded(Iterate(program, here.x), width)
        near = anchored(near, width) if is_anchored else near
        guesses = [near] if len(path) < 2 else [near, near.moved(_predicted(path, width))]
        starts = (restore(at, kept) or restore(at, program.is_equality) for at in guesses)
        if start := min(filter(None, starts), key=lambda at: at.value, default=None):
            here = last_of(descend(start), start, _STEPS_PER_WIDTH)
            kept = here.active
            path.append((width, here.x))
            program.oracle.evaluations += here.program.oracle.evaluations
            yield here


def _predicted(path: list[tuple[float, Array]], width: float) -> Array:
    """A minimum's distance from its kinks is about proportional to their width."""
    (wider, earlier), (narrower, later) = path[-2:]
    return later + (later - earlier) * (narrower - width) / (wider - narrower)


def is_on_kink(here: Iterate) -> bool:
    """Whether a slope changes when the kinks are rounded very slightly."""
    smooth = rounded(here, _NEAR_KINK)
    pairs = (here.gradient, smooth.gradient), (here.jacobian.values, smooth.jacobian.values)
    wider = rounded(here, 2 * _NEAR_KINK)
    curvatures = (at.hessian(np.ones(len(here.rows))).values for at in (smooth, wider))
    sharp, blunt = (float(abs(values).max(initial=0)) for values in curvatures)
    return sharp > blunt * (1 + _SAME_SLOPE) or any(
        not abs(a - b).max(initial=0) <= _SAME_SLOPE * abs(a).max(initial=0) for a, b in pairs
    )
