"""The few operations on sparse matrices that a small problem needs, without SciPy."""

import numpy as np

from gdcli.problem.space import Array, Flags, Indexes
from gdcli.problem.sparse import Entries


def product(matrix: Entries, x: Array) -> Array:
    return _totals(matrix.rows, matrix.values * x[matrix.columns], matrix.shape[0])


def transposed(matrix: Entries) -> Entries:
    return Entries(matrix.columns, matrix.rows, matrix.values, (matrix.shape[1], matrix.shape[0]))


def magnitudes(matrix: Entries) -> Entries:
    return with_values(matrix, abs(matrix.values))


def with_values(matrix: Entries, values: Array) -> Entries:
    return Entries(matrix.rows, matrix.columns, values, matrix.shape)


def scaled(matrix: Entries, by_row: Array, by_column: Array) -> Entries:
    return with_values(matrix, matrix.values * by_row[matrix.rows] * by_column[matrix.columns])


def row_maxima(matrix: Entries, weights: Array) -> Array:
    """The largest magnitude in each row, with the columns weighted."""
    maxima = np.zeros(matrix.shape[0])
    np.maximum.at(maxima, matrix.rows, abs(matrix.values) * weights[matrix.columns])
    return maxima


def diagonal(matrix: Entries) -> Array:
    return _totals(matrix.rows, matrix.values * (matrix.rows == matrix.columns), matrix.shape[0])


def from_diagonal(values: Array) -> Entries:
    places = np.arange(len(values))
    return Entries(places, places, values, (len(values), len(values)))


def from_dense(matrix: Array) -> Entries:
    rows, columns = np.indices(matrix.shape).reshape(2, -1)
    return Entries(rows, columns, matrix.ravel(), (len(matrix), matrix.shape[1]))


def added(first: Entries, second: Entries, down: int = 0, across: int = 0) -> Entries:
    """The sum, with the corner of `second` moved, in a shape that holds both."""
    return Entries(
        np.concatenate([first.rows, second.rows + down]),
        np.concatenate([first.columns, second.columns + across]),
        np.concatenate([first.values, second.values]),
        (
            max(first.shape[0], second.shape[0] + down),
            max(first.shape[1], second.shape[1] + across),
        ),
    )


def symmetric_blocks(corner: Entries, below: Entries, rest: Array) -> Entries:
    """[corner belowᵀ; below diag(rest)]"""
    order = corner.shape[0] + len(rest)
    lower, own = below.rows + corner.shape[0], np.arange(corner.shape[0], order)
    return Entries(
        np.concatenate([corner.rows, lower, below.columns, own]),
        np.concatenate([corner.columns, below.columns, lower, own]),
        np.concatenate([corner.values, below.values, below.values, rest]),
        (order, order),
    )


def submatrix(matrix: Entries, rows: Flags, columns: Flags) -> Entries:
    kept = rows[matrix.rows] & columns[matrix.columns]
    return Entries(
        (rows.cumsum() - 1)[matrix.rows[kept]],
        (columns.cumsum() - 1)[matrix.columns[kept]],
        matrix.values[kept],
        (int(np.count_nonzero(rows)), int(np.count_nonzero(columns))),
    )


def _totals(places: Indexes, values: Array, count: int) -> Array:
    return np.bincount(places, values, count).astype(float, copy=False)
