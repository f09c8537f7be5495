"""Start values for a model with levels: from all the rows as one, and from each cell alone."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from gdcli.models.levels import LevelModel
from gdcli.objectives.fit import FitObjective
from gdcli.objectives.levels import LevelObjective
from gdcli.objectives.stack import Stack
from gdcli.problem.box import Box
from gdcli.problem.errors import InputError
from gdcli.problem.rows import Rows, parted, uniform
from gdcli.problem.space import Array, Indexes, vector
from gdcli.solve.methods.stacked import Descent, Descents
from gdcli.solve.starts.fits.equal_fits import EqualFits
from gdcli.solve.starts.fits.formula import StartSearch
from gdcli.solve.starts.fits.stacked import StackedSearch

_ROWS_PER_CELL = 100
_STEPS, _SETTLED = 40, 1e-6
_FINAL_STEPS, _FINISHED = 200, 1e-17
_CLEAR_GAIN = 1e-3  # of a cell's sum of squares
_REVISIONS = 3


class LevelSearch:
    def __init__(
        self, model: LevelModel, rows: Rows, box: Box | None, given: Mapping[str, float], seed: int
    ) -> None:
        self._model, self._fit, self._seed = model, LevelObjective(model, rows), seed
        self._pooled = replace(rows, inputs=rows.inputs[:-1])
        self._given = np.array([given.get(name, np.nan) for name in model.names])
        self._descent = Descent(self._products, tuple(range(len(model.names))), box)
        self._box = box and Box(
            model.in_cells(vector(box.lower)).min(axis=1),
            model.in_cells(vector(box.upper)).max(axis=1),
        )
        cells = rows.inputs[-1].astype(int)
        members = parted(cells)
        samples = [self._pooled[each].sample(_ROWS_PER_CELL, seed) for each in members if len(each)]
        self._cells, self._stack = np.unique(cells), Stack.of(model.typed, samples)

    def starts(self) -> list[Array]:
        best = min(map(self._descended, self._guesses()), key=lambda found: found.squares[0])
        if not np.isfinite(best.squares[0]):
            raise InputError("No start values were found at which the model is defined. Give --x0.")
        for _ in range(_REVISIONS if self._pooled.inputs else 0):
            revised = self._revised(best.points[:, 0])
            if revised is None or not (found := self._descended(revised)).squares < best.squares:
                break
            best = found
        lane = np.zeros(1, int)
        return [self._descent.run(best.points, lane, _FINAL_STEPS, _FINISHED).points[:, 0]]

    def canonical(self, x: Array) -> Array:
        return x

    def _guesses(self) -> list[Array]:
        model, typed = self._model, self._model.typed
        if not self._pooled.inputs:
            return [self._with_given(0.5 + uniform(len(model.names), self._seed))]
        # A family with a reference level holds contrasts, which are all alike in a pooled fit.
        known = model.in_cells(self._given)
        is_known = ~np.isnan(known).all(axis=1)
        given = {typed.names[i]: float(np.nanmedian(known[i])) for i in np.flatnonzero(is_known)}
        apart = StackedSearch(self._stack, self._box, given, self._seed).best().points
        guesses = [EqualFits(self._stack, apart).choose(given).preferred]
        with suppress(InputError):
            search = StartSearch(FitObjective(typed, self._pooled), self._box, given, self._seed)
            pooled = search.canonical(search.starts()[0])
            guesses.insert(0, pooled[:, None].repeat(len(self._cells), axis=1))
        return [self._with_given(model.from_cells(guess, self._cells)) for guess in guesses]

    def _revised(self, x: Array) -> Array | None:
        """Where a cell is fitted better by a search of its own, with the shared parameters held."""
        model, points = self._model, self._model.in_cells(x)[:, self._cells]
        shared = {model.typed.names[i]: float(points[i, 0]) for i in np.flatnonzero(model.shared)}
        found = StackedSearch(self._stack, self._box, shared, self._seed).best()
        squares = self._stack.products((), points, np.arange(len(self._cells)))[-1, -1]
        gains = found.squares < squares * (1 - _CLEAR_GAIN)
        if not gains.any():
            return None
        return model.from_cells(np.where(gains, found.points, points), self._cells)

    def _with_given(self, x: Array) -> Array:
        return np.where(np.isnan(self._given), np.nan_to_num(x, nan=1.0), self._given)

    def _descended(self, x: Array) -> Descents:
        return self._descent.run(x[:, None], np.zeros(1, int), _STEPS, _SETTLED)

    def _products(self, free: tuple[int, ...], points: Array, lanes: Indexes) -> Array:
        products = self._fit.products(points[:, 0])
        if not np.isfinite(products).all():
            products[-1, -1] = np.inf
        return products[..., None]
