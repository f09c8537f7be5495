"""A model in which some parameters have a value for each level of a column."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gdcli.data.cells.levels import Levels, crossed, joined
from gdcli.formula.graph import Graph
from gdcli.models.formula import FormulaModel
from gdcli.models.model import Inputs
from gdcli.models.text import Families
from gdcli.problem.parameters import family_of
from gdcli.problem.space import Array, Flags, Indexes


class Cells:
    """The combinations of levels that occur, and the parameters that act in each."""

    def __init__(self, families: Families, factors: Mapping[str, Levels]) -> None:
        self.families, self._factors = families, factors
        combinations, self.of_rows = crossed(list(factors.values()))
        self._codes = dict(zip(factors, combinations, strict=True))
        self.count: int = combinations.shape[1]

    def members(self, name: str) -> list[str]:
        """What a parameter of the formula is called in each cell."""
        if name not in self.families:
            return [name] * self.count
        factors = [Levels(self._factors[c].names, self._codes[c]) for c in self.families[name]]
        (combinations, of_cells), stem = crossed(factors), family_of(name)
        pairs = zip(factors, combinations.tolist(), strict=True)
        labels = ([factor.names[code] for code in codes] for factor, codes in pairs)
        names = [f"{stem}[{joined(each)}]" for each in zip(*labels, strict=True)]
        return [names[place] for place in of_cells.tolist()]

    def first_levels(self, name: str, columns: Sequence[str]) -> list[str]:
        """The members of a family that have the first level in each of these columns."""
        is_first = np.logical_and.reduce([self._codes[column] == 0 for column in columns])
        members = self.members(name)
        return [members[cell] for cell in np.flatnonzero(is_first)]


@dataclass(frozen=True, eq=False)
class LevelModel:
    """Its last input is each row's cell. In a cell, `typed` gets that cell's parameters."""

    typed: FormulaModel
    names: tuple[str, ...]
    held: Array  # the values of members that are not fitted, which count after `names`
    places: Indexes  # for each parameter of `typed`, its place in each cell

    @classmethod
    def of(
        cls, typed: FormulaModel, cells: Cells, held: Mapping[str, float], known: Sequence[str] = ()
    ) -> LevelModel:
        """Its names begin with the `known` ones, whether or not a cell has them."""
        members = [cells.members(name) for name in typed.names]
        names = dict.fromkeys([*known, *(n for row in members for n in row if n not in held)])
        order = {name: place for place, name in enumerate([*names, *held])}
        places = np.array([[order[name] for name in row] for row in members])
        return cls(typed, tuple(names), np.array([*held.values()], float), places)

    @cached_property
    def linear(self) -> Flags:
        flags = np.full(len(self.names) + len(self.held), False)
        flags[self.places[self.typed.linear]] = True
        return flags[: len(self.names)]

    @property
    def shared(self) -> Flags:
        """The parameters of `typed` that are the same in every cell."""
        return np.asarray(np.ptp(self.places, axis=1) == 0)

    @property
    def has_kinks(self) -> bool:
        return self.typed.has_kinks

    @property
    def operations(self) -> int:
        return self.typed.operations + len(self.places)

    def in_cells(self, x: Array) -> Array:
        """The parameters of `typed`, with a column for each cell."""
        return np.append(x, self.held.astype(x.dtype))[self.places]

    def from_cells(self, points: Array, cells: Indexes) -> Array:
        """The reverse, for some of the cells. Where they disagree on a parameter, their median."""
        places, values = self.places[:, cells].ravel(), points.ravel()
        order = np.lexsort([values, places])
        found, firsts, counts = np.unique(places[order], return_index=True, return_counts=True)
        x = np.full(len(self.names) + len(self.held), np.nan)
        x[found] = values[order][firsts + counts // 2]
        return x[: len(self.names)]

    def predict(self, x: Array, inputs: Inputs) -> Array:
        return self.typed.predict(self._on_rows(x, inputs), inputs[:-1])

    def differentiate(self, x: Array, inputs: Inputs) -> Sequence[Array]:
        predicted, *slopes = self.acting_slopes(x, inputs)
        rows = np.arange(len(predicted))
        spread = np.zeros((len(self.names) + len(self.held), len(rows)), x.dtype)
        for places, slope in zip(self.places[:, inputs[-1].astype(int)], slopes, strict=True):
            spread[places, rows] = slope
        return [predicted, *spread[: len(self.names)]]

    def acting_slopes(self, x: Array, inputs: Inputs) -> Sequence[Array]:
        """The predictions, and their slopes by just the parameters that act on each row."""
        return self.typed.differentiate(self._on_rows(x, inputs), inputs[:-1])

    def hessian(self, x: Array, inputs: Inputs, weights: Array) -> Array:
        cells, points = inputs[-1].astype(int), self.in_cells(x)
        total = np.zeros((len(self.names) + len(self.held),) * 2)
        for cell in np.unique(cells):
            rows, places = np.flatnonzero(cells == cell), self.places[:, cell]
            own = [column[rows] for column in inputs[:-1]]
            total[np.ix_(places, places)] += self.typed.hessian(points[:, cell], own, weights[rows])
        return total[: len(self.names), : len(self.names)]

    def rewritten(self, rewrite: Callable[[Graph, int], int]) -> LevelModel:
        return replace(self, typed=self.typed.rewritten(rewrite))

    def rounding(self, x: Array, inputs: Inputs) -> Array:
        return self.typed.rounding(self._on_rows(x, inputs), inputs[:-1])

    def undefined_step(self, x: Array, row: Sequence[float]) -> str | None:
        return self.typed.undefined_step(self.in_cells(x)[:, int(row[-1])], row[:-1])

    def underflows(self, x: Array, inputs: Inputs) -> bool:
        return self.typed.underflows(self._on_rows(x, inputs), inputs[:-1])

    def _on_rows(self, x: Array, inputs: Inputs) -> Array:
        points: Array = self.in_cells(x).take(inputs[-1].astype(int), axis=1)
        return points
