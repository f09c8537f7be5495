"""The frequencies that data along one axis holds, and those that its sampling can show."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from gdcli.problem.space import Array
from gdcli.solve.starts.ranks import biased_ranks

_PEAKS = 12  # enough for several waves and their harmonics
_NEAR_PEAK = 0.7  # how often a frequency is drawn from a peak
# In radians over the whole span of the data:
_SLOWEST = 0.5  # any slower wave looks like a straight line
_PEAK_WIDTH = 0.7
_SAME_PLACE = 1e-9  # of the mean gap: rows so close are repeats
_OVERSAMPLING, _MANY_ROWS = 4, 50_000  # grid cells to a gap, for uneven rows unless they are many
_MOST_CELLS = 2**20  # which keeps the transform to some milliseconds


class _Gaps(NamedTuple):
    least: float
    typical: float
    closest_rows: tuple[int, int] | None


class Spectrum:
    """Frequencies are angular. The rows may be unevenly spaced and in any order."""

    def __init__(self, axis: Array, observed: Array) -> None:
        self._axis, self._observed = axis, observed

    @property
    def closest_rows(self) -> tuple[int, int] | None:
        """None if all the rows are at one place."""
        return self._gaps.closest_rows

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """Mostly near a peak, and otherwise anywhere up to the Nyquist frequency."""
        slowest, nyquist = _SLOWEST / self._span, np.pi / self._gaps.typical
        anywhere = np.exp(rng.uniform(np.log(slowest), np.log(nyquist), count))
        peaks = self._peaks[biased_ranks(rng, count, len(self._peaks))]
        near_peak = abs(peaks + rng.normal(0, _PEAK_WIDTH / self._span, count))
        return np.where(rng.random(count) < _NEAR_PEAK, near_peak, anywhere)

    @cached_property
    def _span(self) -> float:
        return float(np.ptp(self._axis)) or 1.0

    @cached_property
    def _gaps(self) -> _Gaps:
        order = np.argsort(self._axis)
        gaps = np.diff(self._axis[order])
        gaps[gaps <= _SAME_PLACE * gaps.sum() / len(order)] = np.inf
        apart = gaps[gaps < np.inf]
        if not len(apart):
            return _Gaps(1.0, 1.0, None)
        closest = np.argmin(gaps)
        return _Gaps(apart.min(), float(np.median(apart)), (order[closest], order[closest + 1]))

    @cached_property
    def _peaks(self) -> Array:
        """Strongest first. If there is none, the slowest frequency above 0."""
        frequencies, power = self._periodogram()
        is_peak = (power >= np.roll(power, 1)) & (power >= np.roll(power, -1))
        # Uneven rows can show more than the Nyquist frequency of their typical gap.
        is_peak &= frequencies <= np.pi / max(self._gaps.least, self._gaps.typical / 2)
        peaks = np.flatnonzero(is_peak)
        return frequencies[peaks[np.argsort(-power[peaks])[:_PEAKS]] if len(peaks) else [1]]

    def _periodogram(self) -> tuple[Array, Array]:
        """Frequencies and their amplitudes, from the detrended rows put on a fine grid."""
        places = self._axis - self._axis.min()
        centred, level = places - places.mean(), self._observed - self._observed.mean()
        detrended = level - centred * (centred @ level / (centred @ centred or 1))
        cell = self._gaps.typical / (_OVERSAMPLING if len(places) < _MANY_ROWS else 1)
        cell = max(cell, self._span / _MOST_CELLS)
        grid = np.bincount(np.rint(places / cell).astype(int), detrended)
        padded = 2 << len(grid).bit_length()  # a power of 2, at least twice as long
        return 2 * np.pi * np.fft.rfftfreq(padded, cell), np.abs(np.fft.rfft(grid, padded))
