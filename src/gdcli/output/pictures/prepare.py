"""Which picture suits each command's result."""

from itertools import islice

import numpy as np

from gdcli.output.pictures import histories, landscapes
from gdcli.output.pictures.figure import Figure, Panel
from gdcli.output.plain import printable, shortened
from gdcli.output.tables import brief, run_name
from gdcli.problem.errors import listing
from gdcli.results.result import Result
lazy from gdcli.objectives.example import ExampleObjective
lazy from gdcli.output.pictures.fits import MOST_CURVES, fit_panels
lazy from gdcli.output.pictures.style import Style
lazy from gdcli.results.derivation import Derivation
lazy from gdcli.results.fit import Fit
lazy from gdcli.results.study import Groups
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
def data_fit(result: Fit | Groups, style: Style | None = None) -> Figure:
    style = style or Style()
    figure = _one_fit(result, style) if isinstance(result, Fit) else _groups(result, style)
    if style.title is None:
        return figure._replace(title=result.model)
    return figure._replace(title=style.title, caption=figure.caption if result.exit_code else "")


def _one_fit(fit: Fit, style: Style) -> Figure:
    if fit.pace and fit.runs:
        return _of_run(fit, fit.model, [histories.sweep(fit.runs)])
    panels, left_out = fit_panels({"": fit}, style)
    if fit.runs and not panels[0].title:
        losses, _ = histories.descent(fit, "loss")
        panels.append(losses)
    return _noting(_of_run(fit, fit.model, panels), left_out)


def _groups(result: Groups, style: Style) -> Figure:
    fits = result.fits()
    panels, left_out = fit_panels(dict(islice(fits.items(), MOST_CURVES)), style)
    failed = [label for label, each in result.groups.items() if each.exit_code]
    caption = f"by {listing(result.by)}" + (f"; failed: {listing(failed)}" if failed else "")
    return _noting(
        Figure(result.model, caption, panels), left_out + max(len(fits) - MOST_CURVES, 0)
    )


def _noting(figure: Figure, left_out: int) -> Figure:
    more = f"; {left_out:,} more are not drawn" if left_out else ""
    return figure._replace(caption=figure.caption + more)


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
