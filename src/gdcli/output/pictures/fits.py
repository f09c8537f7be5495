"""A fit to data: the rows, each curve with its band, and the residuals."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gdcli.objectives.choosing import LIKELIHOOD
from gdcli.output.pictures.curves import Curve, curves_of
from gdcli.output.pictures.figure import (
    COLOURS,
    NEUTRAL,
    Layer,
    Panel,
    Range,
    Shape,
    extent,
    framed,
    within,
    without_poles,
)
from gdcli.output.pictures.marks import Marks, bars, marks_of
from gdcli.output.pictures.style import Style, suits_log
from gdcli.problem.errors import InputError
from gdcli.problem.space import Array, vector
from gdcli.results.fit import Fit
lazy from gdcli.output.pictures.densities import likelihood_panel

MOST_CURVES = len(COLOURS) ** 2  # each with a colour and a marker of its own
_MOST_POINTS, _SAMPLES, _MOST_OUTPUTS = 4_000, 1_000, 4
# A log scale suits an input that spans so great a ratio, with most places in its first such part.
_WIDE_RANGE, _CROWDED_PARTS = 99, 8
_ZERO_GAP = 0.15  # of a log axis: how far from the rest a control at 0 stands
_RESIDUALS = 0.38  # of the main panel's height
_DATA, _FIT, _BAND = 1, 0, 4  # the colours of a curve that is alone


def fit_panels(fits: dict[str, Fit], style: Style) -> tuple[list[Panel], int]:
    """`fits` are by group. With the number of curves that found no room."""
    outputs = zip(*(fit.outputs or [fit] for fit in fits.values()), strict=True)
    by_output = [_curves(dict(zip(fits, parts, strict=True))) for parts in outputs]
    left_out = max(len(by_output[0]) - MOST_CURVES, 0)
    if by_output[0][0].fit.loss == LIKELIHOOD:
        return [likelihood_panel(by_output[0][:MOST_CURVES], style)], left_out
    charts = [_Chart(curves[:MOST_CURVES], style) for curves in by_output[:_MOST_OUTPUTS]]
    if len(charts) > 1:
        return [chart.overlay()[0] for chart in charts], left_out
    is_crowded = len(by_output[0]) > len(COLOURS)
    is_apart = style.layout == "panels" or (is_crowded and not style.layout)
    return charts[0].apart() if is_apart else charts[0].overlay(), left_out


def _curves(fits: dict[str, Fit]) -> list[Curve]:
    """Along one input, or else each against its predictions."""
    curves = [curve for label, fit in fits.items() for curve in curves_of(fit, label)]
    if len({curve.input for curve in curves}) == 1:
        return curves
    return [Curve(label, fit, fit.case.rows, None) for label, fit in fits.items()]


class _Axis(NamedTuple):
    is_log: bool
    zero: float | None = None  # where 0 stands on a log axis

    @classmethod
    def of(cls, places: Array, scale: str | None, is_input: bool) -> _Axis:
        above = np.unique(places[places > 0])
        if scale == "log" and (places.min() < 0 or not len(above)):
            raise InputError(f"--xscale log cannot show a value of {places.min():g}.")
        if scale == "linear" or places.min() < 0 or not len(above):
            return cls(False)
        low, high = above[0], above[-1]
        is_wide = high > _WIDE_RANGE * low and np.median(above) < high / _CROWDED_PARTS
        if not (scale or (is_input and is_wide)):
            return cls(False)
        gap = max((high / low) ** _ZERO_GAP, 2)
        return cls(True, float(low / gap) if places.min() == 0 else None)

    def placed(self, x: Array) -> Array:
        return x if self.zero is None else np.where(x == 0, self.zero, x)

    def through(self, places: Array) -> Array:
        if not self.is_log:
            return np.linspace(places.min(), places.max(), _SAMPLES)
        above = places[places > 0]
        return np.geomspace(above.min(), above.max(), _SAMPLES) if len(above) else np.empty(0)


class _Chart:
    """Curves that share their axes."""

    def __init__(self, curves: Sequence[Curve], style: Style) -> None:
        self.curves, self.style, self.is_along = curves, style, curves[0].axis is not None
        self.most_rows = _MOST_POINTS // len(curves)
        self.marks = [marks_of(curve, style.error_bars, self.most_rows) for curve in curves]
        self.log_y = style.yscale == "log"
        scale = style.xscale or (None if self.is_along else style.yscale)
        scale = scale if suits_log(style.xlim) else "linear"
        self.axis = _Axis.of(np.concatenate([m.x for m in self.marks]), scale, self.is_along)
        self.x_range = extent(
            *(self.axis.placed(marks.x) for marks in self.marks),
            *(x for marks in self.marks for x, _ in self._bars(marks)),
            pad=0.03,
            log=self.axis.is_log,
        )
        self.x_range = within(self.x_range, style.xlim, self.axis.is_log)
        self.lines = [self._line(curve) for curve in curves if self.is_along]
        self.y_range = within(self._y_range(), style.ylim, self.log_y)

    def overlay(self) -> list[Panel]:
        if len(self.curves) == 1:
            return self._pair([0], is_alone=True)
        return self._pair(range(len(self.curves)), is_alone=False)

    def apart(self) -> list[Panel]:
        """On the same scales, so that they can be compared."""
        pairs = [self._pair([index], is_alone=True) for index in range(len(self.curves))]
        misses = extent(*(bottom.y_range for _, bottom in pairs), pad=0)
        return [
            panel
            for curve, (top, bottom) in zip(self.curves, pairs, strict=True)
            for panel in (top._replace(title=curve.name), bottom._replace(y_range=misses))
        ]

    def _pair(self, chosen: Sequence[int], is_alone: bool) -> list[Panel]:
        layers = [layer for index in chosen for layer in self._layers(index, is_alone)]
        layers.sort(key=lambda layer: layer.shape is not Shape.BAND)  # which cover nothing
        if not self.is_along:
            ends = np.geomspace(*self.x_range) if self.axis.is_log else np.linspace(*self.x_range)
            series = _FIT if is_alone else NEUTRAL
            layers.append(Layer(Shape.LINE, ends, ends, series, "perfect prediction"))
        if not is_alone:
            layers += self._keys(layers)
        top = Panel(
            *self._labels(), layers, self.x_range, self.y_range, self.axis.is_log, self.log_y
        )
        misses = [self._residuals(index, is_alone) for index in chosen]
        level = Layer(Shape.LINE, self.x_range, [0.0, 0.0])
        bottom = framed(top.x_label, "residual", [level, *misses], top.log_x, height=_RESIDUALS)
        sizes = abs(np.concatenate([layer.y for layer in misses]))
        bottom = bottom._replace(y_range=extent(sizes, -sizes, [0], pad=0.1))
        return [p._replace(x_range=self.x_range, zero_at=self.axis.zero) for p in (top, bottom)]

    def _layers(self, index: int, is_alone: bool) -> Iterator[Layer]:
        curve, marks = self.curves[index], self.marks[index]
        data, fit, band = (_DATA, _FIT, _BAND) if is_alone else (index,) * 3
        yield from (Layer(Shape.BARS, x, y, data) for x, y in self._bars(marks))
        label = marks.label if is_alone else curve.name
        yield Layer(
            Shape.DOTS, self.axis.placed(marks.x), marks.y, data, label, is_marked=not is_alone
        )
        if not self.is_along:
            return
        x, (y, *edges) = self.lines[index]
        if np.isfinite(edges).any():
            sides = np.array([self._in_view(edge) for edge in edges])
            yield Layer(Shape.BAND, x, sides, band, self._band_label if is_alone else "")
        solved = curve.fit.solved
        steps = [(-1, solved.start), *((row.cycle, row.x) for row in solved.path)]
        cycles, points = zip(*steps[:-1], (steps[-1][0], solved.x), strict=True)

        def history(place: int) -> Array:
            return self._in_view(curve.at(x, vector(points[place])))

        yield Layer(
            Shape.LINE, x, self._in_view(y), fit, "fit" if is_alone else "", cycles, history
        )

    def _keys(self, layers: Sequence[Layer]) -> Iterator[Layer]:
        """For the legend alone, where the colours name the groups."""
        if labels := [marks.label for marks in self.marks if marks.y_errors is not None]:
            yield Layer(Shape.BARS, [], [], NEUTRAL, labels[0])
        if any(layer.shape is Shape.BAND for layer in layers):
            yield Layer(Shape.BAND, [], np.empty((2, 0)), NEUTRAL, self._band_label)

    def _residuals(self, index: int, is_alone: bool) -> Layer:
        shown = self.curves[index].sample(self.most_rows)
        x, misses = self.axis.placed(shown.places), shown.rows.observed - shown.predicted
        return Layer(Shape.DOTS, x, misses, _DATA if is_alone else index, is_marked=not is_alone)

    def _bars(self, marks: Marks) -> Iterator[tuple[Array, Array]]:
        x = self.axis.placed(marks.x)
        if marks.y_errors is not None:
            yield bars(x, marks.y, 0, marks.y_errors)
        if marks.x_errors is not None:
            yield bars(x, marks.y, marks.x_errors, 0)

    def _line(self, curve: Curve) -> tuple[Array, Array]:
        """With the edges of its band, which a fit that failed has none of."""
        asked = [side for side in self.style.xlim if side is not None]
        x = self.axis.through(np.append(curve.places, asked))
        heights = curve.with_band(x)
        if curve.fit.exit_code:
            heights[1:] = np.nan
        return x, heights

    def _y_range(self) -> Range:
        """The marks, and as much of the curves as stays near them."""
        data = [m.y for m in self.marks] + [y for m in self.marks for _, y in self._bars(m)]
        if self.log_y and not any((y > 0).any() for y in data):
            raise InputError("--yscale log needs values above 0, and there are none.")
        inner, outer = (extent(*data, pad=pad, log=self.log_y) for pad in (0.05, 0.3))
        lines = [heights[: 1 if self.log_y else 3].clip(*outer) for _, heights in self.lines]
        return extent(inner, *lines or [np.clip(self.x_range, *outer)], pad=0.01, log=self.log_y)

    def _in_view(self, heights: Array) -> Array:
        return without_poles(heights, self.y_range)

    def _labels(self) -> tuple[str, str]:
        curve, fit = self.curves[0], self.curves[0].fit
        target = fit.case.text.left_side
        target = (
            _with_unit(fit, target.strip("{}")) if target.strip("{}") in fit.columns else target
        )
        if curve.input is None:
            x_label, y_label = f"predicted {target}", f"observed {target}"
        else:
            x_label, y_label = _with_unit(fit, curve.input), target
        chosen = self.style
        return (
            x_label if chosen.xlabel is None else chosen.xlabel,
            y_label if chosen.ylabel is None else chosen.ylabel,
        )

    @property
    def _band_label(self) -> str:
        return f"{100 * self.curves[0].fit.level:g}% confidence band"


def _with_unit(fit: Fit, name: str) -> str:
    if name in fit.date_origins:
        return f"{fit.columns[name]}, in days since {fit.date_origins[name]}"
    return f"{fit.columns[name]} ({fit.units[name]})" if name in fit.units else fit.columns[name]
