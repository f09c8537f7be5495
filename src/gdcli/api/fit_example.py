"""Fit the weights of one typed example."""

from collections.abc import Sequence

from gdcli.api.checks import check, check_count
from gdcli.objectives.example import ExampleObjective
from gdcli.problem.errors import InputError
from gdcli.problem.problem import Problem
from gdcli.results.command import option_words
from gdcli.results.result import Result, result_of
from gdcli.results.trace_file import observing
from gdcli.solve.job import Job, noting_moved_start
from gdcli.solve.names import box_of
from gdcli.solve.options import Options
from gdcli.solve.solver import solve
from gdcli.solve.strategies.example import ExampleStrategy, example_start, has_fixed_rate
from gdcli.solve.trace import Progress

_LARGEST = 1e150  # so that it can be squared


def fit_example(
    inputs: Sequence[float],
    targets: Sequence[float | str],
    decimals: int | str | None,
    options: Options,
    progress: Progress | None,
) -> Result:
    """A target may be text, whose trailing zeros then count as typed decimals."""
    if not inputs or not targets:
        raise InputError("Give a data file, or a typed example with both --input and --target.")
    exact = ExampleObjective(tuple(map(float, inputs)), tuple(map(float, targets)))
    for option, values in (("--input", exact.inputs), ("--target", exact.targets)):
        for value in values:
            check(option, value, above=-_LARGEST, below=_LARGEST)
    if not any(value * value for value in inputs):
        raise InputError("Every --input is 0, or too near it, so no weight changes the prediction.")
    if decimals != "none":
        check_count("--round", decimals, least=0)
    if isinstance(decimals, int) and not has_fixed_rate(options):
        raise InputError("--round applies to descent at a fixed rate: give --lr.")
    strategy, box = ExampleStrategy(exact, targets, decimals), box_of(exact.parameters, options)
    # What is minimized is half the error that is shown.
    problem = Problem(exact.parameters, strategy.objective_for(options), box, factor=2.0)
    with observing(options.trace, progress) as observer:
        solution = solve(Job(problem, options, observer), strategy, example_start)
    words = option_words({"input": inputs, "target": targets, "round": decimals})
    return result_of(noting_moved_start(solution, options), ["fit", *words])
