"""The best minimum within the bounds: survey the basins, polish the best, and prove it."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gdcli.objectives.formula import FormulaObjective, TypedObjective
from gdcli.problem.errors import InputError, listing
from gdcli.problem.oracle import Oracle
from gdcli.problem.problem import Problem
from gdcli.problem.space import Point, like, listed, quietly, vector
from gdcli.solve.comparison import any_interrupted, lowest_of
from gdcli.solve.job import Job
from gdcli.solve.proof.prover import Prover, prover_for
from gdcli.solve.solution import Solution
from gdcli.solve.starts.basins import Survey, Surveyed, survey
from gdcli.solve.strategies.minima import run_from_each, with_minima
from gdcli.verdict.finding import Remark
from gdcli.verdict.proof import Certainty, Proof
from gdcli.verdict.status import Status
lazy from gdcli.objectives.indexed import IndexedObjective
lazy from gdcli.solve.starts.feasible import Penalized, settled

_POLISHED = 10
_CLEARLY_LOWER = 1e-9  # of the value
_MORE_EFFORT = 10  # the factor to suggest


@np.errstate(all="ignore")
def global_minimum(job: Job, effort: float | None = None) -> Solution:
    problem, effort = _bounded(job.problem), 1.0 if effort is None else effort
    assert problem.box
    plain = problem.objective
    surveyed = Penalized.of(problem, plain) if problem.constraints else plain
    oracle = Oracle[Surveyed](problem.on(surveyed), problem.box.span)
    found = survey(oracle, job.options.seed, _POLISHED, job.observer)
    runs = _polished(job, found)
    hits = [basin.hits for basin in found.basins][: len(runs)]
    prover, was_interrupted = None, found.interrupted or any_interrupted(runs)
    try:
        if not was_interrupted and not job.trial_cycles:
            prover = prover_for(problem, vector(lowest_of(runs).x))
        if prover:
            for x in prover.lower_points(effort, job.observer):
                runs.append(job.run(_start(problem, like(runs[0].x, x))))
                hits.append(1)
                prover.offer(vector(runs[-1].unless_interrupted().x))
    except KeyboardInterrupt:
        was_interrupted = True
    best = _chosen(runs, hits, prover)
    best = replace(best, evaluations=oracle.evaluations + sum(run.evaluations for run in runs))
    best = replace(best, minima=(best.minima or [])[:_POLISHED])
    is_proved = prover is not None and prover.proves(vector(best.x))
    best = replace(best, proof=Proof(prover.bound if prover else -math.inf, is_proved))
    if was_interrupted:
        return best.interrupted()
    if best.converged and best.minima and not is_proved:
        descents = found.descents + len(runs) - len(found.basins)
        best = best.noting(Remark.BEST_FOUND, found=best.minima[0].found, descents=descents)
    best = _noting_certainty(best, prover, effort)
    if best.converged and sum(basin.hits for basin in found.basins) < found.descents:
        return best.noting(Remark.MORE_BASINS, polished=_POLISHED)
    return best


def _bounded(problem: Problem) -> Problem[TypedObjective]:
    widths = listed(problem.box.span) if problem.box else [math.inf] * len(problem.names)
    sides = zip(problem.names, widths, strict=True)
    if unbounded := [name for name, width in sides if width == math.inf]:
        raise InputError(f"--global needs --bounds on both sides of {listing(unbounded)}.")
    assert isinstance(problem.objective, FormulaObjective | IndexedObjective)
    return problem.on(problem.objective)


def _polished(job: Job, found: Survey) -> list[Solution]:
    if not found.basins:
        raise InputError("The formula is not defined anywhere that was tried within --bounds.")
    problem = job.problem
    starts = [problem.parameters.point(basin.x) for basin in found.basins]
    with quietly(starts[0]):
        starts = [x for x in starts if math.isfinite(problem.objective.value(x))] or starts
    starts = starts[:1] if found.interrupted else starts
    return run_from_each(job, [_start(problem, x) for x in starts])


def _start(problem: Problem, x: Point) -> Point:
    return settled(problem, x) if problem.constraints else x


def _chosen(runs: Sequence[Solution], hits: Sequence[int], prover: Prover | None) -> Solution:
    """The best minimum, unless a run that found none went clearly lower."""
    best, lowest = with_minima(runs, hits), lowest_of(runs)
    is_undercut = not lowest.converged and lowest.loss < best.loss - _CLEARLY_LOWER * abs(best.loss)
    if best.was_interrupted or (best.converged and not is_undercut):
        return best
    if best.converged and prover and prover.proves(vector(best.x)):
        return best
    return replace(lowest, minima=best.minima)


def _noting_certainty(best: Solution, prover: Prover | None, effort: float) -> Solution:
    x = vector(best.x)
    is_in_doubt = best.status in (Status.STALLED, Status.NOT_A_MINIMUM)
    if prover and is_in_doubt and prover.proves_exactly(x):
        exact = replace(best, status=Status.CONVERGED, findings=(), rate_fault=False)
        return with_minima([exact.noting(Certainty.EXACT, at=best.x)], [1])
    if prover and best.status is Status.INFEASIBLE and prover.bound == math.inf:
        return best.noting(Certainty.NONE_FEASIBLE)
    if prover and prover.proves(x):
        kind = Certainty.PROVED if best.converged else Certainty.PROVED_LOWEST
        return best.noting(kind, tolerance=prover.tolerance(x))
    if not best.status.is_success:
        return best
    if prover is None:
        return best.noting(Certainty.TOO_LARGE)
    if prover.gap(x) == math.inf:
        return best.noting(Certainty.UNBOUNDED)
    kind = Certainty.OUT_OF_EFFORT if prover.ran_out else Certainty.STUCK
    return best.noting(kind, gap=prover.gap(x), effort=_MORE_EFFORT * max(effort, 1))
