"""Many trial fits at once, with the linear parameters solved for (variable projection)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gdcli.formula.calculus import linear_among
from gdcli.formula.compiled import Formula
from gdcli.problem.box import Box
from gdcli.problem.linearization import triangle_of
from gdcli.problem.space import TINY, Array, vector
from gdcli.solve.starts.fits.structure import FormulaFit, Structure

_CELLS = 40_000  # candidates times rows in one go, to stay in the processor's cache
_FIRST_DAMPING, _HOPELESS_DAMPING = 1e-2, 1e3
_AFTER_GAIN, _AFTER_LOSS = 0.1, 20  # what the damping is multiplied by
_SETTLED = 1e-6  # of the loss: enough to rank fits, the best of which is finished elsewhere
_RIDGE, _LEAST_DAMPING = 1e-14, 1e-15  # just above rounding, so that equal columns can be solved
_LARGEST_COSINE = 2  # beyond any true one: it only reins in what an underflow leaves


@dataclass(frozen=True, eq=False)
class Fits:
    points: Array  # a row for each parameter, and a column for each fit
    losses: Array  # sums of squares; inf where the model is undefined

    def __len__(self) -> int:
        return len(self.losses)

    def joined(self, other: Fits) -> Fits:
        return Fits(np.hstack([self.points, other.points]), np.append(self.losses, other.losses))


class Projection:
    def __init__(self, fit: FormulaFit, box: Box | None, structure: Structure) -> None:
        self.fit, self._box = fit, box
        formula, names, linear = fit.model.formula, fit.model.names, structure.linear
        self.unknown = [names.index(name) for name in structure.unknown]
        self._linear = [names.index(name) for name in linear]
        self._nonlinear = [index for index in range(len(names)) if index not in self._linear]
        # If so, the model is the first linear parameter times something linear in the others.
        self._has_factor = linear_among(formula.graph, formula.root, linear) != linear
        others = [*(names[index] for index in self._nonlinear), *formula.others]
        self._by_linear = Formula(formula.graph, formula.root, linear, others).gradient

    def solve(self, points: Array) -> Fits:
        """The points with their best linear parameters."""
        pieces = np.array_split(points, 1 + points.shape[1] * len(self.fit.rows) // _CELLS, axis=1)
        solved = [self._solve(piece.copy()) for piece in pieces if piece.size]
        return Fits(np.hstack([f.points for f in solved]), np.hstack([f.losses for f in solved]))

    def refine(self, points: Array, steps: int) -> Fits:
        """Levenberg–Marquardt in the unknowns, on every point that is still improving."""
        fits = self.solve(points)
        points, losses = fits.points, fits.losses
        damping = np.full(len(fits), _FIRST_DAMPING)
        active = np.flatnonzero(np.isfinite(losses))
        for _ in range(steps):
            if not len(active):
                break
            moved = points[:, active]
            moved[self.unknown] += self._damped_step(moved, damping[active])
            trials = self.solve(moved)
            gains = trials.losses < losses[active]
            is_settled = abs(trials.losses - losses[active]) < _SETTLED * trials.losses
            is_hopeless = damping[active] >= _HOPELESS_DAMPING
            damping[active] *= np.where(gains, _AFTER_GAIN, _AFTER_LOSS)
            points[:, active[gains]] = trials.points[:, gains]
            losses[active[gains]] = trials.losses[gains]
            active = active[~(is_settled | is_hopeless)]
        return Fits(points, losses)

    def _solve(self, points: Array) -> Fits:
        points = self._clip(points)
        system = self._linear_system(points)
        basis, residuals = system[:, :-1], system[:, -1:]
        if self._linear:
            points[self._linear] = self._as_parameters(_least_squares(system))
            points = self._clip(points)
            residuals = residuals - self._as_coefficients(points[self._linear]).T[:, None] @ basis
        losses = (residuals @ residuals.mT)[:, 0, 0]
        return Fits(points, np.where(losses < np.inf, losses, np.inf))

    def _linear_system(self, points: Array) -> Array:
        """For each point, the basis functions and then what they are to add up to."""
        linear = np.zeros(len(self._linear))
        if self._has_factor:
            linear[0] = 1
        arguments = self._arguments(points[self._nonlinear])
        offset, *basis = self._by_linear.on_arrays(*linear, *arguments)
        observed = self.fit.rows.observed
        wanted = observed if self._has_factor else observed - offset
        return self._stacked([*basis, wanted], points.shape[1])

    def _as_parameters(self, coefficients: Array) -> Array:
        if self._has_factor:
            coefficients[0, coefficients[0] == 0] = 1  # in a*b*x any factor will do
            coefficients[1:] /= coefficients[0]
        return coefficients

    def _as_coefficients(self, parameters: Array) -> Array:
        if self._has_factor:
            parameters[1:] *= parameters[0]
        return parameters

    def _damped_step(self, points: Array, damping: Array) -> Array:
        """Kaufman's: on the unknowns' columns, less what the linear parameters can absorb."""
        predicted, *slopes = self.fit.model.formula.gradient.on_arrays(*self._arguments(points))
        columns = [slopes[index] for index in (*self._linear, *self.unknown)]
        system = self._stacked([*columns, self.fit.rows.observed - predicted], points.shape[1])
        system[~np.isfinite(system)] = 0
        projected = triangle_of(system.mT)[:, len(self._linear) :, len(self._linear) :]
        jacobian, residuals = projected[:, :, :-1], projected[:, :, -1:]
        lengths: Array = np.asarray(np.hypot.reduce(jacobian, axis=1))[:, None] + TINY
        scaled = np.nan_to_num(jacobian / lengths)
        ridge = (damping[:, None, None] + _LEAST_DAMPING) * np.eye(len(self.unknown))
        return (_solved(scaled.mT @ scaled + ridge, scaled.mT @ residuals) / lengths.mT)[:, :, 0].T

    def _arguments(self, points: Array) -> list[float | Array]:
        """For the formula, so that it gives each point's values along a row of its own."""
        return [*points[:, :, None], *self.fit.model.fixed, *self.fit.rows.inputs]

    def _stacked(self, columns: Sequence[float | Array], count: int) -> Array:
        """Weighted, and indexed by point, column and row."""
        stack = np.empty((count, len(columns), len(self.fit.rows)))
        for index, column in enumerate(columns):
            stack[:, index] = column
        return self.fit.rows.weighted(stack)

    def _clip(self, points: Array) -> Array:
        return points if self._box is None else vector(self._box.clip(points.T)).T


def _least_squares(system: Array) -> Array:
    """A column of coefficients for each point, by normal equations scaled to a unit diagonal."""
    products = system @ system.mT
    lengths: Array = np.sqrt(np.diagonal(products, axis1=1, axis2=2)[:, :-1, None]) + TINY
    scaled = np.nan_to_num(products[:, :-1] / lengths, posinf=0, neginf=0)
    cosines = (scaled[:, :, :-1] / lengths.mT).clip(-_LARGEST_COSINE, _LARGEST_COSINE)
    ridge = _RIDGE * np.eye(cosines.shape[1])
    return (_solved(cosines + ridge, scaled[:, :, -1:]) / lengths)[:, :, 0].T


def _solved(matrices: Array, sides: Array) -> Array:
    try:
        return np.linalg.solve(matrices, sides)
    except np.linalg.LinAlgError:  # one singular matrix fails the whole stack
        return np.asarray(np.linalg.pinv(matrices) @ sides)
