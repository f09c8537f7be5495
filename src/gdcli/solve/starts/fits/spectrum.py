"""The frequencies that data along one axis holds, and those that its sampling can show."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from gdcli.problem.space import Array
from gdcli.solve.starts.fits.periodogram import Periodogram
from gdcli.solve.starts.ranks import biased_ranks

_PEAKS = 12  # enough for several waves and their harmonics
_NEAR_PEAK = 0.7  # how often a frequency is drawn from a peak
# In radians over the whole span of the data:
_SLOWEST = 0.5  # any slower wave looks like a straight line
_PEAK_WIDTH = 0.7
_SAME_PLACE = 1e-9  # of the mean gap: rows so close are repeats
_DENSE = 5_000  # rows
_NEARLY_EVEN = 0.9  # the least gap over the typical one
_OVERSAMPLING, _MANY_ROWS = 4, 50_000  # grid cells to half a wave, unless the rows are many
_PAST_NYQUIST, _FEW_CELLS = (2, 16), 2**16  # how far uneven rows are searched, as the grid allows
_ON_A_GRID = 0.9  # of the spectral window: an alias then fits four fifths as well
_SHARE_ERROR = 0.02  # of the variance, from the spacing of the periodogram's frequencies
_CLEARLY_LESS = 0.5
_MOST_WAVES = 6  # that are removed in turn
_MOST_SIDEBANDS = 4  # between two strong ones
_MOST_CELLS = 2**20  # which keeps the transform to some milliseconds


class _Gaps(NamedTuple):
    least: float
    typical: float
    closest_rows: tuple[int, int] | None


class Spectrum:
    """Frequencies are angular. The rows may be unevenly spaced and in any order."""

    def __init__(self, axis: Array, observed: Array, waves: int) -> None:
        self._axis, self._observed, self._waves = axis, observed, waves

    @property
    def closest_rows(self) -> tuple[int, int] | None:
        """None if all the rows are at one place."""
        return self._gaps.closest_rows

    @property
    def greatest_turn(self) -> float:
        """Of a wave between the closest rows. A faster one is an alias."""
        return self._unaliased * self._gaps.least

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """Mostly near a peak, and otherwise anywhere up to the Nyquist frequency."""
        slowest, nyquist = _SLOWEST / self._span, np.pi / self._gaps.typical
        anywhere = np.exp(rng.uniform(np.log(slowest), np.log(nyquist), count))
        near_peak = self._near_peak(count, rng)
        return np.where(rng.random(count) < _NEAR_PEAK, near_peak, anywhere)

    def draw_modulated(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """A carrier and its modulation, whose sidebands lie evenly spaced to either side of it."""
        first, second = self._near_peak(count, rng), self._near_peak(count, rng)
        apart = rng.integers(1, _MOST_SIDEBANDS + 1, count)
        spacing = (second - first) / apart
        return first + rng.integers(apart + 1) * spacing, abs(spacing)

    def _near_peak(self, count: int, rng: np.random.Generator) -> Array:
        peaks = self._peaks[biased_ranks(rng, count, len(self._peaks))]
        return abs(peaks + rng.normal(0, _PEAK_WIDTH / self._span, count))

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
        """Among uneven rows the echoes of a strong wave drown a weak one, until it is removed."""
        periodogram, leading = self._periodogram, []
        for _ in range(0 if self._is_even else min(self._waves, _MOST_WAVES) - 1):
            leading.append(self._peaks_of(periodogram)[0])
            periodogram = periodogram.without(leading[-1])
        return np.append(leading, self._peaks_of(periodogram))

    def _peaks_of(self, periodogram: Periodogram) -> Array:
        """Strongest first. If there is none, the slowest frequency above 0."""
        frequencies, shares = periodogram.frequencies, periodogram.shares
        is_peak = (shares >= np.roll(shares, 1)) & (shares >= np.roll(shares, -1))
        peaks = np.flatnonzero(is_peak & (frequencies <= min(self._reach, self._unaliased)))
        strongest = peaks[np.argsort(-shares[peaks])[:_PEAKS]]
        return frequencies[strongest if len(peaks) else [1]]

    @cached_property
    def _is_even(self) -> bool:
        """Dense rows count as even, since they leave no room to look further."""
        return self._gaps.least > _NEARLY_EVEN * self._gaps.typical or len(self._axis) > _DENSE

    @cached_property
    def _reach(self) -> float:
        """The highest frequency that is searched."""
        if self._is_even:
            return np.pi / max(self._gaps.least, self._gaps.typical / _PAST_NYQUIST[0])
        affordable = _FEW_CELLS / (_OVERSAMPLING * self._span / self._gaps.typical)
        return float(np.clip(affordable, *_PAST_NYQUIST) * np.pi / self._gaps.typical)

    @cached_property
    def _unaliased(self) -> float:
        """Rows that nearly keep to a grid show little past its Nyquist frequency. A wave there
        counts only if it fits clearly better than any below."""
        if self._is_even:
            return np.pi / self._gaps.least
        frequencies, window = self._periodogram.frequencies, self._periodogram.window
        is_crest = (window > _ON_A_GRID) & (window >= np.roll(window, -1))
        grids = np.flatnonzero(is_crest & (frequencies > np.pi / self._gaps.typical))
        unexplained = np.minimum.accumulate(1 - self._periodogram.shares + _SHARE_ERROR)
        grids = grids[_CLEARLY_LESS * unexplained[grids // 2] < unexplained[len(frequencies) // 2]]
        if len(grids):
            return max(float(frequencies[grids[0]]) / 2, np.pi / self._gaps.typical)
        return max(self._reach, np.pi / self._gaps.least)

    @cached_property
    def _periodogram(self) -> Periodogram:
        half_wave = self._gaps.typical if self._is_even else np.pi / self._reach
        cell = half_wave / (_OVERSAMPLING if len(self._axis) < _MANY_ROWS else 1)
        cell = max(cell, self._span / _MOST_CELLS)
        return Periodogram(self._axis, self._observed, cell, self._is_even)
