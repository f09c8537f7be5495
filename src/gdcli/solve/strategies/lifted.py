"""A minimum of a problem whose long sums have become variables, each with an equation."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gdcli.problem.box import Box
from gdcli.problem.constraints import Constraints
from gdcli.problem.objective import Objective
from gdcli.problem.problem import Problem
from gdcli.problem.space import Array, vector
from gdcli.solve.job import Job
from gdcli.solve.solution import Solution
from gdcli.solve.strategies.local import first_start, local_minimum
from gdcli.verdict.status import Status

_RESTARTS = 3
_MOST_DENSE = 2_000  # variables; beyond, a step with a dense Hessian takes many seconds


def lifted_minimum(
    objective: Objective, constraints: Constraints, sums: Callable[[Array], Array], job: Job
) -> Solution:
    """`objective` and `constraints` take the values of `sums` after the job's own variables."""
    if not job.options.is_auto:  # a named method runs on the problem as it was typed
        return local_minimum(job)
    problem, x = job.problem, vector(first_start(job))
    count, start = len(x), np.append(x, sums(x))
    lifted = replace(job, problem=_extended(problem, len(start) - count, objective, constraints))
    run = lifted.run(start)
    for _ in range(_RESTARTS):
        # A sum that changes by orders of magnitude can leave its stand-in far behind.
        x = vector(run.x)[:count]
        if not _is_stuck(run) or not np.isfinite(sums(x)).all():
            break
        run = replace(lifted.run(np.append(x, sums(x))), start=start)
    if _is_stuck(run) and count <= _MOST_DENSE:
        return local_minimum(job)
    return replace(run, value=problem.objective.value(vector(run.x)[:count]))


def _extended(
    problem: Problem, added: int, objective: Objective, constraints: Constraints
) -> Problem:
    box, free = problem.box, np.full(added, np.inf)
    return replace(
        problem,
        parameters=problem.parameters.with_hidden(added),
        objective=objective,
        box=box and Box(np.append(box.lower, -free), np.append(box.upper, free)),
        constraints=constraints,
    )


def _is_stuck(run: Solution) -> bool:
    return run.status.is_failure and run.status not in (Status.DIVERGED, Status.MAX_ITER)
