"""The fits of many groups with their statistics: in stacks where that can be, else one by one."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from gdcli.inference.intervals import Task, Wanted, estimated, require_rows
from gdcli.inference.stacked import estimates_of
from gdcli.inference.summary import Estimate
from gdcli.problem.errors import InputError
from gdcli.problem.space import Array
from gdcli.solve.comparison import best_of
from gdcli.solve.strategies.fit import FitStrategy, fit_in, solve_fit
from gdcli.solve.strategies.groups import solve_stack, stackable

_MOST_RETRIED = 20  # groups that the stack left open get a search and advice; the rest a verdict


def estimated_each(tasks: Sequence[Task], wanted: Wanted) -> list[Estimate | InputError | None]:
    """A group that fails costs the others nothing. None is for one that Ctrl-C came before."""
    found: list[Estimate | InputError | None] = [None] * len(tasks)
    progress = tasks[0].job.observer.progress if tasks else None
    try:
        for done, (index, estimate) in enumerate(_as_finished(tasks, wanted), 1):
            found[index] = estimate
            if isinstance(estimate, Estimate) and estimate.solution.was_interrupted:
                break
            if progress:
                progress(done, len(tasks))
    except KeyboardInterrupt:
        if not any(found):
            raise
    return found


def _as_finished(
    tasks: Sequence[Task], wanted: Wanted
) -> Iterator[tuple[int, Estimate | InputError]]:
    jobs = [task.job for task in tasks]
    waiting: dict[int, Array | None] = dict.fromkeys(range(len(tasks)))
    are_alike = all(task.derived is tasks[0].derived for task in tasks)
    for members in stackable(jobs) if are_alike else ():
        stacked = solve_stack([jobs[index] for index in members])
        estimates = estimates_of(stacked, wanted, tasks[0].derived)
        for index, estimate, start in zip(members, estimates, stacked.points.T, strict=True):
            waiting[index] = start
            if estimate:
                del waiting[index]
                yield index, estimate
    for count, (index, start) in enumerate(waiting.items()):
        yield index, _alone(tasks[index], wanted, start, is_thorough=count < _MOST_RETRIED)


def _alone(
    task: Task, wanted: Wanted, start: Array | None, is_thorough: bool
) -> Estimate | InputError:
    """`start` is where a stack left it, which a search of its own has to beat."""
    job = replace(task.job, observer=task.job.observer._replace(progress=None))
    runs = []
    if start is not None:
        with suppress(InputError):
            runs.append(FitStrategy(job, fit_in(job.problem)).from_start(start))
    try:
        require_rows(job)
        if not runs or (is_thorough and not runs[0].converged):
            runs.append(solve_fit(job))
        return estimated(task._replace(job=job), wanted, best_of(runs))
    except InputError as error:
        return error
