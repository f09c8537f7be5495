"""One layer on Matplotlib's axes."""

from typing import Any, NamedTuple

import numpy as np
lazy from matplotlib.artist import Artist
lazy from matplotlib.axes import Axes

from gdcli.output.pictures.figure import COLOURS, NEUTRAL, Layer, Panel, Shape

_MARKERS = "os^Dv<"  # so that runs can be told apart without colour
_INK = "#222222"
_GIRTH = 3.2  # points, for each path that lies above
_SHADES = {0.0: 0.08, 0.3: 0.14, 0.6: 0.2, 0.9: 0.27}  # a class's opacity, from each height up
_MARKS = {
    Shape.START: {"marker": "o", "ms": 13, "mfc": "none", "mew": 2, "color": _INK},
    Shape.END: {"marker": "*", "ms": 17, "mfc": "#F0E442", "mew": 1, "color": _INK},
    Shape.MINIMUM: {"marker": "v", "ms": 9, "mec": "white"},
}


class Moving(NamedTuple):
    axes: Axes
    panel: Panel
    layer: Layer
    artist: Artist


def colour_of(series: int) -> str:
    return "#555555" if series == NEUTRAL else COLOURS[series % len(COLOURS)]


def draw(axes: Axes, layer: Layer, panel: Panel) -> Artist:
    colour = colour_of(layer.series)
    if layer.shape is Shape.CONTOURS:
        grid, levels = (
            (layer.x, layer.y, layer.heights),
            np.arange(15) + np.linspace(-1e-6, 1e-6, 15),
        )
        axes.contourf(*grid, levels, cmap="Greys_r", vmin=-26, vmax=14)
        return axes.contour(*grid, levels[1:-1], colors="#888888", linewidths=0.6)
    if layer.shape is Shape.REGION:
        axes.contourf(layer.x, layer.y, layer.heights, [-np.inf, 0], colors=colour, alpha=0.25)
        return axes.fill([], [], color=colour, alpha=0.25, linewidth=0)[0]
    if layer.shape is Shape.CLASS:
        shades: Any = [(colour, opacity) for opacity in _SHADES.values()]
        return axes.contourf(layer.x, layer.y, layer.heights, [*_SHADES, 1.1], colors=shades)
    if layer.shape is Shape.BORDER:
        return axes.contour(layer.x, layer.y, layer.heights, [0], colors=_INK, linewidths=1.4)
    if layer.shape is Shape.BAND:
        alpha = 0.35 if layer.label and layer.series != NEUTRAL else 0.2  # where bands overlap
        return axes.fill_between(layer.x, *layer.y, color=colour, alpha=alpha, linewidth=0)
    count = len(layer.cycles) or len(layer.x)  # of the whole, in each frame of an animation
    marker = _MARKERS[layer.marker]
    size = 8 if count == 1 else 5 if count < 100 else 3
    is_upright = len(layer.x) > 1 and layer.x[0] == layer.x[1]
    style: Any = {
        Shape.LINE: {"ls": "-", "lw": 1.6 if layer.series == NEUTRAL else 2.2},
        Shape.STEPS: {
            "ls": "-" if count > 1 else "",
            "lw": 1.3 + _GIRTH * layer.girth,
            "marker": marker,
            "ms": size + _GIRTH * layer.girth,
        },
        Shape.BARS: {"ls": "-", "lw": 1.1, "marker": "_" if is_upright else "|", "ms": 6},
        Shape.DOTS: {
            "marker": marker if layer.is_marked else "o",
            "mew": 0,
            "ms": 11 if count < 5 and layer.is_marked else 5.5 if count < 200 else 3,
            "alpha": 0.9 if count < 1000 else 0.4,
        },
        **_MARKS,
    }[layer.shape]
    # The renderer cannot place a point that is very far off the page.
    low, high = panel.y_range
    y = (
        np.where(np.array(layer.y) <= 0, low / 10 if layer.shape is Shape.BARS else np.nan, layer.y)
        if panel.log_y
        else np.clip(layer.y, low - 1e4 * (high - low), high + 1e4 * (high - low))
    )
    return axes.plot(layer.x, y, **{"color": colour, "ls": "", **style})[0]
