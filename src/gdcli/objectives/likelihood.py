"""The mean of a typed log-likelihood, negated. Its curvature is the observed information."""

from dataclasses import dataclass
from typing import override

import numpy as np

from gdcli.losses.loss import Loss
from gdcli.losses.typed import TYPED
from gdcli.objectives.fit import FitObjective
from gdcli.problem.linearization import Linearization, triangle_of
from gdcli.problem.space import EPSILON, TINY, Array, Point, vector

_FLAT = 1e-13  # of the greatest curvature, with each parameter's scaled to about 1
_SLOPING = 1e-7  # in the same units: a flat direction with such a slope must still be followed
_INFLECTED = 1e-6  # of a squared slope: the least curvature, or no step leaves an inflection
_NOISE = 1e-6  # of a row's log-likelihood: more rounding has shaped the fit
_NOISE_ROWS = 500


@dataclass(frozen=True, eq=False)
class Likelihood(FitObjective):
    loss: Loss = TYPED

    @property
    @override
    def is_linear(self) -> bool:
        return False

    @override
    def linearize(self, x: Point, precise: bool = False) -> Linearization:
        return super().linearize(x)

    @override
    def scatter(self, x: Array) -> float:
        return self._data_size**2 / 2

    @override
    def curvature(self, x: Array) -> Array:
        return self.linearize(x).curvature

    def information(self, x: Array) -> Array:
        """For each row, on average. At a kink it is taken from the scores, having no other."""
        if self.model.has_kinks:
            return self._slope_products(x)
        parts = self.over_blocks(
            lambda rows: self.model.hessian(x, rows.inputs, rows.counted(rows.observed))
        )
        return -np.sum(parts, axis=0) / len(self.rows)

    @override
    def rounding(self, x: Point) -> float:
        return self._row_rounding(x) + EPSILON * abs(self.evaluate(x)[0])

    @override
    def meets_goal(self, x: Point) -> bool:
        return False

    @override
    def is_noise(self, x: Point) -> bool:
        return self._row_rounding(x) > _NOISE * max(1, abs(self.evaluate(x)[0]))

    def _row_rounding(self, x: Point) -> float:
        rows = self.rows.sample(_NOISE_ROWS)
        bounds = self.model.rounding(vector(x), rows.inputs) * rows.observed
        return rows.total(np.nan_to_num(bounds, posinf=0)) / len(rows)

    @override
    def _slope_sizes(self, x: Point) -> Array:
        return self.linearize(x).lengths

    @override
    def _triangulate(self, x: Array) -> Linearization:
        """The least-squares problem whose step is Newton's, with negative curvature flipped."""
        information, gradient = self.information(x), self.evaluate(x)[1]
        units = np.sqrt(np.maximum(abs(information.diagonal()), gradient**2)) + TINY**0.5
        scaled = information / units / units[:, None]
        if not np.isfinite(scaled).all():
            return Linearization(np.full_like(scaled, np.nan), gradient)
        curvatures, directions = np.linalg.eigh(scaled)
        slopes, least = gradient / units @ directions, _FLAT * abs(curvatures).max(initial=1)
        is_lost = (abs(curvatures) < least) & (abs(slopes) < _SLOPING)
        roots = np.sqrt(np.maximum(abs(curvatures), least + _INFLECTED * slopes**2))
        system = np.column_stack([roots[:, None] * directions.T * units, slopes / roots])
        reduced = triangle_of(np.where(is_lost[:, None], 0, system))
        return Linearization(reduced[:, :-1], reduced[:, -1])
