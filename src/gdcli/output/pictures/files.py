"""A figure as PNG, SVG, PDF or an animated GIF, with Matplotlib."""

import logging
import math
import os
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from typing import IO, Any

lazy import matplotlib.figure
lazy import matplotlib.style
lazy from matplotlib.artist import Artist
lazy from matplotlib.axes import Axes

from gdcli.output.pictures.artists import Moving, draw
from gdcli.output.pictures.figure import Figure, Panel, Shape
from gdcli.output.plain import printable
from gdcli.problem.errors import InputError
lazy from gdcli.output.pictures.animation import animate

FORMATS = ("png", "svg", "pdf", "gif")
_WIDTH, _CELL_WIDTH, _CELL_HEIGHT, _LINE = 8.6, 2.9, 2.9, 0.24  # inches
_ROW_WIDTH, _HEIGHT = 11.0, 5.4  # of panels side by side; of one that is alone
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


def format_of(path: str) -> str:
    kind = os.path.splitext(path)[1][1:].lower()
    if kind not in FORMATS:
        raise InputError(f"--save-plot needs a name that ends in .png, .svg, .pdf or .gif: {path}")
    return kind


def save(figure: Figure, file: IO[bytes], kind: str) -> None:
    with _styled():
        sheet, moving = _compose(figure, dpi=90 if kind == "gif" else 150)
        if kind == "gif":
            animate(sheet, figure, moving, file)
        else:
            sheet.savefig(file, format=kind)


def sheet_of(figure: Figure) -> matplotlib.figure.Figure:
    with _styled():
        sheet, _ = _compose(figure, dpi=100)
        sheet.draw_without_rendering()  # which makes the ticks, while the style holds
    return sheet


@contextmanager
def _styled() -> Iterator[None]:
    logging.getLogger("matplotlib").setLevel(logging.ERROR)  # notices about its font cache
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings(action="ignore"):
        yield


def _compose(figure: Figure, dpi: int) -> tuple[matplotlib.figure.Figure, list[Moving]]:
    """Draw everything, and also return what changes in an animation."""
    sheet = matplotlib.figure.Figure(dpi=dpi, layout="constrained")
    is_row = any(panel.is_beside for panel in figure.panels)
    layout = _gallery if figure.panels[-1].is_small else _row if is_row else _grid
    placed, width, height = layout(sheet, figure)
    moving, handles = [], {}
    for axes, panel in zip(placed, figure.panels, strict=True):
        for layer in panel.layers:
            handles[layer.label] = artist = draw(axes, layer, panel)
            if len(layer.cycles):
                moving.append(Moving(axes, panel, layer, artist))
    _head(sheet, figure, width, is_row or bool(figure.panels[0].title))
    keys = {layer.label: handles[layer.label] for layer in figure.legend()}
    sheet.set_size_inches(width, height + _LINE * max(_legend(sheet, keys, width) - 2, 0))
    return sheet, moving


def _row(sheet: matplotlib.figure.Figure, figure: Figure) -> tuple[list[Axes], float, float]:
    """Each panel's axes, and the width and height that they need."""
    placed = list(sheet.subplots(1, len(figure.panels)))
    for axes, panel in zip(placed, figure.panels, strict=True):
        _frame(axes, panel, (_ROW_WIDTH / len(placed), _HEIGHT))
        if not panel.log_x:
            axes.locator_params(axis="x", nbins=6)
    return placed, _ROW_WIDTH, _HEIGHT


def _gallery(sheet: matplotlib.figure.Figure, figure: Figure) -> tuple[list[Axes], float, float]:
    """One wide panel over rows of small ones, which share their scale."""
    first, *rest = figure.panels
    columns = min(len(rest), round(_WIDTH / _CELL_WIDTH))
    rows = math.ceil(len(rest) / columns)
    cells = sheet.add_gridspec(1 + rows, columns, height_ratios=[1, *[rest[0].height] * rows])
    placed = [sheet.add_subplot(cells[0, :])]
    _frame(placed[0], first, (_WIDTH, _CELL_HEIGHT))
    for index, panel in enumerate(rest):
        placed.append(axes := sheet.add_subplot(cells[columns + index]))
        _frame(axes, panel, (_WIDTH / columns, _CELL_HEIGHT))
        if index % columns:
            axes.set_ylabel("")
            axes.tick_params(which="both", labelleft=False)
    return placed, _WIDTH, _CELL_HEIGHT * (1.4 + rest[0].height * rows)


def _grid(sheet: matplotlib.figure.Figure, figure: Figure) -> tuple[list[Axes], float, float]:
    cells = figure.cells()
    columns = len(cells) if len(cells) < 4 else math.ceil(math.sqrt(len(cells)))
    rows, ratios = math.ceil(len(cells) / columns), [panel.height for panel in cells[0]]
    width = max(_WIDTH, _CELL_WIDTH * columns)
    height = _HEIGHT if len(ratios) == 1 else 4.2 + 1.1 * len(ratios)
    height = height if columns == 1 else _CELL_HEIGHT * rows + 1.4
    grid = sheet.subplots(rows * len(ratios), columns, squeeze=False, height_ratios=ratios * rows)
    stacks = grid.reshape(rows, len(ratios), columns).swapaxes(1, 2).reshape(-1, len(ratios))
    for place, (stack, cell) in enumerate(zip(stacks, cells, strict=False)):
        for axes, panel in zip(stack, cell, strict=True):
            _frame(axes, panel, (width / columns, height / rows * panel.height / sum(ratios)))
            if place % columns:
                axes.set_ylabel("")
                axes.tick_params(labelleft=False)
        for upper, lower in pairwise(stack):
            if upper.get_xlabel() == lower.get_xlabel():
                upper.set_xlabel("")
                upper.tick_params(labelbottom=False)
        if place + columns < len(cells):
            stack[-1].set_xlabel("")
    for axes in stacks[len(cells) :].flat:
        axes.remove()
    return list(stacks[: len(cells)].flat), width, height


def _head(sheet: matplotlib.figure.Figure, figure: Figure, width: float, is_grid: bool) -> None:
    """The caption stands over a single column, and under the title of a grid."""
    title, caption = _wrapped(figure.title, width), _wrapped(figure.caption, width)
    small: Any = {"fontsize": 11, "color": "#555555"}
    room = "\n " * (caption.count("\n") + 1) if caption and is_grid else ""
    if title or room:
        size = 14 if len(title) < 56 else 11
        head = sheet.suptitle(title + room, fontweight="bold", fontsize=size)
    if room:
        place: Any = {"xycoords": head, "ha": "center", "va": "bottom", "in_layout": False}
        sheet.axes[0].annotate(caption, (0.5, 0), **place, **small)
    elif not is_grid:
        sheet.axes[0].set_title(caption, **small)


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
            axis.set_minor_formatter(partial(_minor_label, high / low))
    across, up = (_MARGIN * side for side in inches)
    axes.set(xlabel=_wrapped(panel.x_label, across), ylabel=_wrapped(panel.y_label, _MARGIN * up))
    axes.set_title(_wrapped(panel.title, across), fontsize=12)
    axes.set(xlim=panel.x_range, ylim=panel.y_range, aspect="equal" if panel.same_units else "auto")
    if panel.log_x and across < _WIDTH / 2:
        axes.locator_params(axis="x", numticks=5)
    if panel.zero_at:
        _mark_zero(axes, panel.zero_at)
    if names := panel.x_names:
        is_tight = len("  ".join(names)) > _LETTERS * across
        tilt: Any = {"rotation": 45, "ha": "right"} if is_tight else {}
        axes.set_xticks(range(len(names)), names, **tilt)
    if max(map(abs, panel.x_range)) > 1e5 and not panel.log_x:
        axes.locator_params(axis="x", nbins=5)
    if panel.layers and panel.layers[0].shape not in (Shape.CONTOURS, Shape.CLASS):
        axes.grid(color="#eeeeee")
        axes.set_axisbelow(True)


def _minor_label(ratio: float, value: float, place: int | None) -> str:
    """On a log axis that spans `ratio`: as many as make up for too few decades."""
    is_round = f"{value:e}"[0] in "25"
    return f"{value:g}" if ratio < 5 or (is_round and ratio < 100) else ""


def _mark_zero(axes: Axes, place: float) -> None:
    """A log axis has no 0, so it stands to the left of a break."""
    low, high = axes.get_xlim()
    gap = place * (high / place) ** 0.06
    major, minor = ([x for x in axes.get_xticks(minor=m) if gap < x <= high] for m in (False, True))
    axes.set_xticks([place, *major], ["0", *(f"{x:g}" for x in major)])
    axes.set_xticks(minor, minor=True)
    slashes: Any = {"ha": "center", "va": "center", "fontsize": 10}
    cover = {"color": "white", "boxstyle": "square, pad=0.05"}
    axes.text(gap, 0, "//", bbox=cover, transform=axes.get_xaxis_transform(), **slashes)
    axes.set_xlim(low, high)
