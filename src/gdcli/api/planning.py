"""From a method's name and the settings to a plan that the loop can run."""

import math
import random
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any
lazy from statistics import fmean, stdev

from gdcli.api.settings import Settings, Values, complete
from gdcli.core.loop import descend
from gdcli.core.objective import Objective, Sample, Steps
from gdcli.core.plan import MAX_ITER, Plan
from gdcli.methods import auto
from gdcli.methods.schedules import DEFAULT_DECAY, scheduled
from gdcli.methods.searching import backtracking
from gdcli.methods.table import METHODS, Family, Method
from gdcli.problem.errors import InputError
from gdcli.problem.space import Point, largest, quietly
lazy from gdcli.methods.approximation import approximate
lazy from gdcli.methods.calibration import calibrate, check_budget, repeats_for
lazy from gdcli.methods.minibatch import Batching, minibatch
lazy from gdcli.objectives.measured import NoisyGauge

DEFAULT_BUDGET = 2_000


def make_plan(
    objective: Objective, start: Point, settings: Settings, name: str, lr: Values | None
) -> Plan:
    method = METHODS[name]
    if (method.needs_data or settings.batch_size or settings.epochs) and not objective.has_data:
        option = f"--method {name}" if method.needs_data and settings.method else "A minibatch"
        raise InputError(f"{option} needs rows of data: use it with `gdcli fit FILE`.")
    rate = None
    if lr is not None:
        rate = complete("--lr", lr, objective) if isinstance(lr, Mapping) else float(lr)
    plan = Plan(
        name,
        method.steps,
        rate,
        max_iter=settings.max_iter or MAX_ITER,
        precision=settings.precision or 0.0,
        rows=settings.rows,
        remembers=method.remembers,
        decays=settings.schedule is not None,
    )
    if name == "auto":
        chosen, steps = auto.choose(objective)
        return plan._replace(method=chosen, steps=steps)
    if method.family is Family.SEARCHING:
        return plan
    if method.family is Family.APPROXIMATION:
        return _approximating(objective, plan, method, settings)
    constants = {key: settings.given().get(key, value) for key, value in method.constants.items()}
    rule = partial(method.steps, **constants)
    if method.batches and (name == "sgd" or settings.batch_size or settings.epochs):
        return _on_minibatches(plan, rule, method, settings)
    if rate is None and name == "gd":
        return plan._replace(steps=backtracking)

    def at(rate: Point, settings: Settings = settings) -> Plan:
        def steps(objective: Objective, start: Sample) -> Steps:
            return rule(objective, start, _rates(rate, settings, plan.max_iter))

        return plan._replace(steps=steps, rate=rate, decays=settings.schedule is not None)

    return _piloted(objective, start, settings, method, at) if rate is None else at(rate)


def _piloted(
    objective: Objective, start: Point, settings: Settings, method: Method, at: Callable[..., Plan]
) -> Plan:
    """Short trial runs choose the rate."""

    def merit(pilot: Plan, cycles: int) -> tuple:
        result = descend(objective, start, shortened(pilot, objective, cycles))
        if result.status == "interrupted":
            raise KeyboardInterrupt
        if result.converged:
            return 0, result.evaluations
        return 1 + (result.status not in ("max_iter", "stalled")), result.loss

    guess = natural_rate(objective, start, method)
    rates = [float(f"{guess * share:.1g}") for share in (1, 0.3, 0.1, 0.03, 0.01, 0.001)]
    (failed, _), rate = min((merit(at(rate), 1_000), rate) for rate in rates)
    if failed and method.rate_is_length and not settings.schedule:
        # Steps of a fixed length never settle, unless they shrink.
        for decay, tried in product((0.01, 0.0005), rates[1::2]):
            pilot = at(tried, replace(settings, schedule="exponential", decay=decay))
            if not merit(pilot, round(40 / decay))[0]:
                return pilot._replace(
                    chose=f"{tried:g}, with --schedule exponential --decay {decay}"
                )
    return at(rate)._replace(chose=f"{rate:g}")


def natural_rate(objective: Objective, start: Point, method: Method) -> float:
    """A rate of the right order for a start."""
    objective.set_scale(start)
    size = largest(objective.size(start))
    if method.rate_is_length:
        return size
    with quietly(start):
        stiffness = max(map(abs, objective.curvature_range(start)))
        stiffness = max(stiffness, largest(objective.evaluate(start)[1]) / size / 100)
    return 1 / stiffness if 1e-300 < stiffness < math.inf else 1.0


def shortened(plan: Plan, objective: Objective, cycles: int) -> Plan:
    """A plan for a trial run: at most so many cycles, and fewer where each is costly."""
    affordable = max(50, 25 * cycles // objective.cost)
    return plan._replace(max_iter=min(plan.max_iter, cycles, affordable), rows=0)


def _rates(rate: Point, settings: Settings, total: int) -> Any:
    decay = DEFAULT_DECAY if settings.decay is None else settings.decay
    return scheduled(rate, settings.schedule, decay, total)


def _approximating(objective: Objective, plan: Plan, method: Method, settings: Settings) -> Plan:
    size = len(objective.names)
    by_cycles = settings.max_iter and 2 * size * (settings.max_iter + 20) + 100
    budget = settings.budget or by_cycles or max(DEFAULT_BUDGET, 100 * size)
    check_budget(budget, size)

    def steps(objective: Objective, start: Sample) -> Steps:
        rng = random.Random(settings.seed)
        gauge = NoisyGauge(objective, settings.noise or 0.0, budget - objective.evaluations, rng)
        estimator = method.steps(gauge, objective, rng)
        baseline = gauge.measure([start.x] * repeats_for(budget))
        gauge.scatter = stdev(baseline)
        known = calibrate(objective, gauge, start.x, fmean(baseline))
        return approximate(objective, start, gauge, estimator, known, plan.rate, settings.max_iter)

    return plan._replace(steps=steps, max_iter=settings.max_iter or budget, stochastic=True)


def _on_minibatches(plan: Plan, rule: Any, method: Method, settings: Settings) -> Plan:
    def steps(objective: Any, start: Sample) -> Steps:
        batching = Batching.for_rows(objective.rows, settings.batch_size, settings.epochs)
        rates = (
            partial(_rates, settings=settings)
            if settings.schedule or plan.rate is not None
            else None
        )
        return minibatch(objective, start, rule, method, batching, plan.rate, rates, settings.seed)

    return plan._replace(
        steps=steps, max_iter=settings.epochs or MAX_ITER, stochastic=True, in_epochs=True
    )
