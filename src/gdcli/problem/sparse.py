"""Sparse matrices, in a form that needs no SciPy."""

from typing import NamedTuple

lazy import numpy as np

from gdcli.problem.space import Array, Indexes


class Entries(NamedTuple):
    """Coordinate form. Entries at one place add up, and the places never depend on the point."""

    rows: Indexes
    columns: Indexes
    values: Array
    shape: tuple[int, int]

    def dense(self) -> Array:
        height, width = self.shape
        cells = np.bincount(self.rows * width + self.columns, self.values, height * width)
        return cells.astype(float, copy=False).reshape(self.shape)
