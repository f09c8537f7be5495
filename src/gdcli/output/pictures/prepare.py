"""Which picture suits each command's result."""

import numpy as np

from gdcli.output.pictures import histories, landscapes
from gdcli.output.pictures.figure import Figure, Panel
from gdcli.output.plain import printable, shortened
from gdcli.output.tables import brief, run_name
from gdcli.results.result import Result
lazy from gdcli.objectives.example import ExampleObjective
lazy from gdcli.output.pictures.fits import fit_panels
lazy from gdcli.results.derivation import Derivation
lazy from gdcli.results.fit import Fit
lazy from gdcli.results.tuning import Tuning

_LONGEST_TITLE = 76  # characters

# A picture runs past the function's domain as a matter of course.
_quietly = np.errstate(all="ignore")


@_quietly
def minimization(result: Result, formula: str) -> Figure:
    return _of_run(result, formula, _descent(result, "f"))


@_quietly
def derivation(result: Derivation, formula: str) -> Figure:
    caption = "the curve, and its tangent at each point"
    return Figure(_title(formula), caption, landscapes.tangents(result))


@_quietly
def example_fit(result: Result) -> Figure:
    example = result.problem.objective
    assert isinstance(example, ExampleObjective)
    inputs, targets = (", ".join(map(brief, group)) for group in (example.inputs, example.targets))
    return _of_run(result, f"input {inputs}, target {targets}", _descent(result, "error"))


@_quietly
def data_fit(fit: Fit) -> Figure:
    if fit.pace and fit.runs:
        return _of_run(fit, fit.model, [histories.sweep(fit.runs)])
    panels = fit_panels(fit)
    if fit.runs:
        losses, _ = histories.descent(fit, "loss")
        panels.append(losses)
    return _of_run(fit, fit.model, panels)


@_quietly
def tuning(result: Tuning, program: str) -> Figure:
    return _of_run(result, program, histories.tuning(result))


def _descent(result: Result, value_name: str) -> list[Panel]:
    if result.pace and result.runs:
        return [histories.sweep(result.runs)]
    if len(result.solution) == 1:
        return [landscapes.curve(result, value_name)]
    if len(result.solution) == 2:
        return [landscapes.contours(result)]
    return histories.descent(result, value_name)


def _of_run(result: Result, title: str, panels: list[Panel]) -> Figure:
    unit = "epoch" if result.solved and result.solved.plan.in_epochs else "cycle"
    cycles = f"{result.cycles:,} {unit}{'' if result.cycles == 1 else 's'}"
    caption = f"{'best: ' if result.runs else ''}{run_name(result)}, {result.status} after {cycles}"
    return Figure(_title(title), caption, panels)


def _title(text: str) -> str:
    return shortened(printable(text), _LONGEST_TITLE)
