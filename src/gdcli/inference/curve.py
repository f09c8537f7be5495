"""A fitted model with its uncertainty, ready for new rows."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from gdcli.inference.band import edges
from gdcli.losses.links import Link
from gdcli.models.formula import FormulaModel
from gdcli.models.model import Inputs, Model
from gdcli.models.text import Families
from gdcli.problem.errors import InputError, listing
from gdcli.problem.space import Array
lazy from gdcli.data.cells.levels import Levels
lazy from gdcli.models.levels import Cells, LevelModel


class FittedCurve(NamedTuple):
    typed: FormulaModel
    families: Families
    solution: dict[str, float]
    fixed: dict[str, float]
    root: Array
    undetermined: Array
    reach: float  # standard errors to each side of the band
    link: Link | None  # on whose scale the band is symmetric

    def on(self, inputs: Inputs, factors: Mapping[str, Levels]) -> CurveOnRows:
        if not self.families:
            return CurveOnRows(self, self.typed, list(inputs))
        cells = Cells(self.families, factors)
        model = LevelModel.of(self.typed, cells, self.fixed, list(self.solution))
        if unseen := model.names[len(self.solution) :]:
            raise InputError(f"The fit had no rows for {listing(unseen)}.")
        return CurveOnRows(self, model, [*inputs, cells.of_rows.astype(np.float64)])


class CurveOnRows(NamedTuple):
    curve: FittedCurve
    model: Model
    inputs: list[Array]

    def heights(self, inputs: Inputs) -> Array:
        return self.model.predict(self._x, inputs)

    def band(self, inputs: Inputs) -> Array:
        """Three rows: the predictions, and the edges of their confidence band."""
        curve = self.curve
        spread = curve.root, curve.undetermined, curve.reach, curve.link
        return edges(self.model, self._x, inputs, *spread)

    def widened(self, band: Array, scatter: Array) -> Array:
        """The two edges for a single new value, whose own error is `scatter`."""
        half = np.hypot(band[2] - band[0], self.curve.reach * scatter)
        return np.array([band[0] - half, band[0] + half])

    @property
    def _x(self) -> Array:
        return np.array([*self.curve.solution.values()])
