"""Random start values for a model's unknowns, and the test that rules out aliased ones."""

from functools import cached_property

import numpy as np

from gdcli.problem.space import TINY, Array, Flags, Indexes
from gdcli.solve.starts.fits.magnitudes import MagnitudeDraw
from gdcli.solve.starts.fits.spectrum import Spectrum
from gdcli.solve.starts.fits.structure import Structure

_ROWS_EXAMINED = 20_000  # for where the data stands out
_POOL = 4_000  # rows of each kind, which is plenty for some hundreds of candidates
_FOCUSED, _UNFOCUSED = 3_000, 1_000
_ROUNDING = 1.0001


class Candidates:
    """Their values are arrays with a row for each unknown and a column for each candidate."""

    def __init__(self, structure: Structure, observed: Array, rng: np.random.Generator) -> None:
        self.structure, self._observed, self._rng = structure, observed, rng
        self._spectrum = Spectrum(structure.axis, observed, len(structure.wave_angles))

    def draw(self, count: int) -> Array:
        def rows() -> Indexes:
            return self._rng.choice(self._row_pool, count)

        draw = MagnitudeDraw(self.structure, self._spectrum, rows, self._rng, count)
        return draw.matching(self._observed)

    def aliased(self, unknowns: Array) -> Flags:
        """Which candidates have a wave that is faster than the rows can show."""
        structure = self.structure
        values = {**structure.constants, **dict(zip(structure.unknown, unknowns, strict=True))}
        is_aliased = np.full(unknowns.shape[1], False)
        for angle in structure.wave_angles:
            if len(structure.columns_under(angle)) == 1 and (rows := self._spectrum.closest_rows):
                first, second = (structure.evaluate(angle, values, row) for row in rows)
                is_aliased |= abs(first - second) > _ROUNDING * self._spectrum.greatest_turn
        return is_aliased

    def focus_on(self, rows: Indexes) -> None:
        """From now on, take places and sizes mostly from these rows."""
        focused = self._rng.choice(rows, _FOCUSED)
        self._row_pool = np.append(focused, self._rng.choice(self._row_pool, _UNFOCUSED))

    @cached_property
    def _row_pool(self) -> Indexes:
        """Half at random, and half in proportion to their distance from the median."""
        rows = self._rng.integers(len(self._observed), size=_ROWS_EXAMINED)
        observed = self._observed[rows]
        cumulative = np.cumsum(abs(observed - np.median(observed)) + TINY)
        outstanding = rows[np.searchsorted(cumulative, self._rng.random(_POOL) * cumulative[-1])]
        return np.append(rows[:_POOL], outstanding)
