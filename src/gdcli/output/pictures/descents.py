"""A fit of one or two parameters as a lecture has it: the paths, beside the curves they make."""

import numpy as np

from gdcli.output.pictures import landscapes
from gdcli.output.pictures.curves import Curve, curves_of
from gdcli.output.pictures.figure import NEUTRAL, Layer, Panel, Range, Shape, extent, without_poles
from gdcli.output.pictures.style import Style
from gdcli.output.pictures.tracks import Track, tracks
from gdcli.problem.space import Array
from gdcli.results.fit import Fit

_ASPECT = 1.15  # of half a slide
_MOST_POINTS, _SAMPLES = 1_000, 300


def is_lesson(fit: Fit) -> bool:
    """Whether the descent is what the user came to see."""
    is_about_steps = bool(fit.runs) or fit.lr is not None or fit.solved.plan.in_epochs
    return is_about_steps and len(fit.solution) in (1, 2) and not (fit.outputs or fit.models)


def lesson_panels(fit: Fit, style: Style, value_name: str) -> list[Panel]:
    first, *others = curves_of(fit)
    is_alone = bool(others) or first.axis is None
    if len(fit.solution) == 1:
        landscape = landscapes.curve(fit, value_name, style)
    else:
        landscape = landscapes.contours(fit, style, landscapes.ASPECT if is_alone else _ASPECT)
    return [landscape] if is_alone else [landscape, _on_data(fit, first)]


def _on_data(fit: Fit, curve: Curve) -> Panel:
    shown = curve.sample(_MOST_POINTS)
    x_range, y_range = extent(shown.places), extent(shown.rows.observed, pad=0.15)
    x = np.linspace(curve.places.min(), curve.places.max(), _SAMPLES)
    layers = [Layer(Shape.DOTS, shown.places, shown.rows.observed, NEUTRAL, "data")]
    layers += [_moving(curve, x, y_range, path, series) for series, path in enumerate(tracks(fit))]
    labels = fit.columns[str(curve.input)], fit.case.text.left_side.strip("{}")
    return Panel(*labels, layers, x_range, y_range, is_beside=True)


def _moving(curve: Curve, x: Array, view: Range, path: Track, series: int) -> Layer:
    def history(place: int) -> Array:
        return without_poles(curve.at(x, path.points[place]), view)

    return Layer(Shape.LINE, x, history(-1), series, "", path.cycles, history)
