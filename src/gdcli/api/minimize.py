"""Minimize a formula."""

from dataclasses import replace
from itertools import islice
from typing import Any

from gdcli.api.options import box_of, checked_options
from gdcli.formula.compiled import read_formula
from gdcli.formula.hints import suspect_names
from gdcli.objectives.formula import objective_of
from gdcli.problem.errors import InputError
from gdcli.problem.parameters import Parameters
from gdcli.problem.problem import Problem
from gdcli.results.command import option_words
from gdcli.results.result import Result, result_of
from gdcli.results.trace_file import observing
from gdcli.solve.job import Job
from gdcli.solve.solver import solve
from gdcli.solve.strategies.local import first_start, local_minimum
from gdcli.solve.trace import Progress
lazy from gdcli.solve.strategies.global_search import global_minimum

_LONGEST_QUOTED = 2_000  # characters; advice has "-" for a longer formula


def minimize(
    formula: str,
    *,
    maximize: bool = False,
    global_search: bool = False,
    progress: Progress | None = None,
    **given: Any,
) -> Result:
    """Find a minimum of `formula`. It takes the options of `gdcli minimize`."""
    options = checked_options(**given)
    parsed = read_formula(formula, options.names())
    parameters = Parameters(tuple(parsed.variables))
    problem = Problem(
        parameters,
        objective_of(parsed.negated() if maximize else parsed),
        box_of(parameters, options),
        factor=-1.0 if maximize else 1.0,
    )
    if global_search and (options.sweep or options.x0 is not None):
        raise InputError("--global draws its own starts: drop --x0 and --sweep.")
    with observing(options.trace, progress) as observer:
        strategy = global_minimum if global_search else local_minimum
        solution = solve(Job(problem, options, observer), strategy, first_start)
    words = ["minimize", formula.strip() if len(formula) <= _LONGEST_QUOTED else "-"]
    words += option_words({"maximize": bool(maximize), "global": bool(global_search)})
    result, hints = (
        result_of(solution, words),
        islice(suspect_names(problem.names, options.names()), 2),
    )
    return replace(result, message=" ".join([result.message, *hints]))
