"""From how a constrained run ended, and what is found there, to a status and its findings."""

from enum import Enum

import numpy as np

from gdcli.problem.finding import finding
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import HUGE, vector
from gdcli.steps.constrained.descent import descend, last_of
from gdcli.steps.constrained.iterate import Iterate
from gdcli.steps.constrained.program import NonlinearProgram
from gdcli.steps.constrained.restoration import restore
from gdcli.verdict.constrained.floor import floor_missing
from gdcli.verdict.constrained.inspection import inspect
from gdcli.verdict.finding import Infeasibility, Outcome, Shape
from gdcli.verdict.judge import Verdict
from gdcli.verdict.record import Ending, RunRecord
from gdcli.verdict.status import Status
lazy from gdcli.verdict.constrained.conflict import conflict_at

_NEAR_IN_STEPS = 1_000  # with --precision, a minimum counts as near within so many
_MOST_STEPS = 30
_LEADING = 1e-3  # of the fastest variable: one that takes part in a fall without limit
_FAILURES = {
    Shape.SLOPE: Status.STALLED,
    Shape.STATIONARY: Status.NOT_A_MINIMUM,
    Shape.PLATEAU: Status.NOT_A_MINIMUM,
    Shape.UNCLEAR: Status.STALLED,
    Shape.LIMIT: Status.STALLED,
    Shape.POLE: Status.DIVERGED,
}


def judge_constrained(oracle: Oracle, run: RunRecord) -> Verdict:
    with np.errstate(all="ignore"):
        here = Iterate(NonlinearProgram(oracle.aside()), vector(run.last.x))
        try:
            if run.ending is not Ending.INTERRUPTED:
                return _verdict(here, run)
        except KeyboardInterrupt:
            pass
        return _at(here, Status.INTERRUPTED, Outcome.STOPPED)


def _verdict(here: Iterate, run: RunRecord) -> Verdict:
    if run.ending in (Ending.INVALID, Ending.RUNAWAY) or not here.is_defined:
        return _astray(here, run)
    cut_off = _at(here, Status.MAX_ITER, Outcome.OUT_OF_CYCLES, cycles=run.last.cycle + 1)
    if not here.is_feasible:
        if run.ending is Ending.BUDGET:
            return cut_off
        if (feasible := _feasible_instead(here, run)) is None:
            return _infeasible(here)
        here = feasible
    if run.ending is Ending.FLOORLESS and (far := floor_missing(here)):
        return _no_floor(here, far)
    if here.value < -HUGE:  # doubles can see no further
        return _no_floor(here, Iterate(here.program, 2 * here.x - run.start.x))
    shape, duals, lower = inspection = inspect(here)
    if inspection.is_minimum:
        return _at(here, Status.CONVERGED, shape)._replace(duals=duals)
    if shape is Shape.FLOORLESS and lower is not None:
        return _no_floor(here, lower)
    if run.ending is Ending.PRECISION and (verdict := _within_precision(here, run.precision)):
        return verdict
    if run.ending is Ending.BUDGET:
        return cut_off._replace(rate_fault=True)
    if run.ending is Ending.CYCLE and run.has_rate:
        swings = _at(here, Status.OSCILLATING, Outcome.CYCLES, before=run.last.before)
        return swings._replace(rate_fault=True)
    return _at(here, _FAILURES[shape], shape)._replace(rate_fault=shape is Shape.SLOPE)


def _astray(here: Iterate, run: RunRecord) -> Verdict:
    """A fixed rate has thrown it out of the domain, or ever further out."""
    problem, at = here.program.oracle.problem, here.program.point(here.x)
    before = Iterate(here.program, vector(run.last.before))
    step = problem.objective.undefined_step(at)
    if not step and problem.constraints is not None:
        step = problem.constraints.undefined_step(here.x)
    if step:
        findings = (finding(Outcome.LEFT_DOMAIN, at=at, step=step),)
        return Verdict(Status.UNDEFINED, findings, run.last.before, before.value, rate_fault=True)
    start = Iterate(here.program, vector(run.start.x))
    if before.value < start.value and before.is_feasible and (far := floor_missing(before)):
        return _no_floor(before, far)
    return _at(start, Status.DIVERGED, Outcome.BLOWS_UP)._replace(rate_fault=True)


def _feasible_instead(here: Iterate, run: RunRecord) -> Iterate | None:
    """One feasible point refutes `infeasible`: try next to the run's end, and its start."""
    program = here.program
    points = restore(here, program.is_equality), Iterate(program, vector(run.start.x))
    afresh = (Iterate(program, at.x) for at in points if at)
    return next((at for at in afresh if at.is_feasible), None)


def _infeasible(here: Iterate) -> Verdict:
    conflict = conflict_at(here)
    if conflict is None:
        rows = np.flatnonzero(here.violation > here.tolerance)
        return _at(here, Status.INFEASIBLE, Infeasibility.UNSETTLED, rows=here.program.labels(rows))
    kind = Infeasibility.CERTAIN if conflict.is_certain else Infeasibility.LOCAL
    return _at(conflict.nearest, Status.INFEASIBLE, kind, rows=here.program.labels(conflict.rows))


def _no_floor(here: Iterate, far: Iterate) -> Verdict:
    growth = np.log1p(abs(far.x - here.x) / np.maximum(abs(here.x), here.program.scale))
    heading = np.sign(far.x - here.x) * (growth > _LEADING * growth.max())
    return _at(here, Status.DIVERGED, Outcome.NO_FLOOR, heading=here.program.point(heading))


def _within_precision(here: Iterate, precision: float) -> Verdict | None:
    minimum = last_of(descend(here), here, _MOST_STEPS)
    distance, inspection = float(np.linalg.norm(minimum.x - here.x)), inspect(minimum)
    if not inspection.is_minimum or distance > _NEAR_IN_STEPS * precision:
        return None
    verdict = _at(here, Status.CONVERGED, Outcome.WITHIN_PRECISION, distance=distance)
    return verdict._replace(duals=inspection.duals)


def _at(here: Iterate, status: Status, kind: Enum, **facts: object) -> Verdict:
    x = here.program.point(here.x)
    return Verdict(status, (finding(kind, at=x, **facts),), x, here.value)
