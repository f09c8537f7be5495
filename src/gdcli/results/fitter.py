"""Each case of a design, solved and described."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from gdcli.inference.defaults import with_implied_bounds
from gdcli.inference.intervals import Quantities, Task, Wanted, estimated
from gdcli.inference.summary import Estimate
from gdcli.models.design import Design
from gdcli.models.loading import Case, Loaded
from gdcli.objectives.choosing import LIKELIHOOD, objective_for
from gdcli.problem.errors import RowError
from gdcli.problem.parameters import Parameters
from gdcli.problem.problem import Problem
from gdcli.results.fit import Fit, fit_of
from gdcli.solve.job import Job
from gdcli.solve.names import box_of
from gdcli.solve.options import Options
from gdcli.solve.trace import Observer
lazy from gdcli.inference.groups import estimated_each
lazy from gdcli.results.study import Outcome


@contextmanager
def located(data: Loaded) -> Iterator[None]:
    try:
        yield
    except RowError as error:
        raise data.located(error) from None


class Fitter(NamedTuple):
    design: Design
    loss: str
    wanted: Wanted
    options: Options
    observer: Observer
    words: list[str]  # of the command, less its model

    def one(self, case: Case, derived: Quantities) -> Fit:
        task = Task(self._job(case), derived)
        with located(case.data):
            return self._result(estimated(task, self.wanted), case, task)

    def outcomes(self) -> Iterator[list[Outcome]]:
        """For each model, by group."""
        for cases, derived in zip(self.design.cases, self.design.derived(), strict=True):
            if self.design.groups:
                outcomes = list(self._each(cases, derived))
            else:
                outcomes = [self.one(cases[0], derived[0])]
            yield outcomes
            if any(not e or (isinstance(e, Fit) and e.solved.was_interrupted) for e in outcomes):
                return

    def _each(self, cases: Sequence[Case], derived: Sequence[Quantities]) -> Iterator[Outcome]:
        tasks = list(map(Task, map(self._job, cases), derived, strict=True))
        for found, case, task in zip(estimated_each(tasks, self.wanted), cases, tasks, strict=True):
            if isinstance(found, Estimate):
                yield self._result(found, case, task)
            else:
                yield case.data.located(found) if isinstance(found, RowError) else found

    def _result(self, estimate: Estimate, case: Case, task: Task) -> Fit:
        return fit_of(estimate, case, task, self.loss, self.words)

    def _job(self, case: Case) -> Job:
        parameters = Parameters(case.model.names, as_array=True)
        options = self.options.among(parameters.names)
        is_typed = self.loss == LIKELIHOOD
        bounded = with_implied_bounds(options, case.text.typed)[0] if is_typed else options
        objective = objective_for(case.model, case.rows, self.loss, case.text.inputs)
        box, factor = box_of(parameters, bounded), -1.0 if is_typed else 1.0
        problem = Problem(parameters, objective, box, self.design.constraints(case), factor)
        return Job(problem, options, self.observer)
