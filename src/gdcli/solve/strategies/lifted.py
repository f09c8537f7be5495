"""A minimum of a problem whose long sums or kinks have become variables, each with an equation."""

from dataclasses import replace
from typing import cast

import numpy as np

from gdcli.formula.families.lifting import Lifted
from gdcli.objectives.indexed import indexed_objective
from gdcli.problem.box import Box
from gdcli.problem.problem import Problem
from gdcli.problem.space import Point, length, vector
from gdcli.solve.job import Job
from gdcli.solve.solution import Solution
from gdcli.solve.strategies.local import first_start, local_minimum
from gdcli.verdict.finding import Finding
from gdcli.verdict.record import Row
from gdcli.verdict.status import Status

_RESTARTS = 3
_MOST_DENSE = 2_000  # variables; beyond, a step with a dense Hessian takes many seconds


def lifted_minimum(lifted: Lifted, job: Job) -> Solution:
    if not job.options.is_auto:  # a named method runs on the problem as it was typed
        return local_minimum(job)
    problem, x = job.problem, vector(first_start(job))
    count, start = len(x), np.append(x, lifted.stand_ins(x))
    wider = job._replace(problem=_extended(problem, lifted))
    run = wider.run(start)
    for _ in range(_RESTARTS):
        # A sum that changes by orders of magnitude can leave its stand-in far behind.
        x = vector(run.x)[:count]
        if not _is_stuck(run) or not np.isfinite(lifted.stand_ins(x)).all():
            break
        run = replace(wider.run(np.append(x, lifted.stand_ins(x))), start=start)
    if _is_stuck(run) and count <= _MOST_DENSE:
        return local_minimum(job)
    return _as_typed(run, problem)


def _as_typed(run: Solution, problem: Problem) -> Solution:
    """Without the stand-ins, and with the formula's own values."""
    count = len(problem.names)

    def own(x: Point) -> Point:
        return vector(x)[:count] if count > 1 else float(vector(x)[0])

    def row(of: Row) -> Row:
        x, before = own(of.x), own(of.before)
        return Row(of.cycle, of.rate, length(x - before), x, problem.objective.value(x), before)

    def finding(of: Finding) -> Finding:
        points = {
            key: own(cast("Point", of.facts[key])) for key in of.facts.keys() & {"at", "heading"}
        }
        return Finding(of.kind, {**of.facts, **points})

    with np.errstate(all="ignore"):
        return replace(
            run,
            problem=problem,
            findings=tuple(map(finding, run.findings)),
            start=own(run.start),
            x=own(run.x),
            value=problem.objective.value(own(run.x)),
            scale=own(run.scale),
            rows=[*map(row, run.rows)],
            path=[*map(row, run.path)],
        )


def _extended(problem: Problem, lifted: Lifted) -> Problem:
    count, total = len(problem.names), lifted.objective.variables
    lower, upper = np.full(total, -np.inf), np.full(total, np.inf)
    lower[count:] = lifted.least
    if problem.box:
        lower[:count], upper[:count] = problem.box
    return replace(
        problem,
        parameters=problem.parameters.with_hidden(total - count),
        objective=indexed_objective(lifted.objective),
        box=Box(lower, upper),
        constraints=lifted.constraints,
    )


def _is_stuck(run: Solution) -> bool:
    return run.status.is_failure and run.status not in (Status.DIVERGED, Status.MAX_ITER)
