"""Likelihoods with no finite best point: separated data, and a spike that rises for ever."""

from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from gdcli.objectives.fit import FitObjective, fit_in
from gdcli.objectives.likelihood import Likelihood
from gdcli.problem.box import Box, sides
from gdcli.problem.linearization import resolved, triangle_of
from gdcli.problem.problem import Problem
from gdcli.problem.rows import Rows
from gdcli.problem.space import TINY, Array, Flags, vector
from gdcli.solve.job import Job
from gdcli.solve.methods.least_squares import descended
from gdcli.solve.solution import Solution
from gdcli.solve.starts.fits.counts import CountSearch
from gdcli.verdict.finding import Outcome, Remark, finding
from gdcli.verdict.status import Status

_STEPS = 100  # each of which takes a separated row's log-odds about 1 further
_CERTAIN = 1e-9  # a row that is missed by less says nothing of the parameters
_VANISHED = 1e-9  # of a probability or a count
_TAKES_PART = 1e-6  # of a direction
_BINDING = 1e-6  # of a constraint's own size
_SHRUNK = 1e-6  # of the size of the data
_SPIKE = 5  # in log-likelihood: a row that loses so much when a width is restored is on a spike
_WIDENING = 1e4


def with_cause_named(job: Job, run: Solution) -> Solution:
    fit = fit_in(run.problem)
    if run.was_interrupted or not np.isfinite(run.value):
        return run
    if isinstance(fit, Likelihood):
        x = vector(run.x)
        return run if run.status.is_success else _failed(run, Outcome.COLLAPSED, _collapsed(fit, x))
    is_thorough = job.options.is_auto and not job.options.max_iter
    x, flags = _left_to_certain_rows(run, fit, is_thorough)
    # A background that vanishes makes rows certain too, yet its best value is finite: it is 0.
    has_vanished = flags & (abs(x) < _VANISHED) & fit.model.linear & (x != 0)
    if (flags & ~has_vanished).any() or not flags.any():
        return _failed(run, Outcome.SEPARATED, flags)
    return _stopped_at_zero(job, run, has_vanished) if is_thorough else run


def _failed(run: Solution, kind: Outcome, flags: Flags) -> Solution:
    if not flags.any():
        return run
    findings = (finding(kind, names=list(compress(run.problem.names, flags))),)
    return replace(run, status=Status.DIVERGED, findings=findings, rate_fault=False)


def _stopped_at_zero(job: Job, run: Solution, flags: Flags) -> Solution:
    x, problem = vector(run.x), run.problem
    lower, upper = sides(problem.box, len(x))
    box = Box(np.where(flags & (x > 0), 0, lower), np.where(flags & (x < 0), 0, upper))
    again = job._replace(problem=replace(problem, box=box)).quiet().run(np.where(flags, 0, x))
    names = list(compress(problem.names, flags))
    return replace(again, start=run.start).noting(Remark.STOPPED_AT_ZERO, names=names)


def _left_to_certain_rows(
    run: Solution, fit: FitObjective, is_thorough: bool
) -> tuple[Array, Flags]:
    """Where descent leads, and the parameters that there move only rows which are predicted with
    certainty. If a sample of the rows has none, nor has the whole."""
    for part in dict.fromkeys([fit.thinned, fit]):
        problem = run.problem.on(part)
        x = vector(run.x) if is_thorough else descended(run.oracle().on(part), run.x, _STEPS)
        flags = np.full(len(x), False)
        if any(found.any() for found in part.over_blocks(partial(_is_certain, part, x))):
            idle = _idle_directions(problem, x, with_certain=False)
            redundant = _redundant_directions(problem, x) if len(idle) else idle
            if len(idle) > len(redundant):
                flags = (idle**2).sum(axis=0) - (redundant**2).sum(axis=0) > _TAKES_PART
        if not flags.any():
            break
    return x, flags


def _redundant_directions(problem: Problem[FitObjective], x: Array) -> Array:
    """Far out, slopes underflow. So these may be better told where the means are moderate."""
    moderate = CountSearch(problem.objective, problem.box, {}, seed=0).moderate()
    return min((_idle_directions(problem, at, with_certain=True) for at in (x, moderate)), key=len)


def _is_certain(fit: FitObjective, x: Array, rows: Rows) -> Flags:
    link = fit.loss.link
    assert link
    is_extreme = (rows.observed == 0) | (rows.observed == link.ceiling)
    misses = abs(link.inverse(fit.for_loss(x, rows)) - rows.observed)
    return np.where(is_extreme, rows.counted(misses), np.inf) < _CERTAIN


def _idle_directions(problem: Problem[FitObjective], x: Array, with_certain: bool) -> Array:
    """Those that move no row and keep to the limits that bind. Each is a row, in scaled units."""
    fit = problem.objective

    def triangle(rows: Rows) -> Array:
        _, *slopes = np.broadcast_arrays(*fit.predictor.differentiate(x, rows.inputs))
        jacobian = np.nan_to_num(np.column_stack(slopes), posinf=0, neginf=0)
        return triangle_of(jacobian * (with_certain | ~_is_certain(fit, x, rows))[:, None])

    jacobian = np.vstack(fit.over_blocks(triangle))
    jacobian /= (lengths := np.hypot.reduce(jacobian, axis=0) + TINY**0.5)
    normals = np.vstack(_limits(problem, x)) / lengths
    normals /= np.hypot.reduce(normals, axis=1, keepdims=True) + TINY
    _, singular, directions = np.linalg.svd(np.vstack([jacobian, normals]), full_matrices=False)
    return np.asarray(directions[~resolved(singular)])


def _limits(problem: Problem, x: Array) -> list[Array]:
    """The normals of the bounds and constraints that bind."""
    normals = [np.zeros((len(x), len(x)))]
    if box := problem.box:
        normals.append(np.diag((x <= box.lower) | (x >= box.upper)).astype(float))
    if constraints := problem.constraints:
        jacobian = constraints.jacobian(x).dense()
        normals.append(jacobian[constraints.values(x) >= -_BINDING * abs(jacobian) @ abs(x)])
    return normals


def _collapsed(fit: Likelihood, x: Array) -> Flags:
    """Widths that have shrunk to nothing, so that a few rows stand on a spike."""
    size, heights = max(float(abs(column).max()) for column in fit.rows.inputs), fit.predictions(x)
    flags: Flags = (x != 0) & (abs(x) < _SHRUNK * size)
    for index in np.flatnonzero(flags):
        wider = np.where(np.arange(len(x)) == index, _WIDENING * x, x)
        flags[index] = _SPIKE < np.nanmax(heights - fit.predictions(wider)) < 4 * _SPIKE
    return flags
