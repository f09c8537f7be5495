"""What a picture shows, apart from how it is drawn."""

import math
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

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
    history: Sequence[Array] = ()  # for a line that moves, its y at each of `cycles`
    heights: Array = np.empty((0, 0))  # on the grid, in units of one contour
    is_marked: bool = False  # dots that have their series' marker as well as its colour

    @property
    def marker(self) -> int:
        """Past the last colour, each colour comes again with another marker."""
        return (self.series + max(self.series, 0) // len(COLOURS)) % len(COLOURS)

    def at(self, cycle: float) -> tuple[Numbers, Numbers]:
        """The points shown by then."""
        count = int(np.searchsorted(self.cycles, cycle, side="right"))
        if self.history:
            return self.x, self.history[max(count - 1, 0)]
        return self.x[:count], self.y[:count]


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
    title: str = ""  # begins a new cell of a grid
    zero_at: float | None = None  # where 0 stands on a log axis for x


class Figure(NamedTuple):
    title: str
    caption: str
    panels: Sequence[Panel]

    def cells(self) -> list[list[Panel]]:
        """Panels that stand one above the other."""
        cells: list[list[Panel]] = []
        for panel in self.panels:
            if panel.title or not cells:
                cells.append([])
            cells[-1].append(panel)
        return cells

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
