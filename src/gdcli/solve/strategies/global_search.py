"""The best minimum within the bounds: survey the basins, then polish the best."""

import math
from dataclasses import replace

from gdcli.objectives.formula import FormulaObjective
from gdcli.problem.errors import InputError, listing
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import listed, quietly
from gdcli.solve.comparison import lowest_of
from gdcli.solve.job import Job
from gdcli.solve.solution import Solution
from gdcli.solve.starts.basins import Surveyed, survey
from gdcli.solve.strategies.minima import run_from_each, with_minima
from gdcli.verdict.finding import Remark
lazy from gdcli.objectives.indexed import IndexedObjective
lazy from gdcli.solve.starts.feasible import Penalized, settled

_POLISHED = 10
_CLEARLY_LOWER = 1e-9  # of the value


def global_minimum(job: Job) -> Solution:
    problem = job.problem
    widths = listed(problem.box.span) if problem.box else [math.inf] * len(problem.names)
    if unbounded := [
        n for n, width in zip(problem.names, widths, strict=True) if width == math.inf
    ]:
        raise InputError(f"--global needs --bounds on both sides of {listing(unbounded)}.")
    assert isinstance(problem.objective, FormulaObjective | IndexedObjective)
    surveyed = (
        Penalized.of(problem, problem.objective) if problem.constraints else problem.objective
    )
    oracle = Oracle[Surveyed](problem.on(surveyed), problem.parameters.point(widths))
    found = survey(oracle, job.options.seed, _POLISHED, job.observer)
    if not found.basins:
        raise InputError("The formula is not defined anywhere that was tried within --bounds.")
    starts = [problem.parameters.point(basin.x) for basin in found.basins]
    with quietly(starts[0]):
        starts = [x for x in starts if math.isfinite(problem.objective.value(x))] or starts
    if problem.constraints:
        starts = [settled(problem, x) for x in starts]
    runs = run_from_each(job, starts[:1] if found.interrupted else starts)
    best, lowest = with_minima(runs, [basin.hits for basin in found.basins]), lowest_of(runs)
    is_undercut = not lowest.converged and lowest.loss < best.loss - _CLEARLY_LOWER * abs(best.loss)
    if best.minima and best.converged and not is_undercut:
        best = best.noting(Remark.BEST_FOUND, found=best.minima[0].found, descents=found.descents)
        if sum(basin.hits for basin in found.basins) < found.descents:
            best = best.noting(Remark.MORE_BASINS, polished=_POLISHED)
    elif not best.was_interrupted:
        best = replace(lowest, minima=best.minima)
    best = replace(best, evaluations=oracle.evaluations + sum(run.evaluations for run in runs))
    return best.interrupted() if found.interrupted else best
