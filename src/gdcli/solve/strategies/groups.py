"""The same least-squares fit to many groups, solved together as arrays."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from gdcli.losses.squared import SQUARED
from gdcli.models.formula import FormulaModel
from gdcli.objectives.fit import FitObjective, fit_in
from gdcli.objectives.stack import Stack, alike_in_size
from gdcli.problem.errors import InputError
from gdcli.problem.space import EPSILON, TINY, Array, Flags, Indexes
from gdcli.solve.comparison import best_of
from gdcli.solve.job import Job
from gdcli.solve.methods.least_squares import choose
from gdcli.solve.methods.stacked import Descent, Descents, damped_step, gain, scaled_curvatures
from gdcli.solve.plan import Plan
from gdcli.solve.solution import Solution
from gdcli.solve.starts.fits.equal_fits import EqualFits
from gdcli.solve.starts.fits.formula import StartSearch
from gdcli.solve.starts.fits.stacked import StackedSearch
from gdcli.solve.starts.fits.structure import FormulaFit, Structure
from gdcli.solve.strategies.equal_fits import allows
from gdcli.solve.strategies.fit import FitStrategy, solve_fit
from gdcli.verdict.finding import Outcome, Remark, finding
from gdcli.verdict.status import Status
from gdcli.verdict.terrain import Terrain

_FEWEST_GROUPS, _MOST_ROWS = 4, 2_000  # outside these, a stack is no faster
_SEARCHED_ROWS = 100
_OPTIONS = {"x0", "bounds", "seed"}  # any other is about the steps of one run
_PATIENCE, _CLEAR_GAIN = 3, 1e-4
_STEPS, _FINISHED = 100, 1e-17
_CREEP = 500  # steps of one group alone
_ROUNDING = (30 * EPSILON) ** 2  # of the data's sum of squares
# What a minimum must pass to be called one here. The rest get the full verdict, one by one.
_LEAST_EIGENVALUE = 1e-8  # of a scaled JᵀJ, whose inverse then has half its digits
_LEFT_TO_GAIN = 1e-13  # of the sum of squares
_LEFT_TO_GO = 1e-5  # of a nonlinear parameter: one that runs off to infinity keeps its pace
_VAGUE = 1e3  # an error so many times a nonlinear parameter


class Stacked(NamedTuple):
    """The groups run along the last axis."""

    stack: Stack
    points: Array
    products: Array  # [J r]ᵀ[J r]
    held: Flags  # by a bound
    is_exact: Flags  # matches every row
    solutions: list[Solution]  # converged where it is plainly a minimum, and else stalled
    is_adrift: Flags  # a nonlinear parameter has no effect left, or is still running off


def stackable(jobs: Sequence[Job]) -> Iterator[list[int]]:
    """Sets of the jobs, which differ only in their rows, that are best solved together."""
    if len(jobs) < _FEWEST_GROUPS or not _is_plain(jobs[0]):
        return
    sizes = [len(_fit(job).rows) for job in jobs]
    fewest = len(jobs[0].problem.names)
    small = [index for index, size in enumerate(sizes) if fewest < size <= _MOST_ROWS]
    for alike in alike_in_size([sizes[index] for index in small]):
        yield [small[index] for index in alike]


def solve_stack(jobs: Sequence[Job]) -> Stacked:
    job, model, groups = jobs[0], _fit(jobs[0]).model, np.arange(len(jobs))
    stack = Stack.of(model, [_fit(each).rows for each in jobs])
    descent = Descent(stack.products, tuple(range(len(model.names))), job.problem.box)
    floors = _ROUNDING * stack.data_squares()
    starts = _starts(jobs, stack)
    found = descent.run(starts, groups, _STEPS, _FINISHED, floors)
    if better := _audit(jobs, stack, found):
        starts[:, list(better)] = np.transpose(list(better.values()))
        found.points[:, list(better)] = starts[:, list(better)]
        found = descent.run(found.points, groups, _STEPS, _FINISHED, floors)
    choice = EqualFits(stack, found.points).choose(job.given_start(), partial(allows, job.problem))
    points = descent.run(choice.preferred, groups, _STEPS, _FINISHED, floors).points
    products = stack.products(descent.free, points, groups)
    held = np.broadcast_to(descent.held(points, products), points.shape)
    is_exact = products[-1, -1] <= floors
    stacked = Stacked(stack, points, products, held, is_exact, [], np.full(len(jobs), False))
    is_sound, stacked.is_adrift[:] = _judged(stacked, floors)
    terrains = [Terrain.BOUND if count else Terrain.SMOOTH for count in np.sum(held, axis=0)]
    plan = Plan(*choose(job.problem))
    values, has_twin = (products[-1, -1] / stack.sizes / 2).tolist(), ~np.isnan(choice.other[0])
    for group, is_minimum in enumerate(is_sound.tolist()):
        x, steps = points[:, group], int(found.steps[group])
        terrain = Outcome.MATCHES_ROWS if is_exact[group] else terrains[group]
        findings = [finding(terrain if is_minimum else Terrain.DEGENERATE, at=x)]
        if is_minimum and has_twin[group]:
            findings.append(finding(Remark.EQUAL_FIT, other=choice.other[:, group]))
        solution = Solution(
            problem=jobs[group].problem,
            plan=plan,
            status=Status.CONVERGED if is_minimum else Status.STALLED,
            findings=tuple(findings),
            start=starts[:, group],
            x=x,
            value=values[group],
            scale=np.where(x == 0, 1.0, abs(x)),
            cycles=steps,
            evaluations=steps + 1,
            rows=(),
            path=(),
            overshot=False,
            rate_fault=False,
        )
        stacked.solutions.append(solution)
    return stacked


def solve_alone(job: Job, start: Array | None, is_thorough: bool) -> Solution:
    """One group of many. `start` is where a stack left it, which its own search has to beat."""
    runs = []
    if start is not None:
        with suppress(InputError):
            runs.append(FitStrategy(job, fit_in(job.problem)).from_start(start))
    if not runs or (is_thorough and not runs[0].converged):
        runs.append(solve_fit(job))
    run = best_of(runs)
    if run.status is Status.MAX_ITER and job.trial_cycles:
        return replace(
            run, status=Status.STALLED, findings=(finding(Terrain.DEGENERATE, at=run.x),)
        )
    return run


def as_one_of_many(job: Job) -> Job:
    """A curve that is only noise can creep along a valley for ever, while the others wait."""
    job = job._replace(observer=job.observer._replace(progress=None))
    is_small = len(_fit(job).rows) <= _MOST_ROWS and not job.problem.constraints
    return (
        job.limited(_CREEP)
        if is_small and job.options.is_auto and not job.options.max_iter
        else job
    )


def _fit(job: Job) -> FormulaFit:
    assert isinstance(job.problem.objective, FitObjective)
    return job.problem.objective


def _is_plain(job: Job) -> bool:
    """Least squares on a smooth formula, without the waves that need each group's spectrum."""
    fit = _fit(job)
    if type(fit) is not FitObjective or fit.loss is not SQUARED or job.problem.constraints:
        return False
    if not isinstance(fit.model, FormulaModel) or fit.model.has_kinks or not fit.rows.inputs:
        return False
    return job.options.given().keys() <= _OPTIONS and not Structure(fit, {}).wave_angles


def _starts(jobs: Sequence[Job], stack: Stack) -> Array:
    job = jobs[0]
    if len(stack.rows) > _SEARCHED_ROWS:
        samples = [_fit(each).rows.sample(_SEARCHED_ROWS, job.options.seed) for each in jobs]
        stack = Stack.of(stack.model, samples)
    return StackedSearch(stack, job.problem.box, job.given_start(), job.options.seed).best().points


def _audit(jobs: Sequence[Job], stack: Stack, found: Descents) -> dict[int, Array]:
    """Better starts, by the full search on the groups that fit worst, for as long as it gains."""
    better: dict[int, Array] = {}
    unexplained = np.nan_to_num(found.squares / (stack.total_squares() + TINY), posinf=np.inf)
    order: Indexes = np.argsort(-unexplained)
    patience = 0 if stack.model.linear.all() else _PATIENCE
    for group in order.tolist():
        if not patience:
            break
        job, fit, patience = jobs[group], _fit(jobs[group]), patience - 1
        with suppress(InputError):
            start = StartSearch(fit, job.problem.box, job.given_start(), job.options.seed).starts()[
                0
            ]
            if 2 * len(fit.rows) * fit.value(start) < found.squares[group] * (1 - _CLEAR_GAIN):
                better[group], patience = start, _PATIENCE + len(better)
    return better


def _judged(stacked: Stacked, floors: Array) -> tuple[Flags, Flags]:
    """Which are plainly minima, and which are adrift."""
    stack, points, products, held, *_ = stacked
    squares, nonlinear = products[-1, -1], ~stack.model.linear[:, None] & ~held
    scaled, lengths = scaled_curvatures(products, held)
    move = damped_step(products, np.zeros(points.shape), held)
    errors = np.sqrt(squares / stack.sizes) / lengths.T
    is_loose = (abs(move) > _LEFT_TO_GO * abs(points)) | (errors > _VAGUE * abs(points))
    is_adrift = np.isfinite(squares) & (is_loose & nonlinear).any(axis=0)
    is_minimum = (
        np.isfinite(squares)
        & (np.linalg.eigvalsh(scaled)[:, 0] > _LEAST_EIGENVALUE)
        & (gain(products, move) <= _LEFT_TO_GAIN * squares + np.sqrt(floors * squares) + floors)
    )
    return is_minimum & ~is_adrift, is_adrift
