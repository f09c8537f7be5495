"""What to type next after a failure. A command is only advised once it has been seen to work."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Literal

from gdcli.problem.errors import InputError
from gdcli.problem.space import TINY, largest, quietly, significant
from gdcli.solve.job import Job, Strategy
from gdcli.solve.methods.table import METHODS, Family
from gdcli.solve.options import Options
from gdcli.solve.plan import MAX_ITER
from gdcli.solve.solution import Advice, Rates, Solution
from gdcli.steps.curvature import curvature_range
from gdcli.verdict.finding import Remark, finding
from gdcli.verdict.inspection import inspect
from gdcli.verdict.status import Status
from gdcli.verdict.terrain import Terrain
lazy from gdcli.verdict.constrained.inspection import lower_point

_TRIAL_CYCLES = 20_000
_LEVEL = 1e-14  # of the greatest curvature: a direction this flat sets no pace
_SHARES_OF_BEST = 1, 0.9, 0.3, 0.1, 0.01  # the way to a minimum may be steeper than its bottom
_CUTS = 3, 10, 100
# Beyond these the problem is badly scaled, and the cure is a method that needs no rate.
_USUAL_RATES = 1e-8, 1e4
_EFFORT, _EFFORT_PER_COST = 1_000_000, 50_000  # past this, no further trial is begun
_SLOW_DECAY = 0.001
_NUDGE = 4  # a start is moved by the way to a lower point over this


def advised(job: Job, strategy: Strategy, failure: Solution) -> Solution:
    """A run that fell for ever is the rate's fault if another rate stays in the valley."""
    has_fallen = failure.status is Status.DIVERGED and not failure.rate_fault
    if not has_fallen or failure.plan.rate is None:
        return replace(failure, advice=_advice(job, strategy, failure))
    advice = _advice(job, strategy, replace(failure, rate_fault=True))
    if advice is None or advice.options is None:
        return failure
    if advice.options.is_auto:
        return replace(failure, advice=advice._replace(rates=None))
    return replace(failure, advice=advice, findings=(finding(Remark.THROWN_OUT), *failure.findings))


def _is_usual(rate: float) -> bool:
    return _USUAL_RATES[0] <= rate <= _USUAL_RATES[1]


def _advice(job: Job, strategy: Strategy, failure: Solution) -> Advice | None:
    job = job if job.options.is_auto and not job.options.max_iter else job.afresh()

    def attempt(options: Options) -> Solution | None:
        if job.has_spent(_EFFORT + _EFFORT_PER_COST * job.problem.objective.cost):
            return None
        try:
            run = strategy(job.with_options(options).limited(_TRIAL_CYCLES)).unless_interrupted()
        except InputError:
            return None
        return run if run.converged else None

    options, rates = job.options, None
    automatic = options.with_method(None)._replace(max_iter=None, precision=None)
    found = attempt(automatic) if not options.is_auto or options.max_iter else None
    if failure.rate_fault and options.methods[0] in ("gd", "sgd"):
        rates = _rates_from_curvature(failure, found)
    for remedy in _remedies(options, failure, rates):
        if _has_usual_rate(remedy) and attempt(remedy):
            return Advice(rates, remedy)
    if rates and rates.curvature_at == "start":  # its best rate was tried in vain
        rates = rates._replace(best_lr=None)
    if found:
        return Advice(rates, automatic)
    if options.x0 is not None and attempt(anywhere := automatic._replace(x0=None)):
        return Advice(rates, anywhere)
    return rates and Advice(rates, None)


def _has_usual_rate(options: Options) -> bool:
    return all(isinstance(rate, Mapping) or _is_usual(rate) for rate in options.lr)


def _rates_from_curvature(failure: Solution, found: Solution | None) -> Rates | None:
    """At the minimum; or at the start, if the run was thrown off where it is steeper."""
    if failure.plan.rate is None or failure.problem.is_programme:
        return None
    at_minimum = _rates_at(found, "minimum") if found else None
    if failure.status in (Status.MAX_ITER, Status.STALLED):
        return at_minimum
    for rates in (at_minimum, _rates_at(failure, "start")):
        if rates and rates.stable_below <= largest(failure.plan.rate):
            return rates
    return at_minimum if failure.status is Status.OSCILLATING else None


def _rates_at(run: Solution, where: Literal["minimum", "start"]) -> Rates | None:
    """On a bowl, descent is stable below 2/λmax and fastest at 2/(λmin + λmax)."""
    oracle, x = run.oracle(), run.start if where == "start" else run.x
    with quietly(x):
        least, most = curvature_range(oracle, x)
        if where == "minimum" and inspect(oracle, x).terrain in (Terrain.FLAT, Terrain.KINK):
            return None
    if not TINY < most < math.inf:
        return None
    least = least if least > _LEVEL * most else most
    best = significant(2 / (least + most), 12)
    return Rates(significant(2 / most, 12), best if _is_usual(best) else None, where)


def _remedies(options: Options, failure: Solution, rates: Rates | None) -> Iterator[Options]:
    """Changes that keep the user's method."""
    if failure.status is Status.NOT_A_MINIMUM and not options.is_auto:
        yield from (options._replace(x0=start) for start in _nudged_starts(failure))
    if not failure.rate_fault:
        return
    if options.precision:
        yield options._replace(precision=None)
    if failure.status is Status.MAX_ITER and (options.max_iter or MAX_ITER) < MAX_ITER:
        yield (options := options._replace(max_iter=None))
    if rates and rates.best_lr:
        for share in _SHARES_OF_BEST:
            yield options._replace(lr=(significant(share * rates.best_lr, 3),))
    elif failure.plan.rate is not None and METHODS[options.methods[0]].family is Family.FIXED_RATE:
        yield from _other_rates(options, failure)


def _other_rates(options: Options, failure: Solution) -> Iterator[Options]:
    """Where the curvature says nothing: a piloted rate, a smaller one, or a decaying one."""
    rate = failure.plan.rate
    if options.lr and options.method and options.method != ("gd",):
        yield options._replace(lr=())
    is_thrown = failure.status in (Status.DIVERGED, Status.UNDEFINED)
    if (is_thrown or failure.problem.is_programme) and isinstance(rate, float):
        yield from (options._replace(lr=(significant(rate / cut, 3),)) for cut in _CUTS)
    if failure.status is Status.OSCILLATING and not options.schedule:
        yield options._replace(schedule="exponential")
        yield options._replace(schedule="exponential", decay=_SLOW_DECAY)


def _nudged_starts(failure: Solution) -> Iterator[dict[str, float]]:
    """The start, and then the end, moved towards where the function falls."""
    with quietly(failure.x):
        lower = (
            lower_point(failure.oracle(), failure.x)
            if failure.problem.is_programme
            else inspect(failure.oracle(), failure.x).lower
        )
    if lower is None:
        return
    for origin in (failure.start, failure.x):
        nudged = failure.problem.clip(origin + (lower - failure.x) / _NUDGE)
        yield {
            name: significant(v, 2) for name, v in failure.problem.parameters.named(nudged).items()
        }
