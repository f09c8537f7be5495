"""Which picture suits each command's result."""

from itertools import islice

import numpy as np

from gdcli.output.pictures import histories, landscapes
from gdcli.output.pictures.figure import Figure, Panel, Readout
from gdcli.output.pictures.style import Style
from gdcli.output.pictures.tracks import tracks
from gdcli.output.plain import printable, shortened
from gdcli.output.tables import brief, run_name
from gdcli.problem.errors import listing
from gdcli.results.result import Result
from gdcli.results.sentences import counted
lazy from gdcli.objectives.example import ExampleObjective
lazy from gdcli.output.pictures.descents import is_lesson, lesson_panels
lazy from gdcli.output.pictures.fits import MOST_CURVES, fit_panels
lazy from gdcli.output.pictures.searches import tuning_panels
lazy from gdcli.results.derivation import Derivation
lazy from gdcli.results.fit import Fit
lazy from gdcli.results.study import Groups
lazy from gdcli.results.tuning import Tuning

_LONGEST_TITLE = 76  # characters
_MOST_READ_OUT = 2  # variables whose values an animation shows


def minimization(result: Result, style: Style) -> Figure:
    return _of_run(result, result.typed, _descent(result, "f", style), "f")


def derivation(result: Derivation, style: Style) -> Figure:
    caption, points = "the curve, and its tangent at each point", result.points
    name, places = result.problem.names[0], range(len(points))
    readouts = [
        Readout(name, places, [point["at"][name] for point in points]),
        Readout("f", places, [point["value"] for point in points]),
        Readout("slope", places, [point["gradient"][name] for point in points]),
    ]
    panels = landscapes.tangents(result, style)
    return Figure(_title(result.typed), caption, panels, readouts=readouts if points else ())


def example_fit(result: Result, style: Style) -> Figure:
    example = result.problem.objective
    assert isinstance(example, ExampleObjective)
    inputs, targets = (", ".join(map(brief, group)) for group in (example.inputs, example.targets))
    title = f"input {inputs}, target {targets}"
    return _of_run(result, title, _descent(result, "error", style), "error")


def data_fit(result: Fit | Groups, style: Style) -> Figure:
    figure = _one_fit(result, style) if isinstance(result, Fit) else _groups(result, style)
    if style.title is None:
        return figure._replace(title=result.model)
    return figure._replace(title=style.title, caption=figure.caption if result.exit_code else "")


def _one_fit(fit: Fit, style: Style) -> Figure:
    name = "loglik" if fit.problem.maximizes else "loss"
    if fit.pace and fit.runs:
        return _of_run(fit, fit.model, [histories.sweep(fit.runs)], name)
    if is_lesson(fit) and not style._replace(title=None).is_for_fit:
        return _of_run(fit, fit.model, lesson_panels(fit, style, name), name)
    panels, left_out = fit_panels({"": fit}, style)
    if fit.runs and not panels[0].title:
        losses, _ = histories.descent(fit, name)
        panels.append(losses)
    return _noting(_of_run(fit, fit.model, panels, name), left_out)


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


def tuning(result: Tuning, style: Style) -> Figure:
    outputs = Readout("output", np.arange(len(result.outputs)) + 1.0, result.outputs)
    runs = counted(result.evaluations, "run")
    caption = f"{result.method}, {result.status} after {runs}"
    # A picture gets passed around, and the program's arguments may hold a token.
    return Figure(_title(result.name), caption, tuning_panels(result), "run", [outputs])


def _descent(result: Result, value_name: str, style: Style) -> list[Panel]:
    if result.pace and result.runs:
        return [histories.sweep(result.runs)]
    if len(result.solution) == 1:
        return [landscapes.curve(result, value_name, style)]
    if len(result.solution) == 2:
        return [landscapes.contours(result, style)]
    return histories.descent(result, value_name)


def _of_run(result: Result, title: str, panels: list[Panel], value_name: str) -> Figure:
    runs = result.runs or [result]
    unit = "epoch" if all(run.solved.plan.in_epochs for run in runs) else "cycle"
    figure = Figure(_title(title), _caption(result, unit), panels)
    if result.pace and result.runs:
        cycles = Readout("cycles", histories.rates(runs), [run.cycles for run in runs])
        return figure._replace(clock="rate", readouts=[cycles])
    paths = tracks(result)
    readouts = [Readout(value_name, p.cycles, p.values, series) for series, p in enumerate(paths)]
    if len(paths) == 1 and len(result.solution) <= _MOST_READ_OUT:
        places = zip(result.solution, paths[0].points.T, strict=False)
        readouts = [*(Readout(name, paths[0].cycles, x) for name, x in places), *readouts]
    return figure._replace(clock=unit, readouts=readouts)


def _caption(result: Result, unit: str) -> str:
    cycles = counted(result.cycles, unit)
    return f"{'best: ' if result.runs else ''}{run_name(result)}, {result.status} after {cycles}"


def _title(text: str) -> str:
    return shortened(printable(text), _LONGEST_TITLE)
