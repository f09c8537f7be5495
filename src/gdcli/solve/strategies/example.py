"""The weights of a typed example. Only descent at a fixed rate rounds its predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from gdcli.objectives.example import START_WEIGHT, ExampleObjective, decimals_for
from gdcli.problem.errors import InputError
from gdcli.problem.space import Point
from gdcli.solve.job import Job
from gdcli.solve.methods.table import METHODS, Family
from gdcli.solve.options import Options
from gdcli.solve.solution import Solution
from gdcli.verdict.finding import Remark
from gdcli.verdict.status import Status

_UNROUNDED_CYCLES = 20_000


def has_fixed_rate(options: Options) -> bool:
    has_rule = any(METHODS[name].family is Family.FIXED_RATE for name in options.methods)
    return has_rule and bool(options.lr or options.sweep)


def example_start(job: Job) -> Point:
    given, problem = job.given_start(), job.problem
    return problem.clip(
        problem.parameters.point([given.get(n, START_WEIGHT) for n in problem.names])
    )


@dataclass(frozen=True)
class ExampleStrategy:
    exact: ExampleObjective
    typed_targets: Sequence[float | str]
    decimals: int | str | None  # as --round has it

    def __call__(self, job: Job) -> Solution:
        if job.trial_cycles and isinstance(self.decimals, int) and not has_fixed_rate(job.options):
            raise InputError("Its command line would be refused.")
        objective, start = self.objective_for(job.options), example_start(job)
        run = job.on(objective).run(start)
        if run.status is Status.OSCILLATING and objective.decimals is not None:
            unrounded = job.on(self.exact).quiet().limited(_UNROUNDED_CYCLES).run(start)
            if unrounded.converged:
                return run.noting(Remark.TRAPPED_BY_ROUNDING, decimals=objective.decimals)
        return run

    def objective_for(self, options: Options) -> ExampleObjective:
        if not has_fixed_rate(options):
            return self.exact
        if isinstance(self.decimals, int):
            return replace(self.exact, decimals=self.decimals)
        if self.decimals == "none" or options.methods == ("hot-cold",):  # it would hide small steps
            return self.exact
        return replace(self.exact, decimals=decimals_for(self.typed_targets))
