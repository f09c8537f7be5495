"""A figure as PNG, SVG, PDF or an animated GIF, with Matplotlib."""

import logging
import os
import warnings
from typing import IO, Any

import numpy as np
lazy import matplotlib.figure
lazy import matplotlib.style
lazy from matplotlib.artist import Artist
lazy from matplotlib.axes import Axes
lazy from matplotlib.backends.backend_agg import FigureCanvasAgg
lazy from PIL import Image

from gdcli.output.pictures.figure import COLOURS, NEUTRAL, Figure, Layer, Panel, Shape
from gdcli.output.plain import printable
from gdcli.problem.errors import InputError

FORMATS = ("png", "svg", "pdf", "gif")
_MARKERS = "os^Dv<"  # so that runs can be told apart without colour
_INK = "#222222"
_FRAMES = 64
_STYLE: Any = {
    "font.size": 12,
    "text.parse_math": False,  # users' text stays text
    "axes.formatter.use_mathtext": False,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 10),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "svg.hashsalt": "gdcli",
}
_MARKS = {
    Shape.START: {"marker": "o", "ms": 13, "mfc": "none", "mew": 2, "color": _INK},
    Shape.END: {"marker": "*", "ms": 17, "mfc": "#F0E442", "mew": 1, "color": _INK},
    Shape.MINIMUM: {"marker": "v", "ms": 9, "mec": "white"},
}


def format_of(path: str) -> str:
    kind = os.path.splitext(path)[1][1:].lower()
    if kind not in FORMATS:
        raise InputError(f"--save-plot needs a name that ends in .png, .svg, .pdf or .gif: {path}")
    return kind


def save(figure: Figure, file: IO[bytes], kind: str) -> None:
    logging.getLogger("matplotlib").setLevel(logging.ERROR)  # notices about its font cache
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings(action="ignore"):
        height = 5.4 if len(figure.panels) == 1 else 4.2 + 1.1 * len(figure.panels)
        sheet = matplotlib.figure.Figure(
            (8.6, height), dpi=90 if kind == "gif" else 150, layout="constrained"
        )
        moving = _compose(sheet, figure)
        if kind == "gif":
            _animate(sheet, moving, file)
        else:
            sheet.savefig(file, format=kind)


def _compose(sheet: matplotlib.figure.Figure, figure: Figure) -> list[tuple[Layer, Artist]]:
    """Draw everything, and return the lines that change in an animation."""
    ratios = [panel.height for panel in figure.panels]
    grid = sheet.subplots(len(ratios), squeeze=False, height_ratios=ratios)[:, 0]
    sheet.suptitle(figure.title, fontweight="bold", fontsize=14 if len(figure.title) < 56 else 10)
    grid[0].set_title(figure.caption, fontsize=11, color="#555555")
    moving, handles = [], {}
    for index, (axes, panel) in enumerate(zip(grid, figure.panels, strict=True)):
        _frame(axes, panel)
        if any(other.x_label == panel.x_label for other in figure.panels[index + 1 : index + 2]):
            axes.set_xlabel("")
            axes.tick_params(labelbottom=False)
        for layer in panel.layers:
            handles[layer.label] = artist = _draw(axes, layer, panel)
            if len(layer.cycles):
                moving.append((layer, artist))
    if labels := [layer.label for layer in figure.legend()]:
        columns = max(1, min(len(labels), 88 // (max(map(len, labels)) + 7)))
        keys = [handles[label] for label in labels]
        sheet.legend(
            keys, labels, loc="outside lower center", ncols=columns, frameon=False, fontsize=11
        )
    return moving


def _frame(axes: Axes, panel: Panel) -> None:
    for axis, set_scale, log in (
        (axes.xaxis, axes.set_xscale, panel.log_x),
        (axes.yaxis, axes.set_yscale, panel.log_y),
    ):
        if log:
            set_scale("log")
            axis.set_major_formatter("{x:g}")
            low, high = panel.x_range if axis is axes.xaxis else panel.y_range
            axis.set_minor_formatter("{x:g}" if high < 10 * low else "")
    axes.set(xlabel=printable(panel.x_label), ylabel=printable(panel.y_label))
    axes.set(xlim=panel.x_range, ylim=panel.y_range, aspect="equal" if panel.same_units else "auto")
    if max(map(abs, panel.x_range)) > 1e5 and not panel.log_x:
        axes.locator_params(axis="x", nbins=5)
    if panel.layers and panel.layers[0].shape is not Shape.CONTOURS:
        axes.grid(color="#eeeeee")
        axes.set_axisbelow(True)


def _draw(axes: Axes, layer: Layer, panel: Panel) -> Artist:
    colour = "#555555" if layer.series == NEUTRAL else COLOURS[layer.series % len(COLOURS)]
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
    if layer.shape is Shape.BAND:
        return axes.fill_between(layer.x, *layer.y, color=colour, alpha=0.35, linewidth=0)
    count = len(layer.x)
    marker = _MARKERS[layer.series % len(_MARKERS)]
    size = 8 if count == 1 else 5 if count < 100 else 3
    style: Any = {
        Shape.LINE: {"ls": "-", "lw": 1.6 if layer.series == NEUTRAL else 2.2},
        Shape.STEPS: {"ls": "-" if count > 1 else "", "lw": 1.3, "marker": marker, "ms": size},
        Shape.DOTS: {
            "marker": "o",
            "mew": 0,
            "ms": 5.5 if count < 200 else 3,
            "alpha": 0.9 if count < 1000 else 0.4,
        },
        **_MARKS,
    }[layer.shape]
    # The renderer cannot place a point that is very far off the page.
    low, high = panel.y_range
    y = (
        np.where(np.array(layer.y) > 0, layer.y, np.nan)
        if panel.log_y
        else np.clip(layer.y, low - 1e4 * (high - low), high + 1e4 * (high - low))
    )
    return axes.plot(layer.x, y, **{"color": colour, "ls": "", **style})[0]


def _animate(
    sheet: matplotlib.figure.Figure, moving: list[tuple[Layer, Artist]], file: IO[bytes]
) -> None:
    """The first steps one by one, then ever more at a time, over a background drawn once."""
    canvas: Any = FigureCanvasAgg(sheet)
    for _, line in moving:
        line.set_visible(False)
    canvas.draw()
    background = canvas.copy_from_bbox(sheet.bbox)
    cycles = np.unique(np.concatenate([[-1], *(layer.cycles for layer, _ in moving)]))
    frames = []
    for index in np.unique(np.geomspace(1, len(cycles), _FRAMES).round().astype(int)) - 1:
        canvas.restore_region(background)
        for layer, line in moving:
            line.set(visible=True, data=layer.at(cycles[index]))
            sheet.draw_artist(line)
        frames.append(Image.fromarray(np.array(canvas.buffer_rgba())[..., :3]))
    palette = frames[-1].quantize(128, Image.Quantize.FASTOCTREE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [max(500 - 40 * index, 100) for index in range(len(rest))] + [2_000]
    first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
