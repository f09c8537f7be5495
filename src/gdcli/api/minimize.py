"""Minimize a formula."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice, product
from typing import Any

from gdcli.api.advice import solve_with_advice
from gdcli.api.job import Job, best_of, interrupted, was_interrupted
from gdcli.api.settings import Settings, by_name, complete, confine
from gdcli.core.rays import floorless_direction
from gdcli.core.result import Result
from gdcli.core.verdict import no_floor
from gdcli.data.trace_file import observing
from gdcli.formula.compiled import read_formula
from gdcli.formula.hints import suspect_names
from gdcli.objectives.formula import FormulaObjective
from gdcli.problem.errors import InputError, listing
from gdcli.problem.space import Point, axis, largest, listed, quietly
from gdcli.search.starts import valid_starts
lazy from gdcli.search.basins import survey

_STARTS = 8
_POLISHED = 10
_LONGEST_QUOTED = 2_000  # characters; advice has "-" for a longer formula


def minimize(
    formula: str,
    *,
    maximize: bool = False,
    global_search: bool = False,
    progress: Callable[[int, int], None] | None = None,
    **options: Any,
) -> Result:
    """Find a minimum of `formula`. `options` are those of `gdcli minimize`, as in `Settings`."""
    settings = Settings(**options)
    parsed = read_formula(formula, settings.names())
    objective = FormulaObjective(parsed.negated(), -1.0) if maximize else FormulaObjective(parsed)
    confine(objective, settings.bounds, by_name("--x0", settings.x0, objective.names))
    words = ["minimize", formula.strip() if len(formula) <= _LONGEST_QUOTED else "-"]
    words += ["--maximize"] * maximize + ["--global"] * global_search
    if global_search and (settings.sweep or settings.x0 is not None):
        raise InputError("--global draws its own starts: drop --x0 and --sweep.")
    with observing(settings.trace, progress) as observer:
        job = Job(objective, settings, observer, words)
        solver = _search_bounds if global_search else _from_start
        result = solve_with_advice(job, solver, partial(_first_start, job))
    result.message = " ".join(
        [result.message, *islice(suspect_names(objective.names, settings.names()), 2)]
    )
    return result


def _starts(job: Job, count: int) -> list[Point]:
    objective, x0 = job.objective, job.settings.x0
    given = by_name("--x0", x0, objective.names)
    if x0 is not None and len(given) == len(objective.names):
        return [complete("--x0", x0, objective)]
    if starts := list(islice(valid_starts(objective, given, job.settings.seed), count)):
        return starts
    raise InputError("No point was found at which the formula is defined. Give one with --x0.")


def _first_start(job: Job) -> Point:
    return _starts(job, 1)[0]


def _from_start(job: Job, cycles: int | None) -> Result:
    if job.settings.methods != ["auto"]:
        return job.run(_first_start(job), cycles)
    starts = _starts(job, max(1, min(_STARTS, 1_000 // job.objective.cost)))
    results = _run_each(job, starts, cycles)
    if len(results) == 1:
        return _second_opinion(job, starts[0], results[0], cycles)
    best = _with_minima(results, [1] * len(results))
    if best.converged and len(best.minima or ()) > 1:
        best.message += f" It is the best of {len(best.minima or ())} from {len(starts)} starts."
    floorless = next((result for result in results if result.status == "diverged"), None)
    if best.converged and (warning := floorless.message if floorless else _far_floorless(best)):
        best.message += f" It is only local. {warning}"
    return floorless if floorless and best.exit_code == 3 else best


def _far_floorless(result: Result) -> str | None:
    """The starts may all have missed a side on which the function falls for ever."""
    objective = result.objective
    x = objective.point(list(result.solution.values()))
    with quietly(x):
        for index, side in product(range(min(len(objective.names), 4)), (-1, 1)):
            way = side * axis(x, index) * (1 + abs(x))
            far = objective.clip(x + 1e6 * way)
            if (
                objective.value(far) < result.loss
                and floorless_direction(objective, far, way) is not None
            ):
                return no_floor(objective, way)
    return None


def _second_opinion(job: Job, start: Point, result: Result, cycles: int | None) -> Result:
    """Newton's long steps can land on a plateau that a more careful descent never meets."""
    if result.status in ("converged", "diverged", "interrupted") or job.settings.max_iter:
        return result
    others = islice(valid_starts(job.objective, {}, job.settings.seed), _STARTS)
    attempts = [(job.changed(method="lbfgs"), start), *((job, other) for other in others)]
    for other, x in attempts[: max(1, 1_000 // job.objective.cost)]:
        retry = other.run(x, 500)
        if retry.status == "interrupted":
            return interrupted(result)
        if retry.converged and retry.loss < result.loss:
            if x is not start:
                retry.message += " The given start led nowhere, so this run began elsewhere."
            return retry
    return result


def _search_bounds(job: Job, cycles: int | None) -> Result:
    objective = job.objective
    assert isinstance(objective, FormulaObjective)
    box = objective.box
    widths = listed(box.upper - box.lower) if box else [math.inf] * len(objective.names)
    if unbounded := [n for n, w in zip(objective.names, widths, strict=True) if w == math.inf]:
        raise InputError(f"--global needs --bounds on both sides of {listing(unbounded)}.")
    objective.evaluations = 0
    found = survey(objective, job.settings.seed, _POLISHED, job.observer)
    if not found.basins:
        raise InputError("The formula is not defined anywhere that was tried within --bounds.")
    spent = objective.evaluations
    starts = [objective.point(basin.x) for basin in found.basins]
    starts = [x for x in starts if math.isfinite(objective.value(x))] or starts
    results = _run_each(job, starts[: 1 if found.interrupted else None], cycles)
    best = _with_minima(results, [basin.hits for basin in found.basins])
    lowest = min(results, key=lambda result: result.loss)
    if best.minima and best.converged and not _is_lower(lowest, best):
        best.message += (
            f" It is the best found, by {best.minima[0]['found']:,} of {found.descents:,} descents;"
            " a search cannot prove that there is none better."
        )
        if sum(basin.hits for basin in found.basins) < found.descents:
            best.message += f" Only the best {_POLISHED} basins were polished and listed."
    elif best.status != "interrupted":
        best = replace(lowest, minima=best.minima)
    best.evaluations = spent + sum(result.evaluations for result in results)
    return interrupted(best) if found.interrupted else best


def _is_lower(result: Result, than: Result) -> bool:
    return not result.converged and result.loss < than.loss - 1e-9 * abs(than.loss)


def _run_each(job: Job, starts: list[Point], cycles: int | None) -> list[Result]:
    results: list[Result] = []
    for start in starts:
        if not was_interrupted(results):
            results.append(job.run(start, cycles))
    return results


def _with_minima(results: list[Result], hits: list[int]) -> Result:
    """The best run, with the distinct minima that all of them reached."""
    best = best_of(results)
    minima: list[dict[str, Any]] = []
    ranked = sorted(zip(results, hits, strict=False), key=lambda p: (p[0] is not best, p[0].loss))
    for result, count in ranked:
        if result.converged:
            same = next((known for known in minima if _same_minimum(result, known)), None)
            if same is None:
                minima.append(same := {"solution": result.solution, "value": result.value})
            same["found"] = same.get("found", 0) + count
    best = replace(best, minima=minima)
    return interrupted(best) if was_interrupted(results) else best


def _same_minimum(result: Result, known: dict[str, Any]) -> bool:
    """Two ends are one minimum if they nearly coincide, or no ridge lies between them."""
    objective = result.objective
    a, b = (objective.point(list(s.values())) for s in (result.solution, known["solution"]))
    with quietly(a):
        if largest((a - b) / (abs(a) + abs(b) + 1e-300)) < 1e-7:
            return True
        level = max(result.loss, known["value"] / objective.factor)
        between = (a + share * (b - a) for share in (0.382, 0.707))
        return all(objective.value(x) <= level + objective.noise(x) for x in between)
