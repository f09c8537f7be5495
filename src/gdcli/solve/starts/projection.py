"""Many trial fits at once, with the linear parameters solved for (variable projection)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gdcli.formula.calculus import linear_among
from gdcli.formula.compiled import Formula
from gdcli.models.formula import FormulaModel
from gdcli.objectives.fit import FitObjective
from gdcli.problem.box import Box
from gdcli.problem.linearization import triangle_of

_CELLS = 40_000  # candidates times rows in one go, to stay in the processor's cache


class Projection:
    """Points are the columns of an array that has a row for every parameter."""

    def __init__(
        self,
        objective: FitObjective[FormulaModel],
        box: Box | None,
        linear: Sequence[str],
        unknown: Sequence[str],
    ) -> None:
        self.objective, self.box, formula = objective, box, objective.model.formula
        self.linear = [objective.model.names.index(name) for name in linear]
        self.unknown = [objective.model.names.index(name) for name in unknown]
        # Otherwise the first is an overall factor, solved for as the weight of what the rest leave.
        self._has_factor = linear_among(formula.graph, formula.root, linear) != list(linear)
        self._rest = [
            index for index in range(len(objective.model.names)) if index not in self.linear
        ]
        rest = [objective.model.names[index] for index in self._rest]
        self._basis = Formula(
            formula.graph, formula.root, linear, [*rest, *formula.others]
        ).gradient

    def solve(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The points with their best linear parameters, and each one's sum of squares."""
        pieces = np.array_split(
            points, 1 + points.shape[1] * len(self.objective.rows) // _CELLS, axis=1
        )
        solved, losses = zip(
            *(self._solve(piece.copy()) for piece in pieces if piece.size), strict=True
        )
        return np.hstack(solved), np.concatenate(losses)

    def refine(self, points: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
        """Levenberg–Marquardt in the unknowns, on every point that is still improving."""
        points, losses = self.solve(points)
        damping, active = np.full(len(losses), 1e-2), np.isfinite(losses)
        for _ in range(steps):
            if not active.any():
                break
            which = np.flatnonzero(active)
            trials = points[:, which]
            trials[self.unknown] += self._step(trials, damping[which])
            trials, reached = self.solve(trials)
            better = reached < losses[which]
            active[which] = ~(abs(reached - losses[which]) < 1e-6 * reached) & (
                damping[which] < 1e3
            )
            damping[which] *= np.where(better, 0.1, 20)
            points[:, which[better]], losses[which[better]] = trials[:, better], reached[better]
        return points, losses

    def _solve(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        objective, count = self.objective, len(self.linear)
        points = self._clip(points)
        at = [np.float64(self._has_factor and not index) for index in range(count)]
        offset, *basis = self._basis.on_arrays(*at, *self._arguments(points[self._rest]))
        wanted = objective.rows.observed - (0 if self._has_factor else offset)
        table = self._table([*basis, wanted], points.shape[1])
        columns, residuals = table[:, :-1], table[:, -1:]
        if count:
            products = table @ table.mT
            lengths = np.sqrt(np.diagonal(products, axis1=1, axis2=2)[:, :-1, None]) + 1e-300
            scaled = np.nan_to_num(products[:, :-1] / lengths, posinf=0, neginf=0)
            gram = (scaled[:, :, :-1] / lengths.mT).clip(-2, 2) + 1e-14 * np.eye(count)
            weights = (_solved(gram, scaled[:, :, -1:]) / lengths)[:, :, 0].T
            if self._has_factor:
                weights[0] += weights[0] == 0  # in a*b*x any factor will do
                weights[1:] /= weights[0]
            points[self.linear] = weights
            points = self._clip(points)
            weights = points[self.linear]
            if self._has_factor:
                weights[1:] *= weights[0]
            residuals = residuals - weights.T[:, None] @ columns
        losses = (residuals @ residuals.mT)[:, 0, 0]
        return points, np.where(losses < np.inf, losses, np.inf)

    def _step(self, points: np.ndarray, damping: np.ndarray) -> np.ndarray:
        predicted, *slopes = self.objective.model.formula.gradient.on_arrays(
            *self._arguments(points)
        )
        columns = [slopes[index] for index in (*self.linear, *self.unknown)]
        table = self._table([*columns, self.objective.rows.observed - predicted], points.shape[1])
        table[~np.isfinite(table)] = 0
        # Past the linear parameters, the triangle holds what they cannot absorb.
        rest = triangle_of(table.mT)[:, len(self.linear) :, len(self.linear) :]
        lengths = np.hypot.reduce(rest[:, :, :-1], axis=1)[:, None] + 1e-300
        scaled = np.nan_to_num(rest[:, :, :-1] / lengths)
        gram = scaled.mT @ scaled + (damping[:, None, None] + 1e-15) * np.eye(len(self.unknown))
        return np.asarray(_solved(gram, scaled.mT @ rest[:, :, -1:]) / lengths.mT)[:, :, 0].T

    def _arguments(self, points: np.ndarray) -> list[Any]:
        return [*points[:, :, None], *self.objective.model.fixed, *self.objective.rows.inputs]

    def _table(self, columns: list[Any], count: int) -> np.ndarray:
        table = np.empty((count, len(columns), len(self.objective.rows)))
        for index, column in enumerate(columns):
            table[:, index] = column
        return self.objective.rows.weighted(table)

    def _clip(self, points: np.ndarray) -> np.ndarray:
        box = self.box
        return points if box is None else points.T.clip(*box).T


def _solved(matrices: np.ndarray, sides: np.ndarray) -> np.ndarray:
    try:
        return np.linalg.solve(matrices, sides)
    except np.linalg.LinAlgError:  # one singular matrix fails the whole stack
        return np.asarray(np.linalg.pinv(matrices) @ sides)
