"""Where the constraints hold, to draw under the path."""

from collections.abc import Sequence

import numpy as np
from contourpy import LineType, contour_generator

from gdcli.output.pictures.figure import Layer, Range, Shape
from gdcli.problem.problem import Problem
from gdcli.problem.space import Array, vector

_GRID = 321
_COLOUR = 2  # green, which the first two paths do not use
_MOST_DRAWN = 40  # rows whose edges are drawn; the shading heeds all
_POLE = 100  # times the steepness that a tenth of the picture exceeds
_CHUNK = 2_000_000  # values at a time


def feasible_set(problem: Problem, ranges: Sequence[Range]) -> list[Layer]:
    """The region that the inequalities leave, and the line of each row."""
    assert problem.constraints is not None
    x, y = (np.linspace(*pair, _GRID) for pair in ranges)
    is_equality = problem.constraints.is_equality
    excess, rows = _excess(problem, np.array(np.meshgrid(x, y)).reshape(2, -1).T)
    layers = []
    if not is_equality.all() and (excess < 0).any():
        label = "inequalities hold" if is_equality.any() else "feasible"
        layers.append(Layer(Shape.REGION, x, y, _COLOUR, label, heights=excess.reshape(-1, _GRID)))
    for values in rows.T:
        across, up = _zero_line(x, y, values.reshape(-1, _GRID)).T
        if len(across):
            layers.append(Layer(Shape.LINE, across, up, _COLOUR, "constraint"))
    return layers


def feasible_stretch(problem: Problem, x: Array, heights: Range) -> list[Layer]:
    """In one variable, a band over the values that are allowed."""
    assert problem.constraints is not None
    inside = _excess(problem, x[:, None])[0] <= 0
    if problem.constraints.is_equality.any() or not inside.any():
        return []
    edges = np.where(inside, np.array(heights)[:, None], np.nan)
    return [Layer(Shape.BAND, x, edges, _COLOUR, "feasible")]


def _excess(problem: Problem, points: Array) -> tuple[Array, Array]:
    """How far each point is outside the inequalities, and the values of the first rows."""
    constraints = problem.constraints
    assert constraints is not None
    worst, first = [], []
    for part in np.array_split(points, 1 + len(points) * len(constraints.signs) // _CHUNK):
        rows = constraints.values(part)
        worst.append(np.nan_to_num(rows[:, ~constraints.is_equality], nan=1).max(1, initial=-1))
        first.append(rows[:, :_MOST_DRAWN].copy())
    excess = np.concatenate(worst)
    if problem.box:
        lower, upper = map(vector, problem.box)
        excess = np.maximum(excess, np.maximum(lower - points, points - upper).max(axis=1))
    return excess, np.concatenate(first)


def _zero_line(x: Array, y: Array, values: Array) -> Array:
    """Its pieces, parted by NaN. A change of sign across a pole is left out."""
    slopes = np.nan_to_num(abs(np.array(np.gradient(values))).max(axis=0))
    is_pole = slopes > _POLE * np.quantile(slopes[slopes > 0] if slopes.any() else slopes, 0.9)
    lines = contour_generator(
        x, y, np.where(is_pole, np.nan, values), line_type=LineType.ChunkCombinedNan
    )
    (points,) = lines.lines(0)[0]
    return np.zeros((0, 2)) if points is None else np.asarray(points)
