"""From a method's name and the options to a plan that the loop can run."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from itertools import product
from typing import Any

from gdcli.problem.errors import InputError
from gdcli.problem.objective import Sample, Steps
from gdcli.problem.oracle import Oracle
from gdcli.problem.problem import Problem
from gdcli.problem.space import TINY, Point, largest, quietly, significant
from gdcli.solve.loop import descend
from gdcli.solve.methods import auto
from gdcli.solve.methods.searching import backtracking
from gdcli.solve.methods.table import METHODS, Family, Method
from gdcli.solve.options import Options
from gdcli.solve.plan import MAX_ITER, Plan
from gdcli.steps.curvature import curvature_range
from gdcli.verdict.finding import Remark, finding
from gdcli.verdict.status import Status
lazy from gdcli.solve.added_noise import budget_for, with_noise
lazy from gdcli.solve.constrained import planning as constrained
lazy from gdcli.solve.methods.minibatch import Batching, at_rates, self_tuned

_PILOT_SHARES = 1, 0.3, 0.1, 0.03, 0.01, 0.001  # of the natural rate
_PILOT_CYCLES = 1_000
_PILOT_DECAYS = 0.01, 0.0005
_FULLY_DECAYED = 40  # e-foldings, which take a step below rounding
_LONGEST_FIRST_STEP = 100  # times the start's size, where the curvature sets no limit
# A trial may take as long as its cycles would at this cost, but is never shorter than so many.
_TRIAL_COST, _SHORTEST_TRIAL = 25, 50


def make_plan(problem: Problem, start: Point, options: Options) -> Plan:
    name, method = options.methods[0], METHODS[options.methods[0]]
    if (method.needs_rows or options.has_batches) and not problem.has_rows:
        option = f"--method {name}" if method.needs_rows and options.method else "A minibatch"
        raise InputError(f"{option} needs rows of data: use it with `gdcli fit FILE`.")
    plan = Plan(
        name,
        method.steps,
        _given_rate(problem, options),
        max_iter=options.max_iter or MAX_ITER,
        precision=options.precision or 0.0,
        rows=options.rows,
        remembers=method.remembers,
        may_crawl=name in ("steepest", "gd") and not (options.lr or options.max_iter),
    )
    if problem.is_programme and (own := constrained.own_plan(problem, plan)):
        return own
    if problem.constraints is not None:
        method, plan = constrained.projected(options, plan)
    match method.family:
        case Family.SEARCHING if name == "auto":
            chosen, steps = auto.choose(problem)
            return plan._replace(method=chosen, steps=steps)
        case Family.SEARCHING:
            return plan
        case Family.APPROXIMATION:
            budget = budget_for(options, len(problem.names))
            steps = partial(with_noise, method, options, budget, plan.rate)
            return plan._replace(steps=steps, max_iter=options.max_iter or budget, stochastic=True)
        case Family.FIXED_RATE:
            return _for_rule(problem, start, options, method, plan)


def natural_rate(problem: Problem, start: Point, method: Method) -> float:
    """A rate of the right order for a start."""
    with quietly(start):
        oracle = Oracle.starting(problem, start)
        size = largest(oracle.size(start))
        if method.rate_is_length:
            return size
        steepness = largest(oracle.evaluate(start)[1]) / size / _LONGEST_FIRST_STEP
        stiffness = max(*map(abs, curvature_range(oracle, start)), steepness)
    return 1 / stiffness if TINY < stiffness < math.inf else 1.0


def shortened(plan: Plan, problem: Problem, cycles: int) -> Plan:
    """A plan for a trial run: at most so many cycles, and fewer where each is costly."""
    affordable = max(_SHORTEST_TRIAL, _TRIAL_COST * cycles // problem.objective.cost)
    return plan._replace(max_iter=min(plan.max_iter, cycles, affordable))


def _given_rate(problem: Problem, options: Options) -> Point | None:
    if not options.lr:
        return None
    rate = options.lr[0]
    return problem.parameters.complete("--lr", rate) if isinstance(rate, Mapping) else float(rate)


def _for_rule(problem: Problem, start: Point, options: Options, method: Method, plan: Plan) -> Plan:
    rule = method.rule(options.given())
    if plan.method == "gd" and options.batch_size:
        plan = plan._replace(method="sgd")
    if plan.method == "gd" and options.epochs:  # each is one step, on all the rows
        plan = plan._replace(max_iter=options.epochs, stochastic=True, in_epochs=True)
    elif method.batches and (plan.method == "sgd" or options.has_batches):
        return _on_minibatches(plan, rule, method, options)
    if plan.rate is None and plan.method == "gd" and not plan.in_epochs:
        return plan._replace(steps=backtracking)

    def at(rate: Point, options: Options) -> Plan:
        def steps(oracle: Oracle, start: Sample) -> Steps:
            return rule(oracle, start, options.rates(rate, plan.max_iter))

        return plan._replace(steps=steps, rate=rate, decays=options.schedule is not None)

    if plan.rate is None:
        return _piloted(problem, start, options, method, at)
    return at(plan.rate, options)


def _piloted(
    problem: Problem,
    start: Point,
    options: Options,
    method: Method,
    at: Callable[[Point, Options], Plan],
) -> Plan:
    """Short trial runs choose the rate."""

    def demerit(pilot: Plan, cycles: int) -> tuple[int, float]:
        """Converging soonest is best, and then getting lowest without going astray."""
        run = descend(problem, start, shortened(pilot, problem, cycles)).unless_interrupted()
        if run.converged:
            return 0, run.evaluations
        return 1 if run.status in (Status.MAX_ITER, Status.STALLED) else 2, run.loss

    guess = natural_rate(problem, start, method)
    rates = [significant(guess * share, 1) for share in _PILOT_SHARES]
    (failed, _), rate = min((demerit(at(rate, options), _PILOT_CYCLES), rate) for rate in rates)
    if failed and method.rate_is_length and not options.schedule:
        # Steps of a fixed length never settle, unless they shrink.
        for decay, tried in product(_PILOT_DECAYS, rates[1::2]):
            pilot = at(tried, options._replace(schedule="exponential", decay=decay))
            if not demerit(pilot, round(_FULLY_DECAYED / decay))[0]:
                chose = finding(Remark.CHOSE_SCHEDULE, method=pilot.method, rate=tried, decay=decay)
                return pilot._replace(remarks=(chose,))
    plan = at(rate, options)
    return plan._replace(remarks=(finding(Remark.CHOSE_RATE, method=plan.method, rate=rate),))


def _on_minibatches(
    plan: Plan, rule: Callable[..., Steps], method: Method, options: Options
) -> Plan:
    def steps(oracle: Oracle[Any], start: Sample) -> Steps:
        batching = Batching.for_rows(len(oracle.objective.rows), options.batch_size, options.epochs)
        if plan.rate is not None:
            rates = options.rates(plan.rate, batching.total)
            return at_rates(oracle, start, rule, batching, rates, options.seed)
        given = options.rates if options.schedule else None
        return self_tuned(oracle, start, rule, batching, method, given, options.seed)

    return plan._replace(
        steps=steps, max_iter=options.epochs or MAX_ITER, stochastic=True, in_epochs=True
    )
