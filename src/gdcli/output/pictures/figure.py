"""What a picture shows, apart from how it is drawn."""

import math
from collections.abc import Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

Range = tuple[float, float]

# Okabe and Ito's colours, which stay distinct with any common colour blindness.
COLOURS = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
NEUTRAL = -1


class Shape(Enum):
    LINE = auto()  # broken where a point is NaN
    STEPS = auto()  # points joined by lines
    DOTS = auto()
    BAND = auto()  # y has a row for each edge
    CONTOURS = auto()  # x and y are the grid's axes
    START = auto()
    END = auto()
    MINIMUM = auto()


class Layer(NamedTuple):
    shape: Shape
    x: Any
    y: Any
    series: int = NEUTRAL  # picks the colour and the marker
    label: str = ""
    cycles: Any = None  # when each point appears in an animation; None if always there
    history: Any = None  # for a line that moves, its y at each of `cycles`
    heights: Any = None  # on the grid, in units of one contour

    def at(self, cycle: float) -> tuple[Any, Any]:
        """The points shown by then."""
        count = int(np.searchsorted(self.cycles, cycle, side="right"))
        if self.history is not None:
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


class Figure(NamedTuple):
    title: str
    caption: str
    panels: Sequence[Panel]

    def legend(self) -> list[Layer]:
        layers = (layer for panel in self.panels for layer in panel.layers)
        return list({layer.label: layer for layer in layers if layer.label}.values())


def extent(*groups: Any, pad: float = 0.05, log: bool = False) -> Range:
    """A range with some width that holds all the finite values."""
    values = np.concatenate([np.ravel(group) for group in groups]).astype(float)
    values = np.log10(values[values > 0]) if log else values
    values = values[np.isfinite(values)].clip(-1e300, 1e300)
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
    width = high - low
    if width <= max(1e-13 * abs(high), 1e-290):
        margin = 0.5 if log or abs(high) < 1e-290 else abs(high) / 2
    else:
        margin = pad * width
    if log:
        return math.pow(10, max(low - margin, -300)), math.pow(10, min(high + margin, 300))
    return low - margin, high + margin


def framed(x_label: str, y_label: str, layers: list[Layer], **style: Any) -> Panel:
    """A panel that is just large enough for its layers."""
    x_range = extent([], *(layer.x for layer in layers), pad=0.03, log=style.get("log_x", False))
    y_range = extent([], *(layer.y for layer in layers), log=style.get("log_y", False))
    return Panel(x_label, y_label, layers, x_range, y_range, **style)


def without_poles(y: np.ndarray, view: Range) -> np.ndarray:
    """A curve that is not joined across a pole, and never runs far outside the view."""
    low, high = view
    side = np.nan_to_num((y > high) * 1.0 - (y < low))
    y = y.clip(low - 5 * (high - low), high + 5 * (high - low))
    return np.where(np.append(side[:-1] * side[1:] < 0, False), np.nan, y)
