"""The frequencies that data along one axis holds, and those that its sampling can show."""

from functools import cached_property

import numpy as np

_PEAKS = 12


class Spectrum:
    """Frequencies are angular. The rows may be unevenly spaced and in any order."""

    def __init__(self, axis: np.ndarray, observed: np.ndarray) -> None:
        self.axis, self.observed = axis, observed
        order = np.argsort(axis)
        gaps = np.diff(axis[order])
        gaps[gaps <= 1e-9 * gaps.sum() / len(axis)] = np.inf  # repeats of one place
        apart = gaps[gaps < np.inf]
        self.closest_rows = order[np.argmin(gaps) :][:2] if len(apart) else None
        self.least_gap = apart.min() if len(apart) else 1.0
        self.gap = np.median(apart) if len(apart) else 1.0
        self.span = np.ptp(axis) or 1.0

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Mostly near a peak, and otherwise anywhere that the sampling allows."""
        anywhere = np.exp(rng.uniform(np.log(0.5 / self.span), np.log(np.pi / self.gap), count))
        peaks = self._peaks[(rng.random(count) ** 2 * len(self._peaks)).astype(int)]
        near_peak = abs(peaks + rng.normal(0, 0.7 / self.span, count))
        return np.where(rng.random(count) < 0.7, near_peak, anywhere)

    @cached_property
    def _peaks(self) -> np.ndarray:
        """Strongest first, by a Fourier transform of the rows put on a fine grid."""
        places = self.axis - self.axis.min()
        centred, level = places - places.mean(), self.observed - self.observed.mean()
        detrended = level - centred * (centred @ level / (centred @ centred or 1))
        cell = max(self.gap / (4 if len(places) < 50_000 else 1), self.span / 2**20)
        grid = np.bincount(np.rint(places / cell).astype(int), detrended)
        points = 2 << len(grid).bit_length()
        power = abs(np.fft.rfft(grid, points))
        frequencies = 2 * np.pi * np.fft.rfftfreq(points, cell)
        is_peak = (power >= np.roll(power, 1)) & (power >= np.roll(power, -1))
        is_peak &= frequencies <= np.pi / max(self.least_gap, self.gap / 2)
        peaks = np.flatnonzero(is_peak)
        return frequencies[peaks[np.argsort(-power[peaks])[:_PEAKS]] if len(peaks) else [1]]
