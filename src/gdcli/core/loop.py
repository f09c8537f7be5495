"""The one loop. A method yields steps; this owns stopping, Ctrl-C, the trace and progress."""

from math import inf

from gdcli.core.guard import Ending, Guard
from gdcli.core.objective import Objective, Sample
from gdcli.core.plan import Plan
from gdcli.core.result import Result
from gdcli.core.trace import Observer, Trace, rate_for_users
from gdcli.core.verdict import Run, judge
from gdcli.problem.errors import InputError
from gdcli.problem.space import Point, length, quietly

SILENT = Observer()


def descend(objective: Objective, start: Point, plan: Plan, observer: Observer = SILENT) -> Result:
    with quietly(start):
        objective.evaluations = 0
        objective.set_scale(start)
        first = objective.sample(start)
        if not -inf < first.value < inf:
            step = objective.undefined_step(start)
            reason = f"it needs {step}" if step else "it overflows"
            raise InputError(
                f"There is no value at the start, {objective.place(start)}: {reason}. "
                "Give another --x0."
            )
        trace = Trace(objective, plan.rows)
        run = _run(objective, first, plan, trace, observer)
        evaluations = objective.evaluations
        verdict = judge(objective, plan, run)
        return Result(
            status=verdict.status,
            message=verdict.message,
            method=plan.method,
            solution=objective.named(verdict.x),
            value=objective.shown(verdict.value),
            cycle=trace.last[-1][0] if trace.last else None,
            evaluations=evaluations,
            lr=rate_for_users(objective, plan.rate),
            start=objective.named(start),
            trace=trace.rows(),
            objective=objective,
            path=[*trace.path, *(row for row in trace.last if row[0] > trace.path[-1][0])],
            in_epochs=plan.in_epochs,
            overshot=run.guard.overshot,
            rate_fault=verdict.rate_fault,
        )


def _run(objective: Objective, first: Sample, plan: Plan, trace: Trace, observer: Observer) -> Run:
    guard = Guard(objective, first, plan)
    measure = abs if isinstance(first.x, float) else length
    keep, doubt, short = trace.last.append, guard.doubt, guard.short
    report = observer.rows() if observer.rows else None
    best = before = first.x
    lowest, best_cycle, due = first.value, -1, 0
    ending: Ending | None = None
    cycle = -1
    try:
        steps = plan.steps(objective, first)
        for cycle, (x, value, gradient, rate) in zip(range(plan.max_iter), steps, strict=False):
            step = measure(x - before)
            if not step < inf:
                ending = Ending.INVALID
                break
            row = (cycle, rate, step, x, value, before)
            keep(row)
            if report:
                report(trace.describe(row))
            if step > short and -inf < value < lowest:
                best, lowest, best_cycle = x, value, cycle
            else:
                if -inf < value <= lowest:
                    best, lowest = x, value
                ending = doubt(cycle, x, before, value, step)
            if cycle == due:
                due += 1 + min(cycle // 200, 1000)
                trace.mark(row)
                ending = ending or guard.review(cycle, Sample(x, value, gradient), before, lowest)
                if observer.progress:
                    observer.progress(cycle + 1, plan.max_iter)
            if ending:
                break
            before = x
    except KeyboardInterrupt:
        ending = Ending.INTERRUPTED
    if trace.last and not trace.path:
        trace.mark(trace.last[0])
    ending = ending or (Ending.BUDGET if cycle + 1 == plan.max_iter else Ending.AT_REST)
    last = trace.last[-1] if trace.last else (-1, 0.0, 0.0, first.x, first.value, first.x)
    return Run(ending, guard, last, best, lowest, best_cycle)
