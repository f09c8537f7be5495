"""A problem together with how to solve it."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

from gdcli.problem.objective import Objective
from gdcli.problem.oracle import Tally
from gdcli.problem.problem import Problem
from gdcli.problem.space import Point
from gdcli.solve.loop import descend
from gdcli.solve.options import Options
from gdcli.solve.planning import make_plan, shortened
from gdcli.solve.solution import Solution
from gdcli.solve.trace import Observer
from gdcli.verdict.finding import Remark


class Job(NamedTuple):
    problem: Problem
    options: Options
    observer: Observer
    trial_cycles: int | None = None  # the most to spend, if it is only a trial
    tally: Tally | None = None  # of all the runs towards one answer

    def run(self, start: Point) -> Solution:
        """One run of the first method, at the first rate."""
        plan = make_plan(self.problem, start, self.options)
        if self.trial_cycles:
            plan = shortened(plan, self.problem, self.trial_cycles)
        solution = descend(self.problem, start, plan, self.observer)
        if self.tally:
            self.tally.cost += solution.effort
        return solution

    def afresh(self) -> Self:
        return self._replace(tally=Tally())

    def has_spent(self, effort: float) -> bool:
        return self.tally is not None and self.tally.cost > effort

    def given_start(self) -> dict[str, float]:
        return self.problem.inside(self.problem.parameters.given("--x0", self.options.x0))

    def with_options(self, options: Options | None = None, **changes: Any) -> Self:
        return self._replace(options=(options or self.options)._replace(**changes))

    def on(self, objective: Objective) -> Self:
        return self._replace(problem=self.problem.on(objective))

    def limited(self, cycles: int | None) -> Self:
        return self._replace(trial_cycles=cycles)

    def quiet(self) -> Self:
        """Without a trace."""
        return self._replace(observer=self.observer._replace(rows=None))


# Makes as many runs as a job's kind of problem takes, and gives the one to report.
type Strategy = Callable[[Job], Solution]


def noting_moved_start(solution: Solution, options: Options) -> Solution:
    given = solution.problem.parameters.given("--x0", options.x0)
    moved = [name for name, value in solution.problem.inside(given).items() if value != given[name]]
    return solution.noting(Remark.MOVED_START, names=moved) if moved else solution
