"""Where a nonlinear fit starts at a fixed rate. A searched start would leave no descent to see."""

from gdcli.problem.objective import OnRows
from gdcli.problem.space import Array, vector
from gdcli.solve.job import Job
from gdcli.solve.solution import Solution
from gdcli.verdict.finding import Remark

_PLAIN = 1.0  # at 0 a factor has no slope, and a divisor no value


def plain_values(job: Job) -> dict[str, float]:
    """For the parameters that start at one, which are none unless the rate is fixed."""
    objective, given = job.problem.objective, job.given_start()
    is_nonlinear = isinstance(objective, OnRows) and not objective.is_linear
    if not is_nonlinear or not (job.options.lr or job.options.sweep):
        return {}
    return job.problem.inside({name: _PLAIN for name in job.problem.names if name not in given})


def plain_start(job: Job) -> Array:
    return vector(job.problem.parameters.complete("--x0", plain_values(job) | job.given_start()))


def noting_plain_start(job: Job, solution: Solution) -> Solution:
    values = [f"{name} = {value:g}" for name, value in plain_values(job).items()]
    return solution.noting(Remark.PLAIN_START, values=values) if values else solution
