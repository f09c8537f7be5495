"""A curve's rows as marks: dots, with bars for their errors or for the spread of replicates."""

from typing import NamedTuple

import numpy as np

from gdcli.objectives.fit import fit_in
from gdcli.output.pictures.curves import Curve
from gdcli.problem.space import Array

_REPLICATES = 3  # rows at a typical place: fewer say too little of their spread
_MOST_BARS = 200


class Marks(NamedTuple):
    x: Array
    y: Array
    label: str
    x_errors: Array | None = None
    y_errors: Array | None = None


def marks_of(curve: Curve, error_bars: str | None, most: int) -> Marks:
    """At `most` so many rows are drawn."""
    if kind := _summary_kind(curve, error_bars):
        return _means(curve, kind)
    shown = curve.sample(most)
    rows, is_all = shown.rows, len(shown.rows) == len(curve.rows)
    label = "data" if is_all else f"{len(rows):,} of {len(curve.rows):,} rows"
    marks = Marks(shown.places, rows.observed, label)
    if (
        not curve.fit.sigma
        or rows.weights is None
        or len(rows) > _MOST_BARS
        or error_bars == "none"
    ):
        return marks
    across = None if curve.axis is None else (rows.input_errors or {}).get(curve.axis)
    return marks._replace(
        label=f"{label} ± {curve.fit.sigma}", x_errors=across, y_errors=1 / rows.weights
    )


def bars(
    x: Array, y: Array, x_errors: Array | float, y_errors: Array | float
) -> tuple[Array, Array]:
    """As one line, broken after each bar."""
    sides = np.array([[-1], [1], [np.nan]])
    return (x + sides * x_errors).ravel("F"), (y + sides * y_errors).ravel("F")


def _summary_kind(curve: Curve, error_bars: str | None) -> str | None:
    """Unasked, only measurements are averaged, and only those without error bars of their own."""
    if curve.axis is None or error_bars == "none":
        return None
    _, counts = np.unique(curve.places, return_counts=True)
    if error_bars:
        return error_bars if counts.max() > 1 else None
    is_measured = not curve.fit.sigma and not fit_in(curve.fit.problem).loss.link
    is_replicated = np.median(counts) >= _REPLICATES and len(counts) <= _MOST_BARS
    return "sd" if is_measured and is_replicated else None


def _means(curve: Curve, kind: str) -> Marks:
    x, at, counts = np.unique(curve.places, return_inverse=True, return_counts=True)
    means = np.bincount(at, curve.rows.observed) / counts
    spreads = np.sqrt(np.bincount(at, (curve.rows.observed - means[at]) ** 2) / (counts - 1))
    errors = spreads / np.sqrt(counts) if kind == "sem" else spreads
    return Marks(x, means, f"mean ± {kind.upper()}", y_errors=errors)
