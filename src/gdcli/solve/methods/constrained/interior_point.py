"""The default under constraints: a barrier method finds the active set, Newton's method the last
digits on it, and the verdict a way off whatever that is, if it is no minimum."""

from collections.abc import Generator
from itertools import chain, islice

import numpy as np

from gdcli.problem.objective import Sample, Step, Steps
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import vector
from gdcli.solve.methods.constrained.barrier import Barrier
from gdcli.solve.methods.constrained.starting import fanned_out, first_scale, other_starts
from gdcli.steps.constrained.descent import Hint, at_zero, descend, has_run_away
from gdcli.steps.constrained.face import Face
from gdcli.steps.constrained.iterate import Iterate
from gdcli.steps.constrained.program import NonlinearProgram
from gdcli.steps.constrained.restoration import restore, zeroed
from gdcli.verdict.constrained.inspection import inspect, is_level
from gdcli.verdict.finding import Shape
lazy from gdcli.solve.methods.constrained.fronts import follow_front
lazy from gdcli.steps.constrained.elastic import relaxed
lazy from gdcli.steps.constrained.kinks import anchored, is_on_kink, rounded, sharpened
lazy from gdcli.verdict.constrained.conflict import is_certainly_infeasible
lazy from gdcli.verdict.constrained.kinks import on_kink

_NEWTON_STEPS = 30  # in one round
_MOST_ROUNDS, _RESTARTS = 30, 5
_LEVEL = 1e-8  # a slope along the constraints, in the problem's units
_KINK_WIDTHS = 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-8, 1e-10, 1e-12, 1e-14, 1e-16
_KINK_ROUNDS = 8
_FAR = 1e20  # times the first scale: time to ask whether there is a floor
_OTHER_STARTS = 20  # tried before a small problem is called infeasible

_SEARCH_EVALUATIONS = 1_500  # after which a further start gets only Newton's steps

type Stage[T] = Generator[Step, None, T]


def interior_point(oracle: Oracle, start: Sample) -> Steps:
    oracle.scale = first_scale(NonlinearProgram(oracle), vector(start.x))
    here = Iterate(NonlinearProgram(oracle), vector(start.x))
    here = fanned_out(here) if here.is_defined else next(other_starts(here), here)
    if here.is_defined:
        yield from _across_kinks(here) if here.program.has_kinks else _minimize(here)


def _minimize(here: Iterate) -> Steps:
    """Each round ends on a feasible point that is lower than the last one."""
    for _ in range(_MOST_ROUNDS):
        found, end = yield from _nearly_optimal(here)
        if found is None:
            here = yield from _feasible_point(end, here)
            if here.is_feasible:
                continue
            return
        here = yield from _polished(found)
        if (lower := _way_on(here)) is None:
            return
        here = lower
        yield here.as_step(1.0)


def _nearly_optimal(start: Iterate) -> Stage[tuple[Iterate | None, Iterate]]:
    """A feasible point near a minimum, or failing that any; and where the barrier method ended."""
    if is_level(start) or _is_stationary(start):
        return start if start.is_feasible else None, start
    found, end = yield from _barrier(start)
    if start.is_feasible and not (found and found.value < start.value):
        found = start
    if found is not None:
        yield found.as_step(1.0)
    return found, end


def _polished(here: Iterate) -> Stage[Iterate]:
    if (exact := at_zero(here, here.active)) is not None:
        here = exact
        yield here.as_step(1.0)
    path = descend(here)
    for here, rate in islice(path, _NEWTON_STEPS):
        yield here.as_step(rate)
        if _is_far(here):
            break
    if (afresh := Iterate(here.program, here.x)).is_feasible:  # in its own scales
        return here
    here = restore(zeroed(afresh), here.active) or restore(afresh, here.active) or here
    yield here.as_step(1.0)
    return here


def _way_on(here: Iterate) -> Iterate | None:
    shape, _, lower = inspect(here)
    is_endless = shape in (Shape.FLOORLESS, Shape.PLATEAU) or _is_far(here, _FAR**2)
    return None if is_endless or here.program.oracle.is_exhausted else lower


def _is_stationary(here: Iterate) -> bool:
    """A barrier would push such a start away, perhaps to another minimum."""
    if not (here.is_feasible and here.gradient.any()):
        return False
    step, multipliers = Face(here, here.active).solve(here.gradient, np.zeros(len(here.rows)))
    pulls = np.where(here.program.is_equality, 0, -multipliers * here.norms / here.scales.unit)
    return bool(max((abs(step) / here.scales.reach).max(), pulls.max(initial=0)) <= _LEVEL)


def _across_kinks(start: Iterate) -> Steps:
    """Solve the problem with its kinks rounded, sharpen them, and go on as the verdict says."""
    program = start.program
    smooth = anchored(rounded(start, _KINK_WIDTHS[0]), _KINK_WIDTHS[0])
    for x, _, _, rate in _minimize(smooth):
        start = Iterate(program, vector(x))
        yield start.as_step(float(rate))
    program.oracle.evaluations += smooth.program.oracle.evaluations
    here = start
    for minimum in sharpened(start, () if _is_far(start) else _KINK_WIDTHS[1:], is_anchored=True):
        here = Iterate(program, minimum.x)
        yield here.as_step(1.0)
        if _is_far(here):
            break
    lower = on_kink(here)
    for _ in range(_KINK_ROUNDS):
        if lower is None:
            return
        here = lower
        yield here.as_step(1.0)
        if not is_on_kink(here):
            here = yield from _polished(here)
        lower = _way_on(here)


def _barrier(start: Iterate) -> Stage[tuple[Iterate | None, Iterate]]:
    """The feasible point that it leads to, if any, and its own last point."""
    barrier = yield from _followed(Barrier(start))
    # Newton's method on faces would take long to find the many rows that bind in a large problem.
    before, end = start, barrier.here
    for _ in range(0 if start.program.is_small else _RESTARTS):
        if barrier.is_solved or has_run_away(end) or not end.value < before.value:
            break
        barrier = yield from _followed(Barrier(end))
        before, end = end, barrier.here
    if has_run_away(end) and not barrier.is_solved and not start.is_feasible:
        return None, start  # so far out, rounding would hide a contradiction
    found = restore(end, barrier.binding()) if barrier.is_solved else None
    if found and not end.program.is_small and np.count_nonzero(found.active) > len(end.x):
        end.program.oracle.keep(Hint(barrier.multipliers))
    return found or restore(end, end.program.is_equality), end


def _followed(barrier: Barrier) -> Stage[Barrier]:
    for here, rate in barrier.steps():
        yield here.as_step(rate)
        if _is_far(here):
            break
        if not (len(here.rows) or here.program.is_small):
            barrier.here = yield from follow_front(here)
    return barrier


def _feasible_point(near: Iterate, start: Iterate) -> Stage[Iterate]:
    """A feasible point, or else the least infeasible one that any start leads to."""
    program, nearest = near.program, near
    others = islice(other_starts(start), _OTHER_STARTS if program.is_small else 1)
    budget = program.oracle.evaluations + _SEARCH_EVALUATIONS
    for origin in chain(dict.fromkeys([near, start]), others):
        is_affordable = origin is start or program.oracle.evaluations <= budget
        here = yield from _least_violation(Iterate(program, origin.x), is_affordable)
        if here.is_feasible:
            return here
        if origin is near and is_certainly_infeasible(here):
            return here
        nearest = min(here, nearest, key=lambda at: np.hypot.reduce(at.violation / start.norms))
    yield nearest.as_step(1.0)
    return nearest


def _least_violation(here: Iterate, is_affordable: bool) -> Stage[Iterate]:
    """Solve the elastic problem, until Newton's steps alone can reach the feasible set."""
    program = here.program
    found = restore(here, program.is_equality)
    if found is None and is_affordable:
        elastic = relaxed(here)
        for x, _, _, rate in _locally(elastic):
            here = Iterate(program, vector(x)[: len(here.x)])
            yield here.as_step(float(rate))
            if here.is_feasible or elastic.program.oracle.evaluations > _SEARCH_EVALUATIONS:
                break
        program.oracle.evaluations += elastic.program.oracle.evaluations
        found = restore(here, program.is_equality)
    if found is not None:
        yield found.as_step(1.0)
    return found or here


def _locally(start: Iterate) -> Steps:
    found, _ = yield from _nearly_optimal(start)
    if found is not None:
        yield from _polished(found)


def _is_far(here: Iterate, times: float = _FAR) -> bool:
    return bool((abs(here.x) > times * here.program.scale).any())
