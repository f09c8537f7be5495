"""The fits of many groups with their statistics: in stacks where that can be, else one by one."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gdcli.inference.intervals import Task, Wanted, estimated, require_rows
from gdcli.inference.stacked import estimates_of
from gdcli.inference.summary import Estimate
from gdcli.problem.errors import InputError
from gdcli.problem.space import vector
from gdcli.solve.solution import Solution
from gdcli.solve.strategies.groups import as_one_of_many, solve_alone, solve_stack, stackable

# Groups that a stack leaves open get a search of their own, until so many have failed even so
# with none rescued in between. A rescue leaves no more than this share of the stack's loss.
_PATIENCE, _RESCUED = 5, 0.5


class _Left(NamedTuple):
    """How a stack left a group, if it was in one."""

    solution: Solution | None = None
    is_adrift: bool = False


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
    waiting = dict.fromkeys(range(len(tasks)), _Left())
    are_alike = all(task.derived is tasks[0].derived for task in tasks)
    for members in stackable(jobs) if are_alike else ():
        stacked = solve_stack([jobs[index] for index in members])
        estimates = estimates_of(stacked, wanted, tasks[0].derived)
        ends = zip(members, estimates, stacked.solutions, stacked.is_adrift.tolist(), strict=True)
        for index, estimate, solution, is_adrift in ends:
            waiting[index] = _Left(solution, is_adrift)
            if estimate:
                del waiting[index]
                yield index, estimate
    failures = 0
    for index, left in waiting.items():
        found = _alone(tasks[index], wanted, left, is_thorough=failures < _PATIENCE)
        if left.solution and isinstance(found, Estimate):
            is_rescued = found.solution.loss < _RESCUED * left.solution.loss
            failures = 0 if is_rescued else failures + (not found.solution.converged)
        yield index, found


def _alone(task: Task, wanted: Wanted, left: _Left, is_thorough: bool) -> Estimate | InputError:
    job = as_one_of_many(task.job)
    try:
        require_rows(job)
        solution = left.solution
        if is_thorough or not left.is_adrift:
            solution = solve_alone(job, vector(solution.x) if solution else None, is_thorough)
        return estimated(task._replace(job=job), wanted, solution)
    except InputError as error:
        return error
