"""Where a fit has twins, end at the preferred one and name another."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from gdcli.models.formula import FormulaModel
from gdcli.objectives.fit import fit_in
from gdcli.problem.problem import Problem
from gdcli.problem.rows import Rows
from gdcli.problem.space import Array, Flags, vector
from gdcli.solve.job import Job
from gdcli.solve.solution import Solution
from gdcli.verdict.finding import Remark
lazy from gdcli.models.levels import LevelModel
lazy from gdcli.objectives.stack import Stack
lazy from gdcli.solve.starts.fits.equal_fits import Choice, EqualFits
lazy from gdcli.solve.starts.fits.preference import are_same

_SAMPLES = 100, 3_000  # rows: the second is for a narrow feature that the first misses
_SLACK = 1e-7  # relative: of a constraint, and of the loss


def with_equal_fits(job: Job, solution: Solution) -> Solution:
    objective, x = fit_in(solution.problem), vector(solution.x)
    model, rows, given = objective.model, objective.rows, job.given_start()
    if isinstance(model, FormulaModel) and rows.inputs:
        preferred, other = (part[:, 0] for part in _choice(model, rows, x, job.problem, given))
    elif isinstance(model, LevelModel):
        preferred, other = _among_cells(model, rows, x, job.problem, is_given=bool(given))
    else:
        return solution
    if not np.array_equal(preferred, x):
        if moved := _moved(job, solution, preferred):
            solution = moved
        elif not are_same(abs(preferred), abs(x)).all():
            other = preferred
    return solution if np.isnan(other).any() else solution.noting(Remark.EQUAL_FIT, other=other)


def allows(problem: Problem, points: Array) -> Flags:
    """Which of the points, a column each, are within the bounds and the constraints."""
    is_allowed = np.all(problem.clip(points.T) == points.T, axis=1)
    if constraints := problem.constraints:
        for lane in np.flatnonzero(is_allowed):
            values = constraints.values(points[:, lane])
            misses = np.where(constraints.is_equality, abs(values), values)
            is_allowed[lane] = (misses <= _SLACK * abs(points[:, lane]).max()).all()
    return np.asarray(is_allowed)


def _choice(
    model: FormulaModel, rows: Rows, x: Array, problem: Problem, given: Mapping[str, float]
) -> Choice:
    for size in _SAMPLES:
        sample = Rows(rows.inputs, rows.observed).sample(size)
        equal = EqualFits(Stack.of(model, [sample]), x[:, None])
        if len(rows) <= size or equal.determined().all():
            break
    return equal.choose(given, partial(allows, problem))


def _among_cells(
    model: LevelModel, rows: Rows, x: Array, problem: Problem, is_given: bool
) -> tuple[Array, Array]:
    """Twins in each cell alone, and then those for which all cells must turn together."""
    preferred, other = x, np.full(len(x), np.nan)
    if len(rows.inputs) == 1:
        return preferred, other
    cells = np.arange(model.places.shape[1])
    sample = Rows(rows.inputs[:-1], rows.observed).sample(_SAMPLES[0])
    stack = Stack.of(model.typed, [sample] * len(cells))

    def assembled(points: Array) -> Array | None:
        whole = model.from_cells(points, cells)
        is_whole = are_same(model.in_cells(whole), points).all()
        return whole if is_whole and allows(problem, whole[:, None])[0] else None

    shared = [name for name, flag in zip(model.typed.names, model.shared, strict=True) if flag]
    for held in (shared, []) if shared else ([],):
        choice = EqualFits(stack, model.in_cells(preferred), held).choose({})
        best, second = map(assembled, choice)
        if best is not None and not are_same(best, preferred).all():
            second = preferred if second is not None and not is_given else second
            preferred, second = (preferred, best) if is_given else (best, second)
        other = other if second is None else second
    return preferred, other


def _moved(job: Job, solution: Solution, twin: Array) -> Solution | None:
    """The same fit at its twin. A descent that the user set up stays where it went."""
    if solution.runs or job.options.max_iter or (job.options.x0 and not job.options.is_auto):
        return None
    was_searched = any(kind is Remark.SEARCHED_INSTEAD for kind, _ in solution.findings)
    if len(job.given_start()) == len(twin) and not was_searched:
        return None
    run = job.on(solution.problem.objective).run(twin)
    if run.was_interrupted:
        return solution.interrupted()
    is_as_good = run.loss <= solution.loss + _SLACK * abs(solution.loss) + run.oracle().noise(twin)
    if run.status is not solution.status or (solution.converged and not is_as_good):
        return None
    kinds = {kind for kind, _ in run.findings}
    remarks = [f for f in solution.findings if isinstance(f.kind, Remark) and f.kind not in kinds]
    evaluations = solution.evaluations + run.evaluations
    return replace(run, findings=(*run.findings, *remarks), evaluations=evaluations)
