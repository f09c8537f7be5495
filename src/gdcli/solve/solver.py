"""The way in: every run that a job asks for, each failure with its advice."""

from collections.abc import Callable

from gdcli.problem.space import Point
from gdcli.solve.job import Job, Strategy
from gdcli.solve.solution import Solution
lazy from gdcli.solve.advice import advised
lazy from gdcli.solve.comparison import compared, sweep


def solve(job: Job, strategy: Strategy, start: Callable[[Job], Point]) -> Solution:
    """`start` gives the one point that all the runs of a sweep begin at."""
    if job.options.sweep:
        return sweep(job, start(job))
    singles, runs = job.options.split(), []
    for options in singles:
        runs.append(_with_advice(job.with_options(options).afresh(), strategy))
        if runs[-1].was_interrupted:
            break
    return compared(runs) if len(singles) > 1 else runs[0]


def _with_advice(job: Job, strategy: Strategy) -> Solution:
    solution = strategy(job)
    if not solution.status.is_failure or job.trial_cycles:
        return solution
    try:
        return advised(job.quiet(), strategy, solution)
    except KeyboardInterrupt:
        return solution.interrupted()
