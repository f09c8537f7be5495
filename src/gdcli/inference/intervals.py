"""A fit's intervals: symmetric where that is as good, and from the profile elsewhere."""

from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum, auto
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from gdcli.inference.linearity import MANY_PARAMETERS, is_symmetric
from gdcli.inference.student import t_reach
from gdcli.inference.summary import DEFAULT_LEVEL, Estimate, Summary, summarize
from gdcli.losses.loss import RobustLoss
from gdcli.objectives.fit import FitObjective, fit_in
from gdcli.problem.box import Box, sides
from gdcli.problem.errors import InputError
from gdcli.problem.problem import Problem
from gdcli.problem.space import Array, Flags, Indexes, vector
from gdcli.solve.job import Job, noting_moved_start
from gdcli.solve.methods.least_squares import descended
from gdcli.solve.solution import Solution
from gdcli.solve.strategies.fit import refit, solve_fit
from gdcli.verdict.finding import Caveat, Finding, Remark, finding
from gdcli.verdict.terrain import Terrain
lazy from gdcli.inference.chords import chord_ends
lazy from gdcli.inference.level_profiles import is_crossed, profile_levels
lazy from gdcli.inference.profile import profile
lazy from gdcli.inference.tether import Limits, surface_of
lazy from gdcli.models.derived import Derived
lazy from gdcli.models.levels import LevelModel
lazy from gdcli.objectives.levels import LevelObjective
lazy from gdcli.solve.strategies.equal_fits import with_equal_fits

type Quantities = Sequence[Derived]  # evaluated late, and so imported late

_ROUNDS = 4  # of profiling and fitting again
_POLISHING_STEPS = 30
_NUDGE = 1e-7  # of a parameter: farther than a run ends from an edge
_FEWEST = 2  # degrees of freedom, since with 1 an interval is three times as wide


class Kind(StrEnum):
    PROFILE = auto()
    SYMMETRIC = auto()


class Wanted(NamedTuple):
    level: float = DEFAULT_LEVEL
    kind: Kind = Kind.PROFILE
    is_absolute: bool = False  # the rows' errors are known, and not estimated from their scatter


class Task(NamedTuple):
    job: Job
    derived: Quantities


def estimated(task: Task, wanted: Wanted, solution: Solution | None = None) -> Estimate:
    job, derived = task
    require_rows(job)
    solution, summary = _with_intervals(job, solution or solve_fit(job), wanted, derived)
    return Estimate(noting_moved_start(solution, job.options), summary)


def require_rows(job: Job) -> None:
    if (rows := len(fit_in(job.problem).rows)) < (needed := len(job.problem.names)):
        raise InputError(f"{needed} parameters need as many usable rows, and there are {rows}.")


def _with_intervals(
    job: Job, solution: Solution, wanted: Wanted, derived: Quantities
) -> tuple[Solution, Summary]:
    """The solution is a better one, if profiling has found any."""
    given = fit_in(job.problem)
    for rounds_left in reversed(range(_ROUNDS)):
        if solution.status.is_success and not given.model.linear.all():
            solution = with_equal_fits(job, solution)
        summary = summarize(solution, given.rows, wanted.is_absolute, wanted.level, derived)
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
    solution: Solution, summary: Summary, derived: Quantities
) -> tuple[Summary, Array | None]:
    """With a lower point, if one was seen."""
    problem, objective = solution.problem, fit_in(solution.problem)
    by_level = _has_many_levels(problem)
    needed = summary.has_interval
    is_by_cell = len(problem.names) > MANY_PARAMETERS and isinstance(objective, LevelObjective)
    if objective.is_quadratic or not (by_level or is_by_cell):  # a sample has too few of a level
        needed = needed & ~is_symmetric(solution, summary, derived, needed)
    if not needed.any():
        return summary._replace(is_profiled=not objective.is_quadratic), None
    centre = vector(solution.x)
    if not solution.converged:  # a stochastic run ends near the best fit, which a profile needs
        centre = descended(solution.oracle().on(objective), centre, _POLISHING_STEPS)
    reach, profiles = _reach(objective, centre, summary), []
    intervals, box = summary.intervals.copy(), problem.box
    if any(kind is Terrain.EDGE for kind, _ in solution.findings):
        edges = _edges(objective, centre, summary)
        names = list(compress(problem.names, edges.any(axis=1)))
        if len(names) > 1:  # no profile follows that, and a stuck one closes nothing
            caveats = *summary.caveats, finding(Caveat.SHARED_EDGE, names=names)
            return summary._replace(intervals=intervals * np.nan, caveats=caveats), None
        box = _within(box, centre, edges)
    if by_level:
        variance = summary.variance
        profiles.append(profile_levels(objective, centre, variance, reach, box, derived, needed))
        is_done = ~np.isnan(profiles[0].ends[0]).any(axis=1)
        intervals[is_done] = profiles[0].ends[0, is_done]
        needed = needed & ~is_done & ~is_symmetric(solution, summary, derived, needed & ~is_done)
    if needed.any() and len(centre) > MANY_PARAMETERS and solution.converged and box is problem.box:
        ends = chord_ends(solution, summary, reach, derived, needed)
        is_done = ~np.isnan(ends).any(axis=1)
        intervals[is_done], needed = ends[is_done], needed & ~is_done
    if needed.any():
        surface, limits = partial(_surface, objective), Limits(box, problem.constraints)
        spread = np.array([summary.variance]), np.array([reach])
        profiles.append(profile(surface, centre[None], *spread, limits, derived, needed[None]))
        intervals[needed] = profiles[-1].ends[0, needed]
    summary = summary._replace(
        intervals=intervals,
        is_profiled=True,
        caveats=summary.caveats + open_sides(problem.names, intervals),
    )
    lower = (each.better[0] for each in profiles if np.isfinite(each.better).all())
    return summary, next((x for x in lower if not objective.is_noise(x)), None)


def _has_many_levels(problem: Problem) -> bool:
    if len(problem.names) <= MANY_PARAMETERS or problem.constraints:
        return False
    model = fit_in(problem).model
    if not (isinstance(model, LevelModel) and model.places.shape[1] > MANY_PARAMETERS / 2):
        return False
    return not is_crossed(model)


def _edges(objective: FitObjective, x: Array, summary: Summary) -> Flags:
    """For each parameter and side, whether the model's domain ends there."""
    steps = np.diag(_NUDGE * np.fmax(abs(x), summary.errors))
    values = [[objective.value(x - step), objective.value(x + step)] for step in steps]
    return ~np.isfinite(values)


def _within(box: Box | None, x: Array, edges: Flags) -> Box:
    """An edge that one parameter alone meets is a bound on it."""
    lower, upper = sides(box, len(x))
    return Box(np.where(edges[:, 0], x, lower), np.where(edges[:, 1], x, upper))


def _reach(objective: FitObjective, x: Array, summary: Summary) -> float:
    """Rows beyond a robust threshold say little of the scatter, so their share of the degrees
    of freedom is left out. Counting it makes intervals too short on small samples."""
    if not isinstance(objective.loss, RobustLoss) or summary.freedom < 1:
        return summary.reach
    within = float(np.mean(abs(objective.residuals(x)) <= objective.loss.threshold))
    freedom = max(round(summary.freedom * within), min(summary.freedom, _FEWEST))
    return t_reach(summary.level, freedom)


def _surface(objective: FitObjective, points: Array, _: Indexes) -> tuple[Array, Array, Array]:
    return surface_of([objective] * len(points), points)


def _refitted(job: Job, solution: Solution, start: Array) -> Solution | None:
    if not job.options.is_auto or job.options.max_iter:
        return None
    run = refit(job, start).unless_interrupted()
    if not run.converged:
        return None
    return replace(run, start=solution.start).noting(Remark.PROFILED_LOWER)


def open_sides(names: Sequence[str], intervals: Array) -> tuple[Finding, ...]:
    ends: dict[str, Flags] = {
        "lower": intervals[:, 0] == -np.inf,
        "upper": intervals[:, 1] == np.inf,
    }
    return tuple(
        finding(Caveat.OPEN, side=side, names=affected)
        for side, is_open in ends.items()
        if (affected := list(compress(names, is_open)))
    )
