"""Functions of one or two variables, with the steps taken on them."""

import math
from typing import Any

import numpy as np

from gdcli.output.pictures.figure import Layer, Panel, Range, Shape, extent, within, without_poles
from gdcli.output.pictures.paths import path_layers
from gdcli.output.pictures.style import OPEN, Style
from gdcli.output.pictures.tracks import Track, sketched, tracks
from gdcli.output.tables import brief
from gdcli.problem.objective import Vectorized
from gdcli.problem.problem import Problem
from gdcli.problem.space import Array, Flags, listed
from gdcli.results.derivation import Derivation
from gdcli.results.result import Result
lazy from gdcli.output.pictures.feasible import feasible_set, feasible_stretch

_SAMPLES, _GRID, _LEVELS = 801, 161, 14
_COARSEST, _AFFORDABLE = 41, 300_000  # of a grid that is worked out point by point; microseconds
ASPECT = 1.7  # of a contour map
_MOST_PANELS = 4


def curve(result: Result, value_name: str, style: Style) -> Panel:
    problem, paths = result.problem, tracks(result)
    x_range = within(_view(result, paths)[0], style.xlim)
    x = np.linspace(*x_range, _SAMPLES)
    y = _values(problem, x[None])
    heights = [_values(problem, path.points.T) for path in paths]
    for height in heights:  # a step out of the domain is drawn level
        height[-1] = height[-2] if len(height) > 1 and np.isnan(height[-1]) else height[-1]
    seen = [
        height[: path.in_view][_is_inside(path.points[: path.in_view, 0], x_range)]
        for path, height in zip(paths, heights, strict=True)
    ]
    seen += [np.array([minimum["value"] for minimum in result.minima or ()])]
    y_range = within(_height(y, np.concatenate(seen), whole=_is_search(result)), style.ylim)
    layers = [Layer(Shape.LINE, x, without_poles(y, y_range))]
    if problem.constraints:
        layers[:0] = feasible_stretch(problem, x, y_range)
    places = [np.column_stack([p.points, h]) for p, h in zip(paths, heights, strict=True)]
    layers += path_layers(paths, places, [x_range, y_range])
    layers += _minima(result, lambda minimum: (*minimum["solution"].values(), minimum["value"]))
    return Panel(problem.names[0], value_name, layers, x_range, y_range)


def contours(result: Result, style: Style, aspect: float = ASPECT) -> Panel:
    problem, paths = result.problem, tracks(result)
    ranges = _view(result, paths)
    widths = [high - low for low, high in ranges]
    same_units = 1 / 8 < widths[0] / widths[1] < 8 * aspect and not _is_search(result)
    if same_units:
        half = max(widths[0] / aspect, widths[1]) / 2
        middles = [sum(pair) / 2 for pair in ranges]
        ranges = [(m - h, m + h) for m, h in zip(middles, (aspect * half, half), strict=True)]
    if (style.xlim, style.ylim) != (OPEN, OPEN):
        ranges, same_units = [within(ranges[0], style.xlim), within(ranges[1], style.ylim)], False
    x, y = (np.linspace(*pair, _grid_size(problem)) for pair in ranges)
    grid = np.array(np.meshgrid(x, y)).reshape(2, -1)
    losses = _values(problem, grid) / problem.factor
    if problem.box:
        losses[np.any(problem.box.clip(grid.T) != grid.T, axis=1)] = np.nan
    layers = [Layer(Shape.CONTOURS, x, y, heights=_ranked(losses).reshape(len(y), len(x)))]
    if problem.constraints:
        layers += feasible_set(problem, ranges)
    layers += path_layers(paths, [path.points for path in paths], ranges)
    layers += _minima(result, lambda minimum: tuple(minimum["solution"].values()))
    return Panel(
        problem.names[0], problem.names[1], layers, ranges[0], ranges[1], same_units=same_units
    )


def tangents(result: Derivation, style: Style) -> list[Panel]:
    """For several variables, a slice through the first point along each."""
    problem, names = result.problem, result.problem.names
    points = result.points if len(names) == 1 else result.points[:1]
    origin = np.array(list(points[0]["at"].values()) if points else [0.0] * len(names))
    panels = []
    for index, name in enumerate(names[:_MOST_PANELS]):
        places = [point["at"][name] for point in points]
        x_range = extent(places, pad=0.25) if len(set(places)) > 1 else _around(origin[index])
        x_range = within(x_range, style.xlim if index == 0 else OPEN)
        x = np.linspace(*x_range, _SAMPLES)
        y = _values(problem, np.where(np.arange(len(names))[:, None] == index, x, origin[:, None]))
        y_range = _height(y, np.array([point["value"] for point in points]), whole=True)
        y_range = within(y_range, style.ylim)
        layers = [Layer(Shape.LINE, x, without_poles(y, y_range))]
        reach = np.array([-1, 1]) * (x_range[1] - x_range[0]) / (8 if len(points) < 4 else 14)
        for series, (place, point) in enumerate(zip(places, points, strict=True)):
            slope, when = point["gradient"][name], np.full(2, series)
            label = f"{name} = {brief(place)}: slope {brief(slope, 4)}" * (series < 12)
            layers.append(
                Layer(Shape.LINE, place + reach, point["value"] + slope * reach, series, "", when)
            )
            layers.append(Layer(Shape.STEPS, [place], [point["value"]], series, label, when[:1]))
        panels.append(Panel(name, "f", layers, x_range, y_range))
    return panels


def _values(problem: Problem, points: np.ndarray) -> np.ndarray:
    if isinstance(problem.objective, Vectorized):
        values = problem.objective.values(points)
    else:
        values = np.array([*map(sketched(problem).value, points.T)])
    return np.where(np.isfinite(values), problem.factor * values, np.nan)


def _grid_size(problem: Problem) -> int:
    if isinstance(problem.objective, Vectorized):
        return _GRID
    return int(np.clip(math.sqrt(_AFFORDABLE / sketched(problem).cost), _COARSEST, _GRID))


def _is_inside(values: Array, span: Range) -> Flags:
    return (span[0] <= values) & (values <= span[1])


def _is_search(result: Result) -> bool:
    return bool(result.minima) and len(result.minima or ()) > 1


def _around(place: float, at_zero: float = 0.0) -> Range:
    reach = 1.5 * abs(place) or at_zero or 3.0
    return place - reach, place + reach


def _view(result: Result, paths: list[Track]) -> list[Range]:
    """The steps and the minima, with as much beyond the end as shows that it is a valley."""
    points = np.vstack([path.points[: path.in_view] for path in paths])
    minima = [list(minimum["solution"].values()) for minimum in result.minima or ()]
    end = np.array(list(result.solution.values()))
    beyond = end + (end - points[0]) * (0.55 if len(end) == 1 else 0.15)
    if result.constraints:  # as much again around the end, where the constraints bind
        points = np.vstack([points, *(end + side * np.ptp(points, axis=0) / 2 for side in (1, -1))])
    points = np.vstack([points, *minima, *[beyond] * result.converged])
    box = result.problem.box
    ranges, widest = [], np.ptp(points, axis=0).max()
    for index, column in enumerate(points.T):
        if np.ptp(column) > 1e-9 * abs(column).max():
            low, high = extent(column, pad=0.15)
        else:
            low, high = _around(column[0], 1.5 * widest)
        if box:
            lower, upper = listed(box.lower)[index], listed(box.upper)[index]
            whole = upper - lower < 10 * (high - low) or (
                _is_search(result) and upper - lower < np.inf
            )
            low, high = (lower, upper) if whole else (max(low, lower), min(high, upper))
            low, high = extent([low, high], pad=0.02)
        ranges.append((low, high))
    return ranges


def _height(y: np.ndarray, seen: np.ndarray, whole: bool) -> Range:
    """All that was `seen`, and the curve around it, short of any pole."""
    y, seen = y[np.isfinite(y)], seen[np.isfinite(seen)]
    if not len(y):
        return extent(seen)
    low, middle, high = np.quantile(y, [0.04, 0.5, 0.96])
    reach = 8 * min(middle - low, high - middle) or np.inf  # a wall may be very much higher
    low, high = max(low, middle - reach), min(high, middle + reach)
    if not whole and len(seen) and (drop := np.ptp(seen)) > 1e-3 * (high - low):
        low, high = seen.min() - drop, seen.max() + drop / 2
    else:
        low, high = low - (high - low) / 2, high + (high - low) / 2
    return extent(seen, y.clip(low, high), pad=0.07)


def _ranked(losses: np.ndarray) -> np.ndarray:
    """Heights by rank, so that contours are evenly spread however steep the function is."""
    finite = losses[np.isfinite(losses)]
    if not len(finite):
        return losses
    levels = np.unique(np.quantile(finite, np.linspace(0, 1, _LEVELS + 1) ** 2))
    ranks = np.interp(losses, levels, np.linspace(0, _LEVELS, len(levels)))
    return np.asarray(np.where(np.isnan(losses), np.nan, ranks))


def _minima(result: Result, place: Any) -> list[Layer]:
    if not _is_search(result):
        return []
    x, y = zip(*map(place, (result.minima or [])[1:]), strict=True)
    return [Layer(Shape.MINIMUM, x, y, 1, "other minima")]
