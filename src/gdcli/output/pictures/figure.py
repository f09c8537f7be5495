"""What a picture shows, apart from how it is drawn."""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gdcli.output.pictures.style import Limits, suits_log
from gdcli.problem.space import HUGE, Array

type Range = tuple[float, float]
type Numbers = Array | Sequence[float]

# Okabe and Ito's colours, which stay distinct with any common colour blindness.
COLOURS = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
NEUTRAL = -1

_NO_WIDTH = 1e-13  # relative: a range so narrow has no distinct ticks
_NO_SIZE, _MOST_DECADES = 1e-290, 300  # near the ends of a double's range
_OVERRUN = 5  # heights of the view: enough that a curve leaves it at the right slope


class Shape(Enum):
    LINE = auto()  # broken where a point is NaN
    STEPS = auto()  # points joined by lines
    DOTS = auto()
    BARS = auto()  # a thin line, broken after each pair of points
    BAND = auto()  # y has a row for each edge
    CONTOURS = auto()  # x and y are the grid's axes
    REGION = auto()  # likewise; it lies where the heights are below 0
    CLASS = auto()  # likewise; it lies where they are above 0, and is surest at 1
    BORDER = auto()  # of a class
    START = auto()
    END = auto()
    MINIMUM = auto()


class Layer(NamedTuple):
    shape: Shape
    x: Numbers
    y: Numbers
    series: int = NEUTRAL  # picks the colour and the marker
    label: str = ""
    cycles: Numbers = ()  # when each point appears in an animation; none if always there
    history: Callable[[int], Array] | None = None  # its y or its heights, by place in `cycles`
    heights: Array = np.empty((0, 0))  # on the grid, in units of one contour
    is_marked: bool = False  # dots that have their series' marker as well as its colour
    girth: int = 0  # of a path that lies under so many others, and must show from beneath them

    @property
    def marker(self) -> int:
        """Past the last colour, each colour comes again with another marker."""
        return (self.series + max(self.series, 0) // len(COLOURS)) % len(COLOURS)

    def at(self, cycle: float) -> Layer:
        """As much as is shown by then."""
        count = bisect_right(self.cycles, cycle)
        if self.history is None:
            return self._replace(x=self.x[:count], y=self.y[:count])
        then = self.history(max(count - 1, 0))
        return self._replace(heights=then) if self.heights.size else self._replace(y=then)


class Panel(NamedTuple):
    x_label: str
    y_label: str
    layers: list[Layer]
    x_range: Range
    y_range: Range
    log_x: bool = False
    log_y: bool = False
    height: float = 1.0  # relative to the other panels
    same_units: bool = False  # right angles must look like right angles
    is_small: bool = False  # one of several side by side, below the first
    x_names: Sequence[str] = ()  # of the categories at 0, 1, 2 and so on
    title: str = ""  # begins a new cell of a grid
    zero_at: float | None = None  # where 0 stands on a log axis for x
    is_beside: bool = False  # it stands to the right of the one before, on axes of its own


class Readout(NamedTuple):
    """A number that an animation shows as it goes."""

    name: str
    cycles: Numbers
    values: Numbers
    series: int = NEUTRAL

    def at(self, cycle: float) -> float:
        return float(self.values[max(bisect_right(self.cycles, cycle) - 1, 0)])


class Figure(NamedTuple):
    title: str
    caption: str
    panels: Sequence[Panel]
    clock: str = ""  # what the layers' cycles count
    readouts: Sequence[Readout] = ()

    def cells(self) -> list[list[Panel]]:
        """Panels that stand one above the other."""
        cells: list[list[Panel]] = []
        for panel in self.panels:
            if panel.title or panel.is_beside or not cells:
                cells.append([])
            cells[-1].append(panel)
        return cells

    def limited(self, xlim: Limits, ylim: Limits) -> Figure:
        """On the first panel's axes, and on all that show the same."""
        first, panels = self.panels[0], []
        for panel in self.panels:
            if panel.x_label == first.x_label:
                log = panel.log_x and suits_log(xlim)
                panel = panel._replace(x_range=within(panel.x_range, xlim, log), log_x=log)
            if panel.y_label == first.y_label:
                log = panel.log_y and suits_log(ylim)
                panel = panel._replace(y_range=within(panel.y_range, ylim, log), log_y=log)
            panels.append(panel)
        return self._replace(panels=panels)

    def legend(self) -> list[Layer]:
        layers = (layer for panel in self.panels for layer in panel.layers)
        return list({layer.label: layer for layer in layers if layer.label}.values())


def extent(*groups: ArrayLike, pad: float = 0.05, log: bool = False) -> Range:
    """A range with some width that holds all the finite values."""
    values = np.concatenate([np.ravel(group) for group in groups]).astype(float)
    values = np.log10(values[values > 0]) if log else values
    values = values[np.isfinite(values)].clip(-HUGE, HUGE)
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
    width = high - low
    if width <= max(_NO_WIDTH * abs(high), _NO_SIZE):
        margin = 0.5 if log or abs(high) < _NO_SIZE else abs(high) / 2
    else:
        margin = pad * width
    if log:
        return math.pow(10, max(low - margin, -_MOST_DECADES)), math.pow(
            10, min(high + margin, _MOST_DECADES)
        )
    return low - margin, high + margin


def within(span: Range, limits: Limits, log: bool = False) -> Range:
    """With each side that is given. If that passes the open one, the open one moves along."""
    low, high = (own if given is None else given for own, given in zip(span, limits, strict=True))
    if low < high:
        return low, high
    width, ratio = span[1] - span[0], span[1] / span[0] if log else 1
    if limits[0] is None:
        return high / ratio if log else high - max(width, abs(high)), high
    return low, low * ratio if log else low + max(width, abs(low))


def framed(
    x_label: str,
    y_label: str,
    layers: list[Layer],
    log_x: bool = False,
    log_y: bool = False,
    height: float = 1.0,
) -> Panel:
    """A panel that is just large enough for its layers."""
    x_range = extent([], *(layer.x for layer in layers), pad=0.03, log=log_x)
    y_range = extent([], *(layer.y for layer in layers), log=log_y)
    return Panel(x_label, y_label, layers, x_range, y_range, log_x, log_y, height)


def without_poles(y: Array, view: Range) -> Array:
    """A curve that is not joined across a pole, and never runs far outside the view."""
    low, high = view
    above, below = y > high, y < low
    jumps = (above[:-1] & below[1:]) | (below[:-1] & above[1:])
    y = y.clip(low - _OVERRUN * (high - low), high + _OVERRUN * (high - low))
    return np.where(np.append(jumps, False), np.nan, y)
