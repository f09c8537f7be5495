"""A fit's intervals: symmetric where that is as good, and from the profile elsewhere."""

from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum, auto
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from gdcli.inference.linearity import is_symmetric
from gdcli.inference.student import t_reach
from gdcli.inference.summary import DEFAULT_LEVEL, Summary, summarize
from gdcli.losses.loss import RobustLoss
from gdcli.objectives.fit import FitObjective
from gdcli.problem.space import Array, Flags, Indexes, vector
from gdcli.solve.job import Job
from gdcli.solve.methods.least_squares import descended
from gdcli.solve.solution import Solution
from gdcli.solve.strategies.fit import refit
from gdcli.verdict.finding import Caveat, Finding, Remark, finding
lazy from gdcli.inference.profile import profile
lazy from gdcli.inference.tether import Limits, Quantity

_ROUNDS = 4  # of profiling and fitting again
_POLISHING_STEPS = 30
_FEWEST = 2  # degrees of freedom, since with 1 an interval is three times as wide


class Kind(StrEnum):
    PROFILE = auto()
    SYMMETRIC = auto()


class Wanted(NamedTuple):
    level: float = DEFAULT_LEVEL
    kind: Kind = Kind.PROFILE


def with_intervals(
    job: Job,
    solution: Solution,
    is_absolute: bool,
    wanted: Wanted,
    derived: Sequence[Quantity] = (),
) -> tuple[Solution, Summary]:
    """The solution is a better one, if profiling has found any."""
    given = job.problem.objective
    assert isinstance(given, FitObjective)
    for rounds_left in reversed(range(_ROUNDS)):
        summary = summarize(solution, given.rows, is_absolute, wanted.level, derived)
        if wanted.kind is Kind.SYMMETRIC:
            break
        try:
            summary, lower = _profiled(solution, summary, derived)
            if lower is None:
                break
            better = _refitted(job, solution, lower) if rounds_left else None
        except KeyboardInterrupt:
            return solution.interrupted(), summary
        if better is None:
            caveats = *summary.caveats, finding(Caveat.LOWER_ELSEWHERE, at=lower)
            return solution, summary._replace(caveats=caveats)
        solution = better
    return solution, summary


def _profiled(
    solution: Solution, summary: Summary, derived: Sequence[Quantity]
) -> tuple[Summary, Array | None]:
    """With a lower point, if one was seen."""
    problem, objective = solution.problem, solution.problem.objective
    assert isinstance(objective, FitObjective)
    needed = summary.has_interval & ~is_symmetric(solution, summary, derived)
    if not needed.any():
        return summary._replace(is_profiled=not objective.is_quadratic), None
    centre = vector(solution.x)
    if not solution.converged:  # a stochastic run ends near the best fit, which a profile needs
        centre = descended(solution.oracle().on(objective), centre, _POLISHING_STEPS)
    found = profile(
        partial(_surface, objective),
        centre[None],
        np.array([summary.variance]),
        np.array([_reach(objective, centre, summary)]),
        Limits(problem.box, problem.constraints),
        derived,
        needed[None],
    )
    intervals = np.where(needed[:, None], found.ends[0], summary.intervals)
    summary = summary._replace(
        intervals=intervals,
        is_profiled=True,
        caveats=summary.caveats + _open(problem.names, intervals),
    )
    return summary, found.better[0] if np.isfinite(found.better).all() else None


def _reach(objective: FitObjective, x: Array, summary: Summary) -> float:
    """Rows beyond a robust threshold say little of the scatter, so they are no degrees of freedom.
    Counting them makes intervals too short on small samples."""
    if not isinstance(objective.loss, RobustLoss) or summary.freedom < 1:
        return summary.reach
    beyond = int((abs(objective.residuals(x)) > objective.loss.threshold).sum())
    return t_reach(summary.level, max(summary.freedom - beyond, min(summary.freedom, _FEWEST)))


def _surface(objective: FitObjective, points: Array, _: Indexes) -> tuple[Array, Array, Array]:
    rows = len(objective.rows)
    values, gradients, curvatures = zip(
        *((*objective.evaluate(x), objective.curvature(x)) for x in points), strict=True
    )
    return rows * np.array(values), rows * np.array(gradients), rows * np.array(curvatures)


def _refitted(job: Job, solution: Solution, start: Array) -> Solution | None:
    if not job.options.is_auto or job.options.max_iter:
        return None
    run = refit(job, start).unless_interrupted()
    if not run.converged:
        return None
    return replace(run, start=solution.start).noting(Remark.PROFILED_LOWER)


def _open(names: Sequence[str], intervals: Array) -> tuple[Finding, ...]:
    sides: dict[str, Flags] = {
        "lower": intervals[:, 0] == -np.inf,
        "upper": intervals[:, 1] == np.inf,
    }
    return tuple(
        finding(Caveat.OPEN, side=side, names=affected)
        for side, is_open in sides.items()
        if (affected := list(compress(names, is_open)))
    )
