"""A figure in braille dots, with plotille, sized to the window."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from plotille import Canvas
from rich.text import Text
lazy from contourpy import contour_generator

from gdcli.output.page import Page
from gdcli.output.pictures.figure import (
    COLOURS,
    NEUTRAL,
    Figure,
    Layer,
    Numbers,
    Panel,
    Range,
    Shape,
)
from gdcli.output.plain import printable
from gdcli.problem.space import Array

_MARKERS = "ox+*#%"  # so that runs can be told apart without colour
_SYMBOLS = {Shape.START: "S", Shape.END: "E", Shape.MINIMUM: "m"}
_LINES = Shape.LINE, Shape.BARS, Shape.BAND, Shape.CONTOURS, Shape.BORDER
_LEVELS = {Shape.CONTOURS: (1, 3.5, 6.5, 9.5, 12.5), Shape.BORDER: (0,), Shape.CLASS: ()}
_STIPPLE = 8  # grid lines between the dots that fill a region
_MOST_MARKED = 80  # points; more are drawn as fine dots
_ZERO_ROOM = 0.06  # of a log axis, beside a 0 that stands on it
_BLANK = "\u2800"


def draw(figure: Figure, to_stderr: bool) -> None:
    page = Page(stderr=to_stderr)
    console = page.console
    plain = console.options.ascii_only
    rule, tick = "|+" if plain else "│┤"
    together = 1 + sum(panel.is_beside for panel in figure.panels)  # they share one screen
    rows = (console.height - 4) // together - 3 * len(figure.cells()[0])
    rows = min(max(rows, 12), console.width // 3, 44)
    total = sum(panel.height for panel in figure.cells()[0])
    heights = [max(round(rows * panel.height / total), 4) for panel in figure.panels]
    ticks = [
        _ticks(p.y_range, p.log_y, max(h // 2.5, 2))
        for p, h in zip(figure.panels, heights, strict=True)
    ]
    margin = max((len(label) for marks in ticks for _, label in marks), default=0)
    page.say()
    for index, panel in enumerate(figure.panels):
        width = max(min(console.width, 160) - margin - 3, 10)
        labels = {
            min(int(share * heights[index]), heights[index] - 1): text
            for share, text in ticks[index]
        }
        page.say(label=printable(": ".join(filter(None, [panel.title, panel.y_label]))))
        with np.errstate(all="ignore"):
            lines = _lines(panel, width, heights[index], plain)
        for row, line in zip(reversed(range(heights[index])), lines, strict=True):
            edge = tick if row in labels else rule
            line = Text(f"{labels.get(row, ''):>{margin}} {edge}") + line
            line.rstrip()
            console.print(line, soft_wrap=True)
        following = figure.panels[index + 1 : index + 2]
        if not following or following[0].title or following[0].x_label != panel.x_label:
            for text in _axis(panel, width, plain):
                page.verbatim((" " * (margin + 1) + text).rstrip())
    keys = [
        Text.assemble((_key(layer, plain), _style(layer)), " ", printable(layer.label))
        for layer in figure.legend()
    ]
    page.flow(keys)


def _lines(panel: Panel, width: int, height: int, plain: bool) -> list[Text]:
    """Each layer has a canvas of its own, and covers the ones before it. Markers cover dots.

    Paths that run through the same cells take turns, so that none is hidden.
    """
    dots: dict[tuple[int, int], list[tuple[str, str]]] = {}
    markers: dict[tuple[int, int], list[tuple[str, str]]] = {}
    has_path: set[tuple[bool, int, int]] = set()
    for layer in panel.layers:
        canvas = Canvas(width, height, 0, 0, 2 * width, 4 * height)
        for x, y in _strokes(layer):
            across = _shares(x, panel.x_range, panel.log_x) * (2 * width - 1)
            _stroke(
                canvas, layer, across, _shares(y, panel.y_range, panel.log_y) * (4 * height - 1)
            )
        for row, line in enumerate(canvas.plot("\n").split("\n")):
            for column, character in enumerate(line):
                if character == _BLANK:
                    continue
                is_marker = character.isascii()
                ink = character if is_marker or not plain else _ink(layer), _style(layer)
                kind, key = markers if is_marker else dots, (is_marker, row, column)
                is_shared = layer.shape is Shape.STEPS and key in has_path
                kind[row, column] = [*kind[row, column], ink] if is_shared else [ink]
                if layer.shape is Shape.STEPS:
                    has_path.add(key)
    cells = {(r, c): inks[(r + c) % len(inks)] for (r, c), inks in (dots | markers).items()}
    return [Text.assemble(*(cells.get((r, c), " ") for c in range(width))) for r in range(height)]


def _strokes(layer: Layer) -> Iterator[tuple[Numbers, Numbers]]:
    if layer.shape in _LEVELS:
        contours = contour_generator(
            layer.x[::2], layer.y[::2], layer.heights[::2, ::2], line_type="Separate"
        )
        for level in _LEVELS[layer.shape]:
            for line in contours.lines(level):
                x, y = np.transpose(np.asarray(line))
                yield x, y
    elif layer.shape is Shape.REGION:
        assert layer.heights is not None
        across, up = np.meshgrid(layer.x[::_STIPPLE], layer.y[:: 2 * _STIPPLE])
        inside = layer.heights[:: 2 * _STIPPLE, ::_STIPPLE] <= 0
        yield across[inside], up[inside]
    else:
        yield from ((layer.x, y) for y in np.atleast_2d(layer.y))


def _stroke(canvas: Canvas, layer: Layer, x: Array, y: Array) -> None:
    points = list(zip(x.tolist(), y.tolist(), strict=True))
    if layer.shape in (*_LINES, Shape.STEPS):
        for start, end in pairwise(points):
            if segment := _clipped(start, end, (canvas.xmax, canvas.ymax)):
                canvas.line(*segment)
    if layer.shape not in _LINES:
        crowded = _is_crowded(layer)
        crowded = crowded or layer.shape is Shape.REGION
        marker, last = None if crowded else _key(layer, True), (-9.0, -9.0)
        for point in points:
            # Markers closer than this would hide the line that joins them.
            is_apart = layer.shape is not Shape.STEPS or math.dist(point, last) > 4
            if abs(point[0]) + abs(point[1]) < 1e6 and is_apart:
                canvas.point(*point, marker=marker)
                last = point


def _clipped(start: Range, end: Range, size: Range) -> list[float] | None:
    """The part of a segment that is on the canvas (Liang and Barsky)."""
    first, last = 0.0, 1.0
    for a, b, limit in zip(start, end, size, strict=True):
        if not math.isfinite(a - b) or max(a, b) < 0 or min(a, b) > limit:
            return None
        if a != b:
            enters, leaves = sorted((-a / (b - a), (limit - a) / (b - a)))
            first, last = max(first, enters), min(last, leaves)
    ends = [
        min(max(a + t * (b - a), -1), limit)
        for t in (first, last)
        for a, b, limit in zip(start, end, size, strict=True)
    ]
    return ends if first <= last else None


def _shares(values: Numbers | float, span: Range, log: bool) -> Array:
    """How far along the range each value lies, from 0 to 1."""
    low, high = np.log10(span) if log else span
    places = np.log10(values) if log else np.asarray(values)
    return np.asarray((places - low) / (high - low))


def _ticks(span: Range, log: bool, most: float) -> list[tuple[float, str]]:
    """Round values in a range, each as its share of the way and its label."""
    decades = log and span[1] > 30 * span[0]
    low, high = map(math.log10, span) if decades else span
    unit = 10.0 ** math.floor(math.log10((high - low) / most))
    steps = (unit * size for size in (1, 2, 5, 10, 20) if not decades or unit * size >= 1)
    step = next((step for step in steps if (high - low) / step <= most + 0.9), 1.0)
    values = [k * step for k in range(math.ceil(low / step), math.floor(high / step) + 1)]
    digits = max(math.ceil(math.log10(max(abs(low), abs(high)) / step)) + 1, 5)
    values = [10.0**value for value in values] if decades else values
    return [(float(_shares(value, span, log)), f"{value:.{digits}g}") for value in values]


def _axis(panel: Panel, width: int, plain: bool) -> list[str]:
    corner, rule, tick = "+-+" if plain else "└─┬"
    line, labels = [rule] * width, ""
    ticks = _ticks(panel.x_range, panel.log_x, max(width // 10, 2))
    if panel.zero_at:
        zero = float(_shares(panel.zero_at, panel.x_range, True))
        ticks = [(zero, "0"), *(each for each in ticks if each[0] > zero + _ZERO_ROOM)]
    named = [(float(_shares(i, panel.x_range, False)), n) for i, n in enumerate(panel.x_names)]
    for share, label in named or ticks:
        column = min(int(share * width), width - 1)
        start = min(max(column + 1 - len(label) // 2, 0), width + 1 - len(label))
        if start > len(labels) or not labels:
            line[column], labels = tick, labels.ljust(start) + label
    return [corner + "".join(line), labels, printable(panel.x_label).center(width)]


def _is_crowded(layer: Layer) -> bool:
    """Dots that are told apart by their markers keep them."""
    return layer.shape is Shape.DOTS and len(layer.x) > _MOST_MARKED and not layer.is_marked


def _key(layer: Layer, plain: bool) -> str:
    if layer.shape in _SYMBOLS:
        return _SYMBOLS[layer.shape]
    if layer.shape is Shape.STEPS:
        return _MARKERS[layer.marker]
    if layer.shape is Shape.DOTS and not _is_crowded(layer):
        return _MARKERS[layer.marker] if layer.is_marked else "o"
    keys = {Shape.BAND: "⣉⣉", Shape.DOTS: "⢕", Shape.BARS: "⡇", Shape.REGION: "⠂⠂"}
    return _ink(layer) if plain else keys.get(layer.shape, "⠒⠒")


def _ink(layer: Layer) -> str:
    """What stands in for dots where the terminal has no braille."""
    return "." if layer.series == NEUTRAL else "-" if layer.series == 0 else ":"


def _style(layer: Layer) -> str:
    if layer.series == NEUTRAL:
        return "bold reverse" if layer.shape in _SYMBOLS else "dim"
    return COLOURS[layer.series % len(COLOURS)]
