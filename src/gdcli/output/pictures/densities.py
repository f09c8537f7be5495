"""A typed likelihood: its density over a histogram, or else the log-likelihood of each row."""

from collections.abc import Iterator, Sequence

import numpy as np

from gdcli.output.pictures.curves import Curve
from gdcli.output.pictures.figure import Layer, Panel, Shape, extent, framed, without_poles
from gdcli.output.pictures.style import Style
from gdcli.problem.space import Array, vector

_MOST_POINTS, _SAMPLES, _MOST_BINS = 4_000, 1_000, 60
_HEADROOM = 1.5  # times the tallest bar, since a density can be infinite at an end
_DATA, _FIT = 1, 0  # the colours of a curve that is alone


def likelihood_panel(curves: Sequence[Curve], style: Style) -> Panel:
    fit = curves[0].fit
    is_density = len(fit.inputs) == 1 and all(curve.axis is not None for curve in curves)
    axis = max(range(len(fit.inputs)), key=lambda i: len(np.unique(fit.case.rows.inputs[i])))
    if is_density:
        layers = [layer for pair in enumerate(curves) for layer in _density(*pair, len(curves))]
    else:
        layers = [_rows(index, curve, axis, len(curves)) for index, curve in enumerate(curves)]
    x_label = fit.columns[fit.inputs[axis]] if style.xlabel is None else style.xlabel
    y_label = "density" if is_density else "log-likelihood of the row"
    y_label = y_label if style.ylabel is None else style.ylabel
    panel = framed(x_label, y_label, layers, style.xscale == "log", style.yscale == "log")
    if not is_density or panel.log_y:
        return panel
    tallest = max(np.max(histogram.y) for histogram in layers[::2])
    view = extent([0, min(panel.y_range[1], _HEADROOM * tallest)], pad=0.02)
    layers[1::2] = [fit._replace(y=without_poles(np.asarray(fit.y), view)) for fit in layers[1::2]]
    return panel._replace(layers=layers, y_range=view)


def _rows(index: int, curve: Curve, axis: int, count: int) -> Layer:
    shown, series = curve.sample(_MOST_POINTS // count), index if count > 1 else _DATA
    x = shown.rows.inputs[axis]
    return Layer(Shape.DOTS, x, shown.predicted, series, curve.name, is_marked=count > 1)


def _density(index: int, curve: Curve, count: int) -> Iterator[Layer]:
    """Both have an area of 1 over the data's range, so the formula may leave out a constant."""
    values, weights = curve.places, curve.rows.counted(curve.rows.observed)
    is_whole = not (values % 1).any() and np.ptp(values) < _MOST_BINS
    edges = np.arange(values.min() - 0.5, values.max() + 1) if is_whole else _edges(values)
    bars = np.histogram(values, edges, weights=weights, density=True)[0]
    x = edges[1:] - 0.5 if is_whole else np.linspace(edges[0], edges[-1], _SAMPLES)
    logs = curve.at(x, vector(curve.fit.solved.x))
    heights = np.exp(logs - logs[np.isfinite(logs)].max(initial=-np.inf))
    area = np.nansum(heights) if is_whole else np.trapezoid(np.nan_to_num(heights), x)
    data, fit = (index, index) if count > 1 else (_DATA, _FIT)
    sides = np.outer([0, 1], bars.repeat(2))
    yield Layer(Shape.BAND, edges.repeat(2)[1:-1], sides, data, "" if count > 1 else "data")
    yield Layer(Shape.LINE, x, heights / area, fit, curve.name if count > 1 else "fit")


def _edges(values: Array) -> Array:
    """By Rice's rule."""
    return np.histogram_bin_edges(values, min(round(2 * len(values) ** (1 / 3)), _MOST_BINS))
