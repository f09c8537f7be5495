"""What to type next after a failure. A command is only advised once it has been seen to work."""

from collections.abc import Callable, Iterator
from typing import Any

from gdcli.api.job import Job, compared, interrupted, was_interrupted
from gdcli.core.finding import Kind
from gdcli.core.inspection import inspect
from gdcli.core.plan import MAX_ITER
from gdcli.core.result import Result
from gdcli.methods.table import METHODS, Family
from gdcli.problem.errors import InputError
from gdcli.problem.space import Point, quietly

_TRIAL_CYCLES = 20_000

# Runs a job the way its command would, with at most so many cycles if a number is given.
Solver = Callable[[Job, int | None], Result]


def solve_with_advice(job: Job, solver: Solver, start: Callable[[], Point]) -> Result:
    """Every run that a job asks for, each failure with its advice."""
    if job.settings.sweep:
        return job.sweep(start())
    results: list[Result] = []
    for single in job.split():
        result = solver(single, None)
        if result.exit_code == 3:
            try:
                result.advice = _advise(single.quiet(), solver, result) or None
            except KeyboardInterrupt:
                result = interrupted(result)
        results.append(result)
        if was_interrupted(results):
            break
    return compared(results) if len(job.split()) > 1 else results[0]


def _advise(job: Job, solver: Solver, failure: Result) -> dict[str, Any]:
    def attempt(candidate: Job) -> Result | None:
        try:
            result = solver(candidate, _TRIAL_CYCLES)
        except InputError:
            return None
        if result.status == "interrupted":
            raise KeyboardInterrupt
        return result if result.converged else None

    advice: dict[str, Any] = {}
    automatic = job.changed(method=None, lr=None, max_iter=None, precision=None)
    name = job.settings.methods[0]
    found = attempt(automatic) if name != "auto" or job.settings.max_iter else None
    if failure.rate_fault and failure.lr is not None and name in ("gd", "sgd"):
        advice = _rates_from_curvature(failure, found)
    for candidate in _remedies(job, failure, advice.get("best_lr")):
        if attempt(candidate):
            return {**advice, "command": candidate.command()}
    if found:
        return {**advice, "command": automatic.command()}
    anywhere = automatic.changed(x0=None)
    if job.settings.x0 is not None and attempt(anywhere):
        return {**advice, "command": anywhere.command()}
    return advice


def _rates_from_curvature(failure: Result, found: Result | None) -> dict[str, Any]:
    """At the minimum; or at the start, if the run was thrown off where it is steeper."""
    at_minimum = _rates_at(found, "minimum") if found else {}
    rate = max(failure.lr.values()) if isinstance(failure.lr, dict) else failure.lr
    if failure.status in ("max_iter", "stalled"):
        return at_minimum
    for rates in (at_minimum, _rates_at(failure, "start")):
        if rates and rates["stable_below"] <= rate:
            return rates
    return at_minimum if failure.status == "oscillating" else {}


def _rates_at(result: Result, where: str) -> dict[str, Any]:
    """On a bowl, descent is stable below 2/λmax and fastest at 2/(λmin + λmax)."""
    objective = result.objective
    x = objective.point(list((result.start if where == "start" else result.solution).values()))
    with quietly(x):
        least, most = objective.curvature_range(x)
        if where == "minimum" and inspect(objective, x).kind in (Kind.FLAT, Kind.KINK):
            return {}
    if not 1e-300 < most < float("inf"):
        return {}
    least = least if least > 1e-14 * most else most
    stable, best = _tidy(2 / most, 12), _tidy(2 / (least + most), 12)
    return {"stable_below": stable, "best_lr": best, "curvature_at": where}


def _remedies(job: Job, failure: Result, best_rate: float | None) -> Iterator[Job]:
    """Changes that keep the user's method."""
    settings, objective = job.settings, job.objective
    if failure.status == "not_a_minimum":
        x = objective.point(list(failure.solution.values()))
        with quietly(x):
            lower = inspect(objective, x).lower
        if lower is not None:
            for origin in (objective.point(list(failure.start.values())), x):
                nudged = objective.named(objective.clip(origin + (lower - x) / 4))
                yield job.changed(x0={name: _tidy(value, 2) for name, value in nudged.items()})
    if not failure.rate_fault:
        return
    if settings.precision:
        yield job.changed(precision=None)
    if failure.status == "max_iter" and (settings.max_iter or MAX_ITER) < MAX_ITER:
        job = job.changed(max_iter=None)
        yield job
    if best_rate:
        for share in (1, 0.9, 0.3, 0.1, 0.01):
            yield job.changed(lr=_tidy(share * best_rate, 3))
    elif failure.lr is not None and METHODS[settings.methods[0]].family is Family.FIXED_RATE:
        if settings.rates and settings.method and settings.methods != ["gd"]:
            yield job.changed(lr=None)
        if failure.status in ("diverged", "undefined") and isinstance(failure.lr, float):
            yield from (job.changed(lr=_tidy(failure.lr / cut, 3)) for cut in (3, 10, 100))
        if failure.status == "oscillating" and not settings.schedule:
            yield job.changed(schedule="exponential")
            yield job.changed(schedule="exponential", decay=0.001)


def _tidy(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")
