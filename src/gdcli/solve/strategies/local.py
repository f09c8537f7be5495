"""A minimum of a formula: from the given start, or the best from a few seeded ones."""

from collections.abc import Iterator
from itertools import islice, product

from gdcli.problem.errors import InputError
from gdcli.problem.space import Point, axis, magnitude, quietly
from gdcli.solve.job import Job
from gdcli.solve.solution import Solution
from gdcli.verdict.finding import Outcome, Remark
from gdcli.verdict.status import Status
lazy from gdcli.solve.starts.seeded import valid_starts
lazy from gdcli.solve.strategies.minima import run_from_each, with_minima
lazy from gdcli.verdict.rays import floorless_direction

_STARTS = 8
_EFFORT = 1_000  # runs times the cost of an evaluation
_CONSTRAINED_COST = 120  # of each variable, since the steps then cost more than the evaluations
# Past this effort no further start is begun, and past this no second opinion is sought.
_MOST_EFFORT, _MOST_RETRIED = 500_000, 1_300_000
_RETRY_CYCLES, _PROGRAMME_RETRIES = 500, 2
_FAR, _AXES_LOOKED_ALONG = 1e6, 4  # times a minimum's size


def first_start(job: Job) -> Point:
    return _starts(job, 1)[0]


def local_minimum(job: Job) -> Solution:
    if not job.options.is_auto:
        return job.run(first_start(job))
    starts = _starts(job, min(_STARTS, _affordable_runs(job)))
    runs = run_from_each(job, starts, _MOST_EFFORT)
    if len(runs) == 1:
        return _second_opinion(job, runs[0])
    best = with_minima(runs, [1] * len(runs))
    floorless = next((run for run in runs if run.status is Status.DIVERGED), None)
    if not best.converged:
        return floorless if floorless and best.status.is_failure else best
    if best.minima and len(best.minima) > 1:
        best = best.noting(Remark.BEST_OF_STARTS, minima=len(best.minima), starts=len(runs))
    if floorless:
        kind, facts = floorless.findings[0]
        return best.noting(Remark.ONLY_LOCAL).noting(kind, **facts)
    if not job.problem.constraints and (heading := _floorless_side(best)) is not None:
        return best.noting(Remark.ONLY_LOCAL).noting(Outcome.NO_FLOOR, heading=heading)
    return best


def _affordable_runs(job: Job) -> int:
    problem = job.problem
    steps = _CONSTRAINED_COST * len(problem.names) if problem.is_programme else 0
    return max(1, _EFFORT // (problem.objective.cost + steps))


def _starts(job: Job, count: int) -> list[Point]:
    parameters, given = job.problem.parameters, job.given_start()
    if len(given) == len(parameters):
        return [parameters.complete("--x0", given)]
    if starts := list(islice(valid_starts(job.problem, given, job.options.seed), count)):
        return starts
    raise InputError("No point was found at which the formula is defined. Give one with --x0.")


def _floorless_side(run: Solution) -> Point | None:
    """The starts may all have missed a side on which the function falls for ever."""
    oracle, x = run.oracle(), run.x
    with quietly(x):
        for index, side in product(range(min(len(run.problem.names), _AXES_LOOKED_ALONG)), (-1, 1)):
            way = side * axis(x, index) * (1 + magnitude(x))
            far = oracle.clip(x + _FAR * way)
            if oracle.value(far) < run.loss and floorless_direction(oracle, far, way) is not None:
                return way
    return None


def _second_opinion(job: Job, first: Solution) -> Solution:
    """Newton's long steps can land on a plateau that a more careful descent never meets."""
    if not first.status.is_failure or first.status is Status.DIVERGED or job.options.max_iter:
        return first
    for retry in islice(_retries(job, first), _affordable_runs(job)):
        if retry.was_interrupted:
            return first.interrupted()
        if retry.converged and retry.loss < first.loss:
            return retry
    return first


def _retries(job: Job, first: Solution) -> Iterator[Solution]:
    job = job.limited(_RETRY_CYCLES)
    starts = islice(valid_starts(job.problem, {}, job.options.seed), _STARTS)
    if job.problem.is_programme:  # where the method has tried other starts for feasibility
        starts = islice(starts, 0 if first.status is Status.INFEASIBLE else _PROGRAMME_RETRIES)
    else:
        yield (careful := job.with_options(job.options.with_method("lbfgs")).run(first.start))
        if careful.loss < first.loss:
            yield job.run(careful.x).noting(Remark.BEGAN_ELSEWHERE)
    for start in starts:
        if job.has_spent(_MOST_RETRIED) and not job.problem.is_programme:
            return
        yield job.run(start).noting(Remark.BEGAN_ELSEWHERE)
