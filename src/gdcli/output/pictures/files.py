"""A figure as PNG, SVG, PDF or an animated GIF, with Matplotlib."""

import logging
import math
import os
import textwrap
import warnings
from itertools import pairwise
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
_WIDTH, _CELL_WIDTH, _CELL_HEIGHT, _LINE = 8.6, 2.9, 2.9, 0.24  # inches
_LETTERS, _MOST_LINES = 10.3, 5  # to an inch; of one label
_MARGIN = 0.8  # of a panel's side: what its ticks and its neighbours leave for a label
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
        sheet = matplotlib.figure.Figure(dpi=90 if kind == "gif" else 150, layout="constrained")
        moving = _compose(sheet, figure)
        if kind == "gif":
            _animate(sheet, moving, file)
        else:
            sheet.savefig(file, format=kind)


def _compose(sheet: matplotlib.figure.Figure, figure: Figure) -> list[tuple[Layer, Artist]]:
    """Draw everything, and return the lines that change in an animation."""
    cells = figure.cells()
    columns = len(cells) if len(cells) < 4 else math.ceil(math.sqrt(len(cells)))
    rows, ratios = math.ceil(len(cells) / columns), [panel.height for panel in cells[0]]
    width = max(_WIDTH, _CELL_WIDTH * columns)
    height = 5.4 if len(ratios) == 1 else 4.2 + 1.1 * len(ratios)
    height = height if columns == 1 else _CELL_HEIGHT * rows + 1.4
    grid = sheet.subplots(rows * len(ratios), columns, squeeze=False, height_ratios=ratios * rows)
    stacks = grid.reshape(rows, len(ratios), columns).swapaxes(1, 2).reshape(-1, len(ratios))
    moving, handles = [], {}
    for place, (stack, cell) in enumerate(zip(stacks, cells, strict=False)):
        for axes, panel in zip(stack, cell, strict=True):
            _frame(axes, panel, (width / columns, height / rows * panel.height / sum(ratios)))
            if place % columns:
                axes.set_ylabel("")
                axes.tick_params(labelleft=False)
            for layer in panel.layers:
                handles[layer.label] = artist = _draw(axes, layer, panel)
                if len(layer.cycles):
                    moving.append((layer, artist))
        for upper, lower in pairwise(stack):
            if upper.get_xlabel() == lower.get_xlabel():
                upper.set_xlabel("")
                upper.tick_params(labelbottom=False)
        if place + columns < len(cells):
            stack[-1].set_xlabel("")
    for axes in stacks[len(cells) :].flat:
        axes.remove()
    _head(sheet, figure, width)
    keys = {layer.label: handles[layer.label] for layer in figure.legend()}
    sheet.set_size_inches(width, height + _LINE * max(_legend(sheet, keys, width) - 2, 0))
    return moving


def _head(sheet: matplotlib.figure.Figure, figure: Figure, width: float) -> None:
    """The caption stands over a single column, and under the title of a grid."""
    caption, is_grid = _wrapped(figure.caption, width), bool(figure.panels[0].title)
    title = "\n".join(filter(None, [_wrapped(figure.title, width), caption if is_grid else ""]))
    if title:
        sheet.suptitle(title, fontweight="bold", fontsize=14 if len(title) < 56 else 10)
    if not is_grid:
        sheet.axes[0].set_title(caption, fontsize=11, color="#555555")


def _legend(sheet: matplotlib.figure.Figure, keys: dict[str, Artist], width: float) -> int:
    """Returns how many lines it takes."""
    if not keys:
        return 0
    labels = [_wrapped(label, width - 1) for label in keys]
    longest = max(len(line) for label in labels for line in label.split("\n"))
    columns = max(1, min(len(labels), int(_LETTERS * width) // (longest + 7)))
    place: Any = "outside lower center"
    sheet.legend([*keys.values()], labels, loc=place, ncols=columns, frameon=False, fontsize=11)
    return math.ceil(sum(label.count("\n") + 1 for label in labels) / columns)


def _wrapped(text: str, inches: float) -> str:
    letters = max(int(_LETTERS * inches), 10)
    return textwrap.fill(printable(text), letters, max_lines=_MOST_LINES, placeholder="…")


def _frame(axes: Axes, panel: Panel, inches: tuple[float, float]) -> None:
    for axis, set_scale, log in (
        (axes.xaxis, axes.set_xscale, panel.log_x),
        (axes.yaxis, axes.set_yscale, panel.log_y),
    ):
        if log:
            set_scale("log")
            axis.set_major_formatter("{x:g}")
            low, high = panel.x_range if axis is axes.xaxis else panel.y_range
            axis.set_minor_formatter("{x:g}" if high < 10 * low else "")
    across, up = (_MARGIN * side for side in inches)
    axes.set(xlabel=_wrapped(panel.x_label, across), ylabel=_wrapped(panel.y_label, _MARGIN * up))
    axes.set_title(_wrapped(panel.title, across), fontsize=12)
    axes.set(xlim=panel.x_range, ylim=panel.y_range, aspect="equal" if panel.same_units else "auto")
    if panel.log_x and across < _WIDTH / 2:
        axes.locator_params(axis="x", numticks=5)
    if panel.zero_at:
        _mark_zero(axes, panel.zero_at)
    if max(map(abs, panel.x_range)) > 1e5 and not panel.log_x:
        axes.locator_params(axis="x", nbins=5)
    if panel.layers and panel.layers[0].shape is not Shape.CONTOURS:
        axes.grid(color="#eeeeee")
        axes.set_axisbelow(True)


def _mark_zero(axes: Axes, place: float) -> None:
    """A log axis has no 0, so it stands to the left of a break."""
    low, high = axes.get_xlim()
    gap = place * (high / place) ** 0.06
    major, minor = ([x for x in axes.get_xticks(minor=m) if gap < x <= high] for m in (False, True))
    axes.set_xticks([place, *major], ["0", *(f"{x:g}" for x in major)])
    axes.set_xticks(minor, minor=True)
    slashes: Any = {"ha": "center", "va": "center", "backgroundcolor": "white", "fontsize": 10}
    axes.text(gap, 0, "//", transform=axes.get_xaxis_transform(), **slashes)
    axes.set_xlim(low, high)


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
        alpha = 0.35 if layer.label and layer.series != NEUTRAL else 0.2  # where bands overlap
        return axes.fill_between(layer.x, *layer.y, color=colour, alpha=alpha, linewidth=0)
    count = len(layer.x)
    marker = _MARKERS[layer.marker]
    size = 8 if count == 1 else 5 if count < 100 else 3
    is_upright = count > 1 and layer.x[0] == layer.x[1]
    style: Any = {
        Shape.LINE: {"ls": "-", "lw": 1.6 if layer.series == NEUTRAL else 2.2},
        Shape.STEPS: {"ls": "-" if count > 1 else "", "lw": 1.3, "marker": marker, "ms": size},
        Shape.BARS: {"ls": "-", "lw": 1.1, "marker": "_" if is_upright else "|", "ms": 6},
        Shape.DOTS: {
            "marker": marker if layer.is_marked else "o",
            "mew": 0,
            "ms": 5.5 if count < 200 else 3,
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
