"""How much of the data a wave of each frequency explains, by fast Fourier transforms."""

import copy
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gdcli.problem.space import Array

_FINE, _COARSE = 8, 2  # frequencies to the width of a peak
_AFFORDABLE = 2**18  # points in a transform, which then takes some milliseconds
_LEAST_DETERMINANT = 0.01  # below this the rows cannot tell a sine from a cosine or a constant


class Periodogram:
    """Of detrended rows, each moved to the nearest point of a grid. Frequencies are angular."""

    def __init__(self, axis: Array, observed: Array, cell: float, is_even: bool) -> None:
        places = self._places = axis - axis.min()
        centred, level = places - places.mean(), observed - observed.mean()
        self._values = level - centred * (centred @ level / (centred @ centred or 1))
        self._cells = np.rint(places / cell).astype(int)
        self._is_even = is_even
        cells = 1 << int(self._cells.max() + 1).bit_length()  # a power of 2
        self._length = max(_COARSE * cells, 0 if is_even else min(_FINE * cells, _AFFORDABLE))
        # Only so far does the grid hold twice the frequency, which `shares` needs.
        self._count = self._length // (2 if is_even else 4) + 1
        self.frequencies: Array = np.arange(self._count, dtype=float) * (
            2 * np.pi / cell / self._length
        )
        self.shares = self._shares()

    def without(self, frequency: float) -> Self:
        """Of what is left once the best wave of this frequency is taken out (prewhitening)."""
        angles = frequency * self._places
        waves = np.column_stack([np.sin(angles), np.cos(angles), np.ones(len(angles))])
        rest = copy.copy(self)
        rest._values = self._values - waves @ np.linalg.lstsq(waves, self._values)[0]
        rest.shares = rest._shares()
        return rest

    def _shares(self) -> Array:
        """Of the variance, by least squares with a free mean (Lomb, Scargle, Zechmeister)."""
        values = self._transform(self._values / (self._values.std() or 1))[: self._count]
        if self._is_even:  # sines and cosines are then orthogonal, and equally long
            return np.asarray(2 * abs(values) ** 2)
        mean = self._window[: self._count]
        spread, skew = 1 - abs(mean) ** 2, self._window[::2] - mean**2
        determinant = np.maximum(spread**2 - abs(skew) ** 2, _LEAST_DETERMINANT)
        explained = spread * abs(values) ** 2 - (skew.conj() * values**2).real
        return np.asarray(2 * explained / determinant)

    @property
    def window(self) -> Array:
        """How nearly all the rows fall on one phase of each frequency, from 0 to 1."""
        return np.abs(self._window[: self._count])

    @cached_property
    def _window(self) -> NDArray[np.complex128]:
        return self._transform(None)

    def _transform(self, weights: Array | None) -> NDArray[np.complex128]:
        """In single precision, which is twice as fast, and plenty to rank peaks."""
        grid = np.bincount(self._cells, weights) / len(self._cells)
        return np.fft.rfft(grid.astype(np.float32), self._length)
