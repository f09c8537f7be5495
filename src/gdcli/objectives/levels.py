"""A fit with a parameter for each of many levels, of which only a few act on any row."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement
from typing import override

import numpy as np

from gdcli.models.levels import LevelModel
from gdcli.models.model import Inputs
from gdcli.objectives.fit import FitObjective
from gdcli.problem.linearization import Linearization, Modes
from gdcli.problem.space import Array, Flags, Indexes, Point, length


@dataclass(frozen=True, eq=False)
class LevelObjective(FitObjective):
    """Its products are summed cell by cell, so a pass costs no more than with one level."""

    model: LevelModel

    def products(self, x: Array) -> Array:
        """[J r]ᵀ[J r]."""
        system, size = self._acting.system(x, self.rows), len(x) + len(self.model.held)
        places = np.vstack([self.model.places, np.full(self.model.places.shape[1], size)])
        products = np.zeros((size + 1, size + 1))
        for one, other in combinations_with_replacement(range(len(system)), 2):
            sums = self._by_cell(system[one] * system[other])
            np.add.at(products, (places[one], places[other]), sums)
            if one != other:
                np.add.at(products, (places[other], places[one]), sums)
        kept = [*range(len(x)), size]
        return products[np.ix_(kept, kept)] if len(self.model.held) else products

    @cached_property
    def _acting(self) -> FitObjective:
        model = self.model
        acting = _Acting(model.typed, model.names, model.held, model.places)
        return FitObjective(acting, self.rows, self.loss)

    def _by_cell(self, values: Array) -> Array:
        cells = self.rows.inputs[-1].astype(int)
        return np.bincount(cells, values, self.model.places.shape[1]).astype(float)

    @override
    def curvature(self, x: Array) -> Array:
        return self.products(x)[:-1, :-1] / len(self.rows)

    @override
    def linearize(self, x: Point, precise: bool = False) -> Linearization:
        rough = super().linearize(x)
        return rough if isinstance(rough, _Conditioned) else super().linearize(x, precise)

    @override
    def _multiply(self, x: Array) -> tuple[float, Array]:
        with np.errstate(all="ignore"):
            system, predicted = self._acting._system(x, self.rows)
            squares = float(system[-1] @ system[-1])
            total = squares / 2 if self.loss.is_quadratic else self.loss.total(predicted, self.rows)
            system[:-1] *= system[-1]
        gradient = np.bincount(self._places.ravel(), system[:-1].ravel(), len(x))[: len(x)]
        return total / len(self.rows), np.append(gradient, squares)[None] / len(self.rows)

    @cached_property
    def _places(self) -> Indexes:
        """Of the parameters that act on each row."""
        places: Indexes = self.model.places.take(self.rows.inputs[-1].astype(int), axis=1)
        return places

    @override
    def _triangulate(self, x: Array) -> Linearization:
        quick = _Conditioned.from_products(self.products(x) / len(self.rows))
        return quick or super()._triangulate(x)


class _Conditioned(Linearization):
    """So far from singular that its normal equations serve, at a tenth of the cost of an SVD."""

    @override
    def modes(self, free: Flags | None = None, lengths: Array | None = None) -> Modes:
        if lengths is not None:  # which may spoil the conditioning
            return super().modes(free, lengths)
        free = np.full(len(self.projected), True) if free is None else free
        columns, lengths = self._scaled(free)
        squares, directions = (part[..., ::-1] for part in np.linalg.eigh(columns.T @ columns))
        singular, basis = np.sqrt(squares), np.zeros((len(free), len(squares)))
        basis[free] = directions / lengths[:, None]
        return Modes(singular, self.projected @ columns @ directions / singular, basis)

    @override
    def rank(self, free: Flags | None = None) -> int:
        return len(self.projected) if free is None else int(free.sum())

    @override
    def full_step(self, free: Flags) -> tuple[Array, float]:
        if free.all():
            return _back_substituted(self.triangle, -self.projected), length(self.projected)
        columns, lengths = self._scaled(free)
        step, scaled = (
            np.zeros(len(free)),
            np.linalg.solve(columns.T @ columns, -self.projected @ columns),
        )
        step[free] = scaled / lengths
        return step, float(np.linalg.norm(columns @ scaled))

    def _scaled(self, free: Flags) -> tuple[Array, Array]:
        lengths = self.lengths[free]
        return self.triangle[:, free] / lengths, lengths


def _back_substituted(triangle: Array, target: Array) -> Array:
    """NumPy would factor the triangle again, and SciPy takes longer to import than this to run."""
    x = np.zeros(len(target))
    for row in reversed(range(len(x))):
        x[row] = (target[row] - triangle[row] @ x) / triangle[row, row]
    return x


class _Acting(LevelModel):
    @override
    def differentiate(self, x: Array, inputs: Inputs) -> list[Array]:
        return list(self.acting_slopes(x, inputs))
