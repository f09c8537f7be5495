"""Fit the weights of one typed example."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from gdcli.api.advice import solve_with_advice
from gdcli.api.job import Job, spelled
from gdcli.api.settings import Settings, by_name, check, check_count, confine, several
from gdcli.core.result import Result
from gdcli.data.trace_file import observing
from gdcli.methods.table import METHODS, Family
from gdcli.objectives.example import START_WEIGHT, ExampleObjective, decimals_for
from gdcli.problem.errors import InputError
from gdcli.problem.space import Point


def fit_example(
    inputs: Sequence[float],
    targets: Sequence[float | str],
    decimals: int | str | None,
    settings: Settings,
    progress: Callable[[int, int], None] | None,
) -> Result:
    """A target may be text, whose trailing zeros then count as typed decimals."""
    if not inputs or not targets:
        raise InputError("Give a data file, or a typed example with both --input and --target.")
    for option, values in (("--input", inputs), ("--target", targets)):
        for value in values:
            check(option, float(value), above=-1e150, below=1e150)
    if not any(value * value for value in inputs):
        raise InputError("Every --input is 0, or too near it, so no weight changes the prediction.")
    if decimals != "none":
        check_count("--round", decimals, least=0)
    if isinstance(decimals, int) and not _rounds(settings):
        raise InputError("--round applies to descent at a fixed rate: give --lr.")
    words = ["fit"]
    for option, given in (("--input", inputs), ("--target", targets), ("--round", decimals)):
        words += [word for value in several(given) for word in (option, spelled(value))]

    def prepared(job: Job) -> tuple[Job, Point]:
        """Only descent at a fixed rate rounds, so each run gets its own objective."""
        digits = None
        if isinstance(decimals, int) and _rounds(job.settings):
            digits = decimals
        elif decimals is None and _rounds(job.settings) and job.settings.methods != ["hot-cold"]:
            digits = decimals_for(targets)  # which would hide a small step of hot-cold's
        objective = ExampleObjective([*map(float, inputs)], [*map(float, targets)], digits)
        given = by_name("--x0", job.settings.x0, objective.names)
        confine(objective, job.settings.bounds, given)
        start = objective.point([given.get(name, START_WEIGHT) for name in objective.names])
        return replace(job, objective=objective), objective.clip(start)

    def solver(job: Job, cycles: int | None) -> Result:
        if isinstance(decimals, int) and cycles and not _rounds(job.settings):
            raise InputError("Its command line would be refused.")
        job, start = prepared(job)
        result = job.run(start, cycles)
        if result.exit_code == 3 and result.objective.decimals is not None:
            _explain_rounding(result, job, start)
        return result

    with observing(settings.trace, progress) as observer:
        job, start = prepared(Job(ExampleObjective([1], [1]), settings, observer, words))
        return solve_with_advice(job, solver, lambda: start)


def _rounds(settings: Settings) -> bool:
    fixed = any(METHODS[name].family is Family.FIXED_RATE for name in settings.methods)
    return fixed and bool(settings.rates or settings.sweep)


def _explain_rounding(result: Result, job: Job, start: Point) -> None:
    """Say so where the same run would converge but for the rounding."""
    rounded = result.objective
    exact = ExampleObjective(rounded.inputs, rounded.targets)
    exact.box = rounded.box
    if (
        result.status == "oscillating"
        and replace(job.quiet(), objective=exact).run(start, 20_000).converged
    ):
        result.message += (
            f" It is not a blow-up: the overshoot shrinks until rounding to {rounded.decimals}"
            " decimals traps the prediction. With --round none it converges."
        )
