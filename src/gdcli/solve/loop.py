"""The one loop. A method yields steps; this owns stopping, Ctrl-C, the trace and progress."""

from collections.abc import Callable
from math import inf

from gdcli.problem.errors import InputError
from gdcli.problem.objective import Sample
from gdcli.problem.oracle import Footsteps, Oracle
from gdcli.problem.problem import Problem
from gdcli.problem.space import Point, length, quietly, vector
from gdcli.solve.guard import Guard
from gdcli.solve.plan import Plan
from gdcli.solve.solution import Solution
from gdcli.solve.trace import Observer, Trace, described
from gdcli.verdict.judge import judge
from gdcli.verdict.record import Best, Ending, Row, RunRecord
lazy from gdcli.solve.constrained.guard import ConstrainedGuard
lazy from gdcli.verdict.constrained.judge import judge_constrained

SILENT = Observer()
# The first so many cycles are all reviewed. Then the gap grows with the run, up to a limit.
_ALL_REVIEWED, _LONGEST_GAP = 200, 1_000


def descend(problem: Problem, start: Point, plan: Plan, observer: Observer = SILENT) -> Solution:
    is_programme = problem.is_programme and not plan.stochastic
    with quietly(vector(start) if is_programme else start):
        oracle, trace = Oracle.starting(problem, start), Trace(plan.rows, plan.has_path)
        first = _first_sample(oracle, start)
        guard = ConstrainedGuard(oracle, plan) if is_programme else Guard(oracle, first, plan)
        run = _run(oracle, first, plan, guard, trace, observer)
        verdict = judge_constrained(oracle, run) if is_programme else judge(oracle, run)
    return Solution(
        problem=problem,
        plan=plan,
        status=verdict.status,
        findings=verdict.findings + plan.remarks,
        start=start,
        x=verdict.x,
        value=verdict.value,
        scale=oracle.scale,
        cycles=run.last.cycle + 1,
        evaluations=oracle.evaluations,
        effort=oracle.effort,
        rows=trace.shown(),
        path=trace.path(),
        footsteps=footsteps.points if (footsteps := oracle.recall(Footsteps)) else (),
        overshot=run.overshot,
        rate_fault=verdict.rate_fault,
        duals=verdict.duals,
    )


def _first_sample(oracle: Oracle, start: Point) -> Sample:
    first = oracle.sample(start)
    if -inf < first.value < inf:
        return first
    place, step = oracle.problem.parameters.place(start), oracle.objective.undefined_step(start)
    reason = f"it needs {step}" if step else "it overflows"
    raise InputError(f"There is no value at the start, {place}: {reason}. Give another --x0.")


def _run(
    oracle: Oracle,
    first: Sample,
    plan: Plan,
    guard: Guard | ConstrainedGuard,
    trace: Trace,
    observer: Observer,
) -> RunRecord:
    keep, check, short = trace.latest.append, guard.check, guard.short
    measure: Callable[..., float] = abs if isinstance(first.x, float) else length
    report = observer.rows() if observer.rows else None
    best = before = first.x
    bottom, lowest, best_cycle, review_at = -inf, first.value, -1, 0
    ending: Ending | None = None
    cycle = -1
    try:
        steps = plan.steps(oracle, first)
        for cycle, (x, value, gradient, rate) in zip(range(plan.max_iter), steps, strict=False):
            step = measure(x - before)
            if not step < inf:
                ending = Ending.INVALID
                break
            row = (cycle, rate, step, x, value, before)
            keep(row)
            if report:
                report(described(oracle.problem, row))
            if step > short and bottom < value < lowest:
                best, lowest, best_cycle = x, value, cycle
            else:
                if bottom < value <= lowest:
                    best, lowest = x, value
                ending = check(cycle, x, before, value, step)
            if cycle == review_at:
                review_at += 1 + min(cycle // _ALL_REVIEWED, _LONGEST_GAP)
                trace.mark(row)
                ending = ending or guard.review(cycle, Sample(x, value, gradient), before, lowest)
                if observer.progress:
                    observer.progress(cycle + 1, plan.max_iter)
            if ending:
                break
            before = x
    except KeyboardInterrupt:
        ending = Ending.INTERRUPTED
    unmoved = Row(-1, 0.0, 0.0, first.x, first.value, first.x)
    return RunRecord(
        ending or (Ending.BUDGET if cycle + 1 == plan.max_iter else Ending.AT_REST),
        start=first,
        last=Row(*trace.latest[-1]) if trace.latest else unmoved,
        best=Best(best, lowest, best_cycle),
        overshot=guard.overshot,
        heading=guard.heading,
        has_rate=plan.rate is not None,
        precision=plan.precision,
        is_stochastic=plan.stochastic,
        in_epochs=plan.in_epochs,
    )
