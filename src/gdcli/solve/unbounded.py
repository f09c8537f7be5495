"""Likelihoods with no finite best point: separated data, and a spike that rises for ever."""

from dataclasses import replace
from itertools import compress, islice

import numpy as np

from gdcli.losses.counts import CountLoss
from gdcli.objectives.fit import FitObjective
from gdcli.objectives.likelihood import Likelihood
from gdcli.problem.linearization import resolved, triangle_of
from gdcli.problem.objective import Sample
from gdcli.problem.problem import Problem
from gdcli.problem.rows import Rows
from gdcli.problem.space import TINY, Array, Flags, vector
from gdcli.solve.methods.least_squares import lm
from gdcli.solve.solution import Solution
from gdcli.verdict.finding import Outcome, finding
from gdcli.verdict.status import Status

_STEPS = 100  # each of which takes a separated row's log-odds about 1 further
_CERTAIN = 1e-9  # a row that is missed by less says nothing of the parameters
_TAKES_PART = 1e-6  # of a direction
_BINDING = 1e-6  # of a constraint's own size
_SHRUNK = 1e-6  # of the size of the data
_SPIKE = 5  # in log-likelihood: a row that loses so much when a width is restored is on a spike
_WIDENING = 1e4


def with_cause_named(run: Solution, is_thorough: bool) -> Solution:
    """`is_thorough` if the run went as far downhill as it could."""
    fit = run.problem.objective
    assert isinstance(fit, FitObjective)
    if run.was_interrupted or not np.isfinite(run.value):
        return run
    if isinstance(fit.loss, CountLoss):
        kind, flags = Outcome.SEPARATED, _separated(run, fit, is_thorough)
    elif isinstance(fit, Likelihood) and not run.status.is_success:
        kind, flags = Outcome.COLLAPSED, _collapsed(fit, vector(run.x))
    else:
        return run
    if not flags.any():
        return run
    findings = (finding(kind, names=list(compress(run.problem.names, flags))),)
    return replace(run, status=Status.DIVERGED, findings=findings, rate_fault=False)


def _separated(run: Solution, fit: FitObjective, is_thorough: bool) -> Flags:
    """Which parameters run off. If a sample of the rows is not separated, nor is the whole."""
    x = vector(run.x)
    for problem in map(run.problem.on, dict.fromkeys([fit.thinned, fit])):
        end = x if is_thorough else _descended(run, problem)
        if not (flags := _left_to_certain_rows(problem, end)).any():
            break
    return flags


def _descended(run: Solution, problem: Problem[FitObjective]) -> Array:
    oracle = run.oracle().on(problem.objective)
    here = oracle.sample(run.x)
    for step in islice(lm(oracle, here), _STEPS):
        here = Sample(*step[:3])
    return vector(here.x)


def _left_to_certain_rows(problem: Problem[FitObjective], x: Array) -> Flags:
    """The parameters that move only rows which are predicted with certainty."""
    fit, link = problem.objective, problem.objective.loss.link
    assert link

    def is_certain(rows: Rows) -> Flags:
        is_extreme = (rows.observed == 0) | (rows.observed == link.ceiling)
        misses = abs(link.inverse(fit.for_loss(x, rows)) - rows.observed)
        return np.where(is_extreme, rows.weighted(rows.weighted(misses)), np.inf) < _CERTAIN

    def triangles(rows: Rows) -> tuple[Array, Array]:
        _, *slopes = np.broadcast_arrays(*fit.predictor.differentiate(x, rows.inputs))
        jacobian = np.nan_to_num(np.column_stack(slopes), posinf=0, neginf=0)
        return triangle_of(jacobian), triangle_of(jacobian * ~is_certain(rows)[:, None])

    if not any(flags.any() for flags in fit.over_blocks(is_certain)):
        return np.full(len(x), False)
    every, uncertain = (
        np.vstack([*p, *_limits(problem, x)]) for p in zip(*fit.over_blocks(triangles), strict=True)
    )
    lengths = np.hypot.reduce(every, axis=0) + TINY
    return (_freedom(uncertain / lengths) - _freedom(every / lengths)) > _TAKES_PART


def _limits(problem: Problem, x: Array) -> list[Array]:
    """The normals of the bounds and constraints that bind."""
    normals = [np.zeros((len(x), len(x)))]
    if box := problem.box:
        normals.append(np.diag((x <= box.lower) | (x >= box.upper)).astype(float))
    if constraints := problem.constraints:
        jacobian = constraints.jacobian(x).dense()
        normals.append(jacobian[constraints.values(x) >= -_BINDING * abs(jacobian) @ abs(x)])
    return normals


def _freedom(jacobian: Array) -> Array:
    """Each parameter's share of the directions that change nothing."""
    _, singular, directions = np.linalg.svd(jacobian, full_matrices=False)
    shares: Array = (directions[~resolved(singular)] ** 2).sum(axis=0)
    return shares


def _collapsed(fit: Likelihood, x: Array) -> Flags:
    """Widths that have shrunk to nothing, so that a few rows stand on a spike."""
    size, heights = max(float(abs(column).max()) for column in fit.rows.inputs), fit.predictions(x)
    flags: Flags = (x != 0) & (abs(x) < _SHRUNK * size)
    for index in np.flatnonzero(flags):
        wider = np.where(np.arange(len(x)) == index, _WIDENING * x, x)
        flags[index] = _SPIKE < np.nanmax(heights - fit.predictions(wider)) < 4 * _SPIKE
    return flags
