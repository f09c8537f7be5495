"""Runs as layers over a landscape, so that each can be seen."""

from collections.abc import Sequence

import numpy as np

from gdcli.output.pictures.figure import Layer, Range, Shape
from gdcli.output.pictures.tracks import Track, leading
from gdcli.problem.space import Array

_SIGHT = 1.0  # widths of the view: a run that has gone further out would only scribble over it
_CELLS = 120  # across the view; paths in the same cells cover each other
_HIDDEN = 0.6  # of a path's cells


def path_layers(paths: list[Track], places: list[Array], view: Sequence[Range]) -> list[Layer]:
    """`places` has each path's points in the picture, one to a row."""
    low, high = np.transpose(view)
    lines: list[Layer] = []
    marks: list[Layer] = []
    above: list[tuple[set[complex], int]] = []
    for series in reversed(range(len(paths))):
        path, points = paths[series], places[series]
        shares = (points - low) / (high - low)
        is_in_sight = (abs(shares - 0.5) <= 0.5 + _SIGHT).all(axis=1)
        count = max(path.in_view, leading(is_in_sight)) + 1  # one more, to show where it goes
        cells = _cells(shares[:count])
        covers = (girth for other, girth in above if len(cells & other) > _HIDDEN * len(cells))
        girth = max(covers, default=-1) + 1
        above.append((cells, girth))
        (x, y), cycles = points[:count].T, path.cycles[:count]
        lines.insert(0, Layer(Shape.STEPS, x, y, series, path.label, cycles, girth=girth))
        if path.in_view >= len(points) and np.isfinite(y[-1]):
            marks.append(Layer(Shape.END, x[-1:], y[-1:], label="end", cycles=cycles[-1:]))
        marks.insert(0, Layer(Shape.START, x[:1], y[:1], label="start"))
    return lines + marks


def _cells(shares: Array) -> set[complex]:
    """Those of the view that a path runs through."""
    corners = shares[np.isfinite(shares).all(axis=1)].clip(-_SIGHT, 1 + _SIGHT)
    along = np.linspace(corners[:-1], corners[1:], _CELLS).reshape(-1, 2)
    inside = along[(abs(along - 0.5) <= 0.5).all(axis=1)]
    return set(np.unique((inside * _CELLS).round() @ [1, 1j]).tolist())
