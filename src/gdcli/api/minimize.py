"""Minimize a formula."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from gdcli.api.checks import check, check_fixed, several
from gdcli.api.options import checked_options
from gdcli.formula.hints import suspect_names
from gdcli.formula.program import Program, read_program
from gdcli.objectives.formula import objective_of_program
from gdcli.problem.errors import InputError
from gdcli.problem.parameters import Parameters
from gdcli.problem.problem import Problem
from gdcli.results.command import option_words
from gdcli.results.result import Result, result_of
from gdcli.results.trace_file import observing
from gdcli.solve.job import Job, Strategy, noting_moved_start
from gdcli.solve.names import box_of, with_names_respelled
from gdcli.solve.solver import solve
from gdcli.solve.strategies.local import first_start, local_minimum
from gdcli.solve.trace import Progress
lazy from gdcli.solve.strategies.global_search import global_minimum
lazy from gdcli.solve.strategies.lifted import lifted_minimum

_LONGEST_QUOTED = 2_000  # characters; advice has "-" for a longer formula


def minimize(
    formula: str,
    *,
    subject_to: str | Sequence[str] | None = None,
    let: str | Sequence[str] | None = None,
    fix: Mapping[str, float] | None = None,
    maximize: bool = False,
    global_search: bool = False,
    proof_effort: float | None = None,
    progress: Progress | None = None,
    **given: Any,
) -> Result:
    """Find a minimum of `formula`. It takes the options of `gdcli minimize`."""
    relations, definitions, fixed = several(subject_to), several(let), check_fixed(fix)
    options = with_names_respelled(checked_options(**given), fixed)
    program = read_program(formula, relations, definitions, fixed, options.names(), maximize)
    parameters = Parameters(tuple(program.names))
    problem = Problem(
        parameters,
        objective_of_program(program),
        box_of(parameters, options),
        program.constraints,
        factor=-1.0 if maximize else 1.0,
    )
    if global_search and (options.sweep or options.x0 is not None):
        raise InputError("--global draws its own starts: drop --x0 and --sweep.")
    check("--proof-effort", proof_effort, least=0)
    if proof_effort is not None and not global_search:
        raise InputError("--proof-effort needs --global.")
    with observing(options.trace, progress) as observer:
        strategy = _local_strategy(program)
        if global_search:
            strategy = partial(global_minimum, effort=proof_effort)
        solution = solve(Job(problem, options, observer), strategy, first_start)
    solution = noting_moved_start(solution, options)
    hints = suspect_names(problem.names, options.names())
    words = ["minimize", formula.strip() if len(formula) <= _LONGEST_QUOTED else "-"]
    words += option_words({"subject_to": relations, "let": definitions, "fix": fixed})
    words += option_words({"maximize": bool(maximize), "global": bool(global_search)})
    words += option_words({"proof_effort": proof_effort})
    result = result_of(replace(solution, findings=solution.findings + hints), words)
    return replace(result, typed=formula.strip(), let=definitions or None, fixed=fixed or None)


def _local_strategy(program: Program) -> Strategy:
    return local_minimum if program.lifted is None else partial(lifted_minimum, program.lifted)
