"""What a search for a fit's start values does, and which one suits least squares on a model."""

from collections.abc import Mapping
from typing import Protocol

from gdcli.models.formula import FormulaModel
from gdcli.objectives.fit import FitObjective
from gdcli.problem.box import Box
from gdcli.problem.space import Array
lazy from gdcli.models.levels import LevelModel
lazy from gdcli.solve.starts.fits.formula import StartSearch
lazy from gdcli.solve.starts.fits.levels import LevelSearch


class Search(Protocol):
    def starts(self) -> list[Array]:
        """The best few, best first."""

    def canonical(self, x: Array) -> Array:
        """Among the points that predict the same, the one that people would write down."""


def least_squares_search(
    fit: FitObjective, box: Box | None, given: Mapping[str, float], seed: int
) -> Search:
    if isinstance(fit.model, FormulaModel):
        return StartSearch(FitObjective(fit.model, fit.rows, fit.loss), box, given, seed)
    assert isinstance(fit.model, LevelModel)  # a search reads the formula
    return LevelSearch(fit.model, fit.rows, box, given, seed)
